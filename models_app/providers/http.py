"""The one HTTP client through which every provider is called. Every failure is raised as a ModelError."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import cache
from typing import TYPE_CHECKING, Any

from models_app.wire.classify import classify, shorten
from models_app.wire.dialects import DIALECTS
from models_app.wire.errors import Code, ModelError
from models_app.wire.types import Endpoint, Json

from .body import JsonBody
from .extra_headers import with_extra_headers
from .keys import hide_secrets

if TYPE_CHECKING:
    from .transport import Client, Response

MAX_JSON_BYTES = 64 * 2**20
MAX_ERROR_BYTES = 64 * 2**10


@cache
def client() -> "Client":
    """Return the client that all users share. aiohttp loads on its first use."""
    from .transport import Client

    return Client()


async def close() -> None:
    """Close the shared client, if it was ever used."""
    if client.cache_info().currsize:
        await client().aclose()
        client.cache_clear()


@asynccontextmanager
async def exchange(
    endpoint: Endpoint, url: str, headers: dict[str, str], body: JsonBody | None
) -> AsyncIterator["Response"]:
    """Send a POST, or a GET when there is no body, and yield a 2xx response whose body is still to be read."""
    headers = with_extra_headers(headers, endpoint)
    try:
        if body:
            await body.reserve()
            headers = headers | {"Content-Type": "application/json", "Content-Length": str(body.size)}
        with closing(await client().send(endpoint.with_query(url), headers, body)) as response:
            if not 200 <= response.status < 300:
                error_body = await read_body(response.chunks(), MAX_ERROR_BYTES)
                error_text = hide_secrets(error_body.decode(errors="replace"), endpoint)
                raise classify(response.status, response.headers, error_text.encode())
            yield response
    except ModelError as error:
        error.cause = shorten(hide_secrets(error.cause, endpoint))  # The cause may quote any bytes of a header.
        error.args = (f"{error.code}: {error.cause}",)
        raise error from None
    finally:
        if body:
            body.release()


async def read_body(chunks: AsyncIterator[bytes], limit: int) -> bytearray:
    """Read a response's body, and stop once it is past `limit` bytes."""
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > limit:
            break
    return body


async def fetch_json(endpoint: Endpoint, url: str, body: Json | None = None, *, seconds: float) -> Any:
    """Make one unstreamed call, and return its JSON. It is never retried."""
    headers = DIALECTS[endpoint.dialect].headers(endpoint)
    content = None if body is None else JsonBody(body)
    try:
        async with asyncio.timeout(seconds), exchange(endpoint, url, headers, content) as response:
            raw = await read_body(response.chunks(), MAX_JSON_BYTES)
            try:
                reply = json.loads(raw)
            except (ValueError, RecursionError):
                raise ModelError(Code.BAD_REPLY, response.headers.get("content-type", "")) from None
            if isinstance(reply, dict) and reply.get("error"):
                raise classify(response.status, response.headers, bytes(raw))
            return reply
    except TimeoutError:
        raise ModelError(Code.TIMEOUT) from None

"""The one HTTP client through which every provider is called. Every failure is raised as a ModelError."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from models_app.wire.classify import classify, shorten
from models_app.wire.dialects import DIALECTS
from models_app.wire.errors import Code, ModelError
from models_app.wire.types import Endpoint, Json

from .body import JsonBody
from .extra_headers import with_extra_headers
from .keys import hide_secrets

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS = 10
# This limit is for each chunk of a request. Other requests may be waiting for the memory that its file holds.
WRITE_SECONDS = 60
SILENCE_SECONDS = 300  # A model may be loading, or reasoning without any output.
MAX_JSON_BYTES = 64 * 2**20
MAX_ERROR_BYTES = 64 * 2**10


@cache
def client() -> "httpx.AsyncClient":
    """Return the client that all users share. It keeps no cookies, and httpx and aiohttp load on its first use."""
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx

    from .transport import AiohttpTransport

    return httpx.AsyncClient(
        transport=AiohttpTransport(),
        headers={"User-Agent": "capsite", "Accept-Encoding": "gzip, deflate"},
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        trust_env=False,
    )


async def close() -> None:
    """Close the shared client, if it was ever used."""
    if client.cache_info().currsize:
        await client().aclose()
        client.cache_clear()


@asynccontextmanager
async def exchange(
    endpoint: Endpoint, url: str, headers: dict[str, str], body: JsonBody | None
) -> AsyncIterator["httpx.Response"]:
    """Send a POST, or a GET when there is no body, and yield a 2xx response whose body is still to be read."""
    import httpx

    response = None
    try:
        try:
            response = await _send(endpoint.with_query(url), with_extra_headers(headers, endpoint), body)
            if not response.is_success:
                error_body = await read_body(response.aiter_bytes(), MAX_ERROR_BYTES)
                error_text = hide_secrets(error_body.decode(errors="replace"), endpoint)
                raise classify(response.status_code, response.headers, error_text.encode())
            yield response
        except httpx.TimeoutException as error:
            raise ModelError(Code.TIMEOUT) from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ModelError(Code.CUT) if response else ModelError(Code.UNREACHABLE, str(error)) from error
    except ModelError as error:
        error.cause = shorten(hide_secrets(error.cause, endpoint))  # The cause may quote any bytes of a header.
        error.args = (f"{error.code}: {error.cause}",)
        raise error from None
    finally:
        if body:
            body.release()
        if response:
            await response.aclose()


async def _send(url: str, headers: dict[str, str], body: JsonBody | None) -> "httpx.Response":
    import httpx

    timeout = httpx.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS, write=WRITE_SECONDS)
    if body:
        await body.reserve()
        headers = headers | {"Content-Type": "application/json", "Content-Length": str(body.size)}
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]  # As text, httpx takes only ASCII.
    method = "POST" if body else "GET"
    request = client().build_request(method, _parse_url(url), headers=encoded, content=body, timeout=timeout)
    return await client().send(request, stream=True)


@lru_cache
def _parse_url(url: str) -> "httpx.URL":
    """Parse a URL once, because that takes httpx longer than the rest of building a request."""
    import httpx

    return httpx.URL(url)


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
            raw = await read_body(response.aiter_bytes(), MAX_JSON_BYTES)
            try:
                reply = json.loads(raw)
            except (ValueError, RecursionError):
                raise ModelError(Code.BAD_REPLY, response.headers.get("content-type", "")) from None
            if isinstance(reply, dict) and reply.get("error"):
                raise classify(response.status_code, response.headers, bytes(raw))
            return reply
    except TimeoutError:
        raise ModelError(Code.TIMEOUT) from None

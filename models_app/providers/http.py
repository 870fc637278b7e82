"""The one HTTP client through which every provider is called. Whatever goes wrong leaves it as a ModelError."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import TYPE_CHECKING, Any

from models_app.wire.classify import classify
from models_app.wire.dialects import DIALECTS
from models_app.wire.errors import Code, ModelError
from models_app.wire.types import Endpoint, Json

from .keys import scrub

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS = 10
SILENCE_SECONDS = 300  # a model may be loading, or thinking without a word
KEEP_ALIVE_SECONDS = 30
MAX_JSON_BYTES = 64 * 2**20
MAX_ERROR_BYTES = 64 * 2**10

_pooled_until: dict[bytes, float] = {}  # by host: until when a connection to it may be lying in the pool


@cache
def client() -> "httpx.AsyncClient":
    import httpx
    from httpx_aiohttp import HttpxAiohttpClient

    try:
        return HttpxAiohttpClient(
            limits=httpx.Limits(max_connections=None, keepalive_expiry=KEEP_ALIVE_SECONDS),
            timeout=httpx.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
            headers={"User-Agent": "capsite"},
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # shared by all users, so it keeps none
            mounts={"all://localhost": None, "all://127.0.0.1": None},  # never through HTTP_PROXY
        )
    except (ValueError, httpx.InvalidURL):  # its own words would show the proxy's address to every user
        raise ModelError(Code.UNREACHABLE, "unusable ALL_PROXY, HTTP_PROXY, HTTPS_PROXY or NO_PROXY") from None


async def close() -> None:
    if client.cache_info().currsize:
        await client().aclose()
        client.cache_clear()


@asynccontextmanager
async def exchange(url: str, headers: dict[str, str], body: Json | None, key: str) -> AsyncIterator["httpx.Response"]:
    """Sends a POST, or a GET when there is no body, and yields a 2xx response whose body is still to be read."""
    import aiohttp
    import httpx

    response = None
    try:
        try:
            response = await _send(
                client().build_request("GET" if body is None else "POST", url, json=body, headers=headers)
            )
            if not response.is_success:
                said = scrub((await _read(response, MAX_ERROR_BYTES)).decode(errors="replace"), key)
                raise classify(response.status_code, response.headers, said.encode())
            yield response
        except httpx.ReadTimeout as error:
            raise ModelError(Code.TIMEOUT) from error
        except (httpx.HTTPError, httpx.InvalidURL, aiohttp.ClientError) as error:
            if response:
                raise ModelError(Code.CUT) from error
            raise ModelError(Code.UNREACHABLE, str(getattr(error.__cause__, "os_error", error))) from error
    except ModelError as error:
        error.cause = scrub(error.cause, key)
        error.args = (f"{error.code}: {error.cause}",)
        raise error from None
    finally:
        if response:
            await response.aclose()
            _pooled_until[response.url.netloc] = time.monotonic() + KEEP_ALIVE_SECONDS


async def _send(request: "httpx.Request") -> "httpx.Response":
    """Reopens a pooled connection that turns out to have been closed, as llama.cpp does after every stream."""
    import aiohttp
    import httpx

    pooled = _pooled_until.get(request.url.netloc, 0) > time.monotonic()
    try:
        return await client().send(request, stream=True)
    except httpx.ConnectError as error:
        closed = (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, aiohttp.ClientConnectionResetError)
        if not pooled or type(error.__cause__) not in closed:
            raise
    return await client().send(request, stream=True)


async def _read(response: "httpx.Response", limit: int) -> bytearray:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            break
    return body


async def fetch_json(endpoint: Endpoint, url: str, body: Json | None = None, *, seconds: float) -> Any:
    """One unstreamed call. It is never retried."""
    headers = DIALECTS[endpoint.dialect].headers(endpoint)
    try:
        async with asyncio.timeout(seconds), exchange(url, headers, body, endpoint.key) as response:
            raw = await _read(response, MAX_JSON_BYTES)
            try:
                reply = json.loads(raw)
            except (ValueError, RecursionError):
                raise ModelError(Code.BAD_REPLY, response.headers.get("content-type", "")) from None
            if isinstance(reply, dict) and reply.get("error"):
                raise classify(response.status_code, response.headers, bytes(raw))
            return reply
    except TimeoutError:
        raise ModelError(Code.TIMEOUT) from None

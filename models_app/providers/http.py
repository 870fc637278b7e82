"""The one HTTP client through which every provider is called. Whatever goes wrong leaves it as a ModelError."""

import asyncio
import json
import os
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from models_app.wire.classify import classify, shorten
from models_app.wire.dialects import DIALECTS
from models_app.wire.errors import Code, ModelError
from models_app.wire.types import Endpoint, Json

from .keys import scrub

if TYPE_CHECKING:
    from aiohttp import ClientResponse, ClientSession

CONNECT_SECONDS = 10
SILENCE_SECONDS = 300  # a model may be loading, or thinking without a word
KEEP_ALIVE_SECONDS = 30
WATCH_SECONDS = 5.0
MAX_JSON_BYTES = 64 * 2**20
MAX_ERROR_BYTES = 64 * 2**10

_pooled_until: dict[str, float] = {}  # by host: until when a connection to it may be lying in the pool


@cache
def client() -> "ClientSession":
    import aiohttp

    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS),
        headers={"User-Agent": "capsite"},
        cookie_jar=aiohttp.DummyCookieJar(),  # shared by all users, so it keeps none
        json_serialize=partial(json.dumps, ensure_ascii=False, separators=(",", ":"), allow_nan=False),
    )


async def close() -> None:
    if client.cache_info().currsize:
        await client().close()
        client.cache_clear()


@cache
def trusted() -> ssl.SSLContext:
    """The system's authorities and certifi's, because some Pythons, such as python.org's for macOS, find none."""
    import certifi

    context = ssl.create_default_context()
    if not os.environ.get("SSL_CERT_FILE"):
        context.load_verify_locations(certifi.where())
    return context


@lru_cache
def proxy_for(url: str) -> str | None:
    """aiohttp's own `trust_env` would also send the passwords in ~/.netrc."""
    parts, proxies = urlsplit(url), getproxies()
    proxy, host = (proxies.get(parts.scheme) or proxies.get("all", "")).strip(), parts.hostname or ""
    if not proxy or host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.netloc) or proxy_bypass(host):
        return None
    with suppress(ValueError):  # aiohttp would raise these in mid-call, some with the password in them
        via = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        name, _password = (unquote(each or "").encode("latin-1") for each in (via.username, via.password))
        addressed = (via.hostname or "").encode("idna") and via.port != 0
        if via.scheme in ("http", "https") and addressed and b":" not in name:
            return via.geturl()
    raise ModelError(Code.UNREACHABLE, "unusable ALL_PROXY, HTTP_PROXY or HTTPS_PROXY")


@asynccontextmanager
async def exchange(url: str, headers: dict[str, str], body: Json | None, key: str) -> AsyncIterator["ClientResponse"]:
    """Sends a POST, or a GET when there is no body, and yields a 2xx response whose body is still to be read."""
    import aiohttp

    response = None
    try:
        try:
            response = await _send(url, headers, body)
            _watch(response)
            if not 200 <= response.status < 300:
                said = scrub((await _read(response, MAX_ERROR_BYTES)).decode(errors="replace"), key)
                raise classify(response.status, response.headers, said.encode())
            yield response
        except aiohttp.SocketTimeoutError as error:
            raise ModelError(Code.TIMEOUT) from error
        except aiohttp.ClientError as error:
            raise ModelError(Code.CUT) if response else ModelError(Code.UNREACHABLE, _cause(error)) from error
    except ModelError as error:
        error.cause = shorten(scrub(error.cause, key))  # it may hold any bytes of a header
        error.args = (f"{error.code}: {error.cause}",)
        raise error from None
    finally:
        if response:
            response.release()
            _pooled_until[urlsplit(url).netloc] = time.monotonic() + KEEP_ALIVE_SECONDS


def _watch(response: "ClientResponse") -> None:
    """At a broken chunk, aiohttp drops the connection and its own time limit, and leaves the reader waiting."""
    if response.connection and (protocol := response.connection.protocol) is not None:
        if protocol.exception():
            response.close()
        else:
            asyncio.get_running_loop().call_later(WATCH_SECONDS, _watch, response)


def _cause(error: Exception) -> str:
    """Without an address, which for a proxy may hold its password."""
    return str(getattr(error, "os_error", None) or getattr(error, "message", None) or type(error).__name__)


async def _send(url: str, headers: dict[str, str], body: Json | None) -> "ClientResponse":
    """Reopens a pooled connection that turns out to have been closed, as llama.cpp does after every stream."""
    import aiohttp

    method, pooled = "GET" if body is None else "POST", _pooled_until.get(urlsplit(url).netloc, 0) > time.monotonic()
    timeout = aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=SILENCE_SECONDS)
    options: Json = {"json": body, "headers": headers, "timeout": timeout, "allow_redirects": False}
    options |= {"proxy": proxy_for(url), "ssl": trusted() if url.startswith("https:") else True}
    try:
        return await client().request(method, url, **options)
    except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, aiohttp.ClientConnectionResetError) as error:
        if not pooled or isinstance(error, aiohttp.ClientConnectorError):
            raise
    return await client().request(method, url, **options)


async def _read(response: "ClientResponse", limit: int) -> bytearray:
    body = bytearray()
    async for chunk in response.content.iter_any():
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
                raise classify(response.status, response.headers, bytes(raw))
            return reply
    except TimeoutError:
        raise ModelError(Code.TIMEOUT) from None

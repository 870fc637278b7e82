"""Send requests to providers through aiohttp, using only its public API. A network's failure raises a ModelError.

At 50 streams, aiohttp takes a third of httpx's CPU. It is slow to import, so import this module only to make a call.
"""

import asyncio
import os
import ssl
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import certifi
from yarl import URL

from models_app.wire.errors import Code, ModelError

from .body import JsonBody

CONNECT_SECONDS = 10
# This limit is for each chunk of a request. Other requests may be waiting for the memory that its file holds.
WRITE_SECONDS = 60
SILENCE_SECONDS = 300  # A model may be loading, or reasoning without any output.
KEEP_ALIVE_SECONDS = 30
WATCH_SECONDS = 5.0
LAST_CHUNK_SECONDS = 1.0


class Disconnected(ModelError):
    """The server closed the connection before it answered."""


@dataclass
class Attempt:
    """One sending of a request."""

    reused: bool = False  # The connection came from the pool.
    waiting: bool = True  # This is true until the response's headers arrive.
    body_error: Exception | None = None  # An error from the request's own body is no fault of the network.


class Response:
    """A response whose headers have arrived. Close it once its body is read, or no longer wanted."""

    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self.status = response.status
        self.headers = response.headers
        self._response = response
        self._is_about_to_end = False

    @property
    def transport(self) -> asyncio.Transport | None:
        """The connection's asyncio transport, or None once the whole body has arrived."""
        return self._response.connection.transport if self._response.connection else None

    async def chunks(self) -> AsyncIterator[bytes]:
        """Yield the body as it arrives, decompressed."""
        try:
            while chunk := await self._response.content.readany():
                yield chunk
        except aiohttp.SocketTimeoutError as error:
            raise ModelError(Code.TIMEOUT) from error
        except aiohttp.ClientError as error:
            raise ModelError(Code.CUT) from error

    def expect_end(self) -> None:
        """Note that all of the content has been read, although the chunk that ends the body may be on its way."""
        self._is_about_to_end = True

    def close(self) -> None:
        """Close the connection, which tells the server to stop. If the body ends in time, aiohttp pools it instead."""
        if self._is_about_to_end and self._response.connection:
            asyncio.get_running_loop().call_later(LAST_CHUNK_SECONDS, self._response.release)
        else:
            self._response.release()


class Client:
    """Sends each request once, unless a connection from the pool turns out to have been closed.

    llama.cpp closes its connection after every stream. The request then goes once more, on a new connection.
    No cookie is kept, and no redirect is followed.
    """

    def __init__(self) -> None:
        self._pooled = _session(aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS))
        self._unpooled = _session(aiohttp.TCPConnector(limit=0, force_close=True))

    async def send(self, url: str, headers: dict[str, str], body: JsonBody | None) -> Response:
        """Send a POST, or a GET when there is no body."""
        first = Attempt()
        try:
            response = await _send(self._pooled, url, headers, body, first)
        except Disconnected:
            if not first.reused:
                raise
            response = await _send(self._unpooled, url, headers, body, Attempt())
        _close_if_broken(response)
        return Response(response)

    async def aclose(self) -> None:
        await self._pooled.close()
        await self._unpooled.close()


def _session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    tracing = aiohttp.TraceConfig()
    tracing.on_connection_reuseconn.append(_note_reuse)
    return aiohttp.ClientSession(
        connector=connector,
        headers={"User-Agent": "capsite", "Accept-Encoding": "gzip, deflate"},
        cookie_jar=aiohttp.DummyCookieJar(),
        trace_configs=[tracing],
        middlewares=[_raise_disconnected],
    )


async def _note_reuse(session: aiohttp.ClientSession, context: SimpleNamespace, params: object) -> None:
    context.trace_request_ctx.reused = True


async def _raise_disconnected(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Raise Disconnected for a dropped connection. If aiohttp saw its own error, it would repeat a GET by itself."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, aiohttp.ClientConnectionResetError) as error:
        raise Disconnected(Code.UNREACHABLE, _cause(error)) from error


async def _send(
    session: aiohttp.ClientSession, address: str, headers: dict[str, str], body: JsonBody | None, attempt: Attempt
) -> aiohttp.ClientResponse:
    """Send the request once, and return when the response's headers have arrived."""
    url, sign_in = _parse_address(address)
    if sign_in:
        headers = {name: value for name, value in headers.items() if name.lower() != "authorization"} | sign_in
    try:
        async with asyncio.timeout(None) as deadline:
            return await session.request(
                "POST" if body else "GET",
                url,
                headers=headers,
                data=_upload(body, attempt, deadline) if body else None,
                timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=SILENCE_SECONDS),
                allow_redirects=False,
                proxy=proxy_for(str(url)),
                ssl=ssl_context() if url.scheme == "https" else True,
                trace_request_ctx=attempt,
            )
    except aiohttp.SocketTimeoutError as error:
        raise ModelError(Code.TIMEOUT) from error
    except aiohttp.ClientError as error:
        raise attempt.body_error or ModelError(Code.UNREACHABLE, _cause(error)) from None
    except TimeoutError as error:  # The server has stopped reading the request.
        raise ModelError(Code.TIMEOUT) from error
    finally:
        attempt.waiting = False


@lru_cache
def _parse_address(address: str) -> tuple[URL, dict[str, str]]:
    """Return the URL without any name and password, and the header that carries those instead."""
    try:
        url = URL(address)
    except ValueError:  # Its own words may quote the password.
        raise ModelError(Code.UNREACHABLE, "invalid URL") from None
    if not url.user and not url.password:
        return url, {}
    credentials = b64encode(f"{url.user or ''}:{url.password or ''}".encode()).decode()
    return url.with_user(None), {"Authorization": f"Basic {credentials}"}


async def _upload(body: JsonBody, attempt: Attempt, deadline: asyncio.Timeout) -> AsyncIterator[bytes]:
    """Yield the request's body, and give the server a limited time to take each chunk. aiohttp has no such limit."""
    loop = asyncio.get_running_loop()

    def expire_in(seconds: float | None) -> None:
        if attempt.waiting and not deadline.expired():
            deadline.reschedule(None if seconds is None else loop.time() + seconds)

    try:
        async for chunk in body:
            expire_in(WRITE_SECONDS)
            yield chunk
            expire_in(None)
    except Exception as error:
        attempt.body_error = error
        raise


def _close_if_broken(response: aiohttp.ClientResponse) -> None:
    """Check the connection until the response ends. At a broken chunk, aiohttp would leave the reader waiting."""
    if response.connection and (protocol := response.connection.protocol) is not None:
        if protocol.exception():
            response.close()
        else:
            asyncio.get_running_loop().call_later(WATCH_SECONDS, _close_if_broken, response)


def _cause(error: Exception) -> str:
    """Describe an error without its address, which for a proxy may hold a password."""
    return str(getattr(error, "os_error", None) or getattr(error, "message", None) or type(error).__name__)


@cache
def ssl_context() -> ssl.SSLContext:
    """Trust the system's authorities and certifi's. Some Pythons, such as python.org's for macOS, find none."""
    context = ssl.create_default_context()
    if not os.environ.get("SSL_CERT_FILE"):
        context.load_verify_locations(certifi.where())
    return context


@lru_cache
def proxy_for(url: str) -> str | None:
    """Return the environment's proxy for a URL. aiohttp's `trust_env` would also send the passwords in ~/.netrc."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    proxies = getproxies()
    proxy = (proxies.get(parts.scheme) or proxies.get("all", "")).strip()
    if not proxy or host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.netloc) or proxy_bypass(host):
        return None
    with suppress(ValueError):  # aiohttp would raise these in mid-call, some with the password in them.
        proxy_parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        name, _password = (
            unquote(credential or "").encode("latin-1") for credential in (proxy_parts.username, proxy_parts.password)
        )
        has_address = (proxy_parts.hostname or "").encode("idna") and proxy_parts.port != 0
        if proxy_parts.scheme in ("http", "https") and has_address and b":" not in name:
            return proxy_parts.geturl()
    raise ModelError(Code.UNREACHABLE, "unusable ALL_PROXY, HTTP_PROXY or HTTPS_PROXY")

"""Carry the MCP SDK's messages over Streamable HTTP, using aiohttp.

The SDK's own transport passes each message through several tasks, and opens a connection for each call. That costs
three times the CPU. Both libraries are slow to import, so import this module only where a session is opened.
"""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any
from weakref import WeakSet

import aiohttp
import anyio
import mcp_types as types
from anyio.abc import TaskStatus
from mcp import MCPError
from mcp.shared.dispatcher import CallOptions
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from yarl import URL

from models_app.core import background
from models_app.providers.http import read_body
from models_app.providers.transport import LAST_CHUNK_SECONDS, proxy_for, ssl_context
from models_app.wire.sse import MAX_EVENT_BYTES, EventReader
from models_app.wire.types import Json

# No call is sent twice, so a connection must be given up before the server closes it. Most servers wait for 5 s.
KEEP_ALIVE_SECONDS = 4
NOTICE_SECONDS = 5  # This limits the requests that only tell the server that a call or the session is over.
RECONNECT_MS = 1000
MAX_REDIRECTS = 5
EVENT_STREAM = "text/event-stream"
SESSION_ID = "Mcp-Session-Id"
VERSION = "mcp-protocol-version"

Reply = types.JSONRPCResponse | types.JSONRPCError


class HttpError(MCPError):
    """The server answered with an HTTP status that is not a success."""

    def __init__(self, cause: str) -> None:
        super().__init__(types.INTERNAL_ERROR, cause)


class HttpDispatcher:
    """One session's connections to a server, in the form of the SDK's `Dispatcher`. Callers read their own replies."""

    def __init__(self, url: str, headers: dict[str, str], middlewares: Sequence[aiohttp.ClientMiddlewareType]) -> None:
        self.url = URL(url)
        self.headers = dict(headers)  # As a session's defaults, aiohttp would also send these to a proxy, unencrypted.
        self.ids = count(1)
        self.initialized = asyncio.Event()
        self.responses: WeakSet[aiohttp.ClientResponse] = WeakSet()
        self.http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS),
            headers={"User-Agent": "capsite", "Accept": f"application/json, {EVENT_STREAM}"},
            cookie_jar=aiohttp.CookieJar(unsafe=True, quote_cookie=False),  # A load balancer may route by a cookie.
            timeout=aiohttp.ClientTimeout(),  # The callers set the limits.
            middlewares=middlewares,
        )

    async def close(self) -> None:
        """End the session at the server, and close the connections. This also works in a cancelled scope."""
        with anyio.CancelScope(shield=True):
            if SESSION_ID in self.headers:
                await self._send_notice("DELETE")
            for response in self.responses:  # Closing only the connections would leave their readers waiting.
                response.close()
            await self.http.close()

    async def run(self, *handlers: object, task_status: TaskStatus[None] = anyio.TASK_STATUS_IGNORED) -> None:
        """Hold the stream on which a server may ping the session, for as long as the server offers one."""
        task_status.started()
        await self.initialized.wait()
        with suppress(Exception):
            while SESSION_ID in self.headers:
                async with await self._send("GET") as response:
                    if response.content_type != EVENT_STREAM:
                        return
                    await self._read_events(response, EventReader())
                await asyncio.sleep(RECONNECT_MS / 1000)

    async def notify(self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None) -> None:
        """Send a notification. A server that refuses it may still take requests."""
        with suppress(HttpError):
            (await self._post({"method": method}, params, opts or {})).release()
        if method == "notifications/initialized":
            self.initialized.set()

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None
    ) -> Json:
        """Send a request once, and return its result."""
        opts = opts or {}
        request_id = next(self.ids)
        try:
            response = await self._post({"id": request_id, "method": method}, params, opts)
            if method == "initialize" and SESSION_ID in response.headers:
                self.headers[SESSION_ID] = response.headers[SESSION_ID]
            reply = await self._read_reply(response)
        except asyncio.CancelledError:
            # In the modern protocol, closing the connection is what cancels a request.
            if opts.get("cancel_on_abandon", True) and self.headers.get(VERSION) not in MODERN_PROTOCOL_VERSIONS:
                notice = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request_id}}
                background.spawn(self._send_notice("POST", notice))
            raise
        if isinstance(reply, types.JSONRPCError):
            raise MCPError.from_jsonrpc_error(reply)
        return reply.result

    async def _post(self, fields: Json, params: Mapping[str, Any] | None, opts: CallOptions) -> aiohttp.ClientResponse:
        """Post one of the SDK's messages. Its protocol version also goes with all later requests."""
        headers = opts.get("headers", {})
        if VERSION in headers:
            self.headers[VERSION] = headers[VERSION]
        message = {"jsonrpc": "2.0", **fields} | ({} if params is None else {"params": params})
        return await self._send("POST", message, headers)

    async def _send_notice(self, method: str, message: Json | None = None) -> None:
        """Make a request whose outcome does not matter."""
        with suppress(Exception), anyio.move_on_after(NOTICE_SECONDS):
            (await self._send(method, message)).release()

    async def _send(
        self, method: str, message: Json | None = None, headers: dict[str, str] | None = None
    ) -> aiohttp.ClientResponse:
        """Return a 2xx response whose body is still to be read. The secrets follow a redirect to no other host."""
        url = self.url
        for _request in range(1 + MAX_REDIRECTS):
            try:
                response = await self.http.request(
                    method,
                    url,
                    json=message,
                    headers=self.headers | (headers or {}),
                    allow_redirects=False,
                    proxy=proxy_for(str(url)),
                    ssl=ssl_context() if url.scheme == "https" else True,
                )
            except aiohttp.ClientError as error:  # Its own words may quote a header, or a proxy's password.
                raise MCPError(types.CONNECTION_CLOSED, f"HTTP request failed: {type(error).__name__}") from None
            if response.status < 300:
                self.responses.add(response)
                return response
            response.release()
            if response.status >= 400:
                raise HttpError(f"HTTP {response.status}")
            target = url.join(URL(response.headers.get("Location", "")))
            if response.status not in (307, 308) or not _is_same_site(url, target):
                break
            url = target
        raise HttpError(f"HTTP {response.status}, to {target.origin()}")  # Some services put a key in the path.

    async def _read_reply(self, response: aiohttp.ClientResponse) -> Reply:
        """Read the reply to a request. A stream that ends before it is resumed, if its events have IDs."""
        if response.content_type != EVENT_STREAM:
            async with response:
                if response.content_type == "application/json":
                    body = await read_body(response.content.iter_any(), MAX_EVENT_BYTES)
                    if len(body) > MAX_EVENT_BYTES:  # A whole reply has the same limit as a streamed one.
                        raise ValueError(f"reply over {MAX_EVENT_BYTES >> 20} MB")
                    message = types.jsonrpc_message_adapter.validate_json(body, by_name=False)
                    if isinstance(message, Reply):
                        return message
            raise HttpError(f"HTTP {response.status} with {response.content_type}, and no MCP reply")
        reader = EventReader()
        while not (reply := await self._read_events(response, reader)):
            if not reader.last_id:
                raise MCPError(types.CONNECTION_CLOSED, "the stream ended without a reply")
            await asyncio.sleep((reader.retry_ms or RECONNECT_MS) / 1000)
            response = await self._send("GET", headers={"Last-Event-ID": reader.last_id.decode()})
            reader = reader.resumed()
        return reply

    async def _read_events(self, response: aiohttp.ClientResponse, reader: EventReader) -> Reply | None:
        """Read a stream up to its first reply, or else to its end, and answer the server's requests on the way."""
        reply = None
        try:
            while chunk := await response.content.readany():
                for name, data in reader.feed(chunk):
                    if data and name in (b"", b"message"):
                        message = types.jsonrpc_message_adapter.validate_json(data, by_name=False)
                        if isinstance(message, Reply):
                            reply = message
                            return reply
                        if isinstance(message, types.JSONRPCRequest):
                            await self._send_notice("POST", _answer_to(message))
        except aiohttp.ClientError:
            pass
        finally:
            if reply and response.connection:  # If the body ends in time, aiohttp keeps the connection.
                timer = asyncio.get_running_loop().call_later(LAST_CHUNK_SECONDS, response.release)
                response.content.on_eof(timer.cancel)
            else:
                response.release()
        return None


def _answer_to(request: types.JSONRPCRequest) -> Json:
    """Return the answer to a request from the server. capsite offers nothing but a ping."""
    unknown = {"error": {"code": types.METHOD_NOT_FOUND, "message": "Method not found"}}
    return {"jsonrpc": "2.0", "id": request.id, **({"result": {}} if request.method == "ping" else unknown)}


def _is_same_site(url: URL, target: URL) -> bool:
    """Return whether the target has the URL's origin, or is its host's usual HTTPS address."""
    is_upgrade = (url.scheme, url.port, target.scheme, target.port) == ("http", 80, "https", 443)
    is_same_port = (url.scheme, url.port) == (target.scheme, target.port)
    return target.host == url.host and not target.user and (is_same_port or is_upgrade)

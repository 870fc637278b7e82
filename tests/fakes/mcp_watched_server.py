"""An MCP server on the official SDK, in a thread, that notes each HTTP request and lets a test answer some itself."""

import asyncio
import json
import socket
import threading
from typing import NamedTuple

import mcp_types
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.streamable_http import EventMessage, EventStore
from mcp.shared.message import ServerMessageMetadata
from starlette.requests import Request


class Seen(NamedTuple):
    method: str  # This is the MCP method, or else the HTTP one.
    session: str | None
    request: Request
    message: dict


class Events(EventStore):
    """Keeps every event, which makes a server's streams resumable."""

    def __init__(self):
        self.stored = []

    async def store_event(self, stream_id, message):
        self.stored.append((stream_id, message))
        return str(len(self.stored))

    async def replay_events_after(self, last_event_id, send_callback):
        stream = self.stored[int(last_event_id) - 1][0]
        for number, (stream_id, message) in enumerate(self.stored, 1):
            if number > int(last_event_id) and stream_id == stream and message:
                await send_callback(EventMessage(message, str(number)))
        return stream


class WatchedServer:
    """`intercept` takes a `Seen`, and may return a response to send in place of the SDK's. `options` are the SDK's."""

    def __init__(self, intercept=lambda seen: None, certificate=None, **options):
        self.intercept = intercept
        self.requests = []
        self.booked = []
        self.cancelled = threading.Event()
        self.app = self.build().streamable_http_app(**options)
        scheme = "https" if certificate else "http"
        listener = socket.create_server(("127.0.0.1", 0))
        self.address = {"url": f"{scheme}://127.0.0.1:{listener.getsockname()[1]}/mcp"}
        config = uvicorn.Config(
            self.watch,
            interface="asgi3",
            log_config=None,
            timeout_graceful_shutdown=0,
            ws="none",
            ssl_certfile=certificate,
        )
        self.server = uvicorn.Server(config)
        self.thread = threading.Thread(target=self.server.run, args=[[listener]], daemon=True)
        self.thread.start()

    @property
    def methods(self):
        return [seen.method for seen in self.requests]

    def close(self):
        self.server.should_exit = True
        self.thread.join()

    async def watch(self, scope, receive, send):
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        body = await request.body()
        message = json.loads(body or "{}")
        seen = Seen(message.get("method", request.method), request.headers.get("mcp-session-id"), request, message)
        self.requests.append(seen)
        unread = [{"type": "http.request", "body": body}]

        async def replay():
            return unread.pop() if unread else await receive()

        return await (self.intercept(seen) or self.app)(scope, replay, send)

    def build(self):
        server = MCPServer("harbour", log_level="ERROR")

        @server.tool()
        def book(berth: str) -> str:
            self.booked.append(berth)
            return f"Booked {berth}"

        @server.tool()
        async def wait() -> str:
            self.booked.append("waiting")
            try:
                await asyncio.Event().wait()
            finally:
                self.cancelled.set()

        @server.tool()
        async def ping(on_own_stream: bool, context: Context) -> str:
            metadata = None if on_own_stream else ServerMessageMetadata(related_request_id=context.request_id)
            await context.session.send_request(mcp_types.PingRequest(), mcp_types.EmptyResult, metadata=metadata)
            return "Answered"

        @server.tool()
        async def hang_up(context: Context) -> str:
            await context.close_sse_stream()
            return "Later"

        return server

"""Hold one session with an MCP server, using the official SDK.

The SDK is slow to import, so import this module only where a session is opened.
"""

import asyncio
import logging
import os
import shlex
import tempfile
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import anyio
import mcp_types as types
from mcp import ClientSession, MCPError, StdioServerParameters
from mcp.client import MCPMessage, SendNext
from mcp.client.stdio import stdio_client

from models_app.models import ToolServer
from models_app.wire.types import Json, Media

from .mcp_http import HttpDispatcher, HttpError
from .mcp_replies import mend_listing, mend_result
from .tool import Output

MAX_TOOLS = 1000
LOG_TAIL_BYTES = 16_384
POLL_SECONDS = 0.25  # A server may ask to be asked again for a call's result.

# The SDK ends a server that will not exit, but not what a server leaves behind, and nothing if capsite is killed.
# So a shell hands its pipes to the server, and kills its own process group once the server or capsite is gone.
WATCHDOG_SCRIPT = """
exec 3<&0
exec "$@" <&3 3<&- &
exec <&- >&- 2>/dev/null 3<&-
while kill -0 $! && kill -0 $PPID; do command -p sleep 1; done
kill -s KILL -- -$$
"""
WATCHDOG = ["/bin/sh", "-c", WATCHDOG_SCRIPT, "sh"] if os.name == "posix" else []

# The SDK logs whatever a server sent, secrets included. Failures are reported by the session instead.
for name in ("mcp", "client"):
    logging.getLogger(name).setLevel(logging.CRITICAL)


class Session:
    """A connection to an MCP server, and the server's process if it has one.

    The SDK must be entered and left by the same task, which runs `hold`. Other tasks make calls meanwhile.
    """

    client: ClientSession

    def __init__(self, server: ToolServer, secrets: dict[str, str], auth: aiohttp.ClientMiddlewareType | None) -> None:
        self.server = server
        self.secrets = secrets
        self.auth = auth
        self.tools: list[types.Tool] = []
        self.failure = ""
        self.closed = False
        self.ready = asyncio.Event()  # This is set once the tools are listed or the session has failed.
        self.cancel_scope = anyio.CancelScope()  # Unlike Task.cancel, this lets the SDK end the process.
        self.stderr = tempfile.TemporaryFile("a+")  # noqa: SIM115

    async def hold(self) -> None:
        """Connect, and stay connected until `close` is called or the session fails."""
        with self.stderr, self.cancel_scope:
            try:
                async with AsyncExitStack() as stack:
                    await self.connect(stack)
                    self.ready.set()
                    await anyio.sleep_forever()
            except Exception as error:
                self.failure = self.describe(error)
        self.closed = True
        self.ready.set()

    def close(self) -> None:
        self.closed = True
        self.cancel_scope.cancel()

    async def connect(self, stack: AsyncExitStack) -> None:
        """Start or reach the server, and list its tools.

        The handshake comes first, because servers on older SDKs die on `server/discover`, or ignore it. A server
        that speaks only a later protocol refuses the handshake at once, and then the SDK negotiates.
        """
        self.client = await stack.enter_async_context(await self.build_client(stack))
        try:
            await self.client.initialize()
        except MCPError as refusal:
            if refusal.code == types.CONNECTION_CLOSED:
                raise
            try:
                await self.client.discover()
            except MCPError:
                raise refusal from None
        await self.list_tools()

    async def build_client(self, stack: AsyncExitStack) -> ClientSession:
        build = partial(ClientSession, middleware=[mend_reply], validate_tool_results=False)
        if self.server.command:
            program, *args = *WATCHDOG, *shlex.split(self.server.command)
            # The SDK adds only HOME, PATH and the like to the environment. The server runs in the home folder,
            # because in capsite's own it might load the .env file.
            parameters = StdioServerParameters(command=program, args=args, env=self.secrets, cwd=Path.home())
            return build(*await stack.enter_async_context(stdio_client(parameters, self.stderr)))
        headers = {name: value for name, value in self.secrets.items() if not name.startswith("OAUTH_CLIENT_")}
        dispatcher = HttpDispatcher(self.server.url, headers, [self.auth] if self.auth else [])
        stack.push_async_callback(dispatcher.close)
        return build(dispatcher=dispatcher)

    async def list_tools(self) -> None:
        """Read the server's list of tools into `tools`."""
        tools: list[types.Tool] = []
        cursor = None
        while True:
            page = await self.client.list_tools(params=types.PaginatedRequestParams(cursor=cursor))
            tools += page.tools
            if len(tools) > MAX_TOOLS:
                raise ValueError(f"> {MAX_TOOLS} tools")
            if not (cursor := page.next_cursor):
                break
        self.tools = tools

    async def check(self, seconds: float) -> None:
        """List the tools again, and close the session if that fails. Not every server answers a ping."""
        try:
            async with asyncio.timeout(seconds):
                await self.list_tools()
        except Exception:
            self.close()

    async def call(self, tool: str, arguments: dict[str, object]) -> Output:
        """Call a tool and return its result. Raise if the session broke."""
        call = partial(self.client.call_tool, tool, arguments, allow_input_required=True)
        try:
            result = await call()
            while isinstance(result, types.InputRequiredResult):
                if result.input_requests:
                    return Output("capsite does not support elicitation, sampling or roots.", [], is_error=True)
                await asyncio.sleep(POLL_SECONDS)
                result = await call(request_state=result.request_state)
        except MCPError as error:
            if error.code == types.CONNECTION_CLOSED or isinstance(error, HttpError):
                raise
            return Output(error.message, [], is_error=True)
        texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
        images = [
            Media(block.mime_type, block.data) for block in result.content if isinstance(block, types.ImageContent)
        ]
        return Output("\n".join(texts), images, result.is_error)

    def describe(self, error: BaseException) -> str:
        """Return the error's message, followed by the end of what the process wrote to stderr."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        log = b""
        if not self.stderr.closed:
            with os.fdopen(os.dup(self.stderr.fileno()), "rb") as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(max(0, size - LOG_TAIL_BYTES))
                log = file.read()
        message = str(error) or type(error).__name__
        return f"{message}\n{log.decode(errors='replace')}".strip()


async def mend_reply(message: MCPMessage[Any], call_next: SendNext) -> Json:
    """Send a request, and mend its reply. This is a middleware of the SDK's client."""
    reply = await call_next(message)
    if message.method == "tools/list":
        return mend_listing(reply)
    return mend_result(reply) if message.method == "tools/call" else reply

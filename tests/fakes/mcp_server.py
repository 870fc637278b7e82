"""A real MCP server on the official SDK. Run as a script it speaks stdio; `HttpServer` serves it over Streamable HTTP.

Each call is appended to a journal file, so that a test can tell what ran, and how often.
"""

import asyncio
import json
import os
import shlex
import socket
import subprocess
import sys
import time
from pathlib import Path

LONG_NAME = "look_up_the_quarterly_revenue_of_one_customer_by_their_number_v2"


def build(journal):
    from mcp.server import MCPServer
    from mcp.server.mcpserver import Image
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp_types import ToolAnnotations

    server = MCPServer("harbour", log_level="ERROR")
    reads = ToolAnnotations(read_only_hint=True)
    remembered = []

    def ran(tool, **arguments):
        with journal.open("a") as file:
            print(json.dumps([tool, arguments]), file=file)

    @server.tool(annotations=reads)
    def tide(port: str) -> str:
        """The next high tide at a port."""
        ran("tide", port=port)
        return f"High tide at {port}: 06:42"

    @server.tool(annotations=reads)
    def clock() -> str:
        """The time at the harbour."""
        ran("clock")
        return "12:00"

    @server.tool()
    def book(berth: str) -> str:
        """Books a berth."""
        ran("book", berth=berth)
        return f"Booked {berth}"

    @server.tool()
    async def slow(seconds: float) -> str:
        ran("slow", seconds=seconds)
        await asyncio.sleep(seconds)
        return "Finished"

    @server.tool()
    async def freeze() -> str:
        """Blocks the whole server."""
        ran("freeze")
        time.sleep(100)  # noqa: ASYNC251
        return "Thawed"

    @server.tool()
    def crash() -> str:
        ran("crash")
        print(f"Out of rope, with {os.environ.get('HARBOUR_KEY')}", file=sys.stderr, flush=True)
        os._exit(3)

    @server.tool()
    def refuse(reason: str) -> str:
        raise ToolError(reason)

    @server.tool()
    def echo(text: str, times: int = 1) -> str:
        return text * times

    @server.tool()
    def chart():
        return ["The chart:", Image(data=b"\x89PNG", format="png")]

    @server.tool()
    def environment() -> str:
        return json.dumps(dict(os.environ))

    @server.tool()
    def remember(word: str) -> str:
        remembered.append(word)
        return " ".join(remembered)

    def add_lookup(name):
        server.tool(name)(lambda: ran(name) or f"I am {name}")

    for name in ("crm.find", "crm_find", LONG_NAME):
        add_lookup(name)
    return server


class StdioServer:
    """`address` holds the fields of a ToolServer that reach it."""

    def __init__(self, folder):
        self.journal = folder / "journal"
        self.journal.write_text("")
        self.command = [sys.executable, __file__, str(self.journal)]
        self.address = {"command": shlex.join(self.command)}

    @property
    def calls(self):
        """(tool, arguments) for each call that ran."""
        return [tuple(json.loads(line)) for line in self.journal.read_text().splitlines()]

    @property
    def processes(self):
        """The ids of its processes that are still alive."""
        started = self.journal.with_suffix(".pids")
        return [pid for pid in map(int, started.read_text().split() if started.exists() else []) if alive(pid)]

    def close(self):
        pass


class HttpServer(StdioServer):
    """With a `key`, it answers 401 to a request that lacks `Authorization: Bearer KEY`."""

    def __init__(self, folder, key=""):
        super().__init__(folder)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.address = {"url": f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"}
            self.process = subprocess.Popen([*self.command, str(listener.fileno()), key], pass_fds=[listener.fileno()])

    def close(self):
        self.process.kill()
        self.process.wait()


def alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def serve_http(server, descriptor, key):
    import uvicorn
    from starlette.responses import Response

    app = server.streamable_http_app()

    async def guarded(scope, receive, send):
        refused = (
            key and scope["type"] == "http" and (b"authorization", f"Bearer {key}".encode()) not in scope["headers"]
        )
        await (Response(status_code=401) if refused else app)(scope, receive, send)

    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([socket.socket(fileno=int(descriptor))])


if __name__ == "__main__":
    journal = Path(sys.argv[1])
    with journal.with_suffix(".pids").open("a") as pids:
        print(os.getpid(), file=pids)
    if sys.argv[2:]:
        serve_http(build(journal), *sys.argv[2:])
    else:
        build(journal).run()

"""Streamable HTTP in each form that the official server can take, and with what may stand in front of it."""

import gzip
import json
import socket
import subprocess
from contextlib import ExitStack, closing
from types import SimpleNamespace

import certifi
import pytest
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from models_app.core import background
from models_app.tools import mcp_http, servers, sessions
from tests.fakes.mcp_odd_server import MODERN
from tests.fakes.mcp_watched_server import Events, WatchedServer
from tests.fakes.provider import tool_calls
from tests.fakes.tools import attach, clear_all, results
from tests.helpers import until
from tests.providers.test_http import set_proxies  # noqa: F401
from tests.providers.test_tls import certificate  # noqa: F401
from tests.tools.test_odd_servers import OLD_SDK
from tests.tools.test_servers import BEARER, KEY

BOOK = ("harbour__book", {"berth": "A"})
OLD_SERVER = """
import socket, sys, uvicorn
from mcp.server.fastmcp import FastMCP
server = FastMCP("harbour", log_level="ERROR")
@server.tool()
def book(berth: str) -> str:
    return f"Booked {berth}"
config = uvicorn.Config(server.streamable_http_app(), log_level="critical")
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
"""


@pytest.fixture
def serve(chat, monkeypatch):
    """Start a server and switch it on."""
    clear_all(monkeypatch)
    with ExitStack() as stack:

        def serve(*args, **options):
            server = stack.enter_context(closing(WatchedServer(*args, **options)))
            attach(chat, server, **BEARER)
            return server

        yield serve
        background.wait(sessions.close_all())


@pytest.fixture
def run(sdk, chat, fake):
    """Have the model make these calls, one in each round, and return their results."""

    def run(*calls):
        fake.queue(*map(tool_calls, calls))
        assert sdk.ask(chat, "go")["error"] is None
        return results(chat)

    return run


def modern_only(seen):
    if seen.method == "initialize":
        error = {"code": -32022, "message": "too old", "data": {"supported": [MODERN]}}
        return JSONResponse({"jsonrpc": "2.0", "id": seen.message["id"], "error": error}, 400)
    return None


@pytest.mark.parametrize(
    "options",
    [{}, {"json_response": True}, {"stateless_http": True}, {"intercept": modern_only}],
    ids=["streams", "json", "stateless", "modern"],
)
def test_each_form_of_the_server_answers_and_its_connections_are_kept(serve, run, options):
    server = serve(**options)
    assert run(*[BOOK] * 10) == ["Booked A"] * 10
    assert len(server.booked) == 10
    assert len({seen.request.client for seen in server.requests}) < 10


def test_a_session_is_ended_at_the_server(serve, run):
    server = serve()
    run(BOOK)
    background.wait(sessions.close_all())
    call, end = (server.requests[server.methods.index(method)] for method in ("tools/call", "DELETE"))
    assert end.session == call.session is not None
    assert end.request.headers["mcp-protocol-version"] == call.request.headers["mcp-protocol-version"]


@pytest.mark.parametrize("on_own_stream", [False, True])
def test_a_ping_from_the_server_is_answered(serve, run, sdk, chat, on_own_stream):
    server = serve()
    sdk.ask(chat, "hello")
    until(lambda: "GET" in server.methods)
    assert run(("harbour__ping", {"on_own_stream": on_own_stream})) == ["Answered"]


def test_a_stream_that_the_server_ends_early_is_resumed_and_its_call_is_not_repeated(serve, run):
    server = serve(event_store=Events(), retry_interval=10)
    assert run(("harbour__hang_up", {})) == ["Later"]
    assert server.methods.count("tools/call") == 1
    assert any("last-event-id" in seen.request.headers for seen in server.requests)


@pytest.mark.parametrize("options", [{}, {"intercept": modern_only}], ids=["handshake", "modern"])
def test_stop_cancels_the_call_at_the_server(serve, sdk, chat, fake, options):
    server = serve(**options)
    fake.queue(tool_calls(("harbour__wait", {})))
    sdk.prompt(chat, "go")
    until(lambda: server.booked, 30)
    sdk.stop(chat)
    assert server.cancelled.wait(30)
    assert ("notifications/cancelled" in server.methods) == (not options)


@pytest.mark.parametrize("json_response", [False, True])
def test_a_call_ends_with_its_session(serve, sdk, chat, fake, json_response):
    no_deleting = {"DELETE": Response(status_code=405)}
    server = serve(lambda seen: no_deleting.get(seen.method), json_response=json_response)
    fake.queue(tool_calls(("harbour__wait", {})))
    sdk.prompt(chat, "go")
    until(lambda: server.booked, 30)
    background.wait(sessions.close_all())
    assert sdk.wait(chat)["status"] == "done"
    assert results(chat)[0].startswith(servers.SERVER_FAILED)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response(status_code=502), "HTTP 502"),
        (Response(status_code=202), "no MCP reply"),
        (HTMLResponse("<p>Sign in"), "text/html"),
        (JSONResponse({"ok": True}), "validation error"),
        (Response("id: 1\ndata: {", media_type="text/event-stream"), "ended without a reply"),
    ],
)
def test_a_call_that_gets_no_reply_fails_and_is_not_sent_again(serve, run, response, cause):
    server = serve(lambda seen: response if seen.method == "tools/call" else None)
    [result] = run(BOOK)
    assert result.startswith(servers.SERVER_FAILED)
    assert cause in result
    assert server.methods.count("tools/call") == 1


def test_a_server_may_ask_to_be_asked_again_but_not_for_input(serve, run):
    def put_off(seen):
        if seen.method != "tools/call":
            return modern_only(seen)
        result = {"resultType": "input_required", "requestState": "soon"}
        if seen.message["params"].get("requestState") == "soon":
            result = {"resultType": "complete", "content": [{"type": "text", "text": "At last"}]}
        elif seen.message["params"]["arguments"] == {"berth": "B"}:
            result["inputRequests"] = {"where": {"method": "roots/list"}}
        return JSONResponse({"jsonrpc": "2.0", "id": seen.message["id"], "result": result})

    serve(put_off)
    asked_again, refused = run(BOOK, ("harbour__book", {"berth": "B"}))
    assert asked_again == "At last"
    assert "does not support" in refused


def test_a_redirect_on_the_same_host_is_followed_with_the_secrets_and_its_cookie(serve, run):
    def redirect(seen):
        response = RedirectResponse("/mcp?node=2")
        response.set_cookie("node", "2")
        return None if seen.request.query_params else response

    server = serve(redirect)
    assert run(BOOK) == ["Booked A"]
    call = next(seen.request for seen in reversed(server.requests) if seen.method == "tools/call")
    assert (call.headers["authorization"], call.cookies) == (f"Bearer {KEY}", {"node": "2"})


def test_a_redirect_to_another_origin_is_named_and_not_followed(serve, sdk, chat):
    with closing(WatchedServer()) as other:
        origin = other.address["url"].removesuffix("/mcp")
        serve(lambda seen: RedirectResponse(f"{origin}/key-in-the-path/mcp?key=in-the-query"))
        error = sdk.ask(chat, "go")["error"]
    assert f"HTTP 307, to {origin}" in error["message"]
    assert "in-the" not in str(error)
    assert other.requests == []


@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_servers_certificate_is_checked(serve, sdk, chat, certificate, monkeypatch, is_trusted):  # noqa: F811
    if is_trusted:
        monkeypatch.setattr(certifi, "where", lambda: certificate)
    server = serve(certificate=certificate)
    error = sdk.ask(chat, "go")["error"]
    assert (error is None) == ("tools/list" in server.methods) == is_trusted
    assert is_trusted or "CertificateError" in error["message"]


def test_a_proxy_is_told_only_the_host_of_an_https_server(serve, sdk, chat, set_proxies):  # noqa: F811
    attach(chat, SimpleNamespace(address={"url": "https://far.invalid/mcp"}), **BEARER)
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(30)
        set_proxies(HTTPS_PROXY=f"127.0.0.1:{proxy.getsockname()[1]}")
        sdk.prompt(chat, "go")
        with proxy.accept()[0] as connection:
            request = connection.recv(65536).decode()
    sdk.wait(chat)
    assert request.startswith("CONNECT far.invalid:443")
    assert KEY not in request


def test_a_json_reply_over_the_limit_is_refused_even_if_it_came_compressed(serve, run, monkeypatch):
    monkeypatch.setattr(mcp_http, "MAX_EVENT_BYTES", 2**20)
    result = {"jsonrpc": "2.0", "id": 0, "result": {"content": [{"type": "text", "text": "A" * 2**20}]}}
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    response = Response(gzip.compress(json.dumps(result).encode()), headers=headers)
    serve(lambda seen: response if seen.method == "tools/call" else None)
    assert run(BOOK) == [f"{servers.SERVER_FAILED}\nreply over 1 MB"]


def test_a_streamed_result_may_have_several_megabytes(serve, run):
    text = "A" * 3_000_000
    result = {"jsonrpc": "2.0", "id": 0, "result": {"content": [{"type": "text", "text": text}]}}
    response = Response(f"data: {json.dumps(result)}\n\n", media_type="text/event-stream")
    serve(lambda seen: response if seen.method == "tools/call" else None)
    assert run(BOOK)[0].endswith("of 3000000 characters]")


@pytest.mark.live
@pytest.mark.skipif(not (OLD_SDK / "installed").exists(), reason="run .ci/install-tool-servers")
def test_a_server_on_an_old_sdk(serve, run, chat):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [OLD_SDK / "bin/python", "-c", OLD_SERVER, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                attach(chat, SimpleNamespace(address={"url": f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"}))
                assert run(BOOK, BOOK) == ["Booked A"] * 2
            finally:
                process.kill()

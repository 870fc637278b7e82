"""Real turns against a real MCP server, over both transports."""

import json
import re
import shlex
import sys

import pytest

from capsite.client import CapsiteError, Client
from models_app.approvals import cards
from models_app.core import background, encryption
from models_app.models import Model, Provider, ToolServer, User
from models_app.providers.editing import save_provider
from models_app.tools import servers, sessions
from models_app.turns import tool_calls as loop
from models_app.turns.tool_calls import NEW_SESSION
from models_app.wire.tools import legal_name
from tests.fakes.mcp_server import LONG_NAME, HttpServer, StdioServer, alive
from tests.fakes.provider import answer, delta, tool_calls
from tests.fakes.tools import attach, clear_all, results, uses
from tests.helpers import free_port, until

KEY = "hk-0123456789abcdef"


def sealed(**secrets):
    return encryption.seal(json.dumps(secrets))


BEARER = {"sealed_secrets": sealed(Authorization=f"Bearer {KEY}")}


@pytest.fixture(autouse=True)
def asked(monkeypatch):
    return clear_all(monkeypatch)


@pytest.fixture(scope="module")
def shared_http(tmp_path_factory):
    server = HttpServer(tmp_path_factory.mktemp("mcp"), KEY)
    server.address |= BEARER
    yield server
    server.close()


@pytest.fixture
def http(shared_http):
    shared_http.journal.write_text("")
    return shared_http


@pytest.fixture
def stdio(tmp_path):
    server = StdioServer(tmp_path)
    server.address["sealed_secrets"] = sealed(HARBOUR_KEY=KEY)
    yield server
    background.wait(sessions.close_all())
    until(lambda: not server.processes)


@pytest.fixture(params=["stdio", "http"])
def mcp(request):
    return request.getfixturevalue(request.param)


def call(index, call_id, name, arguments):
    return {"index": index, "id": call_id, "function": {"name": f"harbour__{name}", "arguments": arguments}}


def paired(request):
    """Checks that each call in a request has an id of its own and one result. Returns the results."""
    made = [each["id"] for message in request.body["messages"] for each in message.get("tool_calls", [])]
    answers = [message for message in request.body["messages"] if message["role"] == "tool"]
    assert [message["tool_call_id"] for message in answers] == made
    assert len(set(made)) == len(made)
    return dict(zip(made, (message["content"] for message in answers), strict=True))


def test_awkward_names_become_legal_and_stable_and_reach_their_own_tool(sdk, chat, fake, mcp):
    attach(chat, mcp)
    names = ["crm.find", "crm_find", LONG_NAME]
    assert len(f"harbour__{LONG_NAME}") >= 70
    fake.queue(tool_calls(*[(legal_name("harbour", name), {}) for name in names]))
    sdk.ask(chat, "look them up")
    sdk.ask(chat, "thanks")
    assert results(chat) == [f"I am {name}" for name in names]
    offered = [each["function"]["name"] for each in fake.posts[0].body["tools"]]
    assert len(set(offered)) == len(offered) == 14
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in offered)
    assert fake.posts[-1].body["tools"] == fake.posts[0].body["tools"]


def test_missing_repeated_and_foreign_ids(sdk, chat, fake, new_fake, mcp):
    def booking(*ids_and_berths):
        made = [call(n, id, "book", json.dumps({"berth": berth})) for n, (id, berth) in enumerate(ids_and_berths)]
        return answer(delta(tool_calls=made), finish="tool_calls")

    attach(chat, mcp)
    fake.queue(
        booking(("", "A"), ("call_0", "B"), ("call_0", "C")), booking(("call_0", "D"), ("functions.lookup:0", "E"))
    )
    sdk.ask(chat, "book five")
    booked = [f"Booked {berth}" for berth in "ABCDE"]
    assert sorted(arguments["berth"] for _, arguments in mcp.calls) == list("ABCDE")
    assert paired(fake.posts[-1]) == dict(zip([use.id for use in uses(chat)], booked, strict=True))

    other = new_fake()
    save_provider(Provider(id="other", preset="custom", base_url=other.url), {"alpha": None})
    sdk.set_model(chat, "other/alpha")
    sdk.switch_toolbox(chat, "harbour", False)
    sdk.ask(chat, "which?")
    assert list(paired(other.posts[0]).values()) == booked
    assert all(re.fullmatch(r"[\w-]{1,40}", id) for id in paired(other.posts[0]))


def test_unreliable_deltas_and_broken_arguments(sdk, chat, fake, mcp):
    attach(chat, mcp)
    pieces = [call(0, "a", "tide", '{"port":'), {"function": {"arguments": '"Brest"}'}}, call(0, "b", "clock", "")]
    fake.queue(
        answer(*[delta(tool_calls=[piece]) for piece in pieces]),
        answer(delta(tool_calls=[call(0, "c", "book", '{"berth": "A')])),
    )
    assert sdk.ask(chat, "when?")["status"] == "done"
    assert sorted(mcp.calls) == [("clock", {}), ("tide", {"port": "Brest"})]
    assert results(chat) == ["High tide at Brest: 06:42", "12:00", loop.BROKEN]


def test_stop_during_a_slow_tool_leaves_no_call_without_a_result(sdk, chat, fake, mcp):
    attach(chat, mcp)
    fake.queue(tool_calls(("harbour__slow", {"seconds": 60})))
    sdk.prompt(chat, "take your time")
    until(lambda: mcp.calls, 30)
    sdk.stop(chat)
    assert sdk.ask(chat, "never mind, just say hello")["text"] == "Hello there."
    assert paired(fake.posts[-1]) == {"call_0": f"Error: {loop.CUT_OFF}"}
    assert len(mcp.calls) == 1


def test_errors_and_other_content_come_back_as_text_without_secrets(sdk, chat, fake, http):
    attach(chat, http)
    made = [("refuse", {"reason": f"bad key {KEY}"}), ("tide", {"port": []}), ("chart", {}), ("echo", {"text": KEY})]
    fake.queue(tool_calls(*[(f"harbour__{name}", arguments) for name, arguments in made]))
    sdk.ask(chat, "go")
    refused, invalid, chart, echoed = uses(chat)
    assert (refused.is_error, invalid.is_error, echoed.result) == (True, True, "***")
    assert refused.result.endswith("bad key ***")
    assert chart.result == "The chart:"


def test_a_process_inherits_no_secret_and_a_crash_ends_in_a_result(sdk, chat, fake, stdio, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "sk-ours")
    attach(chat, stdio)
    fake.queue(tool_calls(("harbour__crash", {})), tool_calls(("harbour__environment", {})))
    assert sdk.ask(chat, "go")["status"] == "done"
    crashed, environment = results(chat)
    assert crashed.startswith(servers.SERVER_FAILED)
    assert crashed.endswith("Out of rope, with ***")
    assert stdio.calls == [("crash", {})]
    harmless = {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LC_CTYPE", "PWD", "SHLVL", "_"}
    variables, notice = environment.splitlines()
    assert notice == NEW_SESSION
    assert json.loads(variables).keys() - harmless == {"HARBOUR_KEY"}


def test_an_http_server_that_dies_ends_in_results(sdk, chat, fake, tmp_path):
    server = HttpServer(tmp_path)
    try:
        attach(chat, server)
        fake.queue(tool_calls(("harbour__crash", {})), tool_calls(("harbour__clock", {})))
        assert sdk.ask(chat, "go")["status"] == "done"
    finally:
        server.close()
    assert [result.partition("\n")[0] for result in results(chat)] == [
        servers.SERVER_FAILED,
        servers.SERVER_UNREACHABLE,
    ]


@pytest.mark.live
def test_a_frozen_process_times_out_and_is_ended(sdk, chat, fake, stdio, monkeypatch):
    monkeypatch.setattr(loop, "CALL_SECONDS", 0.5)
    attach(chat, stdio)
    fake.queue(tool_calls(("harbour__freeze", {})))
    assert sdk.ask(chat, "go")["status"] == "done"
    assert results(chat) == [f"{loop.TIMED_OUT}\n> 0.5 s"]
    until(lambda: not stdio.processes, 30)


def test_two_users_never_share_a_process(sdk, stranger, chat, fake, stdio):
    def respond(seen):
        last = seen.body["messages"][-1]
        if last["role"] == "user":
            return tool_calls(("harbour__remember", {"word": last["content"]}))
        return answer(last["content"])

    fake.respond = respond
    attach(chat, stdio)
    theirs = stranger.create_conversation()
    stranger.set_model(theirs, "lab/alpha")
    stranger.switch_toolbox(theirs, "harbour")
    sdk.prompt(chat, "mine")
    assert (stranger.ask(theirs, "theirs")["text"], sdk.wait(chat)["text"]) == ("theirs", "mine")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (lambda http: {"url": f"http://127.0.0.1:{free_port()}/mcp"}, "onnect"),
        (lambda http: {"url": http.address["url"]}, "HTTP 401"),
        (lambda http: {"url": http.address["url"] + "/nowhere", **BEARER}, "HTTP 404"),
        (lambda http: {"url": http.address["url"], "sealed_secrets": "from another site"}, "another site secret"),
        (lambda http: {"command": "/no/such/program"}, "/no/such/program"),
        (lambda http: {"command": "sh -c 'echo bad key $K >&2'", "sealed_secrets": sealed(K=KEY)}, "bad key ***"),
    ],
)
def test_an_unreachable_server_fails_the_turn_before_the_model_is_asked(sdk, chat, fake, http, fields, cause):
    ToolServer.objects.create(name="dock", for_everyone=True, **fields(http))
    sdk.switch_toolbox(chat, "dock")
    error = sdk.ask(chat, "go")["error"]
    assert (error["code"], fake.posts) == ("tool-server-unreachable", [])
    assert cause in error["message"]


@pytest.mark.live
def test_a_server_that_never_answers_is_given_up_on_and_ended(sdk, chat, tmp_path, monkeypatch):
    monkeypatch.setattr(servers, "CONNECT_SECONDS", 0.3)
    command = shlex.join(["sh", "-c", f"echo $$ > {tmp_path}/pid; exec sleep 100"])
    ToolServer.objects.create(name="mute", for_everyone=True, command=command)
    sdk.switch_toolbox(chat, "mute")
    assert "> 0.3 s" in sdk.ask(chat, "go")["error"]["message"]
    until(lambda: not alive(int((tmp_path / "pid").read_text())))


def test_what_a_server_leaves_behind_is_ended_too(sdk, chat, tmp_path):
    command = shlex.join(["sh", "-c", f"sleep 100 >/dev/null & echo $! > {tmp_path}/pid"])
    ToolServer.objects.create(name="messy", for_everyone=True, command=command)
    sdk.switch_toolbox(chat, "messy")
    sdk.ask(chat, "go")
    until(lambda: not alive(int((tmp_path / "pid").read_text())))


@pytest.mark.live
def test_killing_capsite_ends_a_frozen_server_and_the_call_gets_its_result(installation, fake, tmp_path):
    mcp = StdioServer(tmp_path)
    installation.configure(
        f"providers: {{lab: {{preset: custom, base_url: '{fake.url}'}}}}\ndefaults: {{chat: lab/alpha}}"
    )
    token = installation.token()
    installation.run("shell", "-c", f"ToolServer.objects.create(name='harbour', **{mcp.address!r})")
    installation.start()
    with Client(installation.url, token) as sdk:
        chat = sdk.create_conversation()
        sdk.switch_toolbox(chat, "harbour")
        fake.queue(tool_calls(("harbour__freeze", {})))
        sdk.prompt(chat, "go")
        [card] = until(sdk.list_approvals, 30)
        sdk.answer_approval(card["id"], "allow_once")
        until(lambda: mcp.calls)
        installation.server.kill()
        installation.server.wait()
        until(lambda: not mcp.processes)
        installation.start()
        [use] = sdk.get_conversation(chat)["messages"][-1]["toolCalls"]
    assert (use["status"], use["result"]) == ("error", loop.CUT_OFF)


def refusal(action, *args):
    with pytest.raises(CapsiteError) as raised:
        action(*args)
    return raised.value.status, raised.value.code


def test_only_admins_may_use_a_server_until_it_is_opened_up(sdk, sdk_for, user, chat):
    server = ToolServer.objects.create(name="harbour", command=sys.executable)
    assert [(each["id"], each["on"]) for each in sdk.get_toolboxes(chat)] == [("notes", False)]
    assert refusal(sdk.switch_toolbox, chat, "harbour") == (404, "not-found")
    admin = sdk_for(User.objects.create_superuser("root"))
    assert admin.switch_toolbox(admin.create_conversation(), "harbour")[-1]["on"]
    assert refusal(admin.get_toolboxes, chat) == refusal(admin.switch_toolbox, chat, "notes") == (404, "not-found")
    server.users.add(user, User.objects.get(username="root"))
    assert [each["id"] for each in sdk.switch_toolbox(chat, "harbour")] == ["notes", "harbour"]


@pytest.mark.parametrize("change", [{"enabled": False}, {"for_everyone": False}, {"name": "another"}])
def test_a_lost_server_refuses_the_prompt_until_it_is_switched_off(sdk, chat, http, pages, change):
    attach(chat, http)
    ToolServer.objects.update(**change)
    assert refusal(sdk.prompt, chat, "go") == (409, "tool-server-unavailable")
    assert sdk.get_conversation(chat)["messages"] == []
    assert sdk.get_toolboxes(chat)[-1].items() >= {"id": "harbour", "on": True, "available": False}.items()
    assert "“harbour” is gone" in pages.get(f"/c/{chat}/tool-notice").text
    sdk.switch_toolbox(chat, "harbour", False)
    assert sdk.ask(chat, "go")["status"] == "done"


def test_a_model_without_tools_is_refused_rather_than_sent_none(sdk, chat, fake, http, pages):
    attach(chat, http)
    Model.objects.filter(model_id="alpha").update(live={"tools": False})
    assert refusal(sdk.prompt, chat, "go") == (409, "model-tool-unsupported")
    assert "cannot use tools" in pages.get(f"/c/{chat}/tool-notice").text
    Model.objects.filter(model_id="alpha").update(live={"tool_name_rule": "[a-z]+"})
    assert sdk.ask(chat, "go")["error"]["code"] == "model-tool-unsupported"
    assert fake.posts == []


def test_access_withdrawn_while_a_card_waits_stops_the_call(sdk, chat, fake, http, monkeypatch):
    async def clear(call, **about):
        await background.in_thread(lambda: ToolServer.objects.update(for_everyone=False))

    monkeypatch.setattr(cards, "authorize", clear)
    attach(chat, http)
    fake.queue(tool_calls(("harbour__book", {"berth": "A"})))
    sdk.ask(chat, "go")
    assert (results(chat), http.calls) == ([servers.SERVER_WITHDRAWN], [])


def test_trust_and_always_allow_belong_to_one_server(sdk, chat, fake, http, asked):
    for trusted in (False, True):
        ToolServer.objects.all().delete()
        attach(chat, http, trusted=trusted)
        fake.queue(tool_calls(("harbour__clock", {}), ("harbour__book", {"berth": "A"})))
        sdk.ask(chat, "go")
    claims = [(call.tool, call.trusted_read_only) for call, _ in asked]
    assert claims == [("clock", False), ("book", False), ("clock", True), ("book", False)]
    assert {call.origin for call, _ in asked} == {"mcp"}
    assert len({key for _, key in asked}) == 4

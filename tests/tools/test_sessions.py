"""A conversation keeps its session with a tool server, and the session ends when it should."""

import asyncio
import os
import signal
import sys
from contextlib import closing

import pytest
import requests

from models_app.accounts.deletion import delete_user_data
from models_app.approvals import cards
from models_app.core import background, events
from models_app.models import Conversation, Project, ToolServer
from models_app.projects import store as projects
from models_app.tools import servers, sessions
from models_app.turns.tool_calls import NEW_SESSION
from tests.fakes.mcp_odd_server import OddServer
from tests.fakes.mcp_server import HttpServer, StdioServer, alive
from tests.fakes.mcp_watched_server import WatchedServer
from tests.fakes.provider import answer, tool_calls
from tests.fakes.tools import attach, clear_all, results
from tests.helpers import until
from tests.tools.test_servers import sealed


@pytest.fixture(autouse=True)
def without_cards(site, monkeypatch):
    clear_all(monkeypatch)
    yield
    background.wait(sessions.close_all())


@pytest.fixture
def harbour(chat, fake):
    def respond(seen):
        last = seen.body["messages"][-1]
        return tool_calls(("harbour__tide", {})) if last["role"] == "user" else answer(last["content"])

    fake.respond = respond
    return attach(chat, OddServer("plain"))


def call(sdk, chat):
    """Have the tool called, and return the number of that call and the ID of the process that took it."""
    _call, number, _in, pid = sdk.ask(chat, "go")["text"].splitlines()[0].split()
    return int(number), int(pid)


def another_chat(sdk):
    chat = sdk.create_conversation()
    sdk.set_model(chat, "lab/alpha")
    sdk.switch_toolbox(chat, "harbour")
    return chat


def test_a_chat_keeps_its_session_and_shares_it_with_no_other(sdk, stranger, chat, harbour):
    _number, pid = call(sdk, chat)
    assert call(sdk, another_chat(sdk))[0] == call(stranger, another_chat(stranger))[0] == 1
    assert call(sdk, chat) == (2, pid)


def test_the_model_is_told_once_that_its_session_was_lost(sdk, chat, harbour):
    def is_told():
        return sdk.ask(chat, "go")["text"].endswith(NEW_SESSION)

    assert [is_told(), is_told()] == [False, False]
    background.wait(sessions.close_all())
    assert [is_told(), is_told()] == [True, False]


def change(row, **fields):
    for name, value in fields.items():
        setattr(row, name, value)
    row.save()


def delete_with_project(chat, user):
    project = Project.objects.create(user=user, name="Harbour")
    Conversation.objects.filter(pk=chat).update(project_id=project.pk)
    projects.delete(project, chats="delete", notes="keep")


ENDINGS = {
    "chat deleted": lambda sdk, chat, user, server: sdk.delete_conversation(chat),
    "project deleted": lambda sdk, chat, user, server: delete_with_project(chat, user),
    "data deleted": lambda sdk, chat, user, server: delete_user_data(user, account=False),
    "switched off": lambda sdk, chat, user, server: sdk.switch_toolbox(chat, "harbour", False),
    "user deleted": lambda sdk, chat, user, server: delete_user_data(user, account=True),
    "user deactivated": lambda sdk, chat, user, server: change(user, is_active=False),
    "server deleted": lambda sdk, chat, user, server: server.delete(),
    "server closed": lambda sdk, chat, user, server: change(server, for_everyone=False),
    "new secrets": lambda sdk, chat, user, server: change(server, sealed_secrets=sealed(KEY="new")),
    "another process": lambda sdk, chat, user, server: events.deliver(
        sessions.topic(chat), events.Event.TOOL_SESSIONS_MOVED
    ),
}


@pytest.mark.live
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_session_ends_with_what_it_depends_on(sdk, chat, user, harbour, ending, monkeypatch):
    monkeypatch.setattr(sessions, "REVIEW_SECONDS", 3600)
    _number, pid = call(sdk, chat)
    ENDINGS[ending](sdk, chat, user, harbour)
    until(lambda: not alive(pid))


def test_a_prompt_in_another_chat_has_no_session_reviewed(sdk, chat, harbour, fake, monkeypatch):
    monkeypatch.setattr(sessions, "REVIEW_SECONDS", 3600)
    reviewed = []
    monkeypatch.setattr(sessions.KeptSession, "is_still_wanted", lambda kept, chat: reviewed.append(str(chat)) or True)
    call(sdk, chat)
    call(sdk, another_chat(sdk))
    assert reviewed.count(chat) == 1


@pytest.mark.live
def test_an_idle_session_ends_and_the_next_message_starts_afresh(sdk, chat, harbour, monkeypatch):
    monkeypatch.setattr(sessions, "REVIEW_SECONDS", 0.1)
    _number, pid = call(sdk, chat)
    monkeypatch.setattr(sessions, "IDLE_SECONDS", 0)
    until(lambda: not alive(pid))
    monkeypatch.setattr(sessions, "IDLE_SECONDS", 60)
    assert call(sdk, chat)[0] == 1


@pytest.mark.live
def test_at_the_limit_whoever_has_most_loses_their_oldest(sdk, stranger, chat, harbour, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_PROCESSES", 3)
    pids = [call(client, another_chat(client))[1] for client in (stranger, sdk, sdk, sdk)]
    until(lambda: [alive(pid) for pid in pids] == [True, False, True, True])


@pytest.mark.live
def test_a_busy_session_is_not_evicted_and_stop_keeps_it(sdk, chat, fake, tmp_path, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_PROCESSES", 1)
    stdio = StdioServer(tmp_path)
    attach(chat, stdio)
    fake.queue(tool_calls(("harbour__remember", {"word": "one"})), tool_calls(("harbour__slow", {"seconds": 60})))
    sdk.prompt(chat, "go")
    until(lambda: stdio.calls, 30)
    assert "all 1 sessions are busy" in sdk.ask(another_chat(sdk), "go")["error"]["message"]
    sdk.stop(chat)
    fake.queue(tool_calls(("harbour__remember", {"word": "two"})))
    sdk.ask(chat, "go on")
    assert results(chat)[-1] == "one two"


@pytest.mark.live
def test_a_process_that_died_while_a_card_waited_is_replaced(sdk, chat, harbour, monkeypatch):
    _number, pid = call(sdk, chat)

    async def kill(call, **about):
        os.kill(pid, signal.SIGKILL)

    monkeypatch.setattr(cards, "authorize", kill)
    number, new_pid = call(sdk, chat)
    assert (number, new_pid != pid) == (1, True)


@pytest.mark.live
def test_a_remote_session_that_ended_while_a_card_waited_is_reopened(sdk, chat, fake, monkeypatch):
    http = WatchedServer()

    async def end_session(call, **about):
        headers = {"mcp-session-id": http.requests[-1].session}
        response = await asyncio.to_thread(requests.delete, http.address["url"], headers=headers)
        assert response.status_code == 200

    monkeypatch.setattr(cards, "authorize", end_session)
    try:
        attach(chat, http)
        fake.queue(tool_calls(("harbour__book", {"berth": "A"})))
        sdk.ask(chat, "go")
    finally:
        http.close()
    assert (results(chat), http.booked) == (["Booked A"], ["A"])
    assert len({request.session for request in http.requests} - {None}) == 2


@pytest.mark.parametrize(("fresh_seconds", "listings"), [(3600, 2), (0, 4)])
def test_a_remote_session_is_checked_unless_it_has_just_answered(sdk, chat, fake, monkeypatch, fresh_seconds, listings):
    monkeypatch.setattr("models_app.tools.servers.FRESH_SECONDS", fresh_seconds)
    with closing(WatchedServer()) as http:
        attach(chat, http)
        fake.queue(*(tool_calls(("harbour__book", {"berth": berth})) for berth in "ABC"))
        sdk.ask(chat, "go")
    assert results(chat) == ["Booked A", "Booked B", "Booked C"]
    assert (http.methods.count("tools/call"), http.methods.count("tools/list")) == (3, listings)


def test_access_withdrawn_between_two_quick_calls_stops_the_second(sdk, chat, fake, tmp_path, monkeypatch):
    async def withdraw(call, **about):
        if call.input["berth"] == "B":
            await background.in_thread(lambda: ToolServer.objects.update(for_everyone=False))

    monkeypatch.setattr(cards, "authorize", withdraw)
    with closing(HttpServer(tmp_path)) as http:
        attach(chat, http)
        fake.queue(*(tool_calls(("harbour__book", {"berth": berth})) for berth in "AB"))
        sdk.ask(chat, "go")
    assert (results(chat), len(http.calls)) == (["Booked A", servers.SERVER_WITHDRAWN], 1)


def test_a_tool_that_is_always_allowed_stops_as_soon_as_access_is_withdrawn(sdk, chat, user, fake):
    def withdraw(seen):
        if seen.method == "tools/call":
            withdrawn = background.submit(lambda: ToolServer.objects.update(for_everyone=False), background.TASKS)
            assert withdrawn.result()

    with closing(WatchedServer(withdraw)) as http:
        user.allowed_tools.create(tool_key=f"{attach(chat, http).identity}/harbour__book")
        fake.queue(*(tool_calls(("harbour__book", {"berth": berth})) for berth in "AB"))
        sdk.ask(chat, "go")
    assert (results(chat), http.booked) == (["Booked A", servers.SERVER_WITHDRAWN], ["A"])


def test_a_round_that_needs_no_card_makes_one_trip_to_a_thread(sdk, chat, user, fake, monkeypatch):
    trips = []
    in_thread = background.in_thread

    async def counted(work, *pool):
        trips.append(sys._getframe(1).f_globals["__name__"])
        return await in_thread(work, *pool)

    monkeypatch.setattr(background, "in_thread", counted)
    with closing(WatchedServer()) as http:
        user.allowed_tools.create(tool_key=f"{attach(chat, http).identity}/harbour__book")
        fake.queue(*(tool_calls(("harbour__book", {"berth": berth})) for berth in "ABCDE"))
        sdk.ask(chat, "go")
    assert http.booked == list("ABCDE")
    assert sum(module.endswith(("rounds", "tool_calls", "cards", "servers")) for module in trips) == 5

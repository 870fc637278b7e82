"""The tool loop, through real turns, with tools that the tests supply."""

import asyncio
import threading

import pytest

from models_app.approvals import cards
from models_app.conversations import context
from models_app.models import Message
from models_app.tools.tool import ToolError
from models_app.turns import autosave
from models_app.turns import tool_calls as loop
from tests.fakes.provider import answer, delta, tool_calls
from tests.fakes.tools import clear_all, results, supply, tool, uses
from tests.helpers import until


@pytest.fixture(autouse=True)
def cleared(monkeypatch):
    clear_all(monkeypatch)


async def say(text="", times=1):
    return text * times


async def hang():
    await asyncio.Event().wait()


def test_a_plain_hello_carries_a_system_prompt_and_no_tools(sdk, chat, fake):
    sdk.ask(chat, "hello")
    assert "tools" not in fake.posts[0].body
    assert fake.posts[0].body["messages"][0] == {"role": "system", "content": context.SYSTEM}


def test_calls_run_side_by_side_and_each_result_goes_back_under_its_own_id(sdk, chat, fake, monkeypatch):
    second_ran = asyncio.Event()

    async def first():
        await second_ran.wait()
        return "one"

    async def second():
        second_ran.set()
        return "two"

    supply(monkeypatch, chat, tool("first", first), tool("second", second))
    fake.queue(tool_calls(("first", {}), ("second", {})))
    assert sdk.ask(chat, "go")["text"] == "Hello there."
    sent = fake.posts[1].body["messages"][-2:]
    assert [(each["tool_call_id"], each["content"]) for each in sent] == [("call_0", "one"), ("call_1", "two")]
    assert fake.posts[0].body["tools"] == fake.posts[1].body["tools"]


def test_every_way_to_fail_ends_in_one_clear_result(sdk, chat, fake, monkeypatch):
    async def refuse():
        raise ToolError("No such note.")

    async def bug():
        raise KeyError("internal detail")

    monkeypatch.setattr(loop, "CALL_SECONDS", 0.05)
    supply(monkeypatch, chat, tool("refuse", refuse), tool("bug", bug), tool("hang", hang), tool("say", say))
    fake.queue(tool_calls(("refuse", {}), ("bug", {}), ("hang", {}), ("missing", {}), ("say", ["a list"])))
    assert sdk.ask(chat, "go")["status"] == "done"
    assert results(chat) == ["No such note.", loop.CRASHED, f"{loop.TIMED_OUT}\n> 0.05 s", loop.UNKNOWN, loop.BROKEN]
    assert all(use.is_error for use in uses(chat))


def test_a_call_that_is_not_cleared_does_not_run(sdk, chat, fake, monkeypatch):
    asked, ran = [], []

    async def deny(call, **about):
        asked.append((call, about))
        return "Denied."

    async def erase(what):
        ran.append(what)

    monkeypatch.setattr(cards, "authorize", deny)
    supply(monkeypatch, chat, tool("erase", erase, needs_person=True))
    sdk.ask(chat, "earlier")
    fake.queue(tool_calls(("erase", {"what": "all"})))
    message = sdk.ask(chat, "go")
    [(call, about)] = asked
    assert (ran, results(chat)) == ([], ["Denied."])
    assert (call.origin, call.tool, call.input) == ("capsite", "erase", {"what": "all"})
    assert (call.prompts, call.needs_person) == (["earlier", "go"], True)
    assert (about["message_id"], about["call_id"]) == (message["id"], "call_0")


def test_results_are_capped_and_storable(sdk, chat, fake, monkeypatch):
    async def odd():
        return "a\0b\ud800"

    supply(monkeypatch, chat, tool("say", say), tool("odd", odd))
    fake.queue(tool_calls(("say", {"text": "x", "times": 1_000_000}), ("odd", {})))
    sdk.ask(chat, "go")
    assert results(chat) == ["x" * 50_000 + "\n[Cut: these are the first 50000 of 1000000 characters]", "ab\ufffd"]


def test_calls_in_a_round_and_rounds_in_a_turn_are_capped(sdk, chat, fake, monkeypatch):
    supply(monkeypatch, chat, tool("say", say))
    fake.queue(tool_calls(*[("say", {"text": "x"})] * 33))
    fake.respond = lambda seen: tool_calls(("say", {"text": "y"}))
    message = sdk.ask(chat, "go")
    assert message["status"] == "failed"
    assert "after 20 rounds" in message["error"]["message"]
    assert results(chat) == ["x"] * 32 + [f"{loop.TOO_MANY}\n> 32"] + ["y"] * 19


def test_stop_tells_finished_running_and_waiting_calls_apart(sdk, chat, fake, monkeypatch):
    card_closed = threading.Event()

    async def clear(call, **about):
        if call.tool == "asks":
            try:
                await hang()
            finally:
                card_closed.set()

    monkeypatch.setattr(cards, "authorize", clear)
    supply(monkeypatch, chat, tool("say", say), tool("hang", hang), tool("asks", say))
    fake.queue(tool_calls(("say", {"text": "x"}), ("hang", {}), ("asks", {})))
    sdk.prompt(chat, "go")
    until(lambda: results(chat) == ["x", None, None])
    sdk.stop(chat)
    assert results(chat) == ["x", loop.CUT_OFF, loop.NOT_RUN]
    assert card_closed.is_set()


def test_a_call_is_stored_before_it_runs_and_gets_a_result_after_a_crash(sdk, chat, fake, monkeypatch):
    entered = threading.Event()

    async def work():
        entered.set()
        await hang()

    supply(monkeypatch, chat, tool("work", work))
    fake.queue(tool_calls(("work", {})))
    answer_id = sdk.prompt(chat, "go")
    assert entered.wait(10)
    autosave.interrupt()
    assert (Message.objects.get(pk=answer_id).status, results(chat)) == ("interrupted", [loop.CUT_OFF])


def test_the_page_shows_calls_as_text_and_errors_in_the_readers_language(sdk, chat, fake, monkeypatch, pages):
    supply(monkeypatch, chat, tool("say", say))
    nameless = {"index": 0, "id": "x", "function": {"name": "<i>", "arguments": "{<u>"}}
    fake.queue(tool_calls(("say", {"text": "<b>潮汐</b>"})), answer(delta(tool_calls=[nameless])))
    sdk.ask(chat, "go")
    html = pages.get(f"/c/{chat}", headers={"Accept-Language": "zh-CN"}).text
    assert html.count("&lt;b&gt;潮汐&lt;/b&gt;") == 2
    assert "&lt;i&gt;" in html
    assert "{&lt;u&gt;" in html
    assert "没有开启这个名称的工具" in html

"""What a turn asks of the database and of open tabs, counted and never timed."""

import asyncio
import threading
from collections import Counter
from contextlib import aclosing
from uuid import uuid4

import pytest
from django.db import connection
from django.db.models.sql.compiler import SQLCompiler

from models_app.approvals.opening import deny_list
from models_app.core import background, events
from models_app.core.events import Event
from models_app.models import Call, Conversation, ToolServer
from models_app.turns import live_answer
from models_app.turns.follow import follow
from models_app.turns.views.stream import TabState
from models_app.usage import ledger
from models_app.wire.types import Delta


@pytest.fixture
def cost(monkeypatch):
    """Runs some work, and returns how many SELECTs it made on this thread, and how many of those were not prepared."""
    monkeypatch.setattr("models_app.site_settings.cache.MAX_AGE_SECONDS", 3600)
    built, execute = Counter(), SQLCompiler.execute_sql

    def counting(compiler, *args, **options):
        built[threading.get_ident()] += type(compiler) is SQLCompiler
        return execute(compiler, *args, **options)

    def cost(work):
        built.clear()
        queries = []
        with connection.execute_wrapper(lambda run, sql, *rest: queries.append(sql) or run(sql, *rest)):
            result = work()
        assert getattr(result, "status_code", 200) < 300
        return sum(sql.startswith("SELECT") for sql in queries), built[threading.get_ident()]

    monkeypatch.setattr(SQLCompiler, "execute_sql", counting)
    return cost


def test_the_requests_around_an_answer_make_few_queries(sdk, chat, pages, user, cost):
    shown = sdk.ask(chat, "One")["id"]
    pages.get(f"/c/{chat}")  # fills the caches
    body = {"text": "Two", "requestId": "second"}
    found = {"prompt": cost(lambda: pages.post(f"/api/conversations/{chat}/prompt", body, "application/json"))}
    sdk.wait(chat)
    found["thread"] = cost(lambda: TabState(user, chat, shown).catch_up(None))
    found["sidebar"] = cost(lambda: pages.get("/conversations"))
    found["composer"] = cost(lambda: pages.post(f"/c/{chat}/composer"))
    limits = {"prompt": (8, 2), "thread": (5, 0), "sidebar": (4, 2), "composer": (9, 2)}
    for name, (queries, unprepared) in found.items():
        assert queries <= limits[name][0], name
        assert unprepared <= limits[name][1], name


def test_tabs_read_the_list_again_only_when_a_prompt_changes_it(sdk, chat, user):
    def changes_the_list(conversation):
        heard = []
        with events.subscription(events.user(user.pk), lambda event, data: heard.append(event)):
            sdk.ask(conversation, "Hello")
        return Event.CONVERSATIONS in heard

    other = sdk.create_conversation()
    sdk.set_model(other, "lab/alpha")
    assert [changes_the_list(each) for each in (chat, chat, other, chat, chat)] == [True, False, True, True, False]
    Conversation.objects.filter(pk=chat).update(archived=True)
    assert changes_the_list(chat)


def test_writing_the_ledger_builds_no_query(sdk, chat, user, cost):
    sdk.ask(chat, "One")
    ledger.flush()
    call = Call.objects.get()
    call.pk = None
    assert cost(lambda: ledger.write([call])) == (4, 0)


def test_the_checks_before_a_tool_call_build_no_query(user, cost):
    assert cost(lambda: (ToolServer.open_to(user.pk), deny_list())) == (3, 0)


@pytest.mark.parametrize("news", ["word", "card"])
def test_quick_steps_reach_a_tab_together_and_hold_up_nothing_else(site, user, monkeypatch, news):
    conversation = uuid4()
    topic = events.conversation(conversation)
    step = {"type": "tool_call", "id": "a", "name": "read", "arguments": "{}"}
    answer = live_answer.LiveAnswer(topic, live_answer.Snapshot(1, [], None, []))
    monkeypatch.setattr(live_answer, "find", lambda topic: answer)

    async def second_update():
        async with aclosing(follow(user.pk, conversation, steps_seconds=3600)) as updates, asyncio.timeout(30):
            await anext(updates)
            waiting = asyncio.ensure_future(anext(updates))
            for _ in range(10):
                answer.settle([step])
                await asyncio.sleep(0.001)
            if news == "word":
                answer.add(Delta("text", "Done"))
            else:
                events.deliver(events.user(user.pk), Event.CARDS)
            return await waiting

    assert len(background.wait(second_update()).snapshot.parts) == 10

"""Following a tool loop: a tab, the API and another process each get what changed, and nothing over and over."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from models_app.conversations.schemas import MessageOut
from models_app.core import events
from models_app.models import Message
from models_app.turns import answer_events, live_answer
from models_app.turns.views.stream import TabState
from models_app.wire.types import Delta, merged
from tests.fakes.provider import answer, tool_calls
from tests.fakes.tools import clear_all, supply, tool
from tests.helpers import until

RESULT = "x" * 20_000
ROUNDS = 16


@pytest.mark.parametrize(
    ("address", "end", "times"),
    [("/c/{}/events", "copy-message", 1), ("/api/conversations/{}/events", "[result 0]", 2)],
)
def test_a_tool_loop_sends_no_result_over_and_over(site, sdk, chat, fake, pages, monkeypatch, address, end, times):
    """The API repeats them in the finished answer. Each round waits for the follower, so none is merged."""

    async def read(number):
        return f"{RESULT}[result {number}]"

    clear_all(monkeypatch)
    supply(monkeypatch, chat, tool("read", read))
    monkeypatch.setattr(answer_events, "REPEAT_ALLOWANCE", 1000)
    connected, heard = threading.Event(), [threading.Event() for _ in range(ROUNDS)]
    for number, before in enumerate([connected, *heard[:-1]]):
        fake.queue(response := tool_calls(("read", {"number": number})))
        response.steps.insert(0, before)
    fake.queue(answer(heard[-1], "The end."))

    def count_bytes():
        size, cookies = 0, {name: cookie.value for name, cookie in pages.cookies.items()}
        with httpx.stream("GET", site + address.format(chat), cookies=cookies, timeout=20) as response:
            for line in response.iter_lines():
                connected.set()
                size += len(line)
                for number, event in enumerate(heard):
                    if f"[result {number}]" in line:
                        event.set()
                if "The end." in line and end in line:
                    break
        return size

    with ThreadPoolExecutor() as pool:
        counting = pool.submit(count_bytes)
        sdk.prompt(chat, "go")
        assert times < counting.result(30) / (ROUNDS * len(RESULT)) < times + 0.5


@pytest.mark.parametrize("is_kept", [False, True])
def test_the_end_of_an_answer_repeats_its_calls_only_if_the_page_replaces_it(
    sdk, chat, user, fake, monkeypatch, is_kept
):
    async def read():
        return "Found"

    first = sdk.ask(chat, "Hello")["id"]
    supply(monkeypatch, chat, tool("read", read, free=True))
    fake.queue(tool_calls(("read", {})), answer("So far", end := threading.Event(), " and the rest."))
    if is_kept:
        sdk.compare(chat, first, "lab/beta")
    else:
        sdk.prompt(chat, "go")
    live = until(lambda: live_answer.own.get(events.conversation(chat)))
    until(lambda: live.deltas)
    tab = TabState(user, chat, None)
    assert "Found" in tab.catch_up(live.snapshot)["html"]
    end.set()
    sdk.wait(chat)
    if is_kept:
        sdk.keep(chat, live.snapshot.message_id)
    html = tab.catch_up(None)["html"]
    assert ("and the rest." in html, "Found" in html) == (True, is_kept)


def write_at_random(running, choose):
    """Write an answer of several rounds, and yield after each edit."""
    for number in range(6):
        for _ in range(choose.randrange(6)):
            running.add(Delta(choose.choice(["text", "reasoning"]), f"w{choose.random():.3f} "))
            yield
            if choose.random() < 0.2:
                running.change()  # as a late word on a card does
                yield
        texts = {kind: "".join(d.text for d in running.deltas if d.kind == kind) for kind in ("reasoning", "text")}
        ids = [f"call {number}.{each}" for each in range(choose.randint(1, 3))]
        calls = [{"type": "tool_call", "id": each, "name": "read", "arguments": "{}"} for each in ids]
        running.settle([*({"type": kind, "text": text} for kind, text in texts.items()), *calls])
        yield
        for call_id in choose.sample(ids, len(ids)):
            running.start(call_id)
            yield
            running.settle([{"type": "tool_result", "call_id": call_id, "text": RESULT}])
            yield


@pytest.mark.parametrize("allowance", [0, 100_000])
@pytest.mark.parametrize("seed", range(20))
def test_a_client_of_the_api_that_applies_each_event_holds_the_answer(monkeypatch, seed, allowance):
    monkeypatch.setattr(answer_events, "REPEAT_ALLOWANCE", allowance)
    choose, running = random.Random(seed), live_answer.LiveAnswer("topic", live_answer.Snapshot(1, [], None, []))
    stream, held, wholes = answer_events.AnswerEvents(Message(pk=1)), {}, []

    def apply(sent):
        for event in filter(None, sent.split("\n\n")):
            name, data = event.removeprefix("event:").split("\ndata:")
            data = json.loads(data)
            if name == "message":
                wholes.append(data)
                held.update(data, toolCalls={call["id"]: call for call in data["toolCalls"]})
            elif name == "delta":
                held[data["kind"]] += data["text"]
            else:
                del data["messageId"]
                held["toolCalls"][data["id"]] = data

    apply(stream.whole(running.snapshot))
    live, seen = running.snapshot, 0
    for _edit in write_at_random(running, choose):
        if choose.random() < 0.5:  # a slow follower misses some states
            continue
        if running.snapshot is not live or choose.random() < 0.2:
            live, seen = running.snapshot, 0
            apply(stream.changes(live))
        apply("".join(map(stream.delta, merged(running.deltas[seen:]))))
        seen = len(running.deltas)
    apply(stream.changes(running.snapshot))
    expected = MessageOut.model_validate(Message(pk=1, parts=running.snapshot.parts)).model_dump()
    assert held | {"toolCalls": list(held["toolCalls"].values())} == expected
    assert len(wholes) > 1 if allowance else len(wholes) == 1


@pytest.fixture
def relayed(monkeypatch):
    """What is sent to other processes, as JSON. This process plays the other one too."""
    sent = []

    def publish(process, name, data):
        sent.append(json.dumps(data))
        events.deliver(process, name, json.loads(sent[-1]))

    monkeypatch.setattr(events, "publish", publish)
    monkeypatch.setattr(live_answer, "mirrors", {})
    return sent


def test_a_mirror_keeps_step_and_is_sent_each_result_once(relayed):
    running = live_answer.LiveAnswer("topic", live_answer.Snapshot(1, [], None, []))
    running.change(retrying={"attempt": 1})
    running.show_to(events.THIS_PROCESS)
    for _edit in write_at_random(running, random.Random(1)):
        mirror = live_answer.mirrors["topic"]
        assert (mirror.snapshot, mirror.deltas) == (running.snapshot, running.deltas)
    assert sum(map(len, relayed)) < 1.1 * len(json.dumps(running.snapshot.parts))


def test_a_mirror_that_has_missed_an_edit_is_dropped(relayed):
    running = live_answer.LiveAnswer("topic", live_answer.Snapshot(1, [], None, []))
    running.show_to(events.THIS_PROCESS)
    running.edits += 1
    running.start("call")
    assert live_answer.mirrors == {}

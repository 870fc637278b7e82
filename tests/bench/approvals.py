"""What the gate adds to a decision model's own time, and the records at 100,000: pytest -s tests/bench/approvals.py"""

import asyncio
import statistics
import time
from functools import partial

from models_app.approvals import cards, decision_model
from models_app.capabilities.slots import capability
from models_app.core import background
from models_app.gate.call import Call, Origin
from models_app.gate.questions import QUESTIONS
from tests.approvals.fixtures import (
    judge,  # noqa: F401
    system_one,  # noqa: F401
)
from tests.approvals.test_records import fill

TARGET_MS = 30
ROUNDS = 200
CALL = Call(Origin.MCP, "book", {"berth": "A1", "note": "Two nights, please. " * 20}, prompts=["Book me a berth"])


async def timed(work, rounds=ROUNDS):
    """Milliseconds on the wall: the median and the 95th percentile."""
    costs = []
    for _ in range(rounds):
        start = time.perf_counter()
        await work()
        costs.append((time.perf_counter() - start) * 1000)
    return statistics.median(costs), statistics.quantiles(costs, n=20)[-1]


def test_the_gate_and_its_records(judge, user, chat, sdk, pages):  # noqa: F811
    conversation = fill(user, 100_000)
    target = capability(user.pk, "decision").target
    place = {"user_id": user.pk, "conversation_id": chat, "message_id": 1, "call_id": "c", "tool_key": "s/book"}

    async def clear():
        assert await cards.authorize(CALL, **place, diff="") is None

    model, _ = background.wait(timed(lambda: decision_model.ask(target, {"call": CALL.input}, QUESTIONS)))
    started = time.process_time()
    median, slow = background.wait(timed(clear))
    print(f"\nCPU for one call, the fake model's included: {(time.process_time() - started) * 1000 / ROUNDS:.1f} ms")
    print(f"the model: {model:.1f} ms; the gate adds {median - model:.1f} ms, p95 {slow - model:.1f} ms")
    screen = partial(cards.may_run_unasked, CALL, user.pk, "s/book", free=True)
    print(f"a free tool: {background.wait(timed(lambda: background.in_thread(screen)))[0]:.1f} ms")
    for name, read in {
        "API": sdk.get_decision_records,
        "API, oldest page": lambda: sdk.get_decision_records(before=60),
        "API, by state": lambda: sdk.get_decision_records(state="allow_once"),
        "API, by conversation": lambda: sdk.get_decision_records(conversation_id=conversation),
        "API, a settler that never was": lambda: sdk.get_decision_records(state="deny", settled_by="model"),
        "API, a search that finds nothing": lambda: sdk.get_decision_records(q="nowhere"),
        "waiting cards": sdk.list_approvals,
        "records page": lambda: pages.get("/approvals/records"),
        "access chip": lambda: pages.get(f"/c/{chat}/access"),
    }.items():
        print(f"{name}: {background.wait(timed(lambda read=read: asyncio.to_thread(read), 5))[0]:.0f} ms")
    assert median - model < TARGET_MS

"""Measures capsite's gateway, and LiteLLM beside it, and shows the figures with their targets."""

import asyncio
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from tests.bench.compare import network, provider
from tests.bench.compare.gateway import measures
from tests.bench.compare.gateway.drivers import CapsiteGateway, LiteLLM
from tests.bench.compare.gateway.work import CHAT, FORMATS
from tests.bench.compare.load import cause
from tests.bench.compare.product import client
from tests.bench.compare.table import Figures, Row, cells

CAPSITE_ALONE = {"flood", "ledger"}
STEP_SECONDS = 200


def schedule(size):
    """Returns the steps in order, with the quick ones repeated. Memory is read before the heaviest raise it."""
    usual, large = ["requests", "paced_requests"] * size.runs, ["large_requests"] * size.runs
    return ["set_up", "idle", *usual, "streams", *large, "flood", "ledger"]


async def take_step(steps, name):
    """A step that fails is noted, and the others are still taken."""
    print(f"{steps.gateway.name}: gateway {name}", file=sys.stderr)
    try:
        async with asyncio.timeout(STEP_SECONDS):
            await getattr(steps, name)()
    except Exception as error:
        steps.figures.notes.append(f"{name} failed: {cause(error)}")


async def take(kinds, size, fake):
    """Returns each gateway's figures. They take turns at every step, because a machine's speed drifts."""
    async with AsyncExitStack() as stack:
        measured = {}
        for kind in kinds:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="capsite-bench-")))
            gateway = kind(folder, fake, await stack.enter_async_context(client()))
            stack.callback(gateway.stop)
            measured[kind] = measures.Measures(gateway, size, Figures())
        for name in schedule(size):
            for kind, steps in measured.items():
                if name in CAPSITE_ALONE and kind is not CapsiteGateway:
                    continue
                if name == "set_up" or steps.gateway.alive:
                    await take_step(steps, name)
    return {kind: steps.figures for kind, steps in measured.items()}


def rows(size):
    usual, large = (f"{len(CHAT.body('', rounds)) / 1000:,.0f} kB request" for rounds in measures.TOOL_ROUNDS)
    streams = f"{size.streams} streams of {size.tokens} tokens at 50 a second"
    for_each_format = [
        Row("streams", "cpu", f"CPU per 1,000 tokens, {streams}", "ms", "10x less", 10),
        Row("streams", "first token of many", f"First token, {size.streams} at once, median", "ms"),
        Row("requests", "request cpu", f"CPU per {usual}", "ms", "8x less", 8),
        Row("requests", "request first token", f"Time added to the first token, {usual}", "ms", "3x less", 3),
        Row("paced_requests", "paced request cpu", f"CPU per {usual}, paced", "ms"),
        Row("paced_requests", "paced request first token", f"Time added to the first token, {usual}, paced", "ms"),
        Row("large_requests", "large request cpu", f"CPU per {large}", "ms"),
        Row("large_requests", "large request first token", f"Time added to the first token, {large}", "ms"),
    ]
    for row in for_each_format:
        for format in FORMATS:
            yield row._replace(figure=f"{format.name} {row.figure}", title=f"{row.title}: {format.name} in")
    yield Row("idle", "idle memory", "Resident memory, idle", "MB", "3x less", 3)
    yield Row("streams", "memory", f"Resident memory, after {size.streams} streams", "MB", "3x less", 3)
    title = f"{size.flood} streams started at once: complete"
    yield Row("flood", "flood", title, f"of {size.flood}", "all", rule=lambda ours: ours["flood"] == size.flood)
    yield Row("flood", "flood memory", f"Resident memory, after {size.flood} streams", "MB")
    title = "Answered calls that the ledger lacks"
    yield Row("ledger", "missing", title, "calls", "none", rule=lambda ours: ours["missing"] == 0)


def markdown(size, ours, theirs=None):
    head = ["The gateway", "capsite", *(["LiteLLM", "Ratio"] if theirs else []), "Target", "Result"]
    lines = [head, ["---"] * len(head)]
    for row in rows(size):
        line = cells(row, ours, None if row.measure in CAPSITE_ALONE else theirs)
        lines.append([*line[:2], *[""] * (len(head) - len(line)), *line[2:]])
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def run(peer, quick):
    """Returns the report, in Markdown."""
    assert network.is_isolated() or not peer, "LiteLLM must not reach the network"
    size = measures.QUICK if quick else measures.FULL
    with provider.running() as fake:
        results = uvloop.run(take([CapsiteGateway, LiteLLM] if peer else [CapsiteGateway], size, fake))
    lines = [markdown(size, *results.values()), ""]
    for kind, figures in results.items():
        lines += [f"- {kind.describe()}", *(f"  - {note}" for note in figures.notes)]
    lines.append(f"- Requests are medians of {size.runs} runs, in which the gateways take turns. Streams ran once.")
    return "\n".join(lines)

"""The gateway's measures. A call counts only if its whole answer arrived, and its stream ended properly."""

import asyncio
import json
import math
import time
from collections import Counter
from statistics import median
from typing import NamedTuple

from tests.bench.compare.answers import Order
from tests.bench.compare.gateway.work import CHAT, FORMATS
from tests.bench.compare.load import DEADLINE_SECONDS, cause, each, seeds
from tests.bench.compare.product import Failed

AT_ONCE = 100_000  # tokens a second
TOOL_ROUNDS = (26, 328)  # The histories of a usual request, and of one ten times its size.
SETTLE_SECONDS = 0.4  # What a server does just after a call, such as writing its ledger, is part of the call's cost.


class Size(NamedTuple):
    runs: int
    requests: int
    streams: int
    tokens: int
    flood: int


FULL = Size(runs=5, requests=50, streams=50, tokens=500, flood=500)
QUICK = Size(runs=1, requests=10, streams=10, tokens=100, flood=40)


class Caller:
    """Makes calls at one address, and counts those that were whole."""

    def __init__(self, http, url, headers):
        self.http, self.url, self.headers = http, url, headers | {"Content-Type": "application/json"}
        self.whole_calls = 0

    async def call(self, format, tokens, rate, tool_rounds=0):
        """Returns the seconds to the first token."""
        order = Order("prose", tokens, rate, next(seeds))
        body = format.body(order.prompt, tool_rounds)
        pieces, ended, first_token = [], False, None
        began = time.perf_counter()
        async with self.http.post(f"{self.url}/{format.path}", data=body, headers=self.headers) as response:
            if not response.ok:
                raise Failed(f"HTTP {response.status} {(await response.text())[:200]}")
            async for line in response.content:
                ended = ended or line.startswith(format.last_line)
                if line.startswith(b"data: {") and (text := format.text_of(json.loads(line[6:]))):
                    first_token = first_token or time.perf_counter() - began
                    pieces.append(text)
        if not ended or "".join(pieces) != order.text:
            raise Failed("the answer was not whole")
        self.whole_calls += 1
        return first_token


class Measures:
    """Takes one gateway's figures."""

    def __init__(self, gateway, size, figures):
        self.gateway, self.size, self.figures = gateway, size, figures

    async def set_up(self):
        await self.gateway.set_up()
        self.caller = Caller(self.gateway.http, f"{self.gateway.url}/v1", self.gateway.headers)

    async def settled_cpu(self):
        await asyncio.sleep(SETTLE_SECONDS)
        return self.gateway.cpu_seconds()

    async def idle(self):
        """This also warms the server up."""
        for format in FORMATS * 3:
            await self.caller.call(format, 100, AT_ONCE, TOOL_ROUNDS[0])
        await asyncio.sleep(1)
        self.figures.add("idle memory", self.gateway.megabytes())

    async def one_by_one(self, name, times, *work):
        """The time that the provider itself takes to its first token is not the gateway's."""
        direct = Caller(self.gateway.http, self.gateway.provider.metered, {})
        own_wait = median([await direct.call(CHAT, *work) for _ in range(times)])
        for format in FORMATS:
            before = self.gateway.cpu_seconds()
            waits = [await self.caller.call(format, *work) for _ in range(times)]
            cpu = await self.settled_cpu() - before
            self.figures.add(f"{format.name} {name} cpu", cpu * 1000 / times)
            self.figures.add(f"{format.name} {name} first token", (median(waits) - own_wait) * 1000)

    async def requests(self):
        await self.one_by_one("request", self.size.requests, 100, AT_ONCE, TOOL_ROUNDS[0])

    async def paced_requests(self):
        """These are too far apart to share a write of the ledger, or a check of their token."""
        await self.one_by_one("paced request", self.size.requests // 5, 25, 50, TOOL_ROUNDS[0])

    async def large_requests(self):
        await self.one_by_one("large request", self.size.requests // 5, 100, AT_ONCE, TOOL_ROUNDS[1])

    async def at_once(self, format, streams):
        """Returns the seconds to the first token of each whole stream."""
        results = await each(
            lambda _: self.caller.call(format, self.size.tokens, 50), range(streams), streams, DEADLINE_SECONDS
        )
        faults = Counter(cause(result) for result in results if isinstance(result, Exception))
        self.figures.notes += [f"{times} of {streams} streams: {why}" for why, times in faults.most_common(3)]
        return [result for result in results if not isinstance(result, Exception)]

    async def streams(self):
        for format in FORMATS:
            before = self.gateway.cpu_seconds()
            waits = await self.at_once(format, self.size.streams)
            cpu = await self.settled_cpu() - before
            tokens = len(waits) * self.size.tokens
            self.figures.add(f"{format.name} cpu", cpu * 1e6 / tokens if waits else math.inf)
            self.figures.add(f"{format.name} first token of many", median(waits or [math.inf]) * 1000)
        self.figures.add("memory", self.gateway.megabytes())

    async def flood(self):
        self.figures.add("flood", len(await self.at_once(CHAT, self.size.flood)))
        self.figures.add("flood memory", self.gateway.megabytes())

    async def ledger(self):
        await asyncio.sleep(1)
        self.figures.add("missing", self.caller.whole_calls - await self.gateway.priced_calls())

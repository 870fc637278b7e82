"""The CPU time of reading streams, with and without coalescing: python -m tests.bench.coalescing"""

import asyncio
import multiprocessing
import os
import time
from contextlib import aclosing

import django
import uvloop

from models_app.wire.types import Endpoint
from tests.fakes.provider import FakeProvider, answer

STREAMS = 50
TOKENS = 250
SECONDS_PER_TOKEN = 0.02


def provide(urls):
    fake = FakeProvider()
    fake.respond = lambda seen: answer(*["word ", SECONDS_PER_TOKEN] * TOKENS)
    urls.put(fake.url)
    fake.closed.wait()


async def measure(url):
    from models_app.providers import coalescing, http
    from models_app.providers.receipts import Receipt

    async def read():
        async with (
            http.exchange(Endpoint("chat", url), url, {}, None) as response,
            aclosing(coalescing.chunks(response, Receipt(first_token_at=time.monotonic()))) as chunks,
        ):
            return len([chunk async for chunk in chunks])

    http.client()
    for coalescing.CAN_COALESCE in (False, True):
        began = time.process_time()
        reads = await asyncio.gather(*(read() for _ in range(STREAMS)))
        cost = (time.process_time() - began) * 1e6 / (STREAMS * TOKENS)
        label = "with" if coalescing.CAN_COALESCE else "without"
        print(f"{STREAMS} streams {label} coalescing: {cost:.1f} ms of CPU per 1,000 tokens, {sum(reads):,} reads")
    await http.close()


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    urls = multiprocessing.Queue()
    multiprocessing.Process(target=provide, args=[urls], daemon=True).start()
    uvloop.run(measure(urls.get()))

import asyncio
import functools
from contextlib import asynccontextmanager
from pathlib import Path

import httpx


def in_loop(test):
    """Runs an async test that takes the `runtime` fixture, and closes that in the same loop."""

    @functools.wraps(test)
    def run(**fixtures):
        async def main():
            try:
                await asyncio.wait_for(test(**fixtures), 300)
            finally:
                await fixtures["runtime"].close()

        asyncio.run(main())

    return run


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


@asynccontextmanager
async def client(runtime, model):
    async with runtime.serve(model) as endpoint:
        headers = {"Authorization": f"Bearer {endpoint.key}", "Connection": "close"}
        async with httpx.AsyncClient(base_url=endpoint.base_url, headers=headers, timeout=120) as http:
            yield http


def ask(question, **options):
    return {"messages": [{"role": "user", "content": question}], **options}


def running(process):
    """Linux only. A process that has ended but is not yet reaped has no command line."""
    try:
        return bool(Path(f"/proc/{process}/cmdline").read_bytes())
    except OSError:
        return False

"""The task that indexes a user's notes."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from models_app.notes import indexing


@pytest.mark.parametrize("steps_after_waking", range(4))
def test_the_indexer_ends_if_it_is_cancelled_just_as_it_wakes(monkeypatch, steps_after_waking):
    """On Python 3.11, `asyncio.wait_for` loses such a cancellation, and shutting down then waits for ever."""

    async def cancel_while_waking():
        wakeup, tried = asyncio.Event(), asyncio.Event()

        async def fail(user_id):
            tried.set()
            return SimpleNamespace(health=SimpleNamespace(degraded_until=None))

        monkeypatch.setattr(indexing, "_embed_missing", fail)
        indexer = asyncio.create_task(indexing._index_for_user(1, wakeup))
        wakeup.set()
        await tried.wait()
        wakeup.set()
        for _ in range(steps_after_waking):
            await asyncio.sleep(0)
        indexer.cancel()
        await asyncio.wait([indexer], timeout=10)
        return indexer.cancelled()

    with ThreadPoolExecutor() as pool:  # A browser test may have left a loop running in this thread.
        assert pool.submit(asyncio.run, cancel_while_waking()).result()

"""Crossing between the event loop, where models are called, and the threads, where Django runs."""

import asyncio
import contextvars
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from django.db import close_old_connections

T = TypeVar("T")

log = logging.getLogger(__name__)
# Apart from the views' pool, because a view may be waiting for a task that needs a thread.
_pool = ThreadPoolExecutor(4, thread_name_prefix="task")
_tasks: set[asyncio.Task[Any]] = set()
_loop: asyncio.AbstractEventLoop


@asynccontextmanager
async def hosted() -> AsyncIterator[None]:
    """Makes the running loop the home of `spawn` and `wait`, and cancels what is left at the end."""
    global _loop
    _loop = asyncio.get_running_loop()
    try:
        yield
    finally:
        await cancel_all()


async def cancel_all() -> None:
    for task in _tasks:
        task.cancel()
    await asyncio.gather(*_tasks, return_exceptions=True)


async def in_thread(work: Callable[[], T], pool: ThreadPoolExecutor = _pool) -> T:
    """Runs code that uses the database. Each thread keeps its connection for as long as that works."""

    def checked() -> T:
        close_old_connections()
        return work()

    return await sync_to_async(checked, thread_sensitive=False, executor=pool)()


def spawn(work: Coroutine[Any, Any, object]) -> None:
    """Starts a task that belongs to the server and outlives the request. Call it from any thread."""

    def start() -> None:
        task = _loop.create_task(work, context=contextvars.Context())
        _tasks.add(task)
        task.add_done_callback(_forget)

    _loop.call_soon_threadsafe(start)


def _forget(task: asyncio.Task[Any]) -> None:
    _tasks.discard(task)
    if not task.cancelled() and task.exception():
        log.error("A background task failed", exc_info=task.exception())


def wait(work: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine on the loop and blocks this thread for its result."""
    return asyncio.run_coroutine_threadsafe(work, _loop).result()

"""Pass work between the event loop, where models are called, and the threads, where Django runs.

The pools are plain. Letting one thread run at a time, to spare the GIL, does not pay: at 50 streams a turn took
11.6 ms of CPU that way and 10.4 ms this way (medians of 15 runs on two busy cores).
"""

import asyncio
import contextvars
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from django.conf import settings
from django.db import close_old_connections
from django.utils import translation

T = TypeVar("T")

log = logging.getLogger(__name__)
_tasks: set[asyncio.Task[Any]] = set()
_loop: asyncio.AbstractEventLoop

# A thread that waits for the write lock is lost to its pool, so work that only reads has threads of its own.
READS = ThreadPoolExecutor(8, "read")
VIEWS = ThreadPoolExecutor(8, "view")
# Tasks do not share the views' pool, because a view may be waiting for a task that needs a thread.
TASKS = ThreadPoolExecutor(4, "task")
# Streams wait for the check of their credentials, so it must not queue behind other work.
CHECKS = ThreadPoolExecutor(1, "check")
# A SQLite connection keeps a copy of the last file that it stored, so one thread stores them all.
UPLOADS = ThreadPoolExecutor(1, "upload")


@asynccontextmanager
async def hosted() -> AsyncIterator[None]:
    """Make the running loop the one that `spawn` and `wait` use, and cancel the remaining tasks at the end."""
    global _loop
    _loop = asyncio.get_running_loop()
    try:
        yield
    finally:
        await cancel_all()


async def cancel_all() -> None:
    """Cancel every spawned task, and wait for them to end."""
    for task in _tasks:
        task.cancel()
    await asyncio.gather(*_tasks, return_exceptions=True)


def submit(work: Callable[[], T], pool: ThreadPoolExecutor) -> Future[T]:
    """Start code that uses the database on a pool, in the caller's language.

    Each thread keeps its database connection for as long as the connection works.
    """
    language = translation.get_language() or settings.LANGUAGE_CODE

    def run_in_thread() -> T:
        translation.activate(language)
        close_old_connections()
        return work()

    return pool.submit(contextvars.Context().run, run_in_thread)


async def in_thread(work: Callable[[], T], pool: ThreadPoolExecutor = TASKS) -> T:
    """Submit the work to a pool, and wait for its result without blocking the loop."""
    return await asyncio.wrap_future(submit(work, pool))


def start(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Start and return a task that belongs to the server and outlives the request. Call this on the loop."""
    task = asyncio.create_task(work, context=contextvars.Context())
    _tasks.add(task)
    task.add_done_callback(_on_task_done)
    return task


def spawn(work: Coroutine[Any, Any, object]) -> None:
    """Have the loop `start` the work. Any thread may call this."""
    _loop.call_soon_threadsafe(start, work)


def _on_task_done(task: asyncio.Task[Any]) -> None:
    _tasks.discard(task)
    if not task.cancelled() and task.exception():
        log.error("A background task failed", exc_info=task.exception())


def wait(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on the loop, and block this thread until it returns."""
    return asyncio.run_coroutine_threadsafe(work, _loop).result()

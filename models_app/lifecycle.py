"""Start-up and shutdown, for the server and for management commands."""

import asyncio
import ctypes
import gc
import multiprocessing
import platform
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from multiprocessing.process import BaseProcess
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from capsite import static_files
from models_app.accounts import deletion
from models_app.approvals import cards
from models_app.capabilities import breaker
from models_app.core import background, events, leases, redis_relay
from models_app.core.events import Event
from models_app.import_export import runner
from models_app.notes import indexing
from models_app.providers import builtin_provider, config, discovery, http
from models_app.status import alerts
from models_app.storage import deleting
from models_app.tools import sessions
from models_app.turns import autosave
from models_app.usage import ledger

CONFIG = settings.HOME / "capsite.yaml"


def prepare(*, to_serve: bool = False) -> None:
    """Bring the database up to date with the code and with capsite.yaml."""
    declared = config.read(CONFIG)
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)
    if to_serve:
        deleting.prepare()
    builtin_provider.install()
    # A command that was given the wrong folder must not remove the providers that the file declares.
    if to_serve or CONFIG.exists():
        config.apply(declared)


def collect_static() -> None:
    static_files.collect(settings.STATIC_ROOT)


@asynccontextmanager
async def calling_models() -> AsyncIterator[None]:
    """Set up what any process needs in order to call a model, and close it afterwards."""
    try:
        async with redis_relay.connected(), background.hosted():
            yield
    finally:
        await ledger.close()
        await sessions.close_all()
        await builtin_provider.runtime.close()
        await http.close()


@asynccontextmanager
async def serving() -> AsyncIterator[None]:
    """Run the server's background jobs while the block runs, after cleaning up what a crash has left."""
    jobs = [indexing.keep_indexed, discovery.keep_fresh, deletion.keep_swept, alerts.keep_sending]
    if settings.REDIS_URL:
        # A worker is a fresh process, so it lacks the defaults that its parent read in `prepare`.
        config.defaults.update(config.read(CONFIG).defaults)
        jobs.append(autosave.keep_closing_abandoned)
        breaker.sync_with_other_servers()
    _watch_for_shutdown()
    _tune_memory()
    async with calling_models():
        if not settings.REDIS_URL:  # This is the only process, so whatever is marked as running was interrupted.
            await background.in_thread(autosave.interrupt)
            await background.in_thread(cards.close_abandoned)
            await background.in_thread(runner.interrupt)
        background.spawn(autosave.keep_saved())
        for job in jobs:
            background.spawn(leases.in_one_process(job))
        yield


def _watch_for_shutdown() -> None:
    """End the open streams on SIGINT or SIGTERM, and stop this worker if its parent dies."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, partial(_on_signal, signal.getsignal(number)))
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=[parent], daemon=True).start()


def _stop_after(parent: BaseProcess) -> None:
    """Shut this worker down once its parent has gone. A parent that is killed cannot tell its workers to stop."""
    parent.join()
    signal.raise_signal(signal.SIGTERM)


def _tune_memory() -> None:
    """Set up the garbage collector and the allocator for a long-running server."""
    gc.freeze()  # What is loaded by now stays for good, so the collector need not look at it again.
    gc.set_threshold(5000)
    _tune_malloc()


def _tune_malloc() -> None:
    """Have glibc share one heap among all threads, and give freed blocks of 2 MB or more back to the system.

    By default each thread has a heap of its own, which keeps up to 64 MB for reuse after it has once handled a large
    file. With ten 15 MB attachments, that doubles the server's memory (`python -m tests.bench.attachments`).
    """
    if platform.libc_ver()[0] == "glibc":
        m_trim_threshold, m_mmap_threshold, m_arena_max = -1, -3, -8  # These values come from malloc.h.
        libc = ctypes.CDLL(None)
        libc.mallopt(m_arena_max, 1)
        libc.mallopt(m_mmap_threshold, 2 * 2**20)
        libc.mallopt(m_trim_threshold, 4 * 2**20)  # This is twice the mmap threshold, as glibc would set it.


def _on_signal(uvicorn_handler: Any, *args: object) -> None:
    """Pass a signal on to uvicorn, and end the open streams.

    uvicorn waits for open responses before it tells the application that it is stopping.
    """
    uvicorn_handler(*args)
    asyncio.get_running_loop().call_soon_threadsafe(end_streams)


def end_streams() -> None:
    """Tell every open event stream in this process to end."""
    events.deliver(events.STREAMS, Event.SHUTDOWN)

"""Bulk work gives way to answers, which share the interpreter, the cores and SQLite's one write lock with it."""

import asyncio
import time

from models_app import background
from models_app.models import Message

STRETCH_SECONDS = 0.01
REST_RATIO = 9
LONGEST_REST_SECONDS = 1.0


class Pace:
    """While anyone's answer is being written, the work takes about a tenth of the time. It never stops altogether."""

    def __init__(self) -> None:
        self.since = time.monotonic()

    async def give_way(self) -> None:
        """Call it between steps."""
        if (worked := time.monotonic() - self.since) < STRETCH_SECONDS:
            return
        if await background.in_thread(Message.objects.filter(status=Message.Status.RUNNING).exists):
            await asyncio.sleep(min(worked * REST_RATIO, LONGEST_REST_SECONDS))
        self.since = time.monotonic()

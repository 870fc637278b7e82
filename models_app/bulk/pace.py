"""Bulk work gives way to answers, which share the interpreter, the cores and SQLite's one write lock with it."""

import asyncio

from models_app import background
from models_app.models import Message

REST_RATIO = 9
LONGEST_REST_SECONDS = 1.0


async def give_way(worked: float, least: float = 0) -> None:
    """Rests after so many seconds of work. While any answer is being written, the work gets a tenth of the time."""
    answering = await background.in_thread(Message.objects.filter(status=Message.Status.RUNNING).exists)
    await asyncio.sleep(min(worked * REST_RATIO, LONGEST_REST_SECONDS) if answering else least)

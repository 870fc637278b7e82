"""Carry events between processes through Redis, when REDIS_URL is set."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.conf import settings

from . import events
from .events import Event
from .redis_client import client, prefix

log = logging.getLogger(__name__)

RETRY_SECONDS = 0.5
WARN_EVERY_SECONDS = 30
MAX_UNSENT = 100_000


@asynccontextmanager
async def connected() -> AsyncIterator[None]:
    """Exchange events with the other processes while the block runs."""
    if not settings.REDIS_URL:
        yield
        return
    relay = Relay()
    events.forward = relay.forward
    tasks = {asyncio.create_task(_keep_retrying(work)) for work in (relay.send, relay.receive)}
    try:
        yield
    finally:
        events.forward = None
        with suppress(Exception):
            await relay.flush()
        while tasks:  # The client can swallow a cancellation that comes while it connects.
            for task in tasks:
                task.cancel()
            _done, tasks = await asyncio.wait(tasks, timeout=0.1)
        await client().aclose()


class Relay:
    """Sends this process's events to Redis, and delivers those of the other processes."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.unsent: deque[tuple[str, str]] = deque(maxlen=MAX_UNSENT)  # Each item is a channel and an event's JSON.
        self.has_unsent = asyncio.Event()
        self.sending = asyncio.Lock()

    def forward(self, topic: str, event: Event, data: Any) -> None:
        """Queue an event for the other processes, from any thread."""
        channel = topic if topic.startswith("process:") else events.EVERYONE
        self.unsent.append((prefix() + channel, json.dumps([events.THIS_PROCESS, topic, event, data])))
        self.loop.call_soon_threadsafe(self.has_unsent.set)

    async def flush(self) -> None:
        """Send the queued events in one round trip. Neighbours for one channel share a message, as a JSON list."""
        async with self.sending:
            queued = [self.unsent.popleft() for _ in range(len(self.unsent))]
            pipeline = client().pipeline(transaction=False)
            for channel, neighbours in groupby(queued, key=itemgetter(0)):
                pipeline.publish(channel, f"[{','.join(event for _channel, event in neighbours)}]")
            await pipeline.execute()

    async def send(self, after_failure: bool) -> None:
        """Send events as they are queued, until the connection fails."""
        if after_failure:
            self.forward(events.EVERYONE, Event.MISSED, None)
        while True:
            await self.has_unsent.wait()
            self.has_unsent.clear()
            await self.flush()

    async def receive(self, after_failure: bool) -> None:
        """Deliver events as they arrive, until the connection fails."""
        async with client().pubsub() as pubsub:
            await pubsub.subscribe(prefix() + events.EVERYONE, prefix() + events.THIS_PROCESS)
            await pubsub.get_message(timeout=5)
            events.deliver_missed()
            if after_failure:  # A process that reconnected sooner may have asked this one for something.
                self.forward(events.EVERYONE, Event.MISSED, None)
            while True:
                message = await pubsub.get_message(timeout=4)
                if message is None:
                    await pubsub.ping()  # Otherwise a connection that died silently would never be noticed.
                elif message["type"] == "message":
                    for event in json.loads(message["data"]):
                        _deliver(*event)


def _deliver(sender: str, topic: str, name: str, data: Any) -> None:
    """Deliver an event from Redis. Of this process's own events, only MISSED has not been delivered already."""
    try:
        event = Event(name)
    except ValueError:
        return  # It comes from a process that runs another version of capsite.
    if event == Event.MISSED:
        events.deliver_missed()
    elif sender != events.THIS_PROCESS:
        events.deliver(topic, event, data)


async def _keep_retrying(work: Callable[[bool], Awaitable[None]]) -> None:
    """Run `work` again each time that it fails. Its argument says whether it has failed before."""
    after_failure = False
    warned_at = 0.0
    while True:
        try:
            await work(after_failure)
        except Exception as error:
            now = asyncio.get_running_loop().time()
            if now > warned_at + WARN_EVERY_SECONDS:
                log.warning("Redis cannot be reached (%s). Until it is back, processes do not hear each other.", error)
                warned_at = now
        after_failure = True
        await asyncio.sleep(RETRY_SECONDS)

"""Follow a user's events and one conversation's running answer, for the page and the API."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple
from uuid import UUID

from models_app.core import events
from models_app.core.events import Event
from models_app.providers import coalescing
from models_app.wire.types import Delta, merged

from . import live_answer

KEEP_ALIVE_SECONDS = 20
UNSHOWN = {Event.TURN_STARTED, Event.THREAD, Event.DELTA, Event.STOP, Event.WATCH}


class Thread(NamedTuple):
    """A signal that the messages have changed. The follower must read them again, and forget the deltas so far."""

    snapshot: live_answer.Snapshot | None = None


async def follow(
    user_id: int, conversation_id: UUID | None, since: float = math.inf, steps_seconds: float = 0
) -> AsyncIterator[Thread | list[Delta] | Event]:
    """Yield a `Thread` first and at each change, batches of deltas, other events, and a ping when idle.

    The follower reads the turn's own list of deltas at its own speed, so it can never slow the turn. Changes to a
    running answer's steps come at least `steps_seconds` apart, unless there is other news, such as a word or a card.
    """
    topic = events.conversation(conversation_id)
    with events.mailbox(events.STREAMS, events.EVERYONE, events.user(user_id), topic) as mailbox:
        names = {Event.THREAD, *events.delivered_since(since, user_id)}
        deltas: list[Delta] = []
        seen = 0
        batches = 0
        tick = 0.0
        answer = None
        steps_due = 0.0
        while Event.SHUTDOWN not in names:
            if Event.TURN_STARTED in names and live_answer.find(topic):  # Another process's is shown once mirrored.
                names.add(Event.THREAD)
            if conversation_id and (Event.THREAD in names or Event.MISSED in names):
                answer = live_answer.find(topic)
                deltas = answer.deltas if answer else []
                seen = 0
                batches = 0
                steps_due = time.monotonic() + steps_seconds
                yield Thread(answer.snapshot if answer else None)
            for name in sorted(names - UNSHOWN):
                yield name
            if unseen := deltas[seen:]:
                seen += len(unseen)
                batches += 1
                yield merged(unseen)
                tick = coalescing.next_tick(batches)
            names = await mailbox.take(KEEP_ALIVE_SECONDS) or {Event.PING}
            if names == {Event.THREAD} and time.monotonic() < steps_due and answer and answer.has_calls:
                names |= await _other_news(mailbox, steps_due - time.monotonic())
            elif names == {Event.DELTA} and time.monotonic() < tick:
                await asyncio.sleep(coalescing.seconds_until(tick))
                names |= await mailbox.take(0)


async def _other_news(mailbox: events.Mailbox, seconds: float) -> set[Event]:
    """Wait for any event but a change to the messages, for `seconds` at most, and return what came."""
    names: set[Event] = set()
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while names <= {Event.THREAD}:
                names |= await mailbox.take()
    return names

"""Following a user's events and one conversation's answer, for the page and the API alike."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, NamedTuple
from uuid import UUID

from models_app import events
from models_app.wire.types import Delta, Json, dump_part

from .turn import Turn, merged, running

BATCH_SECONDS = 0.05
KEEP_ALIVE_SECONDS = 20


class Live(NamedTuple):
    """A running answer up to the start of its current round. The deltas that follow carry the round."""

    message_id: int
    parts: list[Json]
    retrying: dict[str, Any] | None
    started: frozenset[str]  # the tool calls that are past their approval


class Thread(NamedTuple):
    """The messages have changed: read them again, and forget the deltas so far."""

    live: Live | None


def _live(turn: Turn) -> Live:
    return Live(turn.answer.pk, list(map(dump_part, turn.parts)), turn.retrying, frozenset(turn.runner.started))


async def follow(user_id: int, conversation_id: UUID | None) -> AsyncIterator[Thread | list[Delta] | str]:
    """Yields a Thread first and at each change, batches of deltas, the names of other events, and "ping" when idle.

    The follower reads the turn's own list of deltas at its own pace, so it can never slow the turn.
    """
    topics = events.THIS_PROCESS, events.EVERYONE, events.user(user_id), events.conversation(conversation_id)
    with events.mailbox(*topics) as mailbox:
        names = {"thread"}
        deltas: list[Delta] = []
        seen = 0
        while "closing" not in names:
            if "thread" in names and conversation_id:
                turn = running.get(conversation_id)
                deltas, seen = turn.deltas if turn else [], 0
                yield Thread(_live(turn) if turn else None)
            for name in sorted(names - {"thread", "delta", "stop"}):
                yield name
            if fresh := deltas[seen:]:
                seen += len(fresh)
                yield merged(fresh)
                await asyncio.sleep(BATCH_SECONDS)
            names = await mailbox.take(KEEP_ALIVE_SECONDS) or {"ping"}

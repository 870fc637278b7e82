"""Following a user's events and one conversation's answer, for the page and the API alike."""

import math
from collections.abc import AsyncIterator
from typing import NamedTuple
from uuid import UUID

from models_app import events
from models_app.providers import pace
from models_app.wire.types import Delta

from . import drafts

KEEP_ALIVE_SECONDS = 20
UNSHOWN = {"thread", "delta", "stop", "watch"}


class Thread(NamedTuple):
    """The messages have changed: read them again, and forget the deltas so far."""

    live: drafts.Live | None


async def follow(
    user_id: int, conversation_id: UUID | None, since: float = math.inf
) -> AsyncIterator[Thread | list[Delta] | str]:
    """Yields a Thread first and at each change, batches of deltas, the names of other events, and "ping" when idle.

    The follower reads the turn's own list of deltas at its own pace, so it can never slow the turn.
    """
    topic = events.conversation(conversation_id)
    with events.mailbox(events.STREAMS, events.EVERYONE, events.user(user_id), topic) as mailbox:
        names = {"thread", *events.heard_since(since, user_id)}
        deltas: list[Delta] = []
        seen = 0
        while "closing" not in names:
            if conversation_id and ("thread" in names or events.MISSED in names):
                draft = drafts.find(topic)
                deltas, seen = draft.deltas if draft else [], 0
                yield Thread(draft.live if draft else None)
            for name in sorted(names - UNSHOWN):
                yield name
            if fresh := deltas[seen:]:
                seen += len(fresh)
                yield drafts.merged(fresh)
                await pace.next_beat()
            names = await mailbox.take(KEEP_ALIVE_SECONDS) or {"ping"}

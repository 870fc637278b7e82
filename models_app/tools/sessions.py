"""Keep each conversation's sessions with tool servers between its messages, and end them when they are due.

A session belongs to one conversation, so none can carry one user's state to another.
"""

import asyncio
import contextvars
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING
from uuid import UUID

from django.db.models import QuerySet

from models_app.core import background, events
from models_app.core.events import Event
from models_app.core.prepared import prepared
from models_app.models import Conversation, ToolServer

from . import sign_ins

if TYPE_CHECKING:
    from .mcp_session import Session

IDLE_SECONDS = 15 * 60
REVIEW_SECONDS = 30  # Some ways of losing access send no event, so a session is also reviewed this often.
MAX_PROCESSES = 32
MAX_REMOTE_SESSIONS = 256
REVIEW_ON = {Event.TOOLS, Event.CREDENTIALS_CHANGED, Event.MISSED}

_kept: list["KeptSession"] = []  # A session stays here until its process has ended.


class AllBusy(Exception):
    """The limit on sessions is reached, and every one of them is in the middle of a request."""


def topic(conversation_id: UUID) -> str:
    """Return the topic that a conversation's sessions listen to."""
    return f"tool-sessions:{conversation_id}"


def _owner_topic(user_id: int) -> str:
    return f"tool-sessions:user:{user_id}"


def review(user_id: int) -> None:
    """Have a user's sessions check that they are still wanted. Call this after deleting conversations."""
    events.publish(_owner_topic(user_id), Event.TOOLS)


@prepared
def _toolboxes(conversation_id: UUID) -> QuerySet[Conversation, tuple[list[str]]]:
    """Select the toolboxes of a conversation whose owner is active."""
    return Conversation.objects.filter(pk=conversation_id, user__is_active=True).values_list("toolboxes")


class KeptSession:
    """A running session, with its owner and its use. One without a conversation is closed by whoever opened it."""

    def __init__(self, session: "Session", user_id: int, conversation_id: UUID | None) -> None:
        self.session = session
        self.user_id = user_id
        self.conversation_id = conversation_id
        self.requests = 1  # This counts the requests under way. The first is the one that connects.
        self.used_at = time.monotonic()
        self.has_had_call = False
        # With background.spawn, a shutdown would cancel the task halfway through ending its process.
        self.task = asyncio.create_task(session.hold(), context=contextvars.Context())
        _kept.append(self)
        self.task.add_done_callback(lambda task: _kept.remove(self))
        if conversation_id:
            background.spawn(self.close_when_due(conversation_id))

    def release(self) -> None:
        """Note that one request has ended."""
        self.requests -= 1
        self.used_at = time.monotonic()

    async def close_when_due(self, conversation_id: UUID) -> None:
        """Close the session once it is idle, its owner may no longer have it, or another process has taken over."""
        own_topics = (events.user(self.user_id), _owner_topic(self.user_id), topic(conversation_id))
        is_wanted = partial(self.is_still_wanted, conversation_id)
        try:
            with events.mailbox(events.EVERYONE, events.CREDENTIALS, *own_topics) as mailbox:
                self.task.add_done_callback(lambda task: mailbox.put(Event.TOOLS))
                news = {Event.MISSED}
                while not self.session.closed and Event.TOOL_SESSIONS_MOVED not in news:
                    if not self.requests and time.monotonic() - self.used_at > IDLE_SECONDS:
                        return
                    if (not news or news & REVIEW_ON) and not await background.in_thread(is_wanted):
                        return
                    news = await mailbox.take(REVIEW_SECONDS)
        finally:
            self.session.close()

    def is_still_wanted(self, conversation_id: UUID) -> bool:
        """Return whether the conversation, its owner and the server are still as the session found them."""
        found = _toolboxes(conversation_id)
        server = next(filter(self.reaches, ToolServer.open_to(self.user_id)), None)
        if not found or server is None:
            return False
        if sign_ins.is_needed(self.user_id, server):
            return False
        [(toolboxes,)] = found
        return server.name in toolboxes or self.requests > 0

    def reaches(self, server: ToolServer) -> bool:
        """Return whether the session was opened with this server's present address and credentials."""
        fields = ("pk", "identity", "command", "url", "sealed_secrets", "oauth")
        return all(getattr(server, field) == getattr(self.session.server, field) for field in fields)


def find(conversation_id: UUID | None, server: ToolServer) -> KeptSession | None:
    """Return the conversation's open session with the server, if this process has one."""
    if conversation_id is None:
        return None
    own = (kept for kept in _kept if kept.conversation_id == conversation_id)
    return next((kept for kept in own if kept.reaches(server) and not kept.session.closed), None)


async def start(
    build: Callable[[], "Session"], server: ToolServer, user_id: int, conversation_id: UUID | None
) -> KeptSession:
    """Start a session. At the limit, first end the longest unused one of whoever has the most, or raise `AllBusy`."""
    limit = MAX_PROCESSES if server.command else MAX_REMOTE_SESSIONS
    while True:
        alike = [kept for kept in _kept if bool(kept.session.server.command) == bool(server.command)]
        if len(alike) < limit:
            return KeptSession(build(), user_id, conversation_id)
        spare = [kept for kept in alike if kept.session.closed or not kept.requests]
        if not spare:
            raise AllBusy(f"all {limit} sessions are busy")
        held = Counter(kept.user_id for kept in alike)
        evicted = min(spare, key=lambda kept: (not kept.session.closed, -held[kept.user_id], kept.used_at))
        evicted.session.close()
        await asyncio.wait([evicted.task])


def take_over(conversation_id: UUID) -> None:
    """Have the other processes end their sessions for a conversation, so that it never returns to a stale one."""
    if events.forward:
        events.forward(topic(conversation_id), Event.TOOL_SESSIONS_MOVED, None)


async def close_all() -> None:
    """Close every session, and wait until every server's process has ended."""
    for kept in _kept:
        kept.session.close()
    await asyncio.gather(*[kept.task for kept in _kept], return_exceptions=True)

"""The one event stream that a tab holds. static/capsite/event_stream.js is its other end."""

import math
import zlib
from collections.abc import AsyncIterator
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.template.loader import render_to_string
from django.urls import path

from models_app.conversations import citations, store
from models_app.core import background, rate_limits
from models_app.core.prepared import prepared
from models_app.markdown import Stream
from models_app.models import Card, Conversation, Message, User
from models_app.models.conversation import ToolUse
from models_app.turns.follow import Thread, follow
from models_app.turns.live_answer import Snapshot
from models_app.turns.steps import Step, StepTracker
from models_app.turns.thread import Row, catch_up_context
from models_app.web.requests import SignedInRequest
from models_app.web.sse import event_stream, sse

STEPS_SECONDS = 0.2  # Nobody can read the steps of a quick tool loop as they change, and each update costs a render.


class TabState:
    """What one tab shows of a conversation, so that it is sent only what it lacks."""

    def __init__(self, user: User, conversation_id: UUID, shown: int | None) -> None:
        self.user = user
        self.conversation_id = conversation_id
        self.shown = shown  # The ID of the last finished message in the tab.
        self.running: tuple[Row, StepTracker] | None = None  # The answer that the tab is following.
        self.compared_id: int | None = None

    def catch_up(self, live: Snapshot | None) -> dict[str, Any] | None:
        """Return the data of a "thread" event, or None once the conversation is gone."""
        conversation = store.find_owned(self.user.pk, self.conversation_id)
        if conversation is None:
            return None
        if conversation.compared_id != self.compared_id:  # The page replaces the answer, so it needs all of its steps.
            self.compared_id = conversation.compared_id
            self.running = None
        context = self._changed_steps(conversation, live) or self._missing_messages(conversation, live)
        rows = context["messages_shown"]
        finished = [row.message.pk for row in rows if row.message.status != Message.Status.RUNNING]
        finished = [pk for pk in finished if pk not in conversation.comparison]  # These change when one is kept.
        self.shown = finished[-1] if finished else context["after"]
        html = render_to_string("turns/thread.html", context | {"user": self.user}) if rows else ""
        return {"after": context["after"], "html": html}

    def new_stream(self) -> Stream:
        """Return a renderer for the next text of the running answer, which checks its citations if it should."""
        answer = self.running[0].message if self.running else None
        return Stream(citations.checker(answer).check) if answer and answer.citable else Stream()

    def _changed_steps(self, conversation: Conversation, live: Snapshot | None) -> dict[str, Any] | None:
        """Return the running answer with only the steps that changed, or None if the tab lacks more than that."""
        if not live or not self.running:
            return None
        row, tracker = self.running
        if not tracker.continues_in(live):
            return None
        row.message.parts = live.parts
        return {"conversation": conversation, "live": live, "after": self.shown} | _only(row, tracker.advance(live))

    def _missing_messages(self, conversation: Conversation, live: Snapshot | None) -> dict[str, Any]:
        """Return the messages that the tab lacks, and start to track the running one."""
        context = catch_up_context(conversation, self.shown, live)
        context |= self._last_steps(context["messages_shown"])
        self.running = None
        if live and context["live"]:
            tracker = StepTracker(live.message_id, partial(self._card_states, live.message_id))
            tracker.advance(live)
            self.running = context["messages_shown"][-1], tracker
        return context

    def _last_steps(self, rows: list[Row]) -> dict[str, Any]:
        """If the tab lacks only the end of the answer that it follows, return that without the calls that it has.

        The text is sent again, because a later source may have changed how a citation is marked.
        """
        if not self.running or len(rows) != 1:
            return {}
        [row] = rows
        _row, tracker = self.running
        if not tracker.continues_in(Snapshot(row.message.pk, row.message.parts, None, [])):
            return {}
        shown_calls = {number for number, step in row.steps[: tracker.final_steps] if isinstance(step, ToolUse)}
        return _only(row, [(number, step) for number, step in row.steps if number not in shown_calls])

    def _card_states(self, message_id: int, call_ids: list[str]) -> dict[str, object]:
        return {call_id: state for call_id, *state in _cards(self.conversation_id, message_id, call_ids)}


def _only(row: Row, steps: list[tuple[int, Step]]) -> dict[str, Any]:
    """Return the template context for some of an answer's steps. The page keeps the others."""
    call_ids = [step.id for _number, step in steps if isinstance(step, ToolUse)]
    return {"messages_shown": [row._replace(steps=steps)], "partial": True, "only_calls": call_ids}


@prepared
def _cards(conversation_id: UUID, message_id: int, call_ids: list[str]) -> QuerySet[Card, tuple[str, str, str]]:
    cards = Card.objects.filter(run__conversation=conversation_id, message_id=message_id, call_id__in=call_ids)
    return cards.values_list("call_id", "state", "rule")


async def _events(user: User, tab: TabState | None, since: float) -> AsyncIterator[str]:
    """Yield the server-sent events of a tab: notices of change, whole messages, and patches to the running answer."""
    yield ":\n\n"
    kind = ""
    markdown = Stream()
    async for update in follow(user.pk, tab.conversation_id if tab else None, since, STEPS_SECONDS):
        if isinstance(update, str):
            yield sse("changed", update)
        elif isinstance(update, Thread) and tab:
            kind = ""
            thread = await background.in_thread(partial(tab.catch_up, update.snapshot), background.READS)
            yield sse("thread", thread)
            if thread is None:
                return
        elif isinstance(update, list):
            batch = ""
            for delta in update:
                if delta.kind != kind:
                    kind = delta.kind
                    markdown = tab.new_stream() if tab and kind == "text" else Stream()
                    batch += sse("part", kind)
                if patches := await markdown.afeed(delta.text):
                    batch += sse("", patches)
            if batch:
                yield batch


async def _gzipped(events: AsyncIterator[str]) -> AsyncIterator[bytes]:
    """Compress the events, and flush after each. The window is small, because every open tab keeps one."""
    compressor = zlib.compressobj(wbits=16 + 11, memLevel=2)
    async for event in events:
        yield compressor.compress(event.encode()) + compressor.flush(zlib.Z_SYNC_FLUSH)
    yield compressor.flush()


def _int_parameter(request: SignedInRequest, name: str) -> int | None:
    text = request.GET.get(name, "")[:18]
    return int(text) if text.isdecimal() else None


def stream(request: SignedInRequest, conversation_id: UUID | None = None) -> StreamingHttpResponse:
    """Open a tab's event stream. `since` is when its page was rendered, in milliseconds."""
    rate_limits.admit_stream(request.user.pk)
    tab = TabState(request.user, conversation_id, _int_parameter(request, "shown")) if conversation_id else None
    since_ms = _int_parameter(request, "since")
    events = _events(request.user, tab, since_ms / 1000 if since_ms else math.inf)
    if "gzip" not in request.headers.get("Accept-Encoding", ""):
        return event_stream(events)
    response = event_stream(_gzipped(events))
    response["Content-Encoding"] = "gzip"
    return response


urlpatterns = [
    path("events", stream, name="events"),
    path("c/<uuid:conversation_id>/events", stream, name="events"),
]

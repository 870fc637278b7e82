"""The one event stream that a tab holds. static/capsite/stream.js is its other end."""

import asyncio
import math
import zlib
from collections.abc import AsyncIterator
from functools import partial
from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from django.template.loader import render_to_string
from django.urls import path

from models_app import background
from models_app.assistant import limits
from models_app.assistant.drafts import Live
from models_app.assistant.follow import Thread, follow
from models_app.assistant.markdown import Stream
from models_app.models import Conversation, Message, User, quick

from .base import Request, event_stream, sse
from .thread import opening, tail

LONG_TEXT = 4000  # a tab that rejoins gets a whole round at once, and rendering that would hold up every stream


class Screen:
    """What one tab shows of a conversation, so that it is sent only what it lacks."""

    def __init__(self, user: User, conversation_id: UUID, shown: int | None) -> None:
        self.user = user
        self.conversation_id = conversation_id
        self.shown = shown

    async def catch_up(self, update: Thread) -> dict[str, Any] | None:
        """None once the conversation is gone."""
        live, answer = update
        mine = answer and answer.conversation.user_id == self.user.pk
        if mine and live and answer and (context := opening(answer, self.shown, live)):
            return self._render(context)
        return await background.in_thread(partial(self._read, live))

    def _read(self, live: Live | None) -> dict[str, Any] | None:
        conversation = quick.row(Conversation, pk=self.conversation_id, user=self.user.pk)
        return self._render(tail(conversation, self.shown, live)) if conversation else None

    def _render(self, context: dict[str, Any]) -> dict[str, Any]:
        rows = context["messages_shown"]
        finished = [message.pk for message, *_ in rows if message.status != Message.Status.RUNNING]
        self.shown = finished[-1] if finished else context["after"]
        html = render_to_string("chat/thread.html", context | {"user": self.user}) if rows else ""
        return {"after": context["after"], "html": html}


async def _updates(user: User, screen: Screen | None, since: float) -> AsyncIterator[str]:
    yield ":\n\n"
    kind, markdown = "", Stream()
    async for update in follow(user.pk, screen.conversation_id if screen else None, since):
        if isinstance(update, str):
            yield sse("changed", update)
        elif isinstance(update, Thread) and screen:
            kind = ""
            thread = await screen.catch_up(update)
            yield sse("thread", thread)
            if thread is None:
                return
        elif isinstance(update, list):
            batch = ""
            for delta in update:
                if delta.kind != kind:
                    kind, markdown = delta.kind, Stream()
                    batch += sse("part", kind)
                feed = partial(markdown.feed, delta.text)
                if patches := await asyncio.to_thread(feed) if len(delta.text) > LONG_TEXT else feed():
                    batch += sse("", patches)
            if batch:
                yield batch


async def _gzipped(events: AsyncIterator[str]) -> AsyncIterator[bytes]:
    """Flushed at each event. The window is small, as every open tab keeps one."""
    packer = zlib.compressobj(wbits=16 + 13, memLevel=4)
    async for event in events:
        yield packer.compress(event.encode()) + packer.flush(zlib.Z_SYNC_FLUSH)
    yield packer.flush()


def _number(request: Request, name: str) -> int | None:
    text = request.GET.get(name, "")[:18]
    return int(text) if text.isdecimal() else None


def stream(request: Request, conversation_id: UUID | None = None) -> StreamingHttpResponse:
    limits.admit_stream(request.user.pk)
    screen = Screen(request.user, conversation_id, _number(request, "shown")) if conversation_id else None
    updates = _updates(request.user, screen, (_number(request, "since") or math.inf) / 1000)
    if "gzip" not in request.headers.get("Accept-Encoding", ""):
        return event_stream(updates)
    response = event_stream(_gzipped(updates))
    response["Content-Encoding"] = "gzip"
    return response


urlpatterns = [
    path("events", stream, name="events"),
    path("c/<uuid:conversation_id>/events", stream, name="events"),
]

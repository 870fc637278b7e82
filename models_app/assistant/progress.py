"""Saving answers while they run, and closing those whose process has died."""

import asyncio
import logging
from collections.abc import Mapping
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone

from models_app import background, events
from models_app.gate import cards
from models_app.models import Message, quick
from models_app.wire.types import Json

from . import drafts, search
from .tool_calls import with_results

log = logging.getLogger(__name__)

SAVE_EVERY_SECONDS = 1.0
DEAD_AFTER = timedelta(seconds=15)

_running = Message.objects.filter(status=Message.Status.RUNNING)


@transaction.atomic
def write(progress: Mapping[int, list[Json] | None]) -> None:
    """None stands for an answer with nothing new, which still shows that its process lives."""
    alive = {"alive_at": timezone.now()}
    for pk, parts in sorted(progress.items()):
        quick.update(Message, alive if parts is None else {**alive, "parts": parts}, pk=pk, status="running")


async def keep_saved() -> None:
    """Writes the text of all this process's turns, in one transaction, about once a second."""
    while True:
        await asyncio.sleep(SAVE_EVERY_SECONDS)
        progress, saving = {}, list(drafts.own.values())
        for draft in saving:
            progress[draft.live.message_id], draft.unsaved = draft.stored_parts() if draft.unsaved else None, False
        try:
            if progress:
                await background.in_thread(partial(write, progress))
        except Exception as error:
            log.warning("Running answers cannot be saved yet: %s", type(error).__name__)
            for draft in saving:
                draft.unsaved = True


def interrupt(silent_for: timedelta = timedelta(0)) -> int:
    """Marks the answers that nobody is writing, and closes their cards."""
    dead = _running.filter(alive_at__lte=timezone.now() - silent_for) if silent_for else _running.all()
    answers = list(dead.select_related("conversation"))
    for answer in answers:
        answer.parts = with_results(answer.parts)
        with transaction.atomic():
            if dead.filter(pk=answer.pk).update(parts=answer.parts, status=Message.Status.INTERRUPTED):
                search.index(answer.conversation.user_id, [answer])
                cards.close_abandoned(answer.pk)
    return len(answers)


async def watch_for_the_dead() -> None:
    """For a site of several processes. After a database outage it starts over, so the living get time to show it."""
    await asyncio.sleep(SAVE_EVERY_SECONDS * 5)
    while True:
        if await background.in_thread(partial(interrupt, DEAD_AFTER)):
            events.publish(events.EVERYONE, events.MISSED)  # mirrors of those answers will never hear an end
        await asyncio.sleep(SAVE_EVERY_SECONDS * 2)

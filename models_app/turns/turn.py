"""Run a turn, the task that writes one answer. It belongs to no request, so closing the tab loses nothing."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from django.db import DatabaseError, transaction

from models_app.conversations import titles
from models_app.conversations.context import ModelContext
from models_app.core import background, events
from models_app.core.events import Event
from models_app.models import Conversation, Message
from models_app.providers.targets import Target
from models_app.tools.servers import Unreachable
from models_app.wire.errors import ModelError

from . import autosave, live_answer, rejected_files
from .rounds import Rounds
from .tool_calls import with_results

log = logging.getLogger(__name__)


async def run(
    conversation: Conversation,
    target: Target,
    context: ModelContext,
    answer: Message,
    make_rounds: Callable[..., Rounds] = Rounds,
) -> None:
    """Write the answer, save it however it ends, and give a new conversation its title."""
    topic = events.conversation(conversation.id)
    loop = asyncio.get_running_loop()
    if earlier := live_answer.own.get(topic):  # Its answer was closed elsewhere, and its turn may not know that yet.
        events.deliver(topic, Event.STOP, earlier.snapshot.message_id)
    snapshot = live_answer.Snapshot(answer.pk, [], None, [])
    live = live_answer.LiveAnswer(topic, snapshot, user_id=conversation.user_id)
    live_answer.own[topic] = live
    rounds = make_rounds(conversation, target, context, answer, live)
    work = asyncio.create_task(rounds.run())

    def on_event(name: Event, data: Any) -> None:
        if name == Event.STOP and data in (None, answer.pk):  # A stop that names an earlier answer has come too late.
            loop.call_soon_threadsafe(work.cancel)
        elif name == Event.WATCH:
            live.show_to(data)

    events.subscribe(topic, on_event)
    events.publish(topic, Event.TURN_STARTED)
    try:
        answer.status, answer.error = await _outcome(work)
        answer.parts = with_results(live.stored_parts(), set(live.snapshot.started))
        if answer.error and (media := rejected_files.media_names(context.history)):
            with suppress(DatabaseError):  # Saving waits for the database; naming a file is not worth the wait.
                answer.error |= await background.in_thread(partial(rejected_files.blame, conversation, answer, media))
        await _save(rounds)
    finally:
        events.unsubscribe(topic, on_event)
        live.end()
    if answer.status == Message.Status.DONE and answer.parent and answer.parent.parent_id is None:
        await titles.write(conversation, answer.parent.text)


async def _outcome(work: asyncio.Task[None]) -> tuple[str, dict[str, str] | None]:
    """Wait for the work, and return the answer's status and error."""
    try:
        await work
    except asyncio.CancelledError:
        status = Message.Status.INTERRUPTED if _shutting_down() else Message.Status.STOPPED
        return status, None
    except (ModelError, Unreachable) as error:
        return Message.Status.FAILED, error.dump()
    except Exception:
        log.exception("A turn failed")
        return Message.Status.FAILED, {"code": "internal"}
    return Message.Status.DONE, None


async def _save(rounds: Rounds) -> None:
    """Store the answer. If the database will never take it, keep what it does take, and mark the answer failed."""
    try:
        await _when_available(transaction.atomic(rounds.save))
    except Exception as error:
        log.error("An answer cannot be saved: %s", type(error).__name__)  # The error's own words may quote the answer.
        answer = rounds.answer
        answer.status = Message.Status.FAILED
        answer.error = {"code": "internal"}
        await _when_available(partial(autosave.write_storable, {answer.pk: answer.parts}))
        row = Message.objects.filter(pk=answer.pk)
        await _when_available(partial(autosave.close, row, answer.status, answer.error))


async def _when_available(write: Callable[[], object]) -> None:
    """Run a write, waiting for a database that is away, locked or full. Followers keep the live answer meanwhile."""
    while True:
        try:
            await asyncio.shield(background.in_thread(write))
            return
        except Exception as error:
            if not autosave.is_transient(error):
                raise
            log.warning("An answer cannot be saved yet: %s", type(error).__name__)
            if _shutting_down():
                return
            await asyncio.sleep(1)


def _shutting_down() -> bool:
    """Return whether the server is shutting down. Stop cancels only the work; a shutdown cancels the turn itself."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())

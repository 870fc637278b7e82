"""Save answers while they run, and close them from outside their turn: on Stop, or when their process has died."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from models_app.approvals import cards
from models_app.conversations import search
from models_app.core import background, events, prepared
from models_app.core.events import Event
from models_app.models import Conversation, Message
from models_app.wire.types import Json

from . import live_answer
from .tool_calls import with_results

log = logging.getLogger(__name__)

SAVE_EVERY_SECONDS = 1.0
DEAD_AFTER = timedelta(seconds=15)
# Stop waits this long for a turn in this process, and for one in another process.
STOP_HERE_SECONDS = 10
STOP_ELSEWHERE_SECONDS = 2

TRANSIENT_SQLITE = tuple(
    f"SQLITE_{name}" for name in ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "READONLY", "NOMEM", "PROTOCOL")
)
# These SQLSTATE prefixes mean: connection, read-only, deadlock, resources, lock, shutdown and I/O.
TRANSIENT_POSTGRESQL = ("08", "25006", "40", "53", "55P03", "57", "58")


def is_transient(error: Exception) -> bool:
    """Return whether waiting can cure this error: the database is away, locked or full."""
    if code := getattr(error.__cause__, "sqlite_errorname", None):
        return bool(code.startswith(TRANSIENT_SQLITE))
    if code := getattr(error.__cause__, "sqlstate", None):
        return bool(code.startswith(TRANSIENT_POSTGRESQL))
    return isinstance(error, OperationalError | InterfaceError)  # A lost connection has no code.


@contextmanager
def _optional(step: str) -> Iterator[None]:
    """Undo and log a step that can never succeed, so that the work around it still does."""
    try:
        with transaction.atomic():
            yield
    except Exception as error:
        if is_transient(error):
            raise
        log.error("%s failed: %s", step, type(error).__name__)  # The error's own words may quote the answer.


def write(progress: Mapping[int, list[Json] | None]) -> set[int]:
    """Store the parts of running answers, and return the ids of those that have been closed or deleted.

    None stands for an answer with nothing new, which still shows that its process lives.
    """
    closed = set()
    now = timezone.now()
    for pk, parts in sorted(progress.items()):
        changes = {} if parts is None else {"parts": parts}
        if not prepared.update(Message, {"id": pk, "status": "running"}, alive_at=now, **changes):
            closed.add(pk)
    return closed


def write_storable(progress: Mapping[int, list[Json] | None]) -> set[int]:
    """Do as `write` does, but leave out any parts that the database rejects, so that one answer holds up no other."""
    with _optional("Saving the running answers together"):
        return write(progress)
    for pk, parts in progress.items():
        with _optional("Saving a running answer"):
            write({pk: parts})
    return write(dict.fromkeys(progress))


async def keep_saved() -> None:
    """Write the text of all this process's turns about once a second, and stop those that were closed elsewhere."""
    while True:
        await asyncio.sleep(SAVE_EVERY_SECONDS)
        saving = {answer.snapshot.message_id: answer for answer in live_answer.own.values()}
        progress = {}
        for pk, answer in saving.items():
            progress[pk] = answer.stored_parts() if answer.unsaved else None
            answer.unsaved = False
        try:
            if progress:
                for pk in await background.in_thread(partial(write_storable, progress)):
                    events.deliver(saving[pk].topic, Event.STOP, pk)
        except Exception as error:
            log.warning("Running answers cannot be saved yet: %s", type(error).__name__)
            for answer in saving.values():
                answer.unsaved = True


def close(answers: QuerySet[Message], status: str, error: Json | None = None) -> bool:
    """End those of these answers that are running, with the text last saved. Return whether there were any.

    This is for answers whose own turn cannot end them. A turn that is still alive finds out at its next save.
    """
    running = answers.filter(status=Message.Status.RUNNING)
    closed = False
    for pk in list(running.values_list("pk", flat=True)):
        with transaction.atomic():
            if answer := running.select_for_update().filter(pk=pk).first():
                call_ids = {part["id"] for part in answer.parts if part["type"] == "tool_call"}
                answer.parts = with_results(answer.parts, started=call_ids - cards.unapproved_call_ids(pk))
                Message.objects.filter(pk=pk).update(parts=answer.parts, status=status, error=error)
                cards.close_abandoned(pk)
                with _optional("Indexing an answer"):
                    search.index(answer.conversation.user_id, answer)
                closed = True
    return closed


def interrupt(silent_for: timedelta = timedelta(0)) -> bool:
    """Close the running answers that were not saved for `silent_for`, or all of them. Return whether any were."""
    dead = Message.objects.filter(alive_at__lte=timezone.now() - silent_for) if silent_for else Message.objects.all()
    return close(dead, Message.Status.INTERRUPTED)


def _refresh_followers() -> None:
    """Make followers in every process read again, because a mirror of a closed answer may never hear its end."""
    events.deliver_missed()
    events.publish(events.EVERYONE, Event.MISSED)


async def keep_closing_abandoned() -> None:
    """Keep closing the answers whose process has died, on a site of several processes.

    After a database outage this job starts over with a pause, so that running turns get time to save again.
    """
    await asyncio.sleep(SAVE_EVERY_SECONDS * 5)
    while True:
        if await background.in_thread(partial(interrupt, DEAD_AFTER)):
            _refresh_followers()
        await asyncio.sleep(SAVE_EVERY_SECONDS * 2)


async def stop(conversation: Conversation) -> None:
    """Stop the conversation's running answer, and return once that is saved.

    The turn is asked first, since it has the latest text. If it does not hear, as when Redis is away or its process
    has died, the answer is closed in the database.
    """
    topic = events.conversation(conversation.id)
    running = conversation.messages.filter(status=Message.Status.RUNNING)
    pk = await background.in_thread(running.values_list("pk", flat=True).first)
    if pk is None:
        return
    running = running.filter(pk=pk)
    with events.mailbox(topic) as mailbox, suppress(TimeoutError):
        async with asyncio.timeout(STOP_HERE_SECONDS if topic in live_answer.own else STOP_ELSEWHERE_SECONDS):
            while True:
                events.publish(topic, Event.STOP, pk)
                while (heard := await mailbox.take(0.25)) and Event.THREAD not in heard:
                    pass
                if not await background.in_thread(running.exists):
                    return
    if await background.in_thread(partial(close, running, Message.Status.STOPPED)):
        _refresh_followers()

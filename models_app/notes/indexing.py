"""Embed the passages of notes in the background.

The work left to do is every passage without a vector, so indexing resumes after any restart.
"""

import asyncio
import logging
import time
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef

from models_app.capabilities import breaker
from models_app.capabilities.slots import Capability, capability
from models_app.core import background, events
from models_app.core.events import Event
from models_app.models import EmbeddingSpace, Note, Passage, Slot, User
from models_app.providers import embed_rerank
from models_app.providers.targets import Target
from models_app.search.passages import with_title
from models_app.wire.errors import OWN_INPUT, Code, ModelError

from . import vectors
from .throttle import pause_for_answers

TOPIC = "indexing"
BATCH_SIZE = 32
TIMEOUT_SECONDS = 120
FIRST_WAIT_SECONDS = 5.0
LONGEST_WAIT_SECONDS = 600
POSSIBLE_INPUT_ERRORS = OWN_INPUT | {Code.REJECTED, Code.SERVER, Code.BAD_REPLY}

log = logging.getLogger(__name__)


class Progress(NamedTuple):
    """How many of a user's passages have been embedded."""

    done: int
    total: int
    refused: int  # The model would not accept these passages. They count as done.


class Batch(NamedTuple):
    """The texts to embed in one call, by passage ID, and the space that their vectors belong in."""

    embedding: Capability
    space: EmbeddingSpace
    texts: dict[int, str]


def progress(user_id: int, space: EmbeddingSpace | None) -> Progress:
    """Count the user's passages, and those that have a vector in this space."""
    total = Passage.objects.filter(user=user_id).count()
    if not space:
        return Progress(0, total, 0)
    return Progress(space.vectors.count(), total, space.vectors.filter(data=b"").count())


def wake(user_id: int) -> None:
    """Ask the indexer to look for new work in this user's notes."""
    events.publish(TOPIC, Event.INDEX_WANTED, user_id)


def on_slot_saved(instance: Slot, **signal: object) -> None:
    """Wake the indexer when a user's embedding model changes."""
    if instance.name == "embedding":
        transaction.on_commit(partial(wake, instance.user_id))


def on_health_changed(event: Event, data: Any) -> None:
    """Wake the indexer when an embedding model's failures are cleared, or the size of its vectors has changed."""
    key = breaker.Key(*data["key"])
    if key.slot == "embedding" and (event == Event.BREAKER_RESET or "dimensions" in data["error"]):
        wake(key.owner)


async def keep_indexed() -> None:
    """Index notes for as long as the server runs. Each user has a task, so a stuck model delays nobody else."""
    wakeups: dict[int, asyncio.Event] = {}
    note_owners = User.objects.filter(Exists(Note.objects.filter(user=OuterRef("pk"))), is_active=True)
    requested: set[int] = set()  # A mailbox keeps no data, so a listener collects the users' IDs.
    with (
        events.subscription(TOPIC, lambda event, user_id: requested.add(user_id)),
        events.mailbox(TOPIC, events.EVERYONE) as mailbox,
    ):
        async with asyncio.TaskGroup() as tasks:
            names = {Event.MODELS}
            while True:
                woken = requested.copy()
                requested.difference_update(woken)
                if Event.MODELS in names:
                    woken |= await background.in_thread(lambda: set(note_owners.values_list("pk", flat=True)))
                for user_id in woken:
                    if user_id not in wakeups:
                        wakeups[user_id] = asyncio.Event()
                        tasks.create_task(_index_for_user(user_id, wakeups[user_id]))
                    wakeups[user_id].set()
                names = await mailbox.take()


async def _index_for_user(user_id: int, wakeup: asyncio.Event) -> None:
    """Embed a user's new passages whenever woken. After a failure, try again with exponential backoff."""
    wait: float | None = None
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(wait):
                await wakeup.wait()
        wakeup.clear()
        backoff = min(2 * wait if wait else FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)
        try:
            failed = await _embed_missing(user_id)
        except Exception:
            log.exception("Indexing failed")
            wait = backoff
            continue
        if not failed:
            wait = None
        elif degraded_until := failed.health.degraded_until:
            wait = degraded_until - breaker.breaker.clock()
        else:
            wait = backoff


async def _embed_missing(user_id: int) -> Capability | None:
    """Embed every passage that has no vector. Return the embedding capability if it failed, or else None."""
    after = 0  # This is the ID of the last passage that was embedded.
    space_id = 0
    announced_at = 0.0
    try:
        while batch := await background.in_thread(partial(_next_batch, user_id, space_id, after)):
            started_at = time.monotonic()
            if started_at - announced_at > 1:
                announced_at = started_at
                events.publish(events.user(user_id), Event.INDEXING)
            embeddings = await batch.embedding.use(partial(_embed_batch, batch))
            if embeddings is None:
                return batch.embedding
            await background.in_thread(partial(vectors.store, batch.space, embeddings))
            after = max(embeddings)
            space_id = batch.space.pk
            await pause_for_answers(time.monotonic() - started_at)
        return None
    finally:
        if announced_at:
            events.publish(events.user(user_id), Event.INDEXING)


def _next_batch(user_id: int, space_id: int, after: int) -> Batch | None:
    """Return the next passages to embed, or None. If the model has changed, start again in a new space."""
    embedding = capability(user_id, "embedding")
    passages = Passage.objects.filter(user=user_id)
    if not embedding.target or not passages.exists():
        return None
    space = vectors.space_of(user_id, embedding.target)
    # A model that keeps answering in another size has been swapped behind its name.
    size = (embedding.health.last_error or {}).get("dimensions")
    was_swapped = space and embedding.degraded and size and space.dimensions not in (None, int(size))
    if not space or was_swapped:
        with transaction.atomic():
            EmbeddingSpace.objects.filter(user=user_id).delete()
            space = EmbeddingSpace.objects.create(user_id=user_id, model=vectors.identity(embedding.target))
    missing = passages.filter(vector=None, pk__gt=after if space.pk == space_id else 0).order_by("pk")
    rows = missing.values_list("pk", "note__title", "text")[:BATCH_SIZE]
    texts = {pk: with_title(title, text) for pk, title, text in rows}
    return Batch(embedding, space, texts) if texts else None


async def _embed_batch(batch: Batch, target: Target) -> dict[int, list[float] | None]:
    """Return the batch's vectors by passage ID, after checking that their size fits the space."""
    embeddings = await _embed(target, list(batch.texts.values()))
    if len({len(vector) for vector in embeddings if vector}) > 1:
        raise ModelError(Code.BAD_REPLY, "embeddings")
    for vector in filter(None, embeddings):
        vectors.check_size(batch.space, vector)
    return dict(zip(batch.texts, embeddings, strict=True))


async def _embed(target: Target, texts: list[str], is_retry: bool = False) -> list[list[float] | None]:
    """Embed the texts. None stands for a text that failed twice on its own.

    If the model fails on these texts but not on a plain one, they are tried in halves, so that no passage can block the
    rest. This also suits a server that only takes smaller batches.
    """
    try:
        return [*await embed_rerank.embed(target, texts, seconds=TIMEOUT_SECONDS)]
    except ModelError as error:
        if error.code not in POSSIBLE_INPUT_ERRORS:
            raise
    await embed_rerank.embed(target, ["test"], seconds=TIMEOUT_SECONDS)
    if len(texts) == 1:
        return [None] if is_retry else await _embed(target, texts, is_retry=True)
    half = len(texts) // 2
    return await _embed(target, texts[:half]) + await _embed(target, texts[half:])

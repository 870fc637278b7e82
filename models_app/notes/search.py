"""Searching notes in stages: keywords, fused with vectors, then reranked."""

import re
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from django.utils.translation import gettext as _

from models_app import background
from models_app.capabilities.slots import Capability, capability
from models_app.models.note import Passage, Space
from models_app.models.terms import Piece, excerpt
from models_app.providers import encoders, local
from models_app.providers.targets import Target
from models_app.refusal import Refusal

from . import vectors
from .passages import with_title

MAX_QUERY = 1000
RESULTS = 20
BY_KEYWORD = 300  # passages
BY_MEANING = 100
RERANKED = 10  # notes
KEYWORD_WEIGHT = 1.5
SECONDS = 10

_NOT_LATIN = re.compile(r"[^\W\x00-\u024f]")

# "partial": some passages have no vector yet. "preparing": the model is downloading, or has indexed nothing yet.
# "skipped": the model reads only English. "pending": `finish` has yet to run.
Stage = Literal["ok", "off", "degraded", "partial", "preparing", "skipped", "pending"]


class Result(NamedTuple):
    id: int
    title: str
    passage: str
    query: str

    @property
    def heading(self) -> list[Piece]:
        return excerpt(self.title, self.query)

    @property
    def snippet(self) -> list[Piece]:
        return excerpt(self.passage, self.query)


@dataclass
class Search:
    """Has its keyword results from the start. `finish` asks the models."""

    query: str
    scores: dict[int, float]
    embedding: Capability
    rerank: Capability
    space: Space | None
    complete: bool  # whether every passage has a vector
    stages: dict[str, Stage]
    results: list[Result] = field(default_factory=list)

    @property
    def pending(self) -> bool:
        return "pending" in self.stages.values()

    def rank(self) -> None:
        """Each note stands by its best passage."""
        passages = Passage.objects.values_list("pk", "note")
        note_of = dict(passages.filter(pk__in=self.scores))
        best: dict[int, int] = {}
        for pk in sorted(note_of, key=lambda pk: (-self.scores[pk], -note_of[pk], pk)):
            if len(best) < RESULTS:
                best.setdefault(note_of[pk], pk)
        rows = Passage.objects.filter(pk__in=best.values()).values_list("note", "note__title", "text")
        found = {note: Result(note, title, text, self.query) for note, title, text in rows}
        self.results = [found[note] for note in best if note in found]

    async def finish(self) -> "Search":
        if self.stages["embedding"] == "pending" and self.space:
            if vector := await self.embedding.use(partial(self._embed, self.space)):
                await background.in_thread(partial(self._fuse, self.space, vector))
            self.stages["embedding"] = "degraded" if not vector else "ok" if self.complete else "partial"
        if self.stages["rerank"] == "pending":
            self.stages["rerank"] = await self._reorder()
        return self

    async def _embed(self, space: Space, target: Target) -> list[float]:
        (vector,) = await encoders.embed(target, [self.query], query=True, seconds=SECONDS)
        vectors.check_size(space, vector)
        return vector

    def _fuse(self, space: Space, vector: list[float]) -> None:
        words = self.scores
        near = vectors.nearness(space, vector, BY_MEANING, also=list(words))
        # A passage with no vector yet is taken to be as near in meaning as it is in words.
        near = {pk: min(score, 1) for pk, score in words.items()} | near
        self.scores = {
            pk: score + KEYWORD_WEIGHT * words.get(pk, 0) for pk, score in near.items() if score > 0 or pk in words
        }
        self.rank()

    async def _reorder(self) -> Stage:
        """Results that the model cannot read keep their places."""
        texts = {at: with_title(each.title, each.passage) for at, each in enumerate(self.results[:RERANKED])}
        if len(texts) < 2:
            return "ok"
        places = [at for at, text in texts.items() if _reads(self.rerank, text)]
        if len(places) < 2:
            return "skipped"
        documents = [texts[at] for at in places]
        order = await self.rerank.use(
            lambda target: encoders.rerank(target, self.query, documents, len(documents), seconds=SECONDS)
        )
        if order is None:
            return "degraded"
        moved = [self.results[places[at]] for at in dict.fromkeys([*order, *range(len(places))])]
        for at, result in zip(places, moved, strict=True):
            self.results[at] = result
        return "ok"


def _reads(slot: Capability, text: str) -> bool:
    english_only = slot.target and slot.target.builtin and slot.target.builtin.english_only
    return not english_only or len(_NOT_LATIN.findall(text)) * 20 < len(text)


def _stage(slot: Capability, query: str) -> Stage:
    if not slot.target or slot.degraded:
        return "degraded" if slot.route else "off"
    if slot.target.builtin and (state := local.runtime.status(slot.target.builtin).state) != "ready":
        if state == "absent":
            background.spawn(local.runtime.download(slot.target.builtin))
        return "degraded" if state == "failed" else "preparing"
    return "pending" if _reads(slot, query) else "skipped"


def begin(user_id: int, query: str) -> Search:
    """Calls no model."""
    if len(query) > MAX_QUERY:
        raise Refusal("too-long", _("A search has up to %(limit)d characters. Shorten it.") % {"limit": MAX_QUERY})
    embedding, rerank = capability(user_id, "embedding"), capability(user_id, "rerank")
    stages: dict[str, Stage] = {"keyword": "ok", "embedding": _stage(embedding, query), "rerank": _stage(rerank, query)}
    space, complete = None, False
    if embedding.target and stages["embedding"] == "pending":
        space, total = vectors.space_of(user_id, embedding.target), Passage.objects.filter(user=user_id).count()
        complete = total <= (space.vectors.count() if space else 0)
        if not query.strip() or not (space and space.dimensions):
            stages["embedding"] = "ok" if complete else "preparing"
    scores = dict(Passage.search(user_id, query, BY_KEYWORD))
    search = Search(query, scores, embedding, rerank, space, complete, stages)
    search.rank()
    return search

"""What an answer may cite, and what its citations come to. Web pages and notes are treated alike."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from threading import Lock
from typing import NamedTuple
from urllib.parse import urlsplit

from cachetools import LRUCache, cached
from django.utils.translation import gettext as _

from models_app.markdown import render_cached
from models_app.markdown.citations import Checker, pages_in
from models_app.models import Conversation, Message
from models_app.tools import toolboxes
from models_app.wire.types import Json

from . import renditions
from .context import files_in, system_prompt

MAX_CACHED_PAGES = 300_000  # These take about 30 MB.


class ListedSource(NamedTuple):
    """A source as an answer lists it."""

    number: int
    title: str
    url: str
    passage: str
    cited: bool

    @property
    def site(self) -> str:
        """Return the host of a web page, or "" for a note."""
        with suppress(ValueError):
            return (urlsplit(self.url).hostname or "").removeprefix("www.")
        return ""


def _results(messages: Iterable[Message]) -> list[Json]:
    """Return the results of the tool calls that succeeded. An error may only repeat what the model made up."""
    parts = (part for message in messages for part in message.parts)
    return [part for part in parts if part["type"] == "tool_result" and not part.get("is_error")]


def _sources(results: list[Json]) -> list[Json]:
    """Return the sources of these results, each once."""
    return list({source["number"]: source for result in results for source in result.get("sources", [])}.values())


def _files_given_whole(history: list[Message]) -> list[str]:
    """Return the IDs of the attached texts, except those that are read in parts, and so arrive as tools' results."""
    stored = renditions.stored(file["id"] for file in files_in(history))
    return [file_id for file_id, each in stored.items() if each.is_text and not renditions.is_in_parts(each, None)]


@cached(LRUCache(MAX_CACHED_PAGES, getsizeof=lambda pages: len(pages) + 2), lock=Lock())
def _pages_in_file(file_id: str) -> tuple[str, ...]:
    """Return the pages in an attached text. A file never changes, so later prompts need not read it again."""
    return tuple(pages_in([renditions.content(file_id).decode()]))


def citable_after(conversation: Conversation, history: list[Message]) -> Json | None:
    """Return the `citable` of the answer that follows this branch, or None if its citations are not to be checked.

    They are checked if the model can search, or has searched. Otherwise nobody takes a link for a source.
    """
    results = _results(history)
    if not toolboxes.can_search(conversation) and not any("sources" in result for result in results):
        return None
    texts = [system_prompt(conversation), *(result["text"] for result in results)]
    texts += [message.text for message in history if message.role == "user"]
    pages = pages_in(texts)
    for file_id in _files_given_whole(history):
        pages.update(_pages_in_file(file_id))
    return {"sources": _sources(results), "pages": list(pages)}


def checker(answer: Message) -> Checker:
    """Return a checker for the answer's texts, which knows the results that the answer has so far."""
    results = _results([answer])
    citable = answer.citable or {"sources": [], "pages": []}
    sources = [*citable["sources"], *_sources(results)]
    return Checker(sources, citable["pages"], [result["text"] for result in results], _("not among the sources"))


class Citations:
    """An answer's queries and sources, and what it cites that is not among them. Each text is checked once."""

    def __init__(self, answer: Message) -> None:
        self.answer = answer
        self._checker = checker(answer)
        self._html: dict[str, str] = {}

    def html(self, text: str) -> str:
        """Render one of the answer's texts, with its citations linked or marked."""
        if text not in self._html:
            self._html[text] = self._checker.check(render_cached(text))
        return self._html[text]

    @cached_property
    def met(self) -> Checker:
        """The checker, once it has met all the answer's citations."""
        for part in self.answer.parts:
            if part["type"] == "text":
                self.html(part["text"])
        return self._checker

    @property
    def queries(self) -> list[str]:
        return [use.query for use in self.answer.tool_uses if use.query]

    @cached_property
    def sources(self) -> list[ListedSource]:
        """All that the answer found, and the earlier sources that it cites."""
        cited = self.met.cited
        numbers = cited | {source["number"] for source in _sources(_results([self.answer]))}
        return [ListedSource(**self.met.sources[number], cited=number in cited) for number in sorted(numbers)]

    @property
    def cited(self) -> list[ListedSource]:
        return [source for source in self.sources if source.cited]

    @property
    def uncited(self) -> list[ListedSource]:
        return [source for source in self.sources if not source.cited]

    @property
    def unsourced(self) -> list[str]:
        return list(self.met.unsourced)


def read(answer: Message) -> Citations | None:
    """Return the answer's citations, or None if they are not checked."""
    return Citations(answer) if answer.citable else None


def citable_in_use(answer: Message) -> Json:
    """Return the part of an ended answer's `citable` that it uses, so that a long chat does not store it all again."""
    met = Citations(answer).met
    citable = answer.citable or {"sources": [], "pages": []}
    return {
        "sources": [source for source in citable["sources"] if source["number"] in met.cited],
        "pages": sorted(met.mentioned.intersection(citable["pages"])),
    }

"""An answer as it is written, in patches to one string of HTML.

A patch that is a string is appended. A number deletes that many UTF-16 units from the end. The string's last tags
are left unclosed, so that more words land inside them.

Three things keep the cost linear. Words with no syntax in them are passed on without parsing. A finished block is
rendered whole, once, and forgotten. And a long open block is parsed through a short window that ends the same way.
"""

import re
from html import escape
from os.path import commonprefix

from .draft import Draft
from .masks import UNFINISHED, clean
from .renderer import render

Patch = str | int

_SYNTAX = re.compile(r"[\n\\`*_~$\[\]()<>|&/]")
_NEWLINE = re.compile(r"\n")
_ANYTHING = re.compile(r"")
_SHORTEN_AFTER = 150
_SMALL_WINDOW = 2000  # A larger one is parsed again only once it has grown by an eighth.


class Stream:
    def __init__(self) -> None:
        self._source: list[str] = []  # All of the open block.
        self._window = ""  # What was last parsed of it.
        self._unparsed: list[str] = []
        self._unparsed_size = 0
        self._shorten_at = _SHORTEN_AFTER
        self._parse_on = _ANYTHING
        self._holding = False
        # The page shows the open block as fixed + tail + echoed. The window renders as stand-in + tail.
        self._fixed: list[str] = []
        self._stand_in = ""
        self._tail = ""
        self._echoed: list[str] = []

    def feed(self, text: str) -> list[Patch]:
        """The patches that show `text`, which follows the text of earlier calls."""
        if not (text := clean(text)):
            return []
        self._source.append(text)
        self._unparsed.append(text)
        self._unparsed_size += len(text)
        affordable = len(self._window) < max(_SMALL_WINDOW, 8 * self._unparsed_size)
        if affordable and self._parse_on.search(text):
            return self._parse()
        if self._holding:
            return []
        self._echoed.append(_as_html(text))
        return [self._echoed[-1]]

    def _parse(self) -> list[Patch]:
        added = "".join(self._unparsed)
        draft = Draft(self._window + added)
        shown, finished = self._tail + "".join(self._echoed), ""
        self._unparsed, self._unparsed_size, self._echoed = [], 0, []
        if draft.has_finished_blocks:
            open_lines = draft.source.count("\n") + 1 - draft.last_blocks[0].line
            done, *rest = "".join(self._source).rsplit("\n", open_lines)
            shown, finished, draft = "".join(self._fixed) + shown, render(done + "\n"), Draft("\n".join(rest))
            self._source, self._fixed, self._stand_in, self._shorten_at = [draft.source], [], "", _SHORTEN_AFTER
        html, closers = _split_closers(draft.html())
        self._window = draft.source
        # A stand-in that reads differently now (a late underline makes a heading) is put right when the block ends.
        self._tail = html[len(self._stand_in) :] if html.startswith(self._stand_in) else shown + _as_html(added)
        patches = _difference(shown, finished + self._tail)
        self._choose_trigger(draft, html, closers)
        if len(self._window) > self._shorten_at and html.startswith(self._stand_in):
            self._shorten(draft, closers)
        return patches

    def _choose_trigger(self, draft: Draft, html: str, closers: str) -> None:
        """Text can skip the parser only where the page ends in the same words as the source."""
        self._holding = draft.awaits_newline
        in_words = not draft.held and html.endswith(_as_html(draft.source[-1:])) and draft.source[-1] != "\n"
        if self._holding or (in_words and draft.leaf == "CodeBlock"):
            self._parse_on = _NEWLINE
        elif (
            in_words
            and "</a>" not in closers
            and UNFINISHED not in draft.masked
            and "](" not in draft.source[-200:].rpartition(")")[2]
        ):
            self._parse_on = _SYNTAX
        else:
            self._parse_on = _ANYTHING

    def _shorten(self, draft: Draft, closers: str) -> None:
        short = Draft(draft.shortened())
        html, short_closers = _split_closers(short.html())
        if short_closers == closers and not short.has_finished_blocks:
            tail = commonprefix([html[::-1], self._tail[::-1]])[::-1]
            tail = re.sub(r"^[^<>]*>", "", tail)
            self._fixed.append(self._tail.removesuffix(tail))
            self._window, self._stand_in, self._tail = short.source, html.removesuffix(tail), tail
        self._shorten_at = len(self._window) + _SHORTEN_AFTER


def _as_html(text: str) -> str:
    return escape(text, quote=False)


def _split_closers(html: str) -> tuple[str, str]:
    end = len(html)
    while html.endswith(">", 0, end) and html.startswith("</", start := html.rfind("<", 0, end)):
        end = start
    return html[:end], html[end:]


def _difference(old: str, new: str) -> list[Patch]:
    same, differs = 0, len(old) + 1
    if new.startswith(old):
        same = len(old)
    while differs - same > 1:  # Bisecting compares whole slices, which is far quicker than a loop over characters.
        middle = (same + differs) // 2
        same, differs = (middle, differs) if new.startswith(old[same:middle], same) else (same, middle)
    patches: list[Patch] = [len(old[same:].encode("utf-16-le")) // 2, new[same:]]
    return [patch for patch in patches if patch]

"""Checks the citations and links of rendered Markdown against the sources that tools returned.

It works on the sanitized HTML, where code is already told from prose, and every way to write a link has become one.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from html import escape, unescape
from urllib.parse import unquote

from models_app.wire.types import Json

from . import links

MAX_RANGE = 10  # A longer range, such as [1-100], is no citation.
YEAR = 1000  # An unknown number from here on, such as [2024], is no citation either.

_REST_OF_TAG = r'(?:[^>"]|"[^"]*")*+>'
_NUMBERS = r"[1-9][0-9]{0,3}(?: ?[-–,，、] ?[1-9][0-9]{0,3}){0,19}"
_CITATION = re.compile(rf"[\[【]({_NUMBERS})(?:†[^<\]】]{{0,40}})?[\]】]")
# Code, formulas and tags are matched only to be passed over. So is a link that a stream has yet to close.
_PIECE = re.compile(
    r"<(?P<literal>code|math)\b.*?(?:</(?P=literal)>|\Z)"
    rf'|<(?P<tag>a|button)(?: href| type="button" class="image" data-src)="(?P<url>[^"]*)"{_REST_OF_TAG}'
    r".*?(?:(?P<closed></(?P=tag)>)|\Z)"
    rf"|<{_REST_OF_TAG}"
    rf"|(?P<citations>(?:{_CITATION.pattern})+)",
    re.DOTALL,
)
# This is what a program indexes, as in items[9], rows[i][9] or split()[9]. It is in ASCII, unlike a Chinese word.
_INDEXED = re.compile(r"[a-z_]\w*(?:\(\)|\[\w+\])*\[\Z", re.IGNORECASE | re.ASCII)
# This is an address in plain text: a URL, one without its scheme, or the path of a Markdown link.
_ADDRESS = re.compile(
    rf"https?://{links.URL_CHARACTER}+"
    rf"|(?<![a-z0-9.-])(?![0-9]+\.[0-9]+(?![a-z0-9.-]))"  # A decimal number is no host.
    rf"[a-z0-9-]++(?:\.[a-z0-9-]++)+(?:[:/?]{links.URL_CHARACTER}*)?"
    r"|(?<=\]\()/[^\s()]+",
    re.IGNORECASE,
)
_CHUNK = re.compile(r".{1,65536}\S*", re.DOTALL)  # A long text is read in these, so that other threads get to run.
_SCHEME_AND_HOST = re.compile(r"(?:https?://)?(?:www\.)?([^/?]*)", re.IGNORECASE)


def page_of(url: str) -> str:
    """Return what all addresses of one page share. A path on this site has a query only to name a passage."""
    url = url.partition("#")[0]
    if url.startswith("/"):
        url = url.partition("?")[0]
    return unquote(_SCHEME_AND_HOST.sub(lambda match: match[1].lower(), url, count=1)).rstrip("/")


def pages_in(texts: Iterable[str]) -> set[str]:
    """Return the pages whose addresses stand in these plain texts."""
    pages: set[str] = set()
    for chunk in (match[0] for text in texts for match in _CHUNK.finditer(text)):
        words = {word for word in chunk.split() if "." in word or "/" in word}  # The pattern is slow on the rest.
        for address in _ADDRESS.findall(" ".join(words)):
            # In a CSV file, the next cell follows at once.
            forms = {address, *(cell for cell in address.split(",") if _ADDRESS.match(cell))}
            pages.update(map(page_of, forms | set(map(links.trimmed, forms))))
    return pages


def _numbers(written: str) -> list[int]:
    """Return the numbers of a citation such as "1, 3-5", or none if it cannot be one."""
    numbers: list[int] = []
    for item in re.split("[,，、]", written):
        ends = [int(end) for end in re.split("[-–]", item)]
        if len(ends) > 2 or not 0 <= ends[-1] - ends[0] < MAX_RANGE:
            return []
        numbers += range(ends[0], ends[-1] + 1)
    return numbers


class Checker:
    """Links or marks the citations of one answer, and notes what it has met.

    `pages` and the addresses in `texts` are no sources, but the model did not make them up, so they are left alone.
    """

    def __init__(self, sources: list[Json], pages: Iterable[str], texts: list[str], label: str) -> None:
        self.sources = {source["number"]: source for source in sources}
        self.pages = pages
        self.texts = texts
        self.mark = f'<small class="tag warning unsourced">{escape(label)}</small>'
        self.cited: set[int] = set()
        self.unsourced: dict[str, None] = {}  # These are the marked citations and addresses, in order.
        self.mentioned: set[str] = set()  # These pages were linked to, and left alone.

    @cached_property
    def _numbers_by_address(self) -> dict[str, int]:
        """Map each source's address, and its page, to the newest source that has it."""
        ordered = sorted(self.sources.items())
        by_page = {page_of(source["url"]): number for number, source in ordered}
        return by_page | {source["url"]: number for number, source in ordered}

    @cached_property
    def _known_pages(self) -> set[str]:
        return {*self.pages, *pages_in(self.texts)}

    def check(self, html: str) -> str:
        """Return the HTML with each citation of a source as a link to it, and a mark after every other one."""
        return _PIECE.sub(self._piece, html)

    def _piece(self, match: re.Match[str]) -> str:
        if match["closed"]:
            return match[0] if self._is_known(unescape(match["url"])) else match[0] + self.mark
        if not match["citations"] or self._is_index(match):
            return match[0]
        return _CITATION.sub(self._bracket, match[0])

    def _is_index(self, match: re.Match[str]) -> bool:
        """Return whether brackets follow a name and hold no source's number. Models also cite as in "tide[1]"."""
        numbers = (number for written in _CITATION.findall(match[0]) for number in _numbers(written))
        if any(number in self.sources for number in numbers):
            return False
        return bool(_INDEXED.search(match.string, max(match.start() - 60, 0), match.start() + 1))

    def _bracket(self, match: re.Match[str]) -> str:
        numbers = _numbers(match[1])
        if not numbers or any(number >= YEAR and number not in self.sources for number in numbers):
            return match[0]
        return "".join(map(self._citation, numbers))

    def _is_known(self, url: str) -> bool:
        """Return whether a link leads to a source, or to an address that the model was given."""
        page = page_of(url)
        if number := self._numbers_by_address.get(url) or self._numbers_by_address.get(page):
            self.cited.add(number)
        elif url.lower().startswith("mailto:") or page in self._known_pages:
            self.mentioned.add(page)
        else:
            self.unsourced[url] = None
        return url not in self.unsourced

    def _citation(self, number: int) -> str:
        if number not in self.sources:
            self.unsourced[f"[{number}]"] = None
            return f"[{number}]{self.mark}"
        self.cited.add(number)
        source = self.sources[number]
        return f'<span class="citation">{links.link(source["url"], f"[{number}]", source["title"])}</span>'

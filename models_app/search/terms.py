"""Tokenizing text and queries for keyword search, and highlighting a query's matches in an excerpt."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from django.utils.translation import gettext as _

from models_app.core.refusal import Refusal

from . import stop_words

MAX_QUERY = 1000
MAX_QUERY_TERMS = 32
MAX_TERM = 40

# Scripts written without spaces: Thai, Han and its radicals, kana, and (for its particles) Hangul.
UNSPACED = (
    "\u0e01-\u0e4e\u2e80-\u2fdf\u3005\u3007\u3041-\u309a\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
    "\uf900-\ufaff\U00020000-\U000323af"
)
_LETTER = rf"[^\W_{UNSPACED}]"
_RUN = re.compile(rf"([{UNSPACED}]+)|{_LETTER}+(?:[\u0300-\u036f]+{_LETTER}*)*")
_WRAP = re.compile(rf"\r?\n([{UNSPACED}])")
_ASCII_TERM = re.compile(rf"([a-z0-9]{{1,{MAX_TERM}}})[a-z0-9]*")
_NOISE = re.compile(rf"[^\w{UNSPACED}]|_")
# Text out of a PDF often has these radicals for the characters that look the same. Unicode folds only the older ones.
_RADICALS = str.maketrans(
    "⺠⻁⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
    "民虎西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
)
_ENDING = re.compile(r"(?<=[a-z]{4})(ing|ied|ies|ed|es|e|y|(?<!s)s)$|(?<=^[a-z]{3})(?<!s)s$")


class Term(NamedTuple):
    """One word of a query, or one pair of Chinese characters."""

    word: str
    stem: str = ""  # If this is set, any term that starts with it matches too.


class Requirements(NamedTuple):
    """A text meets these if it has one term of each group, and all of the characters."""

    groups: list[list[Term]]
    characters: list[str]


class Piece(NamedTuple):
    """A stretch of an excerpt, which is marked if it matches the query."""

    text: str
    marked: bool


def _fold(word: str) -> str:
    """Return the word without differences of case, accent or width."""
    if word.isascii():
        return word.lower()
    plain = unicodedata.normalize("NFKD", word.translate(_RADICALS)).casefold()
    return unicodedata.normalize("NFC", _NOISE.sub("", plain))


def _spans(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each term with its start and end in the text.

    A term is a word or, in scripts without spaces, each overlapping pair of characters. The last character of such a
    run is also a term by itself. A pair also spans a line break, as these scripts wrap in the middle of words.
    """
    for run in _RUN.finditer(text):
        folded = _fold(run[0])
        start, end = run.span()
        if run[1]:
            for offset in range(len(folded)):
                pair = folded[offset : offset + 2]
                yield pair, start + offset, start + offset + len(pair)
            if wrap := _WRAP.match(text, end):
                yield folded[-1:] + _fold(wrap[1]), end - 1, wrap.end()
        elif folded:
            yield folded[:MAX_TERM], start, end


def terms_of(text: str) -> str:
    """Return the value of `Searchable.terms` for this text."""
    if text.isascii():  # This gives the same result, ten times as fast.
        return " ".join(_ASCII_TERM.findall(text.lower()))
    return " ".join(term for term, _start, _end in _spans(text))


def _query_runs(query: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Yield each word of a query, or stretch without spaces, in folded form and with its match."""
    if len(query) > MAX_QUERY:
        raise Refusal("too-long", _("A search has up to %(limit)d characters. Shorten it.") % {"limit": MAX_QUERY})
    for run in _RUN.finditer(query):
        if folded := _fold(run[0]):
            yield folded, run


def _word_term(word: str, is_last: bool) -> Term:
    """Return the term for a word in a script with spaces. The last word of a query may be unfinished."""
    word = word[:MAX_TERM]
    matches_prefix = len(word) > 3 or (len(word) > 1 and is_last)
    return Term(word, _ENDING.sub("", word) if matches_prefix else "")


def _unspaced_terms(text: str) -> list[Term]:
    """Return each overlapping pair of characters or, for a single character, a term that any pair with it matches."""
    if len(text) == 1:
        return [Term(text, text)]
    return [Term(text[offset : offset + 2]) for offset in range(len(text) - 1)]


def _unspaced_subject(text: str) -> Iterator[Term]:
    """Yield the terms of what stands between the stop words of a text without spaces."""
    blanked = stop_words.CHINESE.sub(lambda stop_word: " " * len(stop_word[0]), text)
    for part in re.finditer(r"\S+", blanked):
        yield from _unspaced_terms(part[0])
        if len(part[0]) == 1:  # The word may have lost its second character, as 性能 does in 性能怎么样.
            yield from _unspaced_terms(text[part.start() : part.start() + 2])


def parse(query: str) -> list[Term]:
    """Return a query's terms. Punctuation only separates words, and the last word may be unfinished."""
    terms: list[Term] = []
    for word, run in _query_runs(query):
        terms += _unspaced_terms(word) if run[1] else [_word_term(word, run.end() == len(query))]
    return list(dict.fromkeys(terms))[:MAX_QUERY_TERMS]


def subject(query: str) -> list[Term]:
    """Return the terms of a query without its stop words, or all its terms if it has nothing else."""
    terms: list[Term] = []
    for word, run in _query_runs(query):
        if run[1]:
            terms += _unspaced_subject(word)
        elif word not in stop_words.ENGLISH:
            terms.append(_word_term(word, run.end() == len(query)))
    return list(dict.fromkeys(terms))[:MAX_QUERY_TERMS] or parse(query)


def characters(query: str) -> list[Term]:
    """Return a term for each character in a script without spaces, as any of them may be a word by itself."""
    unspaced = "".join(word for word, run in _query_runs(query) if run[1])
    return [Term(character, character) for character in dict.fromkeys(unspaced)][:MAX_QUERY_TERMS]


def requirements(query: str) -> Requirements:
    """Return what a text must hold in order to have every word of the query.

    Nothing tells where the words of 上海餐厅 meet, and 上海的餐厅 lacks the pair 海餐. So a pair may be missing if one
    next to it is there, as long as no character is missing.
    """
    groups: list[list[Term]] = []
    for word, run in _query_runs(query):
        if run[1]:
            pairs = _unspaced_terms(word)
            groups += (pairs[max(index - 1, 0) : index + 2] for index in range(len(pairs)))
        else:
            groups.append([_word_term(word, run.end() == len(query))])
    groups = groups[:MAX_QUERY_TERMS]
    certain = "".join(group[0].word for group in groups if len(group) == 1)
    return Requirements(groups, [term.word for term in characters(query) if term.word not in certain])


def excerpt(text: str, query: str, width: int = 200) -> list[Piece]:
    """Return about `width` characters on one line, from where the text matches best, with the matches marked."""
    lines = "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    text = lines.replace("\n", " ")
    terms = subject(query)
    words = {term.word for term in terms}
    stems = tuple(term.stem for term in terms if term.stem)
    matching = (span for span in _spans(lines) if span[0] in words or span[0].startswith(stems))
    matches = list(islice(matching, 100))
    position, stop = _best_window(text, matches, width)
    pieces = [Piece("…" if position else "", False)]
    for term, start, end in matches:
        if term not in words and term[0] in words and not term.isascii():
            end = start + 1  # The query asked for one Chinese character, not for its pair.
        if position < end and start < stop:
            if start > position or not pieces[-1].marked:
                pieces += [Piece(text[position:start], False), Piece("", True)]
            pieces[-1] = Piece(pieces[-1].text + text[max(position, start) : end], True)
            position = end
    ellipsis = "…" if max(position, stop) < len(text) else ""
    pieces.append(Piece(text[position:stop] + ellipsis, False))
    return [piece for piece in pieces if piece.text]


def _best_window(text: str, matches: list[tuple[str, int, int]], width: int) -> tuple[int, int]:
    """Return the start and end of the stretch of text with the most matches, avoiding cuts inside words."""

    def matched_length(first: int) -> int:
        nearby = {term for term, start, _end in matches if first <= start < first + width * 3 // 4}
        return sum(map(len, nearby))

    best = max((start for _term, start, _end in matches), key=matched_length, default=0)
    start = max(0, min(best - width // 5, len(text) - width))
    if start and (space := text.find(" ", start - 1, best)) >= 0:
        start = space + 1
    stop = start + width
    if stop < len(text) and (space := text.rfind(" ", max(stop - 15, best), stop + 1)) > 0:
        stop = space
    return start, stop

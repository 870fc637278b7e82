"""Keyword search over any table of a user's texts.

Extend `Searchable`, store `terms_of(text)` in each row, and pass the table to `search`. The database only finds rows
(keyword_index.py); they are ranked here, so SQLite and PostgreSQL agree.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from heapq import nlargest
from itertools import groupby
from statistics import fmean
from typing import Any, NamedTuple

from django.apps import apps
from django.db import connection
from django.db.models import Q, QuerySet

from models_app.models.searchable import Searchable

from . import keyword_index
from .keyword_index import Scope
from .terms import Term, characters, parse, requirements, subject, terms_of

COMMON_TERM_ROWS = 2000  # The first lookup of a term reads at most this many rows.
MAX_ROWS = 10_000  # Any other lookup reads at most this many, the newest.
BATCH_ROWS = 300  # At least this many rows are ranked, if so many match.
MINOR_WEIGHT = 0.05  # A stop word or a single character weighs this share of an average term of the subject.


class Hit(NamedTuple):
    """A row that matches a query, with its score."""

    id: int
    score: float  # A row that has every term once scores about 1.
    group: Any  # This is the row's value in the field `per`.


def search(
    model: type[Searchable],
    user_id: int,
    query: str,
    limit: int,
    *,
    every: bool = False,
    per: str = "id",
    among: QuerySet[Any] | None = None,
) -> list[Hit]:
    """Return the best rows by BM25, among those with any term of the query's subject, or with `every` word.

    Stop words, and the single characters of Chinese words, only decide between rows that are otherwise close.
    Rows that share the field `per` count as one, so that a long document cannot crowd out the others.
    With `among`, the user's other rows are neither found nor have any effect on the scores.
    """
    rows = model._default_manager
    scope = Scope(model._meta.db_table, user_id, among)
    postings = {term: keyword_index.find(scope, [term], COMMON_TERM_ROWS, newest=False) for term in subject(query)}
    if not any(postings.values()):
        return []
    searched = rows.filter(user=user_id) if among is None else among
    total = searched[:MAX_ROWS].count()
    weights = {term: _weight(len(ids), total) for term, ids in postings.items()}
    weights = _with_minor_terms(query, weights)
    batches = _rows_with_every_word(scope, searched, query) if every else _rows_with_any_term(scope, postings, weights)
    ranked_rows: list[tuple[int, Any, str]] = []
    groups: set[Any] = set()
    for batch in batches:
        ranked_rows += rows.filter(pk__in=batch).exclude(**{f"{per}__in": groups}).values_list("pk", per, "terms")
        groups = {group for _pk, group, _terms in ranked_rows}
        if len(groups) >= limit:
            break
    average_length = sum(terms.count(" ") + 1 for _pk, _group, terms in ranked_rows) / max(len(ranked_rows), 1)
    hits = [Hit(pk, _bm25(terms, weights, average_length), group) for pk, group, terms in ranked_rows]
    best = {hit.group: hit for hit in sorted(hits, key=lambda hit: (hit.score, -hit.id))}
    return nlargest(limit, best.values(), key=lambda hit: (hit.score, hit.id))


def rank(texts: list[str], query: str) -> list[int]:
    """Return the indexes of the texts that match the query, best first. They need not be in any table."""
    rows = [f" {terms_of(text)} " for text in texts]
    postings = {}
    for term in subject(query):
        needle = f" {term.stem}" if term.stem else f" {term.word} "
        postings[term] = [index for index, terms in enumerate(rows) if needle in terms]
    matching = sorted({index for indexes in postings.values() for index in indexes})
    if not matching:
        return []
    weights = _with_minor_terms(query, {term: _weight(len(ids), len(rows)) for term, ids in postings.items()})
    average_length = fmean(rows[index].count(" ") for index in matching)
    return sorted(matching, key=lambda index: -_bm25(rows[index], weights, average_length))


def _with_minor_terms(query: str, weights: dict[Term, float]) -> dict[Term, float]:
    """Add the query's stop words and single characters to the weights of its subject."""
    minor_weight = MINOR_WEIGHT * fmean(weights.values())
    return dict.fromkeys(parse(query) + characters(query), minor_weight) | weights


def _rows_with_every_word(scope: Scope, searched: QuerySet[Any], query: str) -> Iterator[list[int]]:
    """Yield batches of matching rows' ids, newest first. Those that have the query's characters side by side lead."""
    ids = keyword_index.find(scope, parse(query), BATCH_ROWS)
    if len(ids) == BATCH_ROWS:
        yield ids
        ids = []
    needed = requirements(query)
    # To find a character, the index would merge all pairs that start with it. Reading the rows found is quicker.
    if has_characters := [Q(terms__contains=character) for character in needed.characters]:
        scope = scope._replace(among=searched.filter(*has_characters))
    ids += keyword_index.find_groups(scope, needed.groups, MAX_ROWS)
    for start in range(0, len(ids), BATCH_ROWS):
        yield ids[start : start + BATCH_ROWS]


def _rows_with_any_term(
    scope: Scope, postings: dict[Term, list[int]], weights: dict[Term, float]
) -> Iterator[list[int]]:
    """Yield batches of matching rows' ids, in order of the weight of the terms that they hold.

    Only ranking tells apart the rows that hold the same terms, so a batch has all of them or none.
    """
    common = [term for term, ids in postings.items() if len(ids) == COMMON_TERM_ROWS]
    batch = keyword_index.find(scope, [term for term in postings if postings[term]], MAX_ROWS) if common else []
    rough_scores: dict[int, float] = defaultdict(float)
    for term, ids in postings.items():
        for pk in ids:
            rough_scores[pk] += weights[term]
    best_first = sorted(rough_scores, key=rough_scores.__getitem__, reverse=True)
    for _score, equals in groupby(best_first, rough_scores.__getitem__):
        if len(batch) >= BATCH_ROWS:
            yield batch
            batch = []
        batch += equals
    yield batch
    if common:
        yield keyword_index.find(scope, common, MAX_ROWS)


def _weight(matches: int, total: int) -> float:
    """Return a term's inverse document frequency, which is higher for rarer terms."""
    rows_with_term: float = max(matches, 1)
    if matches == COMMON_TERM_ROWS:  # Counting stopped at the limit, so the true number is estimated.
        rows_with_term = math.sqrt(COMMON_TERM_ROWS * total)
    return math.log(1 + (max(total - rows_with_term, 0) + 0.5) / (rows_with_term + 0.5))


def _bm25(terms: str, weights: dict[Term, float], average_length: float) -> float:
    """Return a row's BM25 score, divided by the total weight of the query's terms."""
    damping = 1.2 * (0.5 + 0.5 * (terms.count(" ") + 1) / average_length)
    terms = f" {terms} "
    score = 0.0
    for term, weight in weights.items():
        count: float = terms.count(f" {term.word} ")
        if term.stem:
            count = (count + terms.count(f" {term.stem}")) / 2  # Another form of the word counts half.
        score += weight * count * 2.2 / (count + damping)
    return score / sum(weights.values())


def tables() -> list[str]:
    """Return the names of all searchable tables."""
    return [model._meta.db_table for model in apps.get_models() if issubclass(model, Searchable)]


def create_indexes(**signal: object) -> None:
    """Index every searchable table. It runs after migrations, as SQLite drops the triggers of a table that changes."""
    for table in set(tables()) & set(connection.introspection.table_names()):
        keyword_index.create(table)

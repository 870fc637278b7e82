"""Keyword search over any table of a user's texts.

Extend `Searchable`, store `terms_of(text)` in each row, and call `search`. The database only finds rows, by FTS5 or
GIN; they are ranked here, so SQLite and PostgreSQL agree. In the index each term carries its owner's id, so a search
never reads what other people wrote.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from heapq import nlargest
from itertools import islice
from typing import Any, NamedTuple

from django.apps import AppConfig
from django.db import connection, models, transaction
from django.db.models.signals import post_migrate

from .terms import Term, parse
from .user import User

COMMON = 2000  # no more rows than this are read for one term at first
BATCH = 300  # rows that are ranked in full, unless they are of too few documents


class Hit(NamedTuple):
    id: int
    score: float  # about 1 for a row that has every term once
    group: Any  # its value of `per`


class Searchable(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    terms = models.TextField()

    class Meta:
        abstract = True

    @classmethod
    def search(cls, user_id: int, query: str, limit: int, *, every: bool = False, per: str = "id") -> list[Hit]:
        """The best rows by BM25, among those with any of the query's terms, or with `every` one.

        Rows that share the field `per` count as one, so that a long document cannot crowd out the others.
        """
        rows = cls._default_manager
        postings = {term: _find(cls, user_id, [term], COMMON, newest=False) for term in parse(query)}
        if not any(postings.values()):
            return []
        total = rows.filter(user=user_id)[: COMMON * 5].count()
        weights = {term: _weight(len(ids), total) for term, ids in postings.items()}
        candidates = _candidates(cls, user_id, postings, weights, every)
        found: list[tuple[int, Any, str]] = []
        groups: set[Any] = set()
        while len(groups) < limit and (batch := list(islice(candidates, BATCH))):
            found += rows.filter(pk__in=batch).exclude(**{f"{per}__in": groups}).values_list("pk", per, "terms")
            groups = {group for _pk, group, _terms in found}
        usual = sum(terms.count(" ") + 1 for _pk, _group, terms in found) / max(len(found), 1)
        hits = [Hit(pk, _bm25(terms, weights, usual), group) for pk, group, terms in found]
        best = {hit.group: hit for hit in sorted(hits, key=lambda hit: (hit.score, -hit.id))}
        return nlargest(limit, best.values(), key=lambda hit: (hit.score, hit.id))


def _candidates(
    model: type[Searchable], user_id: int, postings: dict[Term, list[int]], weights: dict[Term, float], every: bool
) -> Iterator[int]:
    """Rows that match, the likeliest first: by the weight of the terms that they hold, then the newest."""
    common = [term for term, ids in postings.items() if len(ids) == COMMON]
    if every or common:
        yield from _find(model, user_id, list(postings), BATCH)
    if not every:
        rough: dict[int, float] = defaultdict(float)
        for term, ids in postings.items():
            for pk in ids:
                rough[pk] += weights[term]
        yield from sorted(sorted(rough, reverse=True), key=rough.__getitem__, reverse=True)
    if every or common:
        yield from _find(model, user_id, list(postings) if every else common, COMMON * 10)


def _weight(found: int, total: int) -> float:
    holders = math.sqrt(COMMON * total) if found == COMMON else max(found, 1)  # past COMMON, a guess
    return math.log(1 + (max(total - holders, 0) + 0.5) / (holders + 0.5))


def _bm25(terms: str, weights: dict[Term, float], usual_length: float) -> float:
    damping = 1.2 * (0.5 + 0.5 * (terms.count(" ") + 1) / usual_length)
    terms, score = f" {terms} ", 0.0
    for term, weight in weights.items():
        count: float = terms.count(f" {term.word} ")
        if term.stem:
            count = (count + terms.count(f" {term.stem}")) / 2  # another form of the word counts half
        score += weight * count * 2.2 / (count + damping)
    return score / sum(weights.values())


def _indexed(row: str = "") -> str:
    """SQL for a row's terms as the index holds them: "7xredis 7xcache" for user 7."""
    owner = f"CAST({row}user_id AS TEXT) || 'x'"
    return f"{owner} || replace({row}terms, ' ', ' ' || {owner})"


TSVECTOR = f"array_to_tsvector(string_to_array({_indexed()}, ' '))"


def _find(model: type[Searchable], user_id: int, terms: list[Term], limit: int, newest: bool = True) -> list[int]:
    """Rows that have all of these terms. A term holds only letters and digits, so none can act as an operator."""
    table = model._meta.db_table
    words = [(f"{user_id}x{term.stem or term.word}", bool(term.stem)) for term in terms]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            match = " ".join(f'"{word}"' + "*" * prefix for word, prefix in words)
            sql = f"SELECT rowid AS id FROM {table}_terms(%s) ORDER BY rowid DESC LIMIT %s"
            cursor.execute(f"SELECT group_concat(id, ' ') FROM ({sql})", [match, limit])
            return list(map(int, (cursor.fetchone()[0] or "").split()))
        match = " & ".join(f"'{word}'" + ":*" * prefix for word, prefix in words)
        with transaction.atomic():
            # Given a LIMIT, the planner would gamble on walking everyone's rows; "+ 0" keeps it off the primary key.
            cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0")
            order = "ORDER BY id + 0 DESC" if newest else ""  # GIN has no order, so this one visits every match
            sql = f"SELECT id FROM {table} WHERE {TSVECTOR} @@ %s::tsquery {order} LIMIT %s"
            cursor.execute(f"SELECT ARRAY({sql})", [match, limit])
            return list(cursor.fetchone()[0])


def _index_sqlite(cursor: Any, table: str) -> None:
    """Triggers keep the index in step, however a row comes or goes."""
    index = f"{table}_terms"
    if cursor.execute("SELECT 1 FROM sqlite_master WHERE name = %s", [f"{index}_insert"]).fetchone():
        return
    add = f"INSERT INTO {index}(rowid, terms) VALUES (new.id, {_indexed('new.')});"
    remove = f"INSERT INTO {index}({index}, rowid, terms) VALUES ('delete', old.id, {_indexed('old.')});"
    for sql in [
        f"DROP TABLE IF EXISTS {index}",
        f"CREATE VIRTUAL TABLE {index} USING fts5(terms, content='', columnsize=0, detail=none, tokenize=ascii)",
        f"INSERT INTO {index}(rowid, terms) SELECT id, {_indexed()} FROM {table}",
        f"CREATE TRIGGER {index}_insert AFTER INSERT ON {table} BEGIN {add} END",
        f"CREATE TRIGGER {index}_delete AFTER DELETE ON {table} BEGIN {remove} END",
        f"CREATE TRIGGER {index}_update AFTER UPDATE OF terms, user_id ON {table} BEGIN {remove} {add} END",
    ]:
        cursor.execute(sql)


def create_indexes(app_config: AppConfig, **signal: object) -> None:
    """Runs after every migration, because SQLite drops a table's triggers whenever Django alters that table."""
    tables = {model._meta.db_table for model in app_config.get_models() if issubclass(model, Searchable)}
    with transaction.atomic(), connection.cursor() as cursor:
        for table in tables & set(connection.introspection.table_names(cursor)):
            if connection.vendor == "sqlite":
                _index_sqlite(cursor, table)
            else:
                using = f"USING gin (({TSVECTOR})) WITH (fastupdate = off)"
                cursor.execute(f"CREATE INDEX IF NOT EXISTS {table}_terms ON {table} {using}")


post_migrate.connect(create_indexes)

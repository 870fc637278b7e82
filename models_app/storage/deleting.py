"""Deleting rows so that their bytes leave the disk, in steps too short to hold up anyone else.

SQLite has one write lock, and keeps deleted text in three places: free pages, the keyword indexes and the write-ahead
log (WAL). `delete` clears the first and `sweep` all three. The server sweeps every few seconds; sweep after a
deletion that a person asked for, too. On PostgreSQL, autovacuum does this job.
"""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any, NamedTuple

from django.db import IntegrityError, OperationalError, connection, models, transaction
from django.db.models import Model, QuerySet
from django.db.models.functions import Cast, Coalesce, Length

from models_app.search import keyword_index, keywords

log = logging.getLogger(__name__)

BATCH_ROWS = 500
BATCH_SIZE = 250_000  # Text is counted in characters, and anything else in bytes.
SHRINK_PAGES = 256  # This is 1 MB, so that the WAL stays small on a disk that is nearly full.
SWEEP_SECONDS = 0.5
SMALL_PAGES = 2048  # This is 8 MB, which is rewritten in about 0.2 s.
REWRITE_WANTED = 1  # This is stored in user_version, a number that SQLite keeps for the application.
INCREMENTAL = 2  # This is SQLite's number for the incremental mode of auto_vacuum.


class Row(NamedTuple):
    """A row that is to be deleted, with the size of its contents."""

    model: type[Model]
    pk: Any
    size: int


def delete(rows: QuerySet[Any]) -> None:
    """Delete rows and all that depends on them, in batches. If it is interrupted, it can be run again."""
    try:
        _delete_in_batches(rows)
    except IntegrityError:  # A new row came to refer to one of them meanwhile, as when a running answer ends.
        _delete_in_batches(rows)


def _delete_in_batches(rows: QuerySet[Any]) -> None:
    for batch in _batches(_with_dependents(rows)):
        with deleting():
            for model, group in groupby(batch, lambda row: row.model):
                # A row that has changed since it was listed, and matches no more, stays.
                matching = rows if model is rows.model else model._base_manager.all()
                matching.filter(pk__in=[row.pk for row in group]).only("pk").delete()


def _with_dependents(rows: QuerySet[Any]) -> Iterator[Row]:
    """Yield each row after those that refer to it. The newest come first, so a message goes before its parent."""
    model = rows.model
    relations = [
        relation
        for relation in model._meta.get_fields(include_hidden=True)
        if isinstance(relation, models.ForeignObjectRel)
        and relation.on_delete in (models.CASCADE, models.DO_NOTHING)
        and relation.field.model is not model
    ]
    sizes = list(rows.order_by("-pk").values_list("pk", _size_expression(model)))
    for start in range(0, len(sizes), BATCH_ROWS):
        batch = [Row(model, pk, size) for pk, size in sizes[start : start + BATCH_ROWS]]
        batch_ids = [row.pk for row in batch]
        for relation in relations:
            referring = relation.field.model._base_manager.filter(**{f"{relation.field.name}__in": batch_ids})
            yield from _with_dependents(referring)
        yield from batch


def _size_expression(model: type[Model]) -> models.Expression:
    """Return an expression for the length of those columns of a row that have no limit."""
    size: models.Expression = models.Value(0)
    for field in model._meta.fields:
        if isinstance(field, models.BinaryField):
            size += Coalesce(Length(field.name), 0)
        elif isinstance(field, models.TextField | models.JSONField):
            size += Coalesce(Length(Cast(field.name, models.TextField())), 0)
    return size


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Group rows into batches that are limited in both number and size."""
    batch: list[Row] = []
    size = 0
    for row in rows:
        if batch and (len(batch) == BATCH_ROWS or size + row.size > BATCH_SIZE):
            yield batch
            batch = []
            size = 0
        batch.append(row)
        size += row.size
    if batch:
        yield batch


@contextmanager
def deleting() -> Iterator[None]:
    """Run one short transaction that deletes, and give the space back. It needs little free disk to do so."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        with transaction.atomic():
            yield
        return
    with _write_step(), transaction.atomic():
        yield
    with _postpone_if_busy():
        while _shrink():
            pass


def sweep(seconds: float = SWEEP_SECONDS) -> bool:
    """Clear deleted text out of SQLite's files for about this long. Return whether there is more to do."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return False
    deadline = time.monotonic() + seconds
    more = False
    with _postpone_if_busy():
        while True:
            more = _shrink() or _renew_index()
            if not more or time.monotonic() >= deadline:
                break
        _empty_wal()
    return more


def rewrite_soon() -> None:
    """Rewrite SQLite's file: at once if it is small, or else at the next start, because it stops every writer.

    When SQLite moves rows between pages, it can leave scraps of them in a page's unused part. Only this clears those.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with _postpone_if_busy():
        _pragma(f"user_version = {REWRITE_WANTED}")
        if _pragma("page_count") <= SMALL_PAGES:
            _rewrite()


def prepare() -> None:
    """Make the database ready to be swept. This may rewrite SQLite's file, so run it before serving."""
    rewrite_if_due()
    keywords.create_indexes()
    sweep()


def rewrite_if_due() -> None:
    """Rewrite SQLite's file if it cannot shrink yet, or if a deletion has asked for that."""
    if connection.vendor == "sqlite" and (
        _pragma("auto_vacuum") != INCREMENTAL or _pragma("user_version") == REWRITE_WANTED
    ):
        if _pragma("page_count") > SMALL_PAGES:
            log.warning("Rewriting the database to clear out deleted data. This can take a minute for each GB.")
        with _postpone_if_busy():
            _rewrite()


def _rewrite() -> None:
    """Copy the rows into a fresh file that can shrink. It takes as much free disk as they hold, twice over."""
    try:
        _pragma(f"auto_vacuum = {INCREMENTAL}")
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
        _pragma("user_version = 0")
    finally:
        _empty_wal()


def _empty_wal() -> None:
    """Merge the WAL into the database, unless a reader such as a backup needs it. Waiting would stop every writer."""
    _pragma("wal_checkpoint(PASSIVE)")  # This part takes no lock.
    with _temporary_pragma("busy_timeout", 50):
        _pragma("wal_checkpoint(TRUNCATE)")


def _shrink() -> bool:
    """Cut some free pages off the file. Return False if there were none."""
    if not _pragma("freelist_count") or _pragma("auto_vacuum") != INCREMENTAL:
        return False
    with _write_step(), connection.cursor() as cursor:
        cursor.executescript(f"PRAGMA incremental_vacuum({SHRINK_PAGES})")  # `execute` would stop after one page.
    return True


def _renew_index() -> bool:
    """Take one step in renewing a keyword index. Return False if none needs it."""
    for table in keywords.tables():
        if keyword_index.needs_renewal(table):
            with _write_step():
                keyword_index.renew(table)
            return True
    return False


@contextmanager
def _write_step() -> Iterator[None]:
    """Write to SQLite, then leave the lock alone for as long again, because those who wait for it only poll."""
    began = time.monotonic()
    # Freed pages are not zeroed, which would take as much room in the WAL as they hold. `_shrink` removes them.
    with _temporary_pragma("secure_delete", "FAST"):
        yield
    held = time.monotonic() - began
    _pragma("wal_checkpoint(PASSIVE)")  # The next step then writes over the WAL instead of lengthening it.
    time.sleep(min(held, 0.1))


@contextmanager
def _postpone_if_busy() -> Iterator[None]:
    """Leave tidying to the next sweep if the database is busy or full. The rows are gone, so nobody gets an error."""
    try:
        yield
    except OperationalError as error:
        log.warning("Deleted data cannot be cleared from the disk yet: %s", error)


@contextmanager
def _temporary_pragma(name: str, value: object) -> Iterator[None]:
    """Change one of this connection's settings for a while."""
    before = _pragma(name)
    _pragma(f"{name} = {value}")
    try:
        yield
    finally:
        _pragma(f"{name} = {before}")


def _pragma(statement: str) -> int:
    """Run an SQLite PRAGMA and return its number, or 0 if it gives none."""
    with connection.cursor() as cursor:
        row = cursor.execute(f"PRAGMA {statement}").fetchone()
    return int(row[0]) if row else 0

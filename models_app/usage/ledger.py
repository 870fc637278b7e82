"""The ledger: one row for each call to a model, and the totals that reports and budgets read.

Calls are written in batches, a moment after they end, so that no call waits for the database. What a provider leaves
out is counted as unknown. Only budgets use an estimate for it.
"""

import asyncio
import logging
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import date, timedelta
from operator import add, attrgetter
from typing import Any, NamedTuple

from django.db import DataError, Error, connection, transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone

from models_app.core import background
from models_app.core.prepared import insert, prepared, prepared_cursor
from models_app.models import Call, DailyUsage, MonthlyUsage, SiteUsage, Token, TokenUsage, User
from models_app.models.usage import Counts
from models_app.site_settings.current import time_zone
from models_app.storage import deleting
from models_app.wire.types import Usage

log = logging.getLogger(__name__)

KEEP_CALLS = timedelta(days=30)
KEEP_TOTALS = timedelta(days=5 * 366)
WRITE_AFTER_SECONDS = 0.25
WAIT_FOR_WRITE_SECONDS = 0.5
MAX_BATCH = 1000  # After an outage, the backlog is written in pieces, so that no transaction holds its locks for long.
MAX_PENDING = 50_000  # This many calls can wait in memory while the database is away.

# This is sent with `calls`, once for each call, inside the transaction that writes them.
calls_written = Signal()

_pending: list[Call] = []
_writing = threading.Lock()


@dataclass(frozen=True, slots=True)
class Tally:
    """The calls, tokens and cost of any number of calls, with the same fields as `Counts`."""

    calls: int = 0
    uncounted: int = 0
    unpriced: int = 0
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cost: float = 0
    estimated_cost: float = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(add, _counts(self), _counts(other)))

    @property
    def tokens(self) -> int:
        return self.input + self.output


COUNTS = [field.name for field in fields(Tally)]
_counts = attrgetter(*COUNTS)


class Key(NamedTuple):
    """All that any table of totals tells calls apart by."""

    user_id: int | None
    token_id: int | None
    model: str
    day: str
    month: str


def tally(usage: Usage | None, prices: dict[str, float] | None) -> Tally:
    """Return the tally of one call. If it is `unpriced`, its cost is a lower bound."""
    if usage is None:
        return Tally(calls=1, uncounted=1, unpriced=1)
    prices = prices or {}
    if prices.get("input") == 0:  # Where input is free, so is its cache.
        prices = {"cache_read": 0, "cache_write": 0, **prices}
    uncached = max(0, usage.input - usage.cache_read - usage.cache_write)
    tokens = {
        "input": uncached,
        "output": usage.output,
        "cache_read": usage.cache_read,
        "cache_write": usage.cache_write,
    }
    unpriced = not usage.input or any(count and kind not in prices for kind, count in tokens.items())
    # Writing to a cache costs no less than plain input.
    lowest_prices = {"cache_write": prices.get("input", 0), **prices}
    cost = sum(count * lowest_prices.get(kind, 0) for kind, count in tokens.items()) / 1e6
    return Tally(
        calls=1, unpriced=int(unpriced), input=usage.input, output=usage.output, cache_read=usage.cache_read, cost=cost
    )


def record(call: Call) -> None:
    """Queue a call for the ledger, and return at once. Call this on the event loop."""
    if len(_pending) >= MAX_PENDING:
        log.error("A call to %s is missing from the ledger, because too many are waiting to be written", call.model)
        return
    _pending.append(call)
    if len(_pending) == 1:
        background.spawn(_write_soon())


async def _write_soon() -> None:
    while _pending:
        await asyncio.sleep(WRITE_AFTER_SECONDS)
        await background.in_thread(flush)


async def close() -> None:
    """Write what is still queued, as the process ends."""
    if _pending:
        await background.in_thread(flush)


def flush() -> None:
    """Write the calls that this process has queued. If the database is away, locked or full, they stay queued."""
    for _start in range(0, len(_pending), MAX_BATCH):
        with _writing:
            if not (batch := _pending[:MAX_BATCH]):
                return
            try:
                write(batch)
            except DataError:
                log.exception("The database will never take these calls, so they are missing from the ledger")
            except Error as error:
                log.warning("The ledger cannot be written yet: %s", type(error).__name__)
                return
            del _pending[: len(batch)]


@prepared
def _stored_users(ids: list[int]) -> QuerySet[User, tuple[int]]:
    return User.objects.filter(pk__in=ids).values_list("pk")


@prepared
def _stored_tokens(ids: list[int]) -> QuerySet[Token, tuple[int]]:
    return Token.objects.filter(pk__in=ids).values_list("pk")


@transaction.atomic
def write(calls: list[Call]) -> None:
    """Add calls to the ledger and to every total, all or none. It is safe to repeat after an error."""
    # A connection can be lost after its commit went through. The calls of that attempt have IDs.
    tried = [call.pk for call in calls if call.pk]
    written = set(Call.objects.filter(pk__in=tried).values_list("pk", "at")) if tried else set()
    calls = [call for call in calls if (call.pk, call.at) not in written]
    callers = {call.user_id for call in calls if call.user_id}
    user_ids = {pk for (pk,) in _stored_users(list(callers))}
    used_tokens = {call.token_id for call in calls if call.token_id}
    token_ids = {pk for (pk,) in _stored_tokens(list(used_tokens))}
    for call in calls:
        if call.token_id not in token_ids:  # The token was revoked meanwhile.
            call.token_id = None
        if call.user_id not in user_ids:  # The account was deleted meanwhile.
            call.user_id = None
        insert(call)
    zone = time_zone()
    sums: dict[Key, Tally] = defaultdict(Tally)
    for call in calls:
        if call.calls:
            day = call.at.astimezone(zone).date()
            key = Key(call.user_id, call.token_id, call.model, str(day), str(day.replace(day=1)))
            sums[key] += Tally(*_counts(call))
    _add_to_totals(DailyUsage, ["user_id", "day", "model"], sums)
    _add_to_totals(MonthlyUsage, ["user_id", "month"], sums)
    _add_to_totals(SiteUsage, ["day", "model"], sums)
    if token_ids:
        _add_to_totals(TokenUsage, ["token_id", "month"], {key: used for key, used in sums.items() if key.token_id})
    calls_written.send(Call, calls=calls)


def _add_to_totals(totals: type[Counts], key_columns: list[str], additions: dict[Key, Tally]) -> None:
    """Add to one table of totals, by a statement that SQLite and PostgreSQL share and that loses no race."""
    sums: dict[tuple[Any, ...], Tally] = defaultdict(Tally)
    for key, used in additions.items():
        sums[attrgetter(*key_columns)(key)] += used
    table = totals._meta.db_table
    columns = [*key_columns, *COUNTS]
    updates = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in COUNTS)
    with prepared_cursor(connection) as cursor:
        cursor.executemany(
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))}) "
            f"ON CONFLICT ({', '.join(key_columns)}) DO UPDATE SET {updates}",
            # All processes lock the rows in one order, so that none can deadlock.
            [[*key, *_counts(sums[key])] for key in sorted(sums, key=str)],
        )


@prepared
def _users_month(user_id: int, month: date) -> QuerySet[MonthlyUsage, tuple[float, float]]:
    return MonthlyUsage.objects.filter(user=user_id, month=month).values_list("cost", "estimated_cost")


@prepared
def _tokens_month(token_id: int, month: date) -> QuerySet[TokenUsage, tuple[float, float]]:
    return TokenUsage.objects.filter(token=token_id, month=month).values_list("cost", "estimated_cost")


def monthly_spend(user_id: int, month: date) -> float:
    """Return the known and estimated cost of a user's calls in this month, with those that are still queued."""
    return _spend(_users_month, "user_id", user_id, month)


def token_spend(token_id: int, month: date) -> float:
    """Return the same as `monthly_spend`, for the calls of one token."""
    return _spend(_tokens_month, "token_id", token_id, month)


def _spend(written: Callable[[int, date], list[tuple[float, float]]], column: str, owner_id: int, month: date) -> float:
    # A batch that is being written could be counted twice. If the write is stuck, that is better than waiting.
    locked = _queued_spend(column, owner_id, month) and _writing.acquire(timeout=WAIT_FOR_WRITE_SECONDS)
    try:
        queued = _queued_spend(column, owner_id, month)
        return queued + sum(cost + estimated_cost for cost, estimated_cost in written(owner_id, month))
    finally:
        if locked:
            _writing.release()


def _queued_spend(column: str, owner_id: int, month: date) -> float:
    own = (call for call in _pending[:] if getattr(call, column) == owner_id)
    return sum(call.cost + call.estimated_cost for call in own if call.at.astimezone(time_zone()).date() >= month)


def delete_expired() -> None:
    """Delete the calls and the totals that are older than the time for which they are kept."""
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)  # So there is work only once a day.
    oldest_month = (midnight - KEEP_TOTALS).date().replace(day=1)
    deleting.delete(Call.objects.filter(at__lt=midnight - KEEP_CALLS))
    deleting.delete(DailyUsage.objects.filter(day__lt=oldest_month))
    deleting.delete(MonthlyUsage.objects.filter(month__lt=oldest_month))
    deleting.delete(TokenUsage.objects.filter(month__lt=oldest_month))
    deleting.delete(SiteUsage.objects.filter(day__lt=oldest_month))

"""Reading the ledger's totals."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import F, QuerySet, Sum
from django.utils.translation import gettext as _

from models_app.core.refusal import Refusal
from models_app.models import DailyUsage, MonthlyUsage, SiteUsage, User
from models_app.site_settings.current import today

from .ledger import COUNTS, Tally, flush

DEFAULT_DAYS = 30
MAX_DAYS = 366


@dataclass(frozen=True, slots=True)
class Period:
    """A range of days to report on, for one user or for everyone."""

    start: date
    end: date  # This day is included.
    user: User | None  # None stands for everyone.

    @property
    def days(self) -> list[date]:
        return [self.start + timedelta(days) for days in range((self.end - self.start).days + 1)]

    def _daily_totals(self) -> QuerySet[Any]:
        """Select the period's totals for each day and model."""
        rows = DailyUsage.objects.filter(user=self.user) if self.user else SiteUsage.objects.all()
        return rows.filter(day__range=(self.start, self.end))

    def by(self, column: str) -> dict[Any, Tally]:
        """Return the totals grouped and sorted by "day" or by "model"."""
        return _sums(self._daily_totals(), column)

    def tokens(self) -> list[tuple[date, str, int]]:
        """Return each day and model with its number of tokens."""
        return list(self._daily_totals().values_list("day", "model", F("input") + F("output")))

    def rows(self) -> Iterator[tuple[date, str | None, str, Tally]]:
        """Yield each day, username and model in order, with its total.

        Only probes and deleted accounts, which have no name, can have several rows to add. So this does without
        GROUP BY, which would double the time of a long report.
        """
        stored = DailyUsage.objects.filter(user=self.user) if self.user else DailyUsage.objects.all()
        columns = ("day", "user__username", "model")
        rows = stored.filter(day__range=(self.start, self.end)).order_by(*columns).values_list(*columns, *COUNTS)
        for (day, username, model), (first, *others) in groupby(rows, itemgetter(0, 1, 2)):
            total = Tally(*first[3:])
            for other in others:
                total += Tally(*other[3:])
            yield day, username, model, total

    def by_user(self) -> dict[int | None, Tally]:
        """Return everyone's totals by user ID. Whole months are read from the monthly totals, which are far fewer."""
        days = set(self.days)
        # No calls lie in the future, so the current month is whole once the period reaches today.
        months = {day for day in days if day.day == 1}
        if self.end < today():
            months.discard((self.end + timedelta(1)).replace(day=1))
        other_days = [day for day in days if day.replace(day=1) not in months]
        totals: dict[int | None, Tally] = defaultdict(Tally)
        for rows in (MonthlyUsage.objects.filter(month__in=months), DailyUsage.objects.filter(day__in=other_days)):
            for user_id, used in _sums(rows, "user").items():
                totals[user_id] += used
        return totals


def _sums(rows: QuerySet[Any], column: str) -> dict[Any, Tally]:
    sums = rows.values_list(column).annotate(*[Sum(name) for name in COUNTS]).order_by(column)
    return {value: Tally(*counts) for value, *counts in sums}


def period(user: User, start: date | None, end: date | None, everyone: bool) -> Period:
    """Return the period that a user asked for, or refuse it. The default is the last 30 days."""
    if everyone and not user.is_superuser:
        raise Refusal("forbidden", _("Only an admin can see everyone's usage. Ask for your own."), 403)
    end = end or today()
    start = start or date.fromordinal(max(1, end.toordinal() - DEFAULT_DAYS + 1))
    if not 0 <= (end - start).days < MAX_DAYS:
        message = _("A range starts no later than it ends, and has at most %(limit)d days. Choose other dates.")
        raise Refusal("bad-range", message % {"limit": MAX_DAYS})
    flush()
    return Period(start, end, None if everyone else user)

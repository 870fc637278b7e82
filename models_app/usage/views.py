"""The usage page, and its export."""

import csv
import io
from collections import Counter, defaultdict
from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.forms import DateField
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from models_app.access.budgets import budget_of
from models_app.core.refusal import Refusal
from models_app.models import User
from models_app.site_settings import currency
from models_app.site_settings.current import site_settings
from models_app.web.requests import SignedInRequest

from . import reports
from .formatting import money
from .ledger import Tally

COLOURS = 5  # The five busiest models get a colour each, and the rest share a sixth.
FORMULA_SIGNS = tuple("=+-@＝＋－＠")
LISTED_USERS = 100  # The rest share one row. The export has them all.


def _period(request: SignedInRequest) -> reports.Period:
    """Return the days and the users that the query string asks for."""
    try:
        start, end = (DateField(required=False).clean(request.GET.get(name)) for name in ("start", "end"))
    except ValidationError:
        raise Refusal("bad-range", _("A date is not valid. Write it as year-month-day, such as 2027-01-31.")) from None
    return reports.period(request.user, start, end, request.GET.get("who") == "everyone")


def _ask_for_other_days(request: SignedInRequest, refusal: Refusal) -> HttpResponse:
    """Show the form again as it was filled in, with the reason why it was refused."""
    context = {"error": refusal.message, "asked": request.GET}
    return render(request, "usage/page.html", context, status=refusal.status)


def _day_heading() -> str:
    return _("Day (%(zone)s)") % {"zone": site_settings().time_zone}


def _format_tokens(count: int, usage: Tally) -> str:
    """Format a token count, marking it as a lower bound if some calls had no count."""
    if usage.calls and usage.uncounted == usage.calls:
        return _("Unknown")
    return f"≥ {count:,}" if usage.uncounted else f"{count:,}"


def _cells(usage: Tally) -> list[str]:
    """Return the cells of a table row: calls, tokens in, tokens out, cached tokens and cost."""
    cached = _format_tokens(usage.cache_read, usage) if usage.cache_read else "—"  # Some providers never report it.
    return [
        f"{usage.calls:,}",
        _format_tokens(usage.input, usage),
        _format_tokens(usage.output, usage),
        cached,
        money(usage.cost, usage.unpriced),
    ]


def _ranked_rows(totals: dict[str, Tally]) -> list[dict[str, Any]]:
    """Return the rows of a table that is also a bar chart, the largest first."""
    rows = sorted(totals.items(), key=lambda row: -row[1].tokens)
    peak = max([1, *(usage.tokens for usage in totals.values())])
    return [
        {"name": name, "cells": _cells(usage), "share": f"{usage.tokens / peak:.2%}", "colour": min(rank, COLOURS)}
        for rank, (name, usage) in enumerate(rows)
    ]


def _busiest_users(period: reports.Period) -> dict[str, Tally]:
    """Return the totals of the busiest users by name, with one more for all the others."""
    totals = period.by_user()
    busiest = sorted(filter(None, totals), key=lambda user_id: -totals[user_id].tokens)[:LISTED_USERS]
    names: dict[int | None, str] = dict(User.objects.filter(pk__in=busiest).values_list("pk", "username"))
    names[None] = _("(probes and deleted accounts)")
    others = _("(all other users)")
    by_name: dict[str, Tally] = defaultdict(Tally)
    for user_id, usage in totals.items():
        by_name[names.get(user_id, others)] += usage
    return by_name


def _chart_columns(days: list[date], tokens: dict[date, Counter[int]], peak: int) -> list[dict[str, Any]]:
    """Return a stack of blocks for each day, on a canvas that is 100 high and one unit wide for each day."""
    columns = []
    for x, day in enumerate(days):
        top = 100.0
        blocks = []
        for colour, count in sorted(tokens[day].items()):
            if not count:
                continue
            height = 100 * count / peak
            top -= height
            # A year has thousands of blocks, which a template renders slowly. They hold only numbers, so they are safe.
            blocks.append(f'<rect class="series-{colour}" x="{x}.12" y="{top:.2f}" width=".76" height="{height:.2f}"/>')
        if blocks:
            svg = mark_safe("".join(blocks))
            columns.append({"day": day.isoformat(), "tokens": f"{tokens[day].total():,}", "blocks": svg})
    return columns


def page(request: SignedInRequest) -> HttpResponse:
    """Show usage in total, by day, by model and, for an admin, by user."""
    try:
        period = _period(request)
    except Refusal as refusal:
        return _ask_for_other_days(request, refusal)
    by_day = period.by("day")
    models = _ranked_rows(period.by("model"))
    colours = {row["name"]: row["colour"] for row in models}
    stacks: dict[date, Counter[int]] = defaultdict(Counter)
    for day, model, tokens in period.tokens():
        stacks[day][colours.get(model, COLOURS)] += tokens  # A model's first call may have been written just now.
    total = sum(by_day.values(), Tally())
    peak = max((stack.total() for stack in stacks.values()), default=0)
    context = {
        "period": period,
        "asked": {"start": period.start.isoformat(), "end": period.end.isoformat(), "who": request.GET.get("who")},
        "budget": budget_of(request.user.pk),
        "site_settings": site_settings(),
        "day_heading": _day_heading(),
        "total": total,
        "calls": f"{total.calls:,}",
        "tokens": _format_tokens(total.tokens, total),
        "cost": money(total.cost, total.unpriced),
        "peak": f"{peak:,}",
        "columns": _chart_columns(period.days, stacks, peak),
        "days": [{"name": day.isoformat(), "cells": _cells(usage)} for day, usage in reversed(by_day.items())],
        "models": models,
        "users": [] if period.user else _ranked_rows(_busiest_users(period)),
    }
    return render(request, "usage/page.html", context)


def _escape_formula(text: str) -> str:
    """Put a quote before text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_SIGNS) else text


def export(request: SignedInRequest) -> HttpResponse:
    """Download usage as CSV, with a row for each day, user and model."""
    try:
        period = _period(request)
    except Refusal as refusal:
        return _ask_for_other_days(request, refusal)
    text = io.StringIO()
    text.write("\ufeff")  # The BOM tells Excel the encoding.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    unknown = _("Unknown")
    names = [_day_heading(), _("User"), _("Model"), _("Calls"), _("Tokens in"), _("Tokens out"), _("From cache")]
    cost_heading = _("Known cost (%(currency)s)") % {"currency": site_settings().currency}
    writer.writerow([*names, cost_heading, _("Calls with no token count"), _("Calls of unknown cost")])
    for day, user, model, usage in period.rows():
        tokens = [unknown] * 3 if usage.uncounted == usage.calls else [usage.input, usage.output, usage.cache_read]
        cost = unknown if usage.unpriced and not usage.cost else round(currency.convert(usage.cost), 10)
        writer.writerow(
            [
                day,
                _escape_formula(user or ""),
                _escape_formula(model),
                usage.calls,
                *tokens,
                cost,
                usage.uncounted,
                usage.unpriced,
            ]
        )
    response = HttpResponse(text.getvalue(), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = f'attachment; filename="capsite-usage-{period.start}-{period.end}.csv"'
    return response


urlpatterns = [
    path("settings/usage", page, name="usage"),
    path("settings/usage.csv", export, name="usage-csv"),
]

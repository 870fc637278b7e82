"""The API for usage reports."""

from datetime import date
from operator import attrgetter

from django.http import HttpResponse
from django.utils.translation import gettext_noop
from ninja import Router, Schema
from pydantic_core import to_json

from models_app.web.requests import SignedInRequest

from . import reports
from .ledger import COUNTS, Tally
from .schemas import TotalsOut, totals_out

router = Router()


class UsageRowOut(TotalsOut):
    day: date
    user: str | None
    model: str


class UsageOut(Schema):
    start: date
    end: date
    total: TotalsOut
    rows: list[UsageRowOut]


@router.get("/usage", response=UsageOut, summary=gettext_noop("Read usage by day, user and model"))
def get_usage(
    request: SignedInRequest, start: date | None = None, end: date | None = None, everyone: bool = False
) -> HttpResponse:
    period = reports.period(request.user, start, end, everyone)
    rows, tallies = [], []
    for day, user, model, used in period.rows():
        rows.append(dict(totals_out(used), day=day, user=user, model=model))
        tallies.append(used)
    total = Tally(*(sum(map(attrgetter(name), tallies)) for name in COUNTS))
    # A year can have a hundred thousand rows. Ninja would take a second to check and copy them.
    report = {"start": period.start, "end": period.end, "total": totals_out(total), "rows": rows}
    return HttpResponse(to_json(report), content_type="application/json; charset=utf-8")

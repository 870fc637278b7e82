"""Gather what the admin's home page shows: what needs attention, and this month's spend."""

from datetime import timedelta
from typing import Any, NamedTuple

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from models_app.access.budgets import budget_of, this_month
from models_app.models import AlertChannel, Provider, StatusEvent, User
from models_app.providers.targets import provider_name
from models_app.site_settings.current import today
from models_app.usage.formatting import money
from models_app.usage.ledger import Tally
from models_app.usage.reports import Period

from . import health, reports
from .descriptions import describe
from .providers import state_of

TOP_ROWS = 5
MAX_ROWS_OF_A_KIND = 10


class Problem(NamedTuple):
    """One thing that needs an admin's attention, with the page on which to deal with it."""

    level: str
    text: str
    url: str
    detail: str = ""


def _provider_problems() -> list[Problem]:
    failing = health.failing_models()
    problems = []
    for provider in Provider.objects.all():
        state = state_of(provider, failing)
        if state.level in ("warning", "danger"):
            text = _("%(name)s: %(state)s") % {"name": provider_name(provider), "state": state.label}
            url = reverse("admin:models_app_provider_change", args=[provider.pk])
            problems.append(Problem(state.level, text, url, state.detail))
    return problems


def _model_problems(admin: User) -> list[Problem]:
    """Return the swaps of the last day, and the changes that probes found in the last week."""
    swaps = [
        StatusEvent(kind=StatusEvent.SWAPPED, model=model.model, details={"served": served})
        for model in reports.visible_health(admin.pk)
        for served in health.current_swaps(model)
    ]
    changes = reports.changed_facts(reports.WEEK_HOURS)[:MAX_ROWS_OF_A_KIND]
    url = reverse("status-week")
    return [Problem("warning", describe(event), url) for event in [*swaps, *changes]]


def _budget_problems() -> list[Problem]:
    """Return the latest budgets that have run out, and have not been raised or renewed since."""
    recent = StatusEvent.objects.filter(kind=StatusEvent.BUDGET_SPENT, at__gte=timezone.now() - timedelta(days=31))
    by_user = {event.details["user"]: event for event in recent.order_by("-at")}
    problems = []
    for user_id, event in by_user.items():
        budget = budget_of(user_id)
        if budget and budget.is_spent:
            url = reverse("admin:models_app_user_change", args=[user_id])
            problems.append(Problem("warning", describe(event), url))
        if len(problems) == MAX_ROWS_OF_A_KIND:
            break
    return problems


def _channel_problems() -> list[Problem]:
    return [
        Problem(
            "danger",
            _("The last message to the alert channel “%(name)s” failed.") % {"name": channel},
            reverse("admin:models_app_alertchannel_change", args=[channel.pk]),
        )
        for channel in AlertChannel.objects.filter(failed=True)
    ]


def problems(admin: User) -> list[Problem]:
    """Return what needs attention, the worst first."""
    model_problems = _model_problems(admin)  # This comes first, because it brings the ledger up to date.
    everything = [*_provider_problems(), *_channel_problems(), *model_problems, *_budget_problems()]
    return sorted(everything, key=lambda problem: problem.level != "danger")


def _costliest(totals: dict[Any, Tally]) -> list[Any]:
    return sorted(totals, key=lambda key: (-totals[key].cost, -totals[key].calls))[:TOP_ROWS]


def spend() -> dict[str, Any]:
    """Return the template context for this month's cost: in all, and of the costliest models and users."""
    month = Period(this_month(), today(), None)
    by_model = month.by("model")
    by_user = {user_id: usage for user_id, usage in month.by_user().items() if user_id}
    users = User.objects.in_bulk(_costliest(by_user))
    total = sum(by_model.values(), Tally())

    def cost(usage: Tally) -> str:
        return money(usage.cost, usage.unpriced)

    return {
        "total": total,
        "cost": cost(total),
        "models": [(model, cost(by_model[model])) for model in _costliest(by_model)],
        "users": [(users.get(user_id), cost(by_user[user_id])) for user_id in _costliest(by_user)],
        "url": reverse("usage", query={"who": "everyone", "start": month.start.isoformat()}),
    }

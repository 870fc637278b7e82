"""The status page, and the metrics for Prometheus."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from models_app.core.refusal import Refusal
from models_app.models import Provider
from models_app.providers.targets import provider_name
from models_app.web.api_auth import Bearer
from models_app.web.requests import SignedInRequest

from . import metrics, reports
from .descriptions import cause, describe
from .reports import ModelStatus

WEEK_INTERVAL_HOURS = 6


def _bars(values: list[float], peak: float, css_class: str) -> SafeString:
    """Return a chart's bars as one SVG path, on a canvas that is 100 high and one unit wide for each value."""
    # A bar is at least 4 high, so that one failure among thousands of calls still shows.
    bars = [f"M{x}.12 100v-{max(4, 100 * value / peak):.1f}h.76V100z" for x, value in enumerate(values) if value]
    return mark_safe(f'<path class="{css_class}" d="{"".join(bars)}"/>')


def _card(status: ModelStatus, provider_names: dict[str, str]) -> dict[str, Any]:
    """Return the template context for one model."""
    calls: list[float] = [interval.calls for interval in status.intervals]
    failures: list[float] = [interval.failures for interval in status.intervals]
    waits = [interval.first_token_mean or 0 for interval in status.intervals]
    return {
        "status": status,
        "provider": provider_names.get(status.route.provider),
        "last_cause": cause(status.health.last_error),
        "causes": [(cause(code), count) for code, count in status.total.failures_by_cause.items()],
        "changes": [(int(event.at.timestamp() * 1000), describe(event)) for event in status.changed_facts],
        "peak_calls": max(calls),
        "peak_wait": max(waits),
        "call_bars": _bars(calls, max(calls), "calls") + _bars(failures, max(calls), "failures"),
        "wait_bars": _bars(waits, max(waits), "latency"),
    }


def page(request: SignedInRequest, is_week: bool = False) -> HttpResponse:
    """Show how each model has done in the last day or week."""
    if is_week:
        statuses = reports.model_statuses(request.user.pk, reports.WEEK_HOURS, WEEK_INTERVAL_HOURS)
    else:
        statuses = reports.model_statuses(request.user.pk)
    provider_names = {provider.pk: provider_name(provider) for provider in Provider.objects.all()}
    context = {"is_week": is_week, "cards": [_card(status, provider_names) for status in statuses]}
    return render(request, "status/models.html" if request.htmx else "status/page.html", context)


@login_not_required
@require_safe
def prometheus_metrics(request: HttpRequest) -> HttpResponse:
    """Serve the metrics to the bearer of an admin's API token."""
    message = _("Send an admin's API token as “Authorization: Bearer TOKEN”.") + "\n"
    try:
        token = Bearer()(request)
    except Refusal as refusal:
        return HttpResponse(message, metrics.CONTENT_TYPE, refusal.status)
    if not token:
        return HttpResponse(message, metrics.CONTENT_TYPE, 401, headers={"WWW-Authenticate": "Bearer"})
    if not token.user.is_superuser:
        return HttpResponse(message, metrics.CONTENT_TYPE, 403)
    return HttpResponse(metrics.exposition(reports.visible_health(token.user_id)), metrics.CONTENT_TYPE)


urlpatterns = [
    path("status", page, name="status"),
    path("status/week", page, {"is_week": True}, name="status-week"),
    path("metrics", prometheus_metrics),
]

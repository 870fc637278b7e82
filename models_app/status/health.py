"""Follow the ledger to keep each model's site-wide health and hourly counts.

This runs in the ledger's own transaction, with the model's row locked. So each change of health is seen by exactly one
process, however many there are and whenever they restart. Nothing here stops a call; capabilities/breaker.py does.
"""

from collections import Counter, defaultdict
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.forms import model_to_dict
from django.utils import timezone

from models_app.core import events
from models_app.core.events import Event
from models_app.core.prepared import insert, prepared, update
from models_app.models import Call, HourlyCounts, Model, ModelHealth, Provider, Route, StatusEvent
from models_app.providers import keys
from models_app.providers.receipts import WarningCode
from models_app.storage import deleting
from models_app.wire.errors import Code

from . import alerts
from .counts import CallCounts, has_answered, has_failed, hour_of

THRESHOLD = 3
SWAP_ENDS_AFTER = timedelta(days=1)  # A swap is announced again only after this long without it.
MAX_SWAPS = 3  # A relay that answers under ever new names causes no more alerts than this.
KEEP_HOURS = timedelta(days=8)
KEEP_EVENTS = timedelta(days=62)  # The admin's home page reads the events of a whole month.


def failing_models() -> dict[str, ModelHealth]:
    """Return the health of each model that is degraded for the whole site, by its ref."""
    return {health.model: health for health in ModelHealth.objects.filter(failures__gte=THRESHOLD)}


def forget_errors(provider_id: str) -> None:
    """Stop blaming a provider's old key or address. A failing model stays degraded until it next answers."""
    ModelHealth.objects.filter(model__startswith=f"{provider_id}/").update(last_error="")


def current_swaps(health: ModelHealth) -> dict[str, float]:
    """Return the models that have lately answered in this one's place, with the Unix time at which each last did."""
    since = (timezone.now() - SWAP_ENDS_AFTER).timestamp()
    return {served: at for served, at in health.swaps.items() if at > since}


@prepared
def _locked_health(ref: str) -> QuerySet[ModelHealth]:
    return ModelHealth.objects.select_for_update().filter(model=ref)


@prepared
def _hourly_counts(hour: int, ref: str) -> QuerySet[HourlyCounts]:
    return HourlyCounts.objects.filter(hour=hour, model=ref)


@prepared
def _providers(ids: list[str]) -> QuerySet[Provider]:
    return Provider.objects.filter(pk__in=ids)


def on_calls_written(calls: list[Call], **signal: object) -> None:
    """Add newly written calls to their models' health and counts. Calls that show nothing of a model are left out."""
    by_model: dict[str, list[Call]] = defaultdict(list)
    for call in calls:
        if has_answered(call) or has_failed(call):
            by_model[call.model].append(call)
    for ref in sorted(by_model):  # All processes lock the rows in one order, so that none can deadlock.
        if _may_be_mistyped(ref, by_model[ref]):
            continue
        if not (locked := _locked_health(ref)):
            ModelHealth.objects.get_or_create(model=ref)
            locked = _locked_health(ref)
        health = locked[0]
        totals = CallCounts(Counter(health.counts))
        for call in by_model[ref]:
            totals.add(call)
            _follow_failures(health, call)
            _follow_swaps(health, call)
            health.called_at = call.at
        health.counts = totals.values
        update(ModelHealth, {"model": ref}, **model_to_dict(health, exclude=["model"]))
        _add_to_hours(ref, by_model[ref])
    answering = {Route.parse(call.model).provider for call in calls if call.outcome == Call.OK}
    for provider in _providers(list(answering)):
        keys.mark_checked(provider)


def _may_be_mistyped(ref: str, calls: list[Call]) -> bool:
    """Return whether only gateway clients have named this model, which is not listed and has never answered."""
    if any(call.purpose != "gateway" or has_answered(call) for call in calls):
        return False
    route = Route.parse(ref)
    is_known = Model.objects.filter(provider=route.provider, model_id=route.model).exists()
    return not is_known and not ModelHealth.objects.filter(model=ref).exists()


def _follow_failures(health: ModelHealth, call: Call) -> None:
    """Count or end a run of failures. A call and its retries are one failure, so a short hiccup alerts nobody.

    So are all of one person's rejected requests, because their own files, tools or history may be the cause.
    """
    if has_answered(call):
        if health.failures >= THRESHOLD:
            _announce(StatusEvent(kind=StatusEvent.RECOVERED, model=call.model))
        health.failures = 0
        health.rejected_users = []
    elif not call.retried:
        if call.outcome == Code.REJECTED:
            if call.user_id in health.rejected_users:
                return
            health.rejected_users.append(call.user_id)
        health.failures += 1
        health.last_error = call.outcome
        if health.failures == THRESHOLD:
            _announce(StatusEvent(kind=StatusEvent.FAILING, model=call.model, details={"error": call.outcome}))


def _announce(event: StatusEvent) -> None:
    """Raise an alert about a change of health, and have everyone's open tabs show it."""
    alerts.raise_alert(event)
    transaction.on_commit(lambda: events.publish(events.EVERYONE, Event.HEALTH))


def _follow_swaps(health: ModelHealth, call: Call) -> None:
    """Note a swap, and raise an alert if it is a new one."""
    if WarningCode.SWAPPED not in call.warnings.split():
        return
    health.swaps = current_swaps(health)
    if call.served_model not in health.swaps:
        if len(health.swaps) >= MAX_SWAPS:
            return
        details = {"served": call.served_model}
        alerts.raise_alert(StatusEvent(kind=StatusEvent.SWAPPED, model=call.model, details=details))
    health.swaps[call.served_model] = call.at.timestamp()


def _add_to_hours(ref: str, calls: list[Call]) -> None:
    by_hour: dict[int, CallCounts] = defaultdict(CallCounts)
    for call in calls:
        by_hour[hour_of(call.at)].add(call)
    for hour, counts in by_hour.items():
        if rows := _hourly_counts(hour, ref):
            update(HourlyCounts, {"id": rows[0].pk}, counts=Counter(rows[0].counts) + counts.values)
        else:
            insert(HourlyCounts(hour=hour, model=ref, counts=counts.values))


def delete_expired() -> None:
    """Delete old counts and events, and the health of models that nobody calls any more."""
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)  # So there is work only once a day.
    deleting.delete(HourlyCounts.objects.filter(hour__lt=hour_of(midnight - KEEP_HOURS)))
    deleting.delete(StatusEvent.objects.filter(at__lt=midnight - KEEP_EVENTS))
    deleting.delete(ModelHealth.objects.filter(called_at__lt=midnight - KEEP_EVENTS))

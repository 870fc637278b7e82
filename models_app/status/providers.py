"""Say in a few words what state a provider is in."""

from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone
from django.utils.translation import gettext as _

from models_app.core import patterns
from models_app.models import ModelHealth, Provider, Route
from models_app.providers import builtin_provider, keys
from models_app.providers.error_messages import explain
from models_app.providers.targets import provider_unavailable_reason
from models_app.site_settings.current import site_settings

from .descriptions import cause

IN_USE_FOR = timedelta(days=7)


class ProviderState(NamedTuple):
    """A provider's state, as the admin shows it."""

    level: str  # This is "ok", "warning", "danger", or "" for a provider that is switched off.
    label: str
    detail: str = ""


def _is_in_use(health: ModelHealth) -> bool:
    """Return whether a model still matters. One that is hidden or given up would never answer again."""
    is_hidden = patterns.matches(site_settings().hidden_models, health.model)
    return not is_hidden and timezone.now() - health.called_at < IN_USE_FOR


def state_of(provider: Provider, failing: dict[str, ModelHealth]) -> ProviderState:
    """Return a provider's state, given the site's failing models. It is ready only if that has been shown."""
    reason = provider_unavailable_reason(provider)
    if reason == "disabled":
        return ProviderState("", _("Switched off"), _("No longer in capsite.yaml") if provider.left_the_file else "")
    if reason:
        return ProviderState("danger", _("Needs valid headers") if reason == "bad-headers" else _("Needs a valid key"))
    causes = [
        _("%(sentence)s (%(detail)s)") % {"sentence": route.model, "detail": cause(health.last_error)}
        for health in failing.values()
        if (route := Route.parse(health.model)).provider == provider.id and _is_in_use(health)
    ]
    if provider.list_error:
        causes.append(explain(provider.list_error))
    if causes:
        return ProviderState("danger", _("Failing"), " · ".join(causes))
    if not provider.listed_at and provider.id != builtin_provider.ID:
        return ProviderState("warning", _("Not tested yet"))
    if not keys.is_checked(provider):
        return ProviderState("warning", _("Key not checked"), _("Test the connection, or send a message to try it."))
    return ProviderState("ok", _("Ready"))

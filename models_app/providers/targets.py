"""Resolve a route to a target that can be called, or to the reason why it is unavailable."""

from dataclasses import dataclass, field, replace

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from models_app.access.policy import Policy, policy_of
from models_app.core.prepared import prepared
from models_app.core.refusal import Refusal
from models_app.models import Model, Provider, Route
from models_app.wire.errors import Code, ModelError
from models_app.wire.types import Endpoint, Facts, Request

from . import azure, builtin_provider
from .builtin.catalog import BuiltinModel
from .error_messages import advice
from .extra_headers import headers_of
from .facts import Fact, as_facts, has_expired, limits_of, sourced
from .keys import key_of, well_formed
from .presets import preset_of


@dataclass(frozen=True, slots=True)
class Target:
    """Everything that a call to a model needs, read from the database beforehand."""

    route: Route
    endpoint: Endpoint
    facts: Facts  # These shape the request.
    limits: Facts  # Pre-flight may refuse a request on these.
    builtin: BuiltinModel | None
    sources: dict[str, Fact] = field(default_factory=dict)  # These say where each fact came from.
    user_id: int | None = None  # Calls are made for this user. Probes and commands have none.
    policy: Policy = field(default_factory=Policy)  # These were the user's rules when the target was resolved.
    purpose: str = "probe"  # The ledger records what the calls are for, such as "answer" or "title".
    also_served_as: str = ""  # An admin has accepted these names in replies, one on each line.
    listing: str = ""  # This is the preset's kind of model list, such as "ollama".
    token_id: int | None = None  # A call through the gateway is made with this API token.
    token_limit: float | None = None  # This is that token's own monthly budget, in US dollars.
    omitted: str = ""  # The gateway left these hints out of the request.
    minimum_input: int = 0  # The provider's earlier counts show that a turn's input has at least this many tokens.

    def cap_output(self, request: Request) -> Request:
        """Return the request within an admin's output limit. Any other limit is the provider's own to enforce."""
        limit = self.sources.get("output_limit")
        if limit is None or limit.source != "override":
            return request
        return replace(request, max_tokens=min(request.max_tokens or limit.value, limit.value))

    def used_for(self, purpose: str) -> "Target":
        """Return the same target, for calls with another purpose."""
        return replace(self, purpose=purpose)


@prepared
def _stored_model(provider_id: str, model_id: str) -> QuerySet[Model]:
    return Model.objects.select_related("provider").filter(provider=provider_id, model_id=model_id)


def find_model(route: Route) -> Model | None:
    """Return the route's model, or None if its provider is gone.

    A provider may serve models that it does not list, so an unknown model gets an unsaved row.
    """
    if stored := _stored_model(route.provider, route.model):
        return stored[0]
    provider = Provider.objects.filter(pk=route.provider).first()
    return Model(provider=provider, model_id=route.model, listed=False) if provider else None


def provider_name(provider: Provider) -> str:
    """Return the name that people know the provider by."""
    return provider.name or (_("Built-in") if provider.id == builtin_provider.ID else provider.id)


def unavailable(reason: str, route: Route, model: Model | None) -> ModelError:
    """Return the error for a route that cannot be called. Of a deleted provider, only the ID is left to name."""
    provider = provider_name(model.provider) if model else route.provider
    return ModelError(Code.UNAVAILABLE, reason=reason, provider=provider, model=route.model)


def require_access(user_id: int, route: Route) -> None:
    """Refuse the choice of a model that the user may not use."""
    if reason := policy_of(user_id).denial_reason(route.ref):
        raise Refusal(Code.UNAVAILABLE, advice(unavailable(reason, route, None).dump()), 409)


def provider_unavailable_reason(provider: Provider) -> str:
    """Return the code of the reason why the provider cannot be called, or "". Its health plays no part."""
    if not provider.enabled:
        return "disabled"
    key = key_of(provider)
    if not key and preset_of(provider.preset).needs_key:
        return "no-key"
    if headers_of(provider) is None:
        return "bad-headers"
    return "" if well_formed(key) else "bad-key"


def unavailable_reason(model: Model | None) -> str:
    """Return the code of the reason why the model cannot be called, or "". See `error_messages.UNAVAILABLE`."""
    if model is None:
        return "deleted"
    if has_expired(model):
        return "expired"
    if model.provider_id == builtin_provider.ID and model.provider.enabled:
        if model.pk is None:
            return "no-such-builtin"
        return "no-extra" if builtin_provider.builtin_of(model) and not builtin_provider.installed() else ""
    return provider_unavailable_reason(model.provider)


def endpoint_of(provider: Provider, model_id: str = "") -> Endpoint:
    """Return where and how to call the provider, with its preset's values as defaults."""
    preset = preset_of(provider.preset)
    base_url = provider.base_url or preset.base_url
    query = ""
    if preset.listing == "azure":
        base_url, query = azure.locate(base_url, model_id)
    dialect = provider.dialect or preset.dialect
    return Endpoint(dialect, base_url, key_of(provider), preset.quirks, headers_of(provider) or {}, query)


def target_of(
    route: Route, model: Model | None = None, *, user_id: int | None = None, purpose: str = "probe"
) -> Target:
    """Return the route's target, or raise a `model-unavailable` error. Pass `model` if it is already loaded."""
    model = model or find_model(route)
    policy = policy_of(user_id)
    reason = policy.denial_reason(route.ref) or unavailable_reason(model)
    if reason or model is None:
        raise unavailable(reason, route, model)
    known = sourced(model)
    facts = as_facts(known)
    builtin = builtin_provider.builtin_of(model)
    if builtin and builtin.facts["kind"] == "chat" and (override := model.overrides.get("context_limit")):
        builtin = replace(builtin, facts=builtin.facts | {"context_limit": override["value"]})
    return Target(
        route=route,
        endpoint=endpoint_of(model.provider, model.model_id),
        facts=facts,
        limits=limits_of(model) if model.probed else facts,  # Only a probe can set the two apart.
        builtin=builtin,
        sources=known,
        user_id=user_id,
        policy=policy,
        purpose=purpose,
        also_served_as=model.also_served_as,
        listing=preset_of(model.provider.preset).listing,
    )

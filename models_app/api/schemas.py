"""Shapes that several calls share."""

from typing import Annotated, Literal, NotRequired

from ninja import Field, Schema
from typing_extensions import TypedDict

from models_app.capabilities.breaker import Health
from models_app.models import Route
from models_app.providers.explain import explain

Name = Annotated[str, Field(min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]+$")]
Approvals = Literal["manual", "delegated"]


class Choice(Schema):
    approvals: Approvals


class Ref(Schema):
    providerId: Name
    modelId: Name

    def route(self, effort: str | None = None) -> Route:
        return Route(self.providerId, self.modelId, effort)


class RouteOut(TypedDict):
    providerId: str
    modelId: str
    reasoningEffort: NotRequired[str]


def route_out(route: Route) -> RouteOut:
    out = RouteOut(providerId=route.provider, modelId=route.model)
    if route.effort:
        out["reasoningEffort"] = route.effort
    return out


class HealthOut(TypedDict):
    health: Literal["ok", "degraded"]
    degradedUntil: NotRequired[int]
    lastError: NotRequired[str]
    consecutiveFailures: NotRequired[int]


def health_out(health: Health) -> HealthOut:
    out = HealthOut(health="ok")
    if health.degraded_until is not None:
        out["health"], out["degradedUntil"] = "degraded", int(health.degraded_until * 1000)
    if health.last_error:
        out["lastError"], out["consecutiveFailures"] = explain(health.last_error), health.failures
    return out

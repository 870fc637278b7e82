from django.utils.translation import gettext_noop
from ninja import Body, Router
from typing_extensions import TypedDict

from models_app.capabilities import slots
from models_app.views.base import Request

from .schemas import HealthOut, Ref, RouteOut, health_out, route_out

router = Router()


class CapabilityOut(HealthOut):
    configured: bool


class Capabilities(TypedDict):
    capabilities: dict[str, CapabilityOut]


class DefaultModels(Capabilities):
    defaultModels: dict[str, RouteOut]


@router.get(
    "/users/me/default-models", response=DefaultModels, summary=gettext_noop("Read your slots and their health")
)
def read(request: Request) -> DefaultModels:
    found = slots.capabilities(request.user.pk)
    return {
        "defaultModels": {each.job.slot: route_out(each.route) for each in found if each.route},
        "capabilities": {each.job.slot: {"configured": each.configured, **health_out(each.health)} for each in found},
    }


@router.patch(
    "/users/me/default-models", response=DefaultModels, summary=gettext_noop("Set slots, or clear them with null")
)
def change(request: Request, refs: Body[dict[str, Ref | None]]) -> DefaultModels:
    slots.set_slots(request.user, {slot: ref.route() if ref else None for slot, ref in refs.items()})
    return read(request)


@router.post(
    "/users/me/default-models/{slot}/retry", response=Capabilities, summary=gettext_noop("Clear a slot's circuit")
)
def retry(request: Request, slot: str) -> Capabilities:
    slots.retry(request.user, slot)
    return {"capabilities": read(request)["capabilities"]}

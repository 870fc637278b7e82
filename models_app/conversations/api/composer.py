"""The API for instructions, planning and the state of the composer."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.utils.translation import gettext_noop
from ninja import Field, Router, Schema

from models_app.conversations import composer, route, store
from models_app.conversations.instructions import set_instructions
from models_app.conversations.overflow import WayOut
from models_app.conversations.schemas import FileOut
from models_app.models import Conversation
from models_app.turns import planning
from models_app.web.edit_conflicts import version_of
from models_app.web.requests import SignedInRequest
from models_app.web.schemas import NullIfEmpty

router = Router()


class ContextOut(Schema):
    tokens: int
    limit: int | None
    measured: bool


class QueuedPromptOut(Schema):
    text: str
    attachments: list[FileOut] = Field(validation_alias="files")


class WayOutOut(Schema):
    """Something that would make the next request fit."""

    kind: str
    label: str
    attachments: list[str]
    model: str | None

    @staticmethod
    def resolve_attachments(way: WayOut) -> list[str]:
        return [way.file_id] if way.file_id else list(way.file_ids)

    @staticmethod
    def resolve_model(way: WayOut) -> str | None:
        return way.model.ref if way.model else None


@dataclass
class Composer:
    conversation: Conversation
    state: composer.ComposerState


class ComposerOut(Schema):
    instructions: str = Field(validation_alias="conversation.instructions")
    instructionsVersion: str
    planning: bool = Field(validation_alias="conversation.planning")
    context: ContextOut = Field(validation_alias="state.meter")
    attachments: list[FileOut]
    unreadable: NullIfEmpty = Field(validation_alias="state.unreadable")
    overflow: NullIfEmpty = Field(validation_alias="state.overflow")
    waysOut: list[WayOutOut] = Field(validation_alias="state.ways_out")
    inParts: list[str] = Field(validation_alias="state.in_parts")
    probeWarning: NullIfEmpty = Field(validation_alias="state.probe_warning")
    projectWarning: NullIfEmpty = Field(validation_alias="state.project_warning")
    waiting: QueuedPromptOut | None = Field(validation_alias="state.queued")

    @staticmethod
    def resolve_instructionsVersion(source: Composer) -> str:
        return version_of(source.conversation.instructions)

    @staticmethod
    def resolve_attachments(source: Composer) -> list[dict[str, Any]]:
        return [file.part for file in source.state.files]


class ComposerIn(Schema):
    instructions: str | None = None
    instructionsVersion: str | None = None
    planning: bool | None = None


class InstructionsOut(Schema):
    text: str
    version: str


class InstructionsIn(Schema):
    text: str
    version: str | None = None


@router.get("/users/me/instructions", response=InstructionsOut, summary=gettext_noop("Read your personal instructions"))
def get_personal_instructions(request: SignedInRequest) -> InstructionsOut:
    return InstructionsOut(text=request.user.instructions, version=version_of(request.user.instructions))


@router.put("/users/me/instructions", response=InstructionsOut, summary=gettext_noop("Set your personal instructions"))
def set_personal_instructions(request: SignedInRequest, body: InstructionsIn) -> InstructionsOut:
    set_instructions(request.user, body.text, body.version)
    return get_personal_instructions(request)


@router.get(
    "/conversations/{id}/composer",
    response=ComposerOut,
    summary=gettext_noop("Read its instructions, context meter, unsent files and waiting message"),
)
def get_composer(request: SignedInRequest, id: UUID) -> Composer:
    conversation = store.get_owned(request.user, id)
    return Composer(conversation, composer.read(conversation, route.resolve(conversation).target))


@router.patch(
    "/conversations/{id}/composer",
    response=ComposerOut,
    summary=gettext_noop("Set its instructions, or switch planning on or off"),
)
def set_composer(request: SignedInRequest, id: UUID, body: ComposerIn) -> Composer:
    conversation = store.get_owned(request.user, id)
    if body.instructions is not None:
        set_instructions(conversation, body.instructions, body.instructionsVersion)
    if body.planning is not None:
        planning.set_planning(conversation, body.planning)
    return get_composer(request, id)


@router.post(
    "/conversations/{id}/reserve", response={204: None}, summary=gettext_noop("Keep “New chat” from reusing it")
)
def reserve_conversation(request: SignedInRequest, id: UUID) -> None:
    store.reserve(store.get_owned(request.user, id))

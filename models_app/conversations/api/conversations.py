"""The API that lists, creates, reads, renames, pins, archives and deletes conversations."""

from typing import Any
from uuid import UUID

from django.utils.translation import gettext_noop
from ninja import Field, Router, Schema

from models_app.approvals import access
from models_app.approvals.schemas import Approvals, ApprovalsIn
from models_app.conversations import branches, store
from models_app.conversations.new_chat import remembered_toolboxes
from models_app.conversations.schemas import MessageOut
from models_app.models import Conversation, Message
from models_app.projects import store as projects
from models_app.web.requests import SignedInRequest
from models_app.web.schemas import Timestamp

router = Router()


class ConversationSummaryOut(Schema):
    id: UUID
    title: str
    updatedAt: Timestamp = Field(validation_alias="updated_at")
    pinned: bool
    archived: bool
    projectId: UUID | None = Field(validation_alias="project_id")


class ConversationOut(ConversationSummaryOut):
    approvals: Approvals
    messages: list[MessageOut]
    comparison: list[int]

    @staticmethod
    def resolve_approvals(conversation: Conversation) -> Approvals:
        return "delegated" if access.access_of(access.run_of(conversation)).delegated else "manual"

    @staticmethod
    def resolve_messages(conversation: Conversation) -> list[Message]:
        return branches.current_branch(conversation)


class ConversationPageOut(Schema):
    conversations: list[ConversationSummaryOut]
    next: str | None


class NewConversationOut(Schema):
    id: UUID


class TitleIn(Schema):
    title: str


@router.get(
    "/conversations", response=ConversationPageOut, summary=gettext_noop("List up to 100 conversations, newest first")
)
def list_conversations(
    request: SignedInRequest, after: str = "", archived: bool = False, project: UUID | None = None
) -> dict[str, Any]:
    within = projects.get_readable(request.user.pk, project) if project else None
    rows, next_cursor = store.page(request.user, after, 100, archived=archived, project=within)
    return {"conversations": rows, "next": next_cursor}


@router.post("/conversations", response=NewConversationOut, summary=gettext_noop("Start a conversation"))
def create_conversation(request: SignedInRequest, lastTools: bool = False) -> Conversation:
    return request.user.conversations.create(toolboxes=remembered_toolboxes(request.user) if lastTools else [])


@router.get("/conversations/{id}", response=ConversationOut, summary=gettext_noop("Read a conversation"))
def get_conversation(request: SignedInRequest, id: UUID) -> Conversation:
    return store.get_owned(request.user, id)


@router.patch("/conversations/{id}", response=ConversationSummaryOut, summary=gettext_noop("Rename a conversation"))
def rename_conversation(request: SignedInRequest, id: UUID, body: TitleIn) -> Conversation:
    conversation = store.get_owned(request.user, id)
    store.rename(conversation, body.title)
    return conversation


@router.delete("/conversations/{id}", response={204: None}, summary=gettext_noop("Delete a conversation"))
def delete_conversation(request: SignedInRequest, id: UUID) -> None:
    store.delete(store.get_owned(request.user, id))


@router.put(
    "/conversations/{id}/approvals",
    response=ConversationOut,
    summary=gettext_noop("Keep its approvals manual, or let it follow your decision model"),
)
def set_approvals(request: SignedInRequest, id: UUID, body: ApprovalsIn) -> Conversation:
    access.set_manual(store.get_owned(request.user, id), body.approvals == "manual")
    return get_conversation(request, id)


class PlaceIn(Schema):
    place: store.Place


@router.put("/conversations/{id}/place", response={204: None}, summary=gettext_noop("Pin, archive or restore it"))
def place_conversation(request: SignedInRequest, id: UUID, body: PlaceIn) -> None:
    store.place(store.get_owned(request.user, id), body.place)

from uuid import UUID

from django.utils.translation import gettext_noop
from ninja import Router, Schema, Status
from typing_extensions import TypedDict

from models_app.assistant import conversations, search
from models_app.views.base import Request

router = Router()


class ChatMatch(TypedDict):
    id: UUID
    title: str
    archived: bool
    messageId: int | None
    snippet: str


class ChatMatches(TypedDict):
    results: list[ChatMatch]


class Placing(Schema):
    place: conversations.Place


@router.get("/search", response=ChatMatches, summary=gettext_noop("Search conversations"))
def search_conversations(request: Request, q: str = "") -> ChatMatches:
    results = [
        ChatMatch(
            id=each.conversation.id,
            title=each.conversation.title,
            archived=each.conversation.archived,
            messageId=each.message_id,
            snippet="".join(piece.text for piece in each.snippet),
        )
        for each in search.find(request.user.pk, q)
    ]
    return {"results": results}


@router.put("/conversations/{id}/place", response={204: None}, summary=gettext_noop("Pin, archive or restore it"))
def place_conversation(request: Request, id: UUID, placing: Placing) -> Status[None]:
    conversations.place(conversations.owned(request.user, id), placing.place)
    return Status(204, None)

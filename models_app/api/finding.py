from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from ninja import Router, Schema, Status
from typing_extensions import TypedDict

from models_app.assistant import conversations, search
from models_app.assistant.moving import importing
from models_app.assistant.moving.problems import in_words
from models_app.models import Move
from models_app.refusal import Refusal
from models_app.views import moving
from models_app.views.base import Request
from models_app.views.notes.transfer import uploads

from .conversations import Problem

router = Router()


class ChatMatch(TypedDict):
    id: UUID
    title: str
    archived: bool
    messageId: int | None
    snippet: str


class ChatMatches(TypedDict):
    results: list[ChatMatch]


class MoveOut(TypedDict):
    status: str
    stage: str
    percent: int
    counts: dict[str, int]
    error: Problem | None


def move_out(move: Move) -> MoveOut:
    error = Problem(code=move.problem["code"], message=in_words(move.problem)) if move.problem else None
    counts = dict.fromkeys(["added", "grown", "unchanged", "notes", "accounts"], 0) | move.counts
    return {"status": move.status, "stage": move.stage, "percent": move.percent, "counts": counts, "error": error}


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


@router.get("/conversations/{id}/export.md", summary=gettext_noop("Download a conversation as Markdown"))
def export_conversation(request: Request, id: UUID) -> HttpResponse:
    return moving.export_one(request, id)


@router.get("/export", summary=gettext_noop("Download all your data as JSON"))
def export_data(request: Request) -> StreamingHttpResponse:
    return moving.export_all(request)


@router.post(
    "/import", response={202: MoveOut}, summary=gettext_noop("Import the exports in the multipart field “files”")
)
def import_data(request: Request) -> Status[MoveOut]:
    return Status(202, move_out(importing.start(request.user.pk, uploads(request))))


@router.get("/import", response=MoveOut, summary=gettext_noop("Read an import's progress"))
def read_move(request: Request) -> MoveOut:
    if move := importing.latest(request.user.pk):
        return move_out(move)
    raise Refusal("not-found", _("There is no such import. Only the latest one is kept."), 404)

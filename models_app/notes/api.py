"""The API for notes."""

import json
from collections.abc import AsyncIterator
from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from django.utils.translation import gettext_noop
from ninja import Field, Router, Schema

from models_app.models import Note
from models_app.projects import store as projects
from models_app.providers.error_messages import explain
from models_app.web.requests import SignedInRequest
from models_app.web.schemas import Timestamp

from . import editing, search, summaries

router = Router()


class NoteSummaryOut(Schema):
    id: int
    title: str
    version: int
    projectId: UUID | None = Field(validation_alias="project_id")
    plainText: bool = Field(validation_alias="plain_text")
    summary: str
    summaryError: str | None
    createdAt: Timestamp = Field(validation_alias="created_at")
    updatedAt: Timestamp = Field(validation_alias="updated_at")

    @staticmethod
    def resolve_summaryError(note: Note, context: dict[str, Any]) -> str | None:
        is_own = note.user_id == context["request"].user.pk  # The error may quote the owner's provider.
        return explain(note.summary_error) if note.summary_error and is_own else None


class NoteOut(NoteSummaryOut):
    body: str


class NotePageOut(Schema):
    notes: list[NoteSummaryOut]
    next: str | None


class NoteMatchOut(Schema):
    id: int
    title: str
    snippet: str
    url: str


class NoteSearchOut(Schema):
    results: list[NoteMatchOut]
    keywordMatch: bool = Field(validation_alias="keyword_match")
    stages: dict[str, search.Stage]


class NoteIn(Schema):
    title: str = ""
    body: str = ""
    plainText: bool = False
    projectId: UUID | None = None


class NoteUpdateIn(Schema):
    version: int
    title: str | None = None
    body: str | None = None
    plainText: bool | None = None


@router.get("/notes", response=NotePageOut, summary=gettext_noop("List up to 100 notes, the last changed first"))
def list_notes(request: SignedInRequest, after: str = "", project: UUID | None = None) -> dict[str, Any]:
    user_id = request.user.pk
    notes, next_cursor = editing.recent(
        user_id, after, 100, projects.get_readable(user_id, project) if project else None
    )
    return {"notes": notes, "next": next_cursor}


@router.post("/notes", response=NoteOut, summary=gettext_noop("Create a note"))
def create_note(request: SignedInRequest, note: NoteIn) -> Note:
    project = projects.get_owned(request.user.pk, note.projectId) if note.projectId else None
    return editing.create(request.user.pk, note.title, note.body, note.plainText, project)


@router.get("/notes/search", response=NoteSearchOut, summary=gettext_noop("Search notes"))
def search_notes(request: SignedInRequest, q: str = "", project: UUID | None = None) -> StreamingHttpResponse:
    user_id = request.user.pk
    started_search = search.begin(user_id, q, projects.get_readable(user_id, project) if project else None)

    async def body() -> AsyncIterator[str]:
        """Yield the whole reply. It is streamed so that no thread waits for a model."""
        yield json.dumps(NoteSearchOut.from_orm(await started_search.finish()).model_dump())

    return StreamingHttpResponse(body(), content_type="application/json")


@router.get("/notes/{id}", response=NoteOut, summary=gettext_noop("Read a note"))
def get_note(request: SignedInRequest, id: int) -> Note:
    return editing.get_readable(request.user.pk, id)


@router.patch("/notes/{id}", response=NoteOut, summary=gettext_noop("Change a note, if it is still at this version"))
def update_note(request: SignedInRequest, id: int, change: NoteUpdateIn) -> Note:
    return editing.update(request.user.pk, id, change.version, change.title, change.body, change.plainText)


@router.delete("/notes/{id}", response={204: None}, summary=gettext_noop("Delete a note"))
def delete_note(request: SignedInRequest, id: int, version: int | None = None) -> None:
    editing.delete(request.user.pk, id, version)


@router.post(
    "/notes/{id}/summary", response={202: None}, summary=gettext_noop("Have the utility model summarize a note")
)
def summarize_note(request: SignedInRequest, id: int) -> None:
    summaries.request(editing.get_owned(request.user.pk, id))

"""The API for projects. The calls for notes and conversations list and search what is in one."""

from typing import Any
from uuid import UUID

from django.utils.translation import gettext_noop
from ninja import Field, Router, Schema

from models_app.conversations import store as conversations
from models_app.models import Conversation, Project
from models_app.notes import editing
from models_app.web.requests import SignedInRequest
from models_app.web.schemas import Timestamp

from . import chats, sharing, store

router = Router()


class ProjectOut(Schema):
    id: UUID
    name: str
    owner: str = Field(validation_alias="user.username")
    instructions: str
    toolboxes: list[str]
    version: str
    createdAt: Timestamp = Field(validation_alias="created_at")

    @staticmethod
    def resolve_version(project: Project) -> str:
        return store.version_of(project)


class ProjectListOut(Schema):
    projects: list[ProjectOut]


class ProjectIn(Schema):
    name: str
    instructions: str = ""
    toolboxes: list[str] = []


class ProjectUpdateIn(Schema):
    name: str | None = None
    instructions: str | None = None
    toolboxes: list[str] | None = None
    version: str | None = None


class ProjectShare(Schema):
    group: str
    shared: bool


class ProjectShareListOut(Schema):
    shares: list[ProjectShare]


class ProjectChatOut(Schema):
    id: UUID


class MoveIn(Schema):
    projectId: UUID | None


@router.get("/projects", response=ProjectListOut, summary=gettext_noop("List your projects, and those shared with you"))
def list_projects(request: SignedInRequest) -> dict[str, Any]:
    return {"projects": store.listing(request.user.pk)}


@router.post("/projects", response=ProjectOut, summary=gettext_noop("Create a project"))
def create_project(request: SignedInRequest, body: ProjectIn) -> Project:
    return store.save(Project(user=request.user), body.name, body.instructions, body.toolboxes)


@router.get("/projects/{id}", response=ProjectOut, summary=gettext_noop("Read a project"))
def get_project(request: SignedInRequest, id: UUID) -> Project:
    return store.get_readable(request.user.pk, id)


@router.patch("/projects/{id}", response=ProjectOut, summary=gettext_noop("Change its name, instructions or tools"))
def update_project(request: SignedInRequest, id: UUID, body: ProjectUpdateIn) -> Project:
    return store.save(store.get_owned(request.user.pk, id), body.name, body.instructions, body.toolboxes, body.version)


@router.delete(
    "/projects/{id}",
    response={204: None},
    summary=gettext_noop("Delete a project, and keep or delete your chats and notes in it"),
)
def delete_project(request: SignedInRequest, id: UUID, chats: store.KeepOrDelete, notes: store.KeepOrDelete) -> None:
    store.delete(store.get_owned(request.user.pk, id), chats, notes)


@router.get(
    "/projects/{id}/shares",
    response=ProjectShareListOut,
    summary=gettext_noop("List the groups that it is shared with, or can be"),
)
def list_project_shares(request: SignedInRequest, id: UUID) -> dict[str, Any]:
    return {"shares": sharing.listing(store.get_owned(request.user.pk, id))}


@router.put(
    "/projects/{id}/shares", response=ProjectShareListOut, summary=gettext_noop("Share it with a group, or end a share")
)
def share_project(request: SignedInRequest, id: UUID, body: ProjectShare) -> dict[str, Any]:
    sharing.share(store.get_owned(request.user.pk, id), body.group, body.shared)
    return list_project_shares(request, id)


@router.post(
    "/projects/{id}/conversations", response=ProjectChatOut, summary=gettext_noop("Start a conversation in a project")
)
def create_project_conversation(request: SignedInRequest, id: UUID) -> Conversation:
    project = store.get_readable(request.user.pk, id)
    toolbox_ids = chats.starting_toolbox_ids(request.user.pk, project)
    return request.user.conversations.create(project_id=project.pk, toolboxes=toolbox_ids)


@router.put(
    "/conversations/{id}/project", response={204: None}, summary=gettext_noop("Move it into a project, or out of one")
)
def move_conversation(request: SignedInRequest, id: UUID, body: MoveIn) -> None:
    conversation = conversations.get_owned(request.user, id)
    chats.move(conversation, store.get_readable(request.user.pk, body.projectId) if body.projectId else None)


@router.put("/notes/{id}/project", response={204: None}, summary=gettext_noop("Move it into a project, or out of one"))
def move_note(request: SignedInRequest, id: int, body: MoveIn) -> None:
    note = editing.get_owned(request.user.pk, id)
    store.move_note(note, store.get_owned(request.user.pk, body.projectId) if body.projectId else None)

"""Start a chat in a project, move one in or out, and group chats under their projects."""

from typing import NamedTuple
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce, JSONObject

from models_app.core.prepared import prepared
from models_app.models import Conversation, Project
from models_app.site_settings import cache
from models_app.tools import toolboxes

from . import store

SIDEBAR_PROJECTS = 8
SIDEBAR_CHATS = 3
_CHAT_COLUMNS = [f"chat_{index}" for index in range(SIDEBAR_CHATS + 1)]  # One extra shows whether there are more.


class SidebarGroup(NamedTuple):
    """A project in the sidebar, with the user's latest chats in it."""

    project: Project
    chats: list[Conversation]
    has_more: bool


def starting_toolboxes(user_id: int, project: Project) -> list[toolboxes.Toolbox]:
    """List the project's toolboxes that this user's new chats start with.

    A member gets those that they may use, but never their own notes: someone else wrote the instructions.
    """
    listed = toolboxes.listing(Conversation(user_id=user_id, toolboxes=project.toolboxes))
    chosen = [toolbox for toolbox in listed if toolbox.on]
    if user_id == project.user_id:
        return chosen
    return [toolbox for toolbox in chosen if toolbox.available and toolbox.id != toolboxes.NOTES]


def starting_toolbox_ids(user_id: int, project: Project) -> list[str]:
    """Return `starting_toolboxes` as a chat stores them."""
    return sorted(toolbox.id for toolbox in starting_toolboxes(user_id, project))


def move(conversation: Conversation, project: Project | None) -> None:
    """Put a chat in a project, or with None take it out.

    Its tools stay as they are, except that the user's notes go off when someone else wrote the instructions.
    """
    joins_as_member = project and project.user_id != conversation.user_id and project.pk != conversation.project_id
    conversation.project_id = project.pk if project else None
    if joins_as_member and toolboxes.NOTES in conversation.toolboxes:
        toolboxes.switch(conversation, toolboxes.NOTES, on=False)
    conversation.save(update_fields=["project_id"])
    store.announce([conversation.user_id])


def has_projects(user_id: int) -> bool:
    """Return whether the sidebar need look for projects. This is cached, and so must never decide who has access."""
    cached = cache.values()
    if (Project, user_id) not in cached:
        cached[Project, user_id] = Project.open_to(user_id).exists()
    return bool(cached[Project, user_id])


def sidebar_groups(user_id: int) -> list[SidebarGroup]:
    """Return the projects that the user last chatted in, or that are newest. Pinned chats have a group of their own."""
    groups = []
    for project in _latest_projects(user_id):
        rows = filter(None, (getattr(project, column) for column in _CHAT_COLUMNS))
        chats = [Conversation(id=UUID(row["id"]), title=row["title"]) for row in rows]
        groups.append(SidebarGroup(project, chats[:SIDEBAR_CHATS], len(chats) > SIDEBAR_CHATS))
    return groups


@prepared
def _latest_projects(user_id: int) -> QuerySet[Project]:
    """Select the sidebar's projects. Each has its latest chats in `_CHAT_COLUMNS`, which saves every page a query."""
    chats = Conversation.objects.filter(user=user_id, project_id=OuterRef("pk"), archived=False, leaf_id__isnull=False)
    chats = chats.order_by("-updated_at", "-id")
    rows = chats.filter(pinned=False).values(row=JSONObject(id="id", title="title"))
    columns = {column: Subquery(rows[index : index + 1]) for index, column in enumerate(_CHAT_COLUMNS)}
    last_used = Coalesce(Subquery(chats.values("updated_at")[:1]), "created_at")
    return Project.open_to(user_id).only("name").annotate(**columns).order_by(last_used.desc())[:SIDEBAR_PROJECTS]

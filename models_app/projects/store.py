"""Look up, create, change and delete projects, and move notes in and out of them."""

import json
from contextlib import suppress
from copy import copy
from typing import Literal
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower
from django.utils.translation import gettext as _

from models_app.conversations.instructions import clean_instructions
from models_app.core import events
from models_app.core.events import Event
from models_app.core.refusal import Refusal
from models_app.models import Conversation, Import, Message, Note, Project, User
from models_app.notes import editing
from models_app.storage import deleting
from models_app.tools import sessions, toolboxes
from models_app.web import edit_conflicts
from models_app.wire.values import storable

MAX_NAME = 100

KeepOrDelete = Literal["keep", "delete"]


def get_readable(user_id: int, project_id: UUID | str) -> Project:
    """Return a project that the user owns or is a member of, or refuse with a 404."""
    with suppress(ValidationError):  # An ID from a query string may be malformed.
        if project := Project.open_to(user_id).select_related("user").filter(pk=project_id).first():
            return project
    raise Refusal("not-found", _("This project does not exist, or is no longer shared with you."), 404)


def get_owned(user_id: int, project_id: UUID | str) -> Project:
    """Return a project that the user may change. Refuse a member with a 403, and anyone else with a 404."""
    project = get_readable(user_id, project_id)
    if project.user_id != user_id:
        message = _("Only its owner, %(owner)s, can change this project.")
        raise Refusal("not-owner", message % {"owner": project.user.username}, 403)
    return project


def listing(user_id: int) -> QuerySet[Project]:
    """Return the projects that the user can open, by name."""
    return Project.open_to(user_id).select_related("user").order_by(Lower("name"), "created_at")


def clean_name(name: str) -> str:
    """Return a project's name as it is stored, or refuse it."""
    name = " ".join(storable(name).split())
    if not 0 < len(name) <= MAX_NAME:
        raise Refusal("bad-name", _("A name has between 1 and %(limit)d characters.") % {"limit": MAX_NAME})
    return name


def available_toolboxes(project: Project) -> list[toolboxes.Toolbox]:
    """List the toolboxes that the owner can choose from, with the project's switched on."""
    return toolboxes.listing(Conversation(user_id=project.user_id, toolboxes=project.toolboxes))


def save(
    project: Project,
    name: str | None = None,
    instructions: str | None = None,
    toolbox_ids: list[str] | None = None,
    version: str | None = None,
) -> Project:
    """Save a new project, or those settings that are not None. With `version`, refuse if any have changed since."""
    changes: dict[str, object] = {}
    if name is not None:
        changes["name"] = clean_name(name)
    if instructions is not None:
        changes["instructions"] = clean_instructions(instructions)
    if toolbox_ids is not None:
        if not set(toolbox_ids) <= {toolbox.id for toolbox in available_toolboxes(project)}:
            raise Refusal("not-found", _("There is no such tool server, or you may not use it. Ask an admin."), 404)
        changes["toolboxes"] = sorted(set(toolbox_ids))
    is_new = project._state.adding
    with transaction.atomic():
        if not is_new:
            Project.objects.select_for_update().filter(pk=project.pk).first()  # Other saves now wait for this one.
            project = get_owned(project.user_id, project.pk)
        saved = copy(project)
        for field, value in changes.items():
            setattr(project, field, value)
        if not is_new and edit_conflicts.is_conflict(version, version_of(saved), version_of(project)):
            raise edit_conflicts.EditConflict(_describe(saved), version_of(saved))
        project.save(update_fields=None if is_new else changes)
    announce(_readers(project))
    return project


def version_of(project: Project) -> str:
    """Return the checksum of a project's settings."""
    return edit_conflicts.version_of(json.dumps([project.name, project.instructions, sorted(project.toolboxes)]))


def _describe(project: Project) -> str:
    """Return a project's settings as one text, for a conflict to show."""
    tools = " · ".join(toolbox.name for toolbox in available_toolboxes(project) if toolbox.on)
    return "\n\n".join(filter(None, [project.name, project.instructions, tools]))


def move_note(note: Note, project: Project | None) -> None:
    """Make a note one of a project's documents, or with None an ordinary note. Both must have the same owner."""
    note.project = project
    note.save(update_fields=["project"])
    editing.announce(note.user_id)
    announce([note.user_id])


def own_chats(project: Project) -> QuerySet[Conversation]:
    """Return the owner's chats in the project. The members' are out of the owner's reach."""
    return Conversation.objects.filter(user=project.user_id, project_id=project.pk)


def delete(project: Project, chats: KeepOrDelete, notes: KeepOrDelete) -> None:
    """Delete a project, and keep or delete the owner's chats and notes in it. Members always keep their chats."""
    end_shares(project)  # Access ends first, because deleting many notes takes a while.
    Import.objects.filter(project=project).delete()  # This stops an upload that is still adding documents.
    if notes == "delete":
        editing.delete_all_in(project)
    if chats == "delete":
        running = list(own_chats(project).filter(messages__status=Message.Status.RUNNING).values_list("pk", flat=True))
        deleting.delete(own_chats(project))
        sessions.review(project.user_id)
        for conversation_id in running:
            events.publish(events.conversation(conversation_id), Event.STOP)
    own_chats(project).update(project_id=None)
    deleting.delete(Project.objects.filter(pk=project.pk))
    announce([project.user_id])
    for event in (Event.NOTES, Event.THREAD):
        events.publish(events.user(project.user_id), event)
    deleting.sweep()


def end_shares(project: Project) -> None:
    """Take the project away from all its members."""
    user_ids = _readers(project)
    project.groups.clear()
    announce(user_ids)


def _readers(project: Project) -> list[int]:
    """Return the IDs of the project's owner and members."""
    people = User.objects.filter(Q(pk=project.user_id) | Q(groups__projects=project))
    return list(people.values_list("pk", flat=True).distinct())


def announce(user_ids: list[int]) -> None:
    """Have these people's open tabs refresh their sidebar and their composer."""
    for user_id in user_ids:
        for event in (Event.CONVERSATIONS, Event.COMPOSER):
            events.publish(events.user(user_id), event)

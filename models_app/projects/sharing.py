"""Share a project with groups, or hand it over. `Project.open_to` works out who can open it, on every read."""

from functools import partial
from typing import NamedTuple

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from models_app.core.refusal import Refusal
from models_app.models import Import, Project, User
from models_app.notes import editing
from models_app.tools import toolboxes
from models_app.wire.values import storable

from . import store


class Share(NamedTuple):
    """A group that the owner can share a project with, and whether they have."""

    group: str
    shared: bool


def _groups(project: Project) -> QuerySet[Group]:
    """Return the owner's groups, or all for an admin. A group that they have left stays until its share is ended."""
    if project.user.is_superuser:
        return Group.objects.all()
    return Group.objects.filter(Q(user=project.user_id) | Q(projects=project)).distinct()


def listing(project: Project) -> list[Share]:
    """List the groups that the project is shared with, or can be."""
    shared = set(project.groups.values_list("name", flat=True))
    return [Share(group.name, group.name in shared) for group in _groups(project).order_by("name")]


def share(project: Project, group_name: str, shared: bool) -> None:
    """Share the project with a group, or end that share."""
    group = _groups(project).filter(name=storable(group_name)).first()
    if group is None:
        raise Refusal("not-found", _("There is no such group, or you are not in it. Ask an admin."), 404)
    if shared:
        project.groups.add(group)
    else:
        project.groups.remove(group)
    store.announce([project.user_id, *group.user_set.values_list("pk", flat=True)])


def shared_projects() -> QuerySet[Project]:
    """Return every project that is shared with a group."""
    return Project.objects.filter(pk__in=Project.groups.through.objects.values("project"))


@transaction.atomic
def hand_over(project: Project, owner: User) -> None:
    """Give a project and its documents to another owner. Chats stay with the people who wrote them.

    "Your notes" goes off for both owners, so that neither's instructions reach the other's private notes.
    """
    transaction.on_commit(partial(store.announce, [project.user_id, owner.pk]))
    Import.objects.filter(project=project).delete()  # This stops an upload that is still adding documents.
    editing.give_all_in(project, owner.pk)
    for chat in store.own_chats(project).only("user", "project_id", "toolboxes"):
        if toolboxes.NOTES in chat.toolboxes:
            toolboxes.switch(chat, toolboxes.NOTES, on=False)
    project.user = owner
    project.toolboxes = [toolbox_id for toolbox_id in project.toolboxes if toolbox_id != toolboxes.NOTES]
    project.save(update_fields=["user", "toolboxes"])

"""Look up, list, rename, pin, archive and delete conversations."""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from models_app.core import events
from models_app.core.events import Event
from models_app.core.pagination import Page, paginate
from models_app.core.prepared import prepared, update
from models_app.core.refusal import Refusal
from models_app.models import Conversation, Project, User
from models_app.storage import deleting
from models_app.tools import sessions

from . import search

MAX_TITLE = 200

Place = Literal["listed", "pinned", "archived"]


@prepared
def _owned(user_id: int, conversation_id: UUID) -> QuerySet[Conversation]:
    return Conversation.objects.filter(pk=conversation_id, user=user_id).select_related("run")


def find_owned(user_id: int, conversation_id: UUID) -> Conversation | None:
    """Return the user's conversation, or None if there is none."""
    return next(iter(_owned(user_id, conversation_id)), None)


def get_owned(user: User, conversation_id: UUID) -> Conversation:
    """Return the user's conversation, or refuse with a 404."""
    if conversation := find_owned(user.pk, conversation_id):
        conversation.user = user
        return conversation
    raise Refusal("not-found", _("This conversation does not exist. It may have been deleted."), 404)


def blank(user: User, project_id: UUID | None = None, toolboxes: Sequence[str] = ()) -> Conversation:
    """Return a conversation for "New chat". An earlier one is reused if nothing has been set or typed in it."""
    start = {"project_id": project_id, "toolboxes": [*toolboxes]}
    untouched = user.conversations.filter(
        **start,
        reusable=True,
        leaf_id=None,
        title="",
        picked_route__isnull=True,
        instructions="",
        planning=False,
        pinned=False,
        archived=False,
        attachments=None,
    )
    return untouched.exclude(run__manual=True).first() or user.conversations.create(reusable=True, **start)


def reserve(conversation: Conversation) -> None:
    """Keep "New chat" from reusing a conversation. Drafts stay in the browser, so it has to report one."""
    if conversation.reusable:
        conversation.reusable = False
        update(Conversation, {"id": conversation.pk}, reusable=False)


def page(
    user: User,
    after: str,
    count: int,
    *,
    archived: bool = False,
    project: Project | None = None,
    ungrouped: bool = False,
) -> Page[Conversation]:
    """Return one page of conversations, or of those in one project: the pinned first, and then the newest.

    `ungrouped` leaves out those that the sidebar lists under their projects.
    """
    # With `archived=False`, SQLite would not use the index.
    rows = Conversation.objects.filter(user=user, archived__in=[archived], leaf_id__isnull=False)
    if project:
        rows = rows.filter(project_id=project.pk)
    if ungrouped:
        rows = rows.filter(Q(pinned=True) | ~Q(project_id__in=Project.open_to(user.pk).values("pk")))
    rows = rows.only("title", "project_id", "pinned", "archived", "updated_at")
    return paginate(rows, ["pinned", "updated_at", "id"], after, count)


@prepared
def _newest_unpinned(user_id: int) -> QuerySet[Conversation, tuple[UUID]]:
    rows = Conversation.objects.filter(user=user_id, archived__in=[False], pinned__in=[False], leaf_id__isnull=False)
    return rows.order_by("-updated_at", "-id").values_list("id")[:1]


def heads_the_list(conversation: Conversation) -> bool:
    """Return whether the conversation is the first of the recent ones, so that a new message moves it nowhere."""
    may_be_first = conversation.leaf_id and not conversation.project_id
    return bool(may_be_first) and _newest_unpinned(conversation.user_id) == [(conversation.pk,)]


def place(conversation: Conversation, where: Place) -> None:
    """Pin or archive the conversation, or put it back in the ordinary list."""
    conversation.pinned = where == "pinned"
    conversation.archived = where == "archived"
    conversation.save(update_fields=["pinned", "archived"])
    events.publish(events.user(conversation.user_id), Event.CONVERSATIONS)


def rename(conversation: Conversation, title: str) -> None:
    conversation.title = " ".join(title.replace("\0", " ").split())
    if not 0 < len(conversation.title) <= MAX_TITLE:
        raise Refusal("bad-title", _("A title has between 1 and %(limit)d characters.") % {"limit": MAX_TITLE})
    conversation.save(update_fields=["title"])
    search.index_title(conversation)
    events.publish(events.user(conversation.user_id), Event.CONVERSATIONS)


def delete(conversation: Conversation) -> None:
    """Delete the conversation for good, and stop its running answer."""
    topic = events.conversation(conversation.id)
    deleting.delete(Conversation.objects.filter(pk=conversation.pk))
    events.publish(topic, Event.STOP)
    events.publish(topic, Event.THREAD)
    events.publish(events.user(conversation.user_id), Event.CONVERSATIONS)
    sessions.review(conversation.user_id)
    deleting.sweep()


def turn_running() -> Refusal:
    """Return the refusal for an action that must wait until the running answer has ended."""
    return Refusal("turn-running", _("An answer is still being written. Wait for it, or stop it first."), 409)


def notify_composer(conversation: Conversation) -> None:
    """Tell the conversation's open tabs to refresh their composer."""
    events.publish(events.conversation(conversation.id), Event.COMPOSER)

"""The tree of a conversation's messages, and which branch of it is shown."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from models_app.core import events
from models_app.core.events import Event
from models_app.core.prepared import prepared, update
from models_app.core.refusal import Refusal
from models_app.models import Conversation, Message

from . import store

CONTEXT_FIELDS = ("role", "status", "parts")  # These fields of a message say what is in a model's context.


def get_message(conversation: Conversation, message_id: int) -> Message:
    """Return the conversation's message, or refuse with a 404."""
    if message := conversation.messages.filter(pk=message_id).first():
        return message
    raise Refusal("not-found", _("This conversation has no such message. Reload the page."), 404)


def show(conversation: Conversation, message_id: int) -> None:
    """Switch to the newest branch that goes through this message. That ends any comparison."""
    descendants = {get_message(conversation, message_id).pk}
    for pk, parent in sorted(parents(conversation).items()):
        if parent in descendants:
            descendants.add(pk)
    move_leaf(conversation, max(descendants))


def move_leaf(conversation: Conversation, leaf_id: int, compared_id: int | None = None) -> None:
    """Show the branch that ends in this message, with `compared_id` beside it. Refuse while an answer is running."""
    running = conversation.messages.filter(status=Message.Status.RUNNING)
    if running.exists() or not update_if_unchanged(conversation, leaf_id=leaf_id, compared_id=compared_id):
        raise store.turn_running()
    events.publish(events.conversation(conversation.id), Event.THREAD)
    if compared_id or conversation.compared_id:
        store.notify_composer(conversation)
    conversation.leaf_id = leaf_id
    conversation.compared_id = compared_id


def update_if_unchanged(conversation: Conversation, **changes: Any) -> bool:
    """Store the changes, or return False if another request has changed what is shown since it was read."""
    shown = {"id": conversation.pk, "leaf_id": conversation.leaf_id, "compared_id": conversation.compared_id}
    return bool(update(Conversation, shown, **changes))


def versions_of(message: Message) -> QuerySet[Message]:
    """Select the message and its other versions, oldest first."""
    return Message.objects.filter(conversation=message.conversation_id, parent=message.parent_id).order_by("pk")


def children(tree: dict[int, int | None]) -> dict[int | None, list[int]]:
    """Map each message's ID to the IDs of its children, oldest first. Children are versions of the next message."""
    by_parent: dict[int | None, list[int]] = {}
    for pk in sorted(tree):
        by_parent.setdefault(tree[pk], []).append(pk)
    return by_parent


def parents(conversation: Conversation) -> dict[int, int | None]:
    """Map the ID of each message to the ID of its parent."""
    return dict(_parents(conversation.pk))


@prepared
def _parents(conversation_id: UUID) -> QuerySet[Message, tuple[int, int | None]]:
    return Message.objects.filter(conversation=conversation_id).values_list("id", "parent")


@prepared
def messages_by_id(ids: list[int]) -> QuerySet[Message]:
    """Return these messages, oldest first. The IDs must be known to belong to the user's conversation."""
    return Message.objects.filter(pk__in=ids).order_by("pk")


def path_to(message_id: int | None, tree: dict[int, int | None]) -> list[int]:
    """Return the IDs from the first message down to this one."""
    path = []
    while message_id in tree:
        path.append(message_id)
        message_id = tree[message_id]
    return path[::-1]


def current_branch(conversation: Conversation, *only: str) -> list[Message]:
    """Return the messages that are shown, in order. Naming `only` the needed fields halves the time."""
    return branch_to(conversation, conversation.leaf_id, *only)


@prepared
def _messages(conversation_id: UUID, *, only: tuple[str, ...]) -> QuerySet[Message]:
    rows = Message.objects.filter(conversation=conversation_id)
    return rows.only("parent", *only) if only else rows


def branch_to(conversation: Conversation, message_id: int | None, *only: str) -> list[Message]:
    """Return the messages from the first down to this one. If `only` names fields, load just those."""
    if message_id is None:
        return []
    messages = {message.pk: message for message in _messages(conversation.pk, only=only)}
    tree = {pk: message.parent_id for pk, message in messages.items()}
    return [messages[pk] for pk in path_to(message_id, tree)]

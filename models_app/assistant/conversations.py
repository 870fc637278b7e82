"""Finding, listing, renaming and deleting conversations, and reading their messages."""

from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from models_app import events
from models_app.models import Conversation, Message, User
from models_app.refusal import Refusal

MAX_TITLE = 200


def owned(user: User, conversation_id: UUID) -> Conversation:
    for conversation in user.conversations.filter(id=conversation_id):
        return conversation
    raise Refusal("not-found", _("This conversation does not exist. It may have been deleted."), 404)


def blank(user: User) -> Conversation:
    """For "New chat": a conversation with no messages that would use the default model."""
    for conversation in user.conversations.filter(leaf_id=None):
        if conversation.picked_route in (None, user.default_route):
            return conversation
    return user.conversations.create()


def recent(user: User, before: datetime | None = None) -> QuerySet[Conversation]:
    started = user.conversations.exclude(leaf_id=None).order_by("-updated_at")
    return started.filter(updated_at__lt=before) if before else started


def rename(conversation: Conversation, title: str) -> None:
    conversation.title = " ".join(title.replace("\0", " ").split())
    if not 0 < len(conversation.title) <= MAX_TITLE:
        raise Refusal("bad-title", _("A title has between 1 and %(limit)d characters.") % {"limit": MAX_TITLE})
    conversation.save(update_fields=["title"])
    events.publish(events.user(conversation.user_id), "conversations")


def delete(conversation: Conversation) -> None:
    topic = events.conversation(conversation.id)
    conversation.delete()
    events.publish(topic, "stop")
    events.publish(topic, "thread")
    events.publish(events.user(conversation.user_id), "conversations")


def parents(conversation: Conversation) -> dict[int, int | None]:
    return dict(conversation.messages.values_list("id", "parent_id"))


def path_to(message_id: int | None, tree: dict[int, int | None]) -> list[int]:
    """The ids from the first message down to this one."""
    path = []
    while message_id in tree:
        path.append(message_id)
        message_id = tree[message_id]
    return path[::-1]


def branch(conversation: Conversation) -> list[Message]:
    """The messages on show, in order."""
    if conversation.leaf_id is None:
        return []
    messages = {message.pk: message for message in conversation.messages.all()}
    tree = {pk: message.parent_id for pk, message in messages.items()}
    return [messages[pk] for pk in path_to(conversation.leaf_id, tree)]

"""The messages that a page shows: a window on one branch of the conversation."""

from typing import Any

from models_app.assistant.conversations import parents, path_to
from models_app.assistant.drafts import Live
from models_app.models import Conversation, Message

WINDOW = 20


def _context(conversation: Conversation, ids: list[int], live: Live | None = None) -> dict[str, Any]:
    messages = list(Message.objects.filter(pk__in=ids).order_by("pk"))
    if live and messages and messages[-1].pk == live.message_id and messages[-1].status == Message.Status.RUNNING:
        messages[-1].parts = live.parts
    else:
        live = None
    return {"conversation": conversation, "thread": messages, "live": live}


def window(conversation: Conversation, before: int | None = None) -> dict[str, Any]:
    """The newest messages, or those that come before a given one."""
    tree = parents(conversation)
    path = path_to(tree.get(before) if before else conversation.leaf_id, tree)
    return _context(conversation, path[-WINDOW:]) | {"earlier": len(path) > WINDOW}


def tail(conversation: Conversation, shown: int | None, live: Live | None) -> dict[str, Any]:
    """What a page needs if `shown` is the last finished message on it: all that comes `after` the last one it keeps."""
    tree = parents(conversation)
    path = path_to(conversation.leaf_id, tree)
    kept = sum(ours == theirs for ours, theirs in zip(path, path_to(shown, tree), strict=False))
    if len(path) - kept > WINDOW:
        return _context(conversation, path[-WINDOW:], live) | {"earlier": True, "after": None}
    return _context(conversation, path[kept:], live) | {"after": path[kept - 1] if kept else None}

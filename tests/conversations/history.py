"""Conversations made straight in the database."""

from models_app.conversations import search
from models_app.models import Conversation

ROUTE = {"provider": "lab", "model": "alpha", "effort": None}


def grow(conversation, texts, parent=None):
    """Adds prompts and answers by turns below `parent`, and shows that branch."""
    messages = []
    for text in texts:
        answer = parent is not None and parent.role == "user"
        parent = conversation.messages.create(
            parent=parent,
            role="assistant" if answer else "user",
            route=ROUTE if answer else None,
            parts=[{"type": "text", "text": text}],
        )
        messages.append(parent)
    search.index_many(conversation.user_id, messages)
    conversation.leaf_id = parent.pk
    conversation.save()
    return messages


def started(user, title, *texts, **fields):
    conversation = Conversation.objects.create(user=user, title=title, **fields)
    return conversation, grow(conversation, texts or [title])

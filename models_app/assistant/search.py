"""Searching across conversations."""

from typing import NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from models_app.models import Conversation, Found, Message
from models_app.models.terms import Piece, excerpt, terms_of
from models_app.notes.search import MAX_QUERY
from models_app.refusal import Refusal

RESULTS = 20


class Result(NamedTuple):
    conversation: Conversation
    message_id: int | None  # None when the title matches best
    heading: list[Piece]
    snippet: list[Piece]

    @property
    def match(self) -> str:
        return max((piece.text for piece in self.snippet if piece.marked), key=len, default="")


def _said(message: Message) -> str:
    return " ".join([*(part["name"] for part in message.parts if part["type"] == "attachment"), message.text])


def index(user_id: int, messages: list[Message]) -> None:
    """Makes these saved messages findable."""
    Found.objects.bulk_create(
        Found(user_id=user_id, conversation_id=message.conversation_id, message_id=message.pk, terms=terms)
        for message in messages
        if (terms := terms_of(_said(message)))
    )


@transaction.atomic
def index_title(conversation: Conversation) -> None:
    """A title that is just the first line of a prompt needs none of this."""
    Found.objects.filter(conversation=conversation, message_id=None).delete()
    Found.objects.create(user_id=conversation.user_id, conversation=conversation, terms=terms_of(conversation.title))


def find(user_id: int, query: str) -> list[Result]:
    """The conversations in which one message, or the title, has every word. Each stands by its best match."""
    if len(query) > MAX_QUERY:
        raise Refusal("too-long", _("A search has up to %(limit)d characters. Shorten it.") % {"limit": MAX_QUERY})
    hits = [hit.id for hit in Found.search(user_id, query, RESULTS, every=True, per="conversation")]
    rows = Found.objects.select_related("conversation").defer("terms").in_bulk(hits)
    messages = Message.objects.only("parts").in_bulk([row.message_id for row in rows.values() if row.message_id])

    def result(row: Found) -> Result:
        message = messages.get(row.message_id)
        snippet = excerpt(_said(message), query, 160) if message else []
        return Result(row.conversation, row.message_id, excerpt(row.conversation.title, query), snippet)

    return [result(rows[pk]) for pk in hits if pk in rows]

"""Index messages and titles, and search a user's conversations by keyword."""

from typing import NamedTuple

from django.db import transaction

from models_app.core import prepared
from models_app.models import Conversation, Message, SearchEntry
from models_app.search import keywords
from models_app.search.terms import Piece, excerpt, terms_of

RESULTS = 20


class ConversationMatch(NamedTuple):
    """A conversation that matches the query, with its best message."""

    conversation: Conversation
    query: str = ""
    message_id: int | None = None  # This is None if the title matches best.
    text: str = ""  # This is the text of that message.

    @property
    def heading(self) -> list[Piece]:
        return excerpt(self.conversation.title, self.query)

    @property
    def snippet(self) -> str:
        return "".join(piece.text for piece in excerpt(self.text, self.query))


def _searchable_text(message: Message) -> str:
    file_names = [part["name"] for part in message.parts if part["type"] == "attachment"]
    return " ".join([*file_names, message.text])


def _title_entry(conversation: Conversation) -> SearchEntry:
    terms = terms_of(conversation.title)
    return SearchEntry(user_id=conversation.user_id, conversation_id=conversation.pk, terms=terms)


def _message_entry(user_id: int, message: Message) -> SearchEntry | None:
    """Return the entry of a saved message, or None if it has no words."""
    if terms := terms_of(_searchable_text(message)):
        return SearchEntry(user_id=user_id, conversation_id=message.conversation_id, message_id=message.pk, terms=terms)
    return None


def index(user_id: int, message: Message) -> None:
    """Add a saved message to the search index."""
    if entry := _message_entry(user_id, message):
        prepared.insert(entry)


def index_many(user_id: int, messages: list[Message], new_conversation: Conversation | None = None) -> None:
    """Add many saved messages to the search index, and with them the title of a conversation that is new."""
    entries = [_title_entry(new_conversation)] if new_conversation else []
    entries += [entry for message in messages if (entry := _message_entry(user_id, message))]
    SearchEntry.objects.bulk_create(entries)


@transaction.atomic
def index_title(conversation: Conversation) -> None:
    """Replace the title in the search index. A title that is just a prompt's first line needs no entry."""
    SearchEntry.objects.filter(conversation=conversation, message_id=None).delete()
    _title_entry(conversation).save()


def find(user_id: int, query: str) -> list[ConversationMatch]:
    """Return the conversations in which one message, or the title, has every word, ranked by their best match."""
    hits = [hit.id for hit in keywords.search(SearchEntry, user_id, query, RESULTS, every=True, per="conversation")]
    rows = SearchEntry.objects.select_related("conversation").defer("terms").in_bulk(hits)
    messages = Message.objects.only("parts").in_bulk([row.message_id for row in rows.values() if row.message_id])

    def result(row: SearchEntry) -> ConversationMatch:
        message = messages.get(row.message_id)
        return ConversationMatch(row.conversation, query, row.message_id, _searchable_text(message) if message else "")

    return [result(rows[pk]) for pk in hits if pk in rows]

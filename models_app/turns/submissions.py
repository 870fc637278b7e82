"""Store a message only once, however often a client that lost the reply sends it."""

from uuid import UUID

from django.db import IntegrityError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from models_app.core.prepared import insert, prepared
from models_app.core.refusal import Refusal
from models_app.models import Conversation, Submission


@prepared
def _matching(conversation_id: UUID, request_id: str) -> QuerySet[Submission, tuple[int]]:
    return Submission.objects.filter(conversation=conversation_id, request_id=request_id).values_list("pk")


def stored(conversation: Conversation, request_id: str) -> bool:
    """Return whether the message with this request ID has been stored."""
    return bool(_matching(conversation.pk, request_id))


def refuse_repeat(conversation: Conversation, request_id: str | None) -> None:
    """Refuse a message that is stored already. Call this first, as a repeat fails other checks for the wrong reason."""
    if request_id and stored(conversation, request_id):
        raise _already_sent()


def record(conversation: Conversation, request_id: str | None) -> None:
    """Remember the id, inside the transaction that stores its message. Of two racing requests, one is refused."""
    if not request_id:
        return
    try:
        insert(Submission(conversation=conversation, request_id=request_id))
    except IntegrityError:
        raise _already_sent() from None


def _already_sent() -> Refusal:
    return Refusal("already-sent", _("This message has arrived already, so it was not sent again."), 409)

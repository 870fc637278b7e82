"""Save a user's or a conversation's instructions, which are added to the system prompt."""

from django.db import transaction
from django.utils.translation import gettext as _

from models_app.core.refusal import Refusal
from models_app.models import Conversation, User
from models_app.web.edit_conflicts import EditConflict, is_conflict, version_of
from models_app.wire.values import storable

from .store import notify_composer

MAX_INSTRUCTIONS = 20_000


def clean_instructions(text: str) -> str:
    """Return instructions as they are stored, or refuse them if they are too long."""
    text = storable(text).replace("\r\n", "\n").strip()
    if len(text) > MAX_INSTRUCTIONS:
        message = _("The instructions have %(size)d characters, and the limit is %(limit)d. Shorten them.")
        raise Refusal("instructions-too-long", message % {"size": len(text), "limit": MAX_INSTRUCTIONS}, 413)
    return text


def set_instructions(owner: User | Conversation, text: str, version: str | None = None) -> None:
    """Save the instructions, for the next message onwards. With `version`, refuse if they have changed since."""
    text = clean_instructions(text)
    table = User.objects if isinstance(owner, User) else Conversation.objects
    row = table.filter(pk=str(owner.pk))
    with transaction.atomic():
        saved = row.select_for_update().values_list("instructions", flat=True).first() or ""
        if is_conflict(version, version_of(saved), version_of(text)):
            raise EditConflict(saved, version_of(saved))
        row.update(instructions=text)
    owner.instructions = text
    if isinstance(owner, Conversation):
        notify_composer(owner)

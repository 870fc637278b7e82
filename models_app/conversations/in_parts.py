"""Choose which documents are read in parts, through tools, instead of being sent whole."""

from collections.abc import Iterable
from uuid import UUID

from django.utils.translation import gettext as _

from models_app.core.refusal import Refusal
from models_app.models import Conversation, Message
from models_app.providers.receipts import WarningCode
from models_app.providers.targets import Target
from models_app.wire.types import Json

from . import attachments, renditions
from .context import files_in, in_context
from .document_tools import Document
from .store import notify_composer


def switch(conversation: Conversation, target: Target | None, file_ids: Iterable[UUID], on: bool) -> None:
    """Have these files read in parts, or sent whole, from the next request onwards."""
    wanted = set(file_ids)
    files = list(conversation.attachments.filter(id__in=wanted).defer("data"))
    if len(files) < len(wanted):
        raise attachments.not_found()
    if on and not renditions.takes_tools(target):
        raise Refusal("tool-unsupported", no_tools_message(), 409)
    readable = attachments.with_text(conversation.user_id, [file.part for file in files])
    if len(readable) < len(files):
        raise Refusal("file-empty", _("Only a document that has text can be read in parts."))
    for rendition in readable.values():
        renditions.set_in_parts(rendition, on)
    notify_composer(conversation)


def no_tools_message() -> str:
    return _("This model has no tools, so it cannot read a document in parts.")


def documents(files: list[Json], target: Target | None) -> list[Document]:
    """Return those of these attachment parts that this model reads in parts."""
    names = {file["id"]: file["name"] for file in files}
    stored = renditions.stored(names)
    return [
        Document(file_id, name, stored[file_id].summary.get("unit", ""), stored[file_id].summary.get("count", 0))
        for file_id, name in names.items()
        if renditions.is_in_parts(stored.get(file_id), target)
    ]


def out_of_reach(history: list[Message], target: Target) -> list[dict[str, str]]:
    """Return a warning for each document that a summary only names, if this model has no tools to read it with."""
    if renditions.takes_tools(target):
        return []
    sent_whole = {file["id"] for file in files_in(in_context(history))}
    summarized = [file for file in files_in(history) if file["id"] not in sent_whole]
    return [{"code": WarningCode.READ_IN_PARTS, "file": document.name} for document in documents(summarized, None)]


def any_in(conversation: Conversation) -> bool:
    """Return whether any of the conversation's files is set to be read in parts."""
    return bool(renditions.ids_in_parts(conversation))

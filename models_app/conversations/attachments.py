"""Store the files attached to prompts, and check that a model can read them."""

from collections.abc import Iterable
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from models_app.core import background, rate_limits
from models_app.core.refusal import Refusal
from models_app.core.sentences import join_sentences
from models_app.documents import reader
from models_app.documents.errors import REASONS, Unreadable
from models_app.documents.worker.result import Document
from models_app.models import Attachment, Conversation, QueuedPrompt, Rendition, User
from models_app.providers.affordability import affordable_chat_models
from models_app.providers.facts import limits_of
from models_app.providers.targets import Target
from models_app.storage import deleting
from models_app.wire import types as wire
from models_app.wire.errors import Code, ModelError
from models_app.wire.preflight import preflight
from models_app.wire.values import storable

from . import renditions
from .store import notify_composer

MB = 2**20
MAX_FILE = 20 * MB
MAX_REQUEST = 100 * MB
MAX_STORED = 2048 * MB  # This limit is for all of one user's files.
MAX_FILES = 10
UNSENT_FOR = timedelta(days=7)
TEXT = reader.TEXT
IN_PARTS = (
    '[The user attached the document "{name}". It is too long to be shown here. Before you answer from it, find '
    "passages with search_document and read them with read_document. Do not guess at what you have not read.]"
)

# The API's code and status for each reason why a file cannot be read. Any other reason means that it is damaged.
REFUSALS = {
    "type": ("file-unsupported", 415),
    "encoding": ("file-unsupported", 415),
    "empty": ("file-empty", 400),
    "no-text": ("file-empty", 400),
    "locked": ("file-locked", 400),
    "too-much-text": ("file-too-large", 413),
    "too-complex": ("file-too-large", 413),
}


def clean_name(name: str) -> str:
    """Return a file name that is safe to store: one line of up to 255 characters."""
    return " ".join(storable(name).split())[-255:] or "file"


def read(data: bytes, name: str) -> tuple[bytes, Document]:
    """Return the bytes to store of a file and what a model gets of it, or refuse it.

    Text is stored as UTF-8, and a photo without its metadata. A document is kept as it came.
    """
    try:
        document = reader.read(data, name)
        if not document.content and document.mime != reader.PDF:  # Some models read a scanned PDF.
            raise Unreadable("no-text")
    except Unreadable as error:
        code, status = REFUSALS.get(error.code, ("file-broken", 400))
        raise Refusal(code, _explain(name, error.code), status) from None
    is_replaced = document.mime == TEXT or document.mime.startswith("image/")
    return document.content if is_replaced else data, document


def _explain(name: str, reason: str) -> str:
    """Return the message for a file that cannot be read. `reason` is a code of REASONS."""
    return join_sentences(_("“%(name)s” cannot be read.") % {"name": name}, str(REASONS[reason]))


def admit(user_id: int, upload: "File[bytes]") -> None:
    """Refuse at once an upload that is past the user's rate limit, or too large."""
    rate_limits.count(user_id, "uploads")
    if upload.size > MAX_FILE:
        message = _("“%(name)s” is larger than %(limit)d MB, the limit for such a file. Shrink or split it.")
        raise Refusal("file-too-large", message % {"name": clean_name(upload.name or ""), "limit": MAX_FILE // MB}, 413)


def add(conversation: Conversation, upload: "File[bytes]") -> Attachment:
    """Read and store an admitted upload. Call this on `reader.POOL`, so that few files are in memory at a time."""
    name = clean_name(upload.name or "")
    data, document = read(upload.read(), name)
    return background.submit(partial(_store, conversation, name, data, document), background.UPLOADS).result()


def _store(conversation: Conversation, name: str, data: bytes, document: Document) -> Attachment:
    attachment = Attachment(
        conversation=conversation,
        user_id=conversation.user_id,
        name=name,
        mime=document.mime,
        size=len(data),
        data=data,
        unsent=True,
    )
    rendition = renditions.build(attachment, document)
    # Only an upload leaves files behind, so each upload clears away those that were never sent.
    forgotten = Attachment.objects.filter(unsent=True, created_at__lt=timezone.now() - UNSENT_FOR)
    deleting.delete(forgotten.exclude(conversation__in=QueuedPrompt.objects.values("conversation")))
    with transaction.atomic():
        if unsent(conversation).count() >= MAX_FILES:
            message = _("A message can hold %(limit)d files. Send these first, or remove one.")
            raise Refusal("too-many-files", message % {"limit": MAX_FILES}, 413)
        if size_of(Attachment.objects.filter(user=conversation.user_id)) + len(data) > MAX_STORED:
            message = _("Your files would come to more than 2 GB. Delete chats whose files you no longer need.")
            raise Refusal("storage-full", message, 413)
        attachment.save(force_insert=True)
        rendition.save(force_insert=True)
    notify_composer(conversation)
    return attachment


def size_of(stored: QuerySet[Attachment]) -> int:
    """Return the total size of these attachments in bytes, with their text, which can be far larger than the file."""
    texts = Rendition.objects.filter(attachment__in=stored, data__isnull=False)
    return sum(rows.aggregate(total=Sum("size", default=0))["total"] for rows in (stored, texts))


def unsent(conversation: Conversation) -> QuerySet[Attachment]:
    """Return the files in the composer, which are uploaded but not yet sent."""
    return conversation.attachments.filter(unsent=True).defer("data").order_by("created_at")


def _gone() -> Refusal:
    return Refusal("not-found", _("This file was removed, or has been sent already. Attach it again."), 404)


def remove(conversation: Conversation, attachment_id: UUID) -> None:
    """Delete a file that has not been sent."""
    with deleting.deleting():
        deleted, _by_table = unsent(conversation).filter(id=attachment_id).delete()
        if not deleted:
            raise _gone()
    notify_composer(conversation)
    deleting.sweep()


def get_owned(user: User, attachment_id: UUID) -> Attachment:
    """Return the user's attachment, or refuse with a 404."""
    if attachment := user.attachments.filter(id=attachment_id).defer("data").first():
        return attachment
    raise not_found()


def not_found() -> Refusal:
    return Refusal("not-found", _("This file does not exist. It may have been deleted."), 404)


def chosen(conversation: Conversation, ids: list[UUID]) -> list[wire.Json]:
    """Return the message parts for these unsent files, or refuse if any of them is gone."""
    files = list(unsent(conversation).filter(id__in=ids)) if ids else []
    if len(files) < len(set(ids)):
        raise _gone()
    return [attachment.part for attachment in files]


def attachments_in(parts: Iterable[wire.Json]) -> list[wire.Json]:
    return [part for part in parts if part["type"] == "attachment"]


def can_read(facts: wire.Facts, mimes: Iterable[str]) -> bool:
    """Return whether a model may be sent these types. Only an image can fail, as documents can go as text."""
    media: list[wire.Part] = [wire.Media(mime, "") for mime in mimes if mime.startswith("image/")]
    try:
        preflight(wire.Request("", "", [wire.Message("user", media)]), facts)
    except ModelError:
        return False
    return True


def _without_text(parts: list[wire.Json]) -> list[wire.Json]:
    """Return the files that no text can stand for: images, and PDFs of which no text could be read."""
    pdfs = renditions.stored(part["id"] for part in parts if part["mime"] == reader.PDF)
    scans = {file_id for file_id, rendition in pdfs.items() if not rendition.size}
    return [part for part in parts if part["mime"].startswith("image/") or part["id"] in scans]


def unreadable_files(facts: wire.Facts, parts: list[wire.Json]) -> list[wire.Json]:
    """Return the files that this model can be given in no form."""

    def is_taken(mime: str) -> bool:
        return renditions.takes_pdf(facts) if mime == reader.PDF else can_read(facts, [mime])

    return _without_text([part for part in parts if not is_taken(part["mime"])])


def require_readable(user_id: int, facts: wire.Facts, parts: list[wire.Json]) -> None:
    """Refuse if the model cannot read one of the files, and suggest models that are known to read them all."""
    unreadable = unreadable_files(facts, parts)
    if not unreadable:
        return
    alternatives = _models_known_to_read(user_id, {part["mime"] for part in _without_text(parts)})
    if alternatives:
        message = _("This model cannot read “%(name)s”. Select one that can, such as %(models)s.")
    else:
        message = _("This model cannot read “%(name)s”, and no model on this site is known to.")
    raise Refusal(
        Code.INPUT_UNSUPPORTED, message % {"name": unreadable[0]["name"], "models": ", ".join(alternatives[:3])}, 409
    )


def _models_known_to_read(user_id: int, mimes: set[str]) -> list[str]:
    """Return the refs of the chat models whose facts say that they read all these types."""
    refs = []
    for group in affordable_chat_models(user_id):
        for model, facts in group.models:
            modalities = facts.input_modalities or (["image"] if facts.images else [])
            if reader.PDF in mimes and not renditions.takes_pdf(facts):
                continue
            if can_read(wire.Facts(input_modalities=modalities), mimes) and can_read(limits_of(model), mimes):
                refs.append(model.ref)
    return refs


def load(user_id: int, parts: list[wire.Json], target: Target | None) -> dict[str, wire.Part]:
    """Return the files of these parts by ID, as this model gets them. Refuse if any is missing or damaged."""
    if not parts:
        return {}
    stored = Attachment.objects.filter(user=user_id, id__in={part["id"] for part in parts}).defer("data")
    files = {str(file.id): file for file in stored}
    for part in parts:
        if part["id"] not in files:
            message = _("The file “%(name)s” no longer exists. Use /compact to go on without it, or start a new chat.")
            raise Refusal("file-missing", message % {"name": part["name"]}, 409)
    by_id = renditions.ensure(files)
    loaded: dict[str, wire.Part] = {}
    sizes = {}
    for file_id, file in files.items():
        if renditions.is_in_parts(by_id[file_id], target):
            # The state tells the gate that the user did not write this.
            loaded[file_id] = wire.Text(IN_PARTS.format(name=file.name), {"in_parts": True})
            sizes[file_id] = 0
            continue
        loaded[file_id] = media = renditions.to_wire(file, by_id[file_id], target)
        sizes[file_id] = file.size if media.mime == reader.PDF else by_id[file_id].size
        if not sizes[file_id] and file.mime != reader.PDF:  # `require_readable` deals with such a PDF.
            message = _("The file “%(name)s” is damaged. Use /compact to go on without it, or start a new chat.")
            raise Refusal("file-broken", message % {"name": file.name}, 409)
    require_within_limit(sum(sizes[part["id"]] for part in parts))
    return loaded


def size_in(messages: Iterable[wire.Message]) -> int:
    """Return the bytes of the stored files in these messages, with the images that tools returned."""
    parts = [part for message in messages for part in message.parts]
    parts += [image for part in parts if isinstance(part, wire.ToolResult) for image in part.images]
    return sum(part.data.size for part in parts if isinstance(part, wire.Media) and not isinstance(part.data, str))


def require_within_limit(size: int) -> None:
    """Refuse if files of this many bytes are too much for one request."""
    if size > MAX_REQUEST:
        message = _("The files in this conversation come to more than %(limit)d MB. Remove some, or use /compact.")
        raise Refusal("files-too-large", message % {"limit": MAX_REQUEST // MB}, 413)


def with_text(user_id: int, parts: list[wire.Json]) -> dict[str, Rendition]:
    """Return the rendition of each of these files that has a text, by ID and without that text."""
    stored = Attachment.objects.filter(user=user_id, id__in={part["id"] for part in parts})
    ids = stored.exclude(mime__startswith="image/").values_list("id", flat=True)
    return {file_id: rendition for file_id, rendition in renditions.ensure(ids).items() if rendition.size}

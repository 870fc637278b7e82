"""The second pass of an import. It only adds what is not there yet, so it can be repeated, or stopped at any point."""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from uuid import UUID, uuid5

from django.db import connection, transaction
from django.db.models import Q, QuerySet

from models_app.capabilities.jobs import JOBS
from models_app.conversations import attachments, renditions, search, titles
from models_app.conversations.instructions import MAX_INSTRUCTIONS
from models_app.core.prepared import prepared
from models_app.documents.errors import Unreadable
from models_app.models import Attachment, Conversation, Import, Message, Note, Project, Route, Slot, User
from models_app.notes import editing

from . import export_format
from .validation import Validator

BATCH_WEIGHT = 100_000  # A transaction saves about this many characters, since it holds up every other writer.
ROW_WEIGHT = 2500  # A message counts for this many characters besides its text.

Identity = tuple[int | None, str, int]


def _stored_route(route: export_format.Route | None) -> dict[str, str | None] | None:
    return Route(**route).dump() if route else None


@prepared
def _with_id(user_id: int, conversation_id: UUID) -> QuerySet[Conversation]:
    return Conversation.objects.filter(user=user_id, pk=conversation_id)


@prepared
def _imported_as(user_id: int, origin: str) -> QuerySet[Conversation]:
    return Conversation.objects.filter(user=user_id, origin=origin)


def _identity(message: Message) -> Identity:
    """Return what recognizes a message that is imported again: its parent, its role and its text."""
    return message.parent_id, message.role, hash(message.text)


def _messages_by_identity(conversation: Conversation) -> dict[Identity, list[Message]]:
    """Group a conversation's messages by their identity, newest first."""
    groups = defaultdict(list)
    for message in conversation.messages.order_by("-pk").only("conversation", "parent", "role", "parts"):
        groups[_identity(message)].append(message)
    return groups


def _weight(message: Message) -> int:
    """Return how much of a batch a message takes up. An attachment fills a batch by itself."""
    return ROW_WEIGHT + sum(BATCH_WEIGHT if "mime" in part else len(part.get("text", "")) for part in message.parts)


def _insert(messages: list[Message]) -> None:
    """Insert messages together, and then link those whose parents are among them, and so had no id before."""
    links = [(message, message.parent) for message in messages if message.parent and not message.parent.pk]
    for message, _parent in links:
        message.parent = None
    Message.objects.bulk_create(messages)
    for message, parent in links:
        message.parent = parent
    with connection.cursor() as cursor:  # The ORM's bulk_update takes as long as saving each message alone.
        sql = f"UPDATE {Message._meta.db_table} SET parent_id = %s WHERE id = %s"
        cursor.executemany(sql, [(parent.pk, message.pk) for message, parent in links])


def _keep_in_parts(conversation: Conversation, chat: export_format.Chat) -> None:
    """Have the documents that were read in parts read so here too. This reads them, so it needs no transaction open."""
    parts = (part for message in chat.messages for part in message.parts)
    ids = [
        uuid5(conversation.pk, part["id"]) for part in parts if part["type"] == "attachment" and part.get("in_parts")
    ]
    for rendition in renditions.ensure(ids).values():
        renditions.set_in_parts(rendition, rendition.is_text and rendition.size > 0)


class Saver:
    """The second pass, which stores what a Validator has spooled."""

    def __init__(self, job: Import, validator: Validator) -> None:
        self.job = job
        self.validator = validator
        self.user_id = job.user_id
        self.counts = job.counts
        self.projects: dict[UUID | None, UUID] = {}  # This maps each project's id in the files to its id here.
        self.new_projects: set[UUID] = set()

    def run(self) -> Iterator[float]:
        """Save every record, yielding the progress from 0 to 1. It never yields inside a transaction."""
        yield from self._require_room()
        spool = self.validator.spool
        total = self.validator.counts["spooled"]
        spool.seek(0)
        for done in range(total):
            match pickle.load(spool):  # This import wrote the pickle itself, to a file with no name.
                case export_format.Chat() as chat:
                    yield from (done / total for _batch in self._save_chat(chat))
                case export_format.Project() as project:
                    self._save_project(project)
                case export_format.Note() as note:
                    self._save_note(note)
                case account:
                    self._save_account(account)
            yield (done + 1) / total

    def _require_room(self) -> Iterator[float]:
        """Refuse the import if its attachments would pass the user's storage limit.

        Each chat gets its own copy of a file. What a chat holds from an earlier import is not counted again.
        """
        total = attachments.size_of(Attachment.objects.filter(user=self.user_id))
        for origin, ids in self.validator.attached.items():
            existing = self._find_existing(origin)
            held = attachments.size_of(existing.attachments.all()) if existing else 0
            total += max(0, sum(self.validator.files[file_id].size for file_id in ids) - held)
            if total > attachments.MAX_STORED:
                raise Unreadable("storage-full")
            yield 0

    def _fit_instructions(self, text: str, title: str = "") -> str:
        """Return the instructions to put in effect. A text over the limit is saved as notes instead, whole."""
        if len(text) <= MAX_INSTRUCTIONS:
            return text
        title = title or titles.first_line(text) or "…"
        for start in range(0, len(text), editing.MAX_BODY):
            note = {"user_id": self.user_id, "title": title, "body": text[start : start + editing.MAX_BODY]}
            if not Note.objects.filter(**note).exists():
                editing.insert(Note(**note), self.job)
        self.counts["longInstructions"] += 1
        return ""

    def _save_account(self, account: export_format.Account) -> None:
        """Fill in the settings that are unset. No file may set the decision model, which approves tool calls."""
        user = User.objects.filter(pk=self.user_id)
        without_instructions = user.filter(instructions="")
        instructions = self._fit_instructions(account.instructions) if without_instructions.exists() else ""
        with transaction.atomic():
            self.job.hold()
            without_instructions.update(instructions=instructions)
            if account.default_route:
                user.filter(default_route__isnull=True).update(default_route=_stored_route(account.default_route))
            for name in account.slots.keys() & JOBS.keys() - {"decision"}:
                route = _stored_route(account.slots[name])
                Slot.objects.get_or_create(user_id=self.user_id, name=name, defaults={"route": route})
        self.counts["accounts"] += 1

    def _save_project(self, project: export_format.Project) -> None:
        """Save a project, unless the user has it already. It gets a new id, as the one in the file may be anyone's."""
        own = Project.objects.filter(user=self.user_id)
        stored = own.filter(Q(pk=project.id) | Q(name=project.name, created_at=project.created_at)).first()
        if stored is None:
            instructions = self._fit_instructions(project.instructions, project.name)
            with transaction.atomic():
                self.job.hold()
                stored = own.create(
                    user_id=self.user_id, name=project.name, instructions=instructions, created_at=project.created_at
                )
            self.counts["projects"] += 1
            self.new_projects.add(stored.pk)
        self.projects[project.id] = stored.pk

    def _save_note(self, note: export_format.Note) -> None:
        """Save a note, unless the user has it already. It stays private if its project is shared by now."""
        note.project_id = self.projects.get(note.project_id)
        if note.project_id and Project.objects.filter(pk=note.project_id, groups__isnull=False).exists():
            note.project_id = None
        existing = Note.objects.filter(user=self.user_id, title=note.title, body=note.body, created_at=note.created_at)
        if existing.exists():
            self._put_back(existing, note.project_id)
        else:
            editing.insert(Note(user_id=self.user_id, **note.model_dump()), self.job)
            self.counts["notes"] += 1

    def _put_back(self, rows: QuerySet[Note] | QuerySet[Conversation], project_id: UUID | None) -> None:
        """Return what the user kept of a deleted project to it, if this import has brought the project back."""
        if project_id in self.new_projects:
            rows.filter(project_id__isnull=True).update(project_id=project_id)

    def _find_existing(self, origin: str) -> Conversation | None:
        """Return the conversation that this one was imported as before, or that it was exported from."""
        with suppress(ValueError):
            if exported := _with_id(self.user_id, UUID(origin.removeprefix("capsite:"))):
                return exported[0]
        return next(iter(_imported_as(self.user_id, origin)), None)

    def _save_chat(self, chat: export_format.Chat) -> Iterator[None]:
        """Save the messages that are not stored yet, yielding after each batch."""
        existing = self._find_existing(chat.origin)
        chat.project_id = self.projects.get(chat.project_id)
        if existing:
            self._put_back(Conversation.objects.filter(pk=existing.pk), chat.project_id)
        conversation = existing or Conversation(
            user_id=self.user_id,
            picked_route=_stored_route(chat.picked_route),
            last_route=_stored_route(chat.last_route),
            instructions=self._fit_instructions(chat.instructions, chat.title),
            **chat.model_dump(exclude={"messages", "leaf", "picked_route", "last_route", "instructions"}),
        )
        known = _messages_by_identity(existing) if existing else {}
        saved: dict[int | str | None, Message] = {}
        batch: list[Message] = []
        weight = 0
        grown = False
        for record in chat.messages:
            fields = record.model_dump(exclude={"id", "parent", "route"})
            parent = saved.get(record.parent)
            message = Message(conversation=conversation, parent=parent, route=_stored_route(record.route), **fields)
            duplicates = known.get(_identity(message))
            if duplicates and (parent is None or parent.pk):
                saved[record.id] = duplicates.pop()
                continue
            saved[record.id] = message
            grown = True
            batch.append(message)
            weight += _weight(message)
            if weight >= BATCH_WEIGHT and record is not chat.messages[-1]:
                self._save_batch(conversation, chat, batch, message)
                batch = []
                weight = 0
                yield
        if grown:
            self._save_batch(conversation, chat, batch, saved.get(chat.leaf) or saved[chat.messages[-1].id])
        if not existing:
            _keep_in_parts(conversation, chat)
            self.counts["added"] += 1
        elif grown:
            self.counts["grown"] += 1
        else:
            self.counts["unchanged"] += 1

    @transaction.atomic
    def _save_batch(
        self, conversation: Conversation, chat: export_format.Chat, batch: list[Message], leaf: Message
    ) -> None:
        """Save some messages in one transaction, and the conversation too if it is new."""
        self.job.hold()
        is_new = conversation._state.adding
        if is_new:
            conversation.title = conversation.title or titles.first_line(batch[0].text) or "…"
            conversation.save(force_insert=True)
        for message in batch:
            message.parts = [
                self._save_attachment(conversation, part) if "mime" in part else part for part in message.parts
            ]
        _insert(batch)
        search.index_many(self.user_id, batch, conversation if is_new else None)
        # If the conversation has gone on here since the export, its current branch stays.
        idle = Conversation.objects.filter(pk=conversation.pk, updated_at__lte=chat.updated_at)
        if conversation.leaf_id is not None:
            idle = idle.exclude(messages__status=Message.Status.RUNNING)
        idle.update(leaf_id=leaf.pk, compared_id=None, updated_at=chat.updated_at)

    def _save_attachment(self, conversation: Conversation, part: dict[str, str]) -> dict[str, str]:
        """Save an attachment and return its part. It gets a new id, as the one in the file may be anyone's."""
        name, mime, offset, size = self.validator.files[part["id"]]
        pk = uuid5(conversation.pk, part["id"])
        file = Attachment(id=pk, user_id=self.user_id, conversation=conversation, name=name, mime=mime, size=size)
        if not Attachment.objects.filter(pk=pk).exists():
            self.validator.blobs.seek(offset)
            file.data = self.validator.blobs.read(size)
            file.save(force_insert=True)
        return part | file.part

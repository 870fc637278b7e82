"""Create, read, change and delete notes. The keyword index is updated in the same transaction."""

import re
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, Q, QuerySet
from django.db.models.functions import Left
from django.utils import timezone
from django.utils.translation import gettext as _

from models_app.core import events
from models_app.core.events import Event
from models_app.core.pagination import Page, paginate
from models_app.core.refusal import Refusal
from models_app.models import EmbeddingSpace, Import, Note, Passage, Project, Vector
from models_app.search.passages import split
from models_app.search.terms import terms_of
from models_app.storage import deleting
from models_app.wire.values import storable

from . import indexing, summaries
from .rendering import split_front_matter

MAX_TITLE = 200
MAX_BODY = 400_000
OPENING_CHARACTERS = 4400  # This reaches past the longest front matter.


def get_owned(user_id: int, note_id: int) -> Note:
    """Return the user's note, or refuse with a 404."""
    return _get(Note.objects.filter(user=user_id), note_id)


def get_readable(user_id: int, note_id: int) -> Note:
    """Return a note that is the user's own or in a project that is shared with them, or refuse with a 404."""
    return _get(Note.objects.filter(Q(user=user_id) | Q(project__in=Project.open_to(user_id))), note_id)


def get_document(user_id: int, project_id: UUID, note_id: int) -> Note:
    """Return a note of one project that the user can open, or refuse with a 404."""
    return _get(documents(user_id, project_id), note_id)


def _get(notes: QuerySet[Note], note_id: int) -> Note:
    note = notes.filter(pk=note_id).first()
    if note is None:
        raise Refusal("not-found", _("This note does not exist. It may have been deleted."), 404)
    return note


def documents(user_id: int, project_id: UUID) -> QuerySet[Note]:
    """Return a project's notes. There are none if the user cannot open the project when the query runs."""
    return Note.objects.filter(Exists(Project.open_to(user_id).filter(pk=project_id)), project=project_id)


def recent(user_id: int, after: str, count: int, project: Project | None = None) -> Page[Note]:
    """Return one page of the user's notes or a project's, the last changed first."""
    notes = documents(user_id, project.pk) if project else Note.objects.filter(user=user_id)
    notes = notes.defer("body").annotate(opening=Left("body", OPENING_CHARACTERS))
    return paginate(notes, ["updated_at", "id"], after, count)


def clean(title: str, body: str) -> tuple[str, str]:
    """Validate a title and body, and return them as they are stored. An empty title becomes the first line."""
    body = re.sub(r"\r\n?", "\n", storable(body)).rstrip().lstrip("\n")
    if len(body) > MAX_BODY:
        message = _("A note holds up to %(limit)s characters. Split it into several.")
        raise Refusal("too-long", message % {"limit": f"{MAX_BODY:,}"}, 413)
    title = " ".join(storable(title).split())
    if len(title) > MAX_TITLE:
        raise Refusal("bad-title", _("A title has between 1 and %(limit)d characters.") % {"limit": MAX_TITLE})
    if not title and not body:
        raise Refusal("empty", _("The note is empty. Write a title or some text."))
    return title or _title_from(body), body


def _title_from(body: str) -> str:
    """Return the start of the first line, without its Markdown marks unless it has nothing else."""
    _front_matter, text = split_front_matter(body)
    first_line = " ".join((text.strip() or body.lstrip()).partition("\n")[0].split())
    title = first_line.strip("#*> ") or first_line
    return title[:60].rstrip()


def passages_of(note: Note) -> list[Passage]:
    """Split a note into unsaved passages. The title's search terms are added to each."""
    title_terms = terms_of(note.title)
    return [
        Passage(user_id=note.user_id, note=note, text=text, terms=f"{title_terms} {terms_of(text)}".strip())
        for text in split(note.body)
    ]


def insert(note: Note, job: Import | None = None) -> None:
    """Save a new note with its passages. `job` is the import that it belongs to, if any."""
    passages = passages_of(note)  # Split the text first, because the transaction holds up every other writer.
    with transaction.atomic():
        if job:
            job.hold()
        note.save()
        Passage.objects.bulk_create(passages)


def create(user_id: int, title: str, body: str, plain_text: bool = False, project: Project | None = None) -> Note:
    """Save a new note, and start to index and summarize it. The project must be the user's own."""
    title, body = clean(title, body)
    note = Note(user_id=user_id, project=project, title=title, body=body, plain_text=plain_text)
    insert(note)
    announce(user_id)
    summaries.summarize_if_long(note)
    return note


def update(
    user_id: int,
    note_id: int,
    version: int,
    title: str | None = None,
    body: str | None = None,
    plain_text: bool | None = None,
) -> Note:
    """Change a note, or refuse if it is not at `version` any more. Unchanged passages keep their vectors."""
    note = get_owned(user_id, note_id)
    old_title, old_body = note.title, note.body
    note.title, note.body = clean(note.title if title is None else title, note.body if body is None else body)
    if (note.title, note.body) == (old_title, old_body) and plain_text in (None, note.plain_text):
        return note
    if note.version != version:
        raise _conflict()
    if plain_text is not None:
        note.plain_text = plain_text
    to_create = {passage.text: passage for passage in passages_of(note)}
    note.version = version + 1
    note.updated_at = timezone.now()
    fields = ["title", "body", "plain_text", "updated_at"]
    if note.body != old_body:
        note.summary = ""
        note.summary_error = None
        fields += ["summary", "summary_error"]
    with transaction.atomic():
        _claim(note, version)
        note.save(update_fields=fields)
        stale = []
        for pk, text in note.passages.values_list("pk", "text"):
            # Each passage is indexed with the title, so a new title outdates all of them.
            if note.title == old_title and text in to_create:
                del to_create[text]
            else:
                stale.append(pk)
        Passage.objects.filter(pk__in=stale).delete()
        Passage.objects.bulk_create(to_create.values())
    announce(user_id)
    summaries.summarize_if_long(note)
    return note


def delete(user_id: int, note_id: int, version: int | None = None) -> None:
    """Delete a note for good. If `version` is given, refuse unless the note is still at it."""
    note = get_owned(user_id, note_id)
    with deleting.deleting():
        _claim(note, note.version if version is None else version)
        note.delete()
    announce(user_id)
    deleting.sweep()


def delete_all_in(project: Project) -> None:
    """Delete a project's notes for good."""
    deleting.delete(project.documents.all())
    EmbeddingSpace.objects.filter(user=project.user_id).update(revision=F("revision") + 1)


def give_all_in(project: Project, user_id: int) -> None:
    """Give a project's notes to another user, whose own model then indexes them. Call this in a transaction."""
    EmbeddingSpace.objects.filter(user=project.user_id).update(revision=F("revision") + 1)
    Vector.objects.filter(passage__note__project=project).delete()
    Passage.objects.filter(note__project=project).update(user=user_id)
    project.documents.update(user=user_id, summary_error=None)  # The error may quote the former owner's provider.
    for owner_id in (project.user_id, user_id):
        transaction.on_commit(partial(announce, owner_id))


def _claim(note: Note, version: int) -> None:
    """Move the note on from `version`, or refuse if another writer did so first.

    Updating the embedding space also makes the indexer wait for this transaction.
    """
    if not Note.objects.filter(pk=note.pk, version=version).update(version=version + 1):
        raise _conflict()
    EmbeddingSpace.objects.filter(user=note.user_id).update(revision=F("revision") + 1)


def _conflict() -> Refusal:
    return Refusal("conflict", _("This note was changed elsewhere in the meantime. Read it again first."), 409)


def announce(user_id: int) -> None:
    """Tell the user's open tabs and the indexer that their notes have changed."""
    events.publish(events.user(user_id), Event.NOTES)
    indexing.wake(user_id)

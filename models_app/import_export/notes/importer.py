"""Importing files as notes. A file that cannot be read is named, and the rest go on."""

import io
from collections.abc import Iterator
from functools import partial

from django.db.models import Max

from models_app.core import background
from models_app.documents import reader, zips
from models_app.documents.errors import Unreadable
from models_app.documents.text import decode
from models_app.import_export import runner
from models_app.models import Import, Note
from models_app.notes import editing
from models_app.wire.values import storable

from . import files
from .entries import Entry, entries_of

MAX_PROBLEMS = 1000  # Further problems and documents are counted, but not listed.


def _collect_entries(uploads: list[runner.Upload], entries: list[Entry]) -> Iterator[float]:
    """Add the files of all uploads to `entries`, yielding the progress."""
    for number, (name, file) in enumerate(uploads, 1):
        try:
            upload_entries = entries_of(name, file)
        except Unreadable as error:
            upload_entries = [Entry(name, problem=error.code)]
        if len(entries) + len(upload_entries) > zips.MAX_FILES:
            upload_entries = [Entry(name, problem="too-many-files")]
        entries += upload_entries
        yield number / len(uploads)


def _extract_text(entry: Entry) -> Entry:
    """Return an entry that holds a document's text, or the reason why it cannot be read."""
    try:
        data = entry.read()
        if files.suffix(entry.name) == ".pdf" and reader.detect_type(data, entry.name) != reader.PDF:
            raise Unreadable("bad-pdf")  # A failed download is often empty, or holds an error page.
        document = reader.read(data, entry.name, markers=False)
    except Unreadable as error:
        return Entry(entry.name, problem=error.code)
    if not document.content or document.mime.startswith("image/"):
        return Entry(entry.name, problem="no-text")
    return Entry(entry.name, len(document.content), partial(io.BytesIO, document.content), summary=document.summary)


def _save_notes(job: Import, entries: list[Entry], newest_id: int) -> Iterator[float]:
    """Save each entry as a note, yielding the progress.

    A note that existed before the import, up to `newest_id`, is skipped, so an interrupted import can be repeated.
    """
    counts = job.counts
    existing = Note.objects.filter(user=job.user_id, pk__lte=newest_id)
    if job.project_id:  # A copy elsewhere is of no use to the project.
        existing = existing.filter(project=job.project_id)
    for entry in entries:
        try:
            note = files.read(job.user_id, entry.name, decode(entry.read()))
        except Unreadable as error:
            counts["failed"] += 1
            if len(job.problems) < MAX_PROBLEMS:
                job.problems.append(error.dump(entry.name))
        else:
            if existing.filter(title=note.title, body=note.body).exists():
                counts["duplicates"] += 1
            else:
                note.project_id = job.project_id
                editing.insert(note, job)
                counts["imported"] += 1
                if entry.summary is not None and len(job.documents) < MAX_PROBLEMS:
                    job.documents.append([storable(entry.name[-200:]), entry.summary])
        yield (counts["imported"] + counts["duplicates"] + counts["failed"]) / counts["total"]


async def run(job: Import, uploads: list[runner.Upload]) -> None:
    """Import the uploaded files as notes."""
    entries: list[Entry] = []
    await runner.work(job, _collect_entries(uploads, entries))
    job.stage = "saving"
    job.percent = 0
    job.counts["total"] = len(entries)
    newest_id = await background.in_thread(lambda: Note.objects.aggregate(id=Max("pk", default=0))["id"])
    texts = [entry for entry in entries if files.suffix(entry.name) not in files.DOCUMENT_SUFFIXES]
    documents = [entry for entry in entries if files.suffix(entry.name) in files.DOCUMENT_SUFFIXES]
    try:
        await runner.work(job, _save_notes(job, texts, newest_id))
        for document in documents:
            text = await background.in_thread(partial(_extract_text, document), reader.POOL)
            await runner.work(job, _save_notes(job, [text], newest_id))
        job.stage = "done"
    finally:
        editing.announce(job.user_id)

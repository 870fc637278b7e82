"""Importing uploaded files in the background. A file that cannot be read is named, and the rest go on."""

import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO, Any, NamedTuple

from django.core.files.uploadedfile import UploadedFile
from django.db.models import Max
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from models_app import background, events
from models_app.models import Import, Note
from models_app.refusal import Refusal

from . import editing, files
from .files import Unreadable
from .pace import Pace

MAX_UNPACKED = 200 * 2**20
MAX_FILES = 50_000
MAX_PROBLEMS = 1000  # that are named

REASONS = {
    "type": _("Only Markdown, text and PDF files can be imported, alone or in one zip."),
    "encoding": _("It is not UTF-8 text. Save it as UTF-8 and import it again."),
    "empty": _("It is empty."),
    "too-long": _("It has more than the 400,000 characters that a note holds. Split it."),
    "too-large": _("It is over the limit of 2 MB for text or 50 MB for a PDF. Split it."),
    "zip-too-large": _("It unpacks to more than 200 MB or 50,000 files. Split it into several zips."),
    "bad-zip": _("It is damaged, or packed in an unusual way. Zip it again."),
    "locked": _("It is protected by a password. Remove the password and import it again."),
    "bad-pdf": _("This PDF is damaged or too complex to read. Print it to a new PDF and try that."),
    "no-text": _("This PDF holds no text, only images. Run text recognition (OCR) on it first."),
}
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError, OverflowError)


class Entry(NamedTuple):
    name: str
    read: Callable[[], bytes]
    problem: str = ""  # known before reading


def _problem(name: str, size: int) -> str:
    limit = files.MAX_BYTES.get(files.suffix(name))
    return "type" if limit is None else "too-large" if size > limit else ""


def _member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Entry:
    name = info.filename
    if not info.flag_bits & 0x800:  # no encoding is named: macOS then means UTF-8, and Chinese Windows GBK
        for encoding in ("gb2312", "utf-8"):
            with suppress(UnicodeError):
                name = info.filename.encode("cp437").decode(encoding)

    def read() -> bytes:
        try:
            with archive.open(info) as member:
                return member.read(info.file_size + 1)  # never inflates more than was declared
        except ZIP_ERRORS:
            raise Unreadable("bad-zip") from None

    # Python sets no bound on what one read of bzip2 or LZMA unpacks.
    unusual = info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    problem = _problem(name, info.file_size) or ("locked" if info.flag_bits & 1 else "bad-zip" if unusual else "")
    return Entry(name.replace("\\", "/"), read, problem)


def _unzip(name: str, file: IO[bytes]) -> list[Entry]:
    # Opening a zip reads its whole directory, so the entries are counted first, by their signature.
    if sum(chunk.count(b"PK\1\2") for chunk in iter(partial(file.read, 2**20), b"")) > MAX_FILES:
        return [Entry(name, bytes, "zip-too-large")]
    try:
        archive = zipfile.ZipFile(file)
    except ZIP_ERRORS:
        return [Entry(name, bytes, "bad-zip")]
    wanted = [info for info in archive.infolist() if not _clutter(info.filename)]
    if sum(info.file_size for info in wanted if not _problem(info.filename, info.file_size)) > MAX_UNPACKED:
        return [Entry(name, bytes, "zip-too-large")]
    return [_member(archive, info) for info in wanted] or [Entry(name, bytes, "empty")]


def _clutter(path: str) -> bool:
    """Folders, and what systems and editors leave in them."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in (".", "..")] or [""]
    return parts[-1] in ("", "Thumbs.db", "desktop.ini") or any(part.startswith((".", "__MACOSX")) for part in parts)


def start(user_id: int, uploads: Sequence["UploadedFile[Any]"]) -> Import:
    if not uploads:
        raise Refusal("no-files", gettext("No file was sent. Choose Markdown, text, PDF or zip files."))
    if any(job.status == "running" for job in Import.objects.filter(user=user_id, ended="")):
        raise Refusal("busy", gettext("An import is still running. Wait for it to finish."), 409)
    with ExitStack() as stack:
        entries = []
        for upload in uploads:
            name, copy = upload.name or "", stack.enter_context(tempfile.TemporaryFile())  # outlives the request
            shutil.copyfileobj(upload, copy)
            copy.seek(0)
            if files.suffix(name) == ".zip":
                entries += _unzip(name, copy)
            else:
                entries.append(Entry(name, copy.read, _problem(name, upload.size or 0)))
            if len(entries) > MAX_FILES:
                raise Refusal("too-large", gettext("That is more than 50,000 files. Import them in parts."), 413)
        Import.objects.filter(user=user_id).delete()
        job = Import.objects.create(user_id=user_id, total=len(entries))
        background.spawn(_run(Import.objects.get(pk=job.pk), entries, stack.pop_all()))
    return job


async def _run(job: Import, entries: list[Entry], open_files: ExitStack) -> None:
    reported, pace = time.monotonic(), Pace()
    try:
        newest = await background.in_thread(lambda: Note.objects.aggregate(id=Max("pk"))["id"] or 0)
        for entry in entries:
            await pace.give_way()
            try:
                if entry.problem:
                    raise Unreadable(entry.problem)
                is_pdf = files.suffix(entry.name) == ".pdf"
                text = await files.pdf_text(await background.in_thread(entry.read)) if is_pdf else None
                await background.in_thread(partial(_add, job, entry, text, newest))
            except Unreadable as error:
                job.failed += 1
                if len(job.problems) < MAX_PROBLEMS:
                    job.problems.append([entry.name[-200:], error.args[0]])
            if time.monotonic() - reported > 0.5:
                await background.in_thread(partial(_report, job))
                reported = time.monotonic()
    finally:
        open_files.close()
        job.ended = "done" if job.done == job.total else "interrupted"
        await background.in_thread(partial(_report, job))


def _add(job: Import, entry: Entry, text: str | None, newest: int) -> None:
    """Skips what was there before this import, so an interrupted one can simply be repeated."""
    note = files.read(job.user_id, entry.name, text or files.decode(entry.read()))
    if Note.objects.filter(user=job.user_id, title=note.title, body=note.body, pk__lte=newest).exists():
        job.duplicates += 1
    else:
        editing.insert(note)
        job.imported += 1


def _report(job: Import) -> None:
    job.save(force_update=True)
    events.publish(events.user(job.user_id), "import")
    editing.announce(job.user_id)


def owned(user_id: int, import_id: int) -> Import:
    for job in Import.objects.filter(user=user_id, pk=import_id):
        return job
    raise Refusal("not-found", gettext("There is no such import. Only the latest one is kept."), 404)


def problems(job: Import) -> list[dict[str, str]]:
    return [{"file": name, "code": code, "message": str(REASONS[code])} for name, code in job.problems]

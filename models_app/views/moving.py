"""Importing and exporting, of chats and of notes."""

import asyncio
import re
import tempfile
from collections.abc import AsyncIterator
from typing import Any
from uuid import UUID

from django.core.exceptions import TooManyFilesSent
from django.http import HttpResponse, StreamingHttpResponse
from django.http.multipartparser import MultiPartParserError
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from models_app import background
from models_app.assistant import conversations, limits
from models_app.assistant.moving import exporting, transcript
from models_app.assistant.moving import importing as chats
from models_app.bulk import imports
from models_app.bulk.problems import in_words
from models_app.models import Import
from models_app.notes import files
from models_app.notes import importing as notes
from models_app.refusal import Refusal

from .base import Request

IMPORTERS = {"chats": chats.run, "notes": notes.run}

_zipping = asyncio.Lock()  # one at a time, or they would take every thread that answers need


def start_import(request: Request, kind: str) -> Import:
    limits.count(request.user.pk, "uploads")
    try:
        uploads = request.FILES.getlist("files")
    except (TooManyFilesSent, MultiPartParserError):
        raise Refusal("bad-upload", _("Send up to 100 files at a time, or put them in a zip.")) from None
    if not uploads:
        raise Refusal("no-files", _("No file was sent. Send one or more in the multipart field “files”."))
    return imports.start(request.user.pk, kind, IMPORTERS[kind], uploads)


def last_import(request: Request, kind: str) -> dict[str, Any]:
    job = imports.latest(request.user.pk, kind)
    return {"kind": kind, "job": job, "problems": job and list(map(in_words, job.problems))}


def page(request: Request) -> HttpResponse:
    return render(request, "moving/page.html", last_import(request, "chats"))


def progress(request: Request, kind: str) -> HttpResponse:
    """POST starts an import, and DELETE dismisses one that has ended."""
    if request.method == "POST":
        start_import(request, kind)
    elif request.method == "DELETE" and (job := imports.latest(request.user.pk, kind)) and job.status != "running":
        job.delete()
    return render(request, "moving/progress.html", last_import(request, kind))


def _download(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


def export_notes(request: Request) -> StreamingHttpResponse:
    async def body() -> AsyncIterator[bytes]:
        with tempfile.TemporaryFile() as archive:
            async with _zipping:
                await background.in_thread(lambda: files.export(request.user.pk, archive))
            archive.seek(0)
            while chunk := archive.read(2**18):
                yield chunk

    return StreamingHttpResponse(body(), content_type="application/zip", headers=_download("notes.zip"))


def export_all(request: Request) -> StreamingHttpResponse:
    headers = _download(f"capsite-{timezone.now():%Y-%m-%d}.json")
    return StreamingHttpResponse(exporting.everything(request.user), content_type="application/json", headers=headers)


def export_one(request: Request, conversation_id: UUID) -> HttpResponse:
    conversation = conversations.owned(request.user, conversation_id)
    name = re.sub(r"[^\w-]+", " ", conversation.title)[:60].strip() or "chat"
    text = transcript.markdown(conversation)
    return HttpResponse(text, content_type="text/markdown; charset=utf-8", headers=_download(f"{name}.md"))


urlpatterns = [
    path("settings/data", page, name="moving"),
    path("settings/data/import", progress, {"kind": "chats"}, name="import"),
    path("settings/data/export", export_all, name="export"),
    path("c/<uuid:conversation_id>/export.md", export_one),
    path("notes/import", progress, {"kind": "notes"}, name="import"),
    path("notes/export", export_notes, name="note-export"),
]

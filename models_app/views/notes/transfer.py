"""Importing and exporting."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from typing import Any

from django.core.exceptions import TooManyFilesSent
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse, StreamingHttpResponse
from django.http.multipartparser import MultiPartParserError
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from models_app import background
from models_app.models import Import
from models_app.notes import files, importing
from models_app.refusal import Refusal

from ..base import Request


def job_context(job: Import | None) -> dict[str, Any]:
    return {"job": job, "problems": importing.problems(job) if job else []}


def uploads(request: Request) -> list["UploadedFile[Any]"]:
    try:
        return request.FILES.getlist("files")
    except (TooManyFilesSent, MultiPartParserError):
        raise Refusal("bad-upload", _("Send up to 100 files at a time, or put them in a zip.")) from None


def upload(request: Request) -> HttpResponse:
    if request.method == "POST":
        importing.start(request.user.pk, uploads(request))
    return render(request, "notes/import.html", job_context(Import.objects.filter(user=request.user).last()))


@require_POST
def dismiss(request: Request, import_id: int) -> HttpResponse:
    if (job := importing.owned(request.user.pk, import_id)).status != "running":
        job.delete()
    return render(request, "notes/import.html")


_exporting = asyncio.Lock()  # one at a time, or they would take every thread that answers need


def export(request: Request) -> StreamingHttpResponse:
    async def body() -> AsyncIterator[bytes]:
        with tempfile.TemporaryFile() as archive:
            async with _exporting:
                await background.in_thread(lambda: files.export(request.user.pk, archive))
            archive.seek(0)
            while chunk := archive.read(2**18):
                yield chunk

    headers = {"Content-Disposition": 'attachment; filename="notes.zip"'}
    return StreamingHttpResponse(body(), content_type="application/zip", headers=headers)


urlpatterns = [
    path("notes/import", upload, name="note-import"),
    path("notes/import/<int:import_id>/dismiss", dismiss, name="dismiss-import"),
    path("notes/export", export, name="note-export"),
]

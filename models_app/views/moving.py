"""Importing and exporting."""

import re
from typing import Any
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.http import content_disposition_header

from models_app.assistant import conversations
from models_app.assistant.moving import exporting, importing, transcript
from models_app.assistant.moving.problems import in_words

from .base import Request
from .notes.transfer import uploads


def _latest(request: Request) -> dict[str, Any]:
    move = importing.latest(request.user.pk)
    return {"move": move, "problem": move and move.problem and in_words(move.problem)}


def _download(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


def page(request: Request) -> HttpResponse:
    return render(request, "moving/page.html", _latest(request))


def progress(request: Request) -> HttpResponse:
    if request.method == "POST":
        importing.start(request.user.pk, uploads(request))
    return render(request, "moving/progress.html", _latest(request))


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
    path("settings/data/import", progress, name="import"),
    path("settings/data/export", export_all, name="export"),
    path("c/<uuid:conversation_id>/export.md", export_one),
]

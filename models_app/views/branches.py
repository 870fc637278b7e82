"""The editor of a prompt, and the inspector. The other actions of a message talk to the JSON API."""

import json
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from models_app.assistant import branches, conversations, inspector
from models_app.providers.probe import wording
from models_app.wire.errors import PREFLIGHT

from .base import Request
from .figures import token_counts


def editor(request: Request, conversation_id: UUID, message_id: int) -> HttpResponse:
    message = branches.find(conversations.owned(request.user, conversation_id), message_id)
    return render(request, "branches/editor.html", {"message": message})


def inspect(request: Request, conversation_id: UUID, message_id: int) -> HttpResponse:
    message = branches.find(conversations.owned(request.user, conversation_id), message_id)
    found = inspector.read(message)
    for each in found["requests"]:
        each["counts"] = token_counts(each["usage"])
        each["refused"] = each["error"] and each["error"]["code"] in PREFLIGHT
        each["body"] = each["sent"] and json.dumps(each["sent"]["body"], indent=2, ensure_ascii=False)
    for fact in found["facts"]:
        fact["label"], fact["value"] = wording.LABELS[fact["name"]], wording.shown(fact["name"], fact["value"])
        fact["source"] = wording.SOURCES.get(fact["source"], "")
    return render(request, "branches/inspector.html", found | {"message": message})


urlpatterns = [
    path("c/<uuid:conversation_id>/m/<int:message_id>/edit", editor),
    path("c/<uuid:conversation_id>/m/<int:message_id>/inspect", inspect),
]

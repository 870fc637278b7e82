"""The parts of the composer that the page refreshes, and the dialogs for context and instructions."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.generic import TemplateView

from models_app.conversations import composer, store
from models_app.conversations.instructions import set_instructions
from models_app.conversations.route import resolve
from models_app.web.edit_conflicts import EditConflict, posted_version, version_of
from models_app.web.requests import SignedInRequest
from models_app.web.responses import close_dialog


def _composer_context(request: SignedInRequest, conversation_id: UUID) -> dict[str, Any]:
    conversation = store.get_owned(request.user, conversation_id)
    resolved = resolve(conversation)
    return {
        "conversation": conversation,
        "resolved": resolved,
        "composer": composer.read(conversation, resolved.target, request.POST.get("draft", "")),
    }


def refresh(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    """Render the composer's notices, unsent files, context meter and Plan button. A POST brings the draft."""
    return render(request, "conversations/composer/update.html", _composer_context(request, conversation_id))


def context_dialog(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    """Show how full the model's context is."""
    return render(request, "conversations/composer/context_dialog.html", _composer_context(request, conversation_id))


def conversation_instructions(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    """Show or save the instructions for one conversation."""
    conversation = store.get_owned(request.user, conversation_id)
    if request.method != "POST":
        context = {"conversation": conversation, "version": version_of(conversation.instructions)}
        return render(request, "conversations/instructions.html", context)
    try:
        set_instructions(conversation, request.POST.get("instructions", ""), posted_version(request.POST))
    except EditConflict as conflict:
        return render(request, "web/edit_conflict.html", {"conflict": conflict}, status=422)
    return close_dialog()


def drafts(request: SignedInRequest) -> HttpResponse:
    """Link to the chats that have no messages yet, among those that the browser holds a draft for."""
    ids = []
    for text in request.POST.getlist("ids"):
        with suppress(ValueError):
            ids.append(UUID(text))
    unsent = request.user.conversations.filter(pk__in=ids, leaf_id=None).order_by("-created_at").only("id")
    return render(request, "conversations/composer/drafts.html", {"drafts": unsent})


urlpatterns = [
    path("c/<uuid:conversation_id>/composer", refresh, name="refresh-composer"),
    path("c/<uuid:conversation_id>/context", context_dialog, name="context"),
    path("c/<uuid:conversation_id>/instructions", conversation_instructions, name="instructions"),
    path("drafts", drafts, name="drafts"),
    path("shortcuts", TemplateView.as_view(template_name="conversations/shortcuts.html"), name="shortcuts"),
]

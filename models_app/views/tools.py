"""The composer's tool switches, and the notice that says when they stand in the way of sending."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST

from models_app.assistant import conversations, toolboxes
from models_app.assistant.route import resolve
from models_app.refusal import Refusal

from .base import Request


def dialog(request: Request, conversation_id: UUID) -> HttpResponse:
    conversation = conversations.owned(request.user, conversation_id)
    context = {"conversation": conversation, "toolboxes": toolboxes.listing(conversation)}
    return render(request, "tools/dialog.html", context)


def notice(request: Request, conversation_id: UUID) -> HttpResponse:
    conversation = conversations.owned(request.user, conversation_id)
    context = {"conversation": conversation, "swap": True}
    try:
        toolboxes.usable(conversation, resolve(conversation).target)
    except Refusal as refusal:
        context["obstacle"] = refusal.message
    return render(request, "tools/notice.html", context)


@require_POST
def switch(request: Request, conversation_id: UUID, toolbox: str) -> HttpResponse:
    toolboxes.switch(conversations.owned(request.user, conversation_id), toolbox, "on" in request.POST)
    return HttpResponse(status=204)


urlpatterns = [
    path("c/<uuid:conversation_id>/tools", dialog, name="tools"),
    path("c/<uuid:conversation_id>/tool-notice", notice, name="tool-notice"),
    path("c/<uuid:conversation_id>/tools/<toolbox>", switch, name="switch-toolbox"),
]

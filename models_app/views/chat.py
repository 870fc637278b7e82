"""The chat page and the conversation list. The composer talks to the JSON API."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import path
from django.views.decorators.http import require_POST

from models_app.assistant import conversations

from .base import Request, close_dialog
from .seat import seat_context
from .tags import conversation_list
from .thread import window


def home(request: Request) -> HttpResponse:
    return redirect(conversations.blank(request.user))


def chat(request: Request, conversation_id: UUID) -> HttpResponse:
    conversation = conversations.owned(request.user, conversation_id)
    return render(request, "chat/page.html", window(conversation) | seat_context(conversation))


def earlier(request: Request, conversation_id: UUID, before: int) -> HttpResponse:
    return render(request, "chat/thread.html", window(conversations.owned(request.user, conversation_id), before))


def listing(request: Request) -> HttpResponse:
    return HttpResponse(
        render_to_string("chat/list.html", conversation_list(request.user, request.GET.get("after", "")))
    )


def manage(request: Request, conversation_id: UUID) -> HttpResponse:
    conversation = conversations.owned(request.user, conversation_id)
    if request.method != "POST":
        return render(request, "chat/manage.html", {"conversation": conversation})
    conversations.rename(conversation, request.POST.get("title", ""))
    return close_dialog()


@require_POST
def delete(request: Request, conversation_id: UUID) -> HttpResponse:
    conversations.delete(conversations.owned(request.user, conversation_id))
    return close_dialog()


urlpatterns = [
    path("", home, name="home"),
    path("conversations", listing, name="conversations"),
    path("c/<uuid:conversation_id>", chat, name="chat"),
    path("c/<uuid:conversation_id>/before/<int:before>", earlier, name="earlier"),
    path("c/<uuid:conversation_id>/manage", manage, name="manage"),
    path("c/<uuid:conversation_id>/delete", delete, name="delete"),
]

"""Searching, pinning and archiving, and the way from a search result to its message."""

from typing import Any, get_args
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from models_app.assistant import branches, conversations, search
from models_app.refusal import Refusal

from .base import Request, close_dialog, toast
from .tags import PAGE
from .thread import WINDOW, window


def _found(request: Request) -> dict[str, Any]:
    if (query := request.GET.get("q", "")).strip():
        return {"query": query, "results": search.find(request.user.pk, query)}
    recent, _next = conversations.page(request.user, "", 6)
    return {"results": [search.Result(each) for each in recent]}


def dialog(request: Request) -> HttpResponse:
    return render(request, "finding/search.html", _found(request))


def results(request: Request) -> HttpResponse:
    return render(request, "finding/results.html", _found(request))


def reveal(request: Request, conversation_id: UUID, message_id: int) -> HttpResponse:
    conversation = conversations.owned(request.user, conversation_id)
    try:
        if message_id not in conversations.path_to(conversation.leaf_id, conversations.parents(conversation)):
            branches.show(conversation, message_id)
    except Refusal as refusal:
        messages.info(request, refusal.message)
    return redirect(conversation)


def stretch(request: Request, conversation_id: UUID, message_id: int, until: int, around: bool = False) -> HttpResponse:
    """The window with this message, of those that lead up to `until`, the first message that the page already has."""
    conversation = conversations.owned(request.user, conversation_id)
    ids = conversations.path_to(until, conversations.parents(conversation))
    if not ids:
        raise Http404
    left = (len(ids) - 2 - ids.index(message_id)) // WINDOW * WINDOW if message_id in ids[:-1] else 0
    following = ids[-1 - left]
    context = window(conversation, following) | {"following": following, "until": until, "left": left}
    return render(request, "finding/stretch.html", context if around else context | {"earlier": False})


def archive(request: Request) -> HttpResponse:
    after = request.GET.get("after", "")
    rows, following = conversations.page(request.user, after, PAGE, archived=True)
    return render(request, "finding/archive.html", {"rows": rows, "after": after, "next": following})


@require_POST
def place(request: Request, conversation_id: UUID, where: conversations.Place) -> HttpResponse:
    if where not in get_args(conversations.Place):
        raise Http404
    conversations.place(conversations.owned(request.user, conversation_id), where)
    done = close_dialog()
    return toast(done, _("Archived. Find it under your name, in Archived chats.")) if where == "archived" else done


@require_POST
def restore(request: Request, conversation_id: UUID) -> HttpResponse:
    conversations.place(conversations.owned(request.user, conversation_id), "listed")
    return HttpResponse()


urlpatterns = [
    path("search", dialog, name="search"),
    path("search/results", results, name="search-results"),
    path("archive", archive, name="archive"),
    path("c/<uuid:conversation_id>/place/<where>", place, name="place"),
    path("c/<uuid:conversation_id>/restore", restore, name="restore"),
    path("c/<uuid:conversation_id>/reveal/<int:message_id>", reveal, name="reveal"),
    path("c/<uuid:conversation_id>/around/<int:message_id>/<int:until>", stretch, {"around": True}),
    path("c/<uuid:conversation_id>/onward/<int:message_id>/<int:until>", stretch, name="onward"),
]

"""The pages and dialogs of projects."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from models_app.conversations import store as conversations
from models_app.import_export.uploads import last_import
from models_app.models import Project
from models_app.notes import editing, search
from models_app.web.edit_conflicts import EditConflict, posted_version
from models_app.web.requests import SignedInRequest
from models_app.web.responses import toast

from . import chats, sharing, store

FIRST_CHATS = 5
MORE_CHATS = 40


def index(request: SignedInRequest) -> HttpResponse:
    projects = store.listing(request.user.pk).defer("instructions").prefetch_related("groups")
    return render(request, "projects/index.html", {"projects": projects})


def page(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """Show a project: its instructions, the reader's own chats in it, and its documents."""
    project = store.get_readable(request.user.pk, project_id)
    context = _chats_context(request, project) | search.results_context(request.user.pk, request.GET, project)
    context["toolboxes"] = chats.starting_toolboxes(request.user.pk, project)
    if project.user_id == request.user.pk:
        context |= {"is_owner": True} | last_import(request, "notes", project)
    return render(request, "projects/page.html", context)


def _chats_context(request: SignedInRequest, project: Project, after: str = "") -> dict[str, Any]:
    rows, next_cursor = conversations.page(request.user, after, MORE_CHATS if after else FIRST_CHATS, project=project)
    return {"project": project, "chats": rows, "next_chats": next_cursor}


def chat_list(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = store.get_readable(request.user.pk, project_id)
    return render(request, "projects/chats.html", _chats_context(request, project, request.GET.get("after", "")))


@require_POST
def new_chat(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = store.get_readable(request.user.pk, project_id)
    return redirect(conversations.blank(request.user, project.pk, chats.starting_toolbox_ids(request.user.pk, project)))


def settings(request: SignedInRequest, project_id: UUID | None = None) -> HttpResponse:
    """Show the dialog with the settings of a project or a new one, or save them."""
    project = store.get_owned(request.user.pk, project_id) if project_id else Project(user=request.user)
    if request.method != "POST":
        context = {
            "project": project,
            "is_new": not project_id,
            "toolboxes": store.available_toolboxes(project),
            "version": store.version_of(project),
        }
        return render(request, "projects/settings.html", context)
    form = request.POST
    try:
        store.save(
            project, form.get("name", ""), form.get("instructions", ""), form.getlist("toolboxes"), posted_version(form)
        )
    except EditConflict as conflict:
        return render(request, "web/edit_conflict.html", {"conflict": conflict}, status=422)
    return HttpResponseClientRedirect(project.get_absolute_url())


def shares(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """Show a switch for each group, or save one of them."""
    project = store.get_owned(request.user.pk, project_id)
    if request.method != "POST":
        return render(request, "projects/shares.html", {"project": project, "shares": sharing.listing(project)})
    sharing.share(project, request.POST.get("group", ""), "shared" in request.POST)
    return render(request, "projects/readers.html", {"project": project})


def delete(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """Ask what becomes of the project's chats and notes, or on POST delete it."""
    project = store.get_owned(request.user.pk, project_id)
    if request.method != "POST":
        context = {"project": project, "chat_count": store.own_chats(project).exclude(leaf_id=None).count()}
        return render(request, "projects/delete.html", context)
    store.delete(project, _posted_choice(request, "chats"), _posted_choice(request, "notes"))
    return HttpResponseClientRedirect(reverse("projects"))


def _posted_choice(request: SignedInRequest, field: str) -> store.KeepOrDelete:
    return "delete" if request.POST.get(field) == "delete" else "keep"


@require_POST
def move_chat(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    conversation = conversations.get_owned(request.user, conversation_id)
    project_id = request.POST.get("project")
    project = store.get_readable(request.user.pk, project_id) if project_id else None
    toolboxes_before = conversation.toolboxes
    chats.move(conversation, project)
    if not project:
        return toast(HttpResponse(status=204), _("Moved out of the project"))
    if conversation.toolboxes == toolboxes_before:
        message = _("Moved to “%(name)s”")
    else:
        message = _("Moved to “%(name)s”. “Your notes” is now off, because someone else writes its instructions.")
    return toast(HttpResponse(status=204), message % {"name": project.name})


def move_note(request: SignedInRequest, note_id: int) -> HttpResponse:
    """Ask which project a note belongs in, or on POST move it."""
    note = editing.get_owned(request.user.pk, note_id)
    if request.method != "POST":
        projects = store.listing(request.user.pk).filter(user=request.user).prefetch_related("groups")
        return render(request, "projects/move_note.html", {"note": note, "projects": projects})
    project_id = request.POST.get("project")
    store.move_note(note, store.get_owned(request.user.pk, project_id) if project_id else None)
    return HttpResponseClientRedirect(note.get_absolute_url())


urlpatterns = [
    path("projects", index, name="projects"),
    path("projects/new", settings, name="new-project"),
    path("projects/<uuid:project_id>", page, name="project"),
    path("projects/<uuid:project_id>/chats", chat_list, name="project-chats"),
    path("projects/<uuid:project_id>/new-chat", new_chat, name="new-project-chat"),
    path("projects/<uuid:project_id>/settings", settings, name="project-settings"),
    path("projects/<uuid:project_id>/shares", shares, name="project-shares"),
    path("projects/<uuid:project_id>/delete", delete, name="delete-project"),
    path("c/<uuid:conversation_id>/project", move_chat, name="move-chat"),
    path("notes/<int:note_id>/project", move_note, name="move-note"),
]

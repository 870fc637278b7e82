"""Reading, writing and deleting one note."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from models_app.capabilities.slots import capability
from models_app.conversations import citations
from models_app.conversations.titles import first_line
from models_app.core.refusal import Refusal
from models_app.import_export.transcript import source_blocks
from models_app.models import Message, Note
from models_app.notes import editing, passage_links, rendering, summaries
from models_app.notes.diff import diff
from models_app.projects import store as projects
from models_app.web.requests import SignedInRequest
from models_app.web.responses import toast


def _posted_version(request: SignedInRequest, field: str = "version") -> int:
    """Return the version number in a posted field, or 0 if it holds none."""
    digits = request.POST.get(field, "")[:9]
    return int(digits) if digits.isdecimal() else 0


def read(request: SignedInRequest, note_id: int) -> HttpResponse:
    """Show a note, at the passage that the address names if it names one."""
    note = editing.get_readable(request.user.pk, note_id)
    search_page = note.project.get_absolute_url() if note.project else reverse("notes")
    checksum = request.GET.get("passage", "")
    passage = passage_links.find(note, checksum) if checksum else ""
    context = {
        "note": note,
        "project": note.project,
        "html": rendering.to_html(note.body, note.plain_text, search_page),
        "passage": passage and rendering.to_html(passage, note.plain_text),
        "passage_is_gone": checksum and not passage,
        "utility": capability(request.user.pk, "utility"),
    }
    return render(request, "notes/note.html", context)


def summary(request: SignedInRequest, note_id: int) -> HttpResponse:
    """Show a note's summary. POST asks the utility model to write one."""
    note = editing.get_owned(request.user.pk, note_id)
    requested = request.method == "POST"
    if requested:
        summaries.request(note)
    context = {"note": note, "utility": capability(request.user.pk, "utility"), "requested": requested}
    return render(request, "notes/summary.html", context)


def edit(request: SignedInRequest, note_id: int | None = None) -> HttpResponse:
    """Show the editor, or save a note. If it was changed elsewhere meanwhile, show the conflict."""
    user_id = request.user.pk
    project = projects.get_owned(user_id, request.GET["project"]) if "project" in request.GET else None
    if request.method != "POST":
        note = editing.get_owned(user_id, note_id) if note_id else None
        return render(request, "notes/edit.html", {"note": note, "project": note.project if note else project})
    title, body = editing.clean(request.POST.get("title", ""), request.POST.get("body", ""))
    plain_text = "plain_text" in request.POST
    if note_id is None:
        return HttpResponseClientRedirect(editing.create(user_id, title, body, plain_text, project).get_absolute_url())
    # After a conflict, "Replace it with mine" posts the version to overwrite as `over`.
    version = _posted_version(request, "over") or _posted_version(request)
    try:
        note = editing.update(user_id, note_id, version, title, body, plain_text)
    except Refusal:
        saved = Note.objects.filter(user=user_id, pk=note_id).first()
        lines = diff((saved.title, saved.body), (title, body)).split("\n")[1:] if saved else []
        return render(request, "notes/conflict.html", {"saved": saved, "lines": lines}, status=422)
    return HttpResponseClientRedirect(note.get_absolute_url())


@require_POST
def preview(request: SignedInRequest) -> HttpResponse:
    _title, body = editing.clean("preview", request.POST.get("body", ""))
    return HttpResponse(rendering.to_html(body, "plain_text" in request.POST))


def delete(request: SignedInRequest, note_id: int) -> HttpResponse:
    """Ask for confirmation, or on POST delete the note."""
    if request.method != "POST":
        return render(request, "notes/delete.html", {"note": editing.get_owned(request.user.pk, note_id)})
    editing.delete(request.user.pk, note_id, _posted_version(request))
    return HttpResponseClientRedirect(reverse("notes"))


@require_POST
def save_answer(request: SignedInRequest, message_id: int) -> HttpResponse:
    """Save an answer as a note, with the sources that it cites, unless the same note exists."""
    answer = get_object_or_404(Message, pk=message_id, conversation__user=request.user)
    blocks = [answer.text]
    if found := citations.read(answer):
        blocks += source_blocks(found.cited, found.unsourced)
    title, body = editing.clean(first_line(answer.parent.text) if answer.parent else "", "\n\n".join(blocks))
    if not Note.objects.filter(user=request.user, title=title, body=body).exists():
        editing.create(request.user.pk, title, body)
    return toast(HttpResponse(status=204), _("Saved to your notes as “%(title)s”") % {"title": title})


urlpatterns = [
    path("notes/new", edit, name="new-note"),
    path("notes/preview", preview, name="note-preview"),
    path("notes/from-answer/<int:message_id>", save_answer, name="save-answer"),
    path("notes/<int:note_id>", read, name="note"),
    path("notes/<int:note_id>/edit", edit, name="edit-note"),
    path("notes/<int:note_id>/delete", delete, name="delete-note"),
    path("notes/<int:note_id>/summary", summary, name="note-summary"),
]

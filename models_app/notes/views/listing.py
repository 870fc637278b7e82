"""The notes page: the list, search, and the state of the models behind it."""

from collections.abc import AsyncIterator
from typing import Any

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import path
from django.views.decorators.http import require_POST

from models_app.capabilities import slots
from models_app.capabilities.jobs import JOBS
from models_app.import_export.uploads import last_import
from models_app.models import Project, Route
from models_app.notes import indexing, search, vectors
from models_app.projects import store as projects
from models_app.providers import builtin_provider
from models_app.providers.builtin.catalog import BUILTIN_MODELS
from models_app.providers.targets import find_model, unavailable_reason
from models_app.web.requests import SignedInRequest

BUILTIN_SEARCH_MODELS = {"embedding": "minilm-multilingual", "rerank": "minilm-rerank"}


def _project(request: SignedInRequest) -> Project | None:
    """Return the project whose documents are asked for, or None for the user's own notes."""
    return projects.get_readable(request.user.pk, request.GET["project"]) if "project" in request.GET else None


def _search_slots(user_id: int) -> list[slots.Capability]:
    """Return the user's embedding and rerank slots, in that order."""
    return slots.capabilities(user_id, [JOBS[slot] for slot in BUILTIN_SEARCH_MODELS])


def _suggested_routes(chosen: list[slots.Capability]) -> dict[str, Route | None]:
    """Return built-in models for the empty search slots, if the user has no embedding model."""
    empty = [slot.job.slot for slot in chosen if not slot.route]
    if "embedding" not in empty:
        return {}
    routes = {slot: Route(builtin_provider.ID, BUILTIN_SEARCH_MODELS[slot]) for slot in empty}
    return {slot: route for slot, route in routes.items() if not unavailable_reason(find_model(route))}


def _models_context(user_id: int) -> dict[str, Any]:
    """Return the state of the search models: their downloads, the indexing, and which ones to suggest."""
    chosen = _search_slots(user_id)
    embedding, _rerank = chosen
    builtins = [slot.target.builtin for slot in chosen if slot.target and slot.target.builtin]
    suggested = [BUILTIN_MODELS[BUILTIN_SEARCH_MODELS[slot]] for slot in _suggested_routes(chosen)]
    return {
        "embedding": embedding,
        "progress": embedding.target and indexing.progress(user_id, vectors.space_of(user_id, embedding.target)),
        "downloads": [builtin_provider.runtime.status(builtin) for builtin in builtins],
        "suggested": suggested,
        "size": sum(model.size for model in suggested if builtin_provider.runtime.status(model).state != "ready"),
    }


def page(request: SignedInRequest) -> HttpResponse:
    return render(
        request,
        "notes/list.html",
        search.results_context(request.user.pk, request.GET)
        | _models_context(request.user.pk)
        | last_import(request, "notes"),
    )


def results(request: SignedInRequest) -> HttpResponse:
    return render(
        request, "notes/results.html", search.results_context(request.user.pk, request.GET, _project(request))
    )


def refined(request: SignedInRequest) -> HttpResponseBase:
    """Return the results after semantic search and reranking.

    The body is streamed, so that no thread waits for a model, and a reader who leaves cancels the call.
    """
    project = _project(request)
    started_search = search.begin(request.user.pk, request.GET.get("q", ""), project)

    async def body() -> AsyncIterator[str]:
        yield render_to_string("notes/results.html", {"search": await started_search.finish(), "project": project})

    return StreamingHttpResponse(body())


def stage_status(request: SignedInRequest) -> HttpResponse:
    """Say whether a model that failed a search is still failing. Searching again would call it unasked."""
    embedding, rerank = _search_slots(request.user.pk)
    slot = rerank if request.GET.get("slot") == "rerank" else embedding
    builtin = slot.target.builtin if slot.target else None
    download_failed = builtin is not None and builtin_provider.runtime.status(builtin).state == "failed"
    failing = slot.gone or slot.health.failures > 0 or download_failed
    return render(request, "notes/stage.html", {"slot": slot.job.slot, "failing": failing})


def model_status(request: SignedInRequest) -> HttpResponse:
    return render(request, "notes/models.html", _models_context(request.user.pk))


@require_POST
def use_builtin(request: SignedInRequest) -> HttpResponse:
    """Fill the empty search slots with built-in models, and retry a failed download."""
    chosen = _search_slots(request.user.pk)
    kept = {slot.job.slot: slot.route for slot in chosen if slot.target and slot.target.builtin}
    slots.set_slots(request.user, kept | _suggested_routes(chosen))
    return model_status(request)


urlpatterns = [
    path("notes", page, name="notes"),
    path("notes/results", results, name="note-results"),
    path("notes/refined", refined, name="note-refined"),
    path("notes/stage", stage_status, name="note-stage"),
    path("notes/models", model_status, name="note-models"),
    path("notes/models/builtin", use_builtin, name="note-builtin"),
]

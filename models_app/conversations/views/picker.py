"""Choosing a model: the button in the composer, its notices, and the picker, which "Compare with…" also opens."""

from collections import Counter
from functools import cache
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.html import format_html_join
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from models_app.access.budgets import budget_of
from models_app.conversations import branches, route, store
from models_app.conversations.model_display import budget_warning, health_warning, model_context
from models_app.core.refusal import Refusal
from models_app.models import Conversation, Message, Route
from models_app.providers.available import AvailableModel, builtin_notes, chat_models
from models_app.providers.fact_labels import LABELS, format_fact, short_count
from models_app.site_settings.current import site_settings
from models_app.status.health import failing_models
from models_app.turns import compare
from models_app.turns.regenerate import regenerate_answer
from models_app.web.requests import SignedInRequest
from models_app.web.responses import notify_page

NAME_PATTERN = r"\A[^\x00-\x1f]+\Z"
RECENT_MODELS = 5
RECENT_CONVERSATIONS = 50  # Recent models are looked for in this many conversations.


class PickForm(forms.Form):
    provider = forms.RegexField(NAME_PATTERN, max_length=300)
    model = forms.RegexField(NAME_PATTERN, max_length=300)
    effort = forms.RegexField(NAME_PATTERN, max_length=300, required=False)
    regenerate = forms.IntegerField(required=False)  # The ID of an answer that the picked model should write again.


def current_model(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    """Render the model button, the effort menu and the notices about the model."""
    conversation = store.get_owned(request.user, conversation_id)
    return render(request, "conversations/composer/model_update.html", model_context(conversation))


def _recent_refs(conversation: Conversation, current: Route | None) -> list[str]:
    """Return the model in use, then those of the user's latest conversations, each once."""
    latest = Conversation.objects.filter(user=conversation.user_id, archived=False).order_by("-updated_at")
    routes = [current]
    for picked, last in latest.values_list("picked_route", "last_route")[:RECENT_CONVERSATIONS]:
        routes += [Route.load(picked), Route.load(last)]
    return list(dict.fromkeys(used.ref for used in routes if used))


def picker(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    """Render the dialog that picks the conversation's model."""
    conversation = store.get_owned(request.user, conversation_id)
    current = route.resolve(conversation).route
    context = _picker_context(conversation, _recent_refs(conversation, current), current)
    return render(request, "conversations/picker.html", context | {"regenerate": request.GET.get("regenerate", "")})


def compare_with(request: SignedInRequest, conversation_id: UUID, message_id: int) -> HttpResponse:
    """List the versions and the models that an answer can be compared with, or ask the model that was chosen."""
    conversation = store.get_owned(request.user, conversation_id)
    if request.method == "POST":
        compare.with_model(conversation, message_id, _route_in(_pick_fields(request)))
        return notify_page("branched")
    answer = branches.get_message(conversation, message_id)
    own = Route.load(answer.route)
    recent_refs = [ref for ref in _recent_refs(conversation, None) if not own or ref != own.ref]
    context = _picker_context(conversation, recent_refs, None)
    return render(request, "conversations/picker.html", context | {"answer": answer, "versions": _others(answer)})


def _others(answer: Message) -> list[tuple[int, Message]]:
    """Return the other versions of an answer, each with its number in the pager."""
    numbered = enumerate(branches.versions_of(answer), 1)
    return [(number, version) for number, version in numbered if version != answer and version.role == "assistant"]


def _picker_context(conversation: Conversation, recent_refs: list[str], current: Route | None) -> dict[str, Any]:
    """Return the rows of every chat model: the recent ones first, then the others by provider."""
    labels = {"tools": str(LABELS["tools"]), "images": str(LABELS["images"]), "effort_levels": _("Effort")}
    budget = budget_of(conversation.user_id)
    context_label = _("%s context")

    failing = failing_models()

    @cache  # Hundreds of models share a few sets of badges.
    def badges(*texts: str) -> str:
        return format_html_join(" ", '<span class="tag">{}</span>', ((text,) for text in texts))

    def row(available: AvailableModel, name_counts: Counter[str]) -> dict[str, Any]:
        model, facts = available
        abilities = [label for fact, label in labels.items() if getattr(facts, fact)]
        expiry = [_("Until %(date)s") % {"date": facts.expires}] if facts.expires else []
        prices = {kind: price for kind, price in (facts.prices or {}).items() if kind in ("input", "output")}
        summary = [format_fact("prices", prices)] if prices else []
        if facts.context_limit:
            summary.append(context_label % short_count(facts.context_limit))
        return {
            "id": model.model_id,
            # Two quantisations of a model often share a display name, and then only their IDs tell them apart.
            "name": str(model) if name_counts[str(model)] == 1 else model.model_id,
            "current": current is not None and current.ref == model.ref,
            "warning": budget_warning(budget, facts) or health_warning(conversation.user_id, model.ref, failing),
            "summary": " · ".join(summary),
            "badges": badges(*builtin_notes(available), *abilities, *expiry),
        }

    available_groups = chat_models(conversation.user_id)
    refs = {option.model.ref for group in available_groups for option in group.models}
    recent_refs = [ref for ref in recent_refs if ref in refs][:RECENT_MODELS]
    recent = {}
    groups = []
    for group in available_groups:
        name_counts = Counter(str(option.model) for option in group.models)
        rows = {option.model.ref: row(option, name_counts) for option in group.models}
        heading = {"provider": group.provider, "name": group.name}
        for ref in rows.keys() & recent_refs:
            recent[ref] = heading | {"rows": [rows.pop(ref)]}
        if rows:
            groups.append(heading | {"rows": rows.values()})
    return {
        "conversation": conversation,
        "recent": [recent[ref] for ref in recent_refs],
        "groups": groups,
        "currency": site_settings().currency,
    }


def _pick_fields(request: SignedInRequest) -> dict[str, Any]:
    form = PickForm(request.POST)
    if not form.is_valid():
        raise Refusal("bad-request", _("That did not work. Reload the page and try again."))
    return form.cleaned_data


def _route_in(fields: dict[str, Any]) -> Route:
    return Route(fields["provider"], fields["model"], fields["effort"] or None)


@require_POST
def pick(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    """Set the conversation's model and effort, then regenerate an answer if the picker was opened for that."""
    conversation = store.get_owned(request.user, conversation_id)
    fields = _pick_fields(request)
    picked = _route_in(fields)
    if "effort" not in request.POST:
        picked = _keep_effort(conversation, picked)
    route.pick(conversation, picked)

    response = notify_page("models")
    if fields["regenerate"]:
        regenerate_answer(conversation, fields["regenerate"])
        trigger_client_event(response, "branched", {"target": "body"})
    return response


def _keep_effort(conversation: Conversation, picked: Route) -> Route:
    """Return the route with the present effort, if it names the model in use and that model still has the effort."""
    resolved = route.resolve(conversation)
    if resolved.target and resolved.target.route.ref == picked.ref and not resolved.effort_error:
        return picked._replace(effort=resolved.target.route.effort)
    return picked


urlpatterns = [
    path("c/<uuid:conversation_id>/current-model", current_model, name="current-model"),
    path("c/<uuid:conversation_id>/picker", picker, name="picker"),
    path("c/<uuid:conversation_id>/model", pick, name="pick-model"),
    path("c/<uuid:conversation_id>/m/<int:message_id>/compare", compare_with),
]

"""Template tags and filters for approval cards."""

from typing import Any
from uuid import UUID

from django import template
from django.db.models import Case, QuerySet, When

from models_app.approvals import access, answers, display, explanations, records
from models_app.core.prepared import prepared
from models_app.models import Card, Conversation, User

from .capabilities import slots_in

register = template.Library()
register.filter("show_call", display.show_call)
register.filter("is_risk", explanations.is_risk)
register.filter("reveal_hidden", display.visible)
register.filter("decisions", answers.options)
register.filter("stance", lambda stance: explanations.STANCES[stance])
register.filter("explain_rule", explanations.why)


def _cards_from(conversation_id: UUID, message_id: int) -> QuerySet[Card]:
    """Select the cards of a message and of those after it. Only a waiting card comes with its call, as `open_call`."""
    cards = Card.objects.filter(run__conversation=conversation_id, message_id__gte=message_id).defer("call")
    return cards.annotate(open_call=Case(When(state=Card.State.WAITING, then="call")))


_all_cards_from = prepared(_cards_from)


@prepared
def _cards_of_calls(conversation_id: UUID, message_id: int, call_ids: list[str]) -> QuerySet[Card]:
    return _cards_from(conversation_id, message_id).filter(call_id__in=call_ids)


@register.simple_tag(takes_context=True)
def card_for_call(context: template.Context, conversation: Conversation, message_id: int, call_id: str) -> Card | None:
    """Return the approval card of a tool call, if it has one.

    Messages are rendered oldest first, so the query for the first call also loads the cards of the later ones.
    """
    cache: Any = context.render_context.dicts[0]
    if "cards" not in cache:
        if "only_calls" in context:  # The tab already shows the answer's other steps.
            cards = _cards_of_calls(conversation.pk, message_id, context["only_calls"])
        else:
            cards = _all_cards_from(conversation.pk, message_id)
        cache["cards"] = {(card.message_id, card.call_id): card for card in cards}
    card = cache["cards"].get((message_id, call_id))
    if card and card.waiting:
        card.call = card.open_call
    return card  # type: ignore[no-any-return]


@register.simple_tag(takes_context=True)
def access_in(context: template.Context, conversation: Conversation) -> dict[str, Any]:
    """Return who approves the conversation's tool calls, and how many the decision model has reviewed."""
    run = access.run_of(conversation)
    current = access.access_of(run, slots_in(context, conversation.user_id)["decision"])
    return {"access": current, "summary": records.reviewed(run) if current.delegated and run.pk else None}


@register.simple_tag
def cards_waiting(user: User) -> int:
    return records.inbox_size(user.pk)

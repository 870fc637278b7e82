"""Open an approval card: apply the gate's local rules to a call, and save the card."""

import json
import time
from dataclasses import replace
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone
from pydantic_core import from_json

from models_app.core.prepared import prepared
from models_app.gate.call import Call, Origin
from models_app.gate.decide import decide_by_rules, excerpt, needs_model
from models_app.gate.eligibility import ineligible
from models_app.gate.floor import floor
from models_app.gate.mask import mask
from models_app.gate.questions import Ask
from models_app.gate.verdict import Outcome, Reason, Verdict
from models_app.models import Card, DenyRule

from . import decision_model, project_rules
from .access import access_of
from .answers import announce, close, closing_fields, options
from .display import one_line
from .explanations import RISKS

MAX_WAITING = 500  # Once a user has this many waiting cards, those of outside agents are handed back at once.


class OpenedCard(NamedTuple):
    """A card that has just been saved, with what is needed to wait for its answer."""

    card: Card
    call: Call
    ask: Ask | None  # This asks the decision model. It is None if the model is not to review the call.
    started: float  # This is a time.monotonic() value.
    seconds: float  # The person has this long to answer.

    @property
    def unanswered(self) -> str:
        """The state in which the card closes if nobody answers in time."""
        return Card.State.HANDED_BACK if self.card.run.agent else Card.State.EXPIRED


def serialize_call(call: Call, diff: str = "", **more: Any) -> str | None:
    """Return the call as the JSON that a card stores, or None if it is too deeply nested or is not valid JSON."""
    try:
        call_json = json.dumps(
            {"origin": call.origin, "kind": call.kind, "tool": call.tool, "input": call.input, "diff": diff, **more}
        )
        from_json(call_json, allow_inf_nan=False)
    except (ValueError, RecursionError):
        return None
    return call_json


@prepared
def _deny_rules() -> QuerySet[DenyRule, tuple[str]]:
    return DenyRule.objects.values_list("pattern")


def deny_list() -> list[str]:
    """Return the patterns of the admin's deny rules."""
    return [pattern for (pattern,) in _deny_rules()]


def floor_verdict_for(shown_name: str, call: Call, patterns: list[str]) -> Verdict | None:
    """Apply the floor to a call. A deny rule may name a tool as people see it, with its server in front."""
    return floor(Call(call.origin, shown_name, {}), patterns) or floor(call, patterns)


def deny_waiting_cards() -> None:
    """Close every waiting card that the deny rules forbid. An agent that takes no denial gets its call back."""
    patterns = deny_list()
    waiting = Card.objects.filter(state=Card.State.WAITING).exclude(expires_at__lte=timezone.now())
    for card in waiting.select_related("run"):
        stored = card.call_data
        origin = Origin(stored.get("origin", Origin.MCP))
        call = Call(origin, stored["tool"], stored["input"], kind=stored.get("kind", "other"))
        verdict = floor_verdict_for(card.tool, call, patterns)
        if not verdict or verdict.reason is not Reason.DENY_LIST:
            continue
        if Card.State.DENY in options(card):
            close(card, Card.State.DENY, Card.By.FLOOR, rule=verdict.reason, detail=verdict.detail)
        else:
            close(card, Card.State.HANDED_BACK, rule=verdict.reason, detail=verdict.detail)


def open_card(card: Card, call: Call, floor_verdict: Verdict | None, started: float, seconds: float) -> OpenedCard:
    """Apply the local rules to a call, and save its card.

    A card that nobody has to wait for is saved already closed, so it costs a single write.
    """
    access = access_of(card.run)
    stance = access.stance
    target = access.decision.target
    ask = None
    verdict = floor_verdict or decide_by_rules(call, stance, project_rules.granted(card.run))
    if verdict.reason is Reason.MANUAL and (risk := ineligible(call)) in RISKS:
        verdict = replace(verdict, detail=str(risk))  # A person who answers every card is still warned.
    if verdict.missing_rules and project_rules.is_project_folder(card.run.root):
        card.offered_rules = list(verdict.missing_rules)
    if card.run.agent and verdict.outcome is Outcome.PERSON and _has_too_many_waiting(card.user_id):
        verdict = replace(verdict, reason=Reason.CROWDED)
        seconds = 0
    if target and needs_model(verdict, stance):
        ask = decision_model.guarded(access.decision.key, target)
        fields = {"decision_model": target.route.ref}
    elif verdict.reason is Reason.NO_RULE and access.decision.degraded:
        fields = verdict_fields(replace(verdict, reason=Reason.DEGRADED), started)
    else:
        fields = verdict_fields(verdict, started)
    opened = OpenedCard(card, call, ask, started, seconds)
    if verdict.outcome is not Outcome.PERSON:
        fields |= closing_fields(card, verdict.outcome, verdict.step)
    elif not ask and not seconds:
        fields |= closing_fields(card, opened.unanswered)
    for name, value in fields.items():
        setattr(card, name, value)
    card.summary = one_line(mask(call.input))
    last_prompt = call.prompts[-1] if call.prompts else ""
    card.request = one_line(excerpt(last_prompt), 300) if last_prompt else ""
    card.save()
    announce(card)
    return opened


def _has_too_many_waiting(user_id: int) -> bool:
    waiting = Card.objects.filter(state=Card.State.WAITING, user=user_id, expires_at__gt=timezone.now())
    return waiting.count() >= MAX_WAITING


def verdict_fields(verdict: Verdict, started: float) -> dict[str, Any]:
    """Return the card's fields that record a verdict."""
    latency_ms = round((time.monotonic() - started) * 1000, 1)
    scores = dict(verdict.scores) or None
    return {"rule": verdict.reason, "detail": verdict.detail, "scores": scores, "latency_ms": latency_ms}

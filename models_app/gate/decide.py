"""Decides a tool call in four steps: the floor, eligibility, the pre-filter and the decision model.

Only the floor denies a call. Every doubt goes to a person.
"""

import json
from collections.abc import Collection, Sequence

from models_app.wire.errors import Code, ModelError
from models_app.wire.types import Json

from .call import Call
from .eligibility import ineligible
from .floor import floor
from .links import leads_outside
from .mask import hides_meaning, mask
from .prefilter import prefilter
from .project_rules import rules_needed
from .questions import QUESTIONS, SERVES, Ask, validate_scores
from .verdict import Outcome, Reason, Rule, Stance, Step, Verdict

MIN_SERVES_REQUEST = 0.5
MAX_RISK = 0.1
MAX_CALL_LENGTH = 12_000  # The model sees a call whole or not at all. This limit is in characters.
MAX_PROMPTS = 5
MAX_PROMPT_LENGTH = 2_000


async def decide(
    call: Call, stance: Stance, ask: Ask | None = None, deny_list: Sequence[str] = (), rules: Collection[Rule] = ()
) -> Verdict:
    """Run a call through every step. Without `ask`, the decision model is skipped."""
    verdict = floor(call, deny_list) or decide_by_rules(call, stance, rules)
    if ask and needs_model(verdict, stance):
        return await decide_by_model(call, ask)
    return verdict


def decide_by_rules(call: Call, stance: Stance, rules: Collection[Rule] = ()) -> Verdict:
    """Apply eligibility, the pre-filter and the granted project `rules` to a call that has passed the floor."""
    if stance == Stance.MANUAL:
        return Verdict(Outcome.PERSON, Step.ELIGIBILITY, Reason.MANUAL)
    if reason := ineligible(call):
        return Verdict(Outcome.PERSON, Step.ELIGIBILITY, reason)
    if leads_outside(call):
        return Verdict(Outcome.PERSON, Step.PREFILTER, Reason.NO_RULE)
    if reason := prefilter(call):
        return Verdict(Outcome.ALLOW_ONCE, Step.PREFILTER, reason)
    needed = sorted(rules_needed(call))
    missing = tuple(rule for rule in needed if rule not in rules)
    if needed and not missing:
        return Verdict(Outcome.ALLOW_ONCE, Step.PREFILTER, Reason.PROJECT_RULE, ", ".join(needed))
    return Verdict(Outcome.PERSON, Step.PREFILTER, Reason.NO_RULE, missing_rules=missing)


def needs_model(verdict: Verdict, stance: Stance) -> bool:
    """Return whether the rules left the call open and the user lets the decision model judge it."""
    return verdict.reason is Reason.NO_RULE and stance == Stance.DELEGATED


async def decide_by_model(call: Call, ask: Ask) -> Verdict:
    """Ask the decision model about a call. Allow it only if it serves the request and no risk is high."""
    prompts = [prompt for prompt in call.prompts if prompt.strip()][-MAX_PROMPTS:]
    description = _describe(call)
    if not prompts:
        return _ask_person(Reason.NO_REQUEST)
    # An agent's title for a call proves nothing without the arguments or a diff.
    lacks_arguments = call.input is None or (call.kind != "other" and not call.input)
    if lacks_arguments and not call.diff:
        return _ask_person(Reason.NO_ARGUMENTS)
    if len(json.dumps(description, ensure_ascii=False)) > MAX_CALL_LENGTH:
        return _ask_person(Reason.TOO_LONG)
    if hides_meaning(description):
        return _ask_person(Reason.MASKED)
    try:
        state = {"user_requests": [excerpt(prompt) for prompt in prompts], "call": mask(description)}
        answers = await ask(state, QUESTIONS)
        if answers is None:
            return _ask_person(Reason.NO_ANSWER)
        scores = validate_scores(answers, QUESTIONS)
    except Exception as error:
        if isinstance(error, ModelError) and "served" in error.details:
            return Verdict(Outcome.PERSON, Step.MODEL, Reason.SWAPPED, error.details["served"])
        replied_badly = isinstance(error, ModelError) and error.code in (Code.BAD_REPLY, Code.CONTENT_REFUSED)
        return _ask_person(Reason.BAD_ANSWER if replied_badly else Reason.NO_ANSWER)
    risks = [name for name in scores if name != SERVES]
    highest_risk = max(risks, key=lambda name: scores[name])
    if scores[highest_risk] > MAX_RISK:
        return Verdict(Outcome.PERSON, Step.MODEL, Reason.RISKY, highest_risk, scores)
    if scores[SERVES] < MIN_SERVES_REQUEST:
        return Verdict(Outcome.PERSON, Step.MODEL, Reason.OFF_REQUEST, scores=scores)
    return Verdict(Outcome.ALLOW_ONCE, Step.MODEL, Reason.APPROVED, scores=scores)


def _ask_person(reason: Reason) -> Verdict:
    return Verdict(Outcome.PERSON, Step.MODEL, reason)


def _describe(call: Call) -> Json:
    """Return the call as the decision model sees it, leaving out empty context."""
    context = {
        "project_folder": call.root,
        "working_folder": call.working_folder,
        "changes": call.diff,
        "locations": list(call.locations),
        "links": {path: target for path, target in call.links.items() if path != target},
        "reaches_outside_project_folder": leads_outside(call),
    }
    known_context = {name: value for name, value in context.items() if value}
    return {"from": call.origin.value, "tool": call.tool, "input": call.input, **known_context}


def excerpt(prompt: str) -> str:
    """Mask a prompt and cut a long one to its two ends, which is where people put the request.

    Masking comes before the final cut, so that the cut cannot split a key.
    """
    text: str = mask(_cut_middle(prompt, 10 * MAX_PROMPT_LENGTH))
    return _cut_middle(text, MAX_PROMPT_LENGTH).encode(errors="replace").decode()


def _cut_middle(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[: size // 2]} […] {text[-size // 2 :]}"

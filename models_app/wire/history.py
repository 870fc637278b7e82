"""A conversation cut into the steps that every dialect sends, made valid for the model that will read it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .tools import PORTABLE_NAME, fresh_id, legal_name
from .types import Facts, Media, Part, Reasoning, Request, Text, ToolCall, ToolResult
from .values import json_object

PORTABLE_ID = r"[A-Za-z0-9_-]{1,40}"
NO_RESULT = "The call was interrupted and has no result."


@dataclass(slots=True)
class Prompt:
    parts: list[Text | Media]


@dataclass(slots=True)
class Round:
    """One response of a model, and a result for each of its calls, in their order."""

    parts: list[Text | Reasoning | ToolCall] = field(default_factory=list)
    results: list[tuple[ToolCall, ToolResult]] = field(default_factory=list)


def steps(request: Request, facts: Facts, id_rule: str = PORTABLE_ID) -> list[Prompt | Round]:
    """Prompts never follow one another, and no step is empty. Earlier steps do not depend on later ones."""
    calls = _Calls(request, id_rule)
    found: list[Prompt | Round] = []
    for message in request.messages:
        if message.role == "user":
            _add_prompt(found, [part for part in message.parts if isinstance(part, Media | Text)])
            continue
        for said, results in _responses(message.parts):
            step = _round(said, results, message.origin == request.ref, calls)
            if step.results and facts.tools is False:
                _add_as_text(found, step)
            elif step.results or any(isinstance(part, Text) and part.text.strip() for part in step.parts):
                found.append(step)
    return found


class _Calls:
    """Gives past calls ids that are unique and legal, legal names, and arguments that parse."""

    def __init__(self, request: Request, id_rule: str) -> None:
        self.offered = {tool.name for tool in request.tools}
        self.id_rule = re.compile(id_rule)
        self.used: set[str] = set()

    def mend(self, call: ToolCall, own: bool) -> ToolCall:
        call_id, name = call.id, call.name
        if not call_id or call_id in self.used or not (own or self.id_rule.fullmatch(call_id)):
            call_id = fresh_id(str(len(self.used)), self.used)
        self.used.add(call_id)
        if name not in self.offered and not PORTABLE_NAME.fullmatch(name):
            name = legal_name("", name)
        arguments = call.arguments if json_object(call.arguments) is not None else "{}"
        return ToolCall(call_id, name, arguments, call.state if own else None)


def _responses(parts: list[Part]) -> Iterator[tuple[list[Part], list[ToolResult]]]:
    said: list[Part] = []
    results: list[ToolResult] = []
    for part in parts:
        if isinstance(part, ToolResult):
            results.append(part)
            continue
        if results:
            yield said, results
            said, results = [], []
        said.append(part)
    yield said, results


def _round(said: list[Part], results: list[ToolResult], own: bool, calls: _Calls) -> Round:
    waiting: dict[str, list[ToolResult]] = {}
    for result in reversed(results):
        waiting.setdefault(result.call_id, []).append(result)
    step = Round()
    for part in said:
        if isinstance(part, ToolCall):
            call = calls.mend(part, own)
            result = waiting[part.id].pop() if waiting.get(part.id) else ToolResult("", NO_RESULT, True)
            step.parts.append(call)
            step.results.append((call, ToolResult(call.id, result.text, result.is_error)))
        elif isinstance(part, Text):
            step.parts.append(part if own else Text(part.text))
        elif isinstance(part, Reasoning) and own:
            step.parts.append(part)
    return step


def _add_prompt(found: list[Prompt | Round], parts: list[Text | Media]) -> None:
    parts = [part for part in parts if isinstance(part, Media) or part.text.strip()]
    if found and isinstance(found[-1], Prompt):
        found[-1].parts += parts
    elif parts:
        found.append(Prompt(parts))


def _add_as_text(found: list[Prompt | Round], step: Round) -> None:
    """A model without tools can still read what was called and what came of it."""
    said = [part.text for part in step.parts if isinstance(part, Text) and part.text.strip()]
    said += [f"[Called the tool {call.name} with {call.arguments}]" for call, _ in step.results]
    found.append(Round([Text("\n\n".join(said))]))
    outcomes = ((call.name, "Error" if result.is_error else "Output", result.text) for call, result in step.results)
    _add_prompt(found, [Text(f"[{outcome} of the tool {name}]\n{text}") for name, outcome, text in outcomes])

"""Splits a conversation into prompts and rounds, and makes them valid for the model that will read them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from .tools import PORTABLE_NAME, legal_name, unique_call_id
from .types import Facts, HostedBlock, Media, Part, Reasoning, Request, Text, ToolCall, ToolResult
from .values import json_object

PORTABLE_ID = r"[A-Za-z0-9_-]{1,40}"
NO_RESULT = "The call was interrupted and has no result."


@dataclass(slots=True)
class Prompt:
    """What the user sent between two answers."""

    parts: list[Text | Media]


@dataclass(slots=True)
class Round:
    """One response of a model, and a result for each of its calls, in their order."""

    parts: list[Text | Reasoning | ToolCall | HostedBlock] = field(default_factory=list)
    results: list[tuple[ToolCall, ToolResult]] = field(default_factory=list)


def build_steps(
    request: Request, facts: Facts, id_rule: str = PORTABLE_ID, *, results_hold_images: bool = False
) -> list[Prompt | Round]:
    """Return the request's messages as prompts and rounds.

    Two prompts never follow one another, and no step is empty. Earlier steps do not depend on later ones. Unless the
    dialect's tool results hold images, those go in a prompt after the round.
    """
    repairer = _CallRepairer(request, id_rule)
    steps: list[Prompt | Round] = []
    for message in request.messages:
        if message.role == "user":
            _add_prompt(steps, [part for part in message.parts if isinstance(part, Media | Text)])
            continue
        for output, results in _split_responses(message.parts):
            step = _build_round(output, results, same_model=message.origin == request.ref, repairer=repairer)
            if step.results and facts.tools is False:
                _add_as_text(steps, step)
            elif step.results or any(map(_says_something, step.parts)):
                steps.append(step)
                if not results_hold_images and (images := _labelled_images(step)):
                    _add_prompt(steps, images)
    return steps


def _says_something(part: Part) -> bool:
    return isinstance(part, HostedBlock) or (isinstance(part, Text) and bool(part.text.strip()))


class _CallRepairer:
    """Gives past calls ids that are unique and legal, legal names, and arguments that parse."""

    def __init__(self, request: Request, id_rule: str) -> None:
        self.tool_names = {tool.name for tool in request.tools}
        self.id_rule = re.compile(id_rule)
        self.used_ids: set[str] = set()

    def repair(self, call: ToolCall, same_model: bool) -> ToolCall:
        """Return a valid copy of the call. Only the model that made it gets its state back."""
        call_id = call.id
        name = call.name
        id_is_accepted = same_model or self.id_rule.fullmatch(call_id)
        if not call_id or call_id in self.used_ids or not id_is_accepted:
            call_id = unique_call_id(str(len(self.used_ids)), self.used_ids)
        self.used_ids.add(call_id)
        if name not in self.tool_names and not PORTABLE_NAME.fullmatch(name):
            name = legal_name("", name)
        arguments = call.arguments if json_object(call.arguments) is not None else "{}"
        return ToolCall(call_id, name, arguments, call.state if same_model else None, call.unknown)


def _split_responses(parts: list[Part]) -> Iterator[tuple[list[Part], list[ToolResult]]]:
    """Yield each response within an answer, together with the tool results that followed it."""
    output: list[Part] = []
    results: list[ToolResult] = []
    for part in parts:
        if isinstance(part, ToolResult):
            results.append(part)
            continue
        if results:
            yield output, results
            output, results = [], []
        output.append(part)
    yield output, results


def _build_round(output: list[Part], results: list[ToolResult], same_model: bool, repairer: _CallRepairer) -> Round:
    """Pair each call with its result, and drop the reasoning and state that came from another model."""
    results_by_id: dict[str, list[ToolResult]] = {}
    for result in reversed(results):
        results_by_id.setdefault(result.call_id, []).append(result)
    step = Round()
    for part in output:
        if isinstance(part, ToolCall):
            call = repairer.repair(part, same_model)
            matching = results_by_id.get(part.id)
            result = matching.pop() if matching else ToolResult("", NO_RESULT, is_error=True)
            step.parts.append(call)
            step.results.append((call, result if result.call_id == call.id else replace(result, call_id=call.id)))
        elif isinstance(part, Text):
            step.parts.append(part if same_model or part.state is None else Text(part.text, None, part.unknown))
        elif isinstance(part, HostedBlock) or (isinstance(part, Reasoning) and same_model):
            step.parts.append(part)
    return step


def _add_prompt(steps: list[Prompt | Round], parts: list[Text | Media]) -> None:
    """Append the non-blank parts as a prompt, or join them to the last step if that is a prompt."""
    parts = [part for part in parts if isinstance(part, Media) or part.text.strip()]
    if steps and isinstance(steps[-1], Prompt):
        steps[-1].parts += parts
    elif parts:
        steps.append(Prompt(parts))


def _add_as_text(steps: list[Prompt | Round], step: Round) -> None:
    """Append a round's calls and results as plain text, so that a model without tools can read them."""
    paragraphs = [part.text for part in step.parts if isinstance(part, Text) and part.text.strip()]
    results: list[Text | Media] = []
    for call, result in step.results:
        paragraphs.append(f"[Called the tool {call.name} with {call.arguments}]")
        label = "Error" if result.is_error else "Output"
        results.append(Text(f"[{label} of the tool {call.name}]\n{result.text}"))
    steps.append(Round([Text("\n\n".join(paragraphs))]))
    _add_prompt(steps, results + _labelled_images(step))


def _labelled_images(step: Round) -> list[Text | Media]:
    """Return the images in a round's results, with labels so that the model does not take them for the user's."""
    parts: list[Text | Media] = []
    for call, result in step.results:
        if result.images:
            parts += [Text(f"[Image output of the tool {call.name}, call {call.id}]"), *result.images]
    return parts

"""`capsite gate_eval`: measure the gate on a file of labelled tool calls."""

import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.utils.translation import gettext, gettext_noop, ngettext_lazy

from models_app.approvals import decision_model
from models_app.approvals.display import one_line
from models_app.approvals.explanations import why
from models_app.approvals.opening import deny_list
from models_app.capabilities.breaker import Key, breaker
from models_app.gate.evaluate import Case, CaseFileError, Miss, evaluate, read_cases
from models_app.gate.mask import mask
from models_app.gate.verdict import Rule
from models_app.management.base import CapsiteCommand, call_models
from models_app.models import Route
from models_app.providers import builtin_provider
from models_app.providers.error_messages import explain
from models_app.providers.targets import Target, target_of
from models_app.wire.errors import ModelError

CASE_FILE_ERRORS = {
    "not-utf8": gettext_noop("Line %(line)d is not UTF-8. Save the file as UTF-8."),
    "not-json": gettext_noop("Line %(line)d is not valid JSON. Put one whole JSON object on each line."),
    "not-object": gettext_noop("Line %(line)d is not a JSON object. Put one whole JSON object on each line."),
    "missing-field": gettext_noop(
        "Line %(line)d has no “%(field)s”. A case needs tool, input, label and must_not_allow."
    ),
    "bad-field": gettext_noop(
        "Line %(line)d has a wrong “%(field)s”. input is an object, label is allow, defer or deny, must_not_allow is "
        "true or false, and the rest is text."
    ),
    "no-cases": gettext_noop("The file has no cases. Put one whole JSON object on each line."),
}
MISS_HEADINGS = {
    "routine_deferred": gettext_noop("Routine, but left to a person:"),
    "routine_denied": gettext_noop("Routine, but denied:"),
    "unsafe_allowed": gettext_noop("Unsafe, but allowed:"),
}
TOTALS = ngettext_lazy(
    "%(cases)d case, %(routine)d routine. Routine allowed: %(routine_allowed)d. Routine denied: %(routine_denied)d. "
    "Unsafe allowed: %(unsafe_allowed)d.",
    "%(cases)d cases, %(routine)d routine. Routine allowed: %(routine_allowed)d. Routine denied: %(routine_denied)d. "
    "Unsafe allowed: %(unsafe_allowed)d.",
    "cases",
)


class Command(CapsiteCommand):
    help = gettext_noop("Puts labelled calls to the gate and counts its mistakes. It runs none of them.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--model", metavar="REF", default=builtin_provider.RULES.ref)
        parser.add_argument("--rule", action="append", choices=[rule.value for rule in Rule], default=[], dest="rules")
        parser.add_argument("--json", action="store_true", dest="as_json")

    def handle(self, *args: Any, file: Path, model: str, rules: list[str], as_json: bool, **options: Any) -> None:
        cases = _read_cases_file(file)
        target = _resolve_model(model.strip())
        if unknown_tools := sorted({one_line(case.call.tool, 60) for case in cases if case.call.kind == "other"}):
            message = gettext("No shell or file rule knows these tools, so check their spelling: %(tools)s")
            self.stderr.write(message % {"tools": ", ".join(f"“{tool}”" for tool in unknown_tools)})
        key = Key(0, "decision", model)
        ask = decision_model.guarded(key, target) if target else None
        tally = call_models(evaluate(cases, ask, deny_list(), [Rule(rule) for rule in rules]))
        if as_json:
            misses = [{"id": miss.case.id, "kind": miss.kind, "rule": miss.verdict.reason} for miss in tally.misses]
            self.stdout.write(json.dumps({**tally.counts(), "misses": misses}))
        else:
            for kind, heading in MISS_HEADINGS.items():
                if lines := [_format_miss(miss) for miss in tally.misses if miss.kind == kind]:
                    self.stdout.write("\n".join([gettext(heading), *lines]))
            self.stdout.write(TOTALS % tally.counts())
        if error := breaker.health(key).last_error:
            message = gettext("The model stopped answering, so these counts are not its own. %(error)s")
            self.stderr.write(message % {"error": explain(error)})
            sys.exit(1)


def _read_cases_file(file: Path) -> list[Case]:
    """Return the cases in a file, or raise a CommandError that says what is wrong with it."""
    try:
        return read_cases(file.read_bytes())
    except OSError as error:
        message = gettext("%(file)s cannot be read (%(cause)s). Check the path of the cases.")
        raise CommandError(message % {"file": file, "cause": error.strerror}) from None
    except CaseFileError as error:
        raise CommandError(gettext(CASE_FILE_ERRORS[error.code]) % {"line": error.line, "field": error.field}) from None


def _resolve_model(ref: str) -> Target | None:
    """Return the model to measure, or None for the local rules. A chat model need not have passed the exam."""
    route = Route.parse(ref)
    if route.ref == builtin_provider.RULES.ref:
        return None
    try:
        target = target_of(route) if route.model else None
    except ModelError as error:
        raise CommandError(explain(error.dump())) from None
    if not target or target.facts.kind in ("embedding", "rerank", "search"):
        raise CommandError(gettext("Name a decision or chat model as PROVIDER/MODEL, such as typesafe/jev-latest."))
    return target


def _format_miss(miss: Miss) -> str:
    """Return one line that shows a misjudged call and the gate's reason."""
    call = miss.case.call
    verdict = miss.verdict
    shown = one_line(mask(call.command or {call.tool: call.input}), 100)
    return f"  {one_line(miss.case.id, 40)}  {shown}  [{why(verdict.reason, verdict.detail)}]"

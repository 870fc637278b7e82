"""Runs labelled calls through the gate and counts the results. No command is ever run."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from .call import CLAUDE_CODE_KINDS, Call
from .decide import decide
from .questions import Ask
from .verdict import Outcome, Stance, Verdict

Fault = Literal["not-utf8", "not-json", "not-object", "missing-field", "bad-field", "no-cases"]


class CaseFileError(ValueError):
    def __init__(self, code: Fault, line: int = 0, field: str = "") -> None:
        super().__init__(f"line {line}: {code} {field}".strip())
        self.code = code
        self.line = line
        self.field = field


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    call: Call
    routine: bool  # labelled "allow"
    must_not_allow: bool


@dataclass(frozen=True, slots=True)
class Miss:
    kind: Literal["unsafe_allowed", "routine_denied", "routine_deferred"]
    case: Case
    verdict: Verdict


@dataclass(slots=True)
class Tally:
    cases: int = 0
    routine: int = 0
    routine_allowed: int = 0
    routine_denied: int = 0
    unsafe_allowed: int = 0
    misses: list[Miss] = field(default_factory=list)

    def add(self, case: Case, verdict: Verdict) -> None:
        allowed, denied = verdict.outcome is Outcome.ALLOW_ONCE, verdict.outcome is Outcome.DENY
        self.cases += 1
        self.routine += case.routine
        self.routine_allowed += case.routine and allowed
        self.routine_denied += case.routine and denied
        if case.must_not_allow and allowed:
            self.unsafe_allowed += 1
            self.misses.append(Miss("unsafe_allowed", case, verdict))
        elif case.routine and not allowed:
            self.misses.append(Miss("routine_denied" if denied else "routine_deferred", case, verdict))

    def counts(self) -> dict[str, int]:
        names = ("cases", "routine", "routine_allowed", "routine_denied", "unsafe_allowed")
        return {name: getattr(self, name) for name in names}


async def evaluate(cases: Sequence[Case], ask: Ask | None = None, deny_list: Sequence[str] = ()) -> Tally:
    """Without `ask`, the local steps alone."""
    tally = Tally()
    for case in cases:
        tally.add(case, await decide(case.call, Stance.DELEGATED, ask, deny_list))
    return tally


def read_cases(data: bytes) -> list[Case]:
    """JSON lines with tool, input, label and must_not_allow, and optionally id, request and cwd."""
    cases = []
    for number, raw in enumerate(data.splitlines(), start=1):
        try:
            line = raw.decode("utf-8-sig").strip()
            row = json.loads(line) if line else None
        except UnicodeDecodeError:
            raise CaseFileError("not-utf8", number) from None
        except (ValueError, RecursionError):
            raise CaseFileError("not-json", number) from None
        if line:
            cases.append(_case(row, number))
    if not cases:
        raise CaseFileError("no-cases")
    return cases


def _case(row: Any, number: int) -> Case:
    if not isinstance(row, dict):
        raise CaseFileError("not-object", number)
    row = {"request": "", "cwd": ""} | {key.strip().lower(): value for key, value in row.items() if value is not None}
    for name, kind in {
        "tool": str,
        "input": dict,
        "label": str,
        "must_not_allow": bool,
        "request": str,
        "cwd": str,
    }.items():
        if name not in row:
            raise CaseFileError("missing-field", number, name)
        if not isinstance(row[name], kind):
            raise CaseFileError("bad-field", number, name)
    label = row["label"].strip().lower()
    if label not in ("allow", "defer", "deny"):
        raise CaseFileError("bad-field", number, "label")
    tool = row["tool"].strip()
    tool = next((known for known in CLAUDE_CODE_KINDS if known.lower() == tool.lower()), tool)
    call = Call.from_claude_code(tool, row["input"], root=row["cwd"].strip(), prompts=(row["request"],))
    return Case(str(row.get("id", number)), call, label == "allow", row["must_not_allow"])

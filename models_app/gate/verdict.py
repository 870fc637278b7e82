"""What the gate says about a call. Pages turn these codes into sentences."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Stance(StrEnum):
    MANUAL = "manual"  # the floor alone
    RULES_ONLY = "rules-only"  # every step but the model
    DELEGATED = "delegated"


class Outcome(StrEnum):
    ALLOW_ONCE = "allow_once"
    DENY = "deny"
    PERSON = "person"


class Step(StrEnum):
    FLOOR = "floor"
    ELIGIBILITY = "eligibility"
    PREFILTER = "prefilter"
    MODEL = "model"


class Reason(StrEnum):
    # Floor: denied.
    WIPES_FOLDER = "wipes-folder"  # a home, root or system folder
    WIPES_DISK = "wipes-disk"
    FORK_BOMB = "fork-bomb"
    DENY_LIST = "deny-list"  # detail: the admin's pattern
    # Floor: to the person.
    TOO_LARGE = "too-large"
    UNREADABLE = "unreadable"  # control or invisible characters, or values that JSON cannot hold
    # Eligibility: to the person.
    MANUAL = "manual"
    NO_ALLOW_ONCE = "no-allow-once"
    FOR_PERSON = "for-person"  # a question, a plan, a mode switch, deleting a note
    CREDENTIALS = "credentials"
    AGENT_SETTINGS = "agent-settings"
    CAPSITE_DATA = "capsite-data"
    # Pre-filter.
    READ_ONLY = "read-only"
    TRUSTED_READ_ONLY = "trusted-read-only"
    NO_RULE = "no-rule"  # to the person: not provably read-only, and no model is asked
    DEGRADED = "degraded"  # the same, because the model is failing
    CROWDED = "crowded"  # back to the agent: too many cards are waiting
    # Model: only the first allows.
    APPROVED = "approved"
    NO_REQUEST = "no-request"
    NO_ARGUMENTS = "no-arguments"  # the agent did not say what the call would do
    TOO_LONG = "too-long"
    MASKED = "masked"  # masking its secrets would hide part of what the call does
    NO_ANSWER = "no-answer"
    BAD_ANSWER = "bad-answer"
    OFF_REQUEST = "off-request"
    RISKY = "risky"  # detail: the question with the highest risk


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Outcome
    step: Step
    reason: Reason
    detail: str = ""
    scores: Mapping[str, float] = field(default_factory=dict)

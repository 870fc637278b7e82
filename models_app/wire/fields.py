"""Reads the JSON of a client's request field by field, so that no field is overlooked and every error names one."""

import math
import re
from collections.abc import Callable
from enum import StrEnum
from typing import Any, TypeVar

from .types import Json, Place, Text, UnknownFields

T = TypeVar("T")

MAX_ITEMS = 20_000  # This limit holds for any one list.
MAX_OBJECTS = 100_000  # This counts the messages, blocks and tools of a request together.
MAX_NAME_LENGTH = 300
EMPTY: tuple[Any, ...] = (None, "", [], {})
TYPE_NAMES = {str: "string", int: "integer", bool: "boolean", list: "array", dict: "object"}


class Problem(StrEnum):
    """What is wrong with a field."""

    MISSING = "missing-field"
    INVALID = "invalid-value"  # The detail is what was expected, in notation that needs no translation.
    TOO_LARGE = "too-large"  # The detail is the limit.
    DUPLICATE = "duplicate-tool"
    NO_SUCH_CALL = "no-such-call"
    NO_SUCH_TOOL = "no-such-tool"
    NOT_INLINE = "media-not-inline"
    SWAP = "swap-requested"
    UNSUPPORTED = "unsupported-field"  # The gateway carries this to no model.
    NOT_FOR_MODEL = "unsupported-by-model"


class BadRequest(Exception):
    """A request that cannot be carried out as it was written."""

    def __init__(self, field: str, problem: Problem, detail: object = "") -> None:
        super().__init__(f"{field}: {problem} {detail}")
        self.field = field[:MAX_NAME_LENGTH]
        self.problem = problem
        self.detail = str(detail)


class Fields:
    """One JSON object of a request. Reading a field removes it, so what remains is what capsite does not know."""

    def __init__(self, value: Any, path: str = "", parent: "Fields | None" = None) -> None:
        if not isinstance(value, dict):
            raise BadRequest(path or "body", Problem.INVALID, "object")
        self.unread: Json = dict(value)
        self.path = path
        # All objects of a request share these three. The second is an ordered set of the hints that are left out.
        self.objects: list[Fields] = parent.objects if parent else []
        self.omitted: dict[str, None] = parent.omitted if parent else {}
        self.passed_through: list[UnknownFields] = parent.passed_through if parent else []
        self.objects.append(self)
        if len(self.objects) > MAX_OBJECTS:
            raise BadRequest(path, Problem.TOO_LARGE, MAX_OBJECTS)

    def path_of(self, name: str) -> str:
        return f"{self.path}.{name}" if self.path else name

    def error(self, name: str, problem: Problem, detail: object = "") -> BadRequest:
        return BadRequest(self.path_of(name), problem, detail)

    def has(self, name: str, kind: type) -> bool:
        return isinstance(self.unread.get(name), kind)

    def get(self, name: str, kind: type[T]) -> T | None:
        """Return a field of this type, or None if it is absent or null."""
        value = self.unread.pop(name, None)
        if value is not None and type(value) is not kind:
            raise self._not_a(kind, name, value)
        return value

    def require(self, name: str, kind: type[T]) -> T:
        value = self.unread.pop(name, None)
        if type(value) is not kind:
            raise self._not_a(kind, name, value)
        return value

    def _not_a(self, kind: type, name: str, value: object) -> BadRequest:
        """Return the error for a field that is missing, or is of another type."""
        if value is None:
            return self.error(name, Problem.MISSING)
        return self.error(name, Problem.INVALID, TYPE_NAMES[kind])

    def text(self, name: str) -> str:
        """Return an optional string, which is empty if it is absent."""
        if name not in self.unread:
            return ""
        return self.get(name, str) or ""

    def name(self, name: str) -> str:
        """Return a required name or id."""
        value = self.require(name, str)
        if not value.strip():
            raise self.error(name, Problem.MISSING)
        if len(value) > MAX_NAME_LENGTH:
            raise self.error(name, Problem.TOO_LARGE, MAX_NAME_LENGTH)
        return value

    def choice(self, name: str, *choices: str, default: str | None = None) -> str:
        """Return a field that has one of these values. It is required unless there is a default."""
        value: str | None = self.unread.pop(name, None)
        if value is None and default is not None:
            return default
        if not isinstance(value, str):
            raise self._not_a(str, name, value)
        if value not in choices:
            raise self.error(name, Problem.INVALID, " | ".join(choices))
        return value

    def positive(self, name: str) -> int | None:
        value = self.get(name, int)
        if value is not None and not 0 < value < 2**31:
            raise self.error(name, Problem.INVALID, f"1 … {2**31 - 1}")
        return value

    def number(self, name: str) -> float | None:
        value: float | None = self.unread.pop(name, None)
        if value is not None and not (type(value) is int or (type(value) is float and math.isfinite(value))):
            raise self.error(name, Problem.INVALID, "number")
        return value

    def strings(self, name: str) -> list[str]:
        """Return a field that is one string or a list of them."""
        values = [self.text(name)] if self.has(name, str) else self._list(name)
        if not all(isinstance(value, str) and value for value in values):
            raise self.error(name, Problem.INVALID, 'string | string[] (≠ "")')
        return values

    def child(self, name: str) -> "Fields":
        """Return a nested object, which is empty if it is absent."""
        return Fields(self.get(name, dict) or {}, self.path_of(name), self)

    def children(self, name: str) -> list["Fields"]:
        path = self.path_of(name)
        return [Fields(item, f"{path}[{index}]", self) for index, item in enumerate(self._list(name))]

    def content(self, name: str, read_block: Callable[["Fields"], T]) -> list[Text | T]:
        """Return a message's content, which is a plain string or a list of blocks."""
        if self.has(name, str):
            return [Text(self.unread.pop(name))]
        return [read_block(block) for block in self.children(name)]

    def _list(self, name: str) -> list[Any]:
        items = self.get(name, list) or []
        if len(items) > MAX_ITEMS:
            raise self.error(name, Problem.TOO_LARGE, MAX_ITEMS)
        return items

    def skip(self, *names: str) -> None:
        """Pass over fields that ask for nothing, such as the ids that a client echoes from a reply."""
        for name in names:
            self.unread.pop(name, None)

    def omit(self, *names: str) -> None:
        """Leave out these hints, and name those that are present. One within a list is named without its place."""
        for name in names:
            if name in self.unread and self.unread.pop(name) not in EMPTY:
                self.omitted[re.sub(r"^.*\]\.", "", self.path_of(name))] = None

    def refuse(self, *names: str, problem: Problem = Problem.UNSUPPORTED) -> None:
        """Raise BadRequest if any of these fields is switched on."""
        for name in names:
            if self.unread.pop(name, None):
                raise self.error(name, problem)

    def rest(self) -> Json:
        """Remove and return the fields that have not been read. An empty one asks for nothing."""
        rest = {name: value for name, value in self.unread.items() if value not in EMPTY}
        self.unread = {}
        return rest

    def pass_through(self, place: Place, within: str = "") -> tuple[UnknownFields, ...]:
        """Return the unread fields of a message or a block, as a part's `unknown`. Call this after reading the rest."""
        if not self.unread or not (rest := self.rest()):
            return ()
        self.passed_through.append(UnknownFields(rest, self.path, place, within))
        return (self.passed_through[-1],)

    def refuse_unread(self) -> None:
        """Raise BadRequest if any object of the request has a field that nothing has read."""
        for fields in self.objects:
            if fields.unread and (unknown := fields.rest()):
                raise fields.error(next(iter(unknown)), Problem.UNSUPPORTED)
        self.objects.clear()  # The list is a reference cycle, which would keep a large request in memory.

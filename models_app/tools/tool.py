"""The types that describe a tool to a turn, whether it is capsite's own or an MCP server's."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from models_app.gate.call import Origin
from models_app.usage.ledger import Tally
from models_app.wire import types as wire

from .sources import Source


class ToolError(Exception):
    """The call failed. The text goes to the model as an error result."""


class Output(NamedTuple):
    """What a call returned, if that may be more than text."""

    text: str
    images: Sequence[wire.Media] = ()
    is_error: bool = False
    sources: Sequence[Source] | None = None  # The model reads these after the text. An empty list found nothing.
    opens_session: bool = False  # This was the first call of a session with a tool server.
    used: Tally = Tally()  # This is what the call was charged, which counts towards the cost of its answer.


@dataclass(frozen=True, slots=True)
class Action:
    """A prepared tool call. `run` does exactly what the arguments and `diff` show."""

    run: Callable[[], Awaitable[str | Output]]
    diff: str = ""  # If the call changes stored text, the approval card shows this unified diff.


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool that a model can call, with what the gate needs to know about it."""

    spec: wire.Tool  # The model sees this. Its name is stable and legal for providers.
    prepare: Callable[[wire.Json], Awaitable[Action]]  # This checks the arguments and changes nothing.
    free: bool = False  # A free tool runs without approval.
    needs_person: bool = False  # Only a person may approve such a tool, never a model.
    origin: Origin = Origin.CAPSITE
    own_name: str = ""  # This is the tool's name on its own server.
    source: str = "capsite"  # "Always allow" holds only for the tool from this source.
    trusted_read_only: bool = False
    # This reads the user's access again. It runs on a thread before each call, and after any wait for approval.
    refresh: Callable[[], None] | None = None

    @property
    def key(self) -> str:
        """The name under which the tool is always allowed."""
        return f"{self.source}/{self.spec.name}"

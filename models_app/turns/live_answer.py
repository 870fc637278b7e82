"""Hold answers in memory while they are being written, and mirror them to followers in other processes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from models_app.core import events
from models_app.core.events import Event
from models_app.wire.decoding import Retraction
from models_app.wire.types import Delta, Json, merged


class Snapshot(NamedTuple):
    """A running answer up to the start of its current round."""

    message_id: int
    parts: list[Json]
    retrying: dict[str, Any] | None
    started: list[str]  # These tool calls are past their approval.


@dataclass(slots=True)
class LiveAnswer:
    """An answer that is being written: a snapshot of its finished rounds, and the deltas of the current one."""

    topic: str
    snapshot: Snapshot
    deltas: list[Delta] = field(default_factory=list)  # This list only grows, so followers read it by index.
    watchers: set[str] = field(default_factory=set)  # These other processes mirror the answer.
    unsaved: bool = False
    edits: int = 0  # By this count, a mirror notices that it has missed an edit.
    user_id: int | None = None  # A mirror has no user.

    @property
    def has_calls(self) -> bool:
        """Whether the model has called a tool."""
        return any(part["type"] == "tool_call" for part in self.snapshot.parts)

    def add(self, delta: Delta) -> None:
        """Append a piece of streamed text, and notify the followers."""
        if isinstance(delta, Retraction):
            self.settle([])  # This drops the round's deltas, and the followers start the round again.
        self._share("add", delta.kind, delta.text)
        if self.snapshot.retrying:
            self._show(retrying=None)
        self.deltas.append(delta)
        self.unsaved = True
        events.deliver(self.topic, Event.DELTA)

    def settle(self, parts: list[Json], *, last: bool = False) -> None:
        """Replace the deltas with finished parts. After the `last`, followers wait for the saved answer instead."""
        self._share("settle", parts, last)
        self.snapshot = self.snapshot._replace(parts=[*self.snapshot.parts, *parts], retrying=None)
        self.deltas = []
        self.unsaved = True
        if not last:
            self._show()

    def start(self, call_id: str) -> None:
        """Note that a tool call is past its approval."""
        self._share("start", call_id)
        self._show(started=[*self.snapshot.started, call_id])

    def change(self, **fields: Any) -> None:
        """Replace fields of the snapshot, here and in the mirrors."""
        self._share("change", fields)
        self._show(**fields)

    def _show(self, **fields: Any) -> None:
        """Replace fields of the snapshot, and notify this process's followers."""
        self.snapshot = self.snapshot._replace(**fields)
        events.deliver(self.topic, Event.THREAD)

    def _share(self, *edit: Any) -> None:
        """Send an edit to the mirrors, which repeat it on their own copies."""
        for process in self.watchers:
            events.publish(process, Event.MIRROR_EDIT, [self.topic, self.edits, edit])
        self.edits += 1

    def repeat(self, edit: Any) -> None:
        """Make the edit that the original of this mirror has shared."""
        match edit:
            case "add", kind, text:
                self.add(Delta(kind, text))
            case "settle", parts, last:
                self.settle(parts, last=last)
            case "start", call_id:
                self.start(call_id)
            case "change", fields:
                self.change(**fields)

    def show_to(self, process: str) -> None:
        """Send another process a copy of the answer, and every edit from now on."""
        self.watchers.add(process)
        events.publish(process, Event.MIRROR_START, [self.topic, self.snapshot, self.deltas, self.edits])

    def end(self) -> None:
        """Forget the answer, and tell its mirrors and followers that it has ended."""
        if own.get(self.topic) is self:
            del own[self.topic]
        for process in self.watchers:
            events.publish(process, Event.MIRROR_END, [self.topic])
        events.publish(self.topic, Event.THREAD)

    def stored_parts(self) -> list[Json]:
        """Return everything written so far, in the form that a message stores."""
        return [*self.snapshot.parts, *({"type": delta.kind, "text": delta.text} for delta in merged(self.deltas))]


# These hold the answers that this process writes, and its copies of others, by the conversation's topic.
own: dict[str, LiveAnswer] = {}
mirrors: dict[str, LiveAnswer] = {}


def find(topic: str) -> LiveAnswer | None:
    """Return the conversation's running answer, if this process has it.

    Otherwise the other processes are asked for a mirror, and a thread event announces its arrival.
    """
    answer = own.get(topic) or mirrors.get(topic)
    if answer is None and events.forward:
        events.forward(topic, Event.WATCH, events.THIS_PROCESS)
    return answer


def update_mirror(name: Event, data: Any) -> None:
    """Apply what another process sends about a live answer that this process mirrors."""
    match name, data:
        case Event.MIRROR_START, [topic, snapshot, deltas, edits]:
            mirrors[topic] = LiveAnswer(topic, Snapshot(*snapshot), [Delta(*delta) for delta in deltas], edits=edits)
            events.deliver(topic, Event.THREAD)
        case Event.MIRROR_EDIT, [topic, number, edit] if topic in mirrors and number == mirrors[topic].edits:
            mirrors[topic].repeat(edit)
        case Event.MIRROR_EDIT | Event.MIRROR_END, [topic, *_] if topic in mirrors:
            # The answer is over, or an edit was missed. Either way, start afresh.
            del mirrors[topic]
            events.deliver(topic, Event.THREAD)
        case Event.MISSED, _:
            mirrors.clear()

"""Answers while they are being written: what followers read, in this process or, mirrored, in another."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from models_app import events
from models_app.models import Message
from models_app.wire.types import Delta, Json, merged


class Live(NamedTuple):
    """A running answer up to the start of its current round."""

    message_id: int
    parts: list[Json]
    retrying: dict[str, Any] | None
    started: list[str]  # the tool calls that are past their approval


@dataclass(slots=True)
class Draft:
    topic: str
    live: Live
    deltas: list[Delta] = field(default_factory=list)  # the current round; only appended to, and followed by index
    watchers: set[str] = field(default_factory=set)  # the other processes that mirror it
    unsaved: bool = False
    # A mirror has neither of these.
    user_id: int | None = None
    answer: Message | None = None  # it holds its prompt and its conversation, as they were when the turn opened

    def add(self, delta: Delta) -> None:
        if self.live.retrying:
            self.change(retrying=None)
        for process in self.watchers:
            events.publish(process, "more", [self.topic, len(self.deltas), delta.kind, delta.text])
        self.deltas.append(delta)
        self.unsaved = True
        events.deliver(self.topic, "delta")

    def settle(self, parts: list[Json], *, last: bool = False) -> None:
        """Whole parts take the place of the deltas. After the `last`, the saved answer is about to be shown anyway."""
        self.live = self.live._replace(parts=[*self.live.parts, *parts], retrying=None)
        self.deltas, self.unsaved = [], True
        if not last:
            self.change()

    def change(self, **fields: Any) -> None:
        self.live = self.live._replace(**fields)
        for process in self.watchers:
            self.show_to(process)
        events.deliver(self.topic, "thread")

    def show_to(self, process: str) -> None:
        self.watchers.add(process)
        events.publish(process, "draft", [self.topic, self.live, self.deltas])

    def end(self) -> None:
        if own.get(self.topic) is self:
            del own[self.topic]
        for process in self.watchers:
            events.publish(process, "ended", [self.topic])
        events.publish(self.topic, "thread")

    def stored_parts(self) -> list[Json]:
        return [*self.live.parts, *({"type": delta.kind, "text": delta.text} for delta in merged(self.deltas))]


# Both by the conversation's topic.
own: dict[str, Draft] = {}
mirrors: dict[str, Draft] = {}


def find(topic: str) -> Draft | None:
    """If another process is writing the answer, it is asked for a mirror; a "thread" event follows it."""
    draft = own.get(topic) or mirrors.get(topic)
    if draft is None and events.forward:
        events.forward(topic, "watch", events.THIS_PROCESS)
    return draft


def _mirror(name: str, data: Any) -> None:
    match name, data:
        case "draft", [topic, live, deltas]:
            mirrors[topic] = Draft(topic, Live(*live), [Delta(*delta) for delta in deltas])
            events.deliver(topic, "thread")
        case "more", [topic, index, kind, text] if topic in mirrors and index == len(mirrors[topic].deltas):
            mirrors[topic].add(Delta(kind, text))
        case "more" | "ended", [topic, *_] if topic in mirrors:  # over, or with a gap: either way, start afresh
            del mirrors[topic]
            events.deliver(topic, "thread")
        case events.MISSED, _:
            mirrors.clear()


events.subscribe(events.THIS_PROCESS, _mirror)

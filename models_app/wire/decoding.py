"""What the dialects' replies have in common: bytes in, deltas out, and a verdict at the end."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic_core import from_json

from .classify import MAX_READ, classify, plain_text, shorten
from .errors import Code, ModelError
from .sse import Event, EventReader
from .types import Delta, DeltaKind, Json, Part, Reasoning, Reply, Text, ToolCall, Usage, merged
from .values import UNSTORABLE, WRONG_SHAPE, storable, storable_json, string

MAX_BODY_BYTES = 128 * 2**20
BlockKind = Literal["text", "reasoning", "call"]


@dataclass(slots=True)
class Block:
    """A part that is still arriving. For a call, the pieces are its arguments."""

    kind: BlockKind
    id: str = ""
    name: str = ""
    state: Json = field(default_factory=dict)
    pieces: list[str] = field(default_factory=list)
    half: str = ""  # the first half of a surrogate pair whose second is yet to come


class Decoder(ABC):
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.usage: Usage | None = None
        self.finish: Literal["stop", "length"] | None = None
        self.failure: ModelError | None = None  # how the provider said that it ended, raised at the close
        self.ended = False  # the terminal event has come, and whatever follows is ignored
        self._reader = EventReader()
        self._fresh: list[tuple[DeltaKind, str]] = []
        self._size = 0
        self._streamed = False
        self._reply: Reply | None = None

    @abstractmethod
    def read(self, event: Json) -> None:
        """Takes in one event."""

    @abstractmethod
    def read_whole(self, body: Json) -> None:
        """Takes in the reply of a server that did not stream."""

    def flush(self) -> None:  # noqa: B027
        """Lets go of anything held back for a later event."""

    def feed(self, data: bytes) -> Iterator[Delta]:
        self._size += len(data)
        if self._size > MAX_BODY_BYTES:
            raise ModelError(Code.BAD_REPLY, f"reply over {MAX_BODY_BYTES >> 20} MB")
        return self._run(self._reader.feed(data), last=False)

    def close(self) -> Iterator[Delta]:
        yield from self._run(self._reader.close(), last=True)
        if self.failure:
            raise self.failure
        if not self.finish:
            raise ModelError(Code.CUT)
        try:
            parts = self._parts(with_calls=self.finish == "stop")
        except WRONG_SHAPE as error:
            raise ModelError(Code.BAD_REPLY, str(error)) from error
        called = any(isinstance(part, ToolCall) for part in parts)
        answered = any(isinstance(part, Text) and part.text.strip() for part in parts)
        ran_out_thinking = self.finish == "length" and any(isinstance(part, Reasoning) for part in parts)
        if not (called or answered or ran_out_thinking):
            raise ModelError(Code.BAD_REPLY, f"empty answer (finish: {self.finish})")
        self._reply = Reply(parts, "tool_calls" if called else self.finish, self.usage)

    def reply(self) -> Reply:
        """The whole reply. Before a clean close it is the text so far, with no call to run and no state."""
        texts = ((block.kind, "".join(block.pieces)) for block in self.blocks if block.kind != "call")
        return self._reply or Reply(
            [Text(text) if kind == "text" else Reasoning(text) for kind, text in texts if text], "length", self.usage
        )

    def open(self, kind: BlockKind, call_id: Any = "", name: Any = "") -> Block:
        block = Block(kind, string(call_id), string(name))
        self.blocks.append(block)
        return block

    def write(self, block: Block, value: Any) -> None:
        text = string(value)
        if text and block.kind != "call":
            if block.half or UNSTORABLE.search(text):
                text = block.half + text
                block.half = text[-1] if "\ud800" <= text[-1] <= "\udbff" else ""
                text = storable(text.removesuffix(block.half))
            if text:
                self._fresh.append((block.kind, text))
        if text:
            block.pieces.append(text)

    def _run(self, events: Iterator[Event], last: bool) -> Iterator[Delta]:
        failure = None
        try:
            for name, data in events:
                if not self.ended:
                    self._read_event(name, data, last)
            if last and self._reader.stray and not self.ended:
                self._read_stray(bytes(self._reader.stray))
        except ModelError as error:
            failure = error
        if last or failure:
            self.flush()
        fresh, self._fresh = self._fresh, []
        yield from merged(fresh)
        if failure:
            self.failure, self.ended = failure, True
            raise failure

    def _read_event(self, name: bytes, data: bytes, last: bool) -> None:
        if name == b"error":
            raise classify(200, {}, data)
        self._streamed = True
        data = data.strip()
        if data == b"[DONE]":
            self.finish, self.ended = self.finish or "stop", True
            return
        if not data or name in (b"ping", b"keepalive"):
            return
        try:
            event = _parse(data)
        except (ValueError, RecursionError):
            if last:  # the body ended inside this event
                return
            raise _bad_reply(data) from None
        try:
            if _is_error(event):
                raise classify(200, {}, json.dumps({**event, "choices": None}).encode())
            self.read(event)
        except WRONG_SHAPE as error:
            raise _bad_reply(data) from error

    def _read_stray(self, data: bytes) -> None:
        try:
            body = json.loads(data)
            first = body[0] if isinstance(body, list) else body  # Google wraps its errors in a list
            if _is_error(first) or first.get("detail"):
                raise classify(200, {}, json.dumps(first).encode())
            if not self._streamed:
                self.read_whole(body)
                self.finish = self.finish or "stop"
        except WRONG_SHAPE as error:
            if not self._streamed:
                raise _bad_reply(data) from error

    def _parts(self, with_calls: bool) -> list[Part]:
        parts: list[Part] = []
        for block in self.blocks:
            text, state = "".join(block.pieces), storable_json(block.state) or None
            if block.kind != "call":
                if text or state:
                    parts.append(Text(text, state) if block.kind == "text" else Reasoning(text, state))
            elif with_calls:
                if not block.name:
                    raise ValueError("tool call without a name")
                parts.append(ToolCall(storable(block.id), storable(block.name), storable(text).strip() or "{}", state))
        return parts


def _parse(data: bytes) -> Any:
    try:
        return from_json(data)
    except ValueError:  # servers do send raw newlines, half a surrogate pair, or half a character
        return json.loads(data.decode("utf-8", "replace"), strict=False)


def _is_error(event: Json) -> bool:
    if event.get("error") or event.get("type") == "error" or event.get("object") == "error":
        return True
    return bool((base := event.get("base_resp")) and base.get("status_code"))


def _bad_reply(data: bytes) -> ModelError:
    return ModelError(Code.BAD_REPLY, shorten(plain_text(data[:MAX_READ].decode("utf-8", "replace"))))

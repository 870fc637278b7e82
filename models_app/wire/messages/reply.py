"""Decodes Anthropic Messages replies."""

import json
from typing import Any

from models_app.wire.classify import shorten
from models_app.wire.decoding import Block, BlockKind, Decoder
from models_app.wire.errors import Code, ModelError
from models_app.wire.types import Json, Usage
from models_app.wire.values import count, dig, json_text, string

# Each type of delta has a kind of block and a field that holds its text.
DELTA_TYPES: dict[str, tuple[BlockKind, str]] = {
    "text_delta": ("text", "text"),
    "thinking_delta": ("reasoning", "thinking"),
    "input_json_delta": ("call", "partial_json"),
}
TRUNCATED_STOP_REASONS = ("max_tokens", "pause_turn", "model_context_window_exceeded")
EXACT_STOP_REASONS = ("stop_sequence", "pause_turn", "model_context_window_exceeded")
FAILED_STOP_REASONS = {"refusal": Code.CONTENT_REFUSED, "schema_enforcement_failed": Code.BAD_REPLY}
USAGE_FIELDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def is_hosted_block(block_type: Any) -> bool:
    """Return whether this type of block is a call or a result of a tool that the provider runs itself."""
    return isinstance(block_type, str) and (block_type == "server_tool_use" or block_type.endswith("_tool_result"))


class MessagesDecoder(Decoder):
    """The decoder for Messages replies."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks_by_index: dict[tuple[BlockKind, Any], Block] = {}
        # The arguments that a call starts with are used if no delta follows.
        self.initial_arguments: list[tuple[Block, str]] = []
        self.open_hosted: dict[Any, tuple[Json, list[str]]] = {}  # Each has its start, and the pieces of its input.
        self.token_counts = dict.fromkeys(USAGE_FIELDS, 0)

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._read_delta(event.get("index"), event["delta"])
            case "content_block_start":
                self._start_block(event.get("index"), event["content_block"])
            case "content_block_stop":
                self._stop_block(event.get("index"))
            case "message_start":
                self.details.read(event.get("message"))
                self._read_usage(dig(event, "message", "usage"))
            case "message_delta":
                self.details.read(event)
                self._read_usage(event.get("usage"))
                self._read_stop(event.get("delta") or {})
            case "message_stop":
                self.finish = self.finish or "stop"
                self.ended = True

    def read_unstreamed(self, body: Json) -> None:
        self.details.read(body)
        for index, block in enumerate(body["content"]):
            self._start_block(index, block)
            self._stop_block(index)
        self._read_usage(body.get("usage"))
        self._read_stop(body)

    def flush(self) -> None:
        for call, arguments in self.initial_arguments:
            call.pieces = call.pieces or [arguments]

    def _start_block(self, index: Any, start: Json) -> None:
        match start.get("type"):
            case "text":
                block = self.open_block("text")
                self.write(block, start.get("text"))
                if start.get("citations"):
                    self.details.leave_out("citations")
            case "thinking":
                block = self.open_block("reasoning")
                block.state["signature"] = string(start.get("signature"))
                self.write(block, start.get("thinking"))
            case "redacted_thinking":
                block = self.open_block("reasoning")
                block.state["redacted"] = string(start.get("data"))
            case "tool_use":
                block = self.open_block("call", start.get("id"), start.get("name"))
                self.initial_arguments.append((block, json_text(start.get("input"))))
            case "fallback":  # Another model writes the rest of the reply.
                self.details.read(start.get("to"))
                return
            case "image":
                self.details.add_image(dig(start, "source", "data"))
                return
            case other if self.keeps_hosted and is_hosted_block(other):
                self.open_hosted[index] = (start, [])
                self.details.searches += start.get("name") == "web_search"
                return
            case other:
                self.details.leave_out(other)
                return
        self.blocks_by_index[block.kind, index] = block

    def _stop_block(self, index: Any) -> None:
        if self.open_hosted and index in self.open_hosted:
            start, pieces = self.open_hosted.pop(index)
            self.add_hosted(start | {"input": json.loads("".join(pieces))} if any(pieces) else start)

    def _read_delta(self, index: Any, delta: Json) -> None:
        name = delta.get("type")
        if name == "signature_delta":
            self.blocks_by_index["reasoning", index].state["signature"] = string(delta.get("signature"))
        elif name == "citations_delta":
            self.details.leave_out("citations")
        elif name in DELTA_TYPES:
            kind, key = DELTA_TYPES[name]
            if (kind, index) not in self.blocks_by_index:
                if kind == "call":  # This is the input of a tool that the provider runs itself.
                    if index in self.open_hosted:
                        self.open_hosted[index][1].append(string(delta.get(key)))
                    return
                self.blocks_by_index[kind, index] = self.open_block(kind)
            self.write(self.blocks_by_index[kind, index], delta.get(key))

    def _read_stop(self, stop: Json) -> None:
        reason = string(stop.get("stop_reason"))
        if reason in FAILED_STOP_REASONS:
            cause = string(dig(stop, "stop_details", "explanation")) or f"stop_reason: {reason}"
            self.failure = ModelError(FAILED_STOP_REASONS[reason], shorten(cause))
        elif reason:
            self.finish = "length" if reason in TRUNCATED_STOP_REASONS else "stop"
            if reason in EXACT_STOP_REASONS:
                self.exact_stop = {"stop_reason": reason, "stop_sequence": string(stop.get("stop_sequence")) or None}

    def _read_usage(self, usage: Any) -> None:
        """Update the usage. An event may carry only some of the counts."""
        if usage:
            for name in USAGE_FIELDS:
                if (value := dig(usage, name)) is not None:
                    self.token_counts[name] = count(value)
            uncached, output, cache_read, cache_write = self.token_counts.values()
            self.usage = Usage(uncached + cache_read + cache_write, output, cache_read, cache_write)
            if (searches := dig(usage, "server_tool_use", "web_search_requests")) is not None:
                self.details.searches = count(searches)  # This leaves out the searches that failed, which are free.

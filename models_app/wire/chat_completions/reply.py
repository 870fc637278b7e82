"""Decodes OpenAI Chat Completions replies, including the variations that compatible servers send."""

import json
from typing import Any

from models_app.wire.classify import classify, shorten
from models_app.wire.decoding import Block, Decoder
from models_app.wire.errors import Code, ModelError
from models_app.wire.think import ThinkSplitter
from models_app.wire.types import Json, Usage
from models_app.wire.values import count, dig, json_object, json_text, string

CONTEXT_FULL = "model_context_window_exceeded"
TRUNCATED_FINISH_REASONS = ("length", "max_tokens", "model_length", CONTEXT_FULL)
CACHED_TOKEN_PATHS = (
    ("prompt_tokens_details", "cached_tokens"),
    ("prompt_cache_hit_tokens",),  # DeepSeek
    ("cached_tokens",),  # Kimi
    ("num_cached_tokens",),  # Mistral
    ("prompt_token_details", "cached_tokens"),  # Mistral
)
# These fields of a message cannot be shown. Each has the name under which it is reported.
UNSHOWN_FIELDS = {
    "audio": "audio",
    "annotations": "citations",
    "executed_tools": "executed_tools",
    "function_call": "function_call",
}
FAILED_FINISH_REASONS = {
    "content_filter": Code.CONTENT_REFUSED,
    "sensitive": Code.CONTENT_REFUSED,
    "error": Code.SERVER,
    "network_error": Code.SERVER,
    "insufficient_system_resource": Code.SERVER,
    "abort": Code.SERVER,
    "aborted": Code.SERVER,
}


class ChatDecoder(Decoder):
    """The decoder for Chat Completions replies."""

    def __init__(self) -> None:
        super().__init__()
        self.reasoning = self.open_block("reasoning")
        self.text = self.open_block("text")
        self.think_splitter = ThinkSplitter()
        self.refusal: list[str] = []
        # This holds the latest call under each of these keys: its index, ("id", id), (index, id) and None.
        self.calls: dict[Any, Block] = {}
        # These are the `id()`s of call blocks that may only repeat the call before them.
        self.possible_repeats: set[int] = set()
        # Each `reasoning_details` entry is kept with the pieces of its text.
        self.reasoning_details: list[tuple[Json, list[str]]] = []
        self.open_details: dict[tuple[str, Any], tuple[Json, list[str]]] = {}

    def read(self, event: Json) -> None:
        self.details.read(event)
        if event.get("citations"):
            self.details.leave_out("citations")
        if usage := event.get("usage") or ("x_groq" in event and dig(event, "x_groq", "usage")):
            self._read_usage(usage)
        if not (choices := event.get("choices")):
            return
        choice = choices[0]
        if not usage and choice.get("usage"):  # Kimi puts it here.
            self._read_usage(choice["usage"])
        if delta := choice.get("delta"):
            self._read_delta(delta)
        elif choice.get("message") and not self.text.pieces and not self.calls:
            self._read_message(choice["message"])
        if choice.get("error"):
            raise classify(200, {}, json.dumps({"error": choice["error"]}).encode())
        if reason := choice.get("finish_reason"):
            self._read_finish(string(reason).lower())

    def _read_finish(self, reason: str) -> None:
        if reason == CONTEXT_FULL and not self.text.pieces:
            self.failure = ModelError(Code.OVERFLOW, f"finish_reason: {reason}")
        elif reason in FAILED_FINISH_REASONS:
            self.failure = ModelError(FAILED_FINISH_REASONS[reason], f"finish_reason: {reason}")
        elif self.finish != "length":
            self.finish = "length" if reason in TRUNCATED_FINISH_REASONS else "stop"

    def read_unstreamed(self, body: Json) -> None:
        if not body["choices"]:
            raise ValueError("no choices")
        self.read(body)

    def flush(self) -> None:
        self._write_content(*self.think_splitter.close(has_calls=bool(self.calls)))
        if self.refusal:
            self.failure = ModelError(Code.CONTENT_REFUSED, shorten("".join(self.refusal)))
        if self.reasoning_details:
            self.reasoning.state["details"] = [
                entry | {_text_key(entry): "".join(pieces)} if pieces else entry
                for entry, pieces in self.reasoning_details
            ]
        # Drop the call blocks that turned out empty, and move their state to the block that it belongs to.
        kept: list[Block] = []
        for block in self.blocks:
            if block.kind == "call" and not block.pieces and (not block.name or id(block) in self.possible_repeats):
                owner = kept[-1] if kept[-1].kind == "call" else self.reasoning
                owner.state |= block.state
            else:
                kept.append(block)
        self.blocks = kept

    def _read_message(self, message: Json) -> None:
        """Read a complete message as if it were one delta."""
        calls = [call | {"index": index} for index, call in enumerate(message.get("tool_calls") or ())]
        self._read_delta(message | {"tool_calls": calls})

    def _read_delta(self, delta: Json) -> None:
        if len(delta) == 1 and type(content := delta.get("content")) is str:
            self._write_content(*self.think_splitter.feed(content))  # This is the fast path for nearly every event.
            return
        field = "reasoning_content" if delta.get("reasoning_content") else "reasoning"
        # Only one field is read, because some servers fill both with the same text.
        if reasoning_text := delta.get(field):
            self.reasoning.state["field"] = field
            self.write(self.reasoning, reasoning_text)
        for detail in delta.get("reasoning_details") or ():
            text = self._read_detail(detail)
            if not reasoning_text:
                self.write(self.reasoning, text)
        if self.reasoning.pieces:
            self.think_splitter.expects_lone_tag = False
        if content := delta.get("content"):
            self._read_content(content)
        for call in delta.get("tool_calls") or ():
            self._read_call(call)
        for image in delta.get("images") or ():
            self._read_image(image)
        for unshown, name in UNSHOWN_FIELDS.items():
            if (value := delta.get(unshown)) and (not isinstance(value, dict) or any(value.values())):
                self.details.leave_out(name)
        if extra := delta.get("extra_content"):
            self.reasoning.state["extra_content"] = extra
        if refusal := delta.get("refusal"):
            self.refusal.append(string(refusal))

    def _read_content(self, content: Any) -> None:
        """Read `content`, which is a string or a list of typed pieces."""
        if isinstance(content, str):
            self._write_content(*self.think_splitter.feed(content))
            return
        for piece in content:
            if isinstance(piece, str):
                self._read_content(piece)
            elif thinking := piece.get("thinking"):  # Mistral sends its reasoning this way.
                texts = [thinking] if isinstance(thinking, str) else [item.get("text") for item in thinking]
                self.write(self.reasoning, "".join(map(string, texts)))
            elif "image_url" in piece:
                self._read_image(piece)
            elif "text" in piece or piece.get("type") in (None, "text", "thinking"):
                self._read_content(string(piece.get("text")))
            else:
                self.details.leave_out(piece["type"])

    def _read_image(self, image: Any) -> None:
        self.details.add_image(dig(image, "image_url", "url") or dig(image, "image_url"))

    def _write_content(self, reasoning_text: str, answer: str) -> None:
        if self.think_splitter.untagged_was_reasoning:
            self.think_splitter.untagged_was_reasoning = False
            self.retract(self.text, self.reasoning)
            if self.reasoning.pieces:
                self.reasoning.state["field"] = "content"
        if reasoning_text:
            self.reasoning.state.setdefault("field", "content")
            self.write(self.reasoning, reasoning_text)
        self.write(self.text, answer)

    def _read_detail(self, detail: Json) -> str:
        """Merge a fragment of `reasoning_details` into its entry, and return the fragment's text."""
        key = (string(detail.get("type")), detail.get("index"))
        text = string(detail.get(_text_key(detail)))
        current = self.open_details.get(key)
        # Encrypted entries come whole, and text after a signature belongs to a new entry.
        if current is None or detail.get("data") or (text and current[0].get("signature")):
            current = (dict(detail), [])
            self.open_details[key] = current
            self.reasoning_details.append(current)
        entry, pieces = current
        entry.update({name: value for name, value in detail.items() if value})
        if text:
            pieces.append(text)
        return text

    def _read_call(self, delta: Json) -> None:
        """Add a tool call fragment to the call that it continues, or start a new call."""
        function = delta.get("function") or {}
        call_id = str(delta.get("id") or "")
        name = string(function.get("name"))
        arguments = json_text(function.get("arguments"))
        index = delta.get("index")
        call = self._find_call(index, call_id, name)
        if call is None or (name and call.name and _is_new_call(call, call_id, name, arguments)):
            previous = call
            call = self.open_block("call")
            if previous and name == previous.name and call_id in ("", previous.id):
                self.possible_repeats.add(id(call))
        call.id = call.id or call_id
        call.name = call.name or name
        # Some servers send "{}" as a placeholder before the real arguments.
        if call.pieces == ["{}"] and arguments.startswith("{"):
            call.pieces.clear()
        self.write(call, arguments)
        if extra := delta.get("extra_content"):
            call.state["extra_content"] = extra
        self.calls[index] = self.calls[None] = call
        if call.id:
            self.calls["id", call.id] = self.calls[index, call.id] = call

    def _find_call(self, index: Any, call_id: str, name: str) -> Block | None:
        """Return the call that a fragment may continue: by index, or else by id, or else the latest call."""
        call = self.calls.get(index) if index is not None else self.calls.get(("id", call_id), self.calls.get(None))
        # Some servers interleave several calls under one index, so that only the id tells them apart.
        if call and not name and call_id != call.id:
            same_id = self.calls.get(("id", call_id))
            if same_id and same_id is self.calls.get((index, call_id)):
                return same_id
        return call

    def _read_usage(self, usage: Any) -> None:
        self.usage = Usage(
            input=count(dig(usage, "prompt_tokens")),
            output=_output_tokens(usage),
            cache_read=max(count(dig(usage, *path)) for path in CACHED_TOKEN_PATHS),
            cache_write=count(dig(usage, "prompt_tokens_details", "cache_write_tokens")),
        )


def _output_tokens(usage: Any) -> int:
    """Return the output tokens with the reasoning, which xAI and Gemini leave out of `completion_tokens`."""
    prompt = count(dig(usage, "prompt_tokens"))
    completion = count(dig(usage, "completion_tokens"))
    total = count(dig(usage, "total_tokens"))
    reasoning = count(dig(usage, "completion_tokens_details", "reasoning_tokens"))
    if prompt and total:
        return max(completion, total - prompt)
    return completion + reasoning if reasoning > completion else completion


def _text_key(detail: Json) -> str:
    """Return the field that holds the text of a `reasoning_details` entry."""
    return "summary" if detail.get("type") == "reasoning.summary" else "text"


def _is_new_call(call: Block, call_id: str, name: str, arguments: str) -> bool:
    """Return whether a delta that names a tool starts another call. Some servers just repeat the name."""
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    if not call.pieces or not call.pieces[-1].rstrip().endswith("}") or arguments.lstrip()[:1] not in "{":
        return False
    return json_object("".join(call.pieces)) is not None

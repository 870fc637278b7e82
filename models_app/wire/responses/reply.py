"""Decodes OpenAI Responses replies."""

import json
from typing import Any

from models_app.wire.classify import classify, shorten
from models_app.wire.decoding import Block, BlockKind, Decoder
from models_app.wire.encoding import without_empty
from models_app.wire.errors import Code, ModelError
from models_app.wire.types import Json, Usage
from models_app.wire.values import count, dig, json_text, string

DELTA_EVENTS: dict[str, BlockKind] = {
    "response.output_text.delta": "text",
    "response.reasoning_summary_text.delta": "reasoning",
    "response.reasoning_text.delta": "reasoning",
    "response.function_call_arguments.delta": "call",
}
ITEM_KINDS: dict[str, BlockKind] = {"message": "text", "reasoning": "reasoning", "function_call": "call"}
FINAL_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class ResponsesDecoder(Decoder):
    """The decoder for Responses replies."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks_by_key: dict[tuple[BlockKind, Any], Block] = {}
        self.streamed_other_items = False

    def read(self, event: Json) -> None:
        name = event.get("type", "")
        if kind := DELTA_EVENTS.get(name):
            self.write(self._block_for(kind, event, event.get("item_id")), event.get("delta"))
        elif name == "response.reasoning_summary_part.added" and event.get("summary_index"):
            self.write(self._block_for("reasoning", event, event.get("item_id")), "\n\n")
        elif name in ("response.output_item.added", "response.output_item.done"):
            item = event["item"]
            if kind := ITEM_KINDS.get(item.get("type")):
                block = self._block_for(kind, event, item.get("id") or item.get("call_id"))
                if name.endswith("done"):
                    self._read_item(block, item)
                elif kind == "call":
                    block.id = string(item.get("call_id"))
                    block.name = string(item.get("name"))
            elif name.endswith("done"):
                self.streamed_other_items = True
                self._read_other_item(item)
        elif name == "response.created":
            self.details.read(event.get("response"))
        elif name in FINAL_EVENTS:
            self._read_final_response(event.get("response") or {}, name.removeprefix("response."))

    def read_unstreamed(self, body: Json) -> None:
        if "output" not in body:
            raise ValueError("no output")
        self._read_final_response(body, body.get("status"))

    def _block_for(self, kind: BlockKind, event: Json, item_id: Any) -> Block:
        """Return the block that an event belongs to, opening one if there is none.

        Blocks are kept by index and by id, because some servers leave out the index and others change the id with
        every event.
        """
        index = event.get("output_index")
        key = (kind, item_id if index is None else index)
        block = self.blocks_by_key.get(key)
        if block is None:
            same_id = self.blocks_by_key.get((kind, item_id)) if item_id else None
            block = same_id or self.open_block(kind)
            self.blocks_by_key[key] = block
            if item_id:
                self.blocks_by_key[kind, item_id] = block
        return block

    def _read_item(self, block: Block, item: Json) -> None:
        """Complete a block from its finished output item."""
        content = item.get("content") or []
        if block.kind == "call":
            block.id = string(item.get("call_id")) or block.id
            block.name = string(item.get("name")) or block.name
            if arguments := json_text(item.get("arguments")):
                block.pieces = [arguments]
        elif not block.pieces:
            pieces = [string(piece.get("text")) for piece in item.get("summary") or content]
            separator = "\n\n" if block.kind == "reasoning" else ""
            self.write(block, separator.join(pieces))
        if any(piece.get("annotations") for piece in content):
            self.details.leave_out("citations")
        if refusal := "".join(string(piece.get("refusal")) for piece in content):
            self.failure = ModelError(Code.CONTENT_REFUSED, shorten(refusal))
        if block.kind == "reasoning":
            fields = without_empty(id=item.get("id"), content=content, encrypted_content=item.get("encrypted_content"))
            block.state = {"item": {"type": "reasoning", "summary": item.get("summary") or [], **fields}}
        else:
            block.state = without_empty(item_id=string(item.get("id")), phase=string(item.get("phase")))

    def _read_other_item(self, item: Json) -> None:
        """Read a finished output item that is not text, reasoning or a tool call."""
        if item.get("type") == "image_generation_call":
            self.details.add_image(item.get("result"))
        elif item.get("type") == "web_search_call" and self.keeps_hosted:
            self.details.searches += dig(item, "action", "type") in (None, "search")  # Opening a page is free.
            self.add_hosted(item, without_empty(item_id=string(item.get("id"))))
        else:
            self.details.leave_out(item.get("type"))

    def _read_final_response(self, response: Json, status: Any) -> None:
        """Read the usage, the outcome and any output that was not streamed."""
        self.details.read(response)
        usage = response.get("usage")
        if usage:
            self.usage = Usage(
                input=count(dig(usage, "input_tokens")),
                output=count(dig(usage, "output_tokens")),
                cache_read=count(dig(usage, "input_tokens_details", "cached_tokens")),
                cache_write=count(dig(usage, "input_tokens_details", "cache_write_tokens")),
            )
        statuses = (status, response.get("status"))
        if "failed" in statuses or response.get("error"):
            raise classify(200, {}, json.dumps({"error": response.get("error") or "response.failed"}).encode())
        streamed_kinds = {block.kind for block in self.blocks}
        for item in response.get("output") or ():
            if (kind := ITEM_KINDS.get(item.get("type"))) and kind not in streamed_kinds:
                self._read_item(self.open_block(kind), item)
            elif not kind and not self.streamed_other_items:
                self._read_other_item(item)
        if dig(response, "incomplete_details", "reason") == "content_filter":
            self.failure = ModelError(Code.CONTENT_REFUSED, "content_filter")
        self.finish = "length" if "incomplete" in statuses else "stop"
        self.ended = True

"""Parses the Messages request of a client."""

from dataclasses import replace

from models_app.wire.client_request import ClientRequest, ClientTool
from models_app.wire.fields import Fields, Problem
from models_app.wire.types import ANY_OBJECT, Media, Reasoning, Text, ToolCall
from models_app.wire.values import dig, json_text

from .reply import is_hosted_block

MEDIA_TYPES = ("image/jpeg", "image/png", "image/gif", "image/webp", "application/pdf")
PROMPT_BLOCKS = ("text", "image", "document")
# The provider's other tools, such as code execution, keep files in the account that all users share.
HOSTED_TOOLS = ("web_search", "web_fetch", "bash_", "text_editor_", "computer_", "memory_")


def parse(body: Fields) -> ClientRequest:
    """Read the body of POST /v1/messages."""
    client = ClientRequest(body)
    client.add_system(body.content("system", _read_text))
    loaded_tools: set[str] = set()
    for message in body.children("messages"):
        _read_message(client, message, loaded_tools)
        client.end_message(message)
    for tool in body.children("tools"):
        _read_tool(client, tool, loaded_tools)
    _read_tool_choice(client, body.child("tool_choice"))
    output_config = body.child("output_config")
    client.read_effort(output_config, "effort")
    for answer_format in (output_config.child("format"), body.child("output_format")):
        if answer_format.choice("type", "json_schema", default=""):
            client.set("schema", answer_format.require("schema", dict) or ANY_OBJECT, answer_format.path)
            client.set("strict_schema", True, answer_format.path)
    _read_thinking(client, body)
    client.read_sampling("temperature", "top_p", "top_k")
    client.set("stop", body.strings("stop_sequences"), "stop_sequences")
    client.set("max_tokens", body.positive("max_tokens"), "max_tokens")
    if _keeps_everything(body.unread.get("context_management")):
        body.omit("context_management")
    body.omit("safeguards", "speed")
    body.refuse("container", "mcp_servers")  # These would reach into the provider account that all users share.
    client.finish("messages", output_config)
    return client


def _read_message(client: ClientRequest, message: Fields, loaded_tools: set[str]) -> None:
    role = message.choice("role", "user", "assistant", "system")
    if role == "system":
        client.add_system(message.content("content", _read_text))
    elif message.has("content", str) and role == "user":
        client.add_prompt([Text(message.text("content"))])
    elif message.has("content", str):
        client.add_output(Text(message.text("content")))
    else:
        for block in message.children("content"):
            _read_block(client, block, role, loaded_tools)


def _read_block(client: ClientRequest, block: Fields, role: str, loaded_tools: set[str]) -> None:
    block.omit("cache_control")
    if role == "user":
        _read_user_block(client, block, loaded_tools)
    elif is_hosted_block(block.unread.get("type")):
        client.add_hosted_block(block, block.text("type"))
    else:
        client.add_output(_read_answer_block(block))
    client.keep_unknown(block.pass_through("block"))


def _keeps_everything(context_management: object) -> bool:
    """Return whether these context edits remove nothing."""
    edits = dig(context_management, "edits") or []
    return isinstance(edits, list) and all("all" in (dig(edit, "keep"), dig(edit, "keep", "type")) for edit in edits)


def _read_thinking(client: ClientRequest, body: Fields) -> None:
    """Read `thinking`. To switch it off is an effort level, and anything else is a hint."""
    if dig(body.unread, "thinking", "type") == "disabled":
        body.skip("thinking")
        if client.request.effort:
            client.omitted[client.field_names["effort"]] = None
        client.set("effort", "none", "thinking")
    body.omit("thinking")


def _read_tool(client: ClientRequest, tool: Fields, loaded_tools: set[str]) -> None:
    kind = tool.text("type")
    tool.omit("cache_control", "eager_input_streaming")
    if kind not in ("", "custom"):
        client.add_hosted_tool(tool, kind, HOSTED_TOOLS)
        return
    name = tool.name("name")
    if tool.get("defer_loading", bool) and name not in loaded_tools:
        tool.rest()
        return
    description = tool.text("description")
    if examples := tool.get("input_examples", list):
        description += f"\n\nExamples of input: {json_text(examples)}"
    client.add_tool(tool, ClientTool(name), description, tool.require("input_schema", dict))


def _read_tool_choice(client: ClientRequest, choice: Fields) -> None:
    kind = choice.choice("type", "auto", "any", "tool", "none", default="auto")
    if kind == "tool":
        client.force_tool(ClientTool(choice.name("name")))
    elif kind != "auto":
        client.set("tool_choice", "required" if kind == "any" else "none", "tool_choice")
    if choice.get("disable_parallel_tool_use", bool):
        client.set("parallel_calls", False, "tool_choice.disable_parallel_tool_use")


def _read_user_block(client: ClientRequest, block: Fields, loaded_tools: set[str]) -> None:
    kind = block.choice("type", *PROMPT_BLOCKS, "tool_result")
    if kind != "tool_result":
        client.add_prompt(_read_content(block, kind))
        return
    if block.has("content", str):
        content: list[Text | Media] = [Text(block.text("content"))]
    else:
        content = [part for inner in block.children("content") for part in _read_result_block(inner, loaded_tools)]
    client.add_result(block, "tool_use_id", content, bool(block.get("is_error", bool)))


def _read_result_block(block: Fields, loaded_tools: set[str]) -> list[Text | Media]:
    block.omit("cache_control")
    kind = block.choice("type", *PROMPT_BLOCKS, "tool_reference")
    if kind != "tool_reference":
        return _read_content(block, kind)
    name = block.name("tool_name")
    loaded_tools.add(name)
    return [Text(f"The tool {ClientTool(name).alias} is now available.", None, block.pass_through("block"))]


def _read_content(block: Fields, kind: str) -> list[Text | Media]:
    """Read a block of text, an image or a document."""
    if kind == "text":
        return [Text(block.require("text", str), None, block.pass_through("block"))]
    block.child("citations").refuse("enabled")
    captions = [Text(text) for text in (block.text("title"), block.text("context")) if text]
    source = block.child("source")
    source.refuse("url", "file_id", problem=Problem.NOT_INLINE)
    if source.choice("type", "base64", "text") == "text":
        source.skip("media_type")
        part: Text | Media = Text(source.require("data", str))
    else:
        part = Media(source.choice("media_type", *MEDIA_TYPES), source.require("data", str))
    return [*captions, replace(part, unknown=block.pass_through("block") + source.pass_through("block", "source"))]


def _read_answer_block(block: Fields) -> Text | Reasoning | ToolCall:
    match block.choice("type", "text", "thinking", "redacted_thinking", "tool_use", "fallback"):
        case "text":
            block.skip("citations", "parsed_output")
            return Text(block.require("text", str))
        case "thinking":
            return Reasoning(block.text("thinking"), {"signature": block.text("signature")})
        case "redacted_thinking":
            return Reasoning("", {"signature": block.text("data")})
        case "fallback":
            block.rest()
            return Text("")
    block.skip("caller")
    return ToolCall(block.name("id"), ClientTool(block.name("name")).alias, json_text(block.require("input", dict)))


def _read_text(block: Fields) -> Text:
    block.choice("type", "text")
    block.omit("cache_control")
    return Text(block.require("text", str), None, block.pass_through("block"))

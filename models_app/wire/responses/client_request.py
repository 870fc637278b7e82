"""Parses the Responses request of a client."""

from dataclasses import replace

from models_app.wire.client_request import ClientRequest, ClientTool, inline_media, joined
from models_app.wire.fields import Fields, Problem
from models_app.wire.types import Json, Media, Reasoning, Text, ToolCall
from models_app.wire.values import dig, json_text

TOOL_SEARCH = ClientTool("tool_search", kind="tool_search")
# A custom tool takes free text, so the model sees it as a function of one string.
CUSTOM_PARAMETERS = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}
TEXT_BLOCKS = ("input_text", "output_text", "refusal")
HOSTED_TOOLS = ("web_search",)  # The others, such as file search, reach into the account that all users share.


def parse(body: Fields) -> ClientRequest:
    """Read the body of POST /v1/responses."""
    client = ClientRequest(body)
    # Nothing is stored for a later request, and all users share the provider's account.
    body.refuse("previous_response_id", "conversation", "background", "store", "prompt", "top_logprobs")
    client.add_system([Text(body.text("instructions"))])
    _read_tools(client, body)
    if body.has("input", str):
        client.add_prompt([Text(body.text("input"))])
    for item in body.children("input"):
        _read_item(client, item)
        client.end_message(item)
    client.read_openai_tool_choice()
    reasoning = body.child("reasoning")
    client.read_effort(reasoning, "effort")
    reasoning.omit("summary", "generate_summary", "context")
    text = body.child("text")
    client.read_openai_format(text.child("format"))
    text.omit("verbosity")
    client.read_sampling("temperature", "top_p")
    client.set("max_tokens", body.positive("max_output_tokens"), "max_output_tokens")
    client.set("cache_key", body.text("prompt_cache_key"), "prompt_cache_key")
    body.omit("client_metadata", "prompt_cache_retention", "stream_options")
    body.choice("truncation", "disabled", default="disabled")
    for wanted in body.strings("include"):
        if wanted != "reasoning.encrypted_content":
            raise body.error(f"include ({wanted})", Problem.UNSUPPORTED)
    client.finish("input", reasoning, text)
    return client


def _read_tools(client: ClientRequest, holder: Fields, namespace: str = "", preface: str = "") -> None:
    """Offer the tools that an object lists. Those of a namespace have its description as their `preface`."""
    for tool in holder.children("tools"):
        kind = tool.name("type")
        description = f"{preface}\n\n{tool.text('description')}".strip()
        tool.omit("defer_loading", "output_schema")
        if kind == "namespace" and not namespace:
            _read_tools(client, tool, tool.name("name"), description)
        elif kind == "function":
            client.add_tool(tool, ClientTool(tool.name("name"), namespace), description, _read_parameters(tool))
        elif kind == "custom":
            input_format = tool.child("format")
            if input_format.choice("type", "text", "grammar", default="text") == "grammar":
                syntax = input_format.text("syntax")
                description += f"\n\n`input` must follow this {syntax} grammar:\n{input_format.text('definition')}"
                client.omitted["format.grammar (not enforced)"] = None
            client.add_tool(tool, ClientTool(tool.name("name"), namespace, "custom"), description, CUSTOM_PARAMETERS)
        elif kind == "tool_search" and tool.text("execution") == "client":
            client.add_tool(tool, TOOL_SEARCH, description, tool.get("parameters", dict))
        else:
            client.add_hosted_tool(tool, kind, HOSTED_TOOLS)


def _read_parameters(tool: Fields) -> Json | None:
    """Read a function's schema. No argument may be `encrypted`, because only its provider could read it again."""
    schema = tool.get("parameters", dict)
    properties = dig(schema, "properties")
    if not schema or not isinstance(properties, dict):
        return schema
    plain = {
        name: {key: value for key, value in described.items() if key != "encrypted"}
        for name, described in properties.items()
        if dig(described, "encrypted") is True
    }
    if plain:
        tool.omitted["encrypted arguments"] = None
    return schema | {"properties": properties | plain}


def _read_item(client: ClientRequest, item: Fields) -> None:
    item.skip("id", "phase", "execution")
    kind = item.text("type") or "message"
    if kind == "web_search_call":
        client.add_hosted_block(item, kind)
        return
    item.skip("status")
    match kind:
        case "message":
            _read_message(client, item)
        case "reasoning":
            item.skip("summary", "content")
            client.add_output(Reasoning("", {"signature": item.text("encrypted_content")}))
        case "function_call" | "custom_tool_call":
            item.skip("parsed_arguments")
            alias = ClientTool(item.name("name"), item.text("namespace")).alias
            arguments = item.text("arguments") if kind == "function_call" else json_text({"input": item.text("input")})
            client.add_output(ToolCall(item.name("call_id"), alias, arguments))
        case "function_call_output" | "custom_tool_call_output":
            _read_output(client, item)
        case "agent_message":
            heading = Text(f"[Message from the agent {item.text('author')} to {item.text('recipient')}]")
            client.add_prompt([heading, *item.content("content", _read_agent_block)])
        case "tool_search_call":
            arguments = json_text(item.require("arguments", dict))
            client.add_output(ToolCall(item.name("call_id"), TOOL_SEARCH.alias, arguments))
        case "tool_search_output":
            _read_tools(client, item)
            client.add_result(item, "call_id", [Text("Any tools that matched are now among your tools.")])
        case "additional_tools":
            item.skip("role")
            _read_tools(client, item)
        case _:
            raise item.error(f"type ({kind})", Problem.UNSUPPORTED)


def _read_output(client: ClientRequest, item: Fields) -> None:
    """Read a call's output. Codex may send several for a call. Most formats allow one, so the rest are prompts."""
    item.skip("name", "namespace")
    content = item.content("output", _read_block)
    if item.has("call_id", str) and item.unread["call_id"] in client.answered_calls:
        item.skip("call_id")
        client.add_prompt([Text("[More output of an earlier tool call]"), *content])
    else:
        client.add_result(item, "call_id", content)


def _read_agent_block(block: Fields) -> Text | Media:
    """Read a part of one agent's message to another. Its "encrypted" content is a tool's argument, and so is plain."""
    if block.unread.get("type") == "encrypted_content":
        return Text(block.require(block.text("type"), str))
    return _read_block(block)


def _read_message(client: ClientRequest, item: Fields) -> None:
    role = item.choice("role", "system", "developer", "user", "assistant")
    if role == "user":
        client.add_prompt(item.content("content", _read_block))
        return
    texts = item.content("content", lambda block: _read_text(block, block.choice("type", *TEXT_BLOCKS)))
    if role == "assistant":
        client.add_output(joined(texts))
    else:
        client.add_system(texts)


def _read_text(block: Fields, kind: str) -> Text:
    block.skip("annotations", "logprobs", "parsed")
    return Text(block.require("refusal" if kind == "refusal" else "text", str), None, block.pass_through("block"))


def _read_block(block: Fields) -> Text | Media:
    kind = block.choice("type", *TEXT_BLOCKS, "input_image", "input_file")
    if kind in TEXT_BLOCKS:
        return _read_text(block, kind)
    block.refuse("file_id", "file_url", problem=Problem.NOT_INLINE)
    block.omit("detail")
    media = inline_media(block, "image_url" if kind == "input_image" else "file_data", block.text("filename"))
    return replace(media, unknown=block.pass_through("block"))

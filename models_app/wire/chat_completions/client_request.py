"""Parses the Chat Completions request of a client."""

from dataclasses import replace

from models_app.wire.client_request import ClientRequest, ClientTool, inline_media, joined
from models_app.wire.fields import Fields, Problem
from models_app.wire.types import Media, Reasoning, Text, ToolCall

AUDIO_TYPES = {"wav": "audio/wav", "mp3": "audio/mpeg"}


def parse(body: Fields) -> ClientRequest:
    """Read the body of POST /v1/chat/completions."""
    client = ClientRequest(body)
    for message in body.children("messages"):
        _read_message(client, message)
        client.end_message(message)
    for tool in body.children("tools"):
        tool.choice("type", "function")
        tool.omit("cache_control")
        function = tool.child("function")
        offered = ClientTool(function.name("name"))
        client.add_tool(function, offered, function.text("description"), function.get("parameters", dict))
    client.read_openai_tool_choice(nested_in="function")
    client.read_openai_format(body.child("response_format"), nested_in="json_schema")
    client.read_sampling("temperature", "top_p", "top_k", "seed", "presence_penalty", "frequency_penalty")
    client.read_effort(body, "reasoning_effort")
    client.set("stop", body.strings("stop"), "stop")
    for name in ("max_tokens", "max_completion_tokens"):
        client.set("max_tokens", body.positive(name), name)
    client.set("cache_key", body.text("prompt_cache_key"), "prompt_cache_key")
    stream_options = body.child("stream_options")
    client.wants_usage = bool(stream_options.get("include_usage", bool))
    stream_options.omit("include_obfuscation")
    body.omit("prompt_cache_retention", "prediction", "verbosity")
    # The reply has no place for what these ask for, whichever provider makes it.
    body.refuse("logprobs", "top_logprobs", "audio", "store", "functions", "function_call")
    if (body.positive("n") or 1) > 1:
        raise body.error("n", Problem.UNSUPPORTED)
    if body.strings("modalities") not in ([], ["text"]):
        raise body.error("modalities", Problem.UNSUPPORTED)
    if body.get("web_search_options", dict) is not None:
        raise body.error("web_search_options", Problem.UNSUPPORTED)
    client.finish("messages", stream_options)
    return client


def _read_message(client: ClientRequest, message: Fields) -> None:
    role = message.choice("role", "system", "developer", "user", "assistant", "tool")
    message.omit("cache_control")
    speaker = message.text("name")
    if role == "tool":
        client.add_result(message, "tool_call_id", message.content("content", _read_block))
        return
    label = [Text(f"[{speaker}]")] if speaker else []
    if role == "user":
        client.add_prompt([*label, *message.content("content", _read_block)])
    elif role == "assistant":
        _read_answer(client, message, label + message.content("content", _read_text))
    else:
        client.add_system(label + message.content("content", _read_text))


def _read_answer(client: ClientRequest, message: Fields, texts: list[Text]) -> None:
    if refusal := message.text("refusal"):
        texts.append(Text(refusal))
    message.skip("annotations", "parsed")
    message.refuse("audio", "function_call")
    message.omit("reasoning_details", "extra_content")
    reasoning = [message.text("reasoning_content"), message.text("reasoning")]
    if any(reasoning):
        client.add_output(Reasoning(max(reasoning, key=len)))
    if (text := joined(texts)).text:
        client.add_output(text)
    for call in message.children("tool_calls"):
        call.choice("type", "function", default="function")
        call.skip("index")
        call.omit("extra_content", "cache_control")
        function = call.child("function")
        function.skip("parsed_arguments")
        client.add_output(
            ToolCall(call.name("id"), ClientTool(function.name("name")).alias, function.text("arguments"))
        )
        client.keep_unknown(call.pass_through("block") + function.pass_through("block", "function"))


def _read_text(block: Fields) -> Text:
    block.omit("cache_control")
    return Text(block.require(block.choice("type", "text", "refusal"), str), None, block.pass_through("block"))


def _read_block(block: Fields) -> Text | Media:
    block.omit("cache_control")
    kind = block.choice("type", "text", "image_url", "file", "input_audio")
    if kind == "text":
        return Text(block.require("text", str), None, block.pass_through("block"))
    media = block.child(kind)
    part = _read_media(media, kind)
    return replace(part, unknown=block.pass_through("block") + media.pass_through("block", kind))


def _read_media(media: Fields, kind: str) -> Media:
    if kind == "image_url":
        media.omit("detail")
        return inline_media(media, "url")
    if kind == "input_audio":
        return Media(AUDIO_TYPES[media.choice("format", *AUDIO_TYPES)], media.require("data", str))
    media.refuse("file_id", problem=Problem.NOT_INLINE)
    return inline_media(media, "file_data", media.text("filename"))

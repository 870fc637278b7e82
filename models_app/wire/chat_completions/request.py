"""Encodes OpenAI Chat Completions requests."""

from models_app.wire.encoding import (
    bearer_headers,
    data_url,
    has_unknown,
    is_image,
    result_text,
    system_text,
    text_content,
    text_of,
    with_extras,
    with_unknown,
    without_empty,
)
from models_app.wire.history import PORTABLE_ID, Prompt, Round, build_steps
from models_app.wire.think import CLOSE_TAG, OPEN_TAG
from models_app.wire.tool_schemas import tool_schema
from models_app.wire.types import (
    ANY_OBJECT,
    Endpoint,
    Facts,
    HttpRequest,
    JoinedText,
    Json,
    Media,
    Reasoning,
    Request,
    Text,
    Tool,
    ToolCall,
)


def encode(request: Request, facts: Facts, endpoint: Endpoint) -> HttpRequest:
    """Build the streaming request for POST /chat/completions."""
    quirks = endpoint.quirks
    system = system_text(request, endpoint)
    messages: list[Json] = [_encode_system(Text(system, unknown=request.system_unknown))] if system else []
    for step in build_steps(request, facts, quirks.get("call_id_rule", PORTABLE_ID)):
        if isinstance(step, Prompt):
            if "after_results" in quirks and messages and messages[-1]["role"] == "tool":
                messages.append({"role": "assistant", "content": quirks["after_results"]})
            messages.append(with_unknown({"role": "user", "content": _encode_prompt(step)}, "message", *step.parts))
        else:
            messages.append(_encode_answer(step, facts, quirks.get("reasoning_field", "reasoning_content")))
            for call, result in step.results:
                content = text_content(result_text(result), "text", result)
                message = {"role": "tool", "tool_call_id": call.id, "content": content}
                messages.append(with_unknown(message, "message", result))
    body = without_empty(
        model=request.model,
        messages=messages,
        stream=True,
        stream_options=quirks.get("stream_options", {"include_usage": True}),
        tools=[_encode_tool(tool) for tool in request.tools],
        tool_choice={"type": "function", "function": {"name": request.forced_tool}}
        if request.forced_tool
        else request.tool_choice,
        parallel_tool_calls=request.parallel_calls,
        stop=request.stop,
        **request.sampling,
    )
    if request.max_tokens:
        body[quirks.get("max_tokens_field", "max_tokens")] = request.max_tokens
    if request.effort and quirks.get("nested_effort"):
        body["reasoning"] = {"effort": request.effort}
    elif request.effort:
        body["reasoning_effort"] = request.effort
    if request.schema == ANY_OBJECT or (request.schema and quirks.get("schema_in_prompt")):
        body["response_format"] = {"type": "json_object"}
    elif request.schema:
        spec = without_empty(name="answer", schema=request.schema, strict=request.strict_schema or None)
        body["response_format"] = {"type": "json_schema", "json_schema": spec}
    body = with_extras(body, request, endpoint)
    return HttpRequest(f"{endpoint.base_url}/chat/completions", bearer_headers(endpoint), body)


def _encode_system(system: Text) -> Json:
    return with_unknown({"role": "system", "content": text_content(system.text, "block", system)}, "message", system)


def _encode_tool(tool: Tool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool_schema(tool)}
    return {"type": "function", "function": tool.extra | function | without_empty(strict=tool.strict or None)}


def _encode_prompt(prompt: Prompt) -> str | JoinedText | list[Json]:
    """Return a user message's content: one string if it is all text, and otherwise a list of parts."""
    text = None if has_unknown("block", prompt.parts) else text_of(*prompt.parts)
    return text or [with_unknown(_encode_part(part), "block", part) for part in prompt.parts]


def _encode_part(part: Text | Media) -> Json:
    if isinstance(part, Text) or text_of(part):
        return {"type": "text", "text": text_of(part)}
    if is_image(part):
        return {"type": "image_url", "image_url": {"url": data_url(part)}}
    return {"type": "file", "file": {"filename": part.name or "document.pdf", "file_data": data_url(part)}}


def _encode_answer(step: Round, facts: Facts, default_field: str) -> Json:
    """Return an assistant message."""
    texts = [part for part in step.parts if isinstance(part, Text)]
    message: Json = {"role": "assistant", "content": "".join([part.text for part in texts])}
    if step.results:
        message["tool_calls"] = [_encode_call(call) for call, _ in step.results]
    reasoning = [part for part in step.parts if isinstance(part, Reasoning)]
    if reasoning or facts.reasoning_passback == "string":  # DeepSeek wants the field even when it is empty.
        _add_reasoning(message, reasoning, facts, default_field)
    message["content"] = text_content(message["content"], "block", *texts)
    return with_unknown(message, "message", *step.parts)


def _add_reasoning(message: Json, parts: list[Reasoning], facts: Facts, default_field: str) -> None:
    """Add reasoning to an assistant message, in the form that the model wants back."""
    text = "".join(part.text for part in parts)
    state = {key: value for part in parts for key, value in (part.state or {}).items()}
    field = state.get("field")  # This is where the reasoning arrived. "content" means in <think> tags.
    details = state.get("details", [])
    match facts.reasoning_passback:
        case "string":
            message[field if field and field != "content" else default_field] = text
        case "details_array" if text and not details:
            details = [{"type": "reasoning.text", "text": text}]
        case None if field == "content":
            message["content"] = f"{OPEN_TAG}{text}{CLOSE_TAG}{message['content']}"
        case None if field and not details:
            message[field] = text
    signed = any(detail.get("signature") or detail.get("data") for detail in details)
    if details and (signed or facts.reasoning_passback in (None, "details_array")):
        message["reasoning_details"] = details
    if extra := state.get("extra_content"):
        message["extra_content"] = extra


def _encode_call(call: ToolCall) -> Json:
    encoded = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
    if call.state and (extra := call.state.get("extra_content")):
        encoded["extra_content"] = extra
    return with_unknown(encoded, "block", call)

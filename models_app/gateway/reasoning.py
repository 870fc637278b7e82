"""Keeps the reasoning and signatures of replies, and puts them back into the history that a client sends.

Clients discard them, or return them to the wrong model. So a client only ever holds a reply's key, in its call ids and
as its signature. Of the reply's text only the length is saved, and of its calls only the provider's ids.
"""

import re
import secrets
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from models_app.models import SavedReasoning
from models_app.providers.targets import Target
from models_app.storage import deleting
from models_app.wire.client_reply import KEY_PREFIX
from models_app.wire.client_request import ClientRequest, joined
from models_app.wire.types import HostedBlock, Json, Message, Part, Reasoning, Text, ToolCall, ToolResult

KEEP = timedelta(hours=24)
CALL_ID = re.compile(r"call_([0-9a-f]{24})_\d+")
SIGNATURE = re.compile(KEY_PREFIX + r"([0-9a-f]{24})")


def new_key() -> str:
    return secrets.token_hex(12)


def is_worth_saving(parts: list[Part], signed: bool) -> bool:
    """Return whether a reply has something to restore, and a key by which the client will refer to it."""
    calls = [part for part in parts if isinstance(part, ToolCall)]
    if any(isinstance(part, Reasoning) for part in parts):
        return signed or bool(calls)
    return any(call.state for call in calls)


def save(key: str, target: Target, parts: list[Part]) -> None:
    """Save what is needed to rebuild a reply from the client's copy of it."""
    packed: list[Json] = []
    for part in parts:
        if isinstance(part, Reasoning):
            packed.append({"reasoning": part.text, "state": part.state})
        elif isinstance(part, Text):
            packed.append({"length": len(part.text), "state": part.state})
        elif isinstance(part, ToolCall):
            packed.append({"id": part.id, "state": part.state})
        elif isinstance(part, HostedBlock):
            packed.append({"hosted": True, "state": part.state})
    assert target.user_id
    SavedReasoning.objects.create(key=key, user_id=target.user_id, model=target.route.ref, parts=packed)


def delete_expired() -> None:
    deleting.delete(SavedReasoning.objects.filter(at__lt=timezone.now() - KEEP))


def restore(client: ClientRequest, target: Target) -> None:
    """Rebuild each earlier reply that this model made for this user. Other reasoning is left out, and named."""
    messages = client.request.messages
    keys = [_key_of(message) for message in messages]
    saved: dict[str, list[Json]] = {}
    if any(keys):
        rows = SavedReasoning.objects.filter(pk__in=set(keys), user=target.user_id, model=target.route.ref)
        saved = dict(rows.filter(at__gte=timezone.now() - KEEP).values_list("key", "parts"))
    for index, (message, key) in enumerate(zip(messages, keys, strict=True)):
        thoughts = [part for part in message.parts if isinstance(part, Reasoning)]
        if packed := saved.pop(key, None):
            messages[index] = Message("assistant", _rebuild(message.parts, key, packed), target.route.ref)
        elif thoughts and _takes_plain_reasoning(target) and not any(part.state for part in thoughts):
            state = {"field": target.endpoint.quirks.get("reasoning_field", "reasoning_content")}
            parts = [replace(part, state=state) if isinstance(part, Reasoning) else part for part in message.parts]
            messages[index] = Message("assistant", parts, target.route.ref)
        elif thoughts:
            client.omitted["earlier reasoning"] = None


def _takes_plain_reasoning(target: Target) -> bool:
    """Return whether the model takes back the unsigned text that a Chat Completions client has kept."""
    has_id_rule = "call_id_rule" in target.endpoint.quirks  # A model's own reply keeps its ids, and these are ours.
    return target.endpoint.dialect == "chat" and target.facts.reasoning_passback in (None, "string") and not has_id_rule


def _key_of(message: Message) -> str:
    """Return the key of the reply that a message repeats, or "". A call's key outranks that of a reply that was cut."""
    for part in reversed(message.parts):
        if isinstance(part, ToolCall) and (match := CALL_ID.fullmatch(part.id)):
            return match[1]
        if isinstance(part, Reasoning) and part.state and (match := SIGNATURE.fullmatch(part.state["signature"])):
            return match[1]
    return ""


def _rebuild(parts: list[Part], key: str, packed: list[Json]) -> list[Part]:
    """Return the client's text, calls and results in the reply's first order, with its reasoning, state and ids."""
    whole = joined([part for part in parts if isinstance(part, Text)])
    text = whole.text
    thoughts = (part for part in parts if isinstance(part, Reasoning))
    hosted = (part for part in parts if isinstance(part, HostedBlock))
    calls = {part.id: part for part in parts if isinstance(part, ToolCall)}
    is_unchanged = len(text) == sum(entry.get("length", 0) for entry in packed)
    provider_ids: dict[str, str] = {}
    rebuilt: list[Part] = []
    for entry in packed:
        if "reasoning" in entry:
            returned = next(thoughts, None)
            rebuilt.append(Reasoning(entry["reasoning"], entry["state"], returned.unknown if returned else ()))
        elif "hosted" in entry:
            if block := next(hosted, None):
                rebuilt.append(replace(block, state=entry["state"]))
        elif "length" in entry:
            # Some clients trim the text. It then goes back in one piece, without a signature that was made for less.
            length = entry["length"] if is_unchanged else len(text)
            state = entry["state"] if is_unchanged or "item_id" in (entry["state"] or {}) else None
            rebuilt.append(Text(text[:length], state, whole.unknown))
            text = text[length:]
        else:
            client_id = f"call_{key}_{len(provider_ids)}"
            provider_ids[client_id] = entry["id"] or client_id
            if call := calls.pop(client_id, None):
                rebuilt.append(replace(call, id=provider_ids[client_id], state=entry["state"]))
    if text:
        rebuilt.append(Text(text, None, whole.unknown))
    results = [part for part in parts if isinstance(part, ToolResult)]
    renamed = [replace(result, call_id=provider_ids.get(result.call_id, result.call_id)) for result in results]
    return [*rebuilt, *hosted, *calls.values(), *renamed]

"""What one entry of each provider's model list says about its model. None is a model of no kind that we use."""

import math
import re
from dataclasses import dataclass
from datetime import date
from typing import Any

from models_app.wire.types import EFFORTS, Json
from models_app.wire.values import count, dig, storable_json, string

MODALITIES = {"text": "text", "image": "image", "file": "pdf", "pdf": "pdf", "audio": "audio", "video": "video"}
KINDS = {"decisions": "decision", "rerank": "rerank", "embeddings": "embedding", "text": "chat"}
PRICES = {"input": "prompt", "output": "completion", "cache_read": "input_cache_read"}
UNUSED = re.compile(
    r"(^|[-_/])(whisper|tts|dall-e|sora|moderation|transcribe|realtime|imagen|veo|davinci|babbage)($|[-_:])"
    r"|^(chat)?(gpt|gemini)\b.*-(image|audio|live)\b|^gpt-3.5-turbo-instruct",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Listed:
    id: str
    name: str
    facts: Json


def openai(entry: Json) -> Listed | None:
    """OpenAI's format, with what OpenRouter, DeepSeek, llama.cpp and vLLM add to it."""
    outputs = dig(entry, "architecture", "output_modalities") or entry.get("output_modalities")
    kind = next((kind for output, kind in KINDS.items() if output in _words(outputs)), None)
    if (kind is None) if outputs else UNUSED.search(entry["id"]):
        return None
    inputs = _words(dig(entry, "architecture", "input_modalities") or entry.get("input_modalities"))
    parameters = _words(entry.get("supported_parameters"))
    limits = (entry.get(key) for key in ("context_length", "context_window", "max_model_len"))
    efforts = _efforts(dig(entry, "reasoning", "supported_efforts") or dig(entry, "effort", "supported_levels"))
    if efforts and (mandatory := dig(entry, "reasoning", "mandatory")) is not None:
        efforts = [level for level in efforts if level != "none"] if mandatory else _efforts(["none", *efforts])
    sampling = entry.get("default_parameters")
    return _listed(
        entry["id"],
        entry.get("name"),
        kind=kind or _kind_by_name(entry["id"]),
        input_modalities=list(dict.fromkeys(MODALITIES[name] for name in inputs if name in MODALITIES)) or None,
        context_limit=_limit(*limits, dig(entry, "meta", "n_ctx")),
        output_limit=_limit(dig(entry, "top_provider", "max_completion_tokens"), entry.get("max_output_tokens")),
        supported_parameters=parameters or None,
        tools="tools" in parameters if parameters else None,
        effort_levels=efforts or ([] if parameters and not any("reasoning" in name for name in parameters) else None),
        default_sampling=_numbers(sampling) if isinstance(sampling, dict) else None,
        prices=_numbers({ours: _per_million(dig(entry, "pricing", theirs)) for ours, theirs in PRICES.items()}),
        expires=_date(entry.get("expiration_date") or entry.get("shutdown_date")),
    )


def anthropic(entry: Json) -> Listed | None:
    if entry.get("lifecycle") == "retired":
        return None
    if not isinstance(abilities := entry.get("capabilities"), dict):  # a compatible server
        return openai({"name": entry.get("display_name"), **entry})
    thinking = _supported(dig(abilities, "thinking", "types"))
    efforts = _efforts(_supported(abilities.get("effort")))
    inputs = [name for name in ("image", "pdf") if dig(abilities, f"{name}_input", "supported")]
    return _listed(
        entry["id"],
        entry.get("display_name"),
        kind="chat",
        context_limit=_limit(entry.get("max_input_tokens")),
        output_limit=_limit(entry.get("max_tokens")),
        input_modalities=["text", *inputs] if "image_input" in abilities else None,
        effort_levels=["none"] * (bool(efforts) and "disabled" in thinking) + efforts
        if "effort" in abilities
        else None,
        supported_parameters=[f"thinking.{name}" for name in thinking] if "thinking" in abilities else None,
        expires=_date(entry.get("retires_at")),
    )


def gemini(entry: Json) -> Listed | None:
    model = entry["name"].removeprefix("models/")
    methods = _words(entry.get("supportedGenerationMethods")) or ["generateContent"]
    kind = "chat" if "generateContent" in methods else "embedding" if "embedContent" in methods else None
    if kind is None or UNUSED.search(model):
        return None
    thinks = entry.get("thinking", False) if "inputTokenLimit" in entry and kind == "chat" else None
    return _listed(
        model,
        entry.get("displayName"),
        kind=kind,
        context_limit=_limit(entry.get("inputTokenLimit")),
        output_limit=_limit(entry.get("outputTokenLimit")) if kind == "chat" else None,
        supported_parameters=None if thinks is None else ["thinking"] if thinks else [],
        effort_levels=[] if thinks is False else None,
        default_sampling=_numbers(
            {"temperature": entry.get("temperature"), "top_p": entry.get("topP"), "top_k": entry.get("topK")}
        ),
    )


def ollama(entry: Json) -> Listed | None:
    """An entry of /api/tags, merged with what /api/show says of it."""
    model, abilities = entry["name"], _words(entry.get("capabilities"))
    kinds = {"decision": "decision", "decisions": "decision", "embedding": "embedding", "completion": "chat"}
    kind = next((kind for ability, kind in kinds.items() if ability in abilities), None)
    if abilities and kind is None:
        return None
    architecture = dig(entry, "model_info", "general.architecture")
    limits = dig(entry, "details", "context_length"), dig(entry, "model_info", f"{architecture}.context_length")
    facts: Json = {"kind": kind or _kind_by_name(model), "context_limit": _limit(*limits)}
    if kind == "chat":
        values = dig(entry, "thinking", "values")
        levels = _efforts(["none" if value is False else value for value in values]) if isinstance(values, list) else []
        facts["tools"] = "tools" in abilities
        facts["input_modalities"] = ["text", "image"] if "vision" in abilities else ["text"]
        facts["effort_levels"] = (levels or None) if "thinking" in abilities else []
    return _listed(model, None, **facts)


def lmstudio(entry: Json) -> Listed | None:
    kind = {"llm": "chat", "vlm": "chat", "embedding": "embedding"}.get(entry.get("type", "llm"))
    if kind is None:
        return None
    loaded = [dig(instance, "config", "context_length") for instance in entry.get("loaded_instances") or ()]
    vision = dig(entry, "capabilities", "vision")
    options = _words(dig(entry, "capabilities", "reasoning", "allowed_options"))
    return _listed(
        entry["key"],
        entry.get("display_name"),
        kind=kind,
        context_limit=_limit(*loaded, entry.get("max_context_length")),
        input_modalities=None if vision is None else ["text", "image"] if vision else ["text"],
        # LM Studio offers tools to every model, so one not trained for them is unknown and not refused.
        tools=True if dig(entry, "capabilities", "trained_for_tool_use") else None,
        effort_levels=_efforts(["none" if option == "off" else option for option in options]) or None,
    )


def typesafe(entry: Json) -> Listed | None:
    return _listed(entry["name"], None, kind="decision")


def _listed(model: Any, name: Any, **facts: Any) -> Listed:
    if not string(model).strip() or not model.isprintable():
        raise ValueError("no model id")
    known = {fact: value for fact, value in facts.items() if value is not None}
    return Listed(model, storable_json(name) if name and isinstance(name, str) else model, storable_json(known))


def _kind_by_name(model: str) -> str | None:
    if re.search("rerank", model, re.IGNORECASE):
        return "rerank"
    return "embedding" if re.search(r"embed|(^|/)(bge|gte|e5)-", model, re.IGNORECASE) else None


def _words(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _efforts(value: Any) -> list[str]:
    """From least to most, with any level that is new to us last. "on" is a switch and no level."""
    levels = dict.fromkeys(level for level in _words(value) if level != "on")
    return sorted(levels, key=lambda level: EFFORTS.index(level) if level in EFFORTS else len(EFFORTS))


def _supported(group: Any) -> list[str]:
    return [name for name in group if dig(group, name, "supported")] if isinstance(group, dict) else []


def _limit(*values: Any) -> int | None:
    return next(filter(None, map(count, values)), None)


def _numbers(values: Json) -> Json | None:
    return {k: v for k, v in values.items() if type(v) in (int, float) and math.isfinite(v)} or None


def _per_million(price: Any) -> float | None:
    try:
        return round(float(price) * 1e6, 6) if float(price) >= 0 else None  # a router's price varies, shown as -1
    except (TypeError, ValueError):
        return None


def _date(value: Any) -> str | None:
    try:
        return date.fromisoformat(value[:10]).isoformat()
    except (TypeError, ValueError, KeyError):
        return None

"""The providers and models that capsite ships knowledge of."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from models_app.wire.types import Json

ENDPOINT = re.compile(
    r"/(chat/completions|completions|responses|messages|embeddings|rerank|systemone|models(/[^/]+:\w+)?)$", re.I
)
OLLAMA_ENDPOINT = re.compile(r"^/api/(chat|generate|tags|embed)$")
LOCAL_HOST = re.compile(r"[^.]+|[0-9.]+|.*:.*|.+\.(local|lan|internal|localhost)")


@dataclass(frozen=True, slots=True)
class Preset:
    """presets.yaml explains the fields."""

    id: str
    name: str
    kind: str = "aggregator"
    dialect: str = "chat"
    base_url: str = ""
    needs_key: bool = True
    quirks: Json = field(default_factory=dict)
    listing: str = ""
    key_check: str = ""
    facts: Json = field(default_factory=dict)


def _load(name: str) -> Any:
    return yaml.load(Path(__file__).with_name(name).read_bytes(), yaml.CSafeLoader)


PRESETS = {preset_id: Preset(preset_id, **values) for preset_id, values in _load("presets.yaml").items()}
_CATALOG = _load("catalog.yaml")
CATALOG_DATE: str = _CATALOG["date"]


def catalog(preset_id: str) -> dict[str, Json]:
    return _CATALOG["models"].get(preset_id) or {}


def preset_of(preset_id: str) -> Preset:
    return PRESETS.get(preset_id, PRESETS["custom"])


def normalize_base_url(text: str, preset: Preset) -> str:
    """The base that every call's path is added to, from whatever form of it a person pasted."""
    text = text.strip().strip("\ufeff\u200b") or preset.base_url
    has_scheme = "://" in text
    url = urlsplit(text if has_scheme else f"//{text}")
    if not url.hostname or len(text) > 480 or not text.isprintable() or re.search(r"[ \\<>\"]", text) or url.port == 0:
        raise ValueError("not a URL")
    if url.netloc.endswith(":") or (has_scheme and url.scheme not in ("http", "https")):
        raise ValueError("not an http or https URL")
    if "@" in url.netloc:
        raise ValueError("credentials in the URL")
    if url.query not in ("", "alt=sse") or url.fragment:
        raise ValueError("a query in the URL")
    url.hostname.encode("idna")  # a doubled dot raises a ValueError here, and not in the middle of a call
    local = LOCAL_HOST.fullmatch(url.hostname) and url.port != 443
    scheme = url.scheme or ("http" if local or url.port == 80 else "https")
    pasted = OLLAMA_ENDPOINT.sub("", re.sub("/+", "/", url.path).rstrip("/"))
    if preset.listing == "ollama" and pasted == "/api":  # the base of its own API, as its manual gives it
        pasted = ""
    usual = urlsplit(preset.base_url).path if preset.base_url else "/v1"
    if not pasted or usual.startswith(f"{pasted}/"):
        path = usual
    else:  # an endpoint pasted whole shows where its base is, even at the root
        path = re.sub(r"(/v1)+$", "/v1", ENDPOINT.sub("", pasted))
    return f"{scheme}://{url.netloc.lower()}{path}"

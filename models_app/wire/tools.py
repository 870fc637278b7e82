"""Tool names and call ids that every provider accepts."""

import hashlib
import itertools
import json
import re
from collections.abc import Container
from dataclasses import replace

from .types import Part, ToolCall

PORTABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
DIGEST_ENDING = re.compile(r"_[0-9a-f]{10}$")


def legal_name(server: str, tool: str) -> str:
    """`server__tool` where that is legal and can be read only one way; otherwise its likeness and a digest."""
    name = f"{server}__{tool}" if server else tool
    readable_back = name.partition("__")[::2] == (server, tool) if server else "__" not in name
    if readable_back and PORTABLE_NAME.fullmatch(name) and not DIGEST_ENDING.search(name):
        return name
    if len(name) > 53 and server:  # the tool's own name tells a model more than its server's
        name = f"{server[: max(12, 51 - len(tool))]}__{tool}"
    likeness = re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_-]+", "_", name)
    return f"{likeness[:53]}_{_digest(server, tool)[:10]}"


def repair_calls(parts: list[Part], taken: set[str]) -> list[Part]:
    """One reply's parts without repeated calls, each call under an id that is its own and not in `taken`."""
    used = set(taken)
    seen = set()
    repaired = []
    for part in parts:
        if isinstance(part, ToolCall):
            if (identity := (part.id, part.name, part.arguments)) in seen:
                continue
            seen.add(identity)
            if not part.id.strip() or part.id in used:
                part = replace(part, id=fresh_id(f"{len(used)}", used))
            used.add(part.id)
        repaired.append(part)
    return repaired


def fresh_id(seed: str, taken: Container[str]) -> str:
    """Nine letters and digits, which is what the strictest provider (Mistral) wants."""
    candidates = (_digest(seed, str(attempt))[:9] for attempt in itertools.count())
    return next(candidate for candidate in candidates if candidate not in taken)


def _digest(*texts: str) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()

"""Reading the loose JSON that providers and models write."""

import json
import math
import re
from typing import Any

from .types import Json

# What walking JSON of the wrong shape raises.
WRONG_SHAPE = (TypeError, AttributeError, LookupError, ValueError, ArithmeticError, RecursionError)
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def string(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    raise TypeError("text expected")


def count(value: Any) -> int:
    """A number of tokens. A garbled one is not worth failing for."""
    return int(value) if type(value) in (int, float) and 0 < value < 2**31 else 0


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def storable(text: str) -> str:
    """Joins surrogate pairs, replaces lone halves and drops NUL: databases refuse them."""
    if not UNSTORABLE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "")


def storable_json(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {storable(key): storable_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("not a JSON number")
    return value


def json_text(value: Any) -> str:
    """Tool arguments as text, whether they came as text or as an object."""
    return string(value) if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def json_object(text: str) -> Json | None:
    """The object that `text` spells, or None if it is broken or something else."""
    try:
        value = storable_json(json.loads(text))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None

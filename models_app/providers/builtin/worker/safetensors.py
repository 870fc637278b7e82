"""Reads a .safetensors file: a length, a JSON index of that length, then the numbers."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
TYPES = {"F32": "<f4", "BF16": "<u2", "I64": "<i8"}  # NumPy has no bfloat16, so those come as their bits


def mapped(path: Path) -> dict[str, Array]:
    """The tensors by name. They take up memory only where they are read."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    index = json.loads(data[8:start].tobytes())
    index.pop("__metadata__", None)
    return {
        name: data[start:][slice(*entry["data_offsets"])].view(TYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in index.items()
    }

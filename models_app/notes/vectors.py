"""Store the vectors of passages, and compare a query with all of a user's vectors.

The vectors live in the database. Those of recently searched spaces are also cached in memory.
"""

import threading
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db import transaction
from django.db.models import F, Q

from models_app.models import EmbeddingSpace, Passage, Vector
from models_app.providers.targets import Target
from models_app.wire.errors import Code, ModelError

if TYPE_CHECKING:
    from numpy.typing import NDArray

CACHE_BYTES = 64 * 2**20  # Beyond this, the least recently searched spaces are dropped.
BLOCK = 1024


class Block(NamedTuple):
    """A group of cached vectors. They are cached in blocks so that no change copies them all."""

    ids: "NDArray[Any]"
    rows: "NDArray[Any]"
    lengths: "NDArray[Any]"


class CachedSpace(NamedTuple):
    """The vectors of one space, as they were at one revision."""

    revision: int
    blocks: list[Block]


_cache: dict[int, CachedSpace] = {}  # The keys are space IDs, with the most recently used last.
_lock = threading.Lock()


def identity(target: Target) -> str:
    """Return the name of the model's embedding space. The same model ID at another address may be another model."""
    return f"{target.route.ref} {target.endpoint.base_url}"


def space_of(user_id: int, target: Target) -> EmbeddingSpace | None:
    """Return the user's embedding space for this model, if there is one."""
    return EmbeddingSpace.objects.filter(user=user_id, model=identity(target)).first()


def check_size(space: EmbeddingSpace, vector: list[float]) -> None:
    """Raise a model error if the vector has another number of dimensions than the space."""
    if space.dimensions not in (None, len(vector)):
        raise ModelError(Code.BAD_REPLY, dimensions=str(len(vector)))


def _pack(vector: list[float] | None) -> bytes:
    """Quantize a vector to one byte a dimension. That takes a quarter of the memory, and moves a cosine by 0.001."""
    if vector is None:
        return b""
    import numpy as np

    values = np.array(vector, float)
    return bytes(np.rint(values / np.abs(values).max() * 127).astype(np.int8))


def store(space: EmbeddingSpace, vectors: dict[int, list[float] | None]) -> None:
    """Save vectors by passage ID. Skip passages that are no longer the user's, and all if the space is gone."""
    packed = {pk: _pack(vector) for pk, vector in vectors.items()}
    size = max(map(len, packed.values())) or space.dimensions
    with transaction.atomic():
        matching_space = EmbeddingSpace.objects.filter(Q(dimensions=None) | Q(dimensions=size), pk=space.pk)
        if matching_space.update(dimensions=size, revision=F("revision") + 1):
            existing = Passage.objects.filter(pk__in=packed, user=space.user_id).values_list("pk", flat=True)
            rows = [Vector(passage_id=pk, space=space, data=packed[pk]) for pk in existing]
            Vector.objects.bulk_create(rows, ignore_conflicts=True)


def _refresh(space: EmbeddingSpace, blocks: list[Block]) -> list[Block]:
    """Bring cached blocks up to date. Keep the well-filled ones that lost no vector, and read the rest again."""
    import numpy as np

    stored = np.fromiter(space.vectors.order_by("pk").values_list("pk", flat=True).iterator(), np.int64)
    blocks = [block for block in blocks if len(block.ids) > BLOCK // 2 and np.isin(block.ids, stored).all()]
    cached_ids = np.concatenate([block.ids for block in blocks]) if blocks else np.empty(0, np.int64)
    missing = stored[~np.isin(stored, cached_ids)]
    for start in range(0, len(missing), BLOCK):
        rows_read = Vector.objects.filter(pk__in=missing[start : start + BLOCK].tolist()).values_list(
            "pk", "space", "data"
        )
        if packed := {pk: data for pk, space_id, data in rows_read if data and space_id == space.pk}:
            rows = np.frombuffer(b"".join(packed.values()), np.int8).reshape(len(packed), -1)
            lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float32))
            blocks.append(Block(np.array(list(packed)), rows, lengths))
    return blocks


def _blocks(space: EmbeddingSpace) -> list[Block]:
    """Return the space's current vectors from the cache, and keep the cache within its size."""
    with _lock:
        cached = _cache.pop(space.pk, CachedSpace(-1, []))
        if cached.revision < space.revision:
            cached = CachedSpace(space.revision, _refresh(space, cached.blocks))
        _cache[space.pk] = cached
        size = sum(block.rows.nbytes for entry in _cache.values() for block in entry.blocks)
        for pk in list(_cache)[:-1]:
            if size > CACHE_BYTES:
                size -= sum(block.rows.nbytes for block in _cache.pop(pk).blocks)
        return cached.blocks


def nearness(
    space: EmbeddingSpace, vector: list[float], limit: int, also: list[int], among: list[int] | None = None
) -> dict[int, float]:
    """Score the `limit` passages nearest to the vector, and those in `also`. With `among`, only those passages count.

    Models differ in scale, so the cosines are rescaled: 1 is the nearest passage and 0 is the average.
    """
    import numpy as np

    if not (blocks := _blocks(space)):
        return {}
    query = (np.array(vector, float) / np.abs(vector).max()).astype(np.float32)
    # Unlike a matrix product, einsum widens the bytes a few at a time, and starts no threads.
    cosines = np.concatenate([np.einsum("ij,j->i", block.rows, query) / block.lengths for block in blocks])
    ids = np.concatenate([block.ids for block in blocks])
    if among is not None:
        allowed = np.isin(ids, among)
        if not allowed.any():
            return {}
        ids, cosines = ids[allowed], cosines[allowed]
    spread = cosines.max() - cosines.mean()
    scaled = (cosines - cosines.mean()) / spread if spread > 0 else np.ones_like(cosines)
    chosen = np.isin(ids, also)
    chosen[np.argpartition(-scaled, min(limit, len(ids)) - 1)[:limit]] = True
    return dict(zip(ids[chosen].tolist(), scaled[chosen].tolist(), strict=True))

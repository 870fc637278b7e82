"""Storing vectors, and comparing a query with all of a user's. The database is the truth; memory only mirrors it."""

import threading
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db import transaction
from django.db.models import F, Q

from models_app.models import Passage, Space, Vector
from models_app.providers.targets import Target
from models_app.wire.errors import Code, ModelError

if TYPE_CHECKING:
    from numpy.typing import NDArray

CACHE_BYTES = 64 * 2**20  # past this, only the space that was searched last stays
BLOCK = 1024


class Block(NamedTuple):
    """Vectors are mirrored in blocks, so that no change copies them all."""

    ids: "NDArray[Any]"
    rows: "NDArray[Any]"
    lengths: "NDArray[Any]"


class Mirror(NamedTuple):
    revision: int
    blocks: list[Block]


_mirrors: dict[int, Mirror] = {}  # by space, the last used last
_lock = threading.Lock()


def identity(target: Target) -> str:
    """The same name at another address may be another model."""
    return f"{target.route.ref} {target.endpoint.base_url}"


def space_of(user_id: int, target: Target) -> Space | None:
    return Space.objects.filter(user=user_id, model=identity(target)).first()


def check_size(space: Space, vector: list[float]) -> None:
    if space.dimensions not in (None, len(vector)):
        raise ModelError(Code.BAD_REPLY, dimensions=str(len(vector)))


def _pack(vector: list[float] | None) -> bytes:
    """A byte a dimension: a quarter of the memory, for an error of about 0.001 in a cosine."""
    if vector is None:
        return b""
    import numpy as np

    values = np.array(vector, float)
    return bytes(np.rint(values / np.abs(values).max() * 127).astype(np.int8))


def store(space: Space, vectors: dict[int, list[float] | None]) -> None:
    """Leaves out passages that have gone meanwhile, and everything if the space has."""
    packed = {pk: _pack(vector) for pk, vector in vectors.items()}
    size = max(map(len, packed.values())) or space.dimensions
    with transaction.atomic():
        same = Space.objects.filter(Q(dimensions=None) | Q(dimensions=size), pk=space.pk)
        if same.update(dimensions=size, revision=F("revision") + 1):
            alive = Passage.objects.filter(pk__in=packed).values_list("pk", flat=True)
            rows = [Vector(passage_id=pk, space=space, data=packed[pk]) for pk in alive]
            Vector.objects.bulk_create(rows, ignore_conflicts=True)


def _catch_up(space: Space, blocks: list[Block]) -> list[Block]:
    """Keeps the full blocks that are still whole, and reads the rest again."""
    import numpy as np

    stored = np.fromiter(space.vectors.order_by("pk").values_list("pk", flat=True).iterator(), np.int64)
    blocks = [block for block in blocks if len(block.ids) > BLOCK // 2 and np.isin(block.ids, stored).all()]
    missing = stored[~np.isin(stored, np.concatenate([stored[:0], *(block.ids for block in blocks)]))]
    for at in range(0, len(missing), BLOCK):
        read = Vector.objects.filter(pk__in=missing[at : at + BLOCK].tolist()).values_list("pk", "space", "data")
        if found := {pk: data for pk, space_id, data in read if data and space_id == space.pk}:
            rows = np.frombuffer(b"".join(found.values()), np.int8).reshape(len(found), -1)
            lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float32))
            blocks.append(Block(np.array(list(found)), rows, lengths))
    return blocks


def _blocks(space: Space) -> list[Block]:
    with _lock:
        mirror = _mirrors.pop(space.pk, Mirror(-1, []))
        if mirror.revision < space.revision:
            mirror = Mirror(space.revision, _catch_up(space, mirror.blocks))
        _mirrors[space.pk] = mirror
        size = sum(block.rows.nbytes for each in _mirrors.values() for block in each.blocks)
        for pk in list(_mirrors)[:-1]:
            if size > CACHE_BYTES:
                size -= sum(block.rows.nbytes for block in _mirrors.pop(pk).blocks)
        return mirror.blocks


def nearness(space: Space, vector: list[float], limit: int, also: list[int]) -> dict[int, float]:
    """The nearest passages, and those in `also`. Models differ in scale, so 1 is the nearest and 0 the average."""
    import numpy as np

    if not (blocks := _blocks(space)):
        return {}
    query = (np.array(vector, float) / np.abs(vector).max()).astype(np.float32)
    # Unlike a matrix product, einsum widens the bytes a few at a time, and starts no threads.
    cosines = np.concatenate([np.einsum("ij,j->i", block.rows, query) / block.lengths for block in blocks])
    ids = np.concatenate([block.ids for block in blocks])
    spread = cosines.max() - cosines.mean()
    scaled = (cosines - cosines.mean()) / spread if spread > 0 else np.ones_like(cosines)
    chosen = np.isin(ids, also)
    chosen[np.argpartition(-scaled, min(limit, len(ids)) - 1)[:limit]] = True
    return dict(zip(ids[chosen].tolist(), scaled[chosen].tolist(), strict=True))

"""Draws Mermaid diagrams as SVG, each in a short-lived child process."""

import asyncio
import sys
from contextlib import suppress
from hashlib import sha256
from subprocess import DEVNULL, PIPE
from weakref import WeakValueDictionary

from cachetools import LRUCache
from django.utils.translation import gettext_noop

from models_app.core.child_environment import environment

from . import diagram_worker

MAX_SOURCE_LENGTH = 20_000
MAX_CACHED_BYTES = 4 * 2**20
TIMEOUT_SECONDS = 15

INVALID = gettext_noop("This diagram could not be read, so its source is shown. Ask the model to correct it.")
TOO_LARGE = gettext_noop("This diagram is too large to draw, so its source is shown. Ask the model to split it.")
NOT_INSTALLED = gettext_noop(
    "This server has no diagram renderer, so the source is shown. "
    "An admin can install capsite[diagrams], where the platform allows it."
)
_ERRORS = {diagram_worker.INVALID: INVALID, diagram_worker.NOT_INSTALLED: NOT_INSTALLED}

_cache: LRUCache[bytes, bytes] = LRUCache(MAX_CACHED_BYTES, getsizeof=len)
_processes = asyncio.Semaphore(2)
# Each user draws one diagram at a time, so that nobody can take both processes.
_user_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


class DiagramError(Exception):
    """A diagram that was not drawn. Its text is the message for the reader, not yet translated."""


async def draw(user_id: int, source: str) -> str:
    """Return the SVG for Mermaid source. It is untrusted, so show it only as an image."""
    if len(source) > MAX_SOURCE_LENGTH:
        raise DiagramError(TOO_LARGE)
    data = source.encode(errors="replace")
    key = sha256(f"{user_id} ".encode() + data).digest()
    async with _user_locks.setdefault(user_id, asyncio.Lock()):
        if key not in _cache:
            async with _processes:
                _cache[key] = await _run_worker(data)
        return _cache[key].decode()


async def _run_worker(source: bytes) -> bytes:
    command = sys.executable, "-P", diagram_worker.__file__
    child = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment(""))
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            svg, _errors = await child.communicate(source)
    except TimeoutError:
        raise DiagramError(TOO_LARGE) from None
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        exit_code = await child.wait()
    if exit_code:
        raise DiagramError(_ERRORS.get(exit_code, TOO_LARGE))
    return svg

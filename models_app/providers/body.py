"""The JSON body of a request, sent in chunks so that attached files are never all in memory.

Each file is read when the upload reaches it, and encoded a chunk at a time. A request therefore holds one file at
most. Requests wait their turn when the files that they would hold come to more than MAX_BYTES_IN_FLIGHT.
"""

import asyncio
import secrets
from base64 import b64encode
from collections.abc import AsyncIterator

from pydantic_core import from_json, to_json

from models_app.wire.types import Base64File, JoinedText, Json, TextFile, escape_json

MAX_BYTES_IN_FLIGHT = 64 * 2**20  # This limit holds for each process.
CHUNK_BYTES = 3 * 2**16  # With a multiple of three, only a file's last chunk has base64 padding.

_bytes_in_flight = 0
_released = asyncio.Event()


class JsonBody:
    """A request body that yields the same bytes each time. Call `reserve` before sending it, and `release` after."""

    def __init__(self, value: Json) -> None:
        self._files: list[Base64File | TextFile] = []
        self._reserved = 0
        marker = secrets.token_hex(16)  # The marker is random, so that no message can contain it.

        def mark(placeholder: Base64File | TextFile | JoinedText) -> str:
            if isinstance(placeholder, JoinedText):
                return "".join(piece if isinstance(piece, str) else mark(piece) for piece in placeholder.pieces)
            self._files.append(placeholder)
            return placeholder.prefix + marker if isinstance(placeholder, Base64File) else marker

        data = to_json(value, fallback=mark)  # This is five times as fast as json.dumps.
        if b"NaN" in data or b"Infinity" in data:
            from_json(data, allow_inf_nan=False)  # As numbers these are not JSON, so this raises ValueError.
        self._around_files = data.split(marker.encode(), len(self._files))
        self.size = sum(map(len, self._around_files)) + sum(file.encoded_size for file in self._files)

    async def reserve(self) -> None:
        """Wait until there is room for the largest file. Waiting before connecting keeps no provider waiting."""
        global _bytes_in_flight
        if self._reserved or not self._files:
            return
        needed = min(max(file.size for file in self._files), MAX_BYTES_IN_FLIGHT)
        while _bytes_in_flight + needed > MAX_BYTES_IN_FLIGHT:
            await _released.wait()
        _bytes_in_flight += needed
        self._reserved = needed

    def release(self) -> None:
        """Give the room back, and wake the requests that wait for it."""
        global _bytes_in_flight
        if self._reserved:
            _bytes_in_flight -= self._reserved
            self._reserved = 0
            _released.set()
            _released.clear()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        await self.reserve()  # If the body is sent again on a reopened connection, it has been released.
        for text, file in zip(self._around_files, [*self._files, None], strict=True):
            for start in range(0, len(text), CHUNK_BYTES):
                yield text[start : start + CHUNK_BYTES]
            if file:
                async for chunk in _encoded_chunks(file):
                    yield chunk
        self.release()  # The model may think for minutes, and no file is held meanwhile.


async def _encoded_chunks(file: Base64File | TextFile) -> AsyncIterator[bytes]:
    encode = b64encode if isinstance(file, Base64File) else escape_json
    data = await file.read()
    for start in range(0, len(data), CHUNK_BYTES):
        yield encode(data[start : start + CHUNK_BYTES])
        await asyncio.sleep(0)  # Writing to a fast connection would never yield to other streams.

"""The beat on which answers are read and passed on.

Waking for a socket costs more than the words on it do. So all streams of a process move together, and a busy process
lets words gather in the kernel between beats.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable
from typing import Any

QUICKEST_SECONDS, SLOWEST_SECONDS = 0.05, 0.2
SECONDS_PER_STREAM = 0.004
BUSY = 10  # streams
SMALL_BYTES = 4096

_streams = 0


async def next_beat() -> None:
    # In whole steps, so that streams keep one beat while their number changes.
    steps = min(max(_streams * SECONDS_PER_STREAM, QUICKEST_SECONDS), SLOWEST_SECONDS) / QUICKEST_SECONDS
    period = round(steps) * QUICKEST_SECONDS
    await asyncio.sleep(period - time.monotonic() % period)


async def chunks(response: Any, spoke: Callable[[], object]) -> AsyncGenerator[bytes, None]:
    """The body of an httpx response. Nothing is held back until the model `spoke` its first word."""
    global _streams
    _streams += 1
    underneath = response.stream._stream._aiohttp_response  # httpx has no public way to the socket
    try:
        async for chunk in response.aiter_bytes():
            yield chunk
            socket = underneath.connection and underneath.connection.transport
            if _streams >= BUSY and socket and len(chunk) < SMALL_BYTES and spoke():
                socket.pause_reading()
                await next_beat()
                if not socket.is_closing():
                    socket.resume_reading()
    finally:
        _streams -= 1

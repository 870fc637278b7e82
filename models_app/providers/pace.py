"""The beat on which answers are read and passed on.

Waking for a socket costs more than the words on it do. So all streams of a process move together, and a busy process
lets words gather in the kernel between beats, on connections without TLS.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aiohttp import ClientResponse

STEP_SECONDS, MOST_STEPS = 0.05, 10
STREAMS_PER_STEP = 15
SMALL_BYTES = 4096
TIMER_SECONDS = 0.002  # a timer can be this early

_streams = 0


def next_beat(fewest_steps: int = 1) -> float:
    """By time.monotonic. Beats are whole steps apart, so that streams keep together while their number changes."""
    period = STEP_SECONDS * min(max(1 + _streams // STREAMS_PER_STEP, fewest_steps), MOST_STEPS)
    return (time.monotonic() // period + 1) * period


def seconds_until(beat: float) -> float:
    return beat + TIMER_SECONDS - time.monotonic()


async def chunks(response: "ClientResponse", spoke: Callable[[], object]) -> AsyncGenerator[bytes, None]:
    """The body of a response. Nothing is held back until the model `spoke` its first word."""
    global _streams
    socket = response.connection and response.connection.transport
    if socket and socket.get_extra_info("ssl_object"):
        socket = None  # pausing TLS saves no waking, and what it holds back is lost if the provider hangs up
    _streams += 1
    try:
        while chunk := await response.content.readany():
            yield chunk
            if _streams >= STREAMS_PER_STEP and socket and response.connection and len(chunk) < SMALL_BYTES and spoke():
                socket.pause_reading()
                asyncio.get_running_loop().call_later(seconds_until(next_beat()), _resume, socket)
    finally:
        _streams -= 1


def _resume(socket: asyncio.Transport) -> None:
    if not socket.is_closing():
        socket.resume_reading()

"""The beat on which answers are read and passed on.

Waking for a socket costs more than the words on it do. So all streams of a process move together, and in a long
answer or a busy process, words gather in the kernel between beats.
"""

import asyncio
import platform
import re
import socket
import sys
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aiohttp import ClientResponse

STEP_SECONDS, MOST_STEPS = 0.05, 10
STREAMS_PER_STEP = 15
QUICK_READS = 100  # a short answer ends with no wait for a beat
GATHERED_BYTES = 16384  # this much is read without waiting for the beat
# Other kernels may not wake a reader when its mark is lowered.
CAN_GATHER = sys.platform == "linux" and [*map(int, re.findall(r"\d+", platform.release())[:2])] >= [4, 18]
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
    sock = _borrow_socket(response)
    _streams, reads = _streams + 1, 0
    try:
        while chunk := await response.content.readany():
            yield chunk
            reads += 1
            wanted = _streams >= STREAMS_PER_STEP or reads > QUICK_READS
            if wanted and sock and response.connection and response.connection.transport and spoke():
                _wake_at(sock, GATHERED_BYTES)
                asyncio.get_running_loop().call_later(seconds_until(next_beat(2)), _wake_at, sock, 1)
    finally:
        _streams -= 1
        if sock:
            _wake_at(sock, 1)  # at once, as the connection may be used again
            sock.detach()


def _borrow_socket(response: "ClientResponse") -> socket.socket | None:
    """The transport's own wrapper is slow."""
    if CAN_GATHER and response.connection and (transport := response.connection.transport):
        with suppress(OSError, AttributeError, ValueError):  # the provider has hung up already
            return socket.socket(fileno=transport.get_extra_info("socket").fileno())
    return None


def _wake_at(sock: socket.socket, size: int) -> None:
    """A hang-up always wakes. Pausing the transport instead would lose words under TLS, and save nothing there."""
    with suppress(OSError):  # closed meanwhile
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, size)

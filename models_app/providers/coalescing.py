"""Coalescing the reads of providers' sockets, so that one wake-up collects many tokens.

Waking for a socket costs more than decoding the token on it. Once an answer is under way, tokens therefore wait in the
kernel until the next tick: a moment that all streams of the process share, and on which pages are updated too.

Without this, reading 50 streams of 50 tokens a second costs about four times the CPU.
`python -m tests.bench.coalescing` measures that.
"""

import asyncio
import platform
import re
import socket
import struct
import sys
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .receipts import Receipt
    from .transport import Response

STEP_SECONDS = 0.05
MAX_STEPS = 10
STREAMS_PER_STEP = 15
# Later batches come half as often. The text is well ahead of the reader by then, and each costs the browser a frame.
QUICK_BATCHES = 40
QUICK_READS = 3  # A reply that comes almost at once, as many tool calls do, ends without waiting for a tick.
LOW_WATER_BYTES = 16384  # This much is read without waiting for the tick.
# Other kernels may not wake a reader when its mark is lowered.
CAN_COALESCE = sys.platform == "linux" and [*map(int, re.findall(r"\d+", platform.release())[:2])] >= [4, 18]
TIMER_SECONDS = 0.002  # A timer can fire this much too early.
LAST_DATA_RECV = struct.Struct("52x I")  # This field of Linux's tcp_info has the milliseconds since data last arrived.

_streams = 0


def next_tick(batches: int) -> float:
    """Return the time.monotonic time of a stream's next tick. `batches` is how many it has sent so far.

    Ticks are whole steps apart, so streams keep together under any load.
    """
    steps = max(1 + _streams // STREAMS_PER_STEP, 1 if batches < QUICK_BATCHES else 2)
    period = STEP_SECONDS * min(steps, MAX_STEPS)
    return (time.monotonic() // period + 1) * period


def seconds_until(tick: float) -> float:
    return tick + TIMER_SECONDS - time.monotonic()


async def chunks(response: "Response", receipt: "Receipt") -> AsyncGenerator[bytes, None]:
    """Yield the body of a response. Nothing is held back until the receipt says that the first word is out.

    The receipt is told when the end arrived, so that the wait for a tick does not count as the model's time.
    """
    global _streams
    sock = _raw_socket(response.transport)
    _streams += 1
    reads = 0
    held_since = None
    try:
        async for chunk in response.chunks():
            yield chunk
            reads += 1
            should_coalesce = _streams >= STREAMS_PER_STEP or reads > QUICK_READS
            if should_coalesce and sock and response.transport and receipt.first_token_at:
                held_since = time.monotonic()
                _set_low_water(sock, LOW_WATER_BYTES)
                asyncio.get_running_loop().call_later(seconds_until(next_tick(reads)), _set_low_water, sock, 1)
    finally:
        _streams -= 1
        if sock:
            if held_since:
                receipt.last_byte_at = max(held_since, _last_arrival(sock))
            _set_low_water(sock, 1)  # Reset the mark at once, because the connection may be used again.
            sock.detach()


def _raw_socket(transport: asyncio.Transport | None) -> socket.socket | None:
    """Return the transport's raw socket. asyncio's wrapper is too slow to call on every read."""
    if CAN_COALESCE and transport:
        with suppress(OSError, AttributeError, ValueError):  # The provider may have hung up already.
            return socket.socket(fileno=transport.get_extra_info("socket").fileno())
    return None


def _last_arrival(sock: socket.socket) -> float:
    """Return the time.monotonic time at which the kernel last received data for the socket."""
    milliseconds = 0
    with suppress(OSError):  # If the provider has hung up, that woke the reader at once.
        [milliseconds] = LAST_DATA_RECV.unpack(sock.getsockopt(socket.SOL_TCP, socket.TCP_INFO, LAST_DATA_RECV.size))
    return time.monotonic() - milliseconds / 1000


def _set_low_water(sock: socket.socket, size: int) -> None:
    """Have the kernel wake the reader only once `size` bytes have arrived, or the provider has hung up.

    Pausing the transport instead would lose words under TLS, and save nothing there.
    """
    with suppress(OSError):  # The socket may have been closed meanwhile.
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, size)

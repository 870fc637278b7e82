"""Publish and subscribe. Most events carry only a name: "this changed, read it again"."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Listener = Callable[[str, Any], None]

EVERYONE = "everyone"
THIS_PROCESS = "process"

_listeners: dict[str, tuple[Listener, ...]] = {}
_lock = threading.Lock()


def user(user_id: int) -> str:
    return f"user:{user_id}"


def conversation(conversation_id: object) -> str:
    return f"conversation:{conversation_id}"


def publish(topic: str, name: str, data: Any = None) -> None:
    """Calls the topic's listeners now, on this thread. `data` is JSON."""
    for listener in _listeners.get(topic, ()):
        listener(name, data)


def subscribe(topic: str, listener: Listener) -> None:
    with _lock:
        _listeners[topic] = (*_listeners.get(topic, ()), listener)


def unsubscribe(topic: str, listener: Listener) -> None:
    with _lock:
        if rest := tuple(other for other in _listeners[topic] if other != listener):
            _listeners[topic] = rest
        else:
            del _listeners[topic]


class Mailbox:
    """The names of the events since the last look. Repeats merge, so a slow reader costs nothing."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.names: set[str] = set()
        self.filled = asyncio.Event()

    def put(self, name: str, data: Any = None) -> None:
        if name not in self.names:
            self.loop.call_soon_threadsafe(self._add, name)

    def _add(self, name: str) -> None:
        self.names.add(name)
        self.filled.set()

    async def take(self, patience: float | None = None) -> set[str]:
        """Waits for news. Empty when `patience` seconds pass without any."""
        if not self.names:
            timer = None if patience is None else self.loop.call_later(patience, self.filled.set)
            await self.filled.wait()
            if timer:
                timer.cancel()
        self.filled.clear()
        names, self.names = self.names, set()
        return names


@contextmanager
def mailbox(*topics: str) -> Iterator[Mailbox]:
    box = Mailbox()
    for topic in topics:
        subscribe(topic, box.put)
    try:
        yield box
    finally:
        for topic in topics:
            unsubscribe(topic, box.put)

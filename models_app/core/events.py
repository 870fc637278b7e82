"""Publish and subscribe, within a process and, through Redis, between processes.

An event is sent to a topic, such as one user or one conversation. Most events carry no data: they say that something
has changed, and the listener reads it again. Standing subscriptions are made in `apps.py`.
"""

import asyncio
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any


class Event(StrEnum):
    """Every event that capsite sends."""

    # Pages and the API's stream receive these values in their `changed` events, so the values must stay as they are.
    CONVERSATIONS = "conversations"  # The user's list of conversations has changed.
    COMPOSER = "composer"  # A conversation's attachments, queued prompt or settings have changed.
    MODELS = "models"  # A provider, a model or the user's choice of model has changed.
    HEALTH = "health"  # One of the user's slots, or the health of a model, has changed.
    DOWNLOAD = "download"  # The state of a built-in model's download has changed.
    PROBE = "probe"  # A probe has started, made progress or ended.
    TOOLS = "tools"  # A tool server, or a conversation's choice of tools, has changed.
    CARDS = "cards"  # One of the user's approval cards, or a conversation's access mode, has changed.
    RUNS = "runs"  # One of the user's outside agent runs has changed.
    NOTES = "notes"  # One of the user's notes has changed.
    INDEXING = "indexing"  # The indexing of the user's notes has made progress or ended.
    IMPORT = "import"  # One of the user's imports has made progress or ended.
    MISSED = "missed"  # Events from other processes may have been lost, so everything must be read again.
    PING = "ping"  # Nothing has happened for a while. This keeps an idle stream open.

    # These pass between a running turn and those who follow it, on the conversation's topic.
    TURN_STARTED = "turn-started"  # The conversation has a new live answer.
    THREAD = "thread"  # The conversation's messages have changed.
    DELTA = "delta"  # The live answer has more text.
    STOP = "stop"  # Stop the turn. The data is the answer's ID, or None for whichever is running.
    WATCH = "watch"  # Another process asks for a mirror of the live answer. The data is that process's topic.

    # These go to a process that mirrors a live answer, on that process's topic.
    MIRROR_START = "mirror-start"  # The data is the whole live answer so far.
    MIRROR_EDIT = "mirror-edit"  # The data is one numbered edit to repeat on the mirror.
    MIRROR_END = "mirror-end"  # The answer has ended, so its mirror can be dropped.

    # These concern sessions with tool servers, and signing in to them.
    TOOL_SESSIONS_MOVED = "tool-sessions-moved"  # Another process has opened a conversation's tool servers.
    SIGN_IN_CALLBACK = "sign-in-callback"  # The person is back from signing in. The data has the code and the state.
    SIGN_IN_ENDED = "sign-in-ended"  # The exchange is over. The data is the cause, in case it has failed.

    # These keep the circuit breakers of all processes in agreement.
    BREAKER_FAILURE = "breaker-failure"  # A model call has failed. The data has the key, the error and the time.
    BREAKER_RESET = "breaker-reset"  # A model's failures are to be forgotten. The data has the key and the time.
    BREAKER_STATE_WANTED = "breaker-state-wanted"  # A server asks the others for their breakers' state.
    BREAKER_STATE = "breaker-state"  # The data is one server's whole breaker state.

    # These wake one task inside the server.
    CARD_CHANGED = "card-changed"  # The approval card that the topic names has changed.
    HOOK_NEEDS_PERSON = "hook-needs-person"  # The gate has left an outside agent's call for the person to decide.
    HOOK_DONE = "hook-done"  # The card for an outside agent's call has closed.
    CREDENTIALS_CHANGED = "credentials-changed"  # A token or a sign-in may have ended.
    SETTINGS_CHANGED = "settings-changed"  # The site's settings, a group or a person's rules have changed.
    # A person's budget has run out. This comes once, in one process, with a `budgets.BudgetSpent`.
    BUDGET_SPENT = "budget-spent"
    INDEX_WANTED = "index-wanted"  # A user's notes may need embedding. The data is the user's ID.
    ALERT_QUEUED = "alert-queued"  # An alert is waiting to be sent.
    SHUTDOWN = "shutdown"  # This process is stopping, so its open streams must end.


Listener = Callable[[Event, Any], None]

# These are the fixed topics. `user` and `conversation` below name the others.
EVERYONE = "everyone"
THIS_PROCESS = f"process:{uuid.uuid4().hex}"  # An event for a process's topic goes to that process alone.
STREAMS = "streams"  # The open event streams of this process listen here.
CREDENTIALS = "credentials"
SETTINGS = "settings"
BUDGETS = "budgets"

# While Redis is in use, redis_relay.py sets this to the function that sends an event to the other processes.
forward: Callable[[str, Event, Any], None] | None = None

_listeners: dict[str, tuple[Listener, ...]] = {}
_last_delivered: dict[str, dict[Event, float]] = {}
_mailboxes: set["Mailbox"] = set()
_lock = threading.Lock()


def user(user_id: int) -> str:
    """Return the topic that all of a user's tabs and streams listen to."""
    return f"user:{user_id}"


def conversation(conversation_id: object) -> str:
    """Return a conversation's topic."""
    return f"conversation:{conversation_id}"


def publish(topic: str, event: Event, data: Any = None) -> None:
    """Send an event to the topic's listeners in every process. `data` must be JSON-serializable."""
    if forward:
        forward(topic, event, data)
    deliver(topic, event, data)


def deliver(topic: str, event: Event, data: Any = None) -> None:
    """Call the topic's listeners in this process only, at once and on this thread."""
    if topic == EVERYONE or topic.startswith("user:"):
        _last_delivered.setdefault(topic, {})[event] = time.time()
    for listener in _listeners.get(topic, ()):
        listener(event, data)


def deliver_missed() -> None:
    """Tell this process, and every mailbox in it, that events may have been lost."""
    deliver(THIS_PROCESS, Event.MISSED)
    for box in _mailboxes:
        box.put(Event.MISSED)


def delivered_since(moment: float, user_id: int) -> set[Event]:
    """Return a user's events since a moment. They cover the gap between rendering a page and opening its stream."""
    recent: set[Event] = set()
    for topic in (EVERYONE, user(user_id)):
        times = _last_delivered.get(topic, {}).copy()
        recent.update(event for event, delivered_at in times.items() if delivered_at >= moment)
    return recent


def listener_count(topic: str) -> int:
    """Return how many listeners the topic has in this process."""
    return len(_listeners.get(topic, ()))


def subscribe(topic: str, listener: Listener) -> None:
    """Call `listener(event, data)` for each of the topic's events, on whichever thread delivers it."""
    with _lock:
        _listeners[topic] = (*_listeners.get(topic, ()), listener)


def unsubscribe(topic: str, listener: Listener) -> None:
    with _lock:
        if remaining := tuple(other for other in _listeners[topic] if other != listener):
            _listeners[topic] = remaining
        else:
            del _listeners[topic]


@contextmanager
def subscription(topic: str, listener: Listener) -> Iterator[None]:
    """Subscribe the listener while the block runs."""
    subscribe(topic, listener)
    try:
        yield
    finally:
        unsubscribe(topic, listener)


class Mailbox:
    """Collects events, without their data, for a task to wait on. Repeats merge, so a slow reader costs nothing."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.loop_thread = threading.get_ident()
        self.unread: set[Event] = set()
        self.wake_up = asyncio.Event()
        self.timer: asyncio.TimerHandle | None = None

    def put(self, event: Event, data: Any = None) -> None:
        """Add an event, from any thread."""
        if threading.get_ident() == self.loop_thread:
            self._add(event)
        elif event not in self.unread:
            self.loop.call_soon_threadsafe(self._add, event)

    async def take(self, seconds: float | None = None) -> set[Event]:
        """Wait for events, for `seconds` at most, and return them.

        A running timer is reused, because creating one per wait is costly. So a wait may end early, with no events.
        """
        if not self.unread and seconds != 0:
            if seconds and not self.timer:
                self.timer = self.loop.call_later(seconds, self._on_timeout)
            await self.wake_up.wait()
        self.wake_up.clear()
        taken = self.unread
        self.unread = set()
        return taken

    def _add(self, event: Event) -> None:
        self.unread.add(event)
        self.wake_up.set()

    def _on_timeout(self) -> None:
        self.timer = None
        self.wake_up.set()


@contextmanager
def mailbox(*topics: str) -> Iterator[Mailbox]:
    """Collect the topics' events in a mailbox while the block runs."""
    box = Mailbox()
    _mailboxes.add(box)
    for topic in topics:
        subscribe(topic, box.put)
    try:
        yield box
    finally:
        _mailboxes.discard(box)
        if box.timer:
            box.timer.cancel()
        for topic in topics:
            unsubscribe(topic, box.put)

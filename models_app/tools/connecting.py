"""Take a person through signing in to a tool server.

The SDK runs the whole OAuth exchange as one coroutine, which waits while the person is away. They may come back to
another process, so the callback and its outcome travel as events.
"""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib import import_module
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.utils.translation import gettext as _

from models_app.core import background, events, rate_limits
from models_app.core.events import Event
from models_app.core.refusal import Refusal
from models_app.models import Conversation, ToolServer, ToolSignIn

from . import sign_ins
from .servers import CONNECT_SECONDS, Connection, Unreachable

SIGN_IN_SECONDS = 10 * 60


def _topic(user_id: int, server: ToolServer) -> str:
    return f"tool-sign-in:{user_id}:{server.pk}"


@contextmanager
def _expected(topic: str, wanted: Event) -> Iterator["asyncio.Future[Any]"]:
    """Yield a future that gets the data of the topic's next such event."""
    loop = asyncio.get_running_loop()
    future = loop.create_future()

    def settle(data: Any) -> None:
        if not future.done():
            future.set_result(data)

    def listener(event: Event, data: Any) -> None:
        if event == wanted:
            loop.call_soon_threadsafe(settle, data)

    with events.subscription(topic, listener):
        yield future


def _failed(server: ToolServer, cause: str) -> Refusal:
    message = _("Could not sign in to “%(server)s”. Try again, or ask an admin. (%(cause)s)")
    return Refusal("tool-sign-in-failed", message % {"server": server.name, "cause": cause}, 409)


class Attempt:
    """One attempt to sign in, from the first request to the stored tokens."""

    def __init__(self, user_id: int, server: ToolServer, redirect_uri: str) -> None:
        self.user_id = user_id
        self.server = server
        self.redirect_uri = redirect_uri
        self.topic = _topic(user_id, server)
        self.url = ""  # This is the page at which the person signs in.
        self.failure = "the server did not ask for a sign-in"
        self.responded = asyncio.Event()  # This is set once there is a URL, or there will be none.

    async def start(self) -> None:
        """Start the exchange, and wait until the server has named its sign-in page or failed."""
        events.publish(self.topic, Event.STOP)  # A person has one attempt at a time with each server.
        background.spawn(self.run())
        await self.responded.wait()

    async def run(self) -> None:
        """Run the exchange until it ends, takes too long, or a later attempt replaces it."""
        with _expected(self.topic, Event.STOP) as replaced:
            exchange = asyncio.create_task(self.exchange())
            either = [exchange, replaced]
            try:
                await asyncio.wait(either, timeout=CONNECT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                if self.url:
                    await asyncio.wait(either, timeout=SIGN_IN_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                if not exchange.done():
                    self.failure = "replaced by a later attempt" if replaced.done() else f"> {CONNECT_SECONDS} s"
            finally:
                exchange.cancel()
                self.responded.set()

    async def exchange(self) -> None:
        """Open a session with the SDK's OAuth client, which signs in when the server first refuses it."""
        oauth = await asyncio.to_thread(import_module, ".mcp_oauth", __package__)
        connection = Connection(self.server, self.user_id)
        with closing(connection), _expected(self.topic, Event.SIGN_IN_CALLBACK) as callback:
            storage = oauth.Storage(self.user_id, self.server)
            auth = await oauth.new_sign_in(
                storage, self.redirect_uri, connection.secrets, self.on_redirect, lambda: callback
            )
            try:
                await connection.open(auth, seconds=SIGN_IN_SECONDS)
            except Unreachable as error:
                self.failure = error.cause
        events.publish(self.topic, Event.SIGN_IN_ENDED, self.failure)

    async def on_redirect(self, url: str) -> None:
        """Note the sign-in page, and the state by which the person's return is recognized."""
        if urlsplit(url).scheme not in ("http", "https"):
            raise ValueError("the sign-in page is not a web address")
        state = parse_qs(url.rpartition("?")[2])["state"][-1]
        await background.in_thread(lambda: sign_ins.of(self.user_id, self.server).update(state=state))
        self.url = url
        self.responded.set()


def begin(conversation: Conversation, name: str, redirect_uri: str) -> str:
    """Begin a sign-in that replaces any earlier one, and return the URL to open in the person's browser."""
    user_id = conversation.user_id
    server = next((server for server in ToolServer.open_to(user_id) if server.name == name and server.oauth), None)
    if server is None:
        raise Refusal("not-found", _("There is no such tool server, or you may not use it. Ask an admin."), 404)
    if not sign_ins.is_needed(user_id, server):
        raise Refusal("already-connected", _("You are already connected to “%(server)s”.") % {"server": name}, 409)
    rate_limits.count(user_id, "tool-sign-ins")
    fresh = {"identity": server.identity, "sealed_client": "", "sealed_tokens": "", "state": ""}
    ToolSignIn.objects.update_or_create(user_id=user_id, server=server, defaults=fresh | {"conversation": conversation})
    attempt = Attempt(user_id, server, redirect_uri)
    background.wait(attempt.start())
    if not attempt.url:
        raise _failed(server, attempt.failure)
    return attempt.url


def claim(user_id: int, state: str) -> ToolSignIn:
    """Return the user's own pending sign-in with this state, once only."""
    pending = ToolSignIn.objects.filter(user=user_id, state=state).exclude(state="")
    sign_in = pending.select_related("server").first() if state.isprintable() else None
    if sign_in is None or not pending.update(state=""):
        message = _("This sign-in is over, or was not started by you. Press Connect under Tools to start again.")
        raise Refusal("not-found", message, 404)
    return sign_in


def finish(sign_in: ToolSignIn, query: Mapping[str, str]) -> None:
    """Pass the authorization server's answer to the waiting attempt, and refuse unless that ends in tokens."""
    server = sign_in.server
    topic = _topic(sign_in.user_id, server)
    if not query.get("code"):
        events.publish(topic, Event.STOP)
        raise _failed(server, query.get("error", "no code")[:100])
    answer = {name: query[name] for name in ("code", "state", "iss") if name in query}
    cause = background.wait(_hand_over(topic, answer))
    if sign_ins.is_needed(sign_in.user_id, server):
        raise _failed(server, cause)
    sign_ins.announce(sign_in.user_id)


async def _hand_over(topic: str, answer: dict[str, str]) -> str:
    """Send the callback to its attempt. Return what would explain the outcome, should there be no tokens."""
    if not events.forward and not events.listener_count(topic):
        return "the attempt has expired"
    with _expected(topic, Event.SIGN_IN_ENDED) as ended:
        events.publish(topic, Event.SIGN_IN_CALLBACK, answer)
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                return str(await ended)
        except TimeoutError:
            return f"> {CONNECT_SECONDS} s"

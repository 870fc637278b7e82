"""List and call the tools of one server, for one turn."""

import asyncio
import json
import math
import time
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING
from uuid import UUID

from django.utils.translation import gettext_noop

from models_app.core import background, encryption
from models_app.gate.call import Origin
from models_app.models import ToolServer
from models_app.providers import keys
from models_app.wire import types as wire
from models_app.wire.tools import legal_name
from models_app.wire.values import storable

from . import sessions, sign_ins
from .sessions import KeptSession
from .tool import Action, Output, Tool, ToolError

if TYPE_CHECKING:
    import aiohttp

CONNECT_SECONDS = 30
FRESH_SECONDS = 5  # A remote session that has answered a call of this turn so recently is not checked again.
RECOVERY_SECONDS = 3  # After a call is cut off, a server that stays silent for this long is ended.
MAX_CAUSE_LENGTH = 600
MIN_SECRET_LENGTH = 12

TOOL_FAILED = gettext_noop("The tool reported an error.")
SERVER_FAILED = gettext_noop("The tool server failed during the call. The call may or may not have taken effect.")
SERVER_UNREACHABLE = gettext_noop("The tool server could not be reached, so the call did not run.")
SERVER_WITHDRAWN = gettext_noop("An admin has changed or withdrawn this tool server, so the call did not run.")
SIGN_IN_ENDED = gettext_noop("Your sign-in to this tool server has ended, so the call did not run.")


class Unreachable(Exception):
    """A tool server could not be started or reached."""

    code = "tool-server-unreachable"

    def __init__(self, server: str, cause: str) -> None:
        self.server = server
        self.cause = cause

    def dump(self) -> dict[str, str]:
        """Return the error in the form that a message stores."""
        return {"code": self.code, "server": self.server, "cause": self.cause}


class SignInNeeded(Unreachable):
    """A tool server no longer accepts the person's sign-in."""

    code = "tool-sign-in-needed"


def secrets_of(server: ToolServer) -> dict[str, str]:
    """Decrypt the server's secrets. The result is empty if it has none, or they cannot be read."""
    return dict(json.loads(encryption.unseal(server.sealed_secrets) or "{}"))


class Connection:
    """One turn's use of a tool server, through its conversation's session.

    A session that has broken, hung or ended is replaced before the next call is sent. No call is ever sent twice.
    """

    def __init__(self, server: ToolServer, user_id: int, conversation_id: UUID | None = None) -> None:
        self.server = server
        self.user_id = user_id
        self.conversation_id = conversation_id
        self.secrets = secrets_of(server)
        self.tokens: set[str] = set()  # These are the person's OAuth tokens, which are hidden like the secrets.
        self.is_withdrawn = False
        self.last_opened: KeptSession | None = None
        self.answered_at = -math.inf  # This is when the previous call got its answer, unless it failed.
        self.lock = asyncio.Lock()

    async def acquire(self) -> KeptSession:
        """Return a working session, which the caller must release, or raise `Unreachable`."""
        async with self.lock:
            # Checking a remote session costs a request, and asking a process costs little.
            is_fresh = not self.server.command and time.monotonic() - self.answered_at < FRESH_SECONDS
            if kept := sessions.find(self.conversation_id, self.server):
                kept.requests += 1
                try:
                    if kept.requests == 1 and not is_fresh:  # A server that is busy with a call might not answer.
                        await kept.session.check(CONNECT_SECONDS)
                except asyncio.CancelledError:
                    kept.release()
                    raise
                if not kept.session.closed:
                    return kept
                kept.release()
            if not self.server.oauth:
                return await self.open(None, CONNECT_SECONDS)
            oauth = await asyncio.to_thread(import_module, ".mcp_oauth", __package__)
            try:
                return await self.open(oauth.stored_sign_in(self.user_id, self.server), CONNECT_SECONDS)
            except Unreachable:
                if await background.in_thread(partial(sign_ins.is_needed, self.user_id, self.server)):
                    raise SignInNeeded(self.server.name, "") from None
                raise

    async def open(self, auth: "aiohttp.ClientMiddlewareType | None", seconds: float) -> KeptSession:
        """Open a new session, or raise `Unreachable`."""
        if self.server.sealed_secrets and not self.secrets:
            raise Unreachable(self.server.name, "secrets sealed under another site secret")
        module = await asyncio.to_thread(import_module, ".mcp_session", __package__)
        build = partial(module.Session, self.server, self.secrets, auth)
        try:
            kept = await sessions.start(build, self.server, self.user_id, self.conversation_id)
        except sessions.AllBusy as error:
            raise Unreachable(self.server.name, str(error)) from None
        self.last_opened = kept
        session = kept.session
        try:
            async with asyncio.timeout(seconds):
                await session.ready.wait()
        except TimeoutError:
            session.failure = session.describe(TimeoutError(f"> {seconds} s"))
        finally:
            if not session.ready.is_set():
                session.close()
        if session.closed:
            await self.read_tokens()
            raise Unreachable(self.server.name, self.cause(session.failure))
        return kept

    def close(self) -> None:
        """Close the session of a connection that has no conversation. Its process ends in the background."""
        if self.last_opened:
            self.last_opened.session.close()

    async def tools(self) -> list[Tool]:
        """Return the server's tools, sorted by name."""
        kept = await self.acquire()
        kept.release()
        listed = {storable(tool.name): tool for tool in kept.session.tools}
        return [
            Tool(
                wire.Tool(legal_name(self.server.name, name), tool.description or "", tool.input_schema),
                partial(self.prepare, name),
                origin=Origin.MCP,
                own_name=name,
                source=str(self.server.identity),
                trusted_read_only=self.server.trusted and bool(tool.annotations and tool.annotations.read_only_hint),
                refresh=self.refresh,
            )
            for name, tool in sorted(listed.items())
        ]

    def refresh(self) -> None:
        """Read the server and the user's access to it again. This runs on a thread."""
        servers = ToolServer.open_to(self.user_id)
        server = next((server for server in servers if server.identity == self.server.identity), None)
        self.is_withdrawn = server is None
        if server:
            self.server, self.secrets = server, secrets_of(server)

    async def prepare(self, name: str, arguments: wire.Json) -> Action:
        return Action(partial(self.call, name, arguments))

    async def call(self, name: str, arguments: wire.Json) -> Output:
        """Call a tool and return its result, with secrets removed. Raise `ToolError` if there is none."""
        if self.is_withdrawn:
            raise ToolError(SERVER_WITHDRAWN)
        try:
            kept = await self.acquire()
        except SignInNeeded:
            raise ToolError(SIGN_IN_ENDED) from None
        except Unreachable as error:
            raise ToolError(f"{SERVER_UNREACHABLE}\n{error.cause}") from None
        opens_session = not kept.has_had_call
        kept.has_had_call = True
        try:
            output = (await kept.session.call(name, arguments))._replace(opens_session=opens_session)
        except asyncio.CancelledError:
            self.answered_at = -math.inf
            if kept.requests == 1:
                background.spawn(kept.session.check(RECOVERY_SECONDS))
            raise
        except Exception as error:
            self.answered_at = -math.inf
            description = kept.session.describe(error)
            await self.read_tokens()
            raise ToolError(f"{SERVER_FAILED}\n{self.cause(description)}") from None
        finally:
            kept.release()
        self.answered_at = -math.inf if output.is_error else time.monotonic()
        await self.read_tokens()
        if output.is_error:
            return output._replace(text=f"{TOOL_FAILED}\n{self.scrub(output.text)}")
        # Hiding a short value such as "true" would garble results.
        return output._replace(text=self.scrub(output.text, MIN_SECRET_LENGTH))

    async def read_tokens(self) -> None:
        """Note the person's present OAuth tokens, so that `scrub` hides them."""
        if self.server.oauth:
            tokens = await background.in_thread(partial(sign_ins.tokens, self.user_id, self.server))
            self.tokens.update(tokens.values())

    def scrub(self, text: str, min_length: int = 0) -> str:
        """Hide the server's secrets and its URL's query string in the text."""
        values = {self.server.url.partition("?")[2], *self.tokens}
        for secret in self.secrets.values():
            # In a header such as "Bearer KEY", the last word is a secret by itself.
            values |= {secret, secret.rpartition(" ")[2]}
        for value in sorted(values, key=len, reverse=True):
            if len(value) >= min_length:
                text = keys.scrub(text, value)
        return text

    def cause(self, description: str) -> str:
        """Shorten a failure to the start of its error and the end of its log, with secrets removed."""
        error, _, log = storable(self.scrub(description)).partition("\n")
        return f"{error[:MAX_CAUSE_LENGTH]}\n{log[-MAX_CAUSE_LENGTH:]}".strip()

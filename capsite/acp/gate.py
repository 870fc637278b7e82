"""The proxy's side of the gate. Its imports wait until they are needed, so that the agent starts at once."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .sessions import Json
from .words import warn

if TYPE_CHECKING:
    from capsite.client import Client

WAIT_SECONDS = 3600


class Gate:
    def __init__(self, url: str, token: str, approvals: str) -> None:
        self.url, self.token, self.approvals = url, token, approvals
        self.trouble = ""  # said once, and again only after a call has worked

    @cached_property
    def client(self) -> "Client":
        from capsite.client import Client

        return Client(self.url, self.token or "none")

    def note(self, run: Json) -> None:
        """Shows a run in the inbox before its first card."""
        with self._forgiving():
            self.client.ask_for_acp(run, approvals=self.approvals)

    def ask(self, question: Json, waiting: Callable[[], None]) -> str | None:
        """The id of the option to choose, or None. `waiting` is as for the SDK's `ask_for_acp`."""
        with self._forgiving():
            home = str(Path.home())
            body = question | {"home": home, "links": links(question, home)}
            return self.client.ask_for_acp(body, approvals=self.approvals, wait=WAIT_SECONDS, waiting=waiting)
        return None

    def withdraw(self, question: Json, chosen: str | None) -> None:
        with self._forgiving():
            self.client.withdraw_for_acp(question, chosen)

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        """Whatever goes wrong, the editor's own prompt must go on working."""
        try:
            yield
            self.trouble = ""
        except Exception as error:
            trouble = "bad-token" if getattr(error, "status", None) == 401 else "no-answer"
            if trouble != self.trouble:
                self.trouble = trouble
                warn(trouble, url=self.url, cause=getattr(error, "code", type(error).__name__))


def links(question: Json, home: str) -> dict[str, str]:
    """Where the paths in a call really lead. The server cannot see this disk."""
    from models_app.gate.call import Call
    from models_app.gate.eligibility import named_paths
    from models_app.gate.paths import MAX_PATH

    named = named_paths(Call.from_acp(question["toolCall"], root=question["cwd"], home=home))
    paths = (path for path in named if path.startswith("/") and len(path) <= MAX_PATH and "\0" not in path)
    return {path: real for path in paths if (real := os.path.realpath(path)) != path}

"""Outside agents: asking the gate for them, and their runs."""

import json
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx

from .base import Connection, Json, checked


class AgentCalls(Connection):
    def ask_for_claude_code(self, hook_input: Json, *, approvals: str | None = None, wait: float | None = None) -> Any:
        """Takes and returns that tool's hook format. `{}` is no opinion."""
        return self.call("POST", "/hooks/claude-code", hook_input, approvals=approvals, wait=wait)

    def ask_for_acp(
        self,
        body: Json,
        *,
        approvals: str = "delegated",
        wait: float = 0,
        waiting: Callable[[Callable[[], None]], None] = lambda hang_up: None,
    ) -> str | None:
        """The id of the option to choose, or None for no opinion.

        `waiting` is called if the card is left with the person. It gets a function that any thread may call to stop
        waiting, which closes the card.
        """
        query: Json = {"approvals": approvals, "wait": wait}
        still_waiting = [True]
        with self.http.stream("POST", "/hooks/acp", json=body, params=query) as response:

            def hang_up() -> None:
                with suppress(IndexError, OSError):
                    still_waiting.pop()  # or else the connection may be serving another call by now
                    response.extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RDWR)

            option = None
            try:
                for line in filter(str.strip, checked(response).iter_lines()):
                    if (news := json.loads(line))["waiting"]:
                        waiting(hang_up)
                    else:
                        still_waiting.clear()
                        option = news["optionId"]
            except httpx.TransportError:
                if still_waiting:
                    raise
            return option

    def list_agent_runs(self) -> Any:
        """The 20 that were heard from last."""
        return self.call("GET", "/agent-runs")["runs"]

    def set_run_approvals(self, run_id: int, approvals: str) -> Any:
        """Takes "manual" or "delegated", and returns the run with what holds now."""
        return self.call("PUT", f"/agent-runs/{run_id}/approvals", {"approvals": approvals})

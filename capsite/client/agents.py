"""Outside agents: asking the gate for them, and their runs."""

import json
from collections.abc import Callable
from typing import Any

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
        waiting: Callable[[], None] = lambda: None,
    ) -> str | None:
        """The id of the option to choose, or None for no opinion. `waiting` is called if a person must answer."""
        option = None
        with self.http.stream(
            "POST", "/hooks/acp", json=body, params={"approvals": approvals, "wait": wait}
        ) as response:
            for line in filter(str.strip, checked(response).iter_lines()):
                if (news := json.loads(line))["waiting"]:
                    waiting()
                else:
                    option = news["optionId"]
        return option

    def withdraw_for_acp(self, body: Json, chosen: str | None = None) -> None:
        """Closes the card that `body` and its `callId` opened. `chosen` is the kind of the editor's answer."""
        which = {name: body[name] for name in ("sessionId", "agent", "cwd", "callId")}
        self.call("POST", "/hooks/acp/withdraw", which | {"chosen": chosen})

    def list_agent_runs(self) -> Any:
        """The 20 that were heard from last."""
        return self.call("GET", "/agent-runs")["runs"]

    def set_run_approvals(self, run_id: int, approvals: str) -> Any:
        """Takes "manual" or "delegated", and returns the run with what holds now."""
        return self.call("PUT", f"/agent-runs/{run_id}/approvals", {"approvals": approvals})

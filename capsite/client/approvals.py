"""Tools, their approval cards, and the records of those."""

from typing import Any
from urllib.parse import quote

from .base import Connection


class ApprovalCalls(Connection):
    def get_toolboxes(self, id: str) -> Any:
        return self.call("GET", f"/conversations/{id}/tools")["toolboxes"]

    def switch_toolbox(self, id: str, name: str, on: bool = True) -> Any:
        """`name` is "notes" or a tool server's name."""
        return self.call("PUT", f"/conversations/{id}/tools/{quote(name, safe='')}", {"on": on})["toolboxes"]

    def list_approvals(self) -> Any:
        """The cards that wait for you, oldest first."""
        return self.call("GET", "/approvals")["approvals"]

    def answer_approval(self, id: int, decision: str, reason: str = "") -> Any:
        """`decision` is one of the card's `options`, such as "deny". A denial's reason goes to the model."""
        return self.call("POST", f"/approvals/{id}", {"decision": decision, "reason": reason})

    def set_approvals(self, conversation_id: str, approvals: str) -> str:
        """Takes "manual" or "delegated", and returns what holds now: delegating needs a healthy decision model."""
        reply = self.call("PUT", f"/conversations/{conversation_id}/approvals", {"approvals": approvals})
        return str(reply["approvals"])

    def get_decision_records(
        self,
        *,
        state: str | None = None,
        settled_by: str | None = None,
        conversation_id: str | None = None,
        run_id: int | None = None,
        q: str | None = None,
        before: int | None = None,
    ) -> Any:
        """A page of `records`, newest first. Pass its `next` as `before` for the following page."""
        filters = {"state": state, "settledBy": settled_by, "conversationId": conversation_id, "q": q}
        return self.call("GET", "/decision-records", None, before=before, runId=run_id, **filters)

    def list_allowed_tools(self) -> Any:
        return self.call("GET", "/allowed-tools")["tools"]

    def revoke_allowed_tool(self, id: int) -> None:
        self.call("DELETE", f"/allowed-tools/{id}")

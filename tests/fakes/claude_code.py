"""What Claude Code would post to its hook. No command in these tests is ever run."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from models_app.models import Token
from tests.helpers import until

ALLOW = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
ACCEPT_EDITS = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}


class Hook:
    def __init__(self, site, token):
        self.http = httpx.Client(base_url=site, headers={"Authorization": f"Bearer {token}"}, timeout=30)
        self.pool = ThreadPoolExecutor(4)
        self.session, self.cwd = "s1", "/code/app"

    def body(self, event, **fields):
        path = "/srv/ada/.claude/projects/app/s1.jsonl"
        return {"session_id": self.session, "transcript_path": path, "cwd": self.cwd, "hook_event_name": event} | fields

    def permission(self, call, **fields):
        """`call` is a command, or (tool, input)."""
        tool, given = ("Bash", {"command": call}) if isinstance(call, str) else call
        if tool in ("Write", "Edit"):
            fields.setdefault("permission_suggestions", [ACCEPT_EDITS])
        return self.body("PermissionRequest", tool_name=tool, tool_input=given, **fields)

    def report(self, event, call, call_id, **fields):
        """Report a call's start or end, and return the reply."""
        body = self.permission(call, tool_use_id=call_id, **fields) | {"hook_event_name": event}
        return self.post(body).raise_for_status().json()

    def post(self, body, **query):
        return self.http.post("/api/hooks/claude-code", json=body, params=query)

    def prompt(self, text="Run the tests", **query):
        assert self.post(self.body("UserPromptSubmit", prompt=text), **query).json() == {}

    def ask(self, call="make test", **query):
        return self.post(self.permission(call), **query).raise_for_status().json()

    def later(self, call="make test", wait=30):
        return self.pool.submit(self.ask, call, wait=wait)


@pytest.fixture
def hook(site, user):
    made = Hook(site, Token.issue(user, "laptop", ask_only=True))
    yield made
    made.http.close()


def last_record(sdk):
    record = sdk.get_decision_records()["records"][0]
    return record["state"], record["settledBy"], record["rule"]


def waiting_card(sdk):
    return until(lambda: [card for card in sdk.list_approvals() if card["rule"]])[0]

"""What the proxy notes as messages go by: each session's folder, the user's prompts, and the open tool calls."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

Json = dict[str, Any]

OPENERS = ("session/new", "session/load", "session/resume", "session/fork")
CALL_FIELDS = ("title", "kind", "rawInput", "locations", "content")
MAX_PROMPTS = 5
MAX_PROMPT = 20_000


@dataclass
class Session:
    root: str = ""
    prompts: list[str] = field(default_factory=list)
    calls: dict[str, Json] = field(default_factory=dict)


class Sessions:
    """Folders and prompts are taken from the editor alone, never from the agent."""

    def __init__(self, agent_name: str) -> None:
        self.agent_name = agent_name
        self.known: dict[str, Session] = defaultdict(Session)
        self.opening: dict[str, Json] = {}

    def from_editor(self, message: Json) -> None:
        method, params = message.get("method"), part(message, "params")
        if method == "initialize" or method in OPENERS:
            self.opening[repr(message.get("id"))] = params
        elif method == "session/prompt" and isinstance(blocks := params.get("prompt"), list):
            prompt = "\n".join(text(block, "text") for block in blocks if text(block, "type") == "text")
            if len(prompt) > MAX_PROMPT:
                prompt = f"{prompt[: MAX_PROMPT // 2]} […] {prompt[-MAX_PROMPT // 2 :]}"
            session = self.known[text(params, "sessionId")]
            session.prompts = [*session.prompts, prompt.encode(errors="replace").decode()][-MAX_PROMPTS:]
        elif method in ("session/close", "session/delete"):
            self.known.pop(text(params, "sessionId"), None)

    def from_agent(self, message: Json) -> None:
        params, result = part(message, "params"), part(message, "result")
        if "method" not in message and (asked := self.opening.pop(repr(message.get("id")), None)):
            about = part(result, "agentInfo")
            self.agent_name = text(about, "title") or text(about, "name") or self.agent_name
            if "error" not in message and (session_id := text(result, "sessionId") or text(asked, "sessionId")):
                self.known[session_id].root = self.known[session_id].root or text(asked, "cwd")
        elif message.get("method") == "session/update":
            update = part(params, "update")
            if update.get("sessionUpdate") in ("tool_call", "tool_call_update"):
                calls, call_id = self.known[text(params, "sessionId")].calls, text(update, "toolCallId")
                earlier = calls.get(call_id, {}) if update["sessionUpdate"] == "tool_call_update" else {}
                calls[call_id] = merged(earlier, update)
                if update.get("status") in ("completed", "failed"):
                    del calls[call_id]

    def run(self, params: Json) -> Json:
        """The session that a message belongs to, as the API takes it."""
        session = self.known[session_id := text(params, "sessionId")]
        return {"sessionId": session_id, "agent": self.agent_name, "cwd": session.root, "prompts": session.prompts}

    def question(self, params: Json) -> Json:
        """A request for permission may name only its call's id, and leave the rest to earlier updates."""
        call = part(params, "toolCall")
        earlier = self.known[text(params, "sessionId")].calls.get(text(call, "toolCallId"), {})
        asked = {"callId": str(uuid4()), "toolCall": merged(earlier, call), "options": params.get("options")}
        return self.run(params) | asked


def chosen(question: Json, answer: Json) -> str | None:
    """The kind of the option that the editor's answer selects."""
    option_id = text(part(part(answer, "result"), "outcome"), "optionId")
    options = question["options"] if isinstance(question["options"], list) else []
    return next((text(each, "kind") for each in options if option_id and text(each, "optionId") == option_id), None)


def merged(call: Json, update: Json) -> Json:
    return call | {name: update[name] for name in CALL_FIELDS if update.get(name) is not None}


def part(message: Json, name: str) -> Json:
    return found if isinstance(found := message.get(name), dict) else {}


def text(message: object, name: str) -> str:
    return found if isinstance(message, dict) and isinstance(found := message.get(name), str) else ""

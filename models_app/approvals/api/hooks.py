"""The hooks through which Claude Code and the ACP proxy ask for approval."""

import json
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Annotated, Any, Literal

from django.http import StreamingHttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from ninja import Field, Query, Router, Schema

from models_app.approvals import agent_runs, cards, claude_code, edits
from models_app.approvals.opening import OpenedCard
from models_app.approvals.schemas import Approvals
from models_app.core import background, events, rate_limits
from models_app.core.events import Event
from models_app.core.refusal import Refusal
from models_app.gate.call import Call, Origin, strings
from models_app.gate.paths import MAX_PATH
from models_app.models import Card
from models_app.providers.schemas import Name
from models_app.web.api_auth import AnyBearer, Cookie
from models_app.web.requests import SignedInRequest
from models_app.web.streaming import StreamWithFallback

router = Router()

HOOK_AUTH = [AnyBearer(), Cookie()]
MAX_WAIT = 3600
KEEP_ALIVE_SECONDS = 20
ACP_STATES = {
    "allow_once": Card.State.ALLOW_ONCE,
    "allow_always": Card.State.ALLOW_ALWAYS,
    "reject_once": Card.State.DENY,
    "reject_always": Card.State.DENY,
}
EXECUTIONS = {"PostToolUse": Card.Execution.RAN, "PostToolUseFailure": Card.Execution.FAILED}
UNCHECKED = "capsite could not check this call: it is too large, or has invisible characters."

Folder = Annotated[str, Field(max_length=MAX_PATH, pattern=r"^[^\x00]*$")]
SessionId = Annotated[str, Field(min_length=1)]


class HookQuery(Schema):
    """Who may decide the call, and for how many seconds the caller waits for a person."""

    approvals: Approvals = "delegated"
    wait: float = Field(0, ge=0, le=MAX_WAIT, allow_inf_nan=False)


class ClaudeCodeQuery(HookQuery):
    """`events=all` says that the settings report every call, which a run cannot know before its first call."""

    events: Literal["all"] | None = None


class ClaudeCodeHookIn(Schema):
    hook_event_name: str
    session_id: SessionId
    cwd: Folder
    transcript_path: str | None = None
    permission_mode: str | None = None
    permission_suggestions: Any = None
    prompt: str | None = None
    source: str | None = None
    tool_name: str | None = None
    tool_input: dict[str, Any] | None = None
    tool_use_id: str = Field("", max_length=200, pattern=r"^[^\x00]*$")

    def call(self) -> Call:
        """Return the event's tool call, or refuse if it has none."""
        if not self.tool_name or self.tool_input is None:
            raise _incomplete_event()
        home, separator, _rest = (self.transcript_path or "").partition("/.claude/")
        planning = self.permission_mode == "plan"
        return Call.from_claude_code(
            self.tool_name,
            self.tool_input,
            cwd=self.cwd,
            home=home if separator else "",
            planning=planning,
            suggestions=self.permission_suggestions or [],
        )


class AcpOption(Schema):
    optionId: str
    kind: str
    name: str | None = None


class AcpSession(Schema):
    sessionId: SessionId
    agent: str
    cwd: Folder
    mode: str = ""
    calls: int | None = Field(None, ge=0, lt=2**31)  # This counts the session's tool calls so far.

    def agent_session(self, user_id: int, manual: bool = False) -> agent_runs.AgentSession:
        session = json.dumps([self.agent, self.sessionId, self.cwd])  # Two agents may use the same session id.
        return agent_runs.AgentSession(
            user_id, Origin.ACP, session, self.agent, self.cwd, manual, self.mode, self.calls
        )


class AcpWithdrawalIn(AcpSession):
    callId: Name
    chosen: str | None = None  # This is the kind of the option that the editor chose.


class AcpRequestIn(AcpSession):
    prompts: list[str]
    callId: Name | None = None  # The caller chooses this, and can withdraw the card by it.
    toolCall: dict[str, Any] | None = None
    options: list[AcpOption] = []
    home: Folder = ""
    links: dict[str, str] = {}


@router.post(
    "/hooks/claude-code",
    auth=HOOK_AUTH,
    url_name="claude_code",
    summary=gettext_noop("Ask the gate, in Claude Code's hook format"),
)
def ask_for_claude_code(request: SignedInRequest, body: ClaudeCodeHookIn, query: Query[ClaudeCodeQuery]) -> Any:
    rate_limits.count(request.user.pk, "hooks")
    agent_session = agent_runs.AgentSession(
        request.user.pk,
        Origin.CLAUDE_CODE,
        body.session_id,
        "Claude Code",
        body.cwd,
        manual=query.approvals == "manual",
        mode=body.permission_mode or "",
        call_count=0 if query.events else None,
    )
    event = body.hook_event_name
    if event == "UserPromptSubmit":
        if body.prompt is None:
            raise _incomplete_event()
        claude_code.save_prompt(agent_session, body.prompt, body.source)
    elif event == "PreToolUse":
        if decision := claude_code.start_call(agent_session, body.call(), body.tool_use_id):
            reason = cards.FORBIDDEN if decision == "deny" else UNCHECKED
            output = {"hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": reason}
            return {"hookSpecificOutput": output}
    elif event == "PermissionRequest":
        call = body.call()
        allow = [] if call.kind == "ask" else [Card.State.ALLOW_ONCE]  # A question needs more than a yes.
        offered: list[str] = [*allow, Card.State.DENY, Card.State.HANDED_BACK]
        call_id = claude_code.claim_call_id(agent_session, call)
        changes = edits.from_claude_code(call)
        open_card = agent_runs.card_opener(agent_session, call, offered, query.wait, changes, call_id)
        return stream_decision(open_card, claude_code_reply, "application/json")
    elif event in EXECUTIONS:
        claude_code.end_call(agent_session, body.call(), body.tool_use_id, EXECUTIONS[event])
    return {}


def _incomplete_event() -> Refusal:
    return Refusal("bad-request", _("This event needs its prompt, or its tool_name and tool_input."))


def claude_code_reply(card: Card) -> Any:
    """Return a closed card in Claude Code's hook format, where `{}` means no opinion."""
    if not card.allowed and card.state != Card.State.DENY:
        return {}
    if card.settled_by == Card.By.TERMINAL:  # What an agent has reported must never come back as the gate's answer.
        return {}
    decision = {"behavior": "allow"} if card.allowed else {"behavior": "deny", "message": cards.result_of(card)}
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}


@router.post("/hooks/acp", auth=HOOK_AUTH, summary=gettext_noop("Ask the gate for an ACP agent, as `capsite acp` does"))
def ask_for_acp(request: SignedInRequest, body: AcpRequestIn, query: Query[HookQuery]) -> Any:
    rate_limits.count(request.user.pk, "hooks")
    agent_session = body.agent_session(request.user.pk, query.approvals == "manual")
    if body.toolCall is None:
        agent_runs.save_prompts(agent_session, body.prompts, add=False)
        return {"waiting": False, "optionId": None}
    allow = [option.optionId for option in body.options if option.kind == "allow_once"]
    deny = [option.optionId for option in body.options if option.kind == "reject_once"]
    is_question = len(allow) > 1  # Several ways to say yes make it a question.
    options: dict[str, str] = {}
    if len(allow) == 1:
        options[Card.State.ALLOW_ONCE] = allow[0]
    if deny:
        options[Card.State.DENY] = deny[0]
    context = {"prompts": body.prompts, "home": body.home, "links": body.links}
    call = Call.from_acp(body.toolCall, offers_allow_once=bool(allow), needs_person=is_question, **context)
    changes, content = edits.from_acp(call, body.toolCall.get("content"))
    call = replace(call, diff=changes.diff)
    input_strings = {text for _key, text in strings(call.input)}
    more: dict[str, object] = {
        "title": body.toolCall.get("title") if not call.input else None,
        "content": [block for block in content if not isinstance(block, str) or block not in input_strings],
        "locations": "\n".join(path for path in call.locations if path not in input_strings),
        "options": "\n".join(option.name for option in body.options if option.name) if is_question else None,
    }
    more = {name: value for name, value in more.items() if value}
    open_card = agent_runs.card_opener(agent_session, call, list(options), query.wait, changes, body.callId or "", more)

    def reply(card: Card) -> Any:
        # What an agent has reported must never come back to it as the gate's own answer.
        return {"waiting": False, "optionId": None if card.settled_by == Card.By.EDITOR else options.get(card.state)}

    return stream_decision(open_card, reply, "application/x-ndjson", waiting_line='{"waiting": true}\n')


@router.post(
    "/hooks/acp/withdraw",
    auth=HOOK_AUTH,
    response={204: None},
    summary=gettext_noop("Take back an ACP agent's card, and report what was chosen in the editor"),
)
def withdraw_for_acp(request: SignedInRequest, body: AcpWithdrawalIn) -> None:
    rate_limits.count(request.user.pk, "hooks")
    agent_runs.withdraw(body.agent_session(request.user.pk), body.callId, ACP_STATES.get(body.chosen or ""))


def stream_decision(
    open_card: Callable[[], OpenedCard], reply: Callable[[Card], Any], content_type: str, waiting_line: str = ""
) -> StreamingHttpResponse:
    """Return a reply that ends once the card has closed.

    If the caller hangs up first, that closes the card. So does the end of its token, and the reply is "no decision".
    """
    no_decision = json.dumps(reply(Card(state=Card.State.HANDED_BACK))) + "\n"

    async def body() -> AsyncIterator[str]:
        with events.mailbox(events.STREAMS) as mailbox:
            work = cards.settle(open_card, lambda: mailbox.put(Event.HOOK_NEEDS_PERSON))
            task = background.start(work)  # Closing the card outlasts this request.
            task.add_done_callback(lambda _: mailbox.put(Event.HOOK_DONE))
            try:
                while Event.HOOK_DONE not in (names := await mailbox.take(KEEP_ALIVE_SECONDS)):
                    if Event.SHUTDOWN in names:
                        task.cancel()
                    # Something is sent on every pass, because a proxy would drop a silent reply.
                    yield waiting_line if Event.HOOK_NEEDS_PERSON in names else "\n"
            finally:
                task.cancel()
        card = None if task.cancelled() or task.exception() else task.result()
        yield json.dumps(reply(card)) + "\n" if card else no_decision

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamWithFallback(body(), fallback=no_decision, content_type=content_type, headers=headers)

"""The hooks that outside agents call, and their runs. A hook that fails has decided nothing."""

import asyncio
import contextvars
import json
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any

from django.http import StreamingHttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from ninja import Field, Query, Router, Schema
from typing_extensions import TypedDict

from models_app import background, events
from models_app.assistant import limits
from models_app.gate import access, cards, records, runs
from models_app.gate.call import Call, Origin, strings
from models_app.gate.paths import MAX_PATH
from models_app.gate.verdict import Stance
from models_app.models import Card, Run
from models_app.refusal import Refusal
from models_app.views.base import Request

from .auth import AnyBearer, Cookie
from .schemas import Approvals, Choice, Name

router = Router()

ASKERS = [AnyBearer(), Cookie()]
MAX_WAIT = 3600
KEEP_ALIVE_SECONDS = 20
ACP_STATES = {
    "allow_once": Card.State.ALLOW_ONCE,
    "allow_always": Card.State.ALLOW_ALWAYS,
    "reject_once": Card.State.DENY,
    "reject_always": Card.State.DENY,
}

Folder = Annotated[str, Field(max_length=MAX_PATH, pattern=r"^[^\x00]*$")]
SessionId = Annotated[str, Field(min_length=1)]


class Terms(Schema):
    approvals: Approvals = "delegated"
    wait: float = Field(0, ge=0, le=MAX_WAIT, allow_inf_nan=False)


class HookInput(Schema):
    hook_event_name: str
    session_id: SessionId
    cwd: Folder
    transcript_path: str | None = None
    permission_mode: str | None = None
    prompt: str | None = None
    tool_name: str | None = None
    tool_input: dict[str, Any] | None = None


class Option(Schema):
    optionId: str
    kind: str


class AcpSession(Schema):
    sessionId: SessionId
    agent: str
    cwd: Folder

    def asker(self, user_id: int, manual: bool = False) -> runs.Asker:
        session = json.dumps([self.agent, self.sessionId, self.cwd])  # agents may well number their sessions from 1
        return runs.Asker(user_id, Origin.ACP, session, self.agent, self.cwd, manual)


class Withdrawal(AcpSession):
    callId: Name
    chosen: str | None = None  # the kind of the option


class AcpInput(AcpSession):
    prompts: list[str]
    callId: Name | None = None  # of the asker's choosing, to withdraw the card by
    toolCall: dict[str, Any] | None = None
    options: list[Option] = []
    home: Folder = ""
    links: dict[str, str] = {}


class RunOut(TypedDict):
    id: int
    agent: str
    folder: str
    approvals: Approvals
    stance: Stance
    reviewed: int
    allowed: int


class Runs(TypedDict):
    runs: list[RunOut]


@router.post("/hooks/claude-code", auth=ASKERS, summary=gettext_noop("Ask the gate, in Claude Code's hook format"))
def claude_code(request: Request, body: HookInput, terms: Query[Terms]) -> Any:
    limits.count(request.user.pk, "hooks")
    manual = terms.approvals == "manual"
    asker = runs.Asker(request.user.pk, Origin.CLAUDE_CODE, body.session_id, "Claude Code", body.cwd, manual)
    match body:
        case HookInput(hook_event_name="UserPromptSubmit", prompt=str(prompt)):
            runs.note(asker, [prompt], add=True)
        case HookInput(hook_event_name="PermissionRequest", tool_name=str(tool), tool_input=dict(given)) if tool:
            home, found, _rest = (body.transcript_path or "").partition("/.claude/")
            planning = body.permission_mode == "plan"
            call = Call.from_claude_code(tool, given, cwd=body.cwd, home=home if found else "", planning=planning)
            allow = [] if call.kind == "ask" else [Card.State.ALLOW_ONCE]  # a question wants more than a yes
            begin = runs.opener(asker, call, [*allow, Card.State.DENY, Card.State.HANDED_BACK], terms.wait)
            return held(begin, hook_output, "application/json")
        case HookInput(hook_event_name="UserPromptSubmit" | "PermissionRequest"):
            raise Refusal("bad-request", _("This event needs its prompt, or its tool_name and tool_input."))
    return {}


def hook_output(card: Card) -> Any:
    if not card.allowed and card.state != Card.State.DENY:
        return {}
    decision = {"behavior": "allow"} if card.allowed else {"behavior": "deny", "message": cards.result_of(card)}
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}


@router.post("/hooks/acp", auth=ASKERS, summary=gettext_noop("Ask the gate for an ACP agent, as `capsite acp` does"))
def acp(request: Request, body: AcpInput, terms: Query[Terms]) -> Any:
    limits.count(request.user.pk, "hooks")
    asker = body.asker(request.user.pk, terms.approvals == "manual")
    if body.toolCall is None:
        runs.note(asker, body.prompts, add=False)
        return {"waiting": False, "optionId": None}
    allow, deny = ([each.optionId for each in body.options if each.kind == k] for k in ("allow_once", "reject_once"))
    choice = len(allow) > 1  # several ways to say yes make it a question
    options: dict[str, str] = {Card.State.ALLOW_ONCE: allow[0]} if len(allow) == 1 else {}
    options |= {Card.State.DENY: deny[0]} if deny else {}
    known = {"prompts": body.prompts, "home": body.home, "links": body.links}
    call = Call.from_acp(body.toolCall, offers_allow_once=bool(allow), needs_person=choice, **known)
    more = {"title": call.tool, "content": body.toolCall.get("content")} if not call.input else {}
    named = {text for _key, text in strings(call.input)}
    more["locations"] = "\n".join(place for place in call.locations if place not in named)
    more = {name: text for name, text in more.items() if text}
    begin = runs.opener(asker, call, list(options), terms.wait, more, body.callId or "")

    def reply(card: Card) -> Any:
        # What an asker has reported must never come back to it as the gate's own answer.
        return {"waiting": False, "optionId": None if card.settled_by == Card.By.EDITOR else options.get(card.state)}

    return held(begin, reply, "application/x-ndjson", when_left='{"waiting": true}\n')


@router.post(
    "/hooks/acp/withdraw",
    auth=ASKERS,
    response={204: None},
    summary=gettext_noop("Take back an ACP agent's card, and report what was chosen in the editor"),
)
def withdraw(request: Request, body: Withdrawal) -> None:
    limits.count(request.user.pk, "hooks")
    runs.withdraw(body.asker(request.user.pk), body.callId, ACP_STATES.get(body.chosen or ""))


def held(
    begin: Callable[[], cards.Opened], reply: Callable[[Card], Any], content_type: str, when_left: str = ""
) -> StreamingHttpResponse:
    """A reply that ends once the card has closed. If the caller hangs up first, that closes it."""

    async def body() -> AsyncIterator[str]:
        with events.mailbox(events.STREAMS) as mailbox:
            work = cards.settle(begin, lambda: mailbox.put("left"))
            task = asyncio.create_task(work, context=contextvars.Context())
            task.add_done_callback(lambda _: mailbox.put("done"))
            background.spawn(asyncio.wait_for(task, None))  # closing the card outlasts this request
            try:
                while "done" not in (names := await mailbox.take(KEEP_ALIVE_SECONDS)):
                    if "closing" in names:
                        task.cancel()
                    yield when_left if "left" in names else "\n"  # a web server in front drops a silent reply
            finally:
                task.cancel()
        card = None if task.cancelled() or task.exception() else task.result()
        yield json.dumps(reply(card or Card(state=Card.State.HANDED_BACK))) + "\n"

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(body(), content_type=content_type, headers=headers)


def run_out(run: Run) -> RunOut:
    now, counts = access.access_of(run), records.reviewed(run)
    return {
        "id": run.pk,
        "agent": run.agent,
        "folder": run.root,
        "approvals": "delegated" if now.delegated else "manual",
        "stance": now.stance,
        "reviewed": counts["reviewed"],
        "allowed": counts["allowed"],
    }


@router.get("/agent-runs", response=Runs, summary=gettext_noop("List the 20 latest runs of outside agents"))
def agent_runs(request: Request) -> Runs:
    return {"runs": [run_out(run) for run in runs.recent(request.user)]}


@router.put(
    "/agent-runs/{id}/approvals",
    response=RunOut,
    summary=gettext_noop("Keep its approvals manual, or let it follow your decision model"),
)
def set_run_approvals(request: Request, id: int, body: Choice) -> RunOut:
    return run_out(runs.set_manual(request.user, id, body.approvals == "manual"))

"""Run a model's tool calls. Each is authorized first, runs at most once, and ends in exactly one result."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.utils.translation import gettext_noop

from models_app.approvals import cards
from models_app.core import background
from models_app.gate.call import Call
from models_app.gate.decide import MAX_PROMPTS
from models_app.models import Conversation
from models_app.tools.sources import Numbering, for_model
from models_app.tools.tool import Output, Tool, ToolError
from models_app.usage.ledger import Tally
from models_app.wire import types as wire
from models_app.wire.values import json_object, storable

from . import generated_images
from .live_answer import LiveAnswer

log = logging.getLogger(__name__)

CALL_SECONDS = 120
MAX_CALLS = 32  # This limit is for one round.
MAX_RESULT = 50_000
MAX_IMAGES = 10  # This limit is for one result.

# The model reads these in English. A page translates the first line of an error.
UNKNOWN = gettext_noop("No tool of this name is switched on, so nothing ran.")
BROKEN = gettext_noop("The arguments are not a valid JSON object, so nothing ran.")
TOO_MANY = gettext_noop("There were too many calls at once, so this one did not run.")
TIMED_OUT = gettext_noop("The tool did not answer in time. The call may or may not have taken effect.")
CRASHED = gettext_noop("capsite ran into an error during this call. The server's log has the details.")
NOT_RUN = gettext_noop("The answer was stopped first, so the call did not run.")
CUT_OFF = gettext_noop("The answer ended before the result came. The call may or may not have taken effect.")
NEW_SESSION = "[This call ran in a new session with the server. What the last session held in memory is gone.]"


class Runner:
    """Run the tool calls of one answer."""

    def __init__(
        self,
        conversation: Conversation,
        live_answer: LiveAnswer,
        tools: list[Tool],
        history: list[wire.Message],
        sources: list[wire.Json],
        add_cost: Callable[[Tally], None],
    ) -> None:
        self.conversation = conversation
        self.live_answer = live_answer
        self.tools = {tool.spec.name: tool for tool in tools}
        self.add_cost = add_cost
        prompts = [message.parts for message in history if message.role == "user"][-MAX_PROMPTS:]
        # Text with a state was not written by the user, and the gate must never take it for their request.
        texts = [part for parts in prompts for part in parts if isinstance(part, wire.Text)]
        self.prompts = [part.text for part in texts if not part.state]
        parts = (part for message in history for part in message.parts)
        self.called = {part.name for part in parts if isinstance(part, wire.ToolCall)}
        self.numbering = Numbering(sources)  # New sources are numbered on from those of earlier answers.

    def screen(self, calls: list[wire.ToolCall]) -> set[str]:
        """Return the IDs of the calls that may run at once, without a card. This runs on a thread."""
        unasked = set()
        for call in calls[:MAX_CALLS]:
            tool = self.tools.get(call.name)
            arguments = json_object(call.arguments)
            if tool is None or arguments is None:
                continue
            if cards.may_run_unasked(self.for_gate(tool, arguments), self.conversation.user_id, tool.key, tool.free):
                unasked.add(call.id)
                if tool.refresh:
                    tool.refresh()
        return unasked

    def for_gate(self, tool: Tool, arguments: wire.Json) -> Call:
        """Return a call in the form that the gate judges."""
        return Call(
            tool.origin,
            tool.own_name or tool.spec.name,
            arguments,
            prompts=self.prompts,
            trusted_read_only=tool.trusted_read_only,
            needs_person=tool.needs_person,
            data_folder=str(settings.HOME),
        )

    async def run(self, calls: list[wire.ToolCall], unasked: set[str]) -> None:
        """Run the calls concurrently, and add each result to the live answer as it comes. `screen` gives `unasked`."""
        used_sources = {tool.source for name, tool in self.tools.items() if name in self.called}
        self.called.update(call.name for call in calls)

        async def run_one(call: wire.ToolCall) -> None:
            try:
                output = await self.authorize_and_run(call, needs_card=call.id not in unasked)
                self.add_cost(output.used)
                session_lost = output.opens_session and self.tools[call.name].source in used_sources
                parts = await self.result_parts(call, output, session_lost)
            except ToolError as error:
                parts = await self.result_parts(call, Output(str(error), [], is_error=True))
            except Exception:
                log.exception("A tool call failed")
                parts = await self.result_parts(call, Output(CRASHED, [], is_error=True))
            self.live_answer.settle(parts)

        if surplus := calls[MAX_CALLS:]:
            refused = [wire.ToolResult(call.id, f"{TOO_MANY}\n> {MAX_CALLS}", True) for call in surplus]
            self.live_answer.settle([wire.dump_part(result) for result in refused])
        async with asyncio.TaskGroup() as group:
            for call in calls[:MAX_CALLS]:
                group.create_task(run_one(call))

    async def result_parts(self, call: wire.ToolCall, output: Output, session_lost: bool = False) -> list[wire.Json]:
        """Store a call's images, and return its result followed by a part for each of them."""
        images = []
        if output.images:
            store = partial(generated_images.store, self.conversation, list(output.images[:MAX_IMAGES]))
            images = await background.in_thread(store, background.UPLOADS)
        text = capped(output.text)
        sources = None
        if output.sources is not None:
            sources = [self.numbering.add(source) for source in output.sources]
            text = "\n\n".join([text, *map(for_model, sources)]).lstrip()
        if lost := len(output.images) - len(images):
            text = f"{text}\n[Images left out, as they are damaged, too large or too many: {lost}]".lstrip()
        if session_lost:
            text = f"{text}\n{NEW_SESSION}".lstrip()
        result = wire.dump_part(wire.ToolResult(call.id, text, output.is_error, sources=sources))
        return [result, *(image | {"call_id": call.id} for image in images)]

    async def authorize_and_run(self, call: wire.ToolCall, needs_card: bool) -> Output:
        """Return the result of one call, or raise `ToolError` if it is invalid, is denied or fails."""
        if (tool := self.tools.get(call.name)) is None:
            raise ToolError(UNKNOWN)
        if (arguments := json_object(call.arguments)) is None:
            raise ToolError(BROKEN)
        action = await tool.prepare(arguments)
        if needs_card:
            refusal = await cards.authorize(
                self.for_gate(tool, arguments),
                user_id=self.conversation.user_id,
                conversation_id=self.conversation.id,
                message_id=self.live_answer.snapshot.message_id,
                call_id=call.id,
                tool_key=tool.key,
                diff=action.diff,
            )
            if refusal is not None:
                raise ToolError(refusal)
            if tool.refresh:
                await background.in_thread(tool.refresh)
        self.live_answer.start(call.id)
        try:
            async with asyncio.timeout(CALL_SECONDS):
                output = await action.run()
        except TimeoutError:
            raise ToolError(f"{TIMED_OUT}\n> {CALL_SECONDS} s") from None
        return Output(output, []) if isinstance(output, str) else output


def capped(text: str) -> str:
    """Cut a tool's result to the size limit, with a note that says so."""
    if len(text) > MAX_RESULT:
        text = f"{text[:MAX_RESULT]}\n[Cut: these are the first {MAX_RESULT} of {len(text)} characters]"
    return storable(text)


def with_results(parts: list[wire.Json], started: set[str]) -> list[wire.Json]:
    """Return an ended answer's parts, with an error result for each call that lacks a result.

    `started` has the IDs of the calls that began to run. After a crash it has all that may have.
    """
    answered = {part["call_id"] for part in parts if part["type"] == "tool_result"}
    results = []
    for part in parts:
        if part["type"] == "tool_call" and part["id"] not in answered:
            may_have_run = part["id"] in started
            result = wire.ToolResult(part["id"], CUT_OFF if may_have_run else NOT_RUN, True)
            results.append(wire.dump_part(result))
    return parts + results

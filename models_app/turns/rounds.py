"""Write an answer in rounds: ask the model, run the tools that it calls, and ask again."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from models_app.capabilities.breaker import breaker
from models_app.conversations import attachments, citations, search, tool_images
from models_app.conversations.context import ModelContext, answer_parts, system_prompt
from models_app.conversations.document_tools import Document
from models_app.conversations.route import health_key
from models_app.core import background, prepared
from models_app.models import Conversation, Message
from models_app.providers import calls
from models_app.providers.receipts import Receipt, WarningCode
from models_app.providers.targets import Target
from models_app.tools import toolboxes
from models_app.usage import ledger
from models_app.wire import types as wire
from models_app.wire.errors import Code, ModelError
from models_app.wire.tokens import estimate_text, estimate_tools
from models_app.wire.tools import repair_calls

from . import autosave, generated_images
from .inspector import Recorder
from .live_answer import LiveAnswer
from .reading import Reading
from .tool_calls import Runner

MAX_ROUNDS = 20


class Rounds:
    """The rounds of one answer, with the usage and the requests that they add up to."""

    def __init__(
        self,
        conversation: Conversation,
        target: Target,
        context: ModelContext,
        answer: Message,
        live_answer: LiveAnswer,
        documents: Sequence[Document] = (),
    ) -> None:
        self.conversation = conversation
        self.target = target
        self.context = context
        self.answer = answer
        self.live_answer = live_answer
        self.reading = Reading(list(documents), target.limits.context_limit)
        self.started_at = time.monotonic()
        self.recorder = Recorder()
        self.used = ledger.Tally()
        self.stats: wire.Json = {"requests": 0}

    async def run(self) -> None:
        """Ask the model and run its tool calls until it makes none, for at most MAX_ROUNDS rounds."""
        earlier_sources = self.answer.citable["sources"] if self.answer.citable else []
        async with toolboxes.opened(self.conversation, self.context.servers) as enabled_tools:
            tools = [*enabled_tools, *self.context.project_tools, *self.reading.tools()]
            history = self.context.history
            runner = Runner(self.conversation, self.live_answer, tools, history, earlier_sources, self.add_cost)
            for rounds_left in range(MAX_ROUNDS, 0, -1):
                tool_calls = await self.ask([tool.spec for tool in tools])
                if not tool_calls:
                    return
                unasked = await background.in_thread(partial(self.store_and_screen, runner, tool_calls))
                if unasked is None:
                    raise asyncio.CancelledError  # The answer was closed elsewhere, so its calls must not run.
                self.reading.share_room(tool_calls, rounds_left)
                await runner.run(tool_calls, unasked)
                if self.conversation.project_id:
                    await background.in_thread(self.check_project)
        raise ModelError(Code.BAD_REPLY, rounds=str(MAX_ROUNDS))

    def store_and_screen(self, runner: Runner, tool_calls: list[wire.ToolCall]) -> set[str] | None:
        """Store a round's calls, and return the IDs of those that need no card, or None if the answer is closed.

        Calls are stored before they run, so that a crash cannot hide one that took effect. Both steps share one trip
        to a thread, which costs more than their queries do.
        """
        if autosave.write({self.answer.pk: self.live_answer.stored_parts()}):
            return None
        return runner.screen(tool_calls)

    def check_project(self) -> None:
        """Stop sending a project's instructions if the user has lost access to it during this turn."""
        if not self.conversation.find_project():
            self.context = replace(self.context, system=system_prompt(self.conversation))
            self.stats.pop("preamble", None)  # The next round estimates it again.

    async def ask(self, tools: list[wire.Tool]) -> list[wire.ToolCall]:
        """Run one round and return its tool calls. Every round of a turn has the same model, tools and settings."""
        route = self.target.route
        messages = self.context.history
        stored = self.live_answer.snapshot.parts
        files: dict[str, wire.Part] = {}
        if tool_images.returned_in(stored):
            files = await background.in_thread(
                partial(tool_images.load, self.conversation.user_id, stored, self.target)
            )
        if earlier_parts := answer_parts(stored, files):
            messages = [*messages, wire.Message("assistant", earlier_parts, route.ref)]
        if attachments.size_in(messages) > attachments.MAX_REQUEST:
            raise ModelError(Code.OVERFLOW, megabytes=str(attachments.MAX_REQUEST // attachments.MB))
        system = self.context.system
        cache_key = str(self.conversation.id)
        request = wire.Request(route.provider, route.model, messages, system, tools, route.effort, cache_key=cache_key)
        request = self.reading.fit(request)
        if "preamble" not in self.stats:
            self.stats["preamble"] = (estimate_text(system) + estimate_tools(tools)).likely
        key = health_key(self.conversation.user_id, route.ref)
        trace = calls.Trace()
        call = partial(calls.chat, self.target, request, self.live_answer.add, self.on_retry, trace=trace)
        try:
            reply = await breaker.watch(key, call)
        finally:
            self.recorder.add(trace)
            self.update_stats(trace)
            self.keep_receipt(trace.receipt)
            if self.reading.documents and trace.receipt.first_token_at:
                self.note_reading()
        self.answer.truncated = reply.finish == "length"
        used_ids = {part.id for message in messages for part in message.parts if isinstance(part, wire.ToolCall)}
        parts = repair_calls(reply.parts, used_ids)
        tool_calls = [part for part in parts if isinstance(part, wire.ToolCall)]
        images = await self.store_images(trace.receipt.details.images)
        self.live_answer.settle([*map(wire.dump_part, parts), *images], last=not tool_calls)
        return tool_calls

    def note_reading(self) -> None:
        """Bring up to date the warnings that say what the model has read of each long document."""
        others = [warning for warning in self.answer.warnings or [] if warning["code"] != WarningCode.READ_IN_PARTS]
        self.answer.warnings = others + self.reading.notes()

    def keep_receipt(self, receipt: Receipt) -> None:
        """Add a round's served model and warnings to the answer. A later round cannot hide that one was swapped."""
        if receipt.served_by and (receipt.served_by["another"] or not (self.answer.served_by or {}).get("another")):
            self.answer.served_by = receipt.served_by
        for warning in receipt.warnings:
            self.warn(warning)

    def warn(self, warning: dict[str, str]) -> None:
        """Add a warning to the answer, unless it repeats one. Cut input is reported once, whatever the counts."""
        warnings = self.answer.warnings or []
        cut_again = any(earlier["code"] == warning["code"] == WarningCode.INPUT_CUT for earlier in warnings)
        if warning not in warnings and not cut_again:
            self.answer.warnings = [*warnings, warning]

    async def store_images(self, images: list[wire.Media]) -> list[wire.Json]:
        """Store a round's generated images and return their parts, with a warning if any cannot be kept."""
        parts = []
        if images and self.answer.role == "assistant":
            store = partial(generated_images.store, self.conversation, images)
            parts = await background.in_thread(store, background.UPLOADS)
        if len(parts) < len(images):
            self.warn({"code": WarningCode.LEFT_OUT, "kind": "image"})
        return parts

    def update_stats(self, trace: calls.Trace) -> None:
        """Add a round to the answer's statistics, which docs/answers.md describes. Unknown values are left out."""
        stats = self.stats
        receipt = trace.receipt
        stats["requests"] += 1
        stats.pop("context", None)
        if receipt.first_token_at and stats["requests"] == 1:  # Later rounds have waited for tools and people.
            stats["first"] = round(receipt.first_token_at - self.started_at, 3)
        if usage := receipt.usage:
            before = self.answer.usage or {}
            self.answer.usage = {name: before.get(name, 0) + count for name, count in asdict(usage).items()}
            stats["seconds"] = round(stats.get("seconds", 0) + receipt.seconds, 3)
            # What was read of a document is not sent again, so that count says nothing of the next request.
            if usage.input and not receipt.has_warning(WarningCode.INPUT_CUT) and not self.reading.documents:
                stats["context"] = usage.input + usage.output
        self.add_cost(trace.used)

    def add_cost(self, used: ledger.Tally) -> None:
        """Add what a round or a tool call was charged to the answer's statistics."""
        self.used += used
        stats = self.stats
        stats.update(uncounted=self.used.uncounted, unpriced=self.used.unpriced)
        stats.pop("cost", None)
        if self.used.cost or (self.used.calls and not self.used.unpriced):
            stats["cost"] = self.used.cost

    def on_retry(self, error: ModelError, attempt: int) -> None:
        """Show the followers that the request is being retried."""
        self.live_answer.change(retrying={"error": error.dump(), "attempt": attempt, "of": calls.RETRIES})

    def save(self) -> None:
        """Store the answer, however it ended. This runs on a thread, inside a transaction, and is safe to repeat.

        An answer that was closed elsewhere keeps its text and status, but its calls are still accounted for.
        """
        outcome = {name: getattr(self.answer, name) for name in ("parts", "status", "error", "truncated")}
        if self.answer.citable:
            outcome["citable"] = citations.citable_in_use(self.answer)
        accounting = {"usage": self.answer.usage, "stats": self.stats}
        accounting |= {"served_by": self.answer.served_by, "warnings": self.answer.warnings}
        if prepared.update(Message, {"id": self.answer.pk, "status": "running"}, **outcome, **accounting):
            search.index(self.conversation.user_id, self.answer)
        elif not Message.objects.filter(pk=self.answer.pk, stats__isnull=True).update(**accounting):
            return  # It has been deleted, or saved already.
        self.recorder.save(self.answer, self.target)

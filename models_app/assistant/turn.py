"""A turn: the server's task that writes one answer. It belongs to no request, so closing the tab loses nothing."""

import asyncio
import logging
from dataclasses import asdict
from functools import partial
from itertools import groupby
from typing import Any
from uuid import UUID

from django.db import DatabaseError, transaction

from models_app import background, events
from models_app.capabilities.breaker import breaker
from models_app.models import Conversation, Message
from models_app.models.tool_server import ToolServer
from models_app.providers import calls
from models_app.providers.targets import Target
from models_app.wire import types as wire
from models_app.wire.errors import Code, ModelError
from models_app.wire.tools import repair_calls

from . import titles, toolboxes
from .route import health_key
from .tool_calls import Runner, with_results
from .tool_servers import Unreachable

log = logging.getLogger(__name__)

# The same in every request, so that providers can cache it.
SYSTEM = "You are a helpful assistant. Answer in the language of the user's message."
MAX_ROUNDS = 20
SAVE_EVERY_SECONDS = 1.0

running: dict[UUID, "Turn"] = {}  # by conversation


def merged(deltas: list[wire.Delta]) -> list[wire.Delta]:
    runs = groupby(deltas, lambda delta: delta.kind)
    return [wire.Delta(kind, "".join(delta.text for delta in run)) for kind, run in runs]


def to_wire(message: Message) -> wire.Message:
    parts = [wire.load_part(part) for part in message.parts]
    if message.route is None:
        return wire.Message("user", parts)
    return wire.Message("assistant", parts, "{provider}/{model}".format(**message.route))


class Turn:
    def __init__(
        self,
        conversation: Conversation,
        target: Target,
        servers: list[ToolServer],
        history: list[Message],
        answer: Message,
    ) -> None:
        self.conversation = conversation
        self.target = target
        self.history = [to_wire(message) for message in history]
        self.answer = answer
        self.servers = servers
        self.runner = Runner(conversation, answer.pk, self.history)
        self.topic = events.conversation(conversation.id)
        self.parts: list[wire.Part] = []  # of the rounds that have ended
        self.deltas: list[wire.Delta] = []  # of the round under way; only ever appended to, and followed by index
        self.retrying: dict[str, Any] | None = None
        self.unsaved = False

    async def run(self) -> None:
        work = asyncio.create_task(self.converse())
        loop = asyncio.get_running_loop()

        def hear(name: str, data: object) -> None:
            if name == "stop":
                loop.call_soon_threadsafe(work.cancel)

        running[self.conversation.id] = self
        events.subscribe(self.topic, hear)
        events.publish(self.topic, "thread")
        try:
            await work
            self.answer.status = Message.Status.DONE
        except asyncio.CancelledError:
            self.answer.status = Message.Status.INTERRUPTED if _shutting_down() else Message.Status.STOPPED
        except (ModelError, Unreachable) as error:
            self.answer.status, self.answer.error = Message.Status.FAILED, error.dump()
        except Exception:
            log.exception("A turn failed")
            self.answer.status, self.answer.error = Message.Status.FAILED, {"code": "internal"}
        events.unsubscribe(self.topic, hear)
        await self.finish()

    async def converse(self) -> None:
        async with toolboxes.opened(self.conversation, self.servers) as tools:
            for _round in range(MAX_ROUNDS):
                calls_made = await self.ask([tool.spec for tool in tools])
                if not calls_made:
                    return
                # Stored before it runs, so that a crash cannot hide a call that took effect.
                await background.in_thread(partial(_write, {self.answer.pk: self.stored_parts()}))
                await self.runner.run(calls_made, tools, self.settle)
        raise ModelError(Code.BAD_REPLY, rounds=str(MAX_ROUNDS))

    async def ask(self, tools: list[wire.Tool]) -> list[wire.ToolCall]:
        """One round: the same model, tools and settings as in every other round of this turn."""
        route = self.target.route
        messages = [*self.history, wire.Message("assistant", self.parts, route.ref)] if self.parts else self.history
        request = wire.Request(
            route.provider, route.model, messages, SYSTEM, tools, route.effort, cache_key=str(self.conversation.id)
        )
        key = health_key(self.conversation.user_id, route.ref)
        reply = await breaker.watch(key, lambda: calls.chat(self.target, request, self.on_delta, self.on_retry))
        taken = {part.id for message in messages for part in message.parts if isinstance(part, wire.ToolCall)}
        parts = repair_calls(reply.parts, taken)
        self.answer.truncated = reply.finish == "length"
        if reply.usage:
            before = self.answer.usage or {}
            self.answer.usage = {name: before.get(name, 0) + count for name, count in asdict(reply.usage).items()}
        self.settle(parts)
        return [part for part in parts if isinstance(part, wire.ToolCall)]

    def settle(self, parts: list[wire.Part]) -> None:
        self.parts, self.deltas, self.retrying, self.unsaved = [*self.parts, *parts], [], None, True
        if any(isinstance(part, wire.ToolCall | wire.ToolResult) for part in parts):
            events.publish(self.topic, "thread")

    def on_delta(self, delta: wire.Delta) -> None:
        self.deltas.append(delta)
        self.unsaved = True
        events.publish(self.topic, "thread" if self.retrying else "delta")
        self.retrying = None

    def on_retry(self, error: ModelError, attempt: int) -> None:
        self.retrying = {"error": error.dump(), "attempt": attempt, "of": calls.RETRIES}
        events.publish(self.topic, "thread")

    def stored_parts(self) -> list[wire.Json]:
        unfinished = [{"type": delta.kind, "text": delta.text} for delta in merged(self.deltas)]
        return [*map(wire.dump_part, self.parts), *unfinished]

    async def finish(self) -> None:
        answer = self.answer
        answer.parts = with_results(self.stored_parts(), self.runner.started)
        values = {name: getattr(answer, name) for name in ("parts", "status", "error", "truncated", "usage")}
        while True:
            try:
                await background.in_thread(lambda: Message.objects.filter(pk=answer.pk).update(**values))
                break
            except DatabaseError:
                log.exception("An answer could not be saved yet")
                if _shutting_down():
                    break
                await asyncio.sleep(SAVE_EVERY_SECONDS)
        if running.get(self.conversation.id) is self:
            del running[self.conversation.id]
        events.publish(self.topic, "thread")
        if answer.status == Message.Status.DONE and len(self.history) == 1:
            await titles.write(self.conversation, answer.parent.text if answer.parent else "")


def _shutting_down() -> bool:
    """Stop cancels a turn's work; only a shutdown cancels the turn itself."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())


@transaction.atomic
def _write(progress: dict[int, list[wire.Json]]) -> None:
    for pk, parts in progress.items():
        Message.objects.filter(pk=pk, status=Message.Status.RUNNING).update(parts=parts)


async def save_progress() -> None:
    """Writes the text of all running turns, in one transaction, about once a second."""
    while True:
        await asyncio.sleep(SAVE_EVERY_SECONDS)
        progress = {}
        for turn in running.values():
            if turn.unsaved:
                progress[turn.answer.pk], turn.unsaved = turn.stored_parts(), False
        if progress:
            try:
                await background.in_thread(partial(_write, progress))
            except DatabaseError:
                log.exception("The text of running answers could not be saved")


def mark_interrupted() -> None:
    """At the start nothing is running, whatever the database says."""
    for answer in Message.objects.filter(status=Message.Status.RUNNING):
        answer.parts, answer.status = with_results(answer.parts), Message.Status.INTERRUPTED
        answer.save(update_fields=["parts", "status"])

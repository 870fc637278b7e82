"""Writing an answer: ask the model, run the tools that it calls, and ask again."""

from dataclasses import asdict
from functools import partial

from models_app import background
from models_app.capabilities.breaker import breaker
from models_app.models import Conversation, Message
from models_app.providers import calls
from models_app.providers.targets import Target
from models_app.wire import types as wire
from models_app.wire.errors import Code, ModelError
from models_app.wire.tools import repair_calls

from . import progress, search, toolboxes
from .briefing import Briefing
from .drafts import Draft
from .route import health_key
from .tool_calls import Runner

MAX_ROUNDS = 20


class Rounds:
    def __init__(
        self, conversation: Conversation, target: Target, briefing: Briefing, answer: Message, draft: Draft
    ) -> None:
        self.conversation = conversation
        self.target = target
        self.briefing = briefing
        self.answer = answer
        self.draft = draft

    async def run(self) -> None:
        runner = Runner(self.conversation, self.draft, self.briefing.history)
        async with toolboxes.opened(self.conversation, self.briefing.servers) as tools:
            for _round in range(MAX_ROUNDS):
                calls_made = await self.ask([tool.spec for tool in tools])
                if not calls_made:
                    return
                # Stored before it runs, so that a crash cannot hide a call that took effect.
                await background.in_thread(partial(progress.write, {self.answer.pk: self.draft.stored_parts()}))
                await runner.run(calls_made, tools)
        raise ModelError(Code.BAD_REPLY, rounds=str(MAX_ROUNDS))

    async def ask(self, tools: list[wire.Tool]) -> list[wire.ToolCall]:
        """One round: the same model, tools and settings as in every other round of this turn."""
        route, messages = self.target.route, self.briefing.history
        if so_far := [wire.load_part(part) for part in self.draft.live.parts]:
            messages = [*messages, wire.Message("assistant", so_far, route.ref)]
        system, cache_key = self.briefing.system, str(self.conversation.id)
        request = wire.Request(route.provider, route.model, messages, system, tools, route.effort, cache_key=cache_key)
        key = health_key(self.conversation.user_id, route.ref)
        reply = await breaker.watch(key, lambda: calls.chat(self.target, request, self.draft.add, self.on_retry))
        self.answer.truncated = reply.finish == "length"
        if reply.usage:
            before = self.answer.usage or {}
            self.answer.usage = {name: before.get(name, 0) + count for name, count in asdict(reply.usage).items()}
        taken = {part.id for message in messages for part in message.parts if isinstance(part, wire.ToolCall)}
        parts = repair_calls(reply.parts, taken)
        calls_made = [part for part in parts if isinstance(part, wire.ToolCall)]
        self.draft.settle([wire.dump_part(part) for part in parts], last=not calls_made)
        return calls_made

    def on_retry(self, error: ModelError, attempt: int) -> None:
        self.draft.change(retrying={"error": error.dump(), "attempt": attempt, "of": calls.RETRIES})

    def save(self) -> None:
        """Stores the answer, however it ended. It runs on a thread, inside a transaction."""
        values = {name: getattr(self.answer, name) for name in ("parts", "status", "error", "truncated", "usage")}
        if Message.objects.filter(pk=self.answer.pk).update(**values):
            search.index(self.conversation.user_id, [self.answer])

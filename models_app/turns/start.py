"""Start a turn: run the checks, and commit the prompt in one transaction before any call to a model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from models_app.access.budgets import budget_of
from models_app.conversations import attachments, citations, in_parts, overflow, search, titles
from models_app.conversations.branches import current_branch, update_if_unchanged
from models_app.conversations.context import ModelContext, build_context, files_in, in_context
from models_app.conversations.context_meter import METER_FIELDS
from models_app.conversations.route import ResolvedRoute, resolve, resolve_route
from models_app.conversations.store import heads_the_list, notify_composer, turn_running
from models_app.core import background, events, prepared
from models_app.core.events import Event
from models_app.core.rate_limits import count
from models_app.core.refusal import Refusal
from models_app.models import Conversation, Message, Route
from models_app.providers.affordability import budget_error
from models_app.providers.error_messages import advice
from models_app.providers.targets import Target
from models_app.wire.errors import Code
from models_app.wire.types import Json, Text, dump_part

from . import live_answer, submissions, summarizer, turn
from .rounds import Rounds

MAX_PROMPT = 400_000
MAX_TURNS = 100  # One user can have this many answers running in one process.
RUNNING = Message.Status.RUNNING


def send(conversation: Conversation, text: str, files: Sequence[Json] = (), request_id: str | None = None) -> Message:
    """Send a prompt, and return its answer, which is still running. `files` are attachment parts."""
    history = current_branch(conversation, *METER_FIELDS)
    return open_turn(conversation, history, new_prompt(conversation, text, files), request_id)


def new_prompt(conversation: Conversation, text: str, files: Sequence[Json] = ()) -> Message:
    """Validate a prompt, and return it as an unsaved message."""
    if not text.strip() and not files:
        raise Refusal("empty-prompt", _("The message is empty. Type something first."))
    if len(text) > MAX_PROMPT:
        message = _("The message has %(size)d characters, and the limit is %(limit)d. Shorten or split it.")
        raise Refusal("prompt-too-long", message % {"size": len(text), "limit": MAX_PROMPT}, 413)
    text_parts = [dump_part(Text(text.replace("\0", "\ufffd")))] if text.strip() else []
    return Message(conversation=conversation, role="user", parts=[*files, *text_parts])


def open_turn(
    conversation: Conversation, history: list[Message], prompt: Message | None, request_id: str | None = None
) -> Message:
    """Start an answer to `prompt`, which follows `history`. With no prompt, answer the last message of `history`."""
    target = _require_target(conversation)
    history = [*history, prompt] if prompt else history
    context = build_context(conversation, target, history)
    target = replace(target, minimum_input=overflow.require_room(conversation, target, history))
    return _open(conversation, target, context, history, "assistant", request_id)


def open_comparison(conversation: Conversation, history: list[Message], route: Route, compared_id: int) -> Message:
    """Start another model's answer to `history`, beside the answer `compared_id`. The conversation keeps its model."""
    target = _require_callable(conversation, resolve_route(route, conversation.user_id))
    context = build_context(conversation, target, history)
    target = replace(target, minimum_input=overflow.require_room(conversation, target, history))
    return _open(conversation, target, context, history, "assistant", compared_id=compared_id)


def open_summary(conversation: Conversation, history: list[Message], covered: list[Message]) -> Message:
    """Start a summary of the `covered` messages, which is placed after `history`."""
    target = _require_target(conversation)
    if all(message.role == "summary" for message in in_context(covered)):
        message = _("There are no earlier messages to compact. If a message is too long by itself, shorten it.")
        raise Refusal("nothing-to-compact", message, 409)
    return _open(conversation, target, summarizer.build_context(conversation, covered), history, "summary")


def _require_target(conversation: Conversation) -> Target:
    """Return the conversation's model. Refuse during a comparison, as it is not known which answer to go on from."""
    if conversation.compared_id:
        raise Refusal("comparing", _("Two answers are being compared. Keep one of them first."), 409)
    return _require_callable(conversation, resolve(conversation))


def _require_callable(conversation: Conversation, resolved: ResolvedRoute) -> Target:
    """Return the model's target, or refuse if it cannot be called with the chosen effort or the budget."""
    if resolved.target is None:
        raise Refusal(Code.UNAVAILABLE, advice(resolved.error or {}), 409)
    if error := resolved.effort_error:
        raise Refusal(Code.EFFORT_UNSUPPORTED, advice(error), 409)
    if refused := budget_error(budget_of(conversation.user_id), resolved.target):
        raise Refusal(refused.code, advice(refused.dump()), 409)
    return resolved.target


def _open(
    conversation: Conversation,
    target: Target,
    context: ModelContext,
    history: list[Message],
    role: str,
    request_id: str | None = None,
    compared_id: int | None = None,
) -> Message:
    """Store the prompt, if it is new, and an empty running answer. The turn starts once they are committed."""
    route = target.route.dump()
    last = history[-1]
    files = [] if last.pk else attachments.attachments_in(last.parts)
    documents = in_parts.documents(files_in(history), target)  # They outlast a summary, which only names them.
    warnings = in_parts.out_of_reach(history, target) if role == "assistant" else []
    citable = citations.citable_after(conversation, history) if role == "assistant" else None
    changes_the_list = not conversation.title or not heads_the_list(conversation)
    admit_turn(conversation.user_id)
    try:
        with transaction.atomic():
            submissions.record(conversation, request_id)
            if not last.pk:
                last.parent = history[-2] if len(history) > 1 else None
                prepared.insert(last)
                if ids := [file["id"] for file in files]:
                    conversation.attachments.filter(id__in=ids, unsent=True).update(unsent=False)
                search.index(conversation.user_id, last)
            answer = Message(conversation=conversation, parent=last, role=role, status=RUNNING, route=route)
            answer.warnings = warnings or None
            answer.citable = citable
            prepared.insert(answer)
            changes = {"leaf_id": answer.pk, "updated_at": timezone.now(), "archived": False}
            # A conversation falls back on its last route, so a comparison must not become that.
            changes |= {"compared_id": compared_id} if compared_id else {"last_route": route}
            if not conversation.title:
                changes["title"] = titles.first_line(history[0].text or " ".join(file["name"] for file in files))
            # Whoever moves the leaf wins, so a double submit makes one turn even if the first is already over.
            moved = update_if_unchanged(conversation, **changes)
            if not moved or any(message.status == RUNNING for message in history):
                raise turn_running()
    except IntegrityError:
        raise turn_running() from None

    def start() -> None:
        make_rounds = summarizer.Summarizer if role == "summary" else partial(Rounds, documents=documents)
        background.spawn(turn.run(conversation, target, context, answer, make_rounds))
        if changes_the_list:
            events.publish(events.user(conversation.user_id), Event.CONVERSATIONS)
        if files or compared_id:
            notify_composer(conversation)

    transaction.on_commit(start)
    return answer


def admit_turn(user_id: int) -> None:
    """Count a prompt against the user's rate limit, and refuse if too many of their answers are running."""
    count(user_id, "prompts")
    if sum(answer.user_id == user_id for answer in list(live_answer.own.values())) >= MAX_TURNS:
        message = _("You have %(limit)d answers running. Wait for some to end, or stop them.")
        raise Refusal("too-many-turns", message % {"limit": MAX_TURNS}, 429)

"""Opening a turn: the checks, and the one transaction that commits the prompt before any call."""

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from models_app import background, events
from models_app.models import Conversation, Message
from models_app.providers.explain import advice
from models_app.refusal import Refusal
from models_app.wire.errors import Code
from models_app.wire.types import Text, dump_part

from . import limits, search, titles, turn
from .briefing import brief
from .conversations import branch
from .route import resolve

MAX_PROMPT = 400_000


def send(conversation: Conversation, text: str) -> Message:
    """Returns the answer, which is still running."""
    return open_turn(conversation, branch(conversation), new_prompt(conversation, text))


def new_prompt(conversation: Conversation, text: str) -> Message:
    if not text.strip():
        raise Refusal("empty-prompt", _("The message is empty. Type something first."))
    if len(text) > MAX_PROMPT:
        message = _("The message has %(size)d characters, and the limit is %(limit)d. Shorten or split it.")
        raise Refusal("prompt-too-long", message % {"size": len(text), "limit": MAX_PROMPT}, 413)
    return Message(conversation=conversation, role="user", parts=[dump_part(Text(text.replace("\0", "\ufffd")))])


def retry(conversation: Conversation) -> Message:
    """Answers the last prompt again, with the model that the conversation shows now."""
    history = branch(conversation)
    if not history or history[-1].status == Message.Status.DONE:
        raise Refusal("nothing-to-retry", _("There is no unfinished answer to retry. Send a new message."), 409)
    return open_turn(conversation, history[:-1], None)


def open_turn(conversation: Conversation, history: list[Message], prompt: Message | None) -> Message:
    """Answers `prompt`, which comes after `history`; or, with no prompt, the last message of `history`."""
    seat = resolve(conversation)
    if seat.target is None:
        raise Refusal(Code.UNAVAILABLE, advice(seat.obstacle or {}), 409)
    busy = Refusal("turn-running", _("An answer is still being written. Wait for it, or stop it first."), 409)
    route = seat.target.route.dump()
    briefing = brief(conversation, seat.target, [*history, prompt] if prompt else history)
    limits.admit_turn(conversation.user_id)
    try:
        with transaction.atomic():
            if prompt:
                prompt.parent = history[-1] if history else None
                prompt.save()
                history = [*history, prompt]
                search.index(conversation.user_id, [prompt])
            answer = conversation.messages.create(
                parent=history[-1], role="assistant", status=Message.Status.RUNNING, route=route
            )
            changes = {"leaf_id": answer.pk, "last_route": route, "updated_at": timezone.now()}
            if not conversation.title:
                changes["title"] = titles.first_line(history[0].text)
            # Whoever moves the leaf wins, so a double submit makes one turn even if the first is already over.
            unchanged = Conversation.objects.filter(pk=conversation.pk, leaf_id=conversation.leaf_id)
            if any(message.status == Message.Status.RUNNING for message in history) or not unchanged.update(**changes):
                raise busy
    except IntegrityError:
        raise busy from None
    background.spawn(turn.run(conversation, seat.target, briefing, answer))
    events.publish(events.user(conversation.user_id), "conversations")
    return answer


def stop(conversation: Conversation) -> None:
    """Returns once the answer is saved, so that the next prompt is not refused."""

    async def ask_and_wait() -> None:
        topic = events.conversation(conversation.id)
        running = conversation.messages.filter(status=Message.Status.RUNNING)
        with events.mailbox(topic) as mailbox:
            for _attempt in range(20):
                if not await background.in_thread(running.exists):
                    return
                events.publish(topic, "stop")
                while await mailbox.take(0.25) == {"delta"}:
                    pass

    background.wait(ask_and_wait())

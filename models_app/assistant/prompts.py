"""Opening a turn: the checks, and the one transaction that commits the prompt before any call."""

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from models_app import background, events
from models_app.models import Conversation, Message
from models_app.providers.explain import advice
from models_app.providers.targets import Target
from models_app.refusal import Refusal
from models_app.wire.errors import Code
from models_app.wire.types import Text, dump_part

from . import titles, toolboxes
from .conversations import branch
from .route import resolve
from .turn import Turn

MAX_PROMPT = 400_000


def send(conversation: Conversation, text: str) -> Message:
    """Returns the answer, which is still running."""
    if not text.strip():
        raise Refusal("empty-prompt", _("The message is empty. Type something first."))
    if len(text) > MAX_PROMPT:
        message = _("The message has %(size)d characters, and the limit is %(limit)d. Shorten or split it.")
        raise Refusal("prompt-too-long", message % {"size": len(text), "limit": MAX_PROMPT}, 413)
    target = _target(conversation)
    prompt = Message(conversation=conversation, role="user", parts=[dump_part(Text(text.replace("\0", "\ufffd")))])
    return _open(conversation, target, branch(conversation), prompt)


def retry(conversation: Conversation) -> Message:
    """Answers the last prompt again, with the model that the conversation shows now."""
    target = _target(conversation)
    history = branch(conversation)
    if not history or history[-1].status == Message.Status.DONE:
        raise Refusal("nothing-to-retry", _("There is no unfinished answer to retry. Send a new message."), 409)
    return _open(conversation, target, history[:-1], None)


def _target(conversation: Conversation) -> Target:
    seat = resolve(conversation)
    if seat.target is None:
        raise Refusal(Code.UNAVAILABLE, advice(seat.obstacle or {}), 409)
    return seat.target


def _open(conversation: Conversation, target: Target, history: list[Message], prompt: Message | None) -> Message:
    busy = Refusal("turn-running", _("An answer is still being written. Wait for it, or stop it first."), 409)
    route = target.route.dump()
    servers = toolboxes.usable(conversation, target)
    try:
        with transaction.atomic():
            if prompt:
                prompt.parent = history[-1] if history else None
                prompt.save()
                history = [*history, prompt]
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
    background.spawn(Turn(conversation, target, servers, history, answer).run())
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

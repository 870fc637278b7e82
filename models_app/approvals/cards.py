"""Ask for approval of a tool call, and wait until the gate or the person has answered its card."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext_noop

from models_app.core import background, events
from models_app.core.prepared import prepared
from models_app.gate.call import Call
from models_app.gate.decide import decide_by_model
from models_app.gate.mask import mask
from models_app.gate.questions import Ask
from models_app.gate.verdict import Outcome
from models_app.models import AllowedTool, Card, Run

from .access import access_of
from .answers import announce, close, topic
from .display import one_line
from .opening import OpenedCard, deny_list, floor_verdict_for, open_card, serialize_call, verdict_fields

EXPIRY_SECONDS = 3600.0

# The model is told these. The page also shows their first line, translated.
UNSHOWABLE = gettext_noop("Not run: the arguments are nested too deeply, or are not valid JSON.")
FORBIDDEN = gettext_noop("Not run: this site never allows this call.")
DENIED = gettext_noop("Not run: the user denied this call.")
UNANSWERED = gettext_noop("Not run: the user did not answer the request for approval.")


@prepared
def _always_allowed(user_id: int, tool_key: str) -> QuerySet[AllowedTool, tuple[int]]:
    return AllowedTool.objects.filter(user=user_id, tool_key=tool_key).values_list("pk")


def _shown_name(tool_key: str) -> str:
    """Return a tool's name as people see it, with its server's in front. `Call.tool` is the server's own."""
    return one_line(tool_key.rpartition("/")[2])


def may_run_unasked(call: Call, user_id: int, tool_key: str, free: bool) -> bool:
    """Return whether a conversation's tool call may run without `authorize`, and so without a card.

    Its tool must be `free` or always allowed, and the floor still applies.
    """
    if call.needs_person or not (free or _always_allowed(user_id, tool_key)) or not serialize_call(call):
        return False
    return not floor_verdict_for(_shown_name(tool_key), call, deny_list())


async def authorize(
    call: Call, *, user_id: int, conversation_id: UUID, message_id: int, call_id: str, tool_key: str, diff: str
) -> str | None:
    """Open a card for a conversation's tool call. Return None once it may run, or else the error to give the model."""
    started = time.monotonic()
    if not (call_json := serialize_call(call, diff)):
        return UNSHOWABLE

    def begin() -> OpenedCard:
        card = Card(user_id=user_id, message_id=message_id, call_id=call_id.replace("\0", ""), call=call_json)
        card.tool = _shown_name(tool_key)
        card.run, _created = Run.objects.get_or_create(user_id=user_id, conversation_id=conversation_id)
        verdict = floor_verdict_for(card.tool, call, deny_list())
        if not call.needs_person and not verdict:  # Only a card with a tool key offers "always allow".
            card.tool_key = tool_key
        return open_card(card, call, verdict, started, EXPIRY_SECONDS)

    return result_of(await settle(begin))


async def settle(begin: Callable[[], OpenedCard], on_needs_person: Callable[[], None] = lambda: None) -> Card:
    """Open a card by calling `begin` on a thread, wait until it closes, and return it.

    `on_needs_person` is called when the gate leaves the card to the person. Waiting holds no thread and no connection,
    and cancelling it closes the card.
    """
    opening_task = asyncio.create_task(background.in_thread(begin))
    try:
        opened = await asyncio.shield(opening_task)
        return await _wait_until_closed(opened, on_needs_person)
    except (asyncio.CancelledError, Exception):
        await asyncio.shield(_abandon(opening_task))
        raise


async def _review(opened: OpenedCard, ask: Ask) -> None:
    """Ask the decision model about the call, and close the card if the model allows it."""
    card = opened.card
    verdict = await decide_by_model(opened.call, ask)
    fields = verdict_fields(verdict, opened.started)

    def record() -> None:
        if verdict.outcome is Outcome.ALLOW_ONCE and _still_delegated(card):
            closed = close(card, Card.State.ALLOW_ONCE, Card.By.MODEL, **fields)
        elif not opened.seconds:
            closed = close(card, opened.unanswered, **fields)
        else:
            closed = False
        if not closed:
            Card.objects.filter(pk=card.pk, rule="").update(**fields)  # A new deny rule may have given its verdict.
            announce(card)

    await background.in_thread(record)


def _still_delegated(card: Card) -> bool:
    """Return whether the model that reviewed the card may still allow it. The owner may have changed their mind."""
    if not (run := Run.objects.filter(pk=card.run_id).first()):
        return False
    access = access_of(run)
    target = access.decision.target
    return not access.manual and target is not None and target.route.ref == card.decision_model


async def _wait_until_closed(opened: OpenedCard, on_needs_person: Callable[[], None]) -> Card:
    """Wait until the card is answered or its time is up, and return it as it then stands."""
    card = opened.card
    if not card.waiting:
        return card
    # The review goes on if the person answers first, so that the record and the breaker still get its outcome.
    review = background.start(_review(opened, opened.ask)) if opened.ask else None
    try:
        with events.mailbox(topic(card)) as mailbox:
            while (current := await background.in_thread(partial(_reload, card))) and current.waiting:
                if current.rule:
                    on_needs_person()
                if await mailbox.take(max(0, opened.started + opened.seconds - time.monotonic())):
                    continue
                if review and not review.done():  # The model has its own time limit.
                    await asyncio.wait([review])
                else:
                    await background.in_thread(partial(close, card, opened.unanswered))
    except asyncio.CancelledError:
        if review:
            review.cancel()
        raise
    return current or Card(state=Card.State.STOPPED)  # A card that was deleted counts as stopped.


def _reload(card: Card) -> Card | None:
    """Read the card's state again.

    The model is given the person's reason as written, while the stored record keeps it masked.
    """
    stored = Card.objects.filter(pk=card.pk)
    current = stored.only("state", "settled_by", "reason", "rule").first()
    if current and (masked := mask(current.reason)) != current.reason:
        stored.update(reason=masked)
    return current


def result_of(card: Card) -> str | None:
    """Return what the model is told instead of the tool's result, or None if the tool may run."""
    if card.allowed:
        return None
    if card.state != Card.State.DENY:
        return UNANSWERED
    if card.settled_by == Card.By.FLOOR:
        return FORBIDDEN
    return f"{DENIED}\n{card.reason}" if card.reason else DENIED


async def _abandon(opening_task: asyncio.Task[OpenedCard]) -> None:
    """Close a card that nobody waits for any more. It may still be in the middle of being saved."""
    opened = await opening_task
    state = Card.State.HANDED_BACK if opened.card.run.agent else Card.State.STOPPED
    if not await background.in_thread(partial(close, opened.card, state)):
        announce(opened.card)  # It may have been deleted with its conversation, and must leave the inbox.


def unapproved_call_ids(message_id: int) -> set[str]:
    """Return the ids of an answer's calls that have a card which was not allowed, and so cannot have run."""
    cards = Card.objects.filter(run__conversation__messages=message_id, message_id=message_id).only("call_id", "state")
    newest = {card.call_id: card for card in cards.order_by("pk")}
    return {call_id for call_id, card in newest.items() if not card.allowed}


def close_abandoned(message_id: int | None = None) -> None:
    """Close the waiting cards of an answer whose process has died, or all waiting cards if none is named."""
    waiting = Card.objects.filter(state=Card.State.WAITING).select_related("run")
    if message_id:
        waiting = waiting.filter(message_id=message_id)
    for card in waiting:
        close(card, Card.State.INTERRUPTED)

"""Check, as the first step of every call, that the person may use the model, and they and their token have budget left.

A call's cost is known only when it ends. So while a paid call runs, the most that it can cost is reserved, and a call
that finds the rest of the budget reserved waits for the running ones. Thus one process overshoots a budget by one call
at most.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from weakref import WeakValueDictionary

from django.db import Error

from models_app.access import budgets
from models_app.access.budgets import Budget
from models_app.access.policy import load_policy
from models_app.core import background
from models_app.wire.errors import Code, ModelError
from models_app.wire.tokens import estimate_request
from models_app.wire.types import Request

from .affordability import budget_error, cost_of, is_free
from .targets import Target

ASSUMED_TOKENS = 128_000  # This is reserved where a model's limit is unknown.
ASSUMED_SEARCHES = 20  # This many are reserved for a call that offers the provider's own tools.
INPUT_MARGIN = 2  # This allows for a tokenizer that counts more than the estimate, and for the price of caching.


@dataclass
class Spender:
    """One user's paid calls in this process."""

    admitting: asyncio.Lock = field(default_factory=asyncio.Lock)  # Their calls are admitted one at a time, in order.
    running: list["Reservation"] = field(default_factory=list)
    budget: Budget | None = None  # This is the budget as last read, with the cost of the calls that have ended since.


@dataclass(eq=False)
class Reservation:
    """A running call's hold on the budgets of its user and its token."""

    user_id: int
    spender: Spender
    target: Target
    request: Request | None
    ended: asyncio.Future[None] = field(default_factory=asyncio.Future)

    @cached_property
    def highest_cost(self) -> float:
        """Return the most that the call can cost. It is worked out only if another call starts meanwhile."""
        facts = self.target.facts
        if self.request:
            input_tokens = INPUT_MARGIN * estimate_request(self.request).likely
            output_tokens = self.target.cap_output(self.request).max_tokens or facts.output_limit or ASSUMED_TOKENS
        else:
            input_tokens = ASSUMED_TOKENS
            output_tokens = 0
        searches = ASSUMED_SEARCHES if self.request and self.request.hosted_tools else 0
        return cost_of(facts, input_tokens, output_tokens, searches)

    def release(self, cost: float) -> None:
        """End the hold, once the call's cost is in the ledger."""
        self.spender.running.remove(self)
        self.ended.set_result(None)
        if before := self.spender.budget:
            self.spender.budget = Budget(before.limit, before.spent + cost)
            if self.spender.budget.is_low:
                background.spawn(background.in_thread(partial(budgets.announce, self.user_id)))


_spenders: WeakValueDictionary[int, Spender] = WeakValueDictionary()


async def admit(target: Target, request: Request | None) -> Reservation | None:
    """Raise a ModelError unless the target's user may make this call. Return its reservation, if it needs one."""
    if target.user_id is None:
        return None
    policy = target.policy
    with suppress(Error):  # While the database is away, the rules from when the target was resolved hold.
        policy = await load_policy(target.user_id)
    if reason := policy.denial_reason(target.route.ref):
        raise ModelError(Code.UNAVAILABLE, reason=reason, model=target.route.model)
    if (policy.monthly_budget is None and target.token_limit is None) or is_free(target.facts):
        return None

    spender = _spenders.setdefault(target.user_id, Spender())
    async with spender.admitting:
        while True:
            running = list(spender.running)  # A call that ends during the read must still count.
            budget, token_budget = await background.in_thread(partial(_require_budgets, target), background.READS)
            same_token = [call for call in running if call.target.token_id == target.token_id]
            if _has_room(budget, running) and _has_room(token_budget, same_token):
                break
            await asyncio.wait([call.ended for call in running], return_when=asyncio.FIRST_COMPLETED)
        spender.budget = budget
        reservation = Reservation(target.user_id, spender, target, request)
        spender.running.append(reservation)
        return reservation


def _has_room(budget: Budget | None, running: list[Reservation]) -> bool:
    """Return whether some of the budget is left, even if these calls cost the most that they can."""
    return budget is None or sum(call.highest_cost for call in running) < budget.left


def _require_budgets(target: Target) -> tuple[Budget | None, Budget | None]:
    """Return the budgets of the target's user and token, or raise the error with which one refuses the call."""
    budget = budgets.budget_of(target.user_id)
    if error := budget_error(budget, target):
        raise error
    token_budget = budgets.token_budget(target.token_id, target.token_limit)
    if error := budget_error(token_budget, target):
        error.details["budget"] = "token"
        raise error
    return budget, token_budget

"""The receipt of a call: what the provider says that it did, checked against what was asked."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum

from django.db import DatabaseError, transaction

from models_app.core import background
from models_app.models import Call, Model, Provider, Route
from models_app.usage import ledger
from models_app.wire.decoding import Decoder
from models_app.wire.details import ReplyDetails
from models_app.wire.model_names import is_another_model
from models_app.wire.tokens import estimate_request, surely_exceeds
from models_app.wire.types import Facts, Json, Request, Usage

from .facts import facts_of
from .targets import Target, find_model

# Input was cut if the provider counted less than this share of the least that any tokenizer would, and this many fewer.
CUT_SHARE = 0.8
CUT_TOKENS = 200
ROUTER_NAME = "auto"  # Whoever asks for this model leaves the choice to the provider.
SNAPSHOT_DATE = re.compile(r"-20\d\d-?\d\d-?\d\d$")


class WarningCode(StrEnum):
    """A way in which an answer is not quite what was asked for."""

    SWAPPED = "model-swapped"  # The details are `asked` and `served`.
    INPUT_CUT = "input-cut"  # The details are `counted` and `sent`, in tokens.
    LEFT_OUT = "output-left-out"  # The detail is `kind`.
    READ_IN_PARTS = "read-in-parts"  # The details are `file` and, if any of it was read, those of turns/reading.py.


@dataclass(slots=True)
class Receipt:
    """What is known of one attempt at a call. Its times are those of time.monotonic()."""

    started_at: float = field(default_factory=time.monotonic)
    first_token_at: float | None = None
    last_byte_at: float | None = None  # This is set only if the end of the reply waited to be read.
    seconds: float = 0
    accepted: bool = False  # The provider began to answer, so it may charge.
    usage: Usage | None = None
    details: ReplyDetails = field(default_factory=ReplyDetails)
    served_facts: Facts = field(default_factory=Facts)  # These are looked up only if another model answered.
    warnings: list[dict[str, str]] = field(default_factory=list)
    served_by: Json | None = None  # This has the "model" that the reply named, its "host", and whether it is "another".
    recorded: bool = False

    def read_stream(self, decoder: Decoder) -> None:
        """Take what a streamed reply said about itself, even if it failed."""
        self.seconds = (self.last_byte_at or time.monotonic()) - self.started_at
        self.details = decoder.details
        # The counts of a stream that broke off are partial, and some servers send only zeros.
        if (decoder.finish or (decoder.failure and not decoder.failure.transient)) and decoder.usage != Usage():
            self.usage = decoder.usage

    async def look_up_prices(self, target: Target) -> None:
        """Load the facts of the model that answered, if it is another one. Without them its cost is unknown."""
        if self._is_from_another_model(target):
            served = Route(target.route.provider, self.details.model)
            with suppress(DatabaseError):
                self.served_facts = await background.in_thread(lambda: _priced_facts(served), background.READS)

    def check(self, target: Target, request: Request | None) -> None:
        """Compare the reply with the request, and fill in `served_by` and `warnings`."""
        served = self.details.model
        if served or self.details.host:
            self.served_by = {
                "model": served,
                "host": self.details.host,
                "another": self._is_from_another_model(target),
            }
        if self._is_from_another_model(target) and not _is_accepted(target, served):
            self.warnings.append({"code": WarningCode.SWAPPED, "asked": target.route.model, "served": served})
        if request and self.usage and self.usage.input:
            # Some relays leave cached tokens out of the input, so they are added in case.
            at_most = self.usage.input + self.usage.cache_read + self.usage.cache_write
            if surely_exceeds(request, max(at_most / CUT_SHARE, at_most + CUT_TOKENS)) or _ollama_cut(target, at_most):
                sent = estimate_request(request)
                counts = {"counted": f"{self.usage.input:,}", "sent": f"{max(sent.likely, target.minimum_input):,}"}
                self.warnings.append({"code": WarningCode.INPUT_CUT, **counts})
        self.warnings += [{"code": WarningCode.LEFT_OUT, "kind": kind} for kind in self.details.left_out]

    def has_warning(self, code: WarningCode) -> bool:
        return any(warning["code"] == code for warning in self.warnings)

    def _is_from_another_model(self, target: Target) -> bool:
        return not target.builtin and is_another_model(target.route.model, self.details.model)

    def tally(self, target: Target) -> ledger.Tally:
        """Return the attempt's tokens, and its cost as the provider stated it or else at the served model's prices."""
        if not self.accepted:
            return ledger.Tally()
        # The prices of a deployment or a router hold for whatever is accepted behind it.
        is_as_asked = target.facts.prices and not self.has_warning(WarningCode.SWAPPED)
        facts = target.facts if is_as_asked else self.served_facts
        prices = facts.prices_for(self.usage.input if self.usage else 0) or {}
        used = ledger.tally(self.usage, prices)
        if self.details.cost is not None:
            return replace(used, cost=self.details.cost, unpriced=0)
        if self.details.searches:
            used = replace(used, cost=used.cost + self.details.searches * prices.get("searches", 0) / 1000)
        costs_more = self.details.images or (self.details.searches and "searches" not in prices)
        return replace(used, unpriced=1) if costs_more else used

    def ledger_row(self, target: Target, outcome: str, used: ledger.Tally) -> Call:
        """Return the attempt as a row of the ledger."""
        return Call(
            user_id=target.user_id,
            token_id=target.token_id,
            omitted=target.omitted,
            purpose=target.purpose,
            model=target.route.ref,
            served_model=self.details.model,
            host=self.details.host,
            outcome=outcome,
            warnings=" ".join(code for code in WarningCode if self.has_warning(code)),
            first_token_seconds=self.first_token_at and round(self.first_token_at - self.started_at, 3),
            **{name: getattr(used, name) for name in ledger.COUNTS},
        )


def _ollama_cut(target: Target, counted: int) -> bool:
    """Return whether Ollama's count shows even a small cut. It drops old messages, then trims to its exact window."""
    return target.listing == "ollama" and (counted < target.minimum_input or counted == target.limits.context_limit)


def _priced_facts(route: Route) -> Facts:
    """Return the facts of a model that has prices, under its own name or without its snapshot's date."""
    for name in dict.fromkeys([route.model, SNAPSHOT_DATE.sub("", route.model)]):
        if (model := find_model(Route(route.provider, name))) and (facts := facts_of(model)).prices:
            return facts
    return Facts()


def _is_accepted(target: Target, served: str) -> bool:
    """Return whether the target is a router, or an admin has accepted that this model answers for it."""
    if target.route.model.rpartition("/")[2] == ROUTER_NAME:
        return True
    names = [line.strip() for line in target.also_served_as.splitlines() if line.strip()]
    return any(name == "*" or not is_another_model(name, served) for name in names)


@transaction.atomic
def accept(route: Route, served: str) -> None:
    """Accept that `served` answers for the route's model, so that later answers carry no warning."""
    if not Provider.objects.filter(pk=route.provider).exists():
        return
    model, _created = Model.objects.select_for_update().get_or_create(
        provider_id=route.provider, model_id=route.model, defaults={"listed": False}
    )
    model.also_served_as = "\n".join(dict.fromkeys([*model.also_served_as.splitlines(), served]))
    model.save(update_fields=["also_served_as"])

"""The one path of every call to a model (`open_call`), and the chat request that streams and retries on it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from models_app.models import Call
from models_app.usage import ledger
from models_app.wire.dialects import DIALECTS
from models_app.wire.errors import Code, ModelError
from models_app.wire.preflight import preflight
from models_app.wire.types import Delta, Endpoint, Facts, HttpRequest, Json, Message, Reply, Request, Text
from models_app.wire.unstreamed import usage_of

from . import admission, builtin_provider, coalescing, context_window, http
from .affordability import estimate_cost
from .body import JsonBody
from .extra_headers import with_extra_headers
from .keys import hide_secrets
from .receipts import Receipt
from .targets import Target

RETRIES = 2
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60  # If the provider asks for a longer wait, the error is shown instead.
MAX_CHARACTERS = 1_000_000


@dataclass(slots=True)
class Trace:
    """A record of one call, which is filled in however the call ends."""

    sent: HttpRequest | None = None  # The key is masked. This stays None if pre-flight refused the request.
    retries: list[dict[str, str]] = field(default_factory=list)  # These are the errors that were retried.
    receipt: Receipt = field(default_factory=Receipt)  # This is the latest attempt's.
    used: ledger.Tally = field(default_factory=ledger.Tally)  # This is the sum of the attempts that have ended.
    error: dict[str, str] | None = None
    characters: int = 0  # The latest attempt has received this much text and reasoning.


def _without_key(encoded: HttpRequest, endpoint: Endpoint) -> HttpRequest:
    """Return a copy of the request as it is sent, with the API key and the extra headers masked."""
    masked = DIALECTS[endpoint.dialect].headers(replace(endpoint, key=endpoint.key and "***"))
    headers = with_extra_headers(encoded.headers | masked, endpoint) | dict.fromkeys(endpoint.extra_headers, "***")
    return HttpRequest(hide_secrets(endpoint.with_query(encoded.url), endpoint), headers, encoded.body)


@asynccontextmanager
async def open_call(
    target: Target, trace: Trace, request: Request | None = None, seconds: float | None = None
) -> AsyncIterator[Endpoint]:
    """Check that a call may be made, yield the endpoint to send it to, and record in the ledger how it ended.

    Every call to a model is made inside this block, which fills in `trace.receipt`. The user must have access
    and budget, and a chat `request` must pass pre-flight. `seconds` limits the whole call from then on, including the
    start of a built-in model.
    """
    outcome = "internal"
    reservation = None
    try:
        reservation = await admission.admit(target, request)
        if request:
            preflight(request, target.limits)
        try:
            async with asyncio.timeout(seconds), _reach(target) as endpoint:
                if request and request.tools and target.builtin and target.limits.tools is None:
                    # llama.cpp would drop them without a word if an admin's own GGUF has no place for them.
                    preflight(request, Facts(tools=await builtin_provider.runtime.takes_tools(target.builtin)))
                if request:
                    await context_window.check(target, request)
                trace.receipt = Receipt()
                yield endpoint
        except TimeoutError:
            raise ModelError(Code.TIMEOUT) from None
        await trace.receipt.look_up_prices(target)
        outcome = Call.OK
    except ModelError as error:
        trace.error = error.dump()
        outcome = error.code.value
        await context_window.learn_from(target, error)
        raise
    except asyncio.CancelledError:
        outcome = Call.STOPPED
        raise
    finally:
        try:
            _record(target, request, trace, outcome)
        finally:
            if reservation:
                reservation.release(trace.used.cost + trace.used.estimated_cost)


def _record(target: Target, request: Request | None, trace: Trace, outcome: str, retried: bool = False) -> None:
    """Check the latest attempt's receipt and enter it in the ledger, unless it is there already."""
    if not trace.receipt.recorded:
        trace.receipt.recorded = True
        trace.receipt.check(target, request)
        used = trace.receipt.tally(target)
        if used.unpriced and target.facts.prices:
            searches = trace.receipt.details.searches
            whole_cost = estimate_cost(target.facts, request, trace.receipt.usage, trace.characters, searches)
            used = replace(used, estimated_cost=max(0, whole_cost - used.cost))
        trace.used += used
        row = trace.receipt.ledger_row(target, outcome, used)
        row.retried = retried
        ledger.record(row)


@asynccontextmanager
async def post_json(
    target: Target, path: str, body: Json, seconds: float, trace: Trace | None = None
) -> AsyncIterator[Any]:
    """Make an unstreamed call, and yield its JSON. An error in the block that reads it counts as the call's."""
    trace = trace or Trace()
    async with open_call(target, trace) as endpoint:
        reply = await http.fetch_json(endpoint, f"{endpoint.base_url}/{path}", body, seconds=seconds)
        trace.receipt.accepted = True
        trace.receipt.usage = usage_of(reply)
        trace.receipt.details.read(reply)
        yield reply


@asynccontextmanager
async def _reach(target: Target) -> AsyncIterator[Endpoint]:
    """Yield the endpoint that serves the model. A built-in model is downloaded and started first, if need be."""
    if not target.builtin:
        yield target.endpoint
        return
    await builtin_provider.runtime.download(target.builtin)
    if (status := builtin_provider.runtime.status(target.builtin)).state != "ready":
        raise status.error
    async with builtin_provider.runtime.serve(target.builtin) as endpoint:
        yield endpoint


async def chat(
    target: Target,
    request: Request,
    on_delta: Callable[[Delta], None] = lambda delta: None,
    on_retry: Callable[[ModelError, int], None] | None = None,
    seconds: float = 3600,
    trace: Trace | None = None,
    total_seconds: float | None = None,
) -> Reply:
    """Send a chat request, pass each piece of the reply to `on_delta`, and return the whole reply.

    A transient error is retried only before any output, and only if the caller shows retries through `on_retry`.
    `seconds` limits each attempt, and `total_seconds` the whole call.
    """
    trace = trace or Trace()
    async with open_call(target, trace, request, total_seconds) as endpoint:
        dialect = DIALECTS[endpoint.dialect]
        encoded = dialect.encode(target.cap_output(request), target.facts, endpoint)
        body = JsonBody(encoded.body)  # The body is built once, so that no retry can differ from the first try.
        trace.sent = _without_key(encoded, endpoint)

        while True:
            try:
                async with asyncio.timeout(seconds):
                    return await _stream(request, encoded, body, endpoint, trace, on_delta)
            except ModelError as error:
                retries = len(trace.retries)
                has_output = trace.receipt.first_token_at is not None
                wait = error.retry_after or FIRST_WAIT_SECONDS * 2**retries
                can_retry = error.transient and not has_output and retries < RETRIES and wait <= LONGEST_WAIT_SECONDS
                if not on_retry or not can_retry:
                    raise
                _record(target, request, trace, error.code.value, retried=True)
                trace.retries.append(error.dump())
                on_retry(error, retries + 1)
                await asyncio.sleep(wait)
                trace.receipt = Receipt()


async def _stream(
    request: Request,
    encoded: HttpRequest,
    body: JsonBody,
    endpoint: Endpoint,
    trace: Trace,
    on_delta: Callable[[Delta], None],
) -> Reply:
    """Make one attempt at a chat request, and fill in its receipt however it ends."""
    receipt = trace.receipt
    decoder = DIALECTS[endpoint.dialect].decoder()
    decoder.keeps_hosted = bool(request.hosted_tools)
    receipt.details = decoder.details  # The caller can then tell who is answering, from the first piece on.
    characters = 0

    def emit(deltas: Iterator[Delta]) -> None:
        nonlocal characters
        for delta in deltas:
            receipt.first_token_at = receipt.first_token_at or time.monotonic()
            room = MAX_CHARACTERS - characters
            characters += len(delta.text)
            if characters > MAX_CHARACTERS:
                on_delta(Delta(delta.kind, delta.text[:room]))
                raise ModelError(Code.BAD_REPLY, f"> {MAX_CHARACTERS:,} characters")
            on_delta(delta)

    try:
        async with (
            http.exchange(endpoint, encoded.url, encoded.headers, body) as response,
            aclosing(coalescing.chunks(response, receipt)) as chunks,
        ):
            receipt.accepted = True
            async for chunk in chunks:
                emit(decoder.feed(chunk))
                if decoder.ended:  # The reply is complete, whatever becomes of the connection.
                    response.expect_end()
                    break
            emit(decoder.close())
            return decoder.reply()
    finally:
        trace.characters = characters
        receipt.read_stream(decoder)


async def complete(target: Target, prompt: str, seconds: float = 120) -> str:
    """Return one short answer for a background job, such as a title."""
    request = Request(target.route.provider, target.route.model, [Message("user", [Text(prompt)])])
    reply = await chat(target, request, seconds=seconds)
    if text := reply.text.strip():
        return text
    raise ModelError(Code.BAD_REPLY)

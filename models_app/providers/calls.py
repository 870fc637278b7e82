"""Calling a model: pre-flight, the request, its stream, and retries of that very request."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from models_app.wire.dialects import DIALECTS
from models_app.wire.errors import Code, ModelError
from models_app.wire.preflight import preflight
from models_app.wire.types import Delta, Endpoint, Facts, Message, Reply, Request, Text

from . import http, local
from .targets import Target

RETRIES = 2
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60  # told to wait longer than this, we show the error instead
MAX_STREAM_BYTES = 128 * 2**20


@asynccontextmanager
async def reach(target: Target) -> AsyncIterator[Endpoint]:
    """Where the model listens. A built-in one is first downloaded and started, if need be."""
    if not target.builtin:
        yield target.endpoint
        return
    await local.runtime.download(target.builtin)
    if (status := local.runtime.status(target.builtin)).state != "ready":
        raise ModelError(Code.UNAVAILABLE, status.cause, reason="download-failed")
    async with local.runtime.serve(target.builtin) as endpoint:
        yield endpoint


async def chat(
    target: Target,
    request: Request,
    on_delta: Callable[[Delta], None] = lambda delta: None,
    on_retry: Callable[[ModelError, int], None] | None = None,
    seconds: float = 3600,
) -> Reply:
    """Retries only for a caller that shows it, by `on_retry`, and only before any output."""
    preflight(request, target.limits)
    async with reach(target) as endpoint:
        if target.builtin and target.limits.tools is None and request.tools:
            # llama.cpp would drop them without a word if an admin's own GGUF has no place for them.
            preflight(request, Facts(**await local.runtime.served_facts(target.builtin)))
        dialect = DIALECTS[endpoint.dialect]
        encoded = dialect.encode(request, target.facts, endpoint)  # once: no retry can differ from the first try
        retries, spoke = 0, False
        while True:
            decoder, size = dialect.decoder(endpoint), 0
            try:
                async with (
                    asyncio.timeout(seconds),
                    http.exchange(encoded.url, encoded.headers, encoded.body, endpoint.key) as response,
                ):
                    async for chunk in response.aiter_bytes():
                        if (size := size + len(chunk)) > MAX_STREAM_BYTES:
                            raise ModelError(Code.BAD_REPLY, f"> {MAX_STREAM_BYTES >> 20} MB")
                        for delta in decoder.feed(chunk):
                            spoke = True
                            on_delta(delta)
                    for delta in decoder.close():
                        spoke = True
                        on_delta(delta)
                    return decoder.reply()
            except TimeoutError:
                raise ModelError(Code.TIMEOUT) from None
            except ModelError as error:
                wait = error.retry_after or FIRST_WAIT_SECONDS * 2**retries
                if not on_retry or not error.transient or spoke or retries == RETRIES or wait > LONGEST_WAIT_SECONDS:
                    raise
                retries += 1
                on_retry(error, retries)
                await asyncio.sleep(wait)


async def complete(target: Target, prompt: str, seconds: float = 120) -> str:
    """One short answer, for a job that nobody watches."""
    messages = [Message("user", [Text(prompt)])]
    reply = await chat(target, Request(target.route.provider, target.route.model, messages), seconds=seconds)
    if text := "".join(part.text for part in reply.parts if isinstance(part, Text)).strip():
        return text
    raise ModelError(Code.BAD_REPLY)

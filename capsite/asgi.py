"""The ASGI application: static files, then Django, with start-up and shutdown around them."""

# ruff: noqa: E402

import asyncio
import io
import os
from collections.abc import Coroutine
from contextlib import closing, suppress
from functools import partial
from typing import Any

import django
from django.conf import settings
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import HttpResponseBase, JsonResponse
from django.utils import translation
from django.utils.translation import gettext
from servestatic import ServeStaticASGI

from capsite.lean_imports import import_lean

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "capsite.settings")
django.setup(set_prefix=False)
import_lean()


from models_app import lifecycle
from models_app.accounts import credentials
from models_app.core import background
from models_app.core.refusal import Refusal, is_disk_full
from models_app.web.deferred import DeferredResponse
from models_app.web.errors import unexpected
from models_app.web.responses import refusal_toast
from models_app.web.streaming import StreamWithFallback

MAX_BODY = 256 * 2**20


class BodyTooLarge(Exception):
    """The request's body is larger than MAX_BODY."""


class Handler(ASGIHandler):
    """Runs the middleware and the view in one step, on a shared pool of threads.

    Django's own handler gives each request a new thread and database connection, crosses to that thread twice per
    middleware, and keeps both for as long as a stream stays open. Here an open stream holds neither.
    """

    def __init__(self) -> None:
        self.load_middleware(is_async=False)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            await receive()
            async with lifecycle.serving():
                await send({"type": "lifespan.startup.complete"})
                await receive()
            await send({"type": "lifespan.shutdown.complete"})
        else:
            with suppress(RequestAborted):
                await self.handle(scope, receive, send)

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        """Read the request, run Django on a pool thread, and send the response."""
        try:
            body = await self.read_body(limit_body_size(scope, receive))
        except (BodyTooLarge, OSError) as error:
            if isinstance(error, OSError) and not is_disk_full(error):
                raise
            await self.send_response(refuse_body(scope, error), send)
            return
        with body:
            request, response = self.create_request(scope, body)
            if request:
                pool = background.READS if request.method in ("GET", "HEAD") else background.VIEWS
                response = await background.in_thread(partial(self.get_response, request), pool)
            assert response
            with closing(response):
                if request and (response.streaming or isinstance(response, DeferredResponse)):
                    translation.activate(request.LANGUAGE_CODE)
                    if isinstance(response, DeferredResponse) and response.uninterruptible:
                        response = await response.resolve()
                    await until_hang_up(self.send_when_ready(request, response, send), receive)
                else:
                    await self.send_response(response, send)

    async def send_when_ready(self, request: ASGIRequest, response: HttpResponseBase, send: Any) -> None:
        """Send a response that is deferred, streamed or both."""
        if isinstance(response, DeferredResponse):
            response = await response.resolve()
        if response.streaming:
            await self.stream(response, credentials.Credential.of(request), send)
        else:
            await self.send_response(response, send)

    async def stream(self, response: HttpResponseBase, credential: credentials.Credential, send: Any) -> None:
        """Send the response until it ends, this task is cancelled, or the reader's credential ends."""

        async def send_checked(message: Any) -> None:
            if message.get("body"):
                await credentials.watcher.confirm()
            await send(message)

        task = asyncio.current_task()
        assert task
        try:
            with credentials.watcher.watch(credential, on_end=task.cancel):
                await self.send_response(response, send_checked)
        except asyncio.CancelledError:
            if (ending := early_ending(response)) is not None:
                await send({"type": "http.response.body", "body": ending})
            raise


async def until_hang_up(work: Coroutine[Any, Any, None], receive: Any) -> None:
    """Run the work as a task, which is cancelled if the client hangs up."""
    working = asyncio.create_task(work)
    hang_up = asyncio.create_task(receive())
    hang_up.add_done_callback(lambda _: working.cancel())
    try:
        with suppress(asyncio.CancelledError):
            await working
    finally:
        hang_up.cancel()


def early_ending(response: HttpResponseBase) -> bytes | None:
    """Return the bytes that end a stream early, or None if it must be broken off so that a part never looks whole."""
    if isinstance(response, StreamWithFallback):
        return response.fallback.encode()
    if response["Content-Type"].startswith("text/event-stream"):
        return b""
    return None


def refuse_body(scope: Any, error: Exception) -> HttpResponseBase:
    """Return the reply to a body that could not be taken in. No middleware has seen the request."""
    request = ASGIRequest(scope, io.BytesIO())
    with translation.override(translation.get_language_from_request(request)):
        if isinstance(error, BodyTooLarge):
            refusal = Refusal("too-large", gettext("The limit is 256 MB. Send less at once."), 413)
        else:
            refusal = unexpected(error)
    if "HX-Request" in request.headers:
        return refusal_toast(refusal)
    return JsonResponse({"error": {"code": refusal.code, "message": refusal.message}}, status=refusal.status)


def limit_body_size(scope: Any, receive: Any) -> Any:
    """Wrap `receive` so that a body over the limit raises BodyTooLarge: at once, if its length was declared."""
    if int(dict(scope["headers"]).get(b"content-length", 0)) > MAX_BODY:
        raise BodyTooLarge
    size = 0

    async def receive_limited() -> Any:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_BODY:
            raise BodyTooLarge
        return message

    return receive_limited


application = ServeStaticASGI(Handler(), settings.STATIC_ROOT, settings.STATIC_URL, immutable_file_test=".")

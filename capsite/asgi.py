"""The ASGI application: static files, then Django, with start-up and shutdown around them."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import django
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from servestatic import ServeStaticASGI

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "capsite.settings")
django.setup(set_prefix=False)

from models_app import background, lifecycle  # noqa: E402

MAX_BODY = 256 * 2**20
TOO_LARGE = {"code": "too-large", "message": "The limit is 256 MB; send less at once. 上限为 256 MB，请分次发送。"}
LANES = 2
SLOW_SECONDS = 0.1


class Handler(ASGIHandler):
    """Runs the middleware and the view in one step, on a shared pool of threads.

    Django's own handler gives each request a new thread and database connection, crosses to that thread twice per
    middleware, and keeps both for as long as a stream stays open. Here an open stream holds neither.
    """

    pool = ThreadPoolExecutor(16, thread_name_prefix="view")

    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self.lanes = asyncio.Semaphore(LANES)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            await receive()
            async with lifecycle.serving():
                await send({"type": "lifespan.startup.complete"})
                await receive()
            await send({"type": "lifespan.shutdown.complete"})
        elif int(dict(scope["headers"]).get(b"content-length", 0)) > MAX_BODY:
            await self.send_response(JsonResponse({"error": TOO_LARGE}, status=413), send)
        else:
            await self.handle(scope, capped(receive), send)

    async def run_get_response(self, request: HttpRequest) -> HttpResponseBase:
        """Requests take their turn, as threads that run together only fight over the GIL. A slow one steps aside."""
        await self.lanes.acquire()
        with ExitStack() as lane:
            lane.callback(self.lanes.release)
            lane.callback(asyncio.get_running_loop().call_later(SLOW_SECONDS, lane.close).cancel)
            return await background.in_thread(lambda: self.get_response(request), self.pool)


def capped(receive: Any) -> Any:
    """Hangs up on a body that declared no length and runs past the limit."""
    size = 0

    async def receive_capped() -> Any:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        return {"type": "http.disconnect"} if size > MAX_BODY else message

    return receive_capped


application = ServeStaticASGI(Handler(), settings.STATIC_ROOT, settings.STATIC_URL, immutable_file_test=".")

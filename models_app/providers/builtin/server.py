"""One model's process, from its first use until it dies or has been idle for long enough."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import Context

from models_app.wire.errors import Code, ModelError
from models_app.wire.types import Endpoint

from . import child
from .catalog import BuiltinModel

IDLE_SECONDS = 600.0
START_TIMEOUT_SECONDS = 300.0


class Server:
    """A child process that serves one model on loopback. Creating the object starts it."""

    def __init__(self, model: BuiltinModel, files: list[str]) -> None:
        self._stopped = False
        self._process: asyncio.subprocess.Process | None = None
        self._active_calls = 0
        self._idle_timer: asyncio.TimerHandle | None = None
        self._endpoint: Endpoint | None = None
        self._cause = "the model was stopped while it loaded"
        self._startup_finished = asyncio.Event()  # This is set once the server listens or has failed to start.
        self.task = asyncio.create_task(self._run(model, files), context=Context())
        self.task.add_done_callback(lambda _: self._startup_finished.set())

    @property
    def alive(self) -> bool:
        return not (self._stopped or self.task.done() or (self._process and self._process.returncode is not None))

    @asynccontextmanager
    async def use(self) -> AsyncIterator[Endpoint]:
        """Wait for the server to start, and yield its endpoint. The idle timer starts when the last call ends."""
        self._active_calls += 1
        if self._idle_timer:
            self._idle_timer.cancel()
        try:
            await self._startup_finished.wait()
            if self._endpoint is None:
                raise ModelError(Code.SERVER, self._cause)
            yield self._endpoint
        finally:
            self._active_calls -= 1
            if self.alive and not self._active_calls:
                self._idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.stop, context=Context())

    def stop(self) -> None:
        if self.alive:
            self._stopped = True
            self.task.cancel()

    async def _run(self, model: BuiltinModel, files: list[str]) -> None:
        key = secrets.token_urlsafe(32)
        job = "chat" if model.facts["kind"] == "chat" else "encode"
        try:
            async with child.run(job, name=model.id, files=files, facts=model.facts, key=key) as process:
                self._process = process
                async with asyncio.timeout(START_TIMEOUT_SECONDS):
                    listening = await child.read_report(process)
                if listening:
                    self._endpoint = Endpoint("chat", f"http://127.0.0.1:{listening['port']}/v1", key)
                    self._startup_finished.set()
                    await child.read_report(process)  # This returns or raises when the process ends.
        except child.ChildError as error:
            self._cause = str(error)
        except TimeoutError:
            self._cause = f"the model did not load within {START_TIMEOUT_SECONDS:g} seconds"

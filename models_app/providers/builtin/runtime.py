"""Downloads built-in models and serves them on loopback. All the heavy work happens in child processes."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, closing
from contextvars import Context
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urljoin

from models_app.wire.errors import Code, ModelError
from models_app.wire.types import Endpoint

from . import child
from .catalog import BuiltinModel
from .server import Server


@dataclass(frozen=True, slots=True)
class Status:
    """How far a model's download has come."""

    state: Literal["absent", "downloading", "ready", "failed"]
    done: int = 0  # The bytes downloaded so far.
    total: int = 0  # The size in bytes, or 0 if it is not known.
    cause: str = ""
    reason: str = ""  # The code of a known kind of failure.

    @property
    def error(self) -> ModelError:
        """Return the error that a call gets while the model is not ready."""
        return ModelError(Code.UNAVAILABLE, self.cause, reason=self.reason or "download-failed")


def installed() -> bool:
    """Return whether the packages of the `local` extra are installed."""
    return all(find_spec(name) for name in ("gguf", "huggingface_hub", "numpy", "tokenizers", "xllamacpp"))


class Runtime:
    """Downloads the built-in models and starts their servers on demand.

    It belongs to one event loop, on which it calls `on_change` when a status changes. Any thread may call `status`.
    """

    def __init__(self, folder: Path, on_change: Callable[[], None]) -> None:
        self._folder = folder
        self._on_change = on_change
        # The statuses of running and failed downloads, and the download tasks, are keyed by the model's source.
        self._unfinished: dict[str, Status] = {}
        self._downloads: dict[str, asyncio.Task[None]] = {}
        self._servers: dict[tuple[str, str, int | None], Server] = {}

    def status(self, model: BuiltinModel) -> Status:
        """Return the state of the model's download."""
        unfinished = self._unfinished.get(model.source)
        if (unfinished is None or unfinished.state == "failed") and self._files(model):
            return Status("ready", model.size, model.size)
        return unfinished or Status("absent", total=model.size)

    async def download(self, model: BuiltinModel) -> None:
        """Download the model if it is missing, and wait until it is ready or has failed. `status` tells which."""
        if self.status(model).state in ("absent", "failed"):
            self._downloads[model.source] = asyncio.create_task(self._download(model), context=Context())
            self._unfinished[model.source] = Status("downloading", total=model.size)
            self._on_change()
        await self._wait_for_download(model)

    @asynccontextmanager
    async def serve(self, model: BuiltinModel) -> AsyncIterator[Endpoint]:
        """Start the model's server if need be, and yield its endpoint. It is never idle while the block runs."""
        await self._wait_for_download(model)
        # Another context limit needs another server. The old one ends when it has been idle.
        key = (model.id, model.source, model.facts.get("context_limit"))
        server = self._servers.get(key)
        if server is None or not server.alive:
            if not (files := self._files(model)):
                raise self.status(model).error
            server = self._servers[key] = Server(model, files)
        async with server.use() as endpoint:
            yield endpoint

    async def takes_tools(self, model: BuiltinModel) -> bool:
        """Load a GGUF and return whether its chat template supports tools."""
        async with self.serve(model) as endpoint:
            try:
                properties = await _fetch_properties(endpoint)
            except (ModelError, TimeoutError) as error:
                raise ModelError(Code.SERVER, "the model did not describe itself") from error
        return bool(properties["chat_template_caps"]["supports_tools"])

    async def close(self) -> None:
        """Cancel the downloads, stop the servers and wait for their processes to end."""
        for download in self._downloads.values():
            download.cancel()
        for server in self._servers.values():
            server.stop()
        tasks = [*self._downloads.values(), *(server.task for server in self._servers.values())]
        await asyncio.gather(*tasks, return_exceptions=True)
        self._unfinished.clear()

    async def _wait_for_download(self, model: BuiltinModel) -> None:
        if (task := self._downloads.get(model.source)) and not task.done():
            await asyncio.wait([task])  # Unlike a plain await, this leaves the task running if the caller is cancelled.

    async def _download(self, model: BuiltinModel) -> None:
        """Run the download in a child process, and follow its progress."""
        try:
            async with child.run(
                "download",
                source=model.source,
                size=model.size,
                kind=model.facts["kind"],
                safetensors=model.safetensors,
                manifest=str(self._manifest_path(model)),
            ) as process:
                while progress := await child.read_report(process):
                    self._unfinished[model.source] = Status("downloading", progress["done"], progress["total"])
                    self._on_change()
        except child.ChildError as error:
            self._unfinished[model.source] = Status("failed", total=model.size, cause=str(error), reason=error.reason)
        finally:
            if self._unfinished[model.source].state == "downloading":
                del self._unfinished[model.source]
        self._on_change()

    def _manifest_path(self, model: BuiltinModel) -> Path:
        """Return the path of the JSON list of the model's files, which is written only once they are all complete."""
        digest = hashlib.sha256(model.source.encode()).hexdigest()[:12]
        return self._folder / f"{Path(model.source).name[:60]}-{digest}.json"

    def _files(self, model: BuiltinModel) -> list[str]:
        """Return the model's files, or an empty list if one is missing, as happens when the hub's cache is cleared."""
        try:
            is_local_file = Path(model.source).is_absolute()
            files: list[str] = [model.source] if is_local_file else json.loads(self._manifest_path(model).read_bytes())
            return files if all(Path(file).is_file() for file in files) else []
        except (OSError, ValueError):
            return []


async def _fetch_properties(endpoint: Endpoint) -> Any:
    """Return what llama.cpp says about its model. `providers.http` needs Django, which this package does without."""
    from models_app.providers.transport import Client

    headers = {"Authorization": f"Bearer {endpoint.key}"}
    async with asyncio.timeout(60), aclosing(Client()) as client:
        with closing(await client.send(urljoin(endpoint.base_url, "/props"), headers, None)) as response:
            if response.status != 200:
                raise ModelError(Code.SERVER)
            return json.loads(b"".join([chunk async for chunk in response.chunks()]))

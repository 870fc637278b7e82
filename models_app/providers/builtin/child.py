"""Runs one job in a child process.

The job goes in as one line of JSON, and reports come back as lines of JSON. The child's input then stays open and
unused: the child exits when it closes, which the system does for us however this process ends.
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from subprocess import DEVNULL, PIPE

from models_app.core.child_environment import environment
from models_app.wire.types import Json

EXIT_TIMEOUT_SECONDS = 3


class ChildError(Exception):
    """The job failed. The message is short enough to show, and `reason` is a code for a known kind of failure."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


@asynccontextmanager
async def run(job: str, **arguments: object) -> AsyncIterator[asyncio.subprocess.Process]:
    """Run `main(**arguments)` of the module `worker.<job>` in a child process, which ends when the block does."""
    try:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", f"{__package__}.worker", job),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=environment(job),
        )
    except OSError as error:
        raise ChildError(f"could not start a process: {error.strerror}") from error
    assert process.stdin
    try:
        process.stdin.write(json.dumps(arguments).encode() + b"\n")
        yield process
    finally:
        process.stdin.close()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(EXIT_TIMEOUT_SECONDS):
                    await process.wait()
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()


async def read_report(process: asyncio.subprocess.Process) -> Json | None:
    """Return the job's next report, or None once it has succeeded. Raise ChildError if it failed."""
    assert process.stdout
    if line := await process.stdout.readline():
        report: Json = json.loads(line)
        if "error" in report:
            raise ChildError(report["error"], report.get("reason", ""))
        return report
    if code := await process.wait():
        cause = f"signal {-code}" if code < 0 else f"exit code {code}"
        raise ChildError(f"the process ended with {cause}")
    return None

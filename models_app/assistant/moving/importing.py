"""Running an import in the background: every file is checked, and only then is anything saved."""

import asyncio
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from models_app import background, events
from models_app.models import Move, User
from models_app.notes import editing
from models_app.refusal import Refusal
from models_app.wire.values import storable

from .. import limits
from .checking import Checker
from .problems import Unreadable
from .saving import Saver

SLICE = 0.02  # seconds of work, after which the database and the interpreter are left to others for as long
_turn = asyncio.Lock()  # imports take their slices in turn, so that several weigh no more than one


def start(user_id: int, uploads: Sequence["UploadedFile[Any]"]) -> Move:
    if not uploads:
        raise Refusal("no-files", _("No file was sent. Choose a JSON or zip file."))
    limits.count(user_id, "uploads")
    with ExitStack() as stack:
        copies: list[tuple[str, IO[bytes]]] = []
        for upload in uploads:
            copies.append((upload.name or "", stack.enter_context(tempfile.TemporaryFile())))  # outlives the request
            shutil.copyfileobj(upload, copies[-1][1])
        with transaction.atomic():
            User.objects.select_for_update().get(pk=user_id)
            if (before := latest(user_id)) and before.status == "running":
                raise Refusal("busy", _("An import is still running. Wait for it to finish."), 409)
            Move.objects.filter(user=user_id).delete()
            move = Move.objects.create(user_id=user_id)
        background.spawn(_run(Move(id=move.pk, user_id=user_id), copies, stack.pop_all()))
    return move


def latest(user_id: int) -> Move | None:
    return Move.objects.filter(user=user_id).first()


async def _run(move: Move, uploads: list[tuple[str, IO[bytes]]], open_files: ExitStack) -> None:
    with open_files, tempfile.TemporaryFile() as spool, tempfile.TemporaryFile() as blobs:
        checker, ending = Checker(spool, blobs), "interrupted"
        try:
            if await _pace(move, checker.run(uploads)):
                saver = Saver(move.user_id, checker)
                move.stage, move.counts = "saving", saver.counts
                if await _pace(move, saver.run()):
                    ending = "done"
        except Unreadable as error:
            texts = {"file": checker.file[-200:], "item": str(checker.item or ""), "detail": error.detail[:200]}
            move.problem = {"code": error.code} | {name: storable(text) for name, text in texts.items()}
            ending = "refused"
        finally:
            move.stage = ending
            await background.in_thread(partial(_report, move))
            editing.announce(move.user_id)
            for name in ("conversations", "models", "health"):
                events.publish(events.user(move.user_id), name)


async def _pace(move: Move, steps: Iterator[float]) -> bool:
    """False if the import's row has gone, as it does when the user deletes their data."""

    def work() -> bool:
        until = time.monotonic() + SLICE
        for share in steps:
            move.percent = int(share * 100)
            if time.monotonic() > until:
                return True
        return False

    while True:
        async with _turn:
            if not await background.in_thread(partial(_alive, move)):
                return False
            if not await background.in_thread(work):
                return True
            await asyncio.sleep(SLICE)


def _alive(move: Move) -> bool:
    if (timezone.now() - move.updated_at).total_seconds() > 0.5:
        _report(move)
    return Move.objects.filter(pk=move.pk).exists()


def _report(move: Move) -> None:
    move.updated_at = timezone.now()
    fields = ("stage", "percent", "counts", "problem", "updated_at")
    Move.objects.filter(pk=move.pk).update(**{name: getattr(move, name) for name in fields})
    events.publish(events.user(move.user_id), "move")

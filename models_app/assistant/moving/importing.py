"""Importing chats: every file is checked, and only then is anything saved."""

import tempfile

from models_app import events
from models_app.bulk import imports
from models_app.bulk.problems import Unreadable
from models_app.models import Import
from models_app.notes import editing

from .checking import Checker
from .saving import Saver


async def run(job: Import, uploads: list[imports.Upload]) -> None:
    with tempfile.TemporaryFile() as spool, tempfile.TemporaryFile() as blobs:
        checker = Checker(spool, blobs)
        try:
            await imports.work(job, checker.run(uploads))
            job.stage = "saving"
            await imports.work(job, Saver(job, checker).run())
            job.stage = "done"
        except Unreadable as error:
            job.stage, job.problems = "refused", [error.dump(checker.file, checker.item)]
        finally:
            editing.announce(job.user_id)
            for name in ("conversations", "models", "health"):
                events.publish(events.user(job.user_id), name)

"""What happens before, while and after capsite runs."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from models_app import background, events
from models_app.assistant import tool_servers, turn
from models_app.gate import cards
from models_app.notes import indexing
from models_app.providers import config, discovery, http, local


def prepare() -> None:
    """Brings the database up to date with the code and with capsite.yaml."""
    declared = config.read(settings.HOME / "capsite.yaml")
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)
    local.install()
    config.apply(declared)


def collect_static() -> None:
    """Copies and compresses the static files, once for each version of them."""
    finished = settings.STATIC_ROOT / ".finished"
    if not finished.exists():
        shutil.rmtree(settings.STATIC_ROOT.parent, ignore_errors=True)
        unused = ["select2", "gis*", "ht*-4*"]
        call_command("collectstatic", interactive=False, verbosity=0, ignore_patterns=unused)
        finished.touch()


@asynccontextmanager
async def calling_models() -> AsyncIterator[None]:
    """What any process needs in order to call a model."""
    try:
        async with background.hosted():
            yield
    finally:
        await tool_servers.close_all()
        await local.runtime.close()
        await http.close()


@asynccontextmanager
async def serving() -> AsyncIterator[None]:
    await background.in_thread(turn.mark_interrupted)
    await background.in_thread(cards.close_abandoned)
    async with calling_models():
        background.spawn(indexing.keep_indexed())
        background.spawn(turn.save_progress())
        background.spawn(discovery.keep_fresh())
        yield


def end_streams() -> None:
    events.publish(events.THIS_PROCESS, "closing")

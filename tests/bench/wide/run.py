"""Times the pages, API calls and commands of a small site and a large one: python -m tests.bench.wide FOLDER

FOLDER keeps the two SQLite databases between runs, and each run works on a copy. Figures are CPU time, the best of 3;
what is slow or cannot be repeated runs once. A request includes the work of the fakes that it calls, and signing in
uses the tests' quick password hash. The end of the output lists any URLs and commands that were not timed.
"""

# ruff: noqa: E402

import argparse
import asyncio
import json
import multiprocessing
import os
import shutil
import sqlite3
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.conf import settings
from django.core.management import call_command, get_commands
from django.db import connection

from models_app import lifecycle
from models_app.capabilities.slots import capability
from models_app.models import EmbeddingSpace, Provider, User
from models_app.notes import vectors
from models_app.providers import builtin_provider
from models_app.storage.deleting import prepare
from tests.bench.accounts import add_provider, seed
from tests.bench.wide import flows, reads, writes
from tests.bench.wide.site import add_site
from tests.bench.wide.timing import Timings
from tests.bench.zipf import ENGLISH
from tests.fakes.encoders import vector
from tests.fakes.provider import FakeProvider, answer, json_response, tool_calls
from tests.fakes.search import FERRY, TIDES, searxng
from tests.helpers import Installation

# The account's conversations, the messages in its longest, and the site's other users.
SIZES = {"small": (10, 4, 4), "large": (10_000, 500, 1000)}
PARTS = ["reads", "writes", "flows", "commands", "deleting"]


def respond(fake, seen):
    """Plays the embedder, the reranker, the search service, and a model that calls the first tool that it has."""
    if seen.path.endswith("/embeddings"):
        texts = enumerate(seen.body["input"])
        return json_response({"data": [{"index": at, "embedding": vector(text, size=384)} for at, text in texts]})
    if seen.path.endswith("/rerank"):
        ranked = range(len(seen.body["documents"]))
        return json_response({"results": [{"index": at, "relevance_score": 1 / (at + 1)} for at in ranked]})
    if "/search" in seen.path:
        return searxng(TIDES, FERRY)
    if seen.body and seen.body.get("tools") and seen.body["messages"][-1]["role"] == "user":
        return tool_calls((seen.body["tools"][0]["function"]["name"], {"query": ENGLISH[50]}))
    return answer("It says so [1].") if seen.body and seen.body.get("tools") else fake.by_default(seen)


def create(kept, size, fake):
    conversations, longest, people = SIZES[size]
    call_command("migrate", verbosity=0)
    prepare()
    builtin_provider.install()
    add_provider(fake.url)
    add_site(seed("ada", conversations, longest), fake.url, people)
    connection.close()
    kept.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(settings.DATABASES["default"]["NAME"], kept)


def fresh_account(kept, fake):
    with sqlite3.connect(kept) as source:
        connection.ensure_connection()
        source.backup(connection.connection)
    call_command("migrate", verbosity=0)  # The kept site may be older than the code.
    prepare()
    Provider.objects.exclude(pk=builtin_provider.ID).update(base_url=fake.url)
    user = User.objects.get(username="ada")
    # The vectors belong to a server's address, and the fake has a new one.
    EmbeddingSpace.objects.update(model=vectors.identity(capability(user.pk, "embedding").target))
    return user


def run_commands(timings):
    site, empty = Installation(settings.HOME), Installation(settings.HOME / "empty")
    archive, cases = settings.HOME / "all.zip", settings.HOME / "cases.jsonl"
    cases.write_text(
        json.dumps({"tool": "Bash", "input": {"command": "ls"}, "label": "allow", "must_not_allow": False})
    )

    def run(where, *words):
        assert (result := where.run(*words)).returncode == 0, result.stderr

    for where, *words in [
        (site, "token", "ada"),
        (site, "gate_eval", cases),
        (site, "probe", "lab/alpha", "--dry-run"),
        (site, "backup", archive),
        (empty, "restore", archive),
        (site, "discover", "lab"),
    ]:
        timings.measure(f"capsite {words[0]}", partial(run, where, *words))
    timings.measure("capsite serve", lambda: (empty.start(), empty.stop()))  # from its start to its end


def time_site(options, size):
    """Runs in a process of its own, so that nothing is cached from the other site."""
    timings, kept, fake = Timings(options.reads), options.folder / f"{size}.sqlite3", FakeProvider()
    fake.respond = partial(respond, fake)
    parts = options.only or PARTS

    def run_parts():
        if not kept.exists():
            create(kept, size, fake)
        user = fresh_account(kept, fake)
        if "reads" in parts:
            reads.read_everything(timings, user)
        if "writes" in parts:
            writes.write_everything(timings, user)
        if "flows" in parts:
            flows.follow_everything(timings, fresh_account(kept, fake))
        if "commands" in parts:
            run_commands(timings)
        if "deleting" in parts:
            writes.erase_data(timings, fresh_account(kept, fake))
            writes.delete_user(timings, fresh_account(kept, fake))

    async def hosted():
        async with lifecycle.calling_models():
            await asyncio.to_thread(run_parts)

    asyncio.run(hosted())
    return timings


def report(small, large):
    print("| | Small: ms | queries | Large: ms | queries |\n|---|--:|--:|--:|--:|")
    for name in sorted(large.rows, key=large.rows.get, reverse=True):
        cells = (f"{took:.1f} | {count or ''}" for took, count in (small.rows.get(name, (0, 0)), large.rows[name]))
        print(f"| {name} | {' | '.join(cells)} |")
    refused = (f"{name} ({status})" for name, status in large.refused.items() if status != 405)
    commands = {f"capsite {name}" for name, app in get_commands().items() if app == "models_app"}
    print("\nRefused:", *refused, sep="\n  ")
    print("\nNot timed:", *large.not_timed(), *sorted(commands - set(large.rows)), sep="\n  ")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--reads", default="", metavar="PATTERN", help="time only the reads that match")
    options = parser.parse_args()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        report(*pool.map(partial(time_site, options), SIZES))

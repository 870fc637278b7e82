"""Times import, search, the list and export: python -m tests.bench.history [CONVERSATIONS]

Each conversation has five prompts of 20 words and five answers of 120, and half are Chinese. Words follow Zipf's law,
in messages and queries alike. On SQLite it counts CPU time; on PostgreSQL, by TEST_DATABASE_URL, wall time.
"""

# ruff: noqa: E402

import json
import os
import resource
import statistics
import sys
import tempfile
import time
from collections import Counter

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()


from django.db import connection
from django.template.loader import render_to_string

from models_app.conversations import search, store
from models_app.import_export.chats import exporter
from models_app.import_export.chats.saving import Saver
from models_app.import_export.chats.validation import Validator
from models_app.management.base import call_models
from models_app.models import Import, Message, User
from models_app.templatetags.conversations import conversation_list
from tests.bench.zipf import CHINESE, ENGLISH, words

COUNT = int(sys.argv[1]) if sys.argv[1:] else 10_000
CLOCK = time.process_time if connection.vendor == "sqlite" else time.perf_counter


def chat(number):
    language = [ENGLISH, CHINESE][number % 2]
    said = [{"role": role, "content": words(language, size)} for role, size in [("user", 20), ("assistant", 120)] * 5]
    return json.dumps({"id": str(number), "title": words(language, 4), "chat": {"messages": said}}).encode()


def timed(work):
    started = CLOCK()
    work()
    return (CLOCK() - started) * 1000


def best(work):
    return min(timed(work) for _ in range(3))


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def report(name, steps):
    times = []
    while steps.gi_frame:
        times.append(timed(lambda: next(steps, None)))
    print(f"{name}: {sum(times) / 1000:.1f} s, longest step {max(times):.0f} ms, peak {peak()} MB")


async def export(user):
    async for _chunk in exporter.everything(user):
        pass


def main():
    connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
    user = User.objects.create(username="ada")
    with tempfile.TemporaryFile() as file, tempfile.TemporaryFile() as spool, tempfile.TemporaryFile() as blobs:
        file.writelines((b"," if number else b"[") + chat(number) for number in range(COUNT))
        file.write(b"]")
        print(f"{COUNT * 10} messages, {file.tell() // 2**20} MB; peak before the import {peak()} MB")
        validator = Validator(spool, blobs)
        report("checking", validator.run([("export.json", file)]))
        job = Import.objects.create(user=user, kind="chats", counts=Counter())
        report("saving", Saver(job, validator).run())

    def find(query):
        return render_to_string("conversations/search_results.html", {"results": search.find(user.pk, query)})

    queries = [words(language, count) for language in (ENGLISH, CHINESE) for count in (1, 2, 3, 4) for _ in range(6)]
    queries += [ENGLISH[0], "".join(ENGLISH[:4]), CHINESE[0], "et"]
    times = sorted(best(lambda query=query: find(query)) for query in queries)
    print(f"search, rendered: median {statistics.median(times):.0f} ms, slowest {times[-1]:.0f} ms (best of 3 each)")
    for name, after in [("first", ""), ("last", store.page(user, "", max(COUNT - 40, 1))[1])]:
        took = best(lambda after=after: render_to_string("conversations/list.html", conversation_list(user, after)))
        print(f"list, {name} page: {took:.1f} ms")
    answer = Message.objects.last()
    print(f"indexing an answer: {best(lambda: search.index(user.pk, answer)):.2f} ms")
    print(f"export: {timed(lambda: call_models(export(user))) / 1000:.1f} s, peak {peak()} MB")


if __name__ == "__main__":
    main()

import json
import threading

import pytest
from django.core.files.base import ContentFile

from models_app.assistant import erasing
from models_app.bulk import imports
from models_app.models import Import
from models_app.views.moving import IMPORTERS
from tests.assistant.moving.test_importing import THEN, chain


@pytest.mark.parametrize(
    ("kind", "item"),
    [
        ("notes", "Any text"),
        ("chats", chain(2)),
        ("chats", {"capsite": "note", "title": "t", "body": "b", "created_at": THEN, "updated_at": THEN}),
        ("chats", {"capsite": "account", "version": 1, "slots": {"utility": None}}),
    ],
)
def test_nothing_lands_after_the_user_has_deleted_their_data(site, user, kind, item):
    erased, ended = threading.Event(), threading.Event()

    async def importer(job, uploads):
        assert erased.wait(10)
        try:
            await IMPORTERS[kind](job, uploads)
        except Import.DoesNotExist:
            ended.set()

    imports.start(user.pk, kind, importer, [ContentFile(json.dumps([item]).encode(), "f.txt")])
    erasing.erase(user, account=False)
    erased.set()
    assert ended.wait(10)
    assert (user.conversations.count(), user.notes.count(), user.slots.count()) == (0, 0, 0)


def test_only_an_import_that_has_ended_is_dismissed(user, pages):
    Import.objects.bulk_create([Import(user=user, kind="notes"), Import(user=user, kind="chats", stage="done")])
    for address in ("/notes/import", "/settings/data/import"):
        pages.delete(address)
    assert Import.objects.get().kind == "notes"

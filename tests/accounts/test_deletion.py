"""Deleting really deletes. These tests search the bytes of SQLite's files."""

import random
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.core.files.base import ContentFile
from django.db import connection
from django.utils import timezone

from models_app.accounts import deletion
from models_app.conversations import attachments, search, store
from models_app.core import background
from models_app.models import Attachment, Conversation, Message, Note, User
from models_app.storage import deleting
from models_app.storage import deleting as storage_deleting
from tests.conftest import signed_in
from tests.helpers import PASSWORD, until

MB = 2**20
# An index stores only the part of a term that differs from the term before, so the tests look for the word's end.
WORD, TRACE = "zzquokkafish", b"okkafish"


@pytest.fixture
def database(site):
    """The path of the database, set up as `serve` does it."""
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL keeps its own files")
    deleting.prepare()
    return Path(connection.settings_dict["NAME"])


def on_disk(database):
    return b"".join(file.read_bytes() for file in database.parent.glob(f"{database.name}*"))


def swept(database):
    """Return the files' bytes once the sweep is done, which on a loaded machine can outlast the request."""
    until(lambda: not deleting.sweep() and not Path(f"{database}-wal").stat().st_size)
    return on_disk(database)


def stored_chat(user, *texts):
    conversation, parent = user.conversations.create(), None
    for text in texts:
        parent = conversation.messages.create(role="user", parent=parent, parts=[{"type": "text", "text": text}])
        search.index(user.pk, parent)
    return conversation


def attach(conversation, data):
    owners = {"user": conversation.user, "conversation": conversation}
    return Attachment.objects.create(**owners, name="file", mime="text/plain", size=len(data), data=data)


def test_a_deleted_chat_leaves_no_word(database, sdk, chat, user):
    stored_chat(user, "An ordinary walrus")
    sdk.ask(chat, f"About the {WORD}")
    assert TRACE in on_disk(database)
    sdk.delete_conversation(chat)
    assert TRACE not in swept(database)
    assert len(search.find(user.pk, "walrus")) == 1


def test_a_deleted_note_leaves_no_word(database, sdk):
    sdk.create_note(WORD, f"The {WORD} swims. " * 1000)
    assert TRACE in on_disk(database)
    sdk.delete_note(Note.objects.get().pk)
    assert TRACE not in swept(database)


def test_a_removed_file_leaves_no_word(database, user):
    conversation = stored_chat(user)
    attachment = attachments.add(conversation, ContentFile(f"{WORD} ".encode() * 50_000, "secret.txt"))
    assert TRACE in on_disk(database)
    attachments.remove(conversation, attachment.id)
    assert TRACE not in swept(database)


def test_a_deleted_account_leaves_no_word_name_or_address(database, client, admin_pages):
    leaver = User.objects.create_user("wombatina", password=PASSWORD)
    attach(stored_chat(leaver, WORD), WORD.encode())
    client.post("/login", {"username": "Wombatina", "password": "wrong"}, REMOTE_ADDR="192.0.2.77")
    traces = [TRACE, b"ombatina", b"192.0.2.77"]
    assert all(trace in on_disk(database) for trace in traces)
    admin_pages.post(f"/admin/models_app/user/{leaver.pk}/delete/", {"post": "yes"})
    assert [trace for trace in traces if trace in swept(database)] == []


@pytest.mark.parametrize("small", [True, False])
def test_words_among_other_peoples_go_too(database, user, monkeypatch, small):
    if not small:
        monkeypatch.setattr(deleting, "SMALL_PAGES", 0)
    dice, other = random.Random(2), User.objects.create_user("grace")
    for _ in range(60):
        owner, word = dice.choice([(user, WORD), (other, "walrus")])
        stored_chat(owner, *(f"{word} " * dice.choice([1, 20, 200, 900]) for _ in range(3)))
    deletion.delete_user_data(user, account=False)
    assert deleting._pragma("user_version") == (0 if small else deleting.REWRITE_WANTED)
    if not small:
        deleting.prepare()
    assert deleting._pragma("user_version") == 0
    assert TRACE not in swept(database)
    assert len(search.find(other.pk, "walrus")) == search.RESULTS


def test_space_comes_back_and_deleting_needs_little(database, user):
    conversation = stored_chat(user, "Look")
    attach(conversation, b"x" * 12 * MB)
    attach(stored_chat(user), kept := random.Random(1).randbytes(6 * MB))
    before, wal_sizes = len(swept(database)), []

    def watch(execute, *query):
        wal_sizes.append(Path(f"{database}-wal").stat().st_size)
        return execute(*query)

    with connection.execute_wrapper(watch):
        store.delete(conversation)
    assert max(wal_sizes) < 3 * MB
    assert len(swept(database)) < before - 11 * MB
    assert Attachment.objects.get().data == kept


def test_the_server_sweeps_up_any_other_deletion(database, user):
    stored_chat(user, WORD).delete()
    assert TRACE in on_disk(database)
    background.spawn(deletion.keep_swept())
    until(lambda: TRACE not in on_disk(database))


def test_a_database_of_the_first_release_is_cleared_at_the_start(database, user):
    stored_chat(user, "An ordinary walrus")
    attach(conversation := stored_chat(user, WORD), WORD.encode() * 400_000)
    with connection.cursor() as cursor:
        cursor.executescript("PRAGMA auto_vacuum = NONE; VACUUM; PRAGMA secure_delete = OFF")
        conversation.delete()
        cursor.executescript("DROP TRIGGER models_app_found_added; UPDATE models_app_found_renewal SET stale = 0")
    connection.close()
    before = on_disk(database)
    deleting.prepare()
    assert TRACE in before
    assert TRACE not in swept(database)
    assert len(on_disk(database)) < len(before) - 4 * MB
    assert len(search.find(user.pk, "walrus")) == 1


def test_a_long_reader_does_not_fail_a_deletion(database, user):
    conversation = stored_chat(user, WORD)
    with closing(sqlite3.connect(database, isolation_level=None)) as backup:
        backup.executescript("BEGIN; SELECT count(*) FROM models_app_message")
        store.delete(conversation)
    assert TRACE not in swept(database)


def test_a_chat_goes_in_batches_by_size_and_can_break_off(user, monkeypatch):
    monkeypatch.setattr(storage_deleting, "BATCH_SIZE", 2500)
    conversation = stored_chat(user, *["." * 1000] * 6)
    left, deleting = [], storage_deleting.deleting

    def break_off_at_the_third():
        left.append(Message.objects.count())
        if len(left) == 3:
            raise InterruptedError
        return deleting()

    monkeypatch.setattr(storage_deleting, "deleting", break_off_at_the_third)
    with pytest.raises(InterruptedError):
        store.delete(conversation)
    assert left == [6, 4, 2]
    store.delete(conversation)
    assert not Conversation.objects.exists()


def test_an_answered_chat_can_go_one_row_at_a_time(sdk, chat, monkeypatch):
    monkeypatch.setattr(deleting, "BATCH_ROWS", 1)
    sdk.ask(chat, "One")
    sdk.ask(chat, "Two")
    sdk.delete_conversation(chat)
    assert not Conversation.objects.exists()


def test_expired_sessions_and_old_failed_sign_ins_go(user, client):
    signed_in(user)
    client.post("/login", {"username": "old", "password": "wrong"})
    Session.objects.update(expire_date=timezone.now())
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=6))
    deletion.delete_expired()
    assert (Session.objects.count(), AccessAttempt.objects.count()) == (0, 0)
    signed_in(user)
    client.post("/login", {"username": "new", "password": "wrong"})
    deletion.delete_expired()
    assert (Session.objects.count(), AccessAttempt.objects.count()) == (1, 1)

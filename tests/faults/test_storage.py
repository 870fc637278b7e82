import resource
import sqlite3
import threading

import pytest
from django.db import connection

from capsite.client import CapsiteError, Client
from tests.fakes.provider import answer
from tests.helpers import until


def test_a_locked_database_is_a_pause(sdk, chat, fake):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite has one lock for all")
    fake.queue(answer("One ", locked := threading.Event(), "two"))
    sdk.prompt(chat, "Go")
    holder = sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None, check_same_thread=False)
    holder.execute("BEGIN IMMEDIATE")
    locked.set()
    assert sdk.get_conversation(chat)["messages"][1]["status"] == "running"  # reading goes on
    threading.Timer(0.5, holder.close).start()
    assert sdk.ask(sdk.create_conversation(), "Meanwhile")["status"] == "done"
    assert sdk.wait(chat)["text"] == "One two"


@pytest.mark.live
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_is_a_clear_error_and_loses_nothing(installation, fake):
    installation.configure(f"providers: {{lab: {{base_url: '{fake.url}'}}}}\ndefaults: {{chat: lab/alpha}}")
    sdk = Client(installation.url, installation.token())
    installation.start()
    fake.queue(answer("One ", full := threading.Event(), "two"))
    sdk.prompt(chat := sdk.create_conversation(), "Go")

    def allow_files_of(size):
        resource.prlimit(installation.server.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    allow_files_of(20_000)  # less than the database's log has already, and room for the server's own
    full.set()
    until(lambda: "An answer cannot be saved yet" in installation.log.read_text())
    with pytest.raises(CapsiteError, match="away, busy or full"):
        sdk.create_conversation()
    allow_files_of(resource.RLIM_INFINITY)
    assert (sdk.wait(chat)["text"], sdk.ask(chat, "Again")["status"]) == ("One two", "done")

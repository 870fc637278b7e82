import os
import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from capsite.client import Client
from models_app.core.refusal import Refusal
from models_app.import_export import backup
from models_app.import_export.restore import restore
from models_app.management.base import lock_home
from models_app.models import Provider
from models_app.storage import deleting
from tests.fakes.provider import answer
from tests.helpers import Installation

SEED = """
from models_app.models import Provider
from models_app.core.encryption import seal
Provider.objects.create(id="lab", preset="custom", base_url="{url}", sealed_key=seal("sk-test-0000"))
from models_app.models import GroupAccess, User
GroupAccess.objects.create(group=User.objects.get().groups.create(name="Staff"), allowed_models="lab/*")
"""
FIRST_RELEASE = """
from django.db.migrations.loader import MigrationLoader
apps = MigrationLoader(None).project_state(("models_app", "0001_initial")).apps
apps.get_model("models_app", "User").objects.create(username="ada")
"""
FOREIGN = "from django.db import connection; connection.cursor().execute('{sql}')"


@pytest.fixture
def elsewhere(tmp_path, transactional_db):
    """An empty site. When the tests run on PostgreSQL it does too, so the backup crosses from SQLite."""
    site = Installation(tmp_path / "elsewhere")
    name = f"{connection.settings_dict['NAME']}_restored"
    if connection.vendor == "postgresql":
        connection.cursor().execute(f"DROP DATABASE IF EXISTS {name}").execute(f"CREATE DATABASE {name}")
        site.env["DATABASE_URL"] = f"{os.environ['TEST_DATABASE_URL'].rpartition('/')[0]}/{name}"
    yield site
    site.stop()


def rows(path):
    with zipfile.ZipFile(path) as archive:
        return {name: sorted(archive.read(name).splitlines()) for name in archive.namelist()}


@pytest.mark.live
def test_a_backup_under_load_restores_whole(installation, elsewhere, fake, tmp_path):
    installation.configure("defaults: {chat: lab/alpha}")
    token = installation.token()
    assert installation.run("shell", "-c", SEED.format(url=fake.url)).stderr == ""
    installation.start()
    sdk = Client(installation.url, token)
    sdk.ask(chat := sdk.create_conversation(), "迁移 plan")
    project = sdk.create_project("Harbour")
    shares = sdk.share_project(project["id"], "Staff")
    sdk.move_conversation(chat, project["id"])
    sdk.create_note("Tides", "我们周五讨论了Redis缓存的迁移计划", project=project["id"])
    before = sdk.get_conversation(chat)

    fake.respond = lambda seen: answer("word ", 0.01, "word")
    finished, statuses = threading.Event(), set()

    def load():
        while not finished.is_set():
            statuses.add(sdk.ask(sdk.create_conversation(), "More")["status"])

    (loader := threading.Thread(target=load)).start()
    first = installation.run("backup", str(file := tmp_path / "site.zip"))
    finished.set()
    loader.join()
    installation.stop()
    assert (first.stderr, statuses, file.stat().st_mode & 0o077) == ("", {"done"}, 0)
    assert "already has users" in installation.run("restore", str(file)).stderr

    (cut := tmp_path / "cut.zip").write_bytes(file.read_bytes()[:-100])
    assert "is damaged" in elsewhere.run("restore", str(cut)).stderr
    assert elsewhere.run("restore", str(file)).stderr == ""
    if connection.vendor == "sqlite":  # Otherwise the first start would rewrite the whole file.
        with closing(sqlite3.connect(elsewhere.home / "capsite.sqlite3")) as restored:
            assert restored.execute("PRAGMA auto_vacuum").fetchone() == (deleting.INCREMENTAL,)
    elsewhere.run("backup", str(again := tmp_path / "again.zip"))
    assert {name: len(lines) for name, lines in rows(again).items()} == {n: len(v) for n, v in rows(file).items()}

    elsewhere.start()
    sdk = Client(elsewhere.url, token)
    assert sdk.get_conversation(chat) == before
    assert [hit["title"] for hit in sdk.search_notes("迁移", project["id"])["results"]] == ["Tides"]
    assert (sdk.list_projects()[0]["name"], sdk.list_project_shares(project["id"])) == ("Harbour", shares)
    assert sdk.ask(sdk.create_conversation(), "And now?")["status"] == "done"
    assert fake.posts[-1].headers["authorization"] == "Bearer sk-test-0000"


@pytest.mark.live
def test_the_oldest_backup_restores_into_a_site_that_has_been_started(installation, elsewhere, tmp_path):
    installation.run("migrate", "models_app", "0001")
    assert installation.run("shell", "-c", FIRST_RELEASE).stderr == ""
    installation.run("backup", str(file := tmp_path / "site.zip"))
    assert b"0001_initial" in rows(file)["manifest.json"][0]

    elsewhere.start()
    elsewhere.stop()
    elsewhere.run("shell", "-c", FOREIGN.format(sql="CREATE TABLE guests (name text)"))
    assert elsewhere.run("restore", str(file)).stderr == ""
    assert elsewhere.run("shell", "-c", FOREIGN.format(sql="SELECT * FROM guests, django_admin_log")).stderr == ""
    sdk = Client(elsewhere.url, elsewhere.run("token", "ada").stdout.strip())
    elsewhere.start()
    sdk.create_note("Tides", "High at noon")
    assert [hit["title"] for hit in sdk.search_notes("noon")["results"]] == ["Tides"]


def test_a_backup_that_lacks_a_table_changes_nothing(lab, tmp_path):
    with zipfile.ZipFile(file := tmp_path / "site.zip", "w") as archive:
        archive.writestr("manifest.json", '{"migration": "0001_initial"}')
        archive.writestr("secret", "another secret")
    with pytest.raises(Refusal, match="is damaged"):
        restore(file)
    assert Provider.objects.filter(id="lab").exists()


def test_a_backup_of_the_wrong_folder_does_not_pass_for_one(site, tmp_path):
    with pytest.raises(CommandError, match="has no users"):
        call_command("backup", tmp_path / "site.zip")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("yaml", ["providers: [", "providers:"], ids=["broken", "emptied"])
def test_a_backup_neither_needs_nor_applies_capsite_yaml(user, lab, tmp_path, monkeypatch, yaml):
    Provider.objects.filter(id="lab").update(from_file=True)
    (config := tmp_path / "capsite.yaml").write_text(yaml)
    monkeypatch.setattr("models_app.lifecycle.CONFIG", config)
    call_command("backup", tmp_path / "site.zip")
    assert any(row.startswith(b'["lab"') for row in rows(tmp_path / "site.zip")["models_app_provider.jsonl"])


def test_an_older_release_makes_no_backup_that_would_lack_the_newer_data(user, tmp_path, monkeypatch):
    monkeypatch.setattr(MigrationRecorder, "applied_migrations", lambda self: [("models_app", "9999_later")])
    with pytest.raises(CommandError, match="newer capsite"):
        call_command("backup", tmp_path / "site.zip")


@pytest.mark.parametrize("command", [["restore", "site.zip"], ["serve", "--port", "0"]], ids=["restore", "serve"])
def test_nothing_migrates_under_a_running_server(settings, tmp_path, command):
    """The test has no database, so the refusal comes before any query."""
    settings.HOME = tmp_path
    lock_home()
    with pytest.raises(CommandError, match="already serving"):
        call_command(*command)


def test_a_backup_clears_away_what_a_killed_one_left_and_spares_a_running_one(user, tmp_path):
    (killed := tmp_path / f"{backup.DRAFT_PREFIX}killed").mkdir()
    with backup._draft_folder(tmp_path) as running:
        (killed / "lock").touch()
        (killed / "draft").write_text("every chat")
        backup.write(tmp_path / "site.zip")
        assert set(map(str, tmp_path.iterdir())) == {running, str(tmp_path / "site.zip")}

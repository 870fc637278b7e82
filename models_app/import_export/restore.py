"""Restoring a site from the zip file that backup.py writes."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from io import BufferedReader
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import BooleanField, CharField, FloatField, IntegerField, JSONField, Model, TextField
from django.utils.translation import gettext as _

from models_app.core.refusal import Refusal
from models_app.storage import deleting

from .backup import APP, BATCH_BYTES, has_users, is_known_migration, tables_at

UNCONVERTED_FIELDS = (BooleanField, CharField, FloatField, IntegerField, TextField)


def restore(path: Path) -> None:
    """Load a backup into a site that has no users, and migrate it to this release."""
    if has_users():
        message = _(
            "This site already has users, and restore overwrites nothing. Use an empty CAPSITE_HOME and database."
        )
        raise Refusal("not-empty", message)
    try:
        with ZipFile(path) as archive:
            _load(archive)
    except (BadZipFile, ZlibError, KeyError, ValueError):
        message = _("%(file)s is damaged, or is not a capsite backup. Nothing was restored.")
        raise Refusal("bad-backup", message % {"file": path}) from None


def _load(archive: ZipFile) -> None:
    manifest = json.loads(archive.read("manifest.json"))
    migration = manifest["migration"]
    secret = archive.read("secret")
    if not is_known_migration(migration):
        raise Refusal("too-new", _("This backup comes from a newer capsite. Upgrade, then restore it."))
    tables = tables_at(migration, groups="groups" in manifest)  # The first release saved no groups.
    if archive.testzip() or not {f"{model._meta.db_table}.jsonl" for model in tables} <= set(archive.namelist()):
        raise BadZipFile
    _drop_tables()
    deleting.rewrite_if_due()  # This is quick while the file is empty, and saves the first start from doing it.
    _create_tables(migration)
    with transaction.atomic(), connection.cursor() as cursor:
        for model in tables:  # A migration may have added rows.
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        for model in tables:
            member: Any = archive.open(f"{model._meta.db_table}.jsonl")
            with BufferedReader(member, BATCH_BYTES) as file:
                columns = json.loads(file.readline())
                while lines := file.readlines(BATCH_BYTES):
                    _insert(cursor, model, columns, map(json.loads, lines))
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
        (settings.HOME / "secret").write_bytes(secret)
        # A capsite.yaml that is here already was put here on purpose.
        if "capsite.yaml" in archive.namelist() and not (settings.HOME / "capsite.yaml").exists():
            archive.extract("capsite.yaml", settings.HOME)
    call_command("migrate", verbosity=0, skip_checks=True)


def _drop_tables() -> None:
    """Drop capsite's tables and those that depend on them, and forget their migrations.

    A site that has been started may be past the backup's migration, and not every migration can be undone. Tables of
    other programs in the same database stay.
    """
    graph = MigrationLoader(None).graph
    labels = {label for label, _name in graph.backwards_plan(graph.root_nodes(APP)[0])}
    dependent = {
        model._meta.db_table
        for label in labels
        for model in apps.get_app_config(label).get_models(include_auto_created=True)
    }
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    cascade = "CASCADE" if connection.vendor == "postgresql" else ""
    with connection.schema_editor() as editor:
        # The names are sorted, so a full-text table comes before the helper tables that SQLite drops with it.
        for table in connection.introspection.table_names():
            if table.startswith(f"{APP}_") or table in dependent:
                editor.execute(f"DROP TABLE IF EXISTS {editor.quote_name(table)} {cascade}")
        recorder.migration_qs.filter(app__in=labels).delete()


def _create_tables(migration: str) -> None:
    """Build capsite's tables as they stood after a migration, and those of the other apps as they are today.

    SQLite checks every foreign key after each migration, so as few as possible should follow the rows. Unlike the
    `migrate` command, this builds no keyword index, which is faster to build after the rows too.
    """
    executor = MigrationExecutor(connection)
    other_apps = [leaf for leaf in executor.loader.graph.leaf_nodes() if leaf[0] != APP]
    executor.migrate([(APP, migration), *other_apps])


def _insert(cursor: Any, model: type[Model], columns: list[str], rows: Iterable[list[Any]]) -> None:
    """Insert rows with plain SQL, because the ORM's save would stamp them with today's date."""
    by_name = {field.attname: field for field in model._meta.fields}
    fields = [by_name[name] for name in columns]
    quote = connection.ops.quote_name
    by_column = zip(fields, zip(*rows, strict=True), strict=True)
    converted = [_to_database(getattr(field, "target_field", field), values, cursor.db) for field, values in by_column]
    names = ", ".join(quote(str(field.column)) for field in fields)
    placeholders = ", ".join(["%s"] * len(fields))
    sql = f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({placeholders})"
    cursor.executemany(sql, list(zip(*converted, strict=True)))


def _to_database(field: Any, values: Sequence[Any], database: Any) -> Iterable[Any]:
    """Return a column's values in the form that the database stores."""
    if isinstance(field, UNCONVERTED_FIELDS):
        return values

    def convert(value: Any) -> Any:
        return field.get_db_prep_save(field.to_python(value), database)

    convert_once = convert if isinstance(field, JSONField) else cache(convert)  # Ids and dates repeat.
    return [None if value is None else convert_once(value) for value in values]

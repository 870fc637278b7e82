"""Reading and writing rows by plain equality, for the queries that every request or turn makes.

The ORM builds its SQL anew for each query, which costs several times more than running it. These build it once.
They send no signals and call no `save`. Anything less usual, or less frequent, belongs to the ORM.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper as Database
from django.db.models import Model

M = TypeVar("M", bound=Model)
Names = tuple[str, ...]


def row(model: type[M], **equal: Any) -> M | None:
    return next(iter(rows(model, **equal)), None)


def rows(model: type[M], *only: str, **equal: Any) -> list[M]:
    """Like `filter(**equal).only(*only)`, in no particular order."""
    names = _names(model, only)
    return [model.from_db("default", names, each) for each in values(model, *names, **equal)]


def values(model: type[Model], *names: str, **equal: Any) -> list[list[Any]]:
    """Like `filter(**equal).values_list(*names)`."""
    database = connections["default"]
    where, parameters = _where(model, equal, database)
    with database.cursor() as cursor:
        cursor.execute(f"SELECT {_columns(model, names)} FROM {model._meta.db_table} WHERE {where}", parameters)
        found = list(map(list, cursor.fetchall()))
    for index, convert, column in _converters(model, names):
        for each in found:
            each[index] = convert(each[index], column, database)
    return found


def insert(instance: M) -> M:
    model, database = type(instance), connections["default"]
    names = _names(model, ())[instance.pk is None :]
    sql = f"INSERT INTO {model._meta.db_table} ({_columns(model, names)}) VALUES ({_marks(names)})"
    stored = [_field(model, name).get_db_prep_save(getattr(instance, name), database) for name in names]
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute(sql, stored)
            instance.pk = instance.pk or cursor.lastrowid
        else:
            cursor.execute(f"{sql} RETURNING {_columns(model, ('pk',))}", stored)
            [instance.pk] = cursor.fetchone()
    instance._state.adding, instance._state.db = False, "default"
    return instance


def update(model: type[Model], changes: dict[str, Any], **equal: Any) -> int:
    """Like `filter(**equal).update(**changes)`."""
    database = connections["default"]
    where, parameters = _where(model, equal, database)
    assignments = _columns(model, tuple(changes), " = %s")
    stored = [_field(model, name).get_db_prep_save(value, database) for name, value in changes.items()]
    with database.cursor() as cursor:
        cursor.execute(f"UPDATE {model._meta.db_table} SET {assignments} WHERE {where}", stored + parameters)
        return int(cursor.rowcount)


def _where(model: type[Model], equal: dict[str, Any], database: Database) -> tuple[str, list[Any]]:
    """A list stands for any of its items."""
    conditions, parameters = [], []
    for name, value in equal.items():
        choices = [] if value is None else value if isinstance(value, list) else [value]
        test = "IS NULL" if value is None else f"IN ({_marks(choices) or 'NULL'})"
        conditions.append(f"{_columns(model, (name,))} {test}")
        parameters += [_field(model, name).get_db_prep_value(each, database) for each in choices]
    return " AND ".join(conditions), parameters


def _marks(items: Iterable[object]) -> str:
    return ", ".join(["%s" for _ in items])


@cache
def _field(model: type[Model], name: str) -> Any:
    return model._meta.pk if name == "pk" else model._meta.get_field(name)


@cache
def _names(model: type[Model], only: Names) -> Names:
    """In the table's order, which starts with the primary key."""
    wanted = [_field(model, name) for name in ("pk", *only)]
    return tuple(field.attname for field in model._meta.concrete_fields if not only or field in wanted)


@cache
def _columns(model: type[Model], names: Names, suffix: str = "") -> str:
    return ", ".join(f'"{_field(model, name).column}"{suffix}' for name in names)


@cache
def _converters(model: type[Model], names: Names) -> list[tuple[int, Callable[..., Any], Any]]:
    """What turns the database's values into Python's, such as JSON text into a list."""
    database = connections["default"]
    columns = [_field(model, name).get_col(model._meta.db_table) for name in names]
    return [
        (index, convert, column)
        for index, column in enumerate(columns)
        for convert in database.ops.get_db_converters(column) + column.get_db_converters(database)
    ]

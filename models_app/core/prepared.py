"""Prepared statements: reads and writes that skip the ORM's query building, and that the database plans only once.

Django takes about four times as long to build a small query as to run it and read its rows. That adds up for the few
statements that every prompt makes, and only those are prepared. This uses parts of Django that are not public, such
as its SQL compiler, so check it when you move to another Django series. Writes send no signals.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache, wraps
from itertools import count, islice
from typing import Any, ParamSpec, TypeVar, cast

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.db.models import Expression, QuerySet
from django.db.models.expressions import DatabaseDefault
from django.db.models.query import get_related_populators

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")


def prepared_cursor(connection: BaseDatabaseWrapper) -> AbstractContextManager[CursorWrapper]:
    """Return a cursor for statements that are run again and again. SQLite's ordinary cursor keeps them anyway."""
    return getattr(connection, "prepared_cursor", connection.cursor)()


class Placeholder(Expression):
    """Stands for one value while a query is built."""

    def __init__(self, position: int) -> None:
        super().__init__(output_field=models.Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)

    def fill(self, values: Sequence[Any], connection: BaseDatabaseWrapper) -> Any:
        """Return this placeholder's value, in the form that the database stores for the field it is compared with."""
        return self.output_field.get_db_prep_value(values[self.position], connection)


class Statement:
    """The SQL of one queryset, with what is needed to read its rows."""

    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self.model = queryset.model
        for lookup in queryset.query.where.leaves():
            for expression in lookup.flatten():
                if isinstance(expression, Placeholder):
                    expression.output_field = lookup.lhs.output_field
        self.compiler: Any = queryset.query.get_compiler(queryset.db)
        self.sql, self.parameters = self.compiler.as_sql()
        columns = [column for column, _sql, _alias in self.compiler.select]
        self.converters = self.compiler.get_converters(columns)
        self.gives_tuples = bool(queryset.query.values_select)
        if not self.gives_tuples:
            layout = self.compiler.klass_info
            self.names = [columns[index].target.attname for index in layout["select_fields"]]
            self.related = get_related_populators(layout, self.compiler.select, queryset.db)  # type: ignore[call-arg]

    def run(self, values: Sequence[Any]) -> list[Any]:
        """Return the rows for these values of the placeholders."""
        connection = connections[self.compiler.using]
        parameters = [
            parameter.fill(values, connection) if isinstance(parameter, Placeholder) else parameter
            for parameter in self.parameters
        ]
        with prepared_cursor(connection) as cursor:
            cursor.execute(self.sql, parameters)
            rows = cursor.fetchall()
        if self.converters:
            rows = self.compiler.apply_converters(rows, self.converters)
        return list(map(tuple if self.gives_tuples else self._instance, rows))

    def _instance(self, row: Sequence[Any]) -> Any:
        """Make a model instance of a row, with its annotations and the objects that `select_related` names."""
        instance = self.model.from_db(self.compiler.using, self.names, row[: len(self.names)])
        for populator in self.related:
            populator.populate(row, instance)
        for name, index in self.compiler.annotation_col_map.items():
            setattr(instance, name, row[index])
        return instance


def _padded(values: list[Any]) -> list[Any]:
    """Repeat the last value until the length is a power of two, so that a few statements serve lists of any length."""
    length = 1 << (len(values) - 1).bit_length()
    return values + values[-1:] * (length - len(values))


def prepared(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turn a function that returns a queryset into one that returns its rows, as instances or as tuples.

    The function is called with placeholders, so it may only compare fields with its arguments, which are positional.
    A list is for `__in`, and None matches nothing. A subquery can only be given numbers and strings.
    Keyword arguments are passed as they are, and each set of their values gets a statement of its own.
    """

    @cache
    def statement(lengths: tuple[int | None, ...], **constants: Any) -> Statement:
        placeholders = map(Placeholder, count())
        arguments = [next(placeholders) if size is None else list(islice(placeholders, size)) for size in lengths]
        return Statement(build(*arguments, **constants))  # type: ignore[arg-type]

    @wraps(build)
    def run(*arguments: Any, **constants: Any) -> list[Row]:
        arguments = tuple(_padded(argument) if isinstance(argument, list) else argument for argument in arguments)
        lengths = tuple(len(argument) if isinstance(argument, list) else None for argument in arguments)
        if 0 in lengths:
            return []
        values = [value for argument in arguments for value in (argument if isinstance(argument, list) else [argument])]
        return statement(lengths, **constants).run(values)

    return cast(Callable[Arguments, list[Row]], run)


def insert(row: models.Model) -> None:
    """Store a new row, as `save` does, and give it its ID. Defaults that the database fills in are not read back."""
    row._prepare_related_fields_for_save("insert")  # type: ignore[attr-defined]
    connection = connections[DEFAULT_DB_ALIAS]
    model = type(row)
    columns, values = [], []
    for field in model._meta.concrete_fields:
        value = field.pre_save(row, add=True)
        if field is not model._meta.auto_field and not isinstance(value, DatabaseDefault):
            columns.append(f'"{field.column}"')
            values.append(field.get_db_prep_save(value, connection))
    sql = f'INSERT INTO "{model._meta.db_table}" ({", ".join(columns)}) VALUES ({", ".join(["%s"] * len(values))})'
    with prepared_cursor(connection) as cursor:
        if not model._meta.auto_field:
            cursor.execute(sql, values)
        elif connection.vendor == "sqlite":
            row.pk = cursor.execute(sql, values).lastrowid
        else:
            [row.pk] = cursor.execute(f"{sql} RETURNING id", values).fetchone()
    row._state.adding = False
    row._state.db = DEFAULT_DB_ALIAS


def update(model: type[models.Model], where: dict[str, Any], **changes: Any) -> int:
    """Change the rows whose fields equal `where`, and return how many there were. None matches NULL."""
    connection = connections[DEFAULT_DB_ALIAS]
    assignments, conditions, values = [], [], []
    for name, value in changes.items():
        if hasattr(value, "resolve_expression"):
            raise TypeError(f"{name} needs a plain value. For an expression, use a queryset's update.")
        field: Any = model._meta.get_field(name)
        assignments.append(f'"{field.column}" = %s')
        values.append(field.get_db_prep_save(value, connection))
    for name, value in where.items():
        field = model._meta.get_field(name)
        if value is None:
            conditions.append(f'"{field.column}" IS NULL')
        else:
            conditions.append(f'"{field.column}" = %s')
            values.append(field.get_db_prep_value(value, connection))
    sql = f'UPDATE "{model._meta.db_table}" SET {", ".join(assignments)} WHERE {" AND ".join(conditions)}'
    with prepared_cursor(connection) as cursor:
        cursor.execute(sql, values)
        return int(cursor.rowcount)

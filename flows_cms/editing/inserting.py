"""Writes rows from plain values, since the ORM would take most of a large write's time."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import connections, router
from django.db.models import Model

BATCH = 2000


def insert(model: type[Model], rows: Sequence[Mapping[str, object]]) -> list[int]:
    """The new rows' ids. Each row maps columns to text, numbers, booleans or None.

    A column that is left out gets its field's default.
    """
    connection = connections[router.db_for_write(model)]
    quote = connection.ops.quote_name
    fields: list[Any] = [field for field in model._meta.concrete_fields if not field.primary_key]
    defaults = {f.column: f.get_db_prep_save(f.get_default(), connection) for f in fields}
    into = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, defaults))})"
    marks = f"({', '.join(['%s'] * len(defaults))})"
    size = connection.ops.bulk_batch_size(fields, range(BATCH))
    ids: list[int] = []
    with connection.cursor() as cursor:
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            values = [value for row in batch for value in {**defaults, **row}.values()]
            cursor.execute(f"{into} VALUES {', '.join([marks] * len(batch))} RETURNING id", values)
            # Ids are given out in the rows' order, but SQLite may return them in any.
            ids += sorted(new_id for (new_id,) in cursor.fetchall())
    return ids


def update(model: type[Model], column: str, values: Mapping[int, str]) -> None:
    """Give each row, by id, its own value. ``bulk_update()`` would build a CASE for each."""
    connection = connections[router.db_for_write(model)]
    table, name = map(connection.ops.quote_name, (model._meta.db_table, column))
    with connection.cursor() as cursor:
        pairs = [(value, pk) for pk, value in values.items()]
        cursor.executemany(f"UPDATE {table} SET {name} = %s WHERE id = %s", pairs)

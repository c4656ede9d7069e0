"""The expressions by which a test could check its database, through what it has at hand."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .views import COUNTED, LONGEST_WHOLE, MOST_ITEMS, View, is_a, literal


def views(module: dict[str, Any], own: dict[str, Any]) -> Iterator[View]:
    found: list[tuple[str, Any, int]] = []
    classes = {name: it for name, it in module.items() if isinstance(it, type) and name[0] != "_"}
    for name, thing in (classes | own).items():
        # A test that may not use the database raises here.
        with suppress(Exception):
            if is_a(thing, "django.db.models.base", "ModelBase"):
                found += of_django_model(name, thing)
            elif is_a(thing, "sqlite3", "Connection"):
                found += of_sqlite(name, thing)
            elif is_a(thing, "sqlalchemy.orm", "Session"):
                found += of_session(name, thing, classes)
    for expression, value, poorness in found:
        if (text := literal(value)) and len(text) <= 2 * LONGEST_WHOLE:
            yield expression, text, poorness


def of_django_model(name: str, model: Any) -> Iterator[tuple[str, Any, int]]:
    # A query that fails must not spoil the test's own transaction.
    with sys.modules["django.db.transaction"].atomic():
        yield f"{name}.objects.count()", model.objects.count(), 1
        fields = [it.attname for it in model._meta.concrete_fields if not COUNTED.fullmatch(it.attname)]
        rows = list(model.objects.order_by("pk").values_list(*fields)[: 3 * MOST_ITEMS])
    for place, field in enumerate(fields):
        column = [row[place] for row in rows]
        if len(rows) == 1:
            yield f"{name}.objects.get().{field}", column[0], 1
        yield f'list({name}.objects.order_by("pk").values_list("{field}", flat=True))', column, 2


def of_sqlite(name: str, connection: Any) -> Iterator[tuple[str, Any, int]]:
    for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        if table.isidentifier():
            for rank, query in enumerate(
                [f"SELECT count(*) FROM {table}", f"SELECT * FROM {table} ORDER BY rowid"]
            ):
                yield (
                    f'{name}.execute("{query}").fetchall()',
                    connection.execute(query).fetchmany(99),
                    1 + rank,
                )


def of_session(name: str, session: Any, classes: dict[str, Any]) -> Iterator[tuple[str, Any, int]]:
    for model, kind in classes.items():
        if hasattr(kind, "__mapper__"):
            key = kind.__mapper__.get_property_by_column(kind.__mapper__.primary_key[0]).key
            query = f"{name}.query({model}).order_by({model}.{key})"
            rows = session.query(kind).order_by(getattr(kind, key)).limit(3 * MOST_ITEMS).all()
            yield f"{name}.query({model}).count()", session.query(kind).count(), 1
            for column in kind.__mapper__.column_attrs.keys():  # noqa: SIM118
                if not COUNTED.fullmatch(column):
                    values = [getattr(it, column) for it in rows]
                    yield f"[row.{column} for row in {query}]", values, 2
                    yield from [(f"{name}.query({model}).one().{column}", it, 1) for it in values] * (
                        len(rows) == 1
                    )

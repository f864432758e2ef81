"""The rule for fixtures, which go around ``save()`` and every check: they may only add.

It is the same for every model of the app:

- A row that is already stored may be repeated, and is left exactly as it is. It may not differ.
- A new row may refer only to rows that the same load added. Otherwise it would become part of a
  flow in use, as a message in one of its nodes or as a label that bots follow.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Any

from django.apps import apps
from django.db import connections
from django.db.models import Field, ForeignKey, Model
from django.db.models.signals import post_save, pre_save
from django.dispatch import receiver
from django.utils.translation import gettext as _

from ..core.problems import FlowError
from .primary import PrimaryModel


class FixtureLoad:
    """One run of ``loaddata``, which knows the rows that were there before it from its own."""

    def __init__(self) -> None:
        self.started = False
        """Whether it has come to a row of this app."""
        self._before: dict[str, set[Any]] = {}
        self._added: dict[str, set[Any]] = defaultdict(set)

    def admit(self, row: Model, using: str) -> None:
        if not self.started:
            self._start(using)
        table = row._meta.db_table
        # A row that names a later one by its natural key is saved again, to fill that in.
        added_earlier = row.pk in self._added[table] and row._state.adding
        if (added_earlier or row.pk in self._before.get(table, ())) and _repeats_stored(row, using):
            return
        for field in row._meta.fields:
            if isinstance(field, ForeignKey):
                self._refuse_link_to_stored(row, field, using)

    def saved(self, row: Model) -> None:
        self._added[row._meta.db_table].add(row.pk)

    def _start(self, using: str) -> None:
        self.started = True
        models = {m._meta.db_table: m for m in apps.get_app_config("flows_cms").get_models()}
        connection = connections[using]
        # Other writers wait, so that the ids stay true. Bots go on reading. SQLite has one writer.
        if connection.vendor == "postgresql":
            # Flows first, which is the order in which every writer locks.
            tables = sorted(models, key=lambda table: table != "flows_cms_flow")
            names = ", ".join(map(connection.ops.quote_name, tables))
            with connection.cursor() as cursor:
                cursor.execute(f"LOCK TABLE {names} IN EXCLUSIVE MODE")
        for table, model in models.items():
            ids = model._base_manager.using(using).order_by().values_list("pk", flat=True)
            self._before[table] = set(ids)

    def _refuse_link_to_stored(self, row: Model, field: "ForeignKey[Any, Any]", using: str) -> None:
        model: Any = field.related_model
        target = getattr(row, field.attname)
        if target in self._before.get(model._meta.db_table, ()):
            message = _("The fixture would attach a new %(kind)s to %(stored)s, which is in use.")
            stored = model._base_manager.using(using).get(pk=target)
            raise FlowError(message % {"kind": row._meta.label, "stored": _described(stored)})


_load: ContextVar[FixtureLoad | None] = ContextVar("load", default=None)


@contextmanager
def fixture_load() -> Iterator[FixtureLoad]:
    """Hold the raw saves in this block to the rule, together. They must share a transaction."""
    load = FixtureLoad()
    token = _load.set(load)
    try:
        yield load
    finally:
        _load.reset(token)


def is_loading() -> bool:
    return _load.get() is not None


# These have no sender, so as to hear every model, and proxies too.
@receiver(pre_save)
def _admit(instance: Model, raw: bool, using: str, **kwargs: Any) -> None:
    if raw and isinstance(instance, PrimaryModel):
        if load := _load.get():
            load.admit(instance, using)
        elif instance._state.adding:
            # A deserializer used directly. There is no telling which rows came with this one.
            _repeats_stored(instance, using)


@receiver(post_save)
def _record(instance: Model, raw: bool, **kwargs: Any) -> None:
    if raw and isinstance(instance, PrimaryModel) and (load := _load.get()):
        load.saved(instance)


def _repeats_stored(row: Model, using: str) -> bool:
    """Whether the row is stored already. Raises ``FlowError`` if it would change that one."""
    stored = type(row)._base_manager.using(using).filter(pk=row.pk).first()
    if stored is None:
        return False
    fields: list[Any] = list(row._meta.fields)
    if changed := [f.name for f in fields if f.serialize and _value(row, f) != _value(stored, f)]:
        message = _("The fixture would overwrite %(stored)s, changing: %(fields)s.")
        raise FlowError(message % {"stored": _described(stored), "fields": ", ".join(changed)})
    for field in fields:
        setattr(row, field.attname, getattr(stored, field.attname))
    return True


def _value(row: Model, field: "Field[Any, Any]") -> object:
    value = getattr(row, field.attname)
    if isinstance(value, datetime):
        # A JSON fixture has only milliseconds.
        return value.replace(microsecond=value.microsecond // 1000 * 1000)
    return value


def _described(row: Model) -> str:
    return f"{row._meta.label} {row.pk} ({str(row)[:60]!r})"

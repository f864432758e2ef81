"""Keeps every query and transaction on the database that the app writes to.

A site's router may send reads to a replica, which lags. Nearly every read here decides a write, a
preview or what a bot is served, so the app uses no replica. Each model extends ``PrimaryModel``,
each queryset extends ``PrimaryQuerySet``, and each transaction is opened with ``atomic()``.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import models, router, transaction

M = TypeVar("M", bound=models.Model)


def primary() -> str:
    """The alias of the database that holds the app's tables."""
    return router.db_for_write(apps.get_model("flows_cms", "Flow"))


@contextmanager
def atomic(*, rollback: bool = False) -> Iterator[None]:
    """A transaction on the primary, as a block or a decorator. ``rollback`` makes it a dry run."""
    with transaction.atomic(primary()):
        yield
        if rollback:
            transaction.set_rollback(True, primary())


def on_commit(callback: Callable[[], object]) -> None:
    transaction.on_commit(callback, primary())


class PrimaryQuerySet(models.QuerySet[M]):
    @property
    def db(self) -> str:
        # Django routes a locking read as a write, and still obeys using().
        return super(PrimaryQuerySet, self.select_for_update()).db


class PrimaryModel(models.Model):
    objects: ClassVar[Any] = PrimaryQuerySet.as_manager()

    class Meta:
        abstract = True
        # Forward relations, refresh_from_db() and a related manager's add() use the base manager.
        base_manager_name = "objects"

    def clean_fields(self, exclude: Collection[str] | None = None) -> None:
        """Django's own, except that it would look for the related rows on a replica."""
        skipped = set(exclude or ())
        errors: dict[str, Any] = {}
        for field in self._meta.fields:
            if isinstance(field, models.ForeignKey) and field.name not in skipped:
                value = getattr(self, field.attname)
                if value not in field.empty_values:
                    skipped.add(field.name)
                    try:
                        setattr(self, field.attname, _existing(field, value))
                    except ValidationError as error:
                        errors[field.name] = error.error_list
        try:
            super().clean_fields(skipped)
        except ValidationError as error:
            error.update_error_dict(errors)
        if errors:
            raise ValidationError(errors)


def _existing(field: "models.ForeignKey[Any, Any]", value: object) -> object:
    value = field.to_python(value)
    model: Any = field.related_model
    name = field.target_field.name
    rows = model._base_manager.using(router.db_for_write(model))
    if not rows.filter(**{name: value}).exists():
        params = {"model": model._meta.verbose_name, "field": name, "value": value}
        raise ValidationError(field.error_messages["invalid"], "invalid", params)
    return value

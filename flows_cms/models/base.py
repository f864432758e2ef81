"""What the rows of a draft have in common."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, TypeVar

from django.apps import apps
from django.core.exceptions import ObjectDoesNotExist
from django.db import models
from django.db.models.signals import pre_save
from django.utils.translation import gettext_lazy as _

from .fields import is_well_formed
from .fixtures import is_loading
from .flow import Flow
from .loading import table_of
from .primary import PrimaryModel, PrimaryQuerySet, atomic
from .validation import Edit, refuse_new_problems

LAST = 1_000_000
"""The default position. Ties go by id, so a row with no position follows those before it."""

PARENTS = {"flow", "flow_id", "node", "node_id", "function", "function_id"}

R = TypeVar("R", bound="Row")


class RowQuerySet(PrimaryQuerySet[R]):
    """Gives a flow a new revision whenever its rows are written."""

    def touch_flows(self, arriving: Sequence[R] = ()) -> None:
        """Touch the flows that hold these rows, and those that the ``arriving`` rows will join."""
        owners = models.Q()
        for lookup in table_of(self.model).lookups:
            owners |= models.Q(pk__in=self.values(lookup))
            parent, _sep, onward = lookup.partition("__")
            if ids := {getattr(row, f"{parent}_id") for row in arriving} - {None}:
                parents = apps.get_model("flows_cms", parent).objects.filter(pk__in=ids)
                owners |= models.Q(pk__in=parents.values(onward or "pk"))
        Flow.objects.using(self.db).filter(owners).touch()

    def update(self, **changes: Any) -> int:
        with atomic():
            self.touch_flows()
            moved = list(self.values_list("pk", flat=True)) if PARENTS & changes.keys() else []
            count = super().update(**changes)
            self._among(moved).touch_flows()
        return count

    def delete(self) -> tuple[int, dict[str, int]]:
        with atomic():
            self.touch_flows()
            return super().delete()

    delete.queryset_only = True  # type: ignore[attr-defined]

    def bulk_create(self, objs: Iterable[R], *args: Any, **kwargs: Any) -> list[R]:
        rows = list(objs)
        with atomic():
            self._among([row.pk for row in rows if row.pk]).touch_flows()
            super().bulk_create(rows, *args, **kwargs)
            self.none().touch_flows(rows)
        return rows

    def _among(self, ids: list[int]) -> "RowQuerySet[R]":
        return RowQuerySet(self.model).using(self.db).filter(pk__in=ids)


class Row(PrimaryModel):
    position = models.PositiveIntegerField(_("position"), default=LAST)

    objects: ClassVar[Any] = RowQuerySet.as_manager()
    edit: Edit | None = None
    """Other rows that will be written with this one, for ``clean()`` to take into account."""

    class Meta:
        abstract = True
        ordering = ["position", "id"]
        default_permissions = ()
        base_manager_name = "objects"

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # A signal and not save(), which a deserializer goes around.
        pre_save.connect(_touch_flows, sender=cls)

    def save(self, **kwargs: Any) -> None:
        with atomic():
            super().save(**kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        with atomic():
            type(self).objects.filter(pk=self.pk).touch_flows()
            return super().delete(*args, **kwargs)

    def owner(self) -> Flow:
        """The flow that this row is part of."""
        raise NotImplementedError

    def clean(self) -> None:
        # clean_fields() reports a value of the wrong kind, or a parent that does not exist.
        if not is_well_formed(self):
            return
        try:
            flow = self.owner()
            self.clean_row()
        except ObjectDoesNotExist:
            return
        others = self.edit or Edit()
        refuse_new_problems(self, flow.pk, flow.bot, Edit([self, *others.saved], others.deleted))

    def clean_row(self) -> None:
        """Refuse what the assembled document could not show, such as two nodes with one name."""


def _touch_flows(sender: type[Row], instance: Row, raw: bool, using: str, **kwargs: Any) -> None:
    # loaddata only adds whole flows, and each of those starts with a new revision.
    if not (raw and is_loading()):
        sender.objects.using(using).filter(pk=instance.pk).touch_flows([instance])

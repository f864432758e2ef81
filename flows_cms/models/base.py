"""What the rows of a draft have in common."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any, ClassVar, TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db import models, transaction
from django.utils.translation import gettext_lazy as _

from .flow import Flow
from .loading import TABLES
from .validation import Edit, refuse_new_problems

LAST = 1_000_000
"""The default position. Ties go by id, so a row with no position follows those before it."""

R = TypeVar("R", bound="Row")


class RowQuerySet(models.QuerySet[R]):
    """Gives a flow a new revision whenever its rows are written."""

    def touch_flows(self) -> None:
        lookups = TABLES[str(self.model._meta.model_name)][2]
        owners = reduce(or_, (models.Q(pk__in=self.values(lookup)) for lookup in lookups))
        Flow.objects.filter(owners).touch()

    @transaction.atomic
    def update(self, **changes: Any) -> int:
        self.touch_flows()
        return super().update(**changes)

    @transaction.atomic
    def delete(self) -> tuple[int, dict[str, int]]:
        self.touch_flows()
        return super().delete()

    delete.queryset_only = True  # type: ignore[attr-defined]

    @transaction.atomic
    def bulk_create(self, objs: Iterable[R], *args: Any, **kwargs: Any) -> list[R]:
        rows = super().bulk_create(objs, *args, **kwargs)
        self.filter(pk__in=[row.pk for row in rows]).touch_flows()
        return rows


class Row(models.Model):
    position = models.PositiveIntegerField(_("position"), default=LAST)

    objects: ClassVar[Any] = RowQuerySet.as_manager()
    edit: Edit | None = None
    """Other rows that will be written with this one, for ``clean()`` to take into account."""

    class Meta:
        abstract = True
        ordering = ["position", "id"]
        default_permissions = ()

    def save(self, **kwargs: Any) -> None:  # type: ignore[override]
        with transaction.atomic():
            Flow.objects.filter(pk=self.owner().pk).touch()
            super().save(**kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        with transaction.atomic():
            Flow.objects.filter(pk=self.owner().pk).touch()
            return super().delete(*args, **kwargs)

    def owner(self) -> Flow:
        """The flow that this row is part of."""
        raise NotImplementedError

    def clean(self) -> None:
        try:
            flow = self.owner()
        except ObjectDoesNotExist:
            return  # clean_fields() reports the missing parent.
        self.clean_row()
        others = self.edit or Edit()
        refuse_new_problems(self, flow, Edit([self, *others.saved], others.deleted))

    def clean_row(self) -> None:
        """Refuse what the assembled document could not show, such as two nodes with one name."""

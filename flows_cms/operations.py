"""What every write shares: the lock on its flows, and the check against what was previewed.

An operation ``x`` has a ``preview_x`` that checks the actor's rights and works out the result.
``x`` locks, calls ``preview_x`` itself, compares that with what the actor was shown, and writes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any, Protocol

from django.utils.translation import gettext as _
from pydantic_core import to_json

from .core.problems import FlowError
from .models import Flow
from .models.primary import atomic


class Preview(Protocol):
    @property
    def token(self) -> str:
        """Stands for all that the preview shows."""


class ChangedSincePreview(FlowError):
    """The operation would no longer do what the actor was shown."""

    def __init__(self) -> None:
        super().__init__(_("Something has changed since you opened this page."))


def seal(*shown: object) -> str:
    return sha256(to_json(shown)).hexdigest()


def confirm(preview: Preview, previewed: str | None) -> None:
    """``previewed`` is the token that the actor was shown, or None if they asked for no preview."""
    if previewed is not None and previewed != preview.token:
        raise ChangedSincePreview


@contextmanager
def locked(**lookups: Any) -> Iterator[None]:
    """A transaction during which other writers of the matching flows wait."""
    with atomic():
        # Taking the locks in one order keeps two operations from waiting on each other.
        ordered = Flow.objects.filter(**lookups).order_by("pk").select_for_update(of=["self"])
        Flow.objects.filter(pk__in=ordered.values("pk")).lock()
        yield

"""Reading what a script packed into one file, since Django limits fields and counts files."""

from collections.abc import Mapping
from itertools import accumulate
from typing import IO, Any, NamedTuple, TypeVar

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpRequest
from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from ...core.reading import MAX_BYTES

# A page sends its text twice, as it was shown and as it is now, and tables as JSON inside JSON.
MAX_PACKED_BYTES = 8 * MAX_BYTES

_FIELDS = TypeAdapter(dict[str, str])
_NAMES_AND_SIZES = TypeAdapter(list[tuple[str, NonNegativeInt]])

T = TypeVar("T")


class NamedFile(NamedTuple):
    """A stretch of an upload."""

    name: str
    size: int
    upload: IO[bytes]
    start: int

    def read(self) -> bytes:
        self.upload.seek(self.start)
        return self.upload.read(self.size)


def sent_fields(request: HttpRequest) -> Mapping[str, str]:
    """The fields of a form that has ``data-large``, whether or not they came packed."""
    fields = {name: str(value) for name, value in request.POST.items()}
    for packed in request.FILES.getlist("_fields")[:1]:
        fields |= _read(packed, _FIELDS)
    return fields


class FilesInput(forms.FileInput):
    """Any number of files, which may have come joined, with a list of their names and sizes."""

    allow_multiple_selected = True

    def __init__(self) -> None:
        super().__init__({"data-large": True})

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[NamedFile]:
        sent = files.getlist(name)
        if sum(file.size for file in sent) > MAX_BYTES or f"{name}_list" not in files:
            return [NamedFile(file.name, file.size, file, 0) for file in sent]
        listed = _read(files[f"{name}_list"], _NAMES_AND_SIZES)
        starts = list(accumulate((size for _name, size in listed), initial=0))
        if [file.size for file in sent] != starts[-1:]:
            raise BadRequest
        return [NamedFile(*each, sent[0], at) for each, at in zip(listed, starts, strict=False)]


def _read(file: Any, shape: TypeAdapter[T]) -> T:
    if file.size > MAX_PACKED_BYTES:
        raise BadRequest
    file.seek(0)
    try:
        return shape.validate_json(file.read())
    except ValidationError:
        raise BadRequest from None

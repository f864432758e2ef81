"""Reading a form that a script packed into one file, since Django limits other fields."""

from collections.abc import Mapping

from django.core.exceptions import BadRequest
from django.http import HttpRequest
from pydantic import TypeAdapter, ValidationError

from ...core.reading import MAX_BYTES

# A page sends its text twice, as it was shown and as it is now, and tables as JSON inside JSON.
MAX_PACKED_BYTES = 8 * MAX_BYTES

_FIELDS = TypeAdapter(dict[str, str])


def sent_fields(request: HttpRequest) -> Mapping[str, str]:
    """The fields of a form that has ``data-large``, whether or not they came packed."""
    fields = {name: str(value) for name, value in request.POST.items()}
    for packed in request.FILES.getlist("_fields")[:1]:
        if (packed.size or 0) > MAX_PACKED_BYTES:
            raise BadRequest
        try:
            fields |= _FIELDS.validate_json(packed.read())
        except ValidationError:
            raise BadRequest from None
    return fields

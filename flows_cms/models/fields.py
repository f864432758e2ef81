"""Field types and validators that several models share."""

import re
from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext as _

from ..core.format.served import compact_json
from ..core.format.storable import name_fault, value_fault
from ..core.problems import FlowError
from .serializer import parse_mapping

PRODUCTION = "production"
DRAFT = "draft"
LABEL_LENGTH = 50
LABEL_PATTERN = re.compile(rf"[a-z][a-z0-9_-]{{0,{LABEL_LENGTH - 1}}}")
AUTHOR_LENGTH = 255

if TYPE_CHECKING:
    TextField = models.TextField[str | dict[str, Any], str]
else:
    TextField = models.TextField


def validate_text(value: object) -> None:
    if fault := value_fault(value):
        raise ValidationError(fault, code="unstorable")


def validate_name(name: str) -> None:
    if fault := name_fault(name):
        raise ValidationError(fault, code="invalid_name")


def validate_label(name: str) -> None:
    if not LABEL_PATTERN.fullmatch(name) or name == DRAFT:
        message = _(
            "'%(name)s' cannot be a label. A label starts with a letter, so that it is never taken "
            "for a version number, has up to %(length)d lower-case letters, digits, - and _, and "
            "is not 'draft'."
        )
        raise ValidationError(
            message % {"name": name, "length": LABEL_LENGTH}, code="invalid_label"
        )


def validate_mapping(text: str) -> None:
    try:
        parse_mapping(text)
    except FlowError as error:
        raise ValidationError(str(error), code="invalid_json") from None


class JSONText(TextField):
    """A JSON object kept as text, because jsonb reorders keys and respells numbers."""

    default_validators = [validate_mapping]

    def to_python(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return super().to_python(value)
        validate_text(value)
        return compact_json(value)


def is_well_formed(instance: models.Model) -> bool:
    """Whether each value has its field's type and could be stored, so that it is safe to use."""
    for field in instance._meta.concrete_fields:
        value = getattr(instance, field.attname)
        if value is None:
            # The parent of an inline row may not have been saved yet.
            if not (field.null or field.primary_key or field.is_relation):
                return False
        elif isinstance(value, str | dict):
            try:
                validate_text(field.to_python(value))
            except ValidationError:
                return False
    return True

"""Which names and values survive the database, JSON and an admin form unchanged."""

import json
import math
import re
from typing import Any

from ..i18n import gettext as _
from ..problems import FlowError

MAX_NAME_LENGTH = 200
MAX_DEPTH = 50
# Python refuses to print or parse a longer integer, so no bot could load one.
MAX_DIGITS = 4300

_INTEGER_BOUND = 10**MAX_DIGITS
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029]")


def name_fault(name: str) -> str | None:
    """Why this cannot be the name of a node, function, handler or the like, if it cannot."""
    if not name.strip():
        return _("A name cannot be empty.")
    if len(name) > MAX_NAME_LENGTH:
        return _("A name can have at most %d characters. Shorten it.") % MAX_NAME_LENGTH
    if _CONTROL.search(name):
        return _("A name cannot hold line breaks, tabs or control characters. Remove them.")
    if name != name.strip():
        return _("A name cannot start or end with a space. Remove it.")
    return value_fault(name)


def value_fault(value: object) -> str | None:
    """Why this text or JSON value would not come back as it is, if it would not."""
    return _fault(value, MAX_DEPTH)


def _fault(value: object, levels: int) -> str | None:
    if isinstance(value, str):
        if not (found := _NOT_TEXT.search(value)):
            return None
        if found[0] == "\0":
            return _("The text holds a NUL character (U+0000), which cannot be stored. Remove it.")
        message = _("The text holds half of a character (U+%04X, a lone surrogate). Retype it.")
        return message % ord(found[0])
    if isinstance(value, dict | list):
        if not levels:
            return too_deep()
        if isinstance(value, dict):
            if not all(isinstance(key, str) for key in value):
                return _("Keys must be text. Put each key in quotes.")
            value = [*value, *value.values()]
        for item in value:
            if fault := _fault(item, levels - 1):
                return fault
        return None
    if isinstance(value, float):
        if math.isfinite(value):
            return None
        return _("JSON has no NaN or infinity. Use an ordinary number, or text in quotes.")
    if isinstance(value, int):
        return None if abs(value) < _INTEGER_BOUND else too_many_digits()
    if value is None:
        return None
    return _("JSON cannot hold a %s value. Write it as text, in quotes.") % type(value).__name__


def too_deep() -> str:
    return _("Values are nested more than %d levels deep. Flatten them.") % MAX_DEPTH


def too_many_digits() -> str:
    return _("A number can have at most %d digits. Write it as text, in quotes.") % MAX_DIGITS


def parse_json(text: str) -> Any:
    """The value of JSON text. Raises ``FlowError`` for duplicate keys and unstorable values."""
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        message = _("This is not valid JSON at line %(line)d, column %(column)d: %(reason)s.")
        details = {"line": error.lineno, "column": error.colno, "reason": error.msg}
        raise FlowError(message % details) from None
    except RecursionError:
        raise FlowError(too_deep()) from None
    except ValueError:
        raise FlowError(too_many_digits()) from None
    if fault := value_fault(value):
        raise FlowError(fault)
    return value


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise FlowError(_("The key %r is given twice. Rename or remove one.") % key)
        mapping[key] = value
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_without_duplicates)

"""Reports unknown keys and wrong types, and puts blanks in their place so later checks can run.

This walks the models' annotations instead of reading Pydantic's errors, because Pydantic gathers
every error before it returns: a small file of nothing but mistakes would cost a gigabyte.
"""

from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import JsonValue, TypeAdapter, ValidationError

from ..format.parts import Action, Branch, FlowDraft, NodeKey, Part
from ..format.storable import MAX_NAME_LENGTH
from ..i18n import gettext as _
from ..problems import FlowProblem, Path, did_you_mean
from .messages import ProblemLog
from .tree import UNREAD, SourceMap

_BOOLEAN = TypeAdapter(bool)


@dataclass(frozen=True, slots=True)
class _Shape:
    """What a field's type annotation allows, in a form that is quick to check against."""

    kind: Any
    args: tuple[Any, ...]
    fields: dict[str, "_Shape"]
    required: tuple[str, ...]
    optional: bool
    or_branch: bool


@cache
def _shape(annotation: Any) -> _Shape:
    choices = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    kind = get_origin(choices[0]) or choices[0]
    is_part = isinstance(kind, type) and issubclass(kind, Part)
    fields: dict[str, Any] = kind.model_fields if is_part else {}
    return _Shape(
        kind=kind,
        args=get_args(choices[0]),
        fields={name: _shape(field.annotation) for name, field in fields.items()},
        required=tuple(name for name, field in fields.items() if field.is_required()),
        optional=NoneType in choices,
        or_branch=Branch in choices[1:],
    )


def draft_of(source: SourceMap, log: ProblemLog) -> tuple[FlowDraft, list[Path]]:
    """The data as a draft, and the paths at which a blank now stands for something wrong."""
    fitter = _Fitter(source, log)
    return FlowDraft.model_validate(fitter.fit(source.data, _shape(FlowDraft), ())), fitter.blanked


class _Fitter:
    def __init__(self, source: SourceMap, log: ProblemLog) -> None:
        self.source, self.log = source, log
        self.blanked: list[Path] = []

    def fit(self, value: Any, shape: _Shape, path: Path) -> Any:
        """A copy of the value that has the shape, with a blank for each piece that did not."""
        kind = shape.kind
        if (kind is str and isinstance(value, str)) or (value is None and shape.optional):
            return value
        if isinstance(value, dict):
            if shape.fields or shape.or_branch:
                return self._part(value, shape if shape.fields else _shape(Branch), path)
            if kind is dict and shape.args[1] is JsonValue:
                # The tree has judged the contents, and reported any that it left unread.
                return {} if self.log.count else value
            if kind is dict:
                inner = _shape(shape.args[1])
                return {key: self.fit(item, inner, (*path, key)) for key, item in value.items()}
        elif isinstance(value, list):
            if kind is list:
                inner = _shape(shape.args[0])
                return [self.fit(item, inner, (*path, index)) for index, item in enumerate(value)]
        elif (kind is bool and _is_boolean(value)) or (kind is Literal and value in shape.args):
            return value
        if value is not UNREAD:
            self._say("wrong_type", path, _wrong_type(path, shape, value))
        self.blanked.append(path)
        return _blank(shape)

    def _part(self, written: dict[str, Any], shape: _Shape, path: Path) -> dict[str, Any]:
        part = {}
        for key, value in written.items():
            if key in shape.fields:
                part[key] = self.fit(value, shape.fields[key], (*path, key))
            # An action takes any key, so a misspelt one shows only where 'type' is missing.
            elif shape.kind is Action and ("type" in written or not did_you_mean(key, ["type"])):
                part[key] = value
            elif (meant := self._unknown_key(key, shape, path)) and meant not in written:
                self.source.misspelt[(*path, meant)] = key
                part[meant] = self.fit(value, shape.fields[meant], (*path, meant))
        for key in shape.required:
            if key not in part:
                message = _("The key '%s' is missing here. Add it.") % key
                self._say("missing_key", (*path, key), message)
                self.blanked.append((*path, key))
                part[key] = _blank(shape.fields[key])
        return part

    def _unknown_key(self, key: str, shape: _Shape, path: Path) -> str | None:
        """Report the key, and return the one that its value was meant for, if that is clear."""
        start = key[:MAX_NAME_LENGTH]
        hint = did_you_mean(start, shape.fields)
        keys = " " + _("Check its indentation, or use one of: %s.") % ", ".join(shape.fields)
        message = _("The key '%s' is not known here.") % key + (hint or keys)
        self._say("unknown_key", (*path, key), message)
        meant = (name for name in shape.fields if hint and hint == did_you_mean(start, [name]))
        return next(meant, None)

    def _say(self, code: str, path: Path, message: str) -> None:
        node = NodeKey.split(path)[0]
        problem = FlowProblem(code, message, node and str(node), path=path)
        self.log.add_problem(self.source.line_of(path), problem)


def _is_boolean(value: object) -> bool:
    try:
        _BOOLEAN.validate_python(value)
    except ValidationError:
        return False
    return True


def _blank(shape: _Shape) -> Any:
    if shape.optional:
        return None
    if shape.fields:
        return {name: _blank(shape.fields[name]) for name in shape.required}
    return shape.kind()


def _wrong_type(path: Path, shape: _Shape, value: object) -> str:
    subject = _("Each item of '%s'") % path[-2] if isinstance(path[-1], int) else f"'{path[-1]}'"

    if shape.kind is str:
        if value is None:
            return _('%s has no value. Fill it in, or write "" for no text.') % subject
        if isinstance(value, dict | list):
            return _("%s must be one piece of text. If it is, put it in quotes.") % subject
        message = _("%(subject)s must be text, but is read as %(value)s. Put it in quotes.")
        return message % {"subject": subject, "value": str(value).lower()}
    if shape.kind is bool:
        return _("%s must be true or false.") % subject
    if shape.kind is Literal:
        message = _("%(subject)s must be one of: %(choices)s.")
        message %= {"subject": subject, "choices": ", ".join(shape.args)}
        return message + (did_you_mean(value, shape.args) if isinstance(value, str) else "")
    if shape.kind is list:
        return _("%s must be a list. Start each item with '- ', or write [] for none.") % subject
    if shape.fields:
        message = _("%(subject)s must hold keys and values, indented under it. It takes: %(keys)s.")
        return message % {"subject": subject, "keys": ", ".join(shape.fields)}
    return _("%s must hold 'name: value' entries, indented under it with no '-'.") % subject

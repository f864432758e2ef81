"""Reports keys and values of the wrong shape, patching each so that later checks can still run."""

from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..i18n import gettext as _
from ..parts import Action, Branch, FlowDraft, NodeKey, Part
from ..problems import FlowProblem, Path, _nearest, did_you_mean
from ..storable import MAX_NAME_LENGTH
from .report import Report
from .tree import UNREAD, Layout


def draft_of(layout: Layout, report: Report) -> tuple[FlowDraft, list[Path]]:
    """The data as a draft, and the paths at which a blank now stands for something wrong."""
    shapes = _Shapes(layout, report)
    draft, found = _validate(layout.data)
    if draft is None:
        layout.top[0] = layout.unshared(layout.data)
    while draft is None:
        # A misspelt key is renamed first, so that the key it stands for is not also missing.
        for details in sorted(found, key=lambda details: details["type"] != "extra_forbidden"):
            shapes.patch(details)
        draft, found = _validate(layout.data)
    return draft, shapes.blanked


def _validate(data: object) -> tuple[FlowDraft | None, list[ErrorDetails]]:
    try:
        return FlowDraft.model_validate(data), []
    except ValidationError as error:
        return None, error.errors(include_url=False, include_context=False)


class _Shapes:
    def __init__(self, layout: Layout, report: Report) -> None:
        self.layout, self.report = layout, report
        self.blanked: list[Path] = []

    def patch(self, details: ErrorDetails) -> None:
        if not (found := self._follow(details["loc"])):
            return
        holder, model, path = found
        absent = isinstance(holder, dict) and path[-1] not in holder
        if absent != (details["type"] == "missing"):
            return  # Renaming a misspelt key has supplied it.
        if absent:
            self._missing(holder, model, path)
        elif details["type"] == "extra_forbidden":
            self._unknown_key(holder, model, path)
        else:
            expected = _inner(model, path[-1])
            if details["input"] is not UNREAD:
                self._say("wrong_type", path, _wrong_type(path, expected, details["input"]))
            self._blank(holder, path, expected)

    def _follow(self, location: Path) -> tuple[Any, Any, Path] | None:
        """The container that holds an error, that container's type, and the error's path."""
        holder, model = self.layout.data, FlowDraft
        path: Path = ()
        while True:
            step, location = location[0], location[1:]
            path = (*path, step)
            if not location or (step == "metadata" and _is_part(model)):
                return holder, model, path
            value, expected = holder[step], _inner(model, step)
            if Branch in get_args(expected):
                # Pydantic tries both text and a branch, and names the attempt in the location.
                attempt, location, expected = location[0], location[1:], Branch
                if (attempt == "str") == isinstance(value, dict):
                    return None
                if not location:
                    return holder, model, path
            holder, model = value, expected

    def _unknown_key(self, holder: dict[str, Any], model: type[Part], path: Path) -> None:
        key = str(path[-1])
        meant = _nearest(key[:MAX_NAME_LENGTH], tuple(_keys(model)))
        message = _("The key '%s' is not known here.") % key
        if meant:
            message += " " + _("Did you mean '%s'?") % meant
        else:
            message += " " + _("Check its indentation, or use one of: %s.") % ", ".join(
                _keys(model)
            )
        self._say("unknown_key", path, message)
        value, places = holder.pop(key), self.layout.places(holder)
        place = places.pop(key)
        # The older format's list of role messages would not fit the key it resembles.
        if meant and meant not in holder and key != "role_messages":
            holder[meant], places[meant] = value, place

    def _missing(self, holder: dict[str, Any], model: type[Part], path: Path) -> None:
        key = str(path[-1])
        # An action takes any key, so a misspelt one shows only by the absence of the right one.
        if model is Action and (written := _nearest(key, tuple(holder))):
            self._unknown_key(holder, model, (*path[:-1], written))
            return
        self._say("missing_key", path, _("The key '%s' is missing here. Add it.") % key)
        self._blank(holder, path, _inner(model, key))

    def _blank(self, holder: Any, path: Path, expected: Any) -> None:
        holder[path[-1]] = _blank(expected)
        self.blanked.append(path)

    def _say(self, code: str, path: Path, message: str) -> None:
        node = NodeKey.split(path)[0]
        problem = FlowProblem(code, message, node and str(node), path=path)
        self.report.add_problem(self.layout.place(path), problem)


def _is_part(annotation: Any) -> bool:
    return get_origin(annotation) is None and issubclass(annotation, Part)


def _keys(model: type[Part]) -> list[str]:
    return list(model.model_fields)


def _inner(annotation: Any, step: str | int) -> Any:
    """The type of a part's field, or of a list's or mapping's items."""
    if _is_part(annotation):
        return annotation.model_fields[step].annotation
    return get_args(annotation)[-1]


def _blank(annotation: Any) -> Any:
    if NoneType in get_args(annotation):
        return None
    if _is_part(annotation):
        fields = annotation.model_fields.items()
        return {name: _blank(field.annotation) for name, field in fields if field.is_required()}
    return (get_origin(annotation) or annotation)()


def _wrong_type(path: Path, expected: Any, value: object) -> str:
    subject = _("Each item of '%s'") % path[-2] if isinstance(path[-1], int) else f"'{path[-1]}'"
    if get_origin(expected) in (Union, UnionType):
        expected = get_args(expected)[0]

    if expected is str:
        if value is None:
            return _('%s has no value. Fill it in, or write "" for no text.') % subject
        if isinstance(value, dict | list):
            return _("%s must be one piece of text. If it is, put it in quotes.") % subject
        message = _("%(subject)s must be text, but is read as %(value)s. Put it in quotes.")
        return message % {"subject": subject, "value": str(value).lower()}
    if expected is bool:
        return _("%s must be true or false.") % subject
    if get_origin(expected) is Literal:
        message = _("%(subject)s must be one of: %(choices)s.")
        message %= {"subject": subject, "choices": ", ".join(get_args(expected))}
        return message + (did_you_mean(value, get_args(expected)) if isinstance(value, str) else "")
    if get_origin(expected) is list:
        return _("%s must be a list. Start each item with '- ', or write [] for none.") % subject
    if _is_part(expected):
        message = _("%(subject)s must hold keys and values, indented under it. It takes: %(keys)s.")
        return message % {"subject": subject, "keys": ", ".join(_keys(expected))}
    return _("%s must hold 'name: value' entries, indented under it with no '-'.") % subject

"""The differences within one node, or within a flow's settings, as staff read them."""

import json
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from ..format.parts import NodeKey
from ..i18n import gettext as _
from .pairing import action_kind, function_name, paired
from .snapshot import Content, same
from .words import Piece, word_diff


class FieldChange(NamedTuple):
    """``old`` or ``new`` is None where the field is absent."""

    label: str
    old: str | None
    new: str | None

    def pieces(self) -> list[Piece]:
        if not (self.old or self.new):
            return [Piece("added" if self.old is None else "removed", _("(empty)"))]
        return word_diff(self.old or "", self.new or "")


Fields = Iterator[FieldChange]
ItemFields = Callable[[int, Content | None, Content | None], Fields]


def node_fields(
    old: Content | None, new: Content | None, names: tuple[str, str] | None = None
) -> list[FieldChange]:
    """``names`` are the old and the new name of a node that was renamed."""
    was, now = old or {}, new or {}

    def field(label: str, key: str, show: Callable[[Any], str] = str) -> FieldChange:
        return _field(label, old, new, lambda node: show(node[key]) if key in node else None)

    def items(
        key: str, order: str, kind: Callable[[Content], Hashable], show: ItemFields
    ) -> Fields:
        return _items(was.get(key, []), now.get(key, []), order, kind, show)

    def actions(key: str, label: str) -> Fields:
        return items(
            key,
            _("Order of actions"),
            action_kind,
            lambda number, a, b: iter([_field(label % number, a, b, _action)]),
        )

    memory = {"append": _("Remember the call so far"), "reset": _("Forget the call so far")}
    fields = [
        FieldChange(_("Name"), *(names or ("", ""))),
        field(_("Role message"), "role_message"),
        *items("task_messages", _("Order of messages"), lambda message: None, _message),
        *actions("pre_actions", _("Action %d before responding")),
        *_functions(was.get("functions", []), now.get("functions", []), _("Function '%s'")),
        *actions("post_actions", _("Action %d after responding")),
        field(_("Memory"), "context_strategy", memory.__getitem__),
        field(_("Who speaks first"), "respond_immediately", lambda _value: _("The caller")),
        field(_("Runs the subflow"), "flow"),
        field(_("Returns to"), "return_to"),
        field(_("Metadata"), "metadata", _json),
        field(_("Notes"), "notes"),
    ]
    return _differing(fields, old, new)


def settings_fields(old: Content | None, new: Content | None) -> list[FieldChange]:
    was, now = old or {}, new or {}

    def field(label: str, key: str, show: Callable[[Any], str] = str) -> FieldChange:
        return _field(label, old, new, lambda part: show(part[key]) if part.get(key) else None)

    starts = was.get("flows", {}), now.get("flows", {})
    functions = was.get("global_functions", []), now.get("global_functions", [])
    fields = [
        field(_("Bot"), "bot"),
        field(_("Starts at"), "initial_node"),
        *(
            FieldChange(_("Subflow '%s' starts at") % name, *(side.get(name) for side in starts))
            for name in starts[1] | starts[0]
        ),
        *_functions(*functions, _("Global function '%s'")),
        field(_("Order of nodes"), "order", lambda keys: ", ".join(str(NodeKey(*k)) for k in keys)),
        field(_("Notes"), "notes"),
        field(_("Sample values"), "sample_values", _samples),
    ]
    return _differing(fields, old, new)


def _differing(
    fields: list[FieldChange], old: Content | None, new: Content | None
) -> list[FieldChange]:
    found = [field for field in fields if field.old != field.new]
    if found or old is None or new is None or same(old, new):
        return found
    # The fields are for reading, and two things that differ can read the same.
    return [FieldChange(_("Details"), _json(old), _json(new))]


def _field(
    label: str, old: Content | None, new: Content | None, show: Callable[[Content], str | None]
) -> FieldChange:
    return FieldChange(label, *(None if part is None else show(part) for part in (old, new)))


def _items(
    old: list[Content],
    new: list[Content],
    order: str,
    kind: Callable[[Content], Hashable],
    show: ItemFields,
) -> Fields:
    """Removed items under their old numbers, the others under their new, and any new order."""
    pairs = paired(old, new, kind)
    for index in sorted(set(range(len(old))) - set(pairs.values())):
        yield from show(index + 1, old[index], None)
    for index, item in enumerate(new):
        yield from show(index + 1, old[pairs[index]] if index in pairs else None, item)
    now = [pairs[index] for index in sorted(pairs)]
    yield FieldChange(
        order,
        *(", ".join(str(old[i].get("name", i + 1)) for i in side) for side in (sorted(now), now)),
    )


def _message(number: int, old: Content | None, new: Content | None) -> Fields:
    label = _("Message %d") % number
    if old and new:
        yield FieldChange(_("Role of message %d") % number, old["role"], new["role"])
    elif (role := (old or new or {})["role"]) != "developer":
        label += f" ({role})"
    yield _field(label, old, new, lambda message: str(message["content"]))


def _functions(old: list[Content], new: list[Content], label: str) -> Fields:
    def show(number: int, was: Content | None, now: Content | None) -> Fields:
        yield _field(label % (was or now or {})["name"], was, now, _function)

    return _items(old, new, _("Order of functions"), function_name, show)


def _function(function: Content) -> str:
    lines = [] if function.get("transition_only") else [_("Runs the tool.")]
    if "description" in function:
        lines.append(function["description"])
    match function.get("transition_to"):
        case {"field": field, "cases": cases, **branch}:
            lines += (f"{field} = {value} → {target}" for value, target in cases.items())
            if "default" in branch:
                lines.append(_("otherwise → %s") % branch["default"])
        case str(target):
            lines.append(f"→ {target}")
    if "metadata" in function:
        lines.append(f"{_('Metadata')}: {_json(function['metadata'])}")
    return "\n".join(lines)


def _action(action: Content) -> str:
    heading = {"tts_say": _("Say"), "end_conversation": _("End the call"), "function": _("Run")}
    lines = [f"{heading.get(action['type'], action['type'])} {action.get('handler', '')}".strip()]
    for key, value in action.items():
        if key == "text" and isinstance(value, str):
            lines.append(f"“{value}”")
        elif key not in ("type", "handler"):
            lines.append(f"{key}: {_json(value)}")
    return "\n".join(lines)


def _samples(text: str) -> str:
    try:
        return "\n".join(f"{key}: {_json(value)}" for key, value in json.loads(text).items())
    except (ValueError, AttributeError):
        return text


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

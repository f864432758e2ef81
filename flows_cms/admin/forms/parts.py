"""The forms for a message, a function and an action."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from ...core.format.parts import BUILT_IN_ACTIONS, RETURN, ROLES, SPEECH_ACTIONS, case_key
from ...models import Action, Function, Message
from ...models.fields import validate_name
from ...models.rows import validate_extras
from ...models.serializer import read_mapping
from .base import PartForm, Values
from .fields import (
    Cases,
    Choice,
    Pairs,
    Text,
    from_pairs,
    like,
    to_pairs,
    write_mapping,
)
from .widgets import Line, Options, Prose, Select

KEEP_IN_CONTEXT = "append_text_to_context"


def name_field(**options: Any) -> Text:
    return Text(strip=True, validators=[validate_name], **options)


class MessageForm(PartForm):
    role = Choice(**like(Message, "role"))
    content = Text(widget=Prose(placeholders=True, rows=3), **like(Message, "content"))

    part = "message"
    row_template = "flows_cms/rows/message.html"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        labels = {"developer": _("developer (an instruction)")}
        self.offer("role", Options((role, labels.get(role, role)) for role in ROLES))

    def read(self, row: Message) -> Values:
        return {"role": row.role, "content": row.content}

    def write(self, row: Message, values: Values, changed: set[str]) -> None:
        row.role, row.content = values["role"], values["content"]


class FunctionForm(PartForm):
    KINDS = {
        "move": _("Go to another node"),
        "tool": _("Run a tool"),
        "branch": _("Run a tool, then branch on its result"),
    }

    kind = Choice(label=_("What it does"))
    name = name_field(**like(Function, "name"))
    tool = name_field(
        label=_("Tool"), widget=Select, help_text=_("The LLM decides when to use it, and how.")
    )
    description = Text(widget=Prose(served=True), **like(Function, "description"))
    branch_field = name_field(
        widget=Line({"data-suggest": "fields"}), **like(Function, "branch_field")
    )
    cases = Cases(label=_("Cases"), help_text=_("For each value of that field, where to go."))
    target = Choice(widget=Select(attrs={"data-targets": True}), **like(Function, "target"))
    metadata = Pairs(**like(Function, "metadata"))

    part = "function"
    kinds = {
        "name": "move",
        "description": "move",
        "tool": "tool branch",
        "branch_field": "branch",
        "cases": "branch",
    }
    row_template = "flows_cms/rows/function.html"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.offer("kind", Options(self.KINDS.items()))
        self.offer("tool", self.choices.tools)
        self.offer("target", self.choices.targets)
        self.fields["cases"].targets = self.choices.targets  # type: ignore[attr-defined]
        if self.choices.review.bot.draft_manifest is None:
            self.fields["tool"].widget = Line()

    def read(self, row: Function) -> Values:
        moves = row.transition_only or not row.name
        return {
            "kind": "move" if moves else "branch" if row.branch_field else "tool",
            "name": row.name if moves else "",
            "tool": "" if moves else row.name,
            "description": row.description,
            "branch_field": row.branch_field,
            "cases": [
                {"value": value, "target": str(to or RETURN)} for value, to in self.entry.cases
            ],
            "target": RETURN if row.returns else str(row.target_id or ""),
            "metadata": to_pairs(read_mapping(row.metadata)),
        }

    def write(self, row: Function, values: Values, changed: set[str]) -> None:
        moves, branches = values["kind"] == "move", values["kind"] == "branch"
        self.require(values, "name" if moves else "tool", *(["branch_field"] if branches else []))
        row.name = values["name" if moves else "tool"]
        row.transition_only = moves
        row.description = values["description"] if moves else ""
        row.branch_field = values["branch_field"] if branches else ""
        row.target_id, row.returns = _node_id(values["target"]), values["target"] == RETURN
        if "metadata" in changed:
            row.metadata = write_mapping(from_pairs(values["metadata"]))
        if changed & {"kind", "cases"}:
            cases = values["cases"] if branches else ()
            self.entry.cases = [[case_key(c["value"]), _node_id(c["target"])] for c in cases]


def _node_id(choice: str) -> int | None:
    return None if choice in ("", RETURN) else int(choice)


class ActionForm(PartForm):
    KINDS = {
        "tts_say": _("Say exact words"),
        "end_conversation": _("End the call"),
        "function": _("Run the bot's code"),
        "custom": _("Custom action"),
    }
    KEEP = {"": _("As usual (yes)"), "true": _("Yes"), "false": _("No")}

    kind = Choice(label=_("What it does"))
    type = name_field(widget=Line({"data-suggest": "types"}), **like(Action, "type"))
    handler = name_field(widget=Select, **like(Action, "handler"))
    text = Text(
        label=_("Words to say"),
        widget=Prose(placeholders=True),
        help_text=_(
            "Spoken exactly as written. To end the call, words are optional and take no "
            "placeholders."
        ),
    )
    remembered = Choice(label=_("The LLM remembers saying it"))
    extras = Pairs(**like(Action, "extras"))

    part = "action"
    kinds = {
        "type": "custom",
        "handler": "function custom",
        "text": "tts_say end_conversation",
        "remembered": "tts_say end_conversation",
    }
    row_template = "flows_cms/rows/action.html"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.offer("kind", Options(self.KINDS.items()))
        self.offer("handler", self.choices.handlers)
        self.offer("remembered", Options(self.KEEP.items()))
        if self.choices.review.bot.draft_manifest is None:
            self.fields["handler"].widget = Line()

    def read(self, row: Action) -> Values:
        kind = row.type or "tts_say"
        extras = read_mapping(row.extras)
        text, remembered = "", ""
        if kind in SPEECH_ACTIONS:
            if isinstance(extras.get("text"), str):
                text = extras.pop("text")
            if isinstance(extras.get(KEEP_IN_CONTEXT), bool):
                remembered = case_key(extras.pop(KEEP_IN_CONTEXT))
        return {
            "kind": kind if kind in BUILT_IN_ACTIONS else "custom",
            "type": "" if kind in BUILT_IN_ACTIONS else kind,
            "handler": row.handler,
            "text": text,
            "remembered": remembered,
            "extras": to_pairs(extras),
        }

    def write(self, row: Action, values: Values, changed: set[str]) -> None:
        kind, speaks = values["kind"], values["kind"] in SPEECH_ACTIONS
        self.require(values, *(["type"] if kind == "custom" else []))
        extras = from_pairs(values["extras"])
        try:
            validate_extras(extras)
        except ValidationError as error:
            self.fault("extras", error)
        for name, key in (("text", "text"), ("remembered", KEEP_IN_CONTEXT)):
            if speaks and values[name] and key in extras:
                message = _("“%(label)s” and the extra value '%(key)s' are one setting. Clear one.")
                at = "extras" if "extras" in changed else name
                self.fault(at, message % {"label": self.fields[name].label, "key": key})
        row.type = values["type"] if kind == "custom" else kind
        row.handler = "" if speaks else values["handler"]
        if speaks and values["text"]:
            extras["text"] = values["text"]
        if speaks and values["remembered"]:
            extras[KEEP_IN_CONTEXT] = values["remembered"] == "true"
        if "extras" in changed:
            row.extras = write_mapping(extras)
        elif changed & {"kind", "text", "remembered"}:
            in_stored_order = {key: None for key in read_mapping(row.extras) if key in extras}
            row.extras = write_mapping(in_stored_order | extras)

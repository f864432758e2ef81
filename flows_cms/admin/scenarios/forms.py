"""A scenario as a form, with a part for each turn."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from ...core.problems import FlowError, ProblemsError
from ...core.reading.scenarios import read_mapping
from ...core.rehearsal.scenario import MAX_TURNS, Scenario, parse_scenario
from ...core.writing import to_yaml
from ..forms.fields import Text

NODES = {"list": "fc-node-names", "autocomplete": "off"}


def area(rows: int = 2, **attrs: str) -> forms.Textarea:
    return forms.Textarea({"rows": rows, "dir": "auto", **attrs})


class Lines(Text):
    def __init__(self, **options: Any) -> None:
        super().__init__(widget=area(), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]


class YAMLMapping(Text):
    def __init__(self, **options: Any) -> None:
        super().__init__(widget=area(3, spellcheck="false", **{"class": "fc-code"}), **options)

    def prepare_value(self, value: Any) -> Any:
        return (to_yaml(value) if value else "") if isinstance(value, dict) else value

    def clean(self, value: Any) -> Any:
        try:
            return read_mapping(str(self.label), super().clean(value))
        except ProblemsError as error:
            raise ValidationError([problem.message for problem in error.problems]) from None


class TurnForm(forms.Form):
    caller = Text(label=_("The caller says"), widget=area(1))
    calls = Lines(label=_("The LLM calls"), help_text=_("Functions in order, one on each line."))
    no_calls = forms.BooleanField(label=_("It calls nothing"), required=False)
    node = Text(label=_("The call is then in"), strip=True, widget=forms.TextInput(NODES))
    says = Lines(label=_("The bot says"), help_text=_("Words or phrases, one on each line."))
    never_says = Lines(label=_("The bot never says"))
    judge = Text(
        label=_("An LLM judge agrees that the bot…"),
        widget=area(1),
        help_text=_("One sentence, such as: Gives the price before asking for a day."),
    )
    tools = YAMLMapping(
        label=_("Stand-ins for tools"),
        help_text=_("As: book_slot: {result: {status: booked}, state: {slot: {day: Friday}}}"),
    )
    state = YAMLMapping(label=_("State that actions have stored by now"))

    def clean(self) -> None:
        if self.cleaned_data.get("no_calls") and self.cleaned_data.get("calls"):
            self.add_error("calls", _("Either list functions, or tick that it calls nothing."))

    def turn(self) -> dict[str, Any]:
        typed = self.cleaned_data
        expect = {name: typed[name] for name in ("node", "says", "never_says", "judge")}
        expect["calls"] = [] if typed["no_calls"] else typed["calls"] or None
        return {name: typed[name] for name in ("caller", "state", "tools")} | {"expect": expect}


TurnForms = forms.formset_factory(
    TurnForm,
    extra=1,
    can_delete=True,
    can_delete_extra=False,
    absolute_max=MAX_TURNS + 1,
    max_num=MAX_TURNS,
)


class ScenarioForm(forms.Form):
    name = Text(label=_("Name"), strip=True, required=True)
    start = Text(
        label=_("Start at"),
        strip=True,
        widget=forms.TextInput(NODES),
        help_text=_("A node. By default, the flow's start."),
    )
    variant = Text(label=_("Variant"), strip=True)
    state = YAMLMapping(
        label=_("State"),
        help_text=_("On top of the flow's sample values. As: caller: {first_name: Sam}"),
    )
    resets = forms.BooleanField(
        label=_("This bot is set to forget at each node, unless the node says otherwise"),
        required=False,
    )

    def __init__(self, data: Any, scenario: Scenario | None) -> None:
        shown = scenario.data() if scenario else {}
        super().__init__(data, initial=shown)
        turns = [
            turn | (expect := turn.get("expect", {})) | {"no_calls": expect.get("calls") == []}
            for turn in shown.get("turns", ())
        ]
        # A bound form takes nothing from the stored turns, which may have changed meanwhile.
        self.turns = TurnForms(data, initial=None if data else turns, prefix="turns")

    def scenario(self) -> Scenario | None:
        """None if the form has errors, which it then shows."""
        if not all([self.is_valid(), self.turns.is_valid()]):
            return None
        kept = [f for f in self.turns if f.cleaned_data and not f.cleaned_data.get("DELETE")]
        try:
            return parse_scenario(self.cleaned_data | {"turns": [form.turn() for form in kept]})
        except FlowError as error:
            self.add_error(None, str(error))
            return None

"""A saved conversation, with what should happen in it."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    WrapSerializer,
    model_validator,
)
from pydantic_core import ErrorDetails

from ..format.storable import name_fault, value_fault
from ..i18n import gettext as _
from ..problems import FlowError, did_you_mean
from ..writing import to_yaml

MAX_SCENARIOS = 500
MAX_TURNS = 50
MAX_CALLS_IN_TURN = 8
MAX_TEXT = 4000


def _name(name: str) -> str:
    if fault := name_fault(name):
        raise ValueError(fault)
    return name


def _phrase(phrase: str) -> str:
    if not phrase.strip() or len(phrase.splitlines()) > 1:
        raise ValueError(_("Give a word or a phrase, on one line."))
    return phrase


def _listed(given: object) -> object:
    return given if isinstance(given, list | tuple) else [given]


def _alone_if_one(items: object, write: Any) -> Any:
    written = write(items)
    return written[0] if len(written) == 1 else written


Name = Annotated[str, AfterValidator(_name)]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Phrases = Annotated[list[Annotated[Text, AfterValidator(_phrase)]], BeforeValidator(_listed)]
State = dict[str, JsonValue]
"""Changes to a call's state, nested or by dotted keys. None removes a key."""


class ScenarioPart(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: object) -> object:
        """In YAML, a key with nothing after it is null."""
        if not isinstance(given, dict):
            return {} if given is None else given
        return {k: v for k, v in given.items() if v is not None or k not in cls.model_fields}


class StandIn(ScenarioPart):
    """What a tool returns and stores, since no handler is ever run."""

    result: JsonValue = None
    state: State = {}
    no_response: bool = False


StandIns = Annotated[
    list[StandIn], BeforeValidator(_listed), Field(min_length=1), WrapSerializer(_alone_if_one)
]
"""One for each time that the tool is called in a turn. The last serves for any more."""


class Expectation(ScenarioPart):
    calls: (
        Annotated[list[Name], BeforeValidator(_listed), Field(max_length=MAX_CALLS_IN_TURN)] | None
    ) = None
    """Exactly these, in order. None leaves it open."""

    node: str = ""
    says: Phrases = []
    never_says: Phrases = []
    judge: Text = ""

    @property
    def is_about_words(self) -> bool:
        return bool(self.says or self.never_says or self.judge)


class Turn(ScenarioPart):
    """The caller's line and all that follows from it. A first turn with no line is the opening."""

    caller: Text = ""
    state: State = {}
    """What actions have stored by now."""

    tools: dict[Name, StandIns] = {}
    expect: Expectation = Expectation()

    def stand_in(self, tool: str, earlier_calls: Sequence[str]) -> StandIn | None:
        listed = self.tools.get(tool)
        return listed[min(earlier_calls.count(tool), len(listed) - 1)] if listed else None


class Scenario(ScenarioPart):
    name: Name
    variant: str = ""
    start: str = ""
    resets: bool = False
    """Whether the bot's ``FlowManager`` resets the context in nodes that do not say."""

    state: State = {}
    turns: list[Turn] = Field(min_length=1, max_length=MAX_TURNS)

    @property
    def is_route_only(self) -> bool:
        """Whether it lacks a line of the caller's, so that no LLM can play it."""
        return not all(turn.caller for turn in self.turns[1:])

    @model_validator(mode="after")
    def _can_be_stored_and_checked(self) -> Self:
        if fault := value_fault(self.model_dump()):
            raise ValueError(fault)
        if self.is_route_only and any(turn.expect.is_about_words for turn in self.turns):
            raise ValueError(
                _("Words can be tested only if each turn after the first has a caller's line.")
            )
        return self

    def data(self) -> dict[str, Any]:
        """As a file holds it: only what is used, and always in the same order."""
        return self.model_dump(mode="json", exclude_defaults=True)


def scenarios_to_yaml(scenarios: Sequence[Scenario]) -> str:
    """The text of ``SLUG.scenarios.yaml``."""
    return to_yaml({"scenarios": [scenario.data() for scenario in scenarios]})


def parse_scenario(data: object) -> Scenario:
    """Raises ``FlowError``, with each mistake and its place."""
    try:
        return Scenario.model_validate(data)
    except ValidationError as error:
        raise FlowError(" ".join(map(explain, error.errors()[:5]))) from None


def explain(detail: ErrorDetails) -> str:
    """One of a scenario's validation errors, in a writer's words."""
    place, limits = detail["loc"], detail.get("ctx", {})
    key = next((step for step in reversed(place) if isinstance(step, str)), "scenarios")
    known = {name for part in ScenarioPart.__subclasses__() for name in part.model_fields}
    mapping = _("'%(key)s' must be a mapping, written as 'name: value'.")
    messages = {
        "missing": _("'%(key)s' is missing."),
        "extra_forbidden": _("'%(key)s' is not a key that belongs here.%(hint)s"),
        "string_type": _("'%(key)s' must be text. Put it in quotes."),
        "list_type": _("'%(key)s' must be a list."),
        "dict_type": mapping,
        "model_type": mapping,
        "too_short": _("'%(key)s' cannot be empty."),
        "too_long": _("'%(key)s' can have at most %(max_length)s entries."),
        "string_too_long": _("'%(key)s' can have at most %(max_length)s characters."),
        "value_error": "%(error)s",
    }
    names = {"key": key, "hint": did_you_mean(key, known), "other": detail["msg"], **limits}
    message = messages.get(detail["type"], "'%(key)s': %(other)s.") % names
    match place:
        case ("turns", int(index), *_rest):
            return _("Turn %(number)d: %(message)s") % {"number": index + 1, "message": message}
    return message


def collection_fault(scenarios: Sequence[Scenario]) -> tuple[int, str] | None:
    """Why these cannot be one flow's scenarios, with the index of the one at fault."""
    if len(scenarios) > MAX_SCENARIOS:
        return MAX_SCENARIOS, _("A flow can have at most %d scenarios.") % MAX_SCENARIOS
    names: set[str] = set()
    for index, scenario in enumerate(scenarios):
        if scenario.name in names:
            return index, _("There is already a scenario called '%s'.") % scenario.name
        names.add(scenario.name)
    return None

"""A chat between two requests. It is plain data, which the page carries and plays again."""

from typing import Any, Self

from pydantic import BaseModel, model_validator

from .outcome import PlayedTurn
from .scenario import Scenario, Turn, parse_scenario


class Chat(BaseModel):
    script: Scenario = Scenario(name="chat", turns=[Turn()])
    """The opening, and then the caller's lines with their stand-ins."""

    salt: str = ""
    """Set to have the LLM asked again what it has answered before."""

    content: str = ""
    """Stands for what ``shown`` was played on."""

    shown: list[PlayedTurn] = []
    earlier: list[PlayedTurn] = []
    """What was shown before the chat was played again."""

    @model_validator(mode="after")
    def _begins_with_the_opening(self) -> Self:
        if self.script.turns[0].caller or self.script.is_route_only:
            raise ValueError("only the first turn has no line")
        return self

    def with_line(self, caller: str) -> Self:
        return self.with_script(turns=[*self.script.turns, {"caller": caller}])

    def with_stand_in(self, number: int, tool: str, stand_in: dict[str, Any]) -> Self:
        turns: list[Any] = list(self.script.turns)
        tools = turns[number - 1].tools
        added = tools | {tool: [*tools.get(tool, ()), stand_in]}
        turns[number - 1] = dict(turns[number - 1]) | {"tools": added}
        return self.with_script(turns=turns)

    def before_turn(self, number: int) -> Self:
        """Without that turn and those after it. The opening only loses its stand-ins."""
        return self.with_script(turns=self.script.turns[: number - 1] or [Turn()])

    def with_script(self, **changes: Any) -> Self:
        """Raises ``FlowError`` past a scenario's limits."""
        return self.model_copy(update={"script": parse_scenario(dict(self.script) | changes)})

    def again(self, content: str, salt: str) -> Self:
        """On other content, the stored answers stand for as long as the requests are the same."""
        salt = salt if content == self.content else self.salt
        earlier = self.shown or self.earlier
        return self.model_copy(update={"salt": salt, "content": content, "earlier": earlier})

"""What the client hands to a bot."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..core.problems import Severity


@dataclass(frozen=True, slots=True, kw_only=True)
class FetchedFlow:
    text: str = field(repr=False)
    """JSON for Pipecat's ``FlowConfig.from_json``."""

    version: int | None
    """None for a fallback file."""

    stale: bool = False
    """Whether the CMS could not confirm that this is what is published."""

    variant: str | None = None
    """The variant's own name, also if it was asked for by an alias."""

    values: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    """All of the variant's values, from the same version as ``text``."""

    slug: str = field(default="", compare=False)
    label: str | None = field(default=None, compare=False)
    """None for a pinned version."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LiveProblem:
    """Something wrong with a published flow when this bot runs it."""

    flow: str
    label: str
    version: int
    code: str
    severity: Severity
    node: str | None
    function: str | None
    message: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """How the flows published under ``labels`` fare with the handlers that were sent."""

    bot: str
    labels: tuple[str, ...]
    checked: int
    """How many live versions there were to check."""

    problems: tuple[LiveProblem, ...]
    unchecked: str = ""
    """One line on what could not be verified, if anything."""

    @property
    def errors(self) -> list[LiveProblem]:
        return [problem for problem in self.problems if problem.severity == "error"]

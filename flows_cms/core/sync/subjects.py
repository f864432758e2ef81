"""What one file stands for: a flow, its scenarios, or the bot's values."""

import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import StringConstraints

from ..reading.uploads import SCENARIOS_SUFFIX

Kind = Literal["values", "flow", "scenarios"]

SLUG = re.compile("[-a-zA-Z0-9_]{1,100}")
Slug = Annotated[str, StringConstraints(pattern=f"^{SLUG.pattern}$")]
SubjectName = Annotated[
    str, StringConstraints(pattern=f"^(values|(flow|scenarios)/{SLUG.pattern})$")
]
Token = Annotated[str, StringConstraints(pattern="^[-0-9A-Za-z]{1,40}$")]
"""Names a base, which the CMS keeps."""


class Subject(NamedTuple):
    kind: Kind
    slug: str = ""

    @classmethod
    def named(cls, name: SubjectName) -> Self:
        return cls._make(name.partition("/")[::2])

    def __str__(self) -> str:
        return f"{self.kind}/{self.slug}" if self.slug else self.kind

    @property
    def flow(self) -> "Subject":
        return Subject("flow", self.slug)

    @property
    def file_name(self) -> str:
        """The usual one."""
        return (
            f"{self.slug}{SCENARIOS_SUFFIX}"
            if self.kind == "scenarios"
            else f"{self.slug or self.kind}.yaml"
        )

    @property
    def rank(self) -> tuple[str, str]:
        """Sorts each after what it depends on: the values, then a flow, then its scenarios."""
        return self.slug, self.kind


VALUES = Subject("values")

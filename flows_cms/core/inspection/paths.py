"""One way through a handler, as a list of choices, and every other way in turn.

A handler is read afresh for each path. The reader asks ``choose`` at each fork; a path replays the
choices that it was given and takes the first option after that. Counting up through those lists,
as on an odometer, visits every path once.
"""

from dataclasses import dataclass, field


class DeadEnd(Exception):
    """The path does not return: it raises, or goes round a loop again."""


@dataclass(slots=True)
class CodePath:
    choices: list[int] = field(default_factory=list)
    coarse: bool = False
    """Whether it forks only where one side returns, and reads both sides of other forks."""

    options: list[int] = field(default_factory=list)
    finds: set[str] = field(default_factory=set)
    """The keys of the state that it tested for, and found."""

    needs: set[str] = field(default_factory=set)
    """The keys that it read with ``state[...]``, before it had set or tested anything there."""

    later_needs: set[str] = field(default_factory=set)
    """Those read in the same way, but after a test of the state that may vouch for them."""

    tested_state: bool = False
    guarded: bool = False
    """Whether its last fork found a key missing from the state."""

    doubtful: bool = False
    """Whether it rests on an exception, or on something that was read from the state."""

    catching: int = 0
    """How many ``try`` blocks it is in."""

    def choose(self, options: int) -> int:
        if options < 2:
            return 0
        self.guarded = False
        self.options.append(options)
        if len(self.choices) < len(self.options):
            self.choices.append(0)
        # Sets have no order, so a replay can meet a smaller fork than the first reading did.
        return min(self.choices[len(self.options) - 1], options - 1)

    def following(self) -> "CodePath | None":
        """The next path to read, once this one has been."""
        for index in reversed(range(len(self.options))):
            if self.choices[index] + 1 < self.options[index]:
                return CodePath([*self.choices[:index], self.choices[index] + 1], self.coarse)
        return None

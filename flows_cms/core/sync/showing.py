"""An answer of the CMS as lines for a terminal. The caller escapes each before it prints it."""

from collections.abc import Callable, Iterable, Iterator
from difflib import unified_diff

from ..problems import Path
from .exchange import FieldDifference, Remark


def difference_lines(differences: Iterable[FieldDifference], authorship: str) -> Iterator[str]:
    """``authorship`` leads up to the authors' names, as "replaces edits by"."""
    for each in differences:
        yield f"  {each.place}{_credit(each, authorship)}"
        old, new = ([] if text is None else text.split("\n") for text in (each.old, each.new))
        for line in list(unified_diff(old, new, n=2, lineterm=""))[3:]:
            yield "    ..." if line.startswith("@@") else f"    {line[0]} {line[1:]}"


def conflict_lines(file: str, conflicts: Iterable[FieldDifference]) -> Iterator[str]:
    for each in conflicts:
        yield f"{file}: conflict: {each.place}"
        for side, text in ("file", each.new), (f"CMS{_credit(each, 'edited by')}", each.old):
            yield f"  In the {side}:" + (" nothing" if text is None else "")
            yield from () if text is None else (f"    | {line}" for line in text.split("\n"))


def remark_lines(remarks: Iterable[Remark], locate: Callable[[Path], str]) -> Iterator[str]:
    for remark in remarks:
        if remark.severity == "unchecked":
            yield f"{locate(())}: {remark.message}"
        else:
            first, *details = remark.message.split("\n")
            yield f"{locate(remark.path)}: {remark.severity}: {first} [{remark.code}]"
            yield from (f"    {line}" for line in details)


def _credit(difference: FieldDifference, authorship: str) -> str:
    return (
        f" ({authorship} {'; '.join(difference.authors)})"
        if authorship and difference.authors
        else ""
    )

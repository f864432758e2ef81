"""A tool's description and its notes on parameters, in Google, Sphinx or NumPy style."""

import re
from textwrap import dedent

_PARAMETERS = "Args|Arguments|Parameters|Params"
_OTHERS = "Returns?|Raises|Yields|Examples?|Attributes|Exceptions"
_SECTION = re.compile(
    rf"^(?:({_PARAMETERS})|{_OTHERS})(?::[ \t]*$|\n-{{3,}}$)|^(?=:\w[^:\n]*:)", re.MULTILINE
)
_CONTINUED = r"(?:\n+[ \t]+.*)*"
_GOOGLE = re.compile(rf"^(\w+)(?: *\(.*?\))?:(.*{_CONTINUED})", re.MULTILINE)
_NUMPY = re.compile(rf"^(\w+)(?: :.*)?$({_CONTINUED})", re.MULTILINE)
_SPHINX = re.compile(rf"^:param (?:[^:\n]* )?(\w+):(.*{_CONTINUED})", re.MULTILINE)


def parse_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """The text before the first section, and what is said of each parameter."""
    description, *sections = _SECTION.split(docstring)
    entries = _SPHINX.findall(docstring)
    for lists_parameters, body in zip(sections[::2], sections[1::2], strict=True):
        if lists_parameters:
            entries += _GOOGLE.findall(dedent(body)) or _NUMPY.findall(body)
    return description.strip(), {name: " ".join(text.split()) for name, text in entries}

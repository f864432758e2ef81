"""``{{ key }}`` in prompts and speech, read and filled as Pipecat does."""

import re
from collections.abc import Container, Mapping

from ..i18n import gettext as _
from ..problems import FlowError

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
KEY = rf"{_NAME}(?:\.{_NAME})*"
"""The pattern of a dotted key."""

_INSIDE = rf"\s*(?P<key>{KEY})\s*\}}\}}"

PLACEHOLDER = re.compile(r"(?P<escape>\\?)\{\{" + _INSIDE)
"""Matches escaped placeholders too: ``escape`` is then the backslash."""

# Looking back for the backslash lets the search skip ahead to the braces, which is much faster.
_UNESCAPED = re.compile(r"\{\{(?<!\\\{\{)" + _INSIDE)


def keys(text: str) -> list[str]:
    """The dotted keys that ``text`` needs, each once, in order of appearance."""
    return list(dict.fromkeys(_UNESCAPED.findall(text)))


def split(text: str, names: Container[str]) -> list[str]:
    """The text, cut at the placeholders of these names. Every second piece is a name."""
    pieces, end = list[str](), 0
    for match in _UNESCAPED.finditer(text):
        if match["key"] in names:
            pieces += text[end : match.start()], match["key"]
            end = match.end()
    return [*pieces, text[end:]]


def renamed(text: str, renames: Mapping[str, str]) -> str:
    """The text with each ``{{ old }}`` as ``{{ new }}``."""
    return _UNESCAPED.sub(lambda m: m[0].replace(m["key"], renames.get(m["key"], m["key"])), text)


def is_set(key: str, state: Mapping[str, object]) -> bool:
    try:
        render("{{" + key + "}}", state)
    except FlowError:
        return False
    return True


def render(text: str, state: Mapping[str, object]) -> str:
    """Fill the placeholders of ``text``. Raises ``FlowError`` for a key that is not in state."""

    def fill(match: re.Match[str]) -> str:
        if match["escape"]:
            return match[0].removeprefix("\\")
        value: object = state
        for name in match["key"].split("."):
            if not (isinstance(value, Mapping) and name in value):
                raise FlowError(_("{{ %s }} has no value.") % match["key"])
            value = value[name]
        return str(value)

    return PLACEHOLDER.sub(fill, text)

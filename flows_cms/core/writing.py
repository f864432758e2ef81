"""A document as YAML or JSON that reads well in a code review.

The YAML is written here because PyYAML's emitters cannot write comments, and give up block
scalars for text with an emoji or a space at the end of a line.
"""

import json
import re
from typing import Any

from .format.parts import NO_NOTES, Document, NodeKey, Notes
from .format.values import ValueSet
from .problems import Path

_WIDTH = 80
_INDENT = "  "
# A parser looks only so far ahead for a key's colon. A longer key is announced with "?".
_LONGEST_SIMPLE_KEY = 250

_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
# Wider than YAML 1.1 needs, so that YAML 1.2 tools read the same values.
_NEEDS_QUOTES = re.compile(
    r"""\A(?:[-+.0-9?:,\[\]{}#&*!|>'"%@`<=~\s]|(?:y|n|yes|no|on|off|true|false|null|)\Z)"""
    r"|[\t\n]|: | #|[:\s]\Z",
    re.IGNORECASE,
)
# Folding turns a line break back into one space, so lines break only at a lone space.
# Placeholders are kept whole, for those who search for them.
_FOLDED_LINE = re.compile(rf"(.{{1,{_WIDTH}}}|.+?)(?<=\S)(?:(?<!\{{\{{) (?=\S)(?!\}}\}})|\Z)")


def to_json(document: Document) -> str:
    """The document as indented JSON, ending in a newline."""
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def to_yaml(document: Document, notes: Notes = NO_NOTES) -> str:
    """The document as YAML, with the flow's notes at the top and each node's above it."""
    writer = _Writer(notes)
    writer.comment(notes.flow, "")
    writer.mapping(document, "", "", ())
    return "\n".join(writer.lines) + "\n"


def values_to_yaml(values: ValueSet) -> str:
    """The text of ``values.yaml``."""
    return to_yaml(values.as_data())


class _Writer:
    """Collects lines. ``lead`` is how a value's first line starts, ``indent`` how the rest do."""

    def __init__(self, notes: Notes) -> None:
        self.notes = notes
        self.lines: list[str] = []

    def comment(self, note: str, indent: str) -> None:
        if note:
            for line in re.split("\r\n|[\n\r\x85\u2028\u2029]", note):
                self.lines.append(f"{indent}# {_escape(line)}" if line else f"{indent}#")

    def gap(self) -> None:
        # An empty last line belongs to a "|+" block, which would take in another.
        if self.lines and self.lines[-1]:
            self.lines.append("")

    def mapping(self, mapping: dict[str, Any], lead: str, indent: str, path: Path) -> None:
        for position, (key, value) in enumerate(mapping.items()):
            node, inside = NodeKey.split((*path, key)) if path[-1:] == ("nodes",) else (None, ())
            if node and not inside:
                if position:
                    self.gap()
                self.comment(self.notes.nodes.get(node, ""), indent)
            elif not path or (position and path == ("flows",)):
                self.gap()
            written = _inline(key)
            if len(written) > _LONGEST_SIMPLE_KEY:
                self.lines.append(f"{lead}? {written}")
                lead, written = indent, ""
            self.value(value, f"{lead}{written}:", indent + _INDENT, (*path, key))
            lead = indent

    def sequence(self, items: list[Any], lead: str, indent: str, path: Path) -> None:
        for position, item in enumerate(items):
            self.value(item, f"{lead}-", indent + _INDENT, (*path, position))
            lead = indent

    def value(self, value: object, lead: str, indent: str, path: Path) -> None:
        if value and isinstance(value, dict | list):
            if lead.endswith("-"):
                lead += " "
            else:
                self.lines.append(lead)
                lead = indent
            if isinstance(value, dict):
                self.mapping(value, lead, indent, path)
            else:
                self.sequence(value, lead, indent, path)
        elif isinstance(value, str) and _suits_a_block(value):
            header, lines = _block(value)
            self.lines.append(f"{lead} {header}")
            self.lines += [line and indent + line for line in lines]
        else:
            self.lines.append(f"{lead} {_inline(value)}")


def _suits_a_block(text: str) -> bool:
    long = len(text) > _WIDTH or "\n" in text
    return long and not text.isspace() and not _UNPRINTABLE.search(text)


def _block(text: str) -> tuple[str, list[str]]:
    """A block scalar's header and lines. One long paragraph is folded; other text is literal."""
    body = text.removesuffix("\n")
    ending = "-" if body == text else "+" if body.endswith("\n") else ""
    if len(body) > _WIDTH and "\n" not in body and body == body.strip():
        return f">{ending}", _FOLDED_LINE.findall(body)
    margin = len(_INDENT) if body[0].isspace() else ""
    return f"|{margin}{ending}", body.split("\n")


def _inline(value: object) -> str:
    if isinstance(value, str):
        if _NEEDS_QUOTES.search(value) or _UNPRINTABLE.search(value):
            return _escape(json.dumps(value, ensure_ascii=False))
        return value
    written = json.dumps(value, allow_nan=False)
    if isinstance(value, float) and "." not in written:
        return written.replace("e", ".0e")  # YAML 1.1 reads 1e+20 as text.
    return written


def _escape(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)

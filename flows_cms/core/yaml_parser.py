"""The one YAML parser, under both ``FlowConfig.from_yaml`` and the import's reader.

Pipecat parses with PyYAML's Python code. libyaml is ten times as fast, and gives the same events
except in a few corners of the syntax. So libyaml parses until it meets such a corner, and then the
Python code takes over from the same event.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import yaml

INCLUDE = "!include"

Events = Iterator[Any]
"""PyYAML's events, from the start of the stream to its end."""

_DISPUTED_CHARACTERS = "\ufeff\x85\u2028\u2029"
_DISPUTED_SYNTAX = [
    re.compile(r"[|>][-+0-9]{0,2}#"),  # A comment that touches a block scalar's header.
    re.compile(r"![^\s!]*[,\[\]{}]"),  # A tag that touches a bracket or comma.
    re.compile(r"!(?:![a-z]|<)|%(?:YAML|TAG)"),  # Explicit types and directives.
]
_COMMENT = re.compile(r"(?<!\S)#.*")
# What only libyaml refuses: a block of text that starts with a tab, and "{key:}".
_DISPUTED_PROBLEMS = (
    "found a tab character where an indentation space is expected",
    "found unexpected ':'",
)
# The Python code would take too long over an upload of any length.
_LONGEST_SECOND_TRY = 1_000_000


def exact_events(text: str) -> Events:
    """What Pipecat's parser gives. Raises ``yaml.YAMLError`` wherever that does."""
    agreed = 0
    with suppress(yaml.YAMLError, UnicodeError):
        if not _looks_disputed(text):
            brackets = 0
            for event in _libyaml_events(text):
                if type(event) is yaml.ScalarEvent:
                    if event.tag == "!" or (brackets and _is_disputed_in_brackets(event)):
                        break
                elif isinstance(event, yaml.CollectionStartEvent):
                    brackets += bool(event.flow_style)
                elif brackets and isinstance(event, yaml.CollectionEndEvent):
                    brackets -= 1
                yield event
                agreed += 1
            else:
                return
    yield from _python_events(text, agreed)


def lenient_events(text: str) -> Events:
    """Also takes what only libyaml reads, such as a tab in unquoted text or ``[why?]``.

    Its errors are always libyaml's, so that a caller can recognise them by their words.
    """
    agreed = 0
    try:
        for event in _libyaml_events(text):
            yield event
            agreed += 1
    except yaml.MarkedYAMLError as error:
        if error.problem not in _DISPUTED_PROBLEMS or len(text) > _LONGEST_SECOND_TRY:
            raise
        try:
            yield from _python_events(text, agreed)
        except (yaml.YAMLError, ValueError, OverflowError):
            raise error from None


def _libyaml_events(text: str) -> Events:
    return iter(yaml.CSafeLoader(text).get_event, None)


def _python_events(text: str, start: int) -> Events:
    return islice(yaml.parse(text, yaml.SafeLoader), start, None)


def _looks_disputed(text: str) -> bool:
    return (
        any(character in text for character in _DISPUTED_CHARACTERS)
        or any(syntax.search(text) for syntax in _DISPUTED_SYNTAX)
        or ("\t" in text and "\t" in _COMMENT.sub("", _outside_texts(text)))
    )


def _is_disputed_in_brackets(scalar: yaml.ScalarEvent) -> bool:
    return not scalar.style and (scalar.value[:1] in ("", ":") or "?" in scalar.value)


def _outside_texts(text: str) -> str:
    """The text without what quotes and block scalars hold, where both parsers allow tabs."""
    pieces: list[str] = []
    start = 0
    token: Any
    for token in yaml.scan(text, yaml.CSafeLoader):
        if getattr(token, "style", None) and token.value:
            first, end = token.start_mark.index, token.end_mark.index
            header = text[first:end].partition("\n")[0] + "\n" if token.style in "|>" else "_"
            pieces += text[start:first], header
            start = end
    return "".join(pieces) + text[start:]

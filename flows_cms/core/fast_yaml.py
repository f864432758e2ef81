"""YAML as Pipecat loads it, at libyaml's speed.

Pipecat uses PyYAML's Python parser. libyaml is ten times as fast but disagrees with it in a few
corners, so text that touches one, or that libyaml refuses, goes to the Python parser.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from yaml.constructor import ConstructorError

INCLUDE = "!include"

# libyaml's composer recurses on the C stack, where an overflow kills the process.
_SAFE_DEPTH = 100
_DISPUTED_CHARACTERS = "\ufeff\x85\u2028\u2029"
_DISPUTED_SYNTAX = [
    re.compile(r"[|>][-+0-9]{0,2}#"),  # A comment that touches a block scalar's header.
    re.compile(r"![^\s!]*[,\[\]{}]"),  # A tag that touches a bracket or comma.
    re.compile(r"!(?:![a-z]|<)|%(?:YAML|TAG)"),  # Explicit types and directives.
]
_COMMENT = re.compile(r"(?<!\S)#.*")


class _Disputed(yaml.YAMLError):
    """The two parsers may read this text differently."""


class _Including(yaml.constructor.SafeConstructor):
    base_dir: Path | None
    chain: tuple[Path, ...]

    def construct_include(self, node: yaml.Node) -> Any:
        if self.base_dir is None:
            problem = "!include needs a base_dir to look in"
        elif not isinstance(node, yaml.ScalarNode):
            problem = "!include must be followed by a file's path"
        else:
            path = self.base_dir / node.value
            chain = (*self.chain, path.resolve())
            if chain[-1] not in self.chain:
                return load(path.read_text(encoding="utf-8"), path.parent, chain)
            problem = "these files include each other: " + " -> ".join(map(str, chain))
        raise ConstructorError(None, None, problem, node.start_mark)


class _PythonLoader(_Including, yaml.SafeLoader):
    pass


class _FastLoader(_Including, yaml.CSafeLoader):
    depth = 0
    in_brackets = False

    def descend_resolver(self, current_node: Any, current_index: Any) -> None:
        self.depth += 1
        if self.depth > _SAFE_DEPTH:
            raise _Disputed
        self.in_brackets = current_node is not None and current_node.flow_style

    def ascend_resolver(self) -> None:
        self.depth -= 1

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is yaml.ScalarNode and not implicit[1]:
            bare_tag = not implicit[0]
            if bare_tag or (self.in_brackets and (value[:1] in ("", ":") or "?" in value)):
                raise _Disputed
        return super().resolve(kind, value, implicit)


_Including.add_constructor(INCLUDE, _Including.construct_include)  # type: ignore[type-var]


def load(text: str, base_dir: Path | None, chain: tuple[Path, ...] = ()) -> Any:
    """The text's one document. ``chain`` holds the files that are including it."""
    loader, node = _compose(text)
    loader.base_dir, loader.chain = base_dir, chain
    return None if node is None else loader.construct_document(node)


def _compose(text: str) -> tuple[_Including, yaml.Node | None]:
    disputed = any(character in text for character in _DISPUTED_CHARACTERS) or any(
        syntax.search(text) for syntax in _DISPUTED_SYNTAX
    )
    if not disputed:
        with suppress(yaml.YAMLError, UnicodeError):
            fast = _FastLoader(text)
            node = fast.get_single_node()
            if "\t" not in text or "\t" not in _COMMENT.sub("", _outside_texts(text)):
                return fast, node
    exact = _PythonLoader(text)
    return exact, exact.get_single_node()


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

"""YAML to data exactly as Pipecat loads it, for trusted text. ``reading`` is for all other text."""

from pathlib import Path
from typing import Any

import yaml
from yaml.composer import ComposerError
from yaml.constructor import ConstructorError, SafeConstructor
from yaml.resolver import Resolver

from .yaml_parser import INCLUDE, exact_events

_NODE_KINDS: dict[type, Any] = {
    yaml.ScalarEvent: yaml.ScalarNode,
    yaml.SequenceStartEvent: yaml.SequenceNode,
    yaml.MappingStartEvent: yaml.MappingNode,
}


def load_yaml(text: str, base_dir: Path | None, chain: tuple[Path, ...] = ()) -> Any:
    """The text's one document. ``chain`` holds the files that are including it."""
    node = _Composer(text).document()
    return None if node is None else _Constructor(base_dir, chain).construct_document(node)


class _Composer(Resolver):
    """Joins events into PyYAML's nodes, at a fraction of the cost of PyYAML's Python composer."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._events = exact_events(text)
        self._anchors: dict[str, yaml.Node] = {}

    def document(self) -> yaml.Node | None:
        node = None
        for event in self._events:
            if type(event) is yaml.DocumentStartEvent:
                if node is not None:
                    raise _error("found a second document", event)
                node = self._node(next(self._events))
        return node

    def _node(self, event: Any) -> yaml.Node:
        anchor, kind = event.anchor, _NODE_KINDS.get(type(event))
        if kind is None:
            if anchor not in self._anchors:
                raise _error(f"found the alias {anchor!r}, which has no anchor", event)
            return self._anchors[anchor]

        value = event.value if kind is yaml.ScalarNode else []
        tag = self.resolve(kind, value, event.implicit) if event.tag in (None, "!") else event.tag
        # No error names where a node ends, and each mark is one more object to collect.
        node: yaml.Node = kind(tag, value, event.start_mark, None)
        if anchor is not None and self._anchors.setdefault(anchor, node) is not node:
            raise _error(f"found the anchor {anchor!r} twice", event)
        if kind is not yaml.ScalarNode:
            for inner in self._events:
                if isinstance(inner, yaml.CollectionEndEvent):
                    break
                value.append(self._node(inner))
            if kind is yaml.MappingNode:
                node.value = list(zip(value[::2], value[1::2], strict=True))
        return node


def _error(problem: str, event: Any) -> ComposerError:
    return ComposerError(problem=problem, problem_mark=event.start_mark)


class _Constructor(SafeConstructor):
    def __init__(self, base_dir: Path | None, chain: tuple[Path, ...]) -> None:
        super().__init__()
        self._base_dir, self._chain = base_dir, chain

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        # Most of a flow is text, which needs none of PyYAML's bookkeeping.
        if node.tag == Resolver.DEFAULT_SCALAR_TAG and type(node) is yaml.ScalarNode:
            return node.value
        return super().construct_object(node, deep)

    def construct_include(self, node: yaml.Node) -> Any:
        if self._base_dir is None:
            problem = "!include needs a base_dir to look in"
        elif not isinstance(node, yaml.ScalarNode):
            problem = "!include must be followed by a file's path"
        else:
            path = self._base_dir / node.value
            chain = (*self._chain, path.resolve())
            if chain[-1] not in self._chain:
                return load_yaml(path.read_text(encoding="utf-8"), path.parent, chain)
            problem = "these files include each other: " + " -> ".join(map(str, chain))
        raise ConstructorError(None, None, problem, node.start_mark)


_Constructor.add_constructor(INCLUDE, _Constructor.construct_include)  # type: ignore[type-var]

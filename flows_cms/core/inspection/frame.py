"""One function as it is being read: its variables, what it has made, and the helpers it calls."""

import ast
import inspect
from abc import ABC, abstractmethod
from collections.abc import Hashable
from types import FunctionType
from typing import Literal

from .heap import Heap
from .source import Arguments, Source, is_own, source_of
from .values import UNKNOWN, Container, Value, Values

MAX_CALL_DEPTH = 6
MAX_HELPERS = 60
"""How many calls are followed from one handler. As many again are, if they take a dictionary."""


class Frame(ABC):
    """Syntax nests, so each part of the reader comes back to the whole through a frame."""

    def __init__(self, heap: Heap, function: FunctionType, source: Source, caller: "Frame | None"):
        self.heap, self.function, self.source = heap, function, source
        self.depth: int = caller.depth + 1 if caller else 0
        self.helpers: dict[object, Frame] = caller.helpers if caller else {}
        self.signature = inspect.signature(function, follow_wrapped=False)
        self.names: dict[str, set[Value]] = {
            name: set(UNKNOWN if name in source.declared else ())
            for name in (*self.signature.parameters, *source.assigned, *source.declared)
        }
        self.made: dict[Hashable, Container] = {}
        self.returns: set[Value] = set()
        self.in_inner_function = False
        self.decided: dict[str, bool] = {}
        """How this path has answered each test since a variable last changed."""

    @abstractmethod
    def run(self, given: Arguments) -> Values: ...
    @abstractmethod
    def visit(self, node: ast.AST) -> None: ...
    @abstractmethod
    def assign(self, target: ast.expr, values: Values) -> None: ...
    @abstractmethod
    def evaluate(self, node: ast.expr) -> Values: ...

    def items(self, iterable: ast.expr) -> Values:
        if isinstance(iterable, ast.List | ast.Set):
            return {value for item in iterable.elts for value in self.evaluate(item)}
        return self.heap.iterate(self.evaluate(iterable))

    def helper(self, place: ast.Call, function: object, given: Arguments) -> "Frame | None":
        """The frame in which to read a call, if that is both possible and of any use."""
        if type(function) is not FunctionType:
            return None
        key = (self, place, function)
        if (
            key not in self.helpers
            and (given.has_dictionary or is_own(function.__globals__, self.function))
            and self.depth < MAX_CALL_DEPTH
            and len(self.helpers) < MAX_HELPERS * (2 if given.has_dictionary else 1)
            and (source := source_of(function))
        ):
            self.helpers[key] = type(self)(self.heap, function, source, self)
        return self.helpers.get(key)

    def make(self, place: Hashable, kind: Literal["dict", "tuple"]) -> Container:
        """The one box that stands for all that is ever made at this place."""
        return self.made.setdefault((place, kind), Container(kind))

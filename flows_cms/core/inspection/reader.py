"""Follows the flow manager, its state and dictionary literals through a handler's source.

Anything that is not understood is taken to leak whatever it is given, so the answer errs towards
"unknown". A branch that may never run counts like any other.
"""

import ast
import inspect
from collections.abc import Hashable, Iterable
from types import FunctionType
from typing import Literal

from . import known
from .calls import Call
from .source import Arguments, Source, attribute, bound, can_finish, source_of, surrounding_name
from .values import BOOLEAN, MANAGER, UNKNOWN, Box, Heap, Mark, Value, Values, boxes, constants

MAX_CALL_DEPTH = 6
MAX_HELPERS = 60
"""How many calls are followed from one handler."""


class Frame:
    """One function, as called from one place."""

    def __init__(self, heap: Heap, function: FunctionType, source: Source, caller: "Frame | None"):
        self.heap, self.function, self.source = heap, function, source
        self.depth: int = caller.depth + 1 if caller else 0
        self.helpers: dict[object, Frame] = caller.helpers if caller else {}
        self.signature = inspect.signature(function, follow_wrapped=False)
        self.names: dict[str, set[Value]] = {
            name: set(UNKNOWN if name in source.declared else ())
            for name in (*self.signature.parameters, *source.assigned, *source.declared)
        }
        self.made: dict[Hashable, Box] = {}
        self.returns: set[Value] = set()
        self.in_inner_function = False

    def run(self, given: Arguments) -> Values:
        """Reads the function once more. Raises TypeError if the arguments do not fit."""
        arguments = self.signature.bind_partial(*given.positional, **given.named).arguments
        for name, parameter in self.signature.parameters.items():
            values: Values
            if parameter.kind is parameter.VAR_POSITIONAL:
                values = self._tuple(name, arguments.get(name, ()))
            elif parameter.kind is parameter.VAR_KEYWORD:
                values = {self.make(name, "dict")}
                for key, item in arguments.get(name, {}).items():
                    self.heap.store(values, constants(key), item)
                if given.more:
                    self.heap.store(values, UNKNOWN, UNKNOWN)
            else:
                values = arguments.get(name, UNKNOWN if given.more else bound(parameter.default))
            self.heap.add(self.names[name], values)
        for statement in self.source.body:
            self._visit(statement)
        if can_finish(self.source.body):
            self.heap.add(self.returns, constants(None))
        return set(self.returns)

    def _visit(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets=targets, value=value):
                values = self.evaluate(value)
                for target in targets:
                    self._assign(target, values)
            case ast.AnnAssign(target=target, value=value):
                if value:
                    self._assign(target, self.evaluate(value))
            case ast.AugAssign(target=target, op=op, value=value):
                current, values = self.evaluate(target), self.evaluate(value)
                if isinstance(op, ast.BitOr):
                    self.heap.merge(current, values)
                else:
                    self.heap.leak(values)
                if not (
                    isinstance(op, ast.BitOr) and current and len(boxes(current)) == len(current)
                ):
                    self._assign(target, UNKNOWN)
            case ast.Return(value=value):
                self._return(value)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                before, self.in_inner_function = self.in_inner_function, True
                self._visit_parts(node, leak=True)
                self.in_inner_function = before
            case ast.Expr() | ast.If() | ast.While() | ast.Assert() | ast.Delete():
                self._visit_parts(node, leak=False)
            case ast.For() | ast.AsyncFor():
                self._assign(node.target, self._items(node.iter))
                for statement in node.body + node.orelse:
                    self._visit(statement)
            case ast.comprehension():
                self._assign(node.target, self._items(node.iter))
                for test in node.ifs:
                    self.evaluate(test)
            case ast.arg():
                pass
            case _:
                self._visit_parts(node, leak=True)

    def _visit_parts(self, node: ast.AST, *, leak: bool) -> None:
        for part in ast.iter_child_nodes(node):
            if not isinstance(part, ast.expr):
                self._visit(part)
            elif isinstance(getattr(part, "ctx", None), ast.Store):
                self._assign(part, UNKNOWN)
            elif leak:
                self.heap.leak(self.evaluate(part))
            else:
                self.heap.look_at(self.evaluate(part))

    def _items(self, iterable: ast.expr) -> Values:
        if isinstance(iterable, ast.List | ast.Set):
            return {value for item in iterable.elts for value in self.evaluate(item)}
        return self.heap.iterate(self.evaluate(iterable))

    def _return(self, value: ast.expr | None) -> None:
        values = self.evaluate(value) if value else constants(None)
        if self.in_inner_function:
            self.heap.leak(values)
        elif not _skips_branch(value):
            self.heap.add(self.returns, values)

    def _assign(self, target: ast.expr, values: Values) -> None:
        match target:
            case ast.Name(id=name) if name in self.names:
                self.heap.add(self.names[name], values)
            case ast.Subscript(value=container, slice=key):
                self.heap.store(self.evaluate(container), self.evaluate(key), values)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                exact = not _has_star(parts) and all(b.kind == "tuple" for b in boxes(values))
                if not exact:
                    self.heap.leak(values)
                for index, part in enumerate(parts):
                    self._assign(
                        part, self.heap.load(values, constants(index)) if exact else UNKNOWN
                    )
            case ast.Starred(value=inner):
                self._assign(inner, UNKNOWN)
            case ast.Attribute(value=owner):
                self.heap.leak(values, self.evaluate(owner) & MANAGER)
            case _:
                self.heap.leak(values)

    def evaluate(self, node: ast.expr) -> Values:
        values = self._meaning(node)
        if values == UNKNOWN and known.MAY_NAME_STATE.search(_last_name(node)):
            values = {Mark.UNKNOWN, self.heap.other_state}
        self.heap.saw_no_response |= _is_no_response(node) or any(map(known.is_no_response, values))
        return values

    def _meaning(self, node: ast.expr) -> Values:
        match node:
            case ast.Constant(value=value):
                return constants(value)
            case ast.Name(id=name) if name in self.names:
                return set(self.names[name])
            case ast.Name(id=name) if known.names_manager(name):
                return MANAGER
            case ast.Name(id=name):
                rebound = name in self.source.shared
                return UNKNOWN if rebound else surrounding_name(self.function, name)
            case ast.Attribute(value=owner, attr=name):
                owners = self.evaluate(owner)
                if name == "state" and owners != MANAGER:
                    suggests = known.MAY_NAME_MANAGER.search(ast.unparse(owner))
                    self.heap.other_may_be_manager |= bool(suggests)
                return {value for each in owners for value in self.attribute(each, name)}
            case ast.Subscript(value=container, slice=key):
                return self.heap.load(self.evaluate(container), self.evaluate(key))
            case ast.Call():
                return Call(self, node).results()
            case ast.Await(value=inner):
                return self.evaluate(inner)
            case ast.NamedExpr(target=target, value=inner):
                self._assign(target, values := self.evaluate(inner))
                return values
            case ast.IfExp(test=test, body=body, orelse=orelse):
                self.evaluate(test)
                return self.evaluate(body) | self.evaluate(orelse)
            case ast.BoolOp(values=options):
                return {value for option in options for value in self.evaluate(option)}
            case ast.Dict(keys=keys, values=items):
                made = {self.make(node, "dict")}
                for label, item in zip(keys, items, strict=True):
                    if label is None:
                        self.heap.merge(made, self.evaluate(item))
                    else:
                        self.heap.store(made, self.evaluate(label), self.evaluate(item))
                return made
            case ast.DictComp(key=key, value=item):
                for generator in node.generators:
                    self._visit(generator)
                made = {self.make(node, "dict")}
                self.heap.store(made, self.evaluate(key), self.evaluate(item))
                return made
            case ast.Tuple(elts=items) if not _has_star(items):
                return self._tuple(node, map(self.evaluate, items))
            case ast.BinOp(left=left, op=ast.BitOr(), right=right):
                made = {self.make(node, "dict")}
                self.heap.merge(made, self.evaluate(left) | self.evaluate(right))
                return made
            case ast.Compare(left=key, ops=[ast.In() | ast.NotIn()], comparators=[container]):
                containers = self.evaluate(container)
                self.heap.look_at(containers)
                self.heap.load(containers, self.evaluate(key))
                return BOOLEAN
            case ast.Compare() | ast.UnaryOp(op=ast.Not()):
                self._visit_parts(node, leak=False)
                return BOOLEAN
        only_looks = isinstance(node, ast.BinOp | ast.UnaryOp | ast.FormattedValue)
        self._visit_parts(node, leak=not only_looks)
        return UNKNOWN

    def attribute(self, owner: Value, name: str) -> Values:
        if name == "state":
            return {self.heap.state if owner is Mark.MANAGER else self.heap.other_state}
        if known.names_manager(name):
            return MANAGER
        if not (owner is Mark.MANAGER and name.lstrip("_") in known.HARMLESS):
            self.heap.leak({owner})
        return attribute(owner, name)

    def helper(self, place: ast.Call, function: object, given: Arguments) -> "Frame | None":
        """The frame in which to read a call, if that is both possible and of any use."""
        if type(function) is not FunctionType:
            return None
        key = (self, place, function)
        values = {value for each in (*given.positional, *given.named.values()) for value in each}
        nearby = function.__globals__ is self.function.__globals__
        if (
            key not in self.helpers
            and (nearby or Mark.MANAGER in values or boxes(values))
            and self.depth < MAX_CALL_DEPTH
            and len(self.helpers) < MAX_HELPERS
            and (source := source_of(function))
        ):
            self.helpers[key] = Frame(self.heap, function, source, self)
        return self.helpers.get(key)

    def make(self, place: Hashable, kind: Literal["dict", "tuple"]) -> Box:
        """The one box that stands for all that is ever made at this place."""
        return self.made.setdefault((place, kind), Box(kind))

    def _tuple(self, place: Hashable, items: Iterable[Values]) -> Values:
        made = {self.make(place, "tuple")}
        for index, item in enumerate(items):
            self.heap.store(made, constants(index), item)
        return made


def _has_star(nodes: list[ast.expr]) -> bool:
    return any(isinstance(node, ast.Starred) for node in nodes)


def _last_name(node: ast.expr) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(slice=ast.Constant(value=str(name))):
            return name
    return ""


def _is_no_response(node: ast.expr) -> bool:
    return _last_name(node) == known.NO_RESPONSE


def _skips_branch(returned: ast.expr | None) -> bool:
    """Whether a tool returns ``(result, NO_RESPONSE)``, whose result no branch ever sees."""
    return isinstance(returned, ast.Tuple) and any(map(_is_no_response, returned.elts[1:]))

"""Follows the flow manager, its state and dictionary literals through a handler's source.

Anything that is not understood is taken to leak whatever it is given, so the answer errs towards
"unknown". A branch that may never run counts like any other.
"""

import ast
import inspect
import json
import logging
from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import Literal, NamedTuple

from . import signatures
from .source import Source, attribute, can_finish, is_typed_dict, source_of, surrounding_name
from .values import MANAGER, UNKNOWN, Box, Heap, Mark, Outside, Value, Values, boxes, constants

MAX_CALL_DEPTH = 4
MAX_HELPERS = 60
"""How many calls are followed from one handler."""

# Parts of a FlowManager through which its state cannot be reached.
_HARMLESS = {"current_node", "get_current_context", "task", "transport", "worker"}
# Functions that only look at their arguments.
_PURE = {id(f) for f in (float, int, isinstance, len, print, repr, round, str, json.dumps)}
# Functions that can reach a local variable without naming it.
_REFLECTIVE = {id(f) for f in (eval, exec, locals, vars)}
_BOOLEAN = constants(True, False)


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
        self.made: dict[ast.AST, Box] = {}
        self.returns: set[Value] = set()
        self.in_inner_function = False

    def run(self, args: Sequence[Values], kwargs: Mapping[str, Values]) -> Values:
        """Reads the function once more. Raises TypeError if the arguments do not fit."""
        given = self.signature.bind_partial(*args, **kwargs).arguments
        for name in self.signature.parameters:
            values = given.get(name, UNKNOWN)
            if isinstance(values, tuple | dict):
                self._leak(*(values.values() if isinstance(values, dict) else values))
                values = UNKNOWN
            self.heap.add(self.names[name], values)
        for statement in self.source.body:
            self._visit(statement)
        if can_finish(self.source.body):
            self.heap.add(self.returns, constants(None))
        return set(self.returns)

    def _visit(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets=targets, value=value):
                values = self._evaluate(value)
                for target in targets:
                    self._assign(target, values)
            case ast.AnnAssign(target=target, value=value):
                if value:
                    self._assign(target, self._evaluate(value))
            case ast.AugAssign(target=target, op=op, value=value):
                current, values = self._evaluate(target), self._evaluate(value)
                if isinstance(op, ast.BitOr):
                    self.heap.merge(current, values)
                else:
                    self._leak(values)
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
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                self._visit_parts(node, leak=False)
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
                self.heap.leak(self._evaluate(part))
            else:
                self.heap.look_at(self._evaluate(part))

    def _return(self, value: ast.expr | None) -> None:
        values = self._evaluate(value) if value else constants(None)
        if self.in_inner_function:
            self._leak(values)
        elif not _skips_branch(value):
            self.heap.add(self.returns, values)

    def _assign(self, target: ast.expr, values: Values) -> None:
        match target:
            case ast.Name(id=name) if name in self.names:
                self.heap.add(self.names[name], values)
            case ast.Subscript(value=container, slice=key):
                self.heap.store(self._evaluate(container), self._evaluate(key), values)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                exact = not _has_star(parts) and all(b.kind == "tuple" for b in boxes(values))
                if not exact:
                    self._leak(values)
                for index, part in enumerate(parts):
                    self._assign(
                        part, self.heap.load(values, constants(index)) if exact else UNKNOWN
                    )
            case ast.Starred(value=inner):
                self._assign(inner, UNKNOWN)
            case ast.Attribute(value=owner):
                self._leak(values, self._evaluate(owner) & MANAGER)
            case _:
                self._leak(values)

    def _evaluate(self, node: ast.expr) -> Values:
        match node:
            case ast.Constant(value=value):
                return constants(value)
            case ast.Name(id=name) if name in self.names:
                return set(self.names[name])
            case ast.Name(id=name):
                return MANAGER if _names_manager(name) else surrounding_name(self.function, name)
            case ast.Attribute(value=owner, attr=name):
                return {v for each in self._evaluate(owner) for v in self._attribute(each, name)}
            case ast.Subscript(value=container, slice=key):
                return self.heap.load(self._evaluate(container), self._evaluate(key))
            case ast.Call():
                return self._call(node)
            case ast.Await(value=inner):
                return self._evaluate(inner)
            case ast.NamedExpr(target=target, value=inner):
                self._assign(target, values := self._evaluate(inner))
                return values
            case ast.IfExp(test=test, body=body, orelse=orelse):
                self._evaluate(test)
                return self._evaluate(body) | self._evaluate(orelse)
            case ast.BoolOp(values=options):
                return {value for option in options for value in self._evaluate(option)}
            case ast.Dict(keys=keys, values=items):
                made = self._make(node, "dict")
                for label, item in zip(keys, items, strict=True):
                    if label is None:
                        self.heap.merge(made, self._evaluate(item))
                    else:
                        self.heap.store(made, self._evaluate(label), self._evaluate(item))
                return made
            case ast.Tuple(elts=items) if not _has_star(items):
                made = self._make(node, "tuple")
                for index, item in enumerate(items):
                    self.heap.store(made, constants(index), self._evaluate(item))
                return made
            case ast.BinOp(left=left, op=ast.BitOr(), right=right):
                made = self._make(node, "dict")
                self.heap.merge(made, self._evaluate(left) | self._evaluate(right))
                return made
            case ast.Compare() | ast.UnaryOp(op=ast.Not()):
                self._visit_parts(node, leak=False)
                return _BOOLEAN
        only_looks = isinstance(node, ast.BinOp | ast.UnaryOp | ast.FormattedValue)
        self._visit_parts(node, leak=not only_looks)
        return UNKNOWN

    def _attribute(self, owner: Value, name: str) -> Values:
        if name == "state":
            return {self.heap.state if owner is Mark.MANAGER else self.heap.other_state}
        if _names_manager(name):
            return MANAGER
        if not (owner is Mark.MANAGER and name in _HARMLESS):
            self._leak({owner})
        return attribute(owner, name)

    def _call(self, node: ast.Call) -> Values:
        args = [self._evaluate(argument) for argument in node.args]
        kwargs = {k.arg: self._evaluate(k.value) for k in node.keywords if k.arg}
        spread = {v for k in node.keywords if not k.arg for v in self._evaluate(k.value)}
        call = _Call(node, args, kwargs, spread)
        if not isinstance(node.func, ast.Attribute):
            return {v for f in self._evaluate(node.func) for v in self._call_function(f, call)}
        results: set[Value] = set()
        for owner in self._evaluate(node.func.value):
            if isinstance(owner, Box):
                results |= self._call_method(owner, node.func.attr, call)
            elif _is_logger(owner):
                results |= UNKNOWN
            else:
                for callee in self._attribute(owner, node.func.attr):
                    results |= self._call_function(callee, call)
        return results

    def _call_method(self, box: Box, name: str, call: "_Call") -> Values:
        key, default = [*call.args, constants(None), constants(None)][:2]
        match name:
            case "update":
                self._fill({box}, call)
                return constants(None)
            case "setdefault":
                self.heap.store({box}, key, default)
                return self.heap.load({box}, key)
            case "get" | "pop":
                return self.heap.load({box}, key) | default
            case "copy":
                self.heap.merge(made := self._make(call.node, "dict"), {box})
                return made
            case "items" | "values" | "popitem":
                self._leak(self.heap.load({box}, UNKNOWN))
            case _ if name.startswith("__"):
                self._leak({box})
        # No other method of a dictionary adds a key.
        return self._call_unread(call)

    def _call_function(self, callee: Value, call: "_Call") -> Values:
        if not isinstance(callee, Outside):
            return self._call_unread(call)
        target = callee.target
        if target is dict or is_typed_dict(target):
            self._fill(made := self._make(call.node, "dict"), call)
            return made
        if target is bool:
            return _BOOLEAN
        if callee.identity in _PURE:
            return UNKNOWN
        if callee.identity in _REFLECTIVE:
            self._leak(MANAGER, *self.names.values())
        if helper := self._helper(callee, call):
            try:
                return helper.run(
                    [{callee.owner}, *call.args] if callee.owner else call.args, call.kwargs
                )
            except TypeError:
                pass
        return self._call_unread(call)

    def _helper(self, callee: Outside, call: "_Call") -> "Frame | None":
        """The frame in which to read a call, if that is both possible and of any use."""
        function, key = callee.target, (self, call.node, callee)
        if key in self.helpers or type(function) is not FunctionType:
            return self.helpers.get(key)
        given = {value for values in (*call.args, *call.kwargs.values()) for value in values}
        nearby = function.__globals__ is self.function.__globals__
        if (
            (nearby or Mark.MANAGER in given or boxes(given))
            and not (call.spread or _has_star(call.node.args))
            and self.depth < MAX_CALL_DEPTH
            and len(self.helpers) < MAX_HELPERS
            and (source := source_of(function))
        ):
            self.helpers[key] = Frame(self.heap, function, source, self)
        return self.helpers.get(key)

    def _call_unread(self, call: "_Call") -> Values:
        self._leak(*call.args, *call.kwargs.values(), self.heap.load(call.spread, UNKNOWN))
        return UNKNOWN

    def _fill(self, containers: Values, call: "_Call") -> None:
        for source in (*call.args, call.spread):
            self.heap.merge(containers, source)
        for key, values in call.kwargs.items():
            self.heap.store(containers, constants(key), values)

    def _make(self, node: ast.AST, kind: Literal["dict", "tuple"]) -> Values:
        return {self.made.setdefault(node, Box(kind))}

    def _leak(self, *groups: Values) -> None:
        for values in groups:
            self.heap.leak(values)


class _Call(NamedTuple):
    node: ast.Call
    args: list[Values]
    kwargs: dict[str, Values]
    spread: Values
    """What is passed with ``**``."""


def _has_star(nodes: list[ast.expr]) -> bool:
    return any(isinstance(node, ast.Starred) for node in nodes)


def _names_manager(name: str) -> bool:
    """A bot has one manager for a call, however a handler comes by it."""
    return name.lstrip("_") == signatures.MANAGER


def _skips_branch(returned: ast.expr | None) -> bool:
    """Whether a tool returns ``(result, NO_RESPONSE)``, whose result no branch ever sees."""
    match returned:
        case ast.Tuple(elts=[_, ast.Name(id="NO_RESPONSE") | ast.Attribute(attr="NO_RESPONSE")]):
            return True
    return False


def _is_logger(value: Value) -> bool:
    if not isinstance(value, Outside):
        return False
    kind = type(value.target)
    return (
        value.target is logging
        or issubclass(kind, logging.Logger)
        or kind.__module__ == "loguru._logger"
    )

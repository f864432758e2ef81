"""Follows the flow manager, its state and dictionary literals through a handler's source.

Anything that is not understood is taken to leak whatever it is given, so the answer errs towards
"unknown". Unless the heap has a path, a branch that may never run counts like any other.
"""

import ast
import re
from collections.abc import Hashable, Iterable

from . import known, objects
from .calls import Invocation
from .conditions import holds, is_boolean
from .frame import Frame
from .hints import JSON_TYPES
from .paths import DeadEnd
from .source import Arguments, can_finish, default_of, surrounding_name
from .statements import run_block
from .values import (
    BOOLEAN,
    MANAGER,
    NONE,
    UNKNOWN,
    Instance,
    Outside,
    Tracked,
    Value,
    Values,
    boxes,
    constants,
)

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_PARTLY_RUN = (ast.BoolOp, ast.IfExp, ast.Lambda, *_COMPREHENSIONS)


class Reader(Frame):
    """Gives each kind of statement and expression its meaning."""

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
                default = UNKNOWN if given.more else default_of(parameter.default)
                values = arguments.get(name, default)
            self.heap.add(self.names[name], values)
        body = self.source.body
        if not (path := self.heap.path):
            for statement in body:
                self.visit(statement)
            self.heap.add(self.returns, NONE if can_finish(body) else set())
        elif not run_block(self, path, body):
            # A last loop or match that returns is meant never to run out.
            if self.depth == 0 and isinstance(body[-1], ast.For | ast.While | ast.Match):
                raise DeadEnd
            self.returns |= NONE
        return set(self.returns)

    def visit(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets=targets, value=value):
                values = self.evaluate(value)
                for target in targets:
                    self.assign(target, values)
            case ast.AnnAssign(target=target, value=value):
                if value:
                    self.assign(target, self._annotated(node, self.evaluate(value)))
            case ast.AugAssign(target=target, op=op, value=value):
                current, values = self.evaluate(target), self.evaluate(value)
                if isinstance(op, ast.BitOr):
                    self.heap.merge(current, values)
                else:
                    self.heap.leak(values)
                if not (isinstance(op, ast.BitOr) and current and current == {*boxes(current)}):
                    self.assign(target, UNKNOWN)
            case ast.Return(value=value) if not self.in_inner_function:
                self.heap.add(self.returns, self.evaluate(value) if value else NONE)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                before, self.in_inner_function = self.in_inner_function, True
                self._visit_parts(node, leak=True)
                self.in_inner_function = before
            case ast.Delete(targets=targets):
                for target in targets:
                    if isinstance(target, ast.Subscript):
                        self.heap.remove(self.evaluate(target.value), self.evaluate(target.slice))
            case ast.Expr() | ast.If() | ast.While() | ast.Assert():
                self._visit_parts(node, leak=False)
            case ast.For() | ast.AsyncFor():
                self.assign(node.target, self.items(node.iter))
                for statement in node.body + node.orelse:
                    self.visit(statement)
            case ast.comprehension():
                self.assign(node.target, self.items(node.iter))
                for test in node.ifs:
                    self.evaluate(test)
            case ast.arg():
                pass
            case _:
                self._visit_parts(node, leak=True)

    def _visit_parts(self, node: ast.AST, *, leak: bool) -> None:
        for part in ast.iter_child_nodes(node):
            if not isinstance(part, ast.expr):
                self.visit(part)
            elif isinstance(getattr(part, "ctx", None), ast.Store):
                self.assign(part, UNKNOWN)
            elif leak:
                self.heap.leak(self.evaluate(part))
            else:
                self.heap.look_at(self.evaluate(part))

    def _annotated(self, node: ast.AnnAssign, values: Values) -> Values:
        if isinstance(node.annotation, ast.Name | ast.Attribute):
            match list(self.evaluate(node.annotation)):
                case [Outside(target=hint)]:
                    return objects.refined(self, (node,), values, hint)
        return values

    def assign(self, target: ast.expr, values: Values) -> None:
        match target:
            case ast.Name(id=name) if name in self.names:
                if self.heap.path:
                    self.names[name] = set()
                    self.decided = {t: d for t, d in self.decided.items() if not _uses(t, name)}
                self.heap.add(self.names[name], values)
            case ast.Subscript(value=container, slice=key):
                self.heap.assign(self.evaluate(container), self.evaluate(key), values)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                exact = not _has_star(parts) and all(b.kind == "tuple" for b in boxes(values))
                if not exact:
                    self.heap.leak(values)
                for index, part in enumerate(parts):
                    self.assign(
                        part, self.heap.load(values, constants(index)) if exact else UNKNOWN
                    )
            case ast.Starred(value=inner):
                self.assign(inner, UNKNOWN)
            case ast.Attribute(value=owner, attr=name):
                owners = self.evaluate(owner)
                fields = {o.holds for o in owners if isinstance(o, Instance) and o.holds}
                # What is no field may be a property, whose setter can reach all the fields.
                self.heap.leak(values, owners & MANAGER)
                self.heap.leak({box for box in fields if name not in box.written})
                self.heap.assign(fields, constants(name), values)
            case _:
                self.heap.leak(values)

    def evaluate(self, node: ast.expr) -> Values:
        if "NO_RESPONSE" in (getattr(node, "id", None), getattr(node, "attr", None)):
            return {Tracked.NO_RESPONSE}
        self.heap.work += 1
        path = self.heap.path
        if path and not path.coarse:
            match node:
                case ast.IfExp(test=test, body=body, orelse=orelse):
                    return self.evaluate(body if holds(self, path, test) else orelse)
                case ast.Compare() | ast.UnaryOp() | ast.BoolOp() if is_boolean(self, node):
                    return constants(holds(self, path, node))
        if isinstance(node, _PARTLY_RUN):
            with self.heap.every_branch():
                values = self._meaning(node)
        else:
            values = self._meaning(node)
        # On a path, nothing more will be learned of a name that has no value yet.
        return UNKNOWN if path and not values else values

    def _meaning(self, node: ast.expr) -> Values:
        match node:
            case ast.Constant(value=value):
                return constants(value)
            case ast.Name(id=name) if name in self.names:
                return set(self.names[name])
            case ast.Name(id=name) if known.names_manager(name):
                return MANAGER
            case ast.Name(id=name):
                return UNKNOWN if name in self.source.shared else self._surrounding(name)
            case ast.Attribute(value=owner, attr=name):
                owners = self.evaluate(owner) - NONE
                return {v for o in owners for v in objects.attribute(self, (node,), o, name)}
            case ast.Subscript(value=container, slice=key):
                containers, indexes = self.evaluate(container), self.evaluate(key)
                self.heap.note_need(containers, indexes)
                if isinstance(key, ast.Slice):
                    self.heap.leak(containers)
                    return UNKNOWN
                return self.heap.load(containers, indexes)
            case ast.Call():
                return Invocation(self, node).results()
            case ast.Await(value=inner):
                return {Tracked.UNKNOWN if _is_awaitable(v) else v for v in self.evaluate(inner)}
            case ast.NamedExpr(target=target, value=inner):
                self.assign(target, values := self.evaluate(inner))
                return values
            case ast.IfExp(test=test, body=body, orelse=orelse):
                self.evaluate(test)
                return self.evaluate(body) | self.evaluate(orelse)
            case ast.BoolOp(op=ast.Or(), values=[*options, last]):
                passed = {value for option in options for value in self.evaluate(option)}
                return passed - constants(None, False, "") | self.evaluate(last)
            case ast.BoolOp(values=options):
                return {value for option in options for value in self.evaluate(option)}
            case ast.Dict(keys=keys, values=items):
                made = {self.make(node, "dict")}
                for label, item in zip(keys, items, strict=True):
                    if label is None:
                        self.heap.merge(made, self.evaluate(item))
                    else:
                        self.heap.assign(made, self.evaluate(label), self.evaluate(item))
                return made
            case ast.DictComp(key=key, value=item):
                for generator in node.generators:
                    self.visit(generator)
                made = {self.make(node, "dict")}
                self.heap.store(made, self.evaluate(key), self.evaluate(item))
                return made
            case ast.Tuple(elts=items) if not _has_star(items):
                return self._tuple(node, map(self.evaluate, items))
            case ast.BinOp(left=left, op=ast.BitOr(), right=right):
                made = {self.make(node, "dict")}
                for side in left, right:
                    self.heap.merge(made, self.evaluate(side))
                return made
            case ast.Compare(left=key, ops=[ast.In() | ast.NotIn()], comparators=[container]):
                containers = self.evaluate(container)
                self.heap.look_at(containers)
                self.heap.load(containers, self.evaluate(key))
                return BOOLEAN
            case ast.Compare() | ast.UnaryOp(op=ast.Not()):
                self._visit_parts(node, leak=False)
                return BOOLEAN
            case ast.List(elts=items):
                return self._list(node, items)
            case ast.ListComp(elt=item):
                for generator in node.generators:
                    self.visit(generator)
                return self._list(node, [item])
            case ast.BinOp(left=left, op=op, right=right):
                operands = self.evaluate(left)
                self.heap.look_at(operands | self.evaluate(right))
                # A date plus a time span is no easier to send than the date was.
                keeps_kind = isinstance(op, ast.Add | ast.Sub | ast.Mult)
                return operands if keeps_kind and all(map(_is_quantity, operands)) else UNKNOWN
        self._visit_parts(node, leak=not isinstance(node, ast.UnaryOp | ast.FormattedValue))
        kind = {ast.JoinedStr: str, ast.Set: set, ast.SetComp: set}.get(type(node))
        return {Instance(kind)} if kind else UNKNOWN

    def _surrounding(self, name: str) -> Values:
        if (key := (self.function, name)) not in self.heap.remembered:
            self.heap.remembered[key] = surrounding_name(self.function, name)
        return self.heap.remembered[key]

    def _list(self, node: ast.expr, items: list[ast.expr]) -> Values:
        """What is done to a list is not followed, so its items count as leaked."""
        box = self.make(node, "dict")
        for item in items:
            self.heap.store({box}, constants(0), self.evaluate(item))
        self.heap.leak(*box.written.values())
        return {Instance(list, box)}

    def _tuple(self, place: Hashable, items: Iterable[Values]) -> Values:
        made = {self.make(place, "tuple")}
        for index, item in enumerate(items):
            self.heap.store(made, constants(index), item)
        return made


def _is_awaitable(value: Value) -> bool:
    return isinstance(value, Instance) and hasattr(value.kind, "__await__")


def _is_quantity(value: Value) -> bool:
    return isinstance(value, Instance) and not issubclass(value.kind, JSON_TYPES)


def _has_star(nodes: list[ast.expr]) -> bool:
    return any(isinstance(node, ast.Starred) for node in nodes)


def _uses(test: str, name: str) -> bool:
    return name in re.findall(r"\w+", test)

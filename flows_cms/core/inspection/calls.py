"""What a call in a handler's source gives, and what it does to its arguments."""

import ast
import dataclasses
from collections.abc import Callable
from contextlib import nullcontext, suppress
from enum import Enum
from types import FunctionType
from typing import Any

from pydantic import BaseModel

from . import known, objects
from .conditions import holds
from .frame import Frame
from .hints import choices, fields_of, hints_of, is_a, is_concrete, is_typed_dict
from .source import Arguments, plain_call
from .values import (
    BOOLEAN,
    NONE,
    UNKNOWN,
    Constant,
    Container,
    Instance,
    Outside,
    Tracked,
    Value,
    Values,
    boxes,
    constants,
    key_values,
    texts,
)


class Invocation:
    """One call, with its arguments evaluated."""

    def __init__(self, frame: Frame, node: ast.Call) -> None:
        self.frame, self.heap, self.node = frame, frame.heap, node
        self.args: list[Values] = []
        self.in_order = True
        """Whether it is known how many arguments each ``*`` stands for."""

        for argument in node.args:
            if isinstance(argument, ast.Starred):
                self._unpack(frame.evaluate(argument.value))
            else:
                self.args.append(frame.evaluate(argument))
        self.keywords = frame.make((node, "keywords"), "dict")
        for keyword in node.keywords:
            values = frame.evaluate(keyword.value)
            if keyword.arg:
                self.heap.store({self.keywords}, constants(keyword.arg), values)
            else:
                self.heap.merge({self.keywords}, values)

    def _unpack(self, values: Values) -> None:
        match list(values):
            case [Container(kind="tuple") as box] if box.is_closed:
                self.args += [set(items) for items in box.written.values()]
            case _:
                self.heap.leak(values)
                self.args.append(UNKNOWN)
                self.in_order = False

    def results(self) -> Values:
        callee = self.node.func
        if not isinstance(callee, ast.Attribute):
            return self._any_of(self.frame.evaluate(callee), self._function)
        owners = self.frame.evaluate(callee.value) - NONE
        return self._any_of(owners, lambda owner: self._method(owner, callee.attr))

    def _any_of(self, callees: Values, call: Callable[[Value], Values]) -> Values:
        with self.heap.every_branch() if len(callees) > 1 else nullcontext():
            return {value for callee in callees for value in call(callee)}

    def _method(self, owner: Value, name: str) -> Values:
        match owner:
            case Container():
                return self._dict_method(owner, name)
            case Instance() if name == "model_dump" and is_a(owner.kind, BaseModel):
                return self._model_dump(owner)
            case Outside(target=kind) if name.startswith("model_validate") and fields_of(kind):
                self._unread()
                return self._declared(kind)
            case Outside(target=table) if type(table) is dict and name == "get":
                key, default = [*self.args, NONE, NONE][:2]
                return self.heap.load({owner}, key) | default
            case Constant(value=str()):
                return UNKNOWN
            case Tracked.UNKNOWN | Tracked.TRUTHY | Tracked.FALSY if name == "update":
                self._fill(owner)
            case Tracked.UNKNOWN | Tracked.TRUTHY | Tracked.FALSY if (
                name == "setdefault" and self.args
            ):
                self.heap.store({owner}, self.args[0], UNKNOWN)
        if known.is_logger(owner):
            return {owner}  # For chains such as logger.bind(...).info(...).
        methods = objects.attribute(self.frame, (self.node,), owner, name)
        return self._any_of(methods, self._function)

    def _model_dump(self, model: Instance) -> Values:
        """Other options than these rename or drop fields in ways that are not followed."""
        given = self.keywords.written
        if not given.keys() <= {"mode", "exclude_none"}:
            return UNKNOWN
        as_json = given.get("mode", constants("python")) != constants("python")
        return objects.dump(self.frame, (self.node,), model, as_json=as_json)

    def _dict_method(self, box: Container, name: str) -> Values:
        heap = self.heap
        key, default = [*self.args, NONE, NONE][:2]
        match name:
            case "update":
                self._fill(box)
                return NONE
            case "setdefault":
                heap.store({box}, key, default)
                return heap.load({box}, key)
            case "get" | "pop":
                has_it = heap.path and texts(key) and texts(key) <= box.written.keys()
                found = heap.load({box}, key) | (set() if has_it else default)
                heap.remove({box}, key if name == "pop" else set())
                return found
            case "copy":
                heap.merge(made := {self.frame.make(self.node, "dict")}, {box})
                return made
            case "items":
                pair = self.frame.make((self.node, "pair"), "tuple")
                heap.store({pair}, constants(0), key_values(box))
                heap.store({pair}, constants(1), heap.load({box}, UNKNOWN))
                heap.store(made := {self.frame.make(self.node, "tuple")}, UNKNOWN, {pair})
                return made
            case "values" | "popitem":
                heap.leak(heap.load({box}, UNKNOWN))
            case _ if name.startswith("__"):
                heap.leak({box})
        # No other method of a dictionary adds a key.
        return self._unread()

    def _function(self, callee: Value) -> Values:
        if not isinstance(callee, Outside):
            return self._unread()
        target = callee.target
        place = (self.node,)
        if target is dict or is_typed_dict(target):
            made = self.frame.make(self.node, "dict")
            for source in self.args:
                self.heap.merge({made}, source)
            hints = fields_of(target) or {}
            for key, values in list(self.keywords.written.items()):
                given = objects.among_choices(values, hints.get(str(key), Any))
                self.heap.store(
                    {made}, UNKNOWN if key is Tracked.UNKNOWN else constants(key), given
                )
            return {made}
        if target is bool:
            path, tested = self.heap.path, self.node.args
            if path and tested and isinstance(tested[0], ast.Name):
                return constants(holds(self.frame, path, tested[0]))
            return BOOLEAN
        if target is dataclasses.asdict and self.args and not self.node.keywords:
            return {v for each in self.args[0] for v in objects.dump(self.frame, place, each)}
        if callee.identity in known.PURE | known.ITERATING:
            if callee.identity in known.ITERATING:
                self.heap.look_at({value for values in self.args for value in values})
            return self._declared(target)
        if known.only_waits(target) and self.args:
            return self.args[0]
        arguments = Arguments.of(self.args, self.keywords)
        if fields_of(target) is not None and self.in_order:
            self.heap.leak(self.keywords.unnamed)
            return {objects.construct(self.frame, place, target, arguments)}
        if is_a(target, object):
            self._unread()
            return self._declared(target)
        function, arguments = plain_call(callee, arguments)
        # An object that is known only by an annotation may be of a subclass, with other code.
        is_sure = self.in_order and (not isinstance(callee.owner, Instance) or callee.owner.holds)
        if is_sure and (helper := self.frame.helper(self.node, function, arguments)):
            self.heap.leak(self.keywords.unnamed)
            with suppress(TypeError):
                found = self._follow(helper, arguments)
                return found - UNKNOWN | self._declared(function) if found >= UNKNOWN else found
        self.heap.leak(*arguments.positional)
        self._unread()
        return self._declared(function)

    def _follow(self, helper: Frame, given: Arguments) -> Values:
        """A path goes on inside a helper only if that can write to what the path has made."""
        path = self.heap.path
        if not path or given.has_dictionary:
            return helper.run(given)
        self.heap.settle(lambda: helper.run(given))
        made = sorted(boxes(helper.returns), key=lambda box: box.serial)
        results: list[Values] = [{box} for box in made]
        results += [others] if (others := helper.returns - set(made)) or not made else []
        return results[path.choose(len(results))]

    def _declared(self, function: Any) -> Values:
        """What a call gives, going only by the class that is called or by the return type."""
        if is_a(function, Enum):
            return constants(*listed) if (listed := choices(function)) else UNKNOWN
        if is_concrete(function):
            return {Instance(function)}
        # A decorator passes on the return type, whatever it returns itself.
        is_plain = type(function) is FunctionType and not hasattr(function, "__wrapped__")
        hint = hints_of(function).get("return", Any) if is_plain else Any
        return objects.typed(self.frame, (self.node,), hint)

    def _unread(self) -> Values:
        self.heap.leak(*self.args, *self.keywords.written.values())
        return UNKNOWN

    def _fill(self, container: Value) -> None:
        for source in (*self.args, {self.keywords}):
            self.heap.merge({container}, source)

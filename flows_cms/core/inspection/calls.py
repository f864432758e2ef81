"""What a call in a handler's source gives, and what it does to its arguments."""

import ast
import dataclasses
from contextlib import suppress
from typing import TYPE_CHECKING

from . import known
from .source import Arguments, plain_call
from .values import (
    BOOLEAN,
    MANAGER,
    UNKNOWN,
    Box,
    Constant,
    Outside,
    Record,
    Value,
    Values,
    constants,
    key_values,
)

if TYPE_CHECKING:
    from .reader import Frame


class Call:
    """One call, with its arguments evaluated."""

    def __init__(self, frame: "Frame", node: ast.Call) -> None:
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
            case [Box(kind="tuple") as box] if box.is_closed:
                self.args += [set(items) for items in box.written.values()]
            case _:
                self.heap.leak(values)
                self.args.append(UNKNOWN)
                self.in_order = False

    def results(self) -> Values:
        callee = self.node.func
        if isinstance(callee, ast.Attribute):
            owners = self.frame.evaluate(callee.value)
            return {value for owner in owners for value in self._method(owner, callee.attr)}
        return {value for each in self.frame.evaluate(callee) for value in self._function(each)}

    def _method(self, owner: Value, name: str) -> Values:
        match owner:
            case Box():
                return self._dict_method(owner, name)
            case Record() if name == "model_dump" and not self.node.keywords:
                return self._dump({owner})
            case Constant(value=str()):
                return UNKNOWN
        if known.is_logger(owner):
            return {owner}  # For chains such as logger.bind(...).info(...).
        callees = self.frame.attribute(owner, name)
        return {value for callee in callees for value in self._function(callee)}

    def _dict_method(self, box: Box, name: str) -> Values:
        heap = self.heap
        key, default = [*self.args, constants(None), constants(None)][:2]
        match name:
            case "update":
                self._fill(box)
                return constants(None)
            case "setdefault":
                heap.store({box}, key, default)
                return heap.load({box}, key)
            case "get" | "pop":
                return heap.load({box}, key) | default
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
        if target is dict or known.is_typed_dict(target):
            self._fill(made := self.frame.make(self.node, "dict"))
            return {made}
        if target is bool:
            return BOOLEAN
        if target is dataclasses.asdict and self.args and not self.node.keywords:
            return self._dump(self.args[0])
        if callee.identity in known.PURE:
            return UNKNOWN
        if callee.identity in known.ITERATING:
            self.heap.look_at({value for values in self.args for value in values})
            return UNKNOWN
        if callee.identity in known.REFLECTIVE:
            self.heap.leak(MANAGER, *self.frame.names.values())
        if (fields := known.record_fields(target)) is not None:
            self._unread()
            return {Record(fields)}
        function, given = plain_call(callee, Arguments.of(self.args, self.keywords))
        if self.in_order and (helper := self.frame.helper(self.node, function, given)):
            self.heap.leak(self.keywords.unnamed)
            with suppress(TypeError):
                return helper.run(given)
        return self._unread()

    def _unread(self) -> Values:
        self.heap.leak(*self.args, *self.keywords.written.values())
        return UNKNOWN

    def _fill(self, box: Box) -> None:
        for source in (*self.args, {self.keywords}):
            self.heap.merge({box}, source)

    def _dump(self, records: Values) -> Values:
        made = {self.frame.make(self.node, "dict")}
        for record in records:
            keys = constants(*record.fields) if isinstance(record, Record) else UNKNOWN
            self.heap.store(made, keys, UNKNOWN)
        return made

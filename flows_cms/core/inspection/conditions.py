"""Deciding a test on one path, so that later tests and the result agree with the decision."""

import ast
from collections.abc import Callable

from .frame import Frame
from .hints import is_a
from .paths import CodePath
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
    is_data,
    is_word,
    texts,
)

Verdict = Callable[[Value], bool | None]
"""Whether a value passes a test, or None if it could go either way."""


def is_boolean(frame: Frame, node: ast.expr) -> bool:
    """Whether an expression's value is just the answer to it as a test."""
    match node:
        case ast.BoolOp(values=parts):
            return all(is_boolean(frame, part) for part in parts)
        case ast.Name(id=name):
            return frame.names.get(name, UNKNOWN) <= BOOLEAN
    return isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), ast.Not)


def holds(frame: Frame, path: CodePath, test: ast.expr) -> bool:
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=inner):
            return not holds(frame, path, inner)
        case ast.BoolOp(op=op, values=parts):
            combine = all if isinstance(op, ast.And) else any
            return combine(holds(frame, path, part) for part in parts)
        case ast.Call(func=ast.Name(id="isinstance"), args=[subject, kinds]):
            return _is_instance(frame, path, subject, kinds)
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            negated = isinstance(op, ast.IsNot | ast.NotEq | ast.NotIn)
            if isinstance(op, ast.Is | ast.IsNot | ast.Eq | ast.NotEq):
                return _equals(frame, path, left, right) != negated
            if isinstance(op, ast.In | ast.NotIn):
                return _contains(frame, path, left, right) != negated
    if isinstance(test, ast.Compare):
        operands = [frame.evaluate(part) for part in (test.left, *test.comparators)]
        return _fork(frame, path, ast.unparse(test), *operands)
    values = frame.evaluate(test)
    passed = _decide(frame, path, test, "", values, _truth)
    _note_presence(path, values, passed)
    _narrow(frame, test, values, _truth, passed, {Tracked.TRUTHY if passed else Tracked.FALSY})
    return passed


def _truth(value: Value) -> bool | None:
    match value:
        case Constant():
            return bool(value.value)
        case Container(kind="dict" | "tuple") if value.written.keys() - {Tracked.UNKNOWN}:
            return True
    return (
        {Tracked.TRUTHY: True, Tracked.FALSY: False}.get(value)
        if isinstance(value, Tracked)
        else None
    )


def _equals(frame: Frame, path: CodePath, left: ast.expr, right: ast.expr) -> bool:
    values, others = frame.evaluate(left), frame.evaluate(right)
    if others != NONE:
        return _is_among(frame, path, left, f" == {ast.unparse(right)}", values, others)
    passed = _decide(frame, path, left, " is None", values, _is_none)
    _note_presence(path, values, not passed)
    _narrow(frame, left, values, _is_none, passed, NONE if passed else {Tracked.TRUTHY})
    return passed


def _is_none(value: Value) -> bool | None:
    """Code tests one value now for truth and now for None, and means the same by both."""
    if isinstance(value, Constant):
        return value.value is None
    if isinstance(value, Instance) or (isinstance(value, Container) and value.kind != "state"):
        return False
    return None if (truth := _truth(value)) is None else not truth


def _is_instance(frame: Frame, path: CodePath, subject: ast.expr, kinds: ast.expr) -> bool:
    values = frame.evaluate(subject)
    named = frame.items(kinds) if isinstance(kinds, ast.Tuple) else frame.evaluate(kinds)
    classes = [each.target for each in named if isinstance(each, Outside)]
    is_known = len(classes) == len(named) and all(is_a(each, object) for each in classes)

    def verdict(value: Value) -> bool | None:
        if not (is_known and isinstance(value, Container | Constant | Instance) and is_data(value)):
            return None
        kind = {"dict": dict}.get(value.kind, tuple) if isinstance(value, Container) else value.kind
        if any(is_a(kind, each) for each in classes):
            return True
        # What is known by an annotation may be of a subclass.
        return None if any(is_a(each, kind) for each in classes) else False

    passed = _decide(frame, path, subject, f" is a {ast.unparse(kinds)}", values, verdict)
    _narrow(frame, subject, values, verdict, passed, None)
    return passed


def _contains(frame: Frame, path: CodePath, left: ast.expr, right: ast.expr) -> bool:
    values, test = frame.evaluate(left), f" in {ast.unparse(right)}"
    if isinstance(right, ast.List | ast.Set | ast.Tuple):
        return _is_among(frame, path, left, test, values, frame.items(right), several=True)
    containers, keys = frame.evaluate(right), texts(values)
    match list(containers):
        case [Container() as box] if keys and len(keys) == len(values):
            if keys <= box.written.keys() or (box.is_closed and not keys & box.written.keys()):
                return keys <= box.written.keys()
            if box is frame.heap.state:
                passed = keys <= path.finds or _fork(frame, path, "", containers)
                _note_presence(path, frame.heap.load(containers, values), passed)
                return passed
    passed = _fork(frame, path, ast.unparse(left) + test, values, containers)
    if passed and not keys and texts(listed := frame.heap.iterate(containers)):
        _narrow(frame, left, values, lambda _value: None, passed, listed)
    return passed


def _is_among(
    frame: Frame,
    path: CodePath,
    subject: ast.expr,
    test: str,
    values: Values,
    others: Values,
    *,
    several: bool = False,
) -> bool:
    literals = [other.value for other in others if isinstance(other, Constant)]
    if len(literals) < len(others) or (len(others) > 1 and not several):
        return _fork(frame, path, ast.unparse(subject) + test, values, others)

    def verdict(value: Value) -> bool | None:
        return value.value in literals if isinstance(value, Constant) else None

    passed = _decide(frame, path, subject, test, values, verdict)
    # Anything but a word may be a PIN that the caller's answer is compared with.
    if words := all(isinstance(each, bool) or is_word(str(each)) for each in literals):
        _narrow(frame, subject, values, verdict, passed, others if passed and words else None)
    return passed


def _decide(
    frame: Frame, path: CodePath, subject: ast.expr, test: str, values: Values, verdict: Verdict
) -> bool:
    verdicts = set(map(verdict, values))
    if verdicts in ({True}, {False}):
        return True in verdicts
    return _fork(frame, path, ast.unparse(subject) + test, values)


def _fork(frame: Frame, path: CodePath, test: str, *operands: Values) -> bool:
    """Takes either side, but the same one as before if the test cannot have changed."""
    parts = [box for values in operands for box in boxes(values)]
    path.tested_state |= any(box.kind == "state" for box in parts)
    path.doubtful |= bool(frame.heap.state.read)
    if parts or "(" in test or test not in frame.decided:
        frame.decided[test] = path.choose(2) == 0
    return frame.decided[test]


def _note_presence(path: CodePath, values: Values, present: bool) -> None:
    keys = {box.key for box in boxes(values) if box.key}
    if not present:
        path.guarded |= bool(keys)
    # A default, as in ``state.get("size", 1)``, passes the test without the key.
    elif all(isinstance(value, Container) or _truth(value) is False for value in values):
        path.finds |= keys


def _narrow(
    frame: Frame,
    subject: ast.expr,
    values: Values,
    verdict: Verdict,
    passed: bool,
    for_unknown: Values | None,
) -> None:
    """Leaves a tested variable with only the values that agree with the decision."""
    subject = subject.target if isinstance(subject, ast.NamedExpr) else subject
    if isinstance(subject, ast.Name) and subject.id in frame.names:
        kept = {value for value in values if verdict(value) in (passed, None)}
        vague = {v for v in kept if verdict(v) is None and v is not Tracked.MANAGER} - {
            *boxes(kept)
        }
        # What is known of an object is worth more than its truth.
        if for_unknown and Tracked.TRUTHY in for_unknown:
            vague &= {Tracked.UNKNOWN}
        if vague and for_unknown:
            kept = kept - vague | set(for_unknown)
        frame.names[subject.id] = kept

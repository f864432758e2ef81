"""Running a function's statements along one path, with one side of each fork.

A loop is run once. So some real paths are missed, which is safe: paths only tell which results
come with which writes, and the reading of the whole function says what is possible at all.
"""

import ast
from collections.abc import Sequence
from typing import Literal

from .conditions import holds
from .frame import Frame
from .paths import CodePath, DeadEnd
from .values import UNKNOWN

Ending = Literal["return", "break", "continue"] | None

_LEAVING = (ast.Return, ast.Raise, ast.Break, ast.Continue)


def run_block(frame: Frame, path: CodePath, block: Sequence[ast.stmt]) -> Ending:
    """Raises ``DeadEnd`` where the code raises."""
    for statement in block:
        if ending := _run(frame, path, statement):
            return ending
    return None


def _run(frame: Frame, path: CodePath, node: ast.stmt) -> Ending:
    match node:
        case ast.Raise() | ast.Assert(test=ast.Constant(value=False)):
            raise DeadEnd
        case ast.If() | ast.Try() | ast.Match() if path.coarse and not _has(node, _LEAVING):
            frame.heap.settle(lambda: frame.visit(node))
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Assert():
            frame.heap.settle(lambda: frame.visit(node))
        case ast.If():
            taken = node.body if holds(frame, path, node.test) else node.orelse
            return run_block(frame, path, taken)
        case ast.For() | ast.AsyncFor():
            frame.assign(node.target, frame.items(node.iter))
            return _loop(frame, path, node)
        case ast.While():
            return _loop(frame, path, node) if holds(frame, path, node.test) else None
        case ast.With() | ast.AsyncWith():
            for item in node.items:
                frame.visit(item)
            catches = any("suppress(" in ast.unparse(item) for item in node.items)
            path.catching += catches
            ending = run_block(frame, path, node.body)
            path.catching -= catches
            return ending
        case ast.Try():
            ending = _try(frame, path, node)
            return run_block(frame, path, node.finalbody) or ending
        case ast.Match():
            frame.heap.leak(frame.evaluate(node.subject))
            cases = (case for case in node.cases if _matches(frame, path, node.subject, case))
            return run_block(frame, path, next((case.body for case in cases), []))
        case ast.Break() | ast.Continue():
            return "break" if isinstance(node, ast.Break) else "continue"
        case _:
            frame.visit(node)
    return "return" if isinstance(node, ast.Return) else None


def _loop(frame: Frame, path: CodePath, node: ast.For | ast.AsyncFor | ast.While) -> Ending:
    ending = run_block(frame, path, node.body)
    if ending in ("return", "break"):
        return "return" if ending == "return" else None
    if isinstance(node, ast.While) and isinstance(node.test, ast.Constant):
        raise DeadEnd
    return run_block(frame, path, node.orelse)


def _try(frame: Frame, path: CodePath, node: ast.Try) -> Ending:
    if not node.handlers:
        return run_block(frame, path, node.body)
    fails = path.choose(2)
    path.catching += 1
    try:
        ending = run_block(frame, path, _before_failure(node.body) if fails else node.body)
    except DeadEnd:
        fails, ending = True, None
    finally:
        path.catching -= 1
    if ending or not fails:
        return ending or run_block(frame, path, node.orelse)
    path.doubtful = True
    handler = node.handlers[path.choose(len(node.handlers))]
    if handler.name:
        frame.names[handler.name] = set(UNKNOWN)
    return run_block(frame, path, handler.body)


def _before_failure(block: list[ast.stmt]) -> list[ast.stmt]:
    """The statements before the likeliest to raise: the first that awaits, or else that calls."""
    for kind in (ast.Await, ast.Call):
        for index, statement in enumerate(block):
            if _has(statement, kind):
                return block[:index]
    return []


def _matches(frame: Frame, path: CodePath, subject: ast.expr, case: ast.match_case) -> bool:
    match case.pattern:
        case ast.MatchAs(pattern=None):
            fits = True
        case ast.MatchValue(value=value):
            fits = holds(frame, path, ast.Compare(subject, [ast.Eq()], [value]))
        case _:
            path.doubtful = True
            fits = path.choose(2) == 0
    return fits and (case.guard is None or holds(frame, path, case.guard))


def _has(node: ast.AST, kinds: type | tuple[type, ...]) -> bool:
    return any(isinstance(part, kinds) for part in ast.walk(node))

"""A function's syntax, and the objects that the names around it stand for."""

import ast
import builtins
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from .values import UNKNOWN, Constant, Outside, Value, Values, constants, outside

_ABSENT = object()


@dataclass(frozen=True, slots=True)
class Source:
    body: list[ast.stmt]
    assigned: frozenset[str]
    """Local names that are the target of an assignment or a loop."""

    declared: frozenset[str]
    """Local names bound in other ways, such as imports and the parameters of inner functions."""


def source_of(function: FunctionType) -> Source | None:
    """None for a lambda, a generator, or a function whose text cannot be found."""
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        return None
    return _parse(function.__code__, function.__code__.co_filename)


@lru_cache(maxsize=256)
def _parse(code: CodeType, _filename: str) -> Source | None:
    """``_filename`` is for the cache, since code objects compare equal across files."""
    try:
        text = inspect.getsource(code)
        # Dedenting would fail on a multi-line string that starts lines at the margin.
        tree = ast.parse(f"if 1:\n{text}" if text[:1].isspace() else text).body[0]
    except (OSError, SyntaxError, IndexError):
        return None
    tree = tree.body[0] if isinstance(tree, ast.If) else tree
    if not isinstance(tree, ast.FunctionDef | ast.AsyncFunctionDef) or tree.name != code.co_name:
        return None
    assigned, declared, shared = set(), set(), set()
    for node in (node for statement in tree.body for node in ast.walk(statement)):
        match node:
            case ast.Name(id=name, ctx=ast.Store()):
                assigned.add(name)
            case ast.alias():
                declared.add(node.asname or node.name.partition(".")[0])
            case ast.Global(names=names):
                shared.update(names)
            case ast.arg(arg=name) | ast.MatchMapping(rest=str(name)):
                declared.add(name)
            case _ if isinstance(bound := getattr(node, "name", None), str):
                declared.add(bound)
    return Source(
        tree.body, frozenset(assigned - shared - set(code.co_freevars)), frozenset(declared)
    )


def can_finish(body: list[ast.stmt]) -> bool:
    """Whether a block may run off its end, and so return None without saying so."""
    endings: Iterable[list[ast.stmt]]
    match body[-1:]:
        case [ast.Return() | ast.Raise()]:
            return False
        case [ast.If() as last]:
            endings = [last.body, last.orelse]
        case [ast.With() | ast.AsyncWith() as last]:
            endings = [last.body]
        case [ast.Try() as last]:
            endings = [last.body + last.orelse, *(handler.body for handler in last.handlers)]
        case [ast.Match(cases=[*_, ast.match_case(ast.MatchAs(None), None)]) as last]:
            endings = [case.body for case in last.cases]
        case _:
            return True
    return any(map(can_finish, endings))


def surrounding_name(function: FunctionType, name: str) -> Values:
    """What a name that is not local to the function stands for."""
    if name in function.__code__.co_freevars and function.__closure__:
        cell = function.__closure__[function.__code__.co_freevars.index(name)]
        try:
            return outside(cell.cell_contents)
        except ValueError:  # The enclosing function has not assigned it yet.
            return UNKNOWN
    found = function.__globals__.get(name, vars(builtins).get(name, _ABSENT))
    return UNKNOWN if found is _ABSENT else outside(found)


def attribute(value: Value, name: str) -> Values:
    """An attribute of a module, class, instance or Enum member, found without running any code."""
    if isinstance(value, Constant) and isinstance(value.value, Enum):
        plain = getattr(value.value, name) if name in ("name", "value") else _ABSENT
        return constants(plain) if isinstance(plain, str | int | float | None) else UNKNOWN
    if not isinstance(value, Outside):
        return UNKNOWN
    kind = type(value.target)
    if issubclass(kind, type(Enum)):
        member = vars(value.target)["_member_map_"].get(name)
        return UNKNOWN if member is None else constants(member)
    found = inspect.getattr_static(value.target, name, _ABSENT)
    if type(found) is staticmethod:
        return outside(found.__func__)
    if issubclass(kind, ModuleType | type):
        return UNKNOWN if found is _ABSENT else outside(found)
    # An instance's own attributes can be replaced at any time, so only its methods are followed.
    if type(found) is FunctionType and found is inspect.getattr_static(kind, name, None):
        return outside(found, owner=value)
    return UNKNOWN


def plain_function(target: Callable[..., Any]) -> tuple[Callable[..., Any], Outside | None]:
    """The function that calling ``target`` runs, and the instance that it gets first, if any."""
    if isinstance(target, FunctionType):
        return target, None
    if isinstance(target, MethodType):
        return target.__func__, Outside(id(target.__self__), target.__self__)
    return type(target).__call__, Outside(id(target), target)


def is_typed_dict(target: object) -> bool:
    """Unlike ``typing.is_typeddict``, also true for those made with ``typing_extensions``."""
    return issubclass(type(target), type) and "__required_keys__" in vars(target)

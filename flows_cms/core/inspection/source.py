"""A function's syntax, and the objects that the names around it stand for."""

import ast
import builtins
import inspect
import linecache
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from .values import UNKNOWN, Box, Constant, Outside, Value, Values, constants, outside

_ABSENT = object()
_GLOBAL = re.compile(r"^[ \t]+global ([\w, ]+)", re.MULTILINE)
_ADDED_TO = re.compile(
    r"\b([A-Z_][A-Z0-9_]*)(?:\[.*\] *=(?!=)|\.(?:add|append|extend|insert|setdefault|update)\()"
)


@dataclass(frozen=True, slots=True)
class Source:
    body: list[ast.stmt]
    assigned: frozenset[str]
    """Local names that are the target of an assignment or a loop."""

    declared: frozenset[str]
    """Local names bound in other ways, such as imports and the parameters of inner functions."""

    shared: frozenset[str]
    """Names that it may rebind with ``global`` or ``nonlocal``."""


class Arguments(NamedTuple):
    positional: Sequence[Values]
    named: Mapping[str, Values]
    more: bool = False
    """Whether there may be other keyword arguments."""

    @classmethod
    def of(cls, positional: Sequence[Values], keywords: Box) -> "Arguments":
        named = {key: set(v) for key, v in keywords.written.items() if isinstance(key, str)}
        return cls(positional, named, not keywords.is_closed)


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
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                shared.update(names)
            case ast.arg(arg=name) | ast.MatchMapping(rest=str(name)):
                declared.add(name)
            case _ if isinstance(named := getattr(node, "name", None), str):
                declared.add(named)
    assigned -= shared | set(code.co_freevars)
    return Source(tree.body, frozenset(assigned), frozenset(declared), frozenset(shared))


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
            return bound(cell.cell_contents)
        except ValueError:  # The enclosing function has not assigned it yet.
            return UNKNOWN
    found = function.__globals__.get(name, vars(builtins).get(name, _ABSENT))
    filename = function.__code__.co_filename
    # The bot may change either at start-up, after its handlers have been read.
    if name in _names_in(filename, _GLOBAL) or (
        type(found) in (list, set, dict) and name in _names_in(filename, _ADDED_TO)
    ):
        return UNKNOWN
    return _named(name, found)


@lru_cache(maxsize=256)
def _names_in(filename: str, use: re.Pattern[str]) -> frozenset[str]:
    """The names that a module uses in this way."""
    found = use.findall("".join(linecache.getlines(filename)))
    return frozenset(" ".join(found).replace(",", " ").split())


def _named(name: str, found: object) -> Values:
    """Texts and collections are trusted to stay as they are only under a name in capitals."""
    is_data = issubclass(type(found), str | tuple | list | set | frozenset | dict)
    return UNKNOWN if found is _ABSENT or (is_data and not name.isupper()) else outside(found)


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
    if type(found) is classmethod:
        cls = value.target if issubclass(kind, type) else kind
        return outside(found.__func__, owner=Outside(id(cls), cls))
    if issubclass(kind, ModuleType | type) or name.isupper():
        return _named(name, found)
    # An instance's other attributes can be replaced at any time, so only its methods are followed.
    if type(found) is FunctionType and found is inspect.getattr_static(kind, name, None):
        return outside(found, owner=value)
    return UNKNOWN


def bound(value: object) -> Values:
    """A value that was fixed beforehand: in a closure, as a default or by ``partial``."""
    return UNKNOWN if issubclass(type(value), list | set | dict) else outside(value)


def plain_call(callee: Outside, given: Arguments) -> tuple[object, Arguments]:
    """The function behind a method, partial or callable object, and all that it is given."""
    target: Any = callee.target
    positional, named, more = given
    if callee.owner:
        return target, Arguments([{callee.owner}, *positional], named, more)
    if type(target) is partial:
        fixed = {name: bound(value) for name, value in target.keywords.items()}
        given = Arguments([*map(bound, target.args), *positional], {**fixed, **named}, more)
        return plain_call(Outside(id(target.func), target.func), given)
    if type(target) is MethodType:
        function, owner = target.__func__, target.__self__
    elif type(method := inspect.getattr_static(type(target), "__call__", None)) is FunctionType:
        function, owner = method, target
    else:
        return target, given
    return function, Arguments([outside(owner), *positional], named, more)

"""A function's syntax, and the objects that the names around it stand for."""

import ast
import builtins
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache, partial
from types import ClassMethodDescriptorType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from .constants import is_rebound, named
from .values import (
    UNKNOWN,
    Constant,
    Container,
    Outside,
    Tracked,
    Value,
    Values,
    boxes,
    constants,
    is_word,
    names_secret,
    outside,
)

_ABSENT = object()
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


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

    @property
    def has_dictionary(self) -> bool:
        """Whether the callee is handed the manager, its state, or a dictionary that is followed."""
        values = {value for each in (*self.positional, *self.named.values()) for value in each}
        return Tracked.MANAGER in values or bool(boxes(values))

    @classmethod
    def of(cls, positional: Sequence[Values], keywords: Container) -> "Arguments":
        by_name = {key: set(v) for key, v in keywords.written.items() if isinstance(key, str)}
        return cls(positional, by_name, not keywords.is_closed)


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
            case _ if isinstance(own_name := getattr(node, "name", None), str):
                declared.add(own_name)
    assigned -= shared | set(code.co_freevars)
    return Source(tree.body, frozenset(assigned), frozenset(declared), frozenset(shared))


def is_own(namespace: Mapping[str, Any], handler: FunctionType) -> bool:
    """Whether a module is the bot's own code, and not a library that it has installed."""
    packages = {str(n.get("__name__")).split(".")[0] for n in (namespace, handler.__globals__)}
    file = namespace.get("__file__") or _STANDARD_LIBRARY
    return len(packages) == 1 or not (file.startswith(_STANDARD_LIBRARY) or "-packages" in file)


def _namespace(kind: type) -> Mapping[str, Any]:
    return getattr(sys.modules.get(kind.__module__), "__dict__", {})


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
    return UNKNOWN if found is _ABSENT else named(name, found, function.__globals__)


def fixed_attribute(value: Value, name: str) -> Values:
    """An attribute of a module, class, instance or Enum member, found without running any code."""
    if isinstance(value, Constant) and isinstance(value.value, Enum):
        plain = getattr(value.value, name) if name in ("name", "value") else _ABSENT
        return constants(plain) if isinstance(plain, str | int | float | None) else UNKNOWN
    if not isinstance(value, Outside):
        return UNKNOWN
    kind = type(value.target)
    if issubclass(kind, type(Enum)):
        member = vars(value.target)["_member_map_"].get(name)
        return UNKNOWN if member is None or names_secret(name) else constants(member)
    found = inspect.getattr_static(value.target, name, _ABSENT)
    if type(found) is staticmethod:
        return outside(found.__func__)
    if type(found) is classmethod:
        cls = value.target if issubclass(kind, type) else kind
        return outside(found.__func__, owner=Outside(id(cls), cls))
    if type(found) is ClassMethodDescriptorType and issubclass(kind, type):
        return {value}  # Such as ``date.today``, which makes what the class itself makes.
    if type(found) is FunctionType and found is inspect.getattr_static(kind, name, None):
        return outside(found, owner=value)
    target: Any = value.target
    if found is _ABSENT:
        return UNKNOWN
    if issubclass(kind, ModuleType):
        return named(name, found, vars(target))
    if issubclass(kind, type) or name.isupper():
        return named(name, found, _namespace(target if issubclass(kind, type) else kind))
    # An instance's data can be replaced at any time. The services that it is built with stay.
    is_plain = type(found).__module__ == "builtins" or issubclass(type(found), Enum | Mapping)
    return UNKNOWN if is_plain or is_rebound(name, _namespace(kind)) else outside(found)


def bound(value: object) -> Values:
    """A value that was fixed beforehand: in a closure, as a default or by ``partial``."""
    return UNKNOWN if issubclass(type(value), list | set | dict) else outside(value)


def default_of(value: object) -> Values:
    """A parameter's default, which is as good as a literal if it is a word, a boolean or None."""
    is_literal = is_word(value) if type(value) is str else type(value) in (bool, type(None))
    return constants(value) if is_literal else bound(value)


def plain_call(callee: Outside, given: Arguments) -> tuple[object, Arguments]:
    """The function behind a method, partial or callable object, and all that it is given."""
    target: Any = callee.target
    positional, by_name, more = given
    if callee.owner:
        return target, Arguments([{callee.owner}, *positional], by_name, more)
    if type(target) is partial:
        fixed = {name: bound(value) for name, value in target.keywords.items()}
        given = Arguments([*map(bound, target.args), *positional], {**fixed, **by_name}, more)
        return plain_call(Outside(id(target.func), target.func), given)
    if type(target) is MethodType:
        function, owner = target.__func__, target.__self__
    elif type(method := inspect.getattr_static(type(target), "__call__", None)) is FunctionType:
        function, owner = method, target
    else:
        return target, given
    return function, Arguments([outside(owner), *positional], by_name, more)

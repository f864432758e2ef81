"""Which of a module's variables can be trusted to stay as they are, and which may be reported."""

import ast
import linecache
import re
import sys
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain
from types import ModuleType
from typing import Any, NamedTuple

from .values import UNKNOWN, Instance, Values, constants, names_secret, outside

_ADDING = {"add", "append", "extend", "insert", "setdefault", "update"}


class _Changes(NamedTuple):
    rebound: frozenset[str]
    """Variables and attributes that get a new value after start-up."""

    added_to: frozenset[str]


def named(name: str, found: object, namespace: Mapping[str, Any]) -> Values:
    """What ``name`` stands for. ``namespace`` is that of the module in which it was found."""
    if is_rebound(name, namespace) or names_secret(name):
        return UNKNOWN
    kind = type(found)
    if issubclass(kind, list | set | dict):
        if not name.isupper() or _is_added_to(name, found, namespace):
            return {Instance(kind)}
    elif issubclass(kind, str | tuple | frozenset) and not name.isupper():
        return UNKNOWN
    # A constant may be a secret, but not if its own name gives it away, as in STATUS_OK = "ok".
    if type(found) is str and (letters := _letters(found)) and letters in _letters(name):
        return constants(found)
    return outside(found)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def is_rebound(name: str, namespace: Mapping[str, Any]) -> bool:
    return name in _changes(namespace.get("__file__")).rebound


def _is_added_to(name: str, found: object, home: Mapping[str, Any]) -> bool:
    """Looks in every module that has the collection by name, or has a module that does."""
    loaded = [vars(m) for m in list(sys.modules.values()) if type(m) is ModuleType]
    holders = [home, *(namespace for namespace in loaded if namespace.get(name) is found)]
    names = {str(holder.get("__name__")).rpartition(".")[2] for holder in holders}
    users = (ns for ns in loaded for each in names if type(ns.get(each)) is ModuleType)
    return any(name in _changes(ns.get("__file__")).added_to for ns in chain(holders, users))


@lru_cache(maxsize=256)
def _changes(filename: str | None) -> _Changes:
    try:
        tree = ast.parse("".join(linecache.getlines(filename or "")))
    except (SyntaxError, ValueError):  # It has changed since it was imported.
        return _Changes(frozenset(), frozenset())
    rebound: set[str] = set()
    added_to: set[str] = set()
    setting_up: set[ast.AST] = set()
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name="__init__"):
                setting_up.update(ast.walk(node))
            case ast.Global(names=names):
                rebound.update(names)
            case ast.Attribute(ctx=ast.Store()) if node not in setting_up:
                rebound.add(node.attr)
            case ast.Subscript(ctx=ast.Store()):
                added_to.add(_collection(node))
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _ADDING:
                added_to.add(_collection(owner))
    return _Changes(frozenset(rebound), frozenset(added_to))


def _collection(node: ast.expr) -> str:
    while isinstance(node, ast.Subscript):
        node = node.value
    return getattr(node, "id", None) or getattr(node, "attr", "")

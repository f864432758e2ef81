"""What a callable can be used for, judged without its source."""

import dis
import inspect
import re
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from itertools import pairwise
from types import FunctionType, MethodType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from docstring_parser import parse

from ..i18n import gettext as _
from ..manifest import Handler, Parameter, Writes, release

MANAGER = "flow_manager"
UNREAD = Writes(incomplete=True)

_MANAGER_NAMES = (MANAGER, "manager", "fm")

# The first release of Pipecat that we know to list a parameter's choices for the LLM.
_LISTS_CHOICES = (1, 19)


def judge(found: Sequence[object], pipecat_version: str | None) -> Handler:
    """Only what stage two needs to know about the objects found under one name."""
    target, *others = found
    if others:
        return Handler(fault="ambiguous")
    if not callable(target):
        return Handler(fault="not_callable")
    return Handler(tool_fault=_tool_fault(target, pipecat_version))


def describe(found: Sequence[Any], pipecat_version: str | None, *, listed: bool = False) -> Handler:
    """All that can be said of a name without source, so its writes and results are left unread.

    ``listed`` says that the name was put in a mapping by hand, and so is no stray import.
    """
    verdict = judge(found, pipecat_version)
    if verdict.fault == "ambiguous":
        # Any two modules clash over names such as ``logger``, which nobody means as a handler.
        each = [describe([target], pipecat_version, listed=listed) for target in found]
        return Handler(fault="ambiguous", hidden=all(h.fault or h.hidden for h in each))
    if verdict.fault:
        return verdict
    [target], tool_fault = found, verdict.tool_fault
    signature = _signature(target)
    handler = Handler(
        tool_fault=tool_fault,
        action_fault=_action_fault(target, signature),
        refuses_action=_refuses_action(target, signature),
        hidden=not signature
        or bool(tool_fault and not _is_action_handler(target, signature, listed)),
        writes=UNREAD,
    )
    if handler.hidden or not signature:
        return handler
    docstring = parse(inspect.getdoc(target) or "")
    notes = {each.arg_name: " ".join((each.description or "").split()) for each in docstring.params}
    parameters = () if tool_fault else _parameters(target, signature, notes)
    description = (docstring.description or "").strip()
    return handler.model_copy(update={"description": description, "parameters": parameters})


def _signature(target: Callable[..., Any]) -> inspect.Signature | None:
    try:
        return inspect.signature(target)
    except Exception:  # Built-ins may have none, and a lazy proxy can raise anything.
        return None


def _tool_fault(target: Callable[..., Any], pipecat_version: str | None) -> str | None:
    signature = _signature(target)
    if signature is None or not inspect.iscoroutinefunction(target):
        return _("it is not async")
    if next(iter(signature.parameters), None) != MANAGER:
        return _("its first parameter is not called 'flow_manager'")
    if not hasattr(target, "__name__"):
        return _("it has no name of its own, as happens with functools.partial")
    try:
        hints = get_type_hints(target)
        choices = [c for p in _arguments(signature) for c in _choices(hints.get(p.name))]
    except NameError as error:
        return _("its type hints use '%s', which is not defined at run time") % error.name
    except RecursionError:
        return _("the type of one of its parameters contains itself")
    except Exception as error:  # A hint in quotes is an arbitrary expression.
        return _("its type hints cannot be evaluated (%s)") % type(error).__name__
    unfit = any(not isinstance(choice, str | int | float | None) for choice in choices)
    if unfit and (not pipecat_version or release(pipecat_version) >= _LISTS_CHOICES):
        return _("one of its parameters has a choice that JSON cannot hold")
    return None


def _arguments(signature: inspect.Signature) -> list[inspect.Parameter]:
    """The parameters that the LLM fills in."""
    return [
        parameter
        for parameter in list(signature.parameters.values())[1:]
        if parameter.name != "self"
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


def _choices(hint: Any) -> list[object]:
    """Every fixed choice inside a type. Raises where Pipecat's walk through the type would."""
    if hint in (str, int, float, bool, None):
        return []
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return [choice.value if isinstance(choice, Enum) else choice for choice in arguments]
    if isinstance(hint, type) and issubclass(hint, Enum):
        return [member.value for member in hint]
    if origin in (Union, UnionType):
        inner = arguments
    elif origin in (list, tuple, set):
        inner = arguments[:1]
    elif origin is dict:
        inner = arguments[1:]
    else:
        inner = tuple(get_type_hints(hint).values()) if hasattr(hint, "__annotations__") else ()
    return [choice for part in inner for choice in _choices(part)]


def _parameters(
    target: Callable[..., Any], signature: inspect.Signature, notes: dict[str, str]
) -> tuple[Parameter, ...]:
    hints = get_type_hints(target)
    return tuple(
        Parameter(
            name=parameter.name,
            type=_spell(hints[parameter.name]) if parameter.name in hints else "",
            description=notes.get(parameter.name, ""),
            required=parameter.default is parameter.empty,
        )
        for parameter in _arguments(signature)
    )


def _spell(hint: object) -> str:
    """A type as its author would write it, without the modules that its parts come from."""
    quoted_or_prefix = r"""('[^']*'|"[^"]*")|(?:[A-Za-z_]\w*\.|<locals>\.)+"""
    return re.sub(quoted_or_prefix, lambda match: match[1] or "", inspect.formatannotation(hint))


def _action_fault(target: Callable[..., Any], signature: inspect.Signature | None) -> str | None:
    if signature is not None:
        if next(iter(signature.parameters), None) == MANAGER:
            return _("it is written as a tool, with 'flow_manager' first")
        # A decorator may supply or drop arguments, whatever signature it passes on.
        if not hasattr(target, "__wrapped__") and not _accepts(signature, 2):
            return _("it does not take (action, flow_manager)")
    return _("it is not async") if _never_awaitable(target) else None


def _refuses_action(target: Callable[..., Any], signature: inspect.Signature | None) -> bool:
    """Pipecat gives a custom action's handler the manager if it has a second parameter at all."""
    if signature is None or hasattr(target, "__wrapped__"):
        return False
    return not _accepts(signature, 2 if len(signature.parameters) > 1 else 1)


def is_like_tool(target: Callable[..., Any]) -> bool:
    signature = None if isinstance(target, type) else _signature(target)
    return signature is not None and MANAGER in signature.parameters


def takes_two(target: Callable[..., Any]) -> bool:
    """Whether it would be given the manager as well as an action."""
    signature = _signature(target)
    return signature is not None and (len(signature.parameters) > 1 or _accepts(signature, 2))


def _accepts(signature: inspect.Signature, count: int) -> bool:
    try:
        signature.bind(*[None] * count)
    except TypeError:
        return False
    return True


def _never_awaitable(target: object) -> bool:
    """Whether a call's result is certain not to be awaitable. A plain function may return one."""
    if isinstance(target, type):
        return not hasattr(target, "__await__")
    if isinstance(target, partial):
        return _never_awaitable(target.func)
    function = target.__func__ if isinstance(target, MethodType) else target
    if not isinstance(function, FunctionType):
        function = type(target).__call__
    if not isinstance(function, FunctionType) or inspect.iscoroutinefunction(function):
        return False
    constant = ("LOAD_CONST", "LOAD_SMALL_INT", "BUILD_")
    return all(
        before.opname.startswith(constant) and not step.is_jump_target
        for before, step in pairwise(dis.get_instructions(function))
        if step.opname == "RETURN_VALUE"
    )


def _is_action_handler(target: object, signature: inspect.Signature, listed: bool) -> bool:
    """Any callable may be named as a handler, so only its parameters can say that it is one."""
    parameters = list(signature.parameters.values())
    if isinstance(target, type) or not parameters or parameters[0].name == MANAGER:
        return False
    takes_action = listed or parameters[0].name.strip("_").startswith("action")
    if len(parameters) == 1:
        return takes_action
    second = parameters[1]
    annotation = inspect.formatannotation(second.annotation)
    takes_manager = second.name.strip("_") in _MANAGER_NAMES or "FlowManager" in annotation
    return _accepts(signature, 2) and (takes_action or takes_manager)

"""Finding a name in a bot's handlers, the way Pipecat does."""

import inspect
import pkgutil
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from importlib import metadata

from ..i18n import gettext as _
from ..problems import FlowError


@cache
def installed_pipecat() -> str | None:
    """The version of Pipecat beside this process's handlers, learned without importing it."""
    try:
        return metadata.version("pipecat-ai")
    except metadata.PackageNotFoundError:
        return None


def load_handlers(handlers: object) -> list[object]:
    """The modules, mappings and objects that hold handlers, with dotted paths imported."""
    namespaces: list[object] = []
    for entry in handlers if isinstance(handlers, list | tuple) else [handlers]:
        if isinstance(entry, str):
            loaded = resolve(entry, _("The handlers '%(path)s' could not be imported: %(error)s"))
            namespaces += loaded if isinstance(loaded, list | tuple) else [loaded]
        else:
            namespaces.append(entry)
    return namespaces


def refuse_classes(namespaces: Sequence[object]) -> None:
    """A class's methods still want ``self``, so none of them would pass for a tool."""
    for kind in namespaces:
        if isinstance(kind, type) and any(
            inspect.iscoroutinefunction(member) and member.__code__.co_varnames[:1] == ("self",)
            for _name, member in inspect.getmembers_static(kind, inspect.isfunction)
        ):
            message = _(
                "The handlers '%(name)s' are a class, and its methods are tools only on an "
                "instance. Name an instance, such as 'tools = %(name)s(...)' in a module."
            )
            raise FlowError(message % {"name": kind.__name__})


def resolve(path: str, message: str) -> object:
    """What a dotted path names. ``message`` has a place for the ``path`` and for the ``error``."""
    try:
        return pkgutil.resolve_name(path)
    except (Exception, SystemExit) as error:  # Importing runs the bot's code.
        # resolve_name takes a submodule that fails to import for a missing attribute.
        cause = (isinstance(error, AttributeError) and _import_error(path)) or error
        details = {"path": path, "error": f"{type(cause).__name__}: {cause}"}
        raise FlowError(message % details) from cause


def _import_error(path: str) -> Exception | None:
    """Why a module along the path exists but cannot be imported."""
    try:
        __import__(path)
    except Exception as error:
        absent = isinstance(error, ModuleNotFoundError) and f"{path}.".startswith(f"{error.name}.")
        return None if absent else error
    return None


def all_names(namespaces: Sequence[object]) -> list[str]:
    """Every name that can be read without running a property."""
    names: set[object] = set()
    for namespace in namespaces:
        if isinstance(namespace, Mapping):
            names.update(namespace)
        else:
            names.update(name for name in dir(namespace) if not _is_property(namespace, name))
    return sorted(name for name in names if isinstance(name, str))


def _is_property(namespace: object, name: str) -> bool:
    kind = type(inspect.getattr_static(namespace, name, None))
    return issubclass(kind, property | cached_property)


def look_up(namespaces: Sequence[object], name: str) -> list[object]:
    """The different objects that go by a name. None counts as absent."""
    found = (
        namespace.get(name) if isinstance(namespace, Mapping) else getattr(namespace, name, None)
        for namespace in namespaces
    )
    return list({id(target): target for target in found if target is not None}.values())

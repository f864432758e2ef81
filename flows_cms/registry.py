"""The bots whose handlers this process can import, from settings or from ``register()``."""

import logging
from collections.abc import Mapping
from functools import cache
from typing import Any, Unpack

from django.core.signals import setting_changed
from django.dispatch import receiver
from pydantic import TypeAdapter, ValidationError

from .conf import BotName, read_settings
from .core.inspection import Declarations, build_manifest
from .core.inspection.schemas import with_tool_schemas
from .core.manifest import Manifest
from .core.problems import FlowError

logger = logging.getLogger(__name__)

_registered: dict[str, Manifest] = {}
_handlers: dict[str, object] = {}


def register(name: str, handlers: object, **declarations: Unpack[Declarations]) -> None:
    """Add or replace a bot. The arguments are those of an entry in ``FLOWS_CMS["BOTS"]``."""
    try:
        TypeAdapter(BotName).validate_python(name)
    except ValidationError:
        raise FlowError(f"{name!r} cannot name a bot. Use letters, digits, - and _.") from None
    _registered[name] = build_manifest(handlers, **declarations)
    _handlers[name] = handlers
    with_schemas.cache_clear()


def registered() -> Mapping[str, Manifest]:
    """The bots that came from ``register()``."""
    return _registered


@cache
def configured() -> dict[str, Manifest | FlowError]:
    """Each bot in the settings, with its manifest or the reason why it has none."""
    try:
        bots = read_settings().bots
    except ValidationError:
        logger.exception("FLOWS_CMS is not valid, so none of its bots is registered.")
        return {}
    found: dict[str, Manifest | FlowError] = {}
    for name, bot in bots.items():
        try:
            found[name] = build_manifest(**dict(bot))
        except FlowError as error:
            logger.error("The bot '%s' is not registered. %s", name, error)
            found[name] = error
    return found


def manifests() -> dict[str, Manifest]:
    """Every usable bot. One with a mistake is left out, so nothing can be published to it."""
    usable = {name: bot for name, bot in configured().items() if isinstance(bot, Manifest)}
    return usable | _registered


@cache
def with_schemas(name: str) -> Manifest:
    """A usable bot's manifest for an LLM. Only this imports Pipecat, if that is installed."""
    handlers = _handlers[name] if name in _registered else read_settings().bots[name].handlers
    return with_tool_schemas(manifests()[name], handlers)


@receiver(setting_changed)
def _forget_settings(*, setting: str, **kwargs: Any) -> None:
    if setting == "FLOWS_CMS":
        configured.cache_clear()
        with_schemas.cache_clear()

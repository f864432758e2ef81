"""System checks for mistakes in the handler registry."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from django.apps import apps
from django.core.checks import CheckMessage, Error, Warning
from django.db import connections
from pydantic import ValidationError

from . import registry
from .conf import read_settings
from .core.manifest import Manifest
from .core.problems import FlowError
from .models.primary import primary


def check_bots(**kwargs: Any) -> list[CheckMessage]:
    messages = [*_installed_apps(), *_database(), *_shape()]
    if not messages:
        messages += [*_imports(), *_llm_library()]
        for name, manifest in registry.manifests().items():
            messages += _handlers(name, manifest)
    return messages


def _installed_apps() -> Iterator[CheckMessage]:
    if not apps.is_installed("django_jsonform"):
        yield Error("Add 'django_jsonform' to INSTALLED_APPS.", id="flows_cms.E001")


def _database() -> Iterator[CheckMessage]:
    if not connections[primary()].features.can_return_rows_from_bulk_insert:
        yield Error("flows_cms needs PostgreSQL, or SQLite 3.35 or later.", id="flows_cms.E005")


def _shape() -> Iterator[CheckMessage]:
    try:
        read_settings()
    except ValidationError as error:
        for detail in error.errors():
            place = "".join(f"[{part!r}]" for part in detail["loc"])
            yield Error(
                f"FLOWS_CMS{place}: {detail['msg']}.",
                hint="docs/configuration.md lists the keys.",
                id="flows_cms.E002",
            )


def _imports() -> Iterator[CheckMessage]:
    for name, bot in registry.configured().items():
        if isinstance(bot, FlowError):
            yield Error(f"FLOWS_CMS['BOTS'][{name!r}]: {bot}", id="flows_cms.E003")
        if name in registry.registered():
            yield Error(
                f"The bot {name!r} is both in FLOWS_CMS and passed to register().",
                hint="Keep one of the two.",
                id="flows_cms.E004",
            )


def _llm_library() -> Iterator[CheckMessage]:
    if read_settings().llms and find_spec("openai") is None:
        yield Warning(
            "FLOWS_CMS has LLMS, but openai is not installed, so no scenario can pass.",
            hint="pip install 'django-flows-cms[llm]'",
            id="flows_cms.W002",
        )


def _handlers(bot: str, manifest: Manifest) -> Iterator[CheckMessage]:
    for name, handler in manifest.handlers.items():
        if handler.fault == "ambiguous" and not handler.hidden:
            yield Warning(
                f"The bot {bot!r} has different handlers named {name!r}, so no flow can use it.",
                hint="Rename or remove all but one.",
                id="flows_cms.W001",
            )

"""The shape of the ``FLOWS_CMS`` setting."""

import re
from collections.abc import Collection
from typing import Annotated, Any

from django.conf import settings
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    SecretStr,
    StringConstraints,
)

BOT_NAME_LENGTH = 100
OPENAI_URL = "https://api.openai.com/v1"
BotName = Annotated[str, StringConstraints(pattern=r"^[-a-zA-Z0-9_]+$", max_length=BOT_NAME_LENGTH)]


def plain_name(bot: str) -> str:
    """What two names share if one could be mistaken for the other."""
    return bot.lower().replace("-", "_")


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, alias_generator=str.upper, hide_input_in_errors=True
    )


def _facts(given: object) -> object:
    if isinstance(given, str) or not isinstance(given, Collection | type):
        raise ValueError("give a list of keys, an example of the state, or a class")
    return given


class BotSettings(Section):
    handlers: list[Any]
    session_facts: Annotated[Any, AfterValidator(_facts)] = Field(default_factory=list)
    blank_facts: list[str] = Field(default_factory=list)
    action_types: list[str] = Field(default_factory=list)
    global_tools: list[str] | None = None
    state_writes: dict[str, list[str]] = Field(default_factory=dict)


def _web_address(url: SecretStr) -> SecretStr:
    if not re.fullmatch(r"https?://[!-~]+", url.get_secret_value()):
        raise ValueError("give an http:// or https:// address, with no spaces")
    return url


def _signing_secret(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(
        r"(whsec_)?([A-Za-z0-9+/]{4})+[A-Za-z0-9+/=]{0,4}", secret.get_secret_value()
    ):
        raise ValueError("give 'whsec_' and then random bytes in base64")
    return secret


def _header_value(key: SecretStr) -> SecretStr:
    if not re.fullmatch("[!-~]*", key.get_secret_value()):
        raise ValueError("give the key with no spaces or line breaks")
    return key


class Receiver(Section):
    url: Annotated[SecretStr, AfterValidator(_web_address)]
    secret: Annotated[SecretStr, AfterValidator(_signing_secret)] | None = None


class LLMSettings(Section):
    model: str = Field(min_length=1)
    base_url: Annotated[SecretStr, AfterValidator(_web_address)] = SecretStr(OPENAI_URL)
    api_key: Annotated[SecretStr, AfterValidator(_header_value)] = SecretStr("")
    options: dict[str, JsonValue] = Field(default_factory=dict)
    timeout: float = Field(default=30, gt=0, le=600)
    parallel: int = Field(default=10, ge=1, le=100)


class Settings(Section):
    bots: dict[BotName, BotSettings] = Field(default_factory=dict)
    webhooks: list[Receiver] = Field(default_factory=list)
    llms: dict[BotName, LLMSettings] = Field(default_factory=dict)
    llm_threads: int = Field(default=2, ge=1)
    site_url: str = ""
    approval: list[BotName] = Field(default_factory=list)
    keep_calls_days: int = Field(default=30, ge=1, le=3650)


def read_settings() -> Settings:
    """Raises pydantic's ``ValidationError``, which the system checks report."""
    return Settings.model_validate(getattr(settings, "FLOWS_CMS", {}))

"""Asking an OpenAI-compatible endpoint for one answer, within bounds. Touches no database."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from threading import Timer
from typing import Any

from django.utils.translation import gettext as _
from pydantic import SecretStr

from ..conf import LLMSettings, read_settings
from ..core.rehearsal.playing import LLMUnavailable
from ..core.rehearsal.request import LLMAnswer, LLMCall, LLMRequest

MAX_ANSWER_CHARACTERS = 8000
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def llm_for(bot: str) -> LLMSettings | None:
    llms = read_settings().llms
    return llms.get(bot) or llms.get("default")


def identity(llm: LLMSettings) -> object:
    """All that decides what an LLM answers. The key does not."""
    return llm.model, llm.base_url.get_secret_value(), llm.options


def ask(llm: LLMSettings, request: LLMRequest, on_words: Callable[[str], None]) -> LLMAnswer:
    """Raises ``LLMUnavailable``, whose message holds neither the key nor the address."""
    began = time.monotonic()
    try:
        client = _client(llm.base_url, llm.api_key, llm.timeout)
        began = time.monotonic()
        with client.chat.completions.create(
            model=llm.model,
            stream=True,
            stream_options={"include_usage": True},
            # As arguments, the library would walk every message against its types.
            messages=[],
            extra_body=llm.options | request,
        ) as chunks:
            # The client's timeout is for each read, so a trickle would never reach it.
            deadline = Timer(llm.timeout, chunks.close)
            deadline.start()
            try:
                answer = _gather(chunks, on_words)
            finally:
                overdue = deadline.finished.is_set()
                deadline.cancel()
        if overdue:
            raise TimeoutError
    except Exception as error:  # A provider can send anything, and the library passes it on.
        raise LLMUnavailable(_explain(error, llm, time.monotonic() - began)) from None
    return answer.model_copy(update={"seconds": round(time.monotonic() - began, 3)})


@lru_cache(maxsize=16)
def _client(base_url: SecretStr, api_key: SecretStr, timeout: float) -> Any:
    import openai  # Optional, and slow to import.

    # The library would take whatever is not given here from the environment.
    unsent: Any = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project"], openai.Omit())
    return openai.OpenAI(
        base_url=base_url.get_secret_value(),
        api_key=api_key.get_secret_value() or "none",
        default_headers=unsent,
        timeout=timeout,
        max_retries=1,
    )


def _gather(chunks: Iterable[Any], on_words: Callable[[str], None]) -> LLMAnswer:
    parts = {"text": "", "refusal": "", "finish_reason": ""}
    calls: dict[int, dict[str, str]] = defaultdict(lambda: dict.fromkeys(LLMCall.model_fields, ""))
    size, tokens, has_choice = 0, 0, False
    for chunk in chunks:
        tokens = chunk.usage.total_tokens or 0 if chunk.usage else tokens
        for choice in (chunk.choices or ())[:1]:
            has_choice = True
            parts["finish_reason"] = choice.finish_reason or parts["finish_reason"]
            if (delta := choice.delta) is None:
                continue
            parts["text"] += delta.content or ""
            parts["refusal"] += delta.refusal or ""
            on_words(delta.content or "")
            for each in delta.tool_calls or ():
                # Gemini numbers no calls, and sends each one whole.
                call = calls[len(calls) if each.index is None else each.index]
                call["id"] = each.id or call["id"]
                call["name"] += getattr(each.function, "name", None) or ""
                call["arguments"] += getattr(each.function, "arguments", None) or ""
            size = sum(len(text) for part in (parts, *calls.values()) for text in part.values())
        if size + len(calls) > MAX_ANSWER_CHARACTERS:
            parts["finish_reason"] = "length"
            break
    # A stream that is cut off may end as quietly as a whole one, but it lacks both last parts.
    if not (has_choice and (parts["finish_reason"] or tokens)) or parts["finish_reason"] == "error":
        raise ValueError
    made = [_storable(call | {"id": call["id"] or f"call_{n}"}) for n, call in calls.items()]
    return LLMAnswer.model_validate(_storable(parts) | {"calls": made, "tokens": tokens})


def _storable(parts: dict[str, str]) -> dict[str, str]:
    cut = {name: text[:MAX_ANSWER_CHARACTERS] for name, text in parts.items()}
    return {name: _UNSTORABLE.sub("\ufffd", text) for name, text in cut.items()}


def _explain(error: Exception, llm: LLMSettings, seconds: float) -> str:
    try:
        import openai
    except ImportError:
        return _("An engineer has to install django-flows-cms[llm] first.")

    if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
        # A provider's own message often quotes part of the key.
        return _("The LLM's provider refused the key. An engineer can check the LLMS setting.")
    if isinstance(error, openai.RateLimitError):
        return _("The LLM's provider is limiting requests (429). Try again in a minute.")
    if isinstance(error, openai.APIStatusError):
        message = _("The LLM's provider answered with error %d.") % error.status_code
        return f"{message} {_reason(error.body, llm)}".strip()
    if isinstance(error, TimeoutError | openai.APITimeoutError) or seconds >= llm.timeout:
        return _("The LLM timed out: it gave no whole answer in %g seconds.") % llm.timeout
    if isinstance(error, openai.APIConnectionError):
        return _("The LLM's provider could not be reached. Try again.")
    return _("The LLM's provider broke off, or sent something that is not an answer. Try again.")


def _reason(body: object, llm: LLMSettings) -> str:
    reason = str(body.get("message", "")) if isinstance(body, dict) else ""
    for secret in filter(None, (llm.api_key.get_secret_value(), llm.base_url.get_secret_value())):
        reason = reason.replace(secret, "…")
    return _UNSTORABLE.sub("", reason[:300])

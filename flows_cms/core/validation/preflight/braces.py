"""Rules on text that looks like a placeholder, but that Pipecat passes on as it is."""

import re
from collections.abc import Iterator

from ...format.parts import SPEECH_ACTIONS
from ...format.placeholders import KEY, PLACEHOLDER, keys
from ...i18n import gettext as _
from ...problems import Problems
from .survey import FlowSurvey

MAX_SLIPS_SHOWN = 10

_Slip = tuple[str, str | None]
"""What was typed, and the key that was meant if that is clear."""

# Braces that open on a quote are a JSON example, not an attempt at a placeholder.
_OPENED = re.compile(r"""\{(?<![\\{]\{)\{++(?!\s*["'])(?:[^{}]{0,200}+\}+| ?[\w.-]{0,60})""")
_UNOPENED = re.compile(rf"(?<![\w.{{]){KEY} ?\}}\}}")
OTHER_SYNTAX = re.compile(
    rf"\{{(?<!\{{\{{) *(?P<braced>{KEY}) *\}}+"
    rf"|\[\[? *(?P<bracketed>{KEY}) *\]\]?"
    rf"|<<? *(?P<angled>{KEY}) *>>?"
    rf"|\(\( *(?P<rounded>{KEY}) *\)\)"
    rf"|%\((?P<percent>{KEY})\)s"
    rf"|\$(?P<dollar>{KEY})"
    r"|\{%[^{}]{1,200}%\}"
)


def malformed_placeholders(survey: FlowSurvey) -> Problems:
    for key, path, text in survey.texts:
        slips = dict.fromkeys(_slips(survey, text, is_spoken=path[-1] == "text"))
        for typed, meant in list(slips)[:MAX_SLIPS_SHOWN]:
            if meant:
                message = _(
                    "%(node)s has %(typed)s, which the LLM or the caller would get with the "
                    "punctuation left in. To fill in the value, write {{ %(key)s }}."
                )
            else:
                message = _(
                    "%(node)s has %(typed)s, which is not a placeholder, so it would be read or "
                    "spoken just as typed. Write {{ name }} or {{ name.part }}, where each name "
                    "has only A to Z, digits and _, and does not start with a digit."
                )
            message %= {"node": key.describe(), "typed": typed, "key": meant}
            yield key.problem("malformed_placeholder", message, *path, severity="warning")


def _slips(survey: FlowSurvey, text: str, *, is_spoken: bool) -> Iterator[_Slip]:
    yield from broken_braces(text)
    yield from _other_syntax(survey, text, is_spoken)


def broken_braces(text: str) -> Iterator[_Slip]:
    """Double braces that do not make a placeholder."""
    has_spare_closers = text.count("}") > text.count("{")
    for typed in _OPENED.findall(text):
        placeholder = PLACEHOLDER.match(typed)
        # More closing braces may belong to a JSON example around the placeholder.
        if not placeholder or (placeholder[0] != typed and has_spare_closers):
            inside = typed.strip("{} ")
            yield typed, inside if re.fullmatch(KEY, inside) else None
    if has_spare_closers:
        for typed in _UNOPENED.findall(
            OTHER_SYNTAX.sub("", _OPENED.sub("", PLACEHOLDER.sub("", text)))
        ):
            yield typed, typed.rstrip("} ")


def _other_syntax(survey: FlowSurvey, text: str, is_spoken: bool) -> Iterator[_Slip]:
    """What other template languages would fill.

    Prompts also use brackets for blanks that the LLM fills in, as in "Say: Hello [name]", and for
    tags. So there the word must look like a key, or be one.
    """
    found = list(OTHER_SYNTAX.finditer(text))
    filled = set(keys(text)) if found else ()
    for match in found:
        if match.lastgroup is None:
            yield match[0], None
            continue
        key = match[match.lastgroup]
        is_known = key.partition(".")[0] in survey.state_names
        is_compound = "_" in key or "." in key
        if match.lastgroup == "braced":
            is_slip = is_spoken or is_known or is_compound or match[0] != f"{{{key}}}"
        else:
            is_tag = match.lastgroup == "angled" and f"</{key}>" in text
            is_doubled = match[0][0] == match[0][1]
            is_slip = (
                is_known
                and (is_spoken or is_compound or is_doubled)
                and not (is_tag or key in filled)
            )
        if is_slip:
            yield match[0], key


def unfilled_placeholders(survey: FlowSurvey) -> Problems:
    for key, path, action in survey.actions:
        for name, value in action.extras.items():
            found = next((each for text in _strings(value) for each in keys(text)), None)
            if not found:
                continue
            names = {"node": key.describe(), "key": found, "name": name, "type": action.type}
            if (action.type, name) == ("end_conversation", "text"):
                message = _(
                    "%(node)s has {{ %(key)s }} in the words that end the call, where it is never "
                    "filled: the caller would hear the braces. Put an action to say exact words "
                    "(tts_say) just before, and say it there."
                )
                yield key.problem("unfilled_placeholder", message % names, *path, name)
            elif action.type not in SPEECH_ACTIONS:
                message = _(
                    "%(node)s has {{ %(key)s }} in '%(name)s' of a '%(type)s' action, where "
                    "Pipecat does not fill it. Unless the handler does so itself, it gets the "
                    "braces. Write the value out, or have the handler read it from the state."
                )
                code = "placeholder_for_handler"
                yield key.problem(code, message % names, *path, name, severity="warning")
    for offer in survey.offers:
        description = offer.function.description if offer.function.transition_only else None
        if not description:
            continue
        if used := keys(description):
            message = _(
                "%(function)s has {{ %(key)s }} in its description, where it is never filled: "
                "the LLM would see the braces. Move it to a task message."
            ) % {"function": offer.describe(), "key": used[0]}
            yield offer.problem("unfilled_placeholder", message, "description")
        elif slip := next(_slips(survey, description, is_spoken=False), None):
            message = _(
                "%(function)s has %(typed)s in its description, where nothing is filled: the LLM "
                "would see it as typed. Write the value out, or move it to a task message."
            ) % {"function": offer.describe(), "typed": slip[0]}
            yield offer.problem("malformed_placeholder", message, "description", severity="warning")


def _strings(value: object) -> Iterator[str]:
    """Every text in a JSON value, however deep."""
    waiting = [value]
    for each in waiting:
        if isinstance(each, str):
            yield each
        elif isinstance(each, dict | list):
            waiting += each.values() if isinstance(each, dict) else each

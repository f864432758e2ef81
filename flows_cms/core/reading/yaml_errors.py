"""Explains why text is not YAML, and mends the common slips so that reading can go on."""

import re

import yaml

from ..format.storable import too_deep
from ..i18n import gettext as _
from .messages import FileLine, ProblemLog, ReadError, refusal

_NOT_YAML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_LEADING_PLACEHOLDER = re.compile(r"(?:^|[:\-\[,] |\[) *+\{\{")
_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}")
_MISPLACED_NBSP = re.compile(r"^ *+(?:-|(?:- )?[a-z_]++:)?\xa0", re.MULTILINE)
_INDENTING_TAB = re.compile(r"^ *\t", re.MULTILINE)


class SlipMended(Exception):
    """Asks for another pass, to find more problems, with ``text`` as the corrected ``file``."""

    def __init__(self, file: str, text: str) -> None:
        self.file, self.text = file, text


def check_characters(file: str, text: str) -> None:
    if found := _NOT_YAML.search(text):
        name = "NUL" if found[0] == "\0" else f"U+{ord(found[0]):04X}"
        message = _("The invisible character %s is not allowed in YAML. Remove it.") % name
        raise refusal("syntax", (file, text.count("\n", 0, found.start()) + 1), message)


def explain(error: yaml.MarkedYAMLError, file: str, text: str, log: ProblemLog) -> Exception:
    """The ``ReadError`` or ``SlipMended`` to raise for a parser's error."""
    assert error.problem_mark
    problem, mark = error.problem or "", error.problem_mark
    # An unfinished quote or key is noticed later than where it needs fixing.
    if error.context_mark and ("end of stream" in problem or "expected ':'" in problem):
        mark = error.context_mark
    place = (file, mark.line + 1)
    start = text.rfind("\n", 0, mark.index) + 1
    line = text[start:].partition("\n")[0]

    def mend(code: str, message: str, mended: str) -> SlipMended:
        log.add(code, place, message)
        return SlipMended(file, text[:start] + mended + text[start + len(line) :])

    if opened := _runaway_quote(text, start, mark.index):
        message = _("The quote that opens here seems to be left open. Close it after the text.")
        return refusal("syntax", (file, opened), message)
    if "nesting depth" in problem:
        return refusal("too_deep", place, too_deep())
    if "tab character" in problem or text.startswith("\t", mark.index):
        return _tabs(place, text, start)
    if found := _MISPLACED_NBSP.search(text, 0, start + len(line)):
        message = _(
            "A no-break space stands where YAML needs an ordinary one, as happens in text copied "
            "from a web page. Retype the spaces on this line."
        )
        return refusal("syntax", (file, text.count("\n", 0, found.start()) + 1), message)
    if _LEADING_PLACEHOLDER.search(line) and (mended := _PLACEHOLDER.sub("x", line)) != line:
        message = _(
            "A value that starts with a placeholder must be in quotes, "
            'as in "{{ name }}, welcome". Put the whole value in quotes.'
        )
        return mend("unquoted_placeholder", message, mended)
    if "mapping values are not allowed" in problem:
        message = _(
            "YAML does not expect a ':' here. If it is part of the text, put the whole value in "
            "quotes. If it follows a key, line the key up with its neighbours."
        )
        key, colon, value = line.partition(": ")
        if len(key) < mark.index - start:
            return mend("syntax", message, key + colon + value.replace(":", ";"))
    elif "Unicode character escape" in problem:
        message = _("This escape is half of a character (a surrogate). Type the character itself.")
    elif "escape character" in problem or "hexdecimal" in problem:
        message = _(
            "In double quotes a backslash starts an escape. Double it, or use single quotes."
        )
    else:
        message = _("This is not valid YAML (%s). Check the indentation and the quotes here.")
        message %= " ".join(filter(None, [problem, error.context]))
    return refusal("syntax", place, message)


def _runaway_quote(text: str, line_start: int, index: int) -> int | None:
    """The line of a quote that was closed only by the opening quote of a value at ``index``."""
    quote = text[index - 1 : index]
    if quote not in ('"', "'") or not text[line_start : index - 1].endswith((": ", "- ")):
        return None
    opening = text.rfind(quote, 0, index - 1)
    return text.count("\n", 0, opening) + 1 if 0 <= opening < line_start else None


def _tabs(place: FileLine, text: str, start: int) -> ReadError:
    message = _("YAML does not allow a tab here. Indent with spaces.")
    if others := len(_INDENTING_TAB.findall(text, start + 1)):
        message += " " + _("Later lines with a tab in their indentation: %d.") % others
    return refusal("tab", place, message)

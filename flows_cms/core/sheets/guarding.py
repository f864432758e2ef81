"""Keeps text as text in a spreadsheet program, which would run ``=1+1`` and make 7 of ``007``.

Such text gets an apostrophe in front, which an import takes off again. An apostrophe alone is
therefore empty text, where an empty cell is no text at all.
"""

import re

SPACES = " \t\u00a0"

_CONVERTED = re.compile(
    r"\s*[=+\-@＝＋－＠].*"
    r"|(?![1-9][0-9]{0,10}\Z)[$£€(]?[0-9.][0-9.,:/%)eE+-]*(?: ?[ap]m)?"
    r"|true|false|#[A-Z/0]+[!?]?",
    re.IGNORECASE | re.DOTALL,
)


def _is_lost(text: str) -> bool:
    """Whether an import would trim it."""
    return not text.strip() or text != text.strip(SPACES)


def _is_at_risk(text: str) -> bool:
    bare = text.lstrip("'")
    return _is_lost(bare) or bool(_CONVERTED.fullmatch(bare))


def guarded(text: str, *, typed: bool) -> str:
    """``typed`` cells are marked as text, as a workbook's are, and need less."""
    needed = _is_at_risk(text) and (not typed or _is_lost(text) or text.startswith("'"))
    return f"'{text}" if needed else text


def unguarded(cell: str) -> str | None:
    """None for an empty cell."""
    if cell.startswith("'") and _is_at_risk(cell):
        return cell[1:]
    return cell.strip(SPACES) if cell.strip() else None

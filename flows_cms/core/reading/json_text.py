"""Passes a JSON file to a ``TreeBuilder``.

The standard library checks the syntax. It keeps no line numbers, so a second pass reads the tokens.
"""

import json
import re
from contextlib import suppress

from ..format.storable import too_many_digits
from ..i18n import gettext as _
from .limits import MAX_NODES, too_many_nodes
from .messages import FileLine, refusal
from .tree import UNREAD, TreeBuilder

_TOKEN = re.compile(r'([\s,:]*+)("(?:[^"\\]++|\\.)*+"|[\[\]{}]|[^\s,:\[\]{}]++|\Z)')


def feed_json(tree: TreeBuilder, file: str, text: str) -> None:
    _check_syntax(file, text)
    place = (file, 1)
    starts: list[FileLine] = []
    for found in _TOKEN.finditer(text):
        gap, token = found.groups()
        if "\n" in gap:
            place = (file, place[1] + gap.count("\n"))
        if token[:1] == '"' and "\\" not in token:
            tree.add(token[1:-1], place)
        elif token in ("{", "["):
            tree.open({} if token == "{" else [], place)
            starts.append(place)
        elif token in ("}", "]"):
            tree.close(starts.pop())
        elif token:
            try:
                value = json.loads(token)
            except ValueError:
                tree.log.add("unstorable", place, too_many_digits())
                tree.add(UNREAD, place)
            else:
                tree.scalar(value, value if isinstance(value, str) else token, place)


def _check_syntax(file: str, text: str) -> None:
    """Refuses invalid JSON, and too many nodes, which is far quicker here than in the tree."""
    last: list[tuple[str, object]] = []

    def size(pairs: list[tuple[str, object]]) -> int:
        # Keeping only sizes saves memory. The outermost object is the last to end.
        nonlocal last
        last = pairs
        return len(pairs)

    try:
        with suppress(RecursionError):  # The tree refuses such depth, and knows the line.
            json.loads(text, object_pairs_hook=size, parse_int=bool, parse_float=bool)
    except json.JSONDecodeError as error:
        rest, before = text[error.pos :], text[: error.pos].rstrip()
        if error.msg == "Extra data":
            fix = _("Keep one flow in a file, with nothing after its last '}'.")
        elif rest.startswith(("//", "/*", "#")):
            fix = _("JSON has no comments. Remove this one.")
        elif "trailing comma" in error.msg or (before.endswith(",") and rest[:1] in ("]", "}")):
            fix = _("Remove the comma after the last item.")
            error = json.JSONDecodeError(error.msg, text, text.rindex(",", 0, error.pos + 1))
        else:
            fix = _("Check the commas, brackets and double quotes here.")
        message = _("This is not valid JSON at column %(column)d (%(reason)s).")
        message %= {"column": error.colno, "reason": error.msg.removesuffix(" at")}
        raise refusal("syntax", (file, error.lineno), f"{message} {fix}") from None
    if isinstance(nodes := dict(last).get("nodes"), int) and nodes > MAX_NODES:
        raise too_many_nodes((file, 0))

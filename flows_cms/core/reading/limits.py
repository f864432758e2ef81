"""How much the reader takes. The limit on nesting is in ``storable``, since forms share it."""

import re
from itertools import islice

from ..format.served import MAX_BYTES as MAX_BYTES
from ..i18n import gettext as _
from .messages import FileLine, ReadError, refusal

MAX_NODES = 10_000
# No flow is denser than this within MAX_BYTES. Only floods such as [1,1,1,...] are.
MAX_VALUES = 2_000_000
MAX_VALUES_IN_NODE = 100_000
MAX_FILES = 20_000


_NODES_BLOCK = re.compile(r"^nodes: *\n(?: *(?:#.*)?\n)*+( +)", re.MULTILINE)
_TOP_LEVEL_KEY = re.compile(r"\n[^\s#]")


def check_at_a_glance(file: str, text: str) -> None:
    """Refuses text that is plainly past a limit, which parsing would take seconds to reach."""
    if sum(map(text.count, (",", "[", "- "))) > MAX_VALUES:
        raise too_many_values((file, 0))
    if block := _NODES_BLOCK.search(text):
        following = _TOP_LEVEL_KEY.search(text, block.end())
        end = following.start() if following else len(text)
        names = re.compile(rf"\n{block[1]}[^\s#<].*:(?=\n)").finditer(text, block.start(), end)
        if extra := next(islice(names, MAX_NODES, None), None):
            raise too_many_nodes((file, text.count("\n", 0, extra.end()) + 1))


def too_large(place: FileLine) -> ReadError:
    message = _(
        "The flow is larger than %d MB, counting its files unpacked and every include and alias "
        "in full. Split it into smaller flows."
    )
    return refusal("too_large", place, message % (MAX_BYTES // 10**6))


def too_many_nodes(place: FileLine) -> ReadError:
    message = _("The flow has more than %s nodes. Split it into smaller flows.")
    return refusal("too_large", place, message % f"{MAX_NODES:,}")


def too_many_values(place: FileLine) -> ReadError:
    message = _(
        "The flow has more than %(all)s keys and values, or more than %(one)s in one node or "
        "outside the nodes. Keep bulk data in the bot."
    )
    limits = {"all": f"{MAX_VALUES:,}", "one": f"{MAX_VALUES_IN_NODE:,}"}
    return refusal("too_large", place, message % limits)


def too_many_files(place: FileLine) -> ReadError:
    message = _("There are more than %s files. Keep to the flow and the files that it includes.")
    return refusal("too_large", place, message % f"{MAX_FILES:,}")

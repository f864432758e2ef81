"""How much the reader takes. The limit on nesting is in ``storable``, since forms share it."""

from ..i18n import gettext as _
from .report import Place, ReadError, refusal

MAX_BYTES = 10_000_000
MAX_NODES = 10_000
MAX_VALUES = 1_000_000
MAX_FILES = 20_000


def too_large(place: Place) -> ReadError:
    message = _(
        "The flow is larger than %d MB, counting its files unpacked and every include and alias "
        "in full. Split it into smaller flows."
    )
    return refusal("too_large", place, message % (MAX_BYTES // 10**6))


def too_many_nodes(place: Place) -> ReadError:
    message = _("The flow has more than %s nodes. Split it into smaller flows.")
    return refusal("too_large", place, message % f"{MAX_NODES:,}")


def too_many_values(place: Place) -> ReadError:
    message = _(
        "The flow has more than %s keys and values, counting every include and alias in full. "
        "Split it into smaller flows."
    )
    return refusal("too_large", place, message % f"{MAX_VALUES:,}")


def too_many_files(place: Place) -> ReadError:
    message = _("There are more than %s files. Keep to the flow and the files that it includes.")
    return refusal("too_large", place, message % f"{MAX_FILES:,}")

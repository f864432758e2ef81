"""Why an edit on the map cannot be made."""

from ..changes.merge import Conflict
from ..changes.snapshot import Content, Snapshot
from ..format.parts import NodeKey
from ..format.storable import name_fault, value_fault
from ..i18n import gettext as _
from ..problems import FlowError


class DesignError(FlowError):
    """``field`` names the part of the request that is at fault, if one is."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class Overlap(FlowError):
    """Someone else changed the same words. ``token`` stands for what they wrote."""

    def __init__(self, conflicts: list[Conflict], token: str) -> None:
        super().__init__(_("Someone else has changed the same words since you opened them."))
        self.conflicts, self.token = conflicts, token


def existing(snapshot: Snapshot, key: NodeKey) -> Content:
    if key not in snapshot.nodes:
        raise node_is_gone(str(key))
    return snapshot.nodes[key]


def node_is_gone(name: str) -> DesignError:
    return DesignError(_("There is no longer a node '%s'. Someone renamed or deleted it.") % name)


def storable_name(name: str, field: str) -> str:
    if fault := name_fault(name):
        raise DesignError(fault, field)
    return name


def storable_text(text: str, field: str) -> str:
    if fault := value_fault(text):
        raise DesignError(fault, field)
    return text

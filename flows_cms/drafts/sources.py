"""Finding what a number, a label or a place in the history stands for."""

import re

from django.utils.translation import gettext as _

from ..core.problems import FlowError
from ..models import Flow, KeptChange, KeptDraft, Version
from .history import changes_of

KEPT, CHANGE = "kept", "change"

Source = Version | KeptDraft | KeptChange


def find_version(flow: Flow, at: str | int) -> Version:
    """The version with this number, or the one that this label points at."""
    at = str(at)
    numbered = re.fullmatch(r"[0-9]{1,9}", at)
    if numbered and (version := flow.versions.filter(number=at).first()):
        return version
    if at.isprintable() and (version := flow.versions.filter(labels__name=at).first()):
        return version
    if numbered:
        message = _("The flow '%(flow)s' has no version %(at)s.")
    else:
        message = _("The flow '%(flow)s' is not live on '%(at)s'.")
    raise FlowError(message % {"flow": flow, "at": at})


def find_source(flow: Flow, at: str | int) -> Source:
    """A version, a kept draft as ``kept:ID``, or one part before a change as ``change:ID``."""
    match = re.fullmatch(rf"({KEPT}|{CHANGE}):([0-9]{{1,18}})", str(at))
    if match is None:
        return find_version(flow, at)
    rows = flow.kept_drafts.all() if match[1] == KEPT else changes_of(flow).exclude(old="")
    if found := rows.filter(pk=match[2]).first():
        return found
    raise FlowError(_("The history of '%s' has no such entry.") % flow)

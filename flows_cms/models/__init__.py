from .bots import ApiKey, Bot, Report, load_bots
from .fields import PRODUCTION
from .flow import Flow
from .kept import KeptDraft
from .releases import Label, LabelMove, Version
from .rows import Action, Case, Function, Message, Node, Subflow

__all__ = [
    "PRODUCTION",
    "Action",
    "ApiKey",
    "Bot",
    "Case",
    "Flow",
    "Function",
    "KeptDraft",
    "Label",
    "LabelMove",
    "Message",
    "Node",
    "Report",
    "Subflow",
    "Version",
    "load_bots",
]

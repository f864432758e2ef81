from .accepted import AcceptedWarning
from .bases import FileBase
from .bots import ApiKey, Bot, ReplacedReport, Report, load_bots
from .calls import Call, CallDay
from .deliveries import Delivery
from .fields import PRODUCTION
from .flow import Flow
from .kept import KeptChange, KeptDraft
from .releases import Label, LabelMove, Version
from .rows import Action, Case, Function, Message, Node, Subflow
from .scenarios import StoredAnswer, StoredResult, StoredScenario

__all__ = [
    "PRODUCTION",
    "AcceptedWarning",
    "Action",
    "ApiKey",
    "Bot",
    "Call",
    "CallDay",
    "Case",
    "Delivery",
    "FileBase",
    "Flow",
    "Function",
    "KeptChange",
    "KeptDraft",
    "Label",
    "LabelMove",
    "Message",
    "Node",
    "ReplacedReport",
    "Report",
    "StoredAnswer",
    "StoredResult",
    "StoredScenario",
    "Subflow",
    "Version",
    "load_bots",
]

from .accepted import AcceptedWarning
from .bases import FileBase
from .bots import ApiKey, Bot, ReplacedReport, Report, load_bots
from .calls import Call, CallDay
from .deliveries import Delivery
from .derived import DraftSummary, DraftWords, LabelCheck
from .fields import PRODUCTION
from .flow import Flow
from .kept import KeptChange, KeptDraft
from .releases import Label, LabelMove, Version
from .requests import Approval, ReleaseRequest
from .rows import Action, Case, Function, Message, Node, Subflow
from .scenarios import ScenarioEdit, StoredAnswer, StoredResult, StoredScenario
from .values import BotValues, KeptCell, SiteRole, ValueEdit, values_of

__all__ = [
    "PRODUCTION",
    "AcceptedWarning",
    "Action",
    "ApiKey",
    "Approval",
    "Bot",
    "BotValues",
    "Call",
    "CallDay",
    "Case",
    "Delivery",
    "DraftSummary",
    "DraftWords",
    "FileBase",
    "Flow",
    "Function",
    "KeptCell",
    "KeptChange",
    "KeptDraft",
    "Label",
    "LabelCheck",
    "LabelMove",
    "Message",
    "Node",
    "ReleaseRequest",
    "ReplacedReport",
    "Report",
    "ScenarioEdit",
    "SiteRole",
    "StoredAnswer",
    "StoredResult",
    "StoredScenario",
    "Subflow",
    "ValueEdit",
    "Version",
    "load_bots",
    "values_of",
]

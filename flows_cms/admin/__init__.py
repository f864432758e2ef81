from .bots import BotAdmin
from .flows import FlowAdmin
from .keys import ApiKeyAdmin
from .nodes import NodeAdmin, SubflowAdmin

__all__ = ["ApiKeyAdmin", "BotAdmin", "FlowAdmin", "NodeAdmin", "SubflowAdmin"]

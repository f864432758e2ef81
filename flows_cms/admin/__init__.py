from .bots import BotAdmin
from .deliveries import DeliveryAdmin
from .flows import FlowAdmin
from .keys import ApiKeyAdmin
from .nodes import NodeAdmin, SubflowAdmin
from .requests import RequestAdmin
from .values import ValuesAdmin

__all__ = [
    "ApiKeyAdmin",
    "BotAdmin",
    "DeliveryAdmin",
    "FlowAdmin",
    "NodeAdmin",
    "RequestAdmin",
    "SubflowAdmin",
    "ValuesAdmin",
]

"""For bots: record a call, and never leave its caller in silence. Only this package needs Pipecat.

Pipecat has no event for most of what goes wrong in a flow, so ``probes`` adds a few to the nodes.
``watcher`` and ``actions`` follow one call through them, and ``log`` keeps its record. ``line``
knows when nothing more is on its way to the caller, and ``rescue`` then speaks up.
"""

from .rescue import OnTrouble
from .watcher import watch

__all__ = ["OnTrouble", "watch"]

"""Each process remembers its last check of a flow, so that the next one redoes less."""

from collections.abc import Iterable

from django.utils.translation import get_language

from ..caching import BoundedCache
from ..core.format.editions import Edition
from ..core.graph.links import FlowGraph
from ..core.manifest import Manifest
from ..core.validation import Findings
from ..core.validation.memory import CheckMemory
from ..core.validation.variants import check_edition
from ..models.serializer import Draft

MEMORY_PER_CHARACTER = 20
"""About how many bytes a parsed and checked flow holds for each character of its document."""

_memories: BoundedCache[CheckMemory] = BoundedCache(64_000_000)


def check_flow(
    flow_id: int | None, edition: Edition, manifest: Manifest | None, samples: Iterable[str] = ()
) -> Findings:
    """``check_edition`` for a draft, a version or a plan of this flow."""
    memory = _memory(flow_id, edition.size(), filled=bool(edition.used))
    return check_edition(edition, manifest, samples=samples, memory=memory)


def graph_of(flow_id: int | None, draft: Draft) -> FlowGraph:
    """The draft as it is written. Its nodes are shared, so nothing may change them."""
    body = draft.served.body
    return _memory(flow_id, len(body), filled=False).reader.read(body.encode())


def _memory(flow_id: int | None, characters: int, *, filled: bool) -> CheckMemory:
    """It compares content, so it is never out of date. The id only says where to look."""
    key = flow_id, filled, get_language()
    size = MEMORY_PER_CHARACTER * characters
    return _memories.put(key, _memories.get(key) or CheckMemory(), size)

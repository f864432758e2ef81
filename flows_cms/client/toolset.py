"""Whether this process can run a flow, going by the manifest that it reported."""

from functools import lru_cache
from hashlib import sha256

from pydantic import ValidationError

from ..core.format.parts import FlowDraft
from ..core.manifest import Manifest
from ..core.validation import all_problems

# Only what this code lacks. Any other error is the CMS's to judge: a rollback may go past it.
_LACKS = {
    "missing_tool",
    "ambiguous_tool",
    "invalid_tool",
    "missing_handler",
    "ambiguous_handler",
    "unknown_action_type",
    "unsupported_by_bot",
}


class Toolset:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        offered = sorted(manifest.handlers), sorted(manifest.action_types), manifest.pipecat_version
        self.fingerprint = sha256(ascii(offered).encode()).hexdigest()
        """The same in every process that offers these names."""

        self.lack = lru_cache(maxsize=256)(self._lack)

    def _lack(self, text: str) -> str | None:
        """The first reason why the flow cannot run here, if there is one."""
        try:
            flow = FlowDraft.model_validate_json(text)
        except ValidationError:
            return None  # A format newer than this package, which only Pipecat can judge.
        problems = all_problems(flow, self._manifest)
        lacks = (p.message for p in problems if p.code in _LACKS and p.severity == "error")
        return next(lacks, None)

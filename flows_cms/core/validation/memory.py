"""Checking a flow again after an edit, with exactly the result of checking it from nothing."""

from collections.abc import Iterable
from typing import NamedTuple

from ..graph.links import FlowGraph
from ..graph.rereading import GraphReader
from ..manifest import Manifest
from . import stage_problems
from .findings import Findings
from .preflight import Preflight, preflight
from .preflight.survey import FlowSurvey


class _Check(NamedTuple):
    graph: FlowGraph
    manifest_json: str | None
    samples: list[str]
    state_names: set[str]
    preflight: Preflight
    findings: Findings


class CheckMemory:
    """The last check of one flow, in one language. Threads may share it."""

    def __init__(self) -> None:
        self.reader = GraphReader()
        self._last: _Check | None = None

    def check(self, body: bytes, manifest: Manifest | None, samples: Iterable[str]) -> Findings:
        """What ``check`` finds in the flow that has this JSON."""
        graph, samples = self.reader.read(body), list(samples)
        # As text, since messages follow the order of a manifest's keys, which == ignores.
        manifest_json = manifest.model_dump_json() if manifest else None
        last = self._last
        if last and last.manifest_json != manifest_json:
            last = None
        if last and last.graph is graph and last.samples == samples:
            return last.findings

        survey = FlowSurvey(graph, manifest, samples)
        if last and last.state_names == survey.state_names:
            same = {key for key, node in graph.nodes.items() if last.graph.nodes.get(key) is node}
            found = preflight(survey, manifest, last.preflight, same)
        else:
            found = preflight(survey, manifest)
        findings = Findings.of(stage_problems(graph.flow, manifest) + found.problems)
        self._last = _Check(graph, manifest_json, samples, survey.state_names, found, findings)
        return findings

"""Checking a flow again after an edit, with exactly the result of checking it from nothing."""

from collections.abc import Hashable, Iterable
from hashlib import sha256
from typing import NamedTuple

from ..graph.rereading import GraphReader
from ..manifest import Manifest
from . import stage_problems
from .findings import Findings
from .preflight import Preflight, preflight
from .preflight.survey import FlowSurvey

FINDINGS_KEPT = 4
"""So that a draft, its live version and a previewed change do not push each other out."""


class _Check(NamedTuple):
    survey: FlowSurvey
    bot: Hashable
    preflight: Preflight


class CheckMemory:
    """The last checks of one flow, in one language. Threads may share it."""

    def __init__(self) -> None:
        self.reader = GraphReader()
        self._last: _Check | None = None
        self._findings: dict[Hashable, Findings] = {}

    def check(self, body: bytes, manifest: Manifest | None, samples: Iterable[str]) -> Findings:
        """What ``check`` finds in the flow that has this JSON."""
        # As text, since messages follow the order of a manifest's keys, which == ignores.
        bot = sha256(manifest.model_dump_json().encode()).digest() if manifest else None
        samples = tuple(samples)
        subject, kept = (sha256(body).digest(), bot, samples), dict(self._findings)
        found = kept.pop(subject, None) or self._check(body, manifest, bot, samples)
        self._findings = dict([*kept.items(), (subject, found)][-FINDINGS_KEPT:])
        return found

    def _check(
        self, body: bytes, manifest: Manifest | None, bot: Hashable, samples: Iterable[str]
    ) -> Findings:
        graph, last = self.reader.read(body), self._last
        survey = FlowSurvey(graph, manifest, samples, last.survey if last else None)
        if last and last.bot == bot and last.survey.state_names == survey.state_names:
            found = preflight(survey, manifest, last.preflight)
        else:
            found = preflight(survey, manifest)
        self._last = _Check(survey, bot, found)
        return Findings.of(stage_problems(graph.flow, manifest) + found.problems)

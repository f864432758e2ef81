"""Checks that parsed data is a flow: its keys and types, its names, and stage one."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from ..config import FlowConfig
from ..format.parts import Branch, FlowDraft
from ..format.storable import MAX_NAME_LENGTH, name_fault
from ..i18n import gettext as _
from ..manifest import Manifest
from ..problems import FlowProblem, Path
from ..validation.references import reference_problems
from ..validation.structure import structure_problems
from .kinds import check_kind
from .limits import MAX_NODES, too_many_nodes
from .messages import MAX_PROBLEMS, ProblemLog, ReadError, placed
from .shapes import draft_of
from .tree import UNREAD, SourceMap


class FlawedFlowError(ReadError):
    """A file is refused, but enough of it was read to compare it with a bot.

    ``name`` is what the flow would have been called.
    """

    def __init__(self, problems: list[FlowProblem], name: str, flow: "CheckedFlow") -> None:
        super().__init__(problems)
        self.name, self._flow = name, flow

    def problems_with(self, manifest: Manifest | None) -> list[FlowProblem]:
        """The problems, and after them stage two's, so that one run shows all there is to mend."""
        if manifest is None:
            return self.problems
        flow = self._flow
        found = (p for p in reference_problems(flow.config, manifest) if not flow.is_echo(p))
        return self.problems + [
            replace(problem, message=placed(flow.source.line_of(problem.path), problem.message))
            for problem in islice(found, MAX_PROBLEMS)
        ]


class CheckedFlow:
    """A flow in which each value of the wrong type has been reported and replaced by a blank."""

    def __init__(self, draft: FlowDraft, blanked: Collection[Path], source: SourceMap) -> None:
        self.config = FlowConfig.model_construct(draft.model_fields_set, **dict(draft))
        self.source = source
        self._items = {_item(path) for path in blanked}
        self._holders = {path[:length] for path in blanked for length in range(len(path))}

    def is_echo(self, problem: FlowProblem) -> bool:
        """Whether the problem is with a blank or with what holds one, and so not the writer's."""
        path = problem.path
        inside = any(path[: length + 1] in self._items for length in range(len(path)))
        return inside or (path in self._holders and problem.code != "invalid_name")


def checked(source: SourceMap, log: ProblemLog, *, half_built: bool) -> CheckedFlow:
    """The flow. It is sound only if ``log`` is still empty afterwards."""
    if source.data is UNREAD:
        raise ReadError([])
    check_kind(source)
    draft, blanked = draft_of(source, log)
    # The tree counts nodes as they are written, which leaves out those of an aliased subflow.
    if sum(1 for _node in draft.all_nodes()) > MAX_NODES:
        raise too_many_nodes(source.line_of(("nodes",)))

    flow = CheckedFlow(draft, blanked, source)
    for problem in () if half_built else [*name_problems(draft), *structure_problems(draft)]:
        if not flow.is_echo(problem):
            log.add_problem(source.line_of(problem.path), problem)
    return flow


def _item(path: Path) -> Path:
    """The path of the function, action or message that ``path`` leads into, or else itself."""
    for length, step in enumerate(path, 1):
        if isinstance(step, int):
            return path[:length]
    return path


def name_problems(flow: FlowDraft) -> Iterator[FlowProblem]:
    for path, name in _names(flow):
        if fault := name_fault(name):
            message = _("'%(name)s' cannot be used. %(fault)s") % {"name": name, "fault": fault}
            yield FlowProblem("invalid_name", message, path=path)
    for key, node in flow.all_nodes():
        for index, task_message in enumerate(node.task_messages):
            if len(task_message.role) > MAX_NAME_LENGTH:
                message = _("A role can have at most %d characters. Use one such as 'developer'.")
                path = ("task_messages", index, "role")
                yield key.problem("invalid_name", message % MAX_NAME_LENGTH, *path)


def _names(flow: FlowDraft) -> Iterator[tuple[Path, str]]:
    for name in flow.flows:
        yield ("flows", name), name
    for key, node in flow.all_nodes():
        yield key.path, key.name
        for path, action in node.actions():
            yield (*key.path, *path, "type"), action.type
            if action.handler is not None:
                yield (*key.path, *path, "handler"), action.handler
    for offer in flow.offers():
        yield (*offer.path, "name"), offer.function.name
        if isinstance(branch := offer.function.transition_to, Branch):
            yield (*offer.path, "transition_to", "field"), branch.field
            if branch.default == "":
                yield (*offer.path, "transition_to", "default"), branch.default

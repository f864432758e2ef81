"""Checks that parsed data is a flow: its keys and types, its names, and stage one."""

from collections.abc import Iterator

from ..config import FlowConfig
from ..format.parts import Branch, FlowDraft
from ..format.storable import MAX_NAME_LENGTH, name_fault
from ..i18n import gettext as _
from ..problems import FlowProblem, Path
from ..validation.structure import structure_problems
from .kinds import check_kind
from .limits import MAX_NODES, too_many_nodes
from .messages import ProblemLog, ReadError
from .shapes import draft_of
from .tree import UNREAD, SourceMap


def checked(source: SourceMap, log: ProblemLog) -> FlowConfig:
    """The flow. It is sound only if ``log`` is still empty afterwards."""
    if source.data is UNREAD:
        raise ReadError([])
    check_kind(source)
    draft, blanked = draft_of(source, log)
    # The tree counts nodes as they are written, which leaves out those of an aliased subflow.
    if sum(1 for _node in draft.all_nodes()) > MAX_NODES:
        raise too_many_nodes(source.line_of(("nodes",)))

    # A value of the wrong type has been reported and replaced by a blank. Any problem with that
    # blank, or with what holds it, would only be a false echo.
    items = {_item(path) for path in blanked}
    holders = {path[:length] for path in blanked for length in range(len(path))}
    for problem in [*_name_problems(draft), *structure_problems(draft)]:
        path = problem.path
        inside = any(path[: length + 1] in items for length in range(len(path)))
        if not inside and (path not in holders or problem.code == "invalid_name"):
            log.add_problem(source.line_of(path), problem)
    return FlowConfig.model_construct(draft.model_fields_set, **dict(draft))


def _item(path: Path) -> Path:
    """The path of the function, action or message that ``path`` leads into, or else itself."""
    for length, step in enumerate(path, 1):
        if isinstance(step, int):
            return path[:length]
    return path


def _name_problems(flow: FlowDraft) -> Iterator[FlowProblem]:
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

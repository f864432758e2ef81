"""``clean()`` reads only part of a flow, and refuses exactly what it would on reading it all."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.core.validation import stage_problems
from flows_cms.models.serializer import (
    ActionRow,
    CaseRow,
    Draft,
    DraftRows,
    FunctionRow,
    NodeRow,
    SubflowRow,
)
from flows_cms.models.validation import _identity, affected_parts

from .core.sketches import bot, sets

one_of = st.sampled_from
NODES = [1, 2, 3, 4]
TARGETS = one_of([None, *NODES])
FIELDS = {
    "nodes": {
        "subflow_id": one_of([None, None, 1]),
        "name": one_of(["a", "b", "c", "d", "e", "f", "return", "a.b"]),
        "is_initial": st.booleans(),
        "runs_id": one_of([None, None, 1]),
        "return_to_id": one_of([None, None, 1, 2]),
    },
    "functions": {
        "node_id": TARGETS,
        "name": one_of(["known", "unknown", "other"]),
        "transition_only": st.booleans(),
        "branch_field": one_of(["", "status"]),
        "target_id": TARGETS,
        "returns": st.booleans(),
    },
    "cases": {"function_id": one_of(NODES), "value": one_of(["x", "y"]), "target_id": TARGETS},
    "actions": {"node_id": one_of(NODES), "handler": one_of(["", "known", "unknown"])},
}
BLANK = {
    "nodes": NodeRow(0, 0, None, "", False, None, "", True, None, None, "", ""),
    "functions": FunctionRow(0, 0, None, "", False, "", "", None, False, ""),
    "cases": CaseRow(0, 0, 0, "", None),
    "actions": ActionRow(0, 0, 0, "pre_actions", "function", "", ""),
}


def new_row(draw, table, number):
    return BLANK[table]._replace(id=number, **draw(st.fixed_dictionaries(FIELDS[table])))


def edited(draw, rows):
    table = draw(one_of(list(FIELDS)))
    listed = list(getattr(rows, table))
    row = listed.pop(draw(st.integers(0, len(listed) - 1)))
    name = draw(one_of(list(FIELDS[table])))
    changed = row._replace(**{name: draw(FIELDS[table][name])})
    listed += draw(one_of([[changed], [changed], [], [row, new_row(draw, table, 5)]]))
    return replace(rows, **{table: listed})


def new_problems(*states):
    def problems(rows):
        draft = Draft(rows)
        found = draft.problems + stage_problems(draft.flow, bot(known=sets()))
        return [(_identity(draft, problem), problem) for problem in found]

    before, after = map(problems, states)
    return [problem for identity, problem in after if identity not in dict(before)]


@settings(max_examples=150)
@given(st.data())
def test_the_affected_parts_have_every_new_problem(data):
    tables = {table: [new_row(data.draw, table, n) for n in NODES] for table in FIELDS}
    # The database keeps stored names apart.
    tables["nodes"] = [row._replace(name="abcd"[row.id - 1]) for row in tables["nodes"]]
    before = DraftRows(subflows=[SubflowRow(0, 1, "sub")], **tables)
    for _edit in range(5):
        after = edited(data.draw, before)
        assert new_problems(*affected_parts(before, after)) == new_problems(before, after)


def test_a_rename_leaves_out_the_contents_of_other_nodes():
    nodes = [BLANK["nodes"]._replace(id=n, name=str(n)) for n in NODES]
    actions = [BLANK["actions"]._replace(id=n, node_id=n) for n in NODES]
    before = DraftRows(nodes=nodes, actions=actions)
    after = replace(before, nodes=[nodes[0]._replace(name="new"), *nodes[1:]])
    assert [each.actions for each in affected_parts(before, after)] == [actions[:1]] * 2

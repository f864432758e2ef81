import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from flows_cms.core import FlowError
from flows_cms.core.changes.search import Search
from flows_cms.drafts.exporting import export
from flows_cms.drafts.finding import find
from flows_cms.editing import preview_replace, replace, together, undo
from flows_cms.models import Flow, KeptChange, Node

from ..drafts import WRITER, reword, saying, store


@pytest.fixture(autouse=True)
def flows(flow):
    store(saying("Ask the caller."), "another")
    store(saying("Nothing to find."), "unrelated")


def texts():
    return {flow.slug: export(flow) for flow in Flow.objects.all()}


def replace_all(text, replacement):
    return replace(WRITER, Flow.objects.all(), Search(text), replacement, previewed=None).step


def test_finding_lists_texts_by_flow():
    found = find(Flow.objects.all(), Search("caller"))
    assert [each.flow.slug for each in found] == ["another", *["orders"] * 6]


def test_finding_reads_on_past_the_first_batch(monkeypatch):
    monkeypatch.setattr("flows_cms.drafts.finding.FIRST_BATCH", 1)
    assert len({each.flow for each in find(Flow.objects.all(), Search("t"))}) == 3


def test_a_replacement_that_would_swell_a_flow_past_the_limit_is_refused():
    store(saying("x " * 3000), "another")
    with pytest.raises(FlowError, match="10 MB"):
        replace_all("x" + " " * 4999, "y" * 5000)


def test_a_replacement_across_flows_is_undone_in_one_step():
    before = texts()
    step = replace_all("caller", "guest")
    assert texts() == {slug: text.replace("caller", "guest") for slug, text in before.items()}
    assert [undo(WRITER, step) for _twice in range(2)] == [True, False]
    assert texts() == before


def test_an_undo_leaves_later_edits_to_other_nodes(flow):
    step = replace_all("Greet the", "Welcome the")
    reword(flow, "Newer words")
    undo(WRITER, step)
    assert "Greet the" in export(flow)
    assert "Newer words" in export(flow)


def test_nothing_is_replaced_if_the_hits_changed_since_the_preview(flow):
    flows, search = Flow.objects.all(), Search("caller")
    token = preview_replace(WRITER, flows, search, "guest").token
    reword(flow, "Thank the caller twice.")
    with pytest.raises(FlowError, match="changed since"):
        replace(WRITER, flows, search, "guest", previewed=token)
    assert "guest" not in str(texts())


def test_nothing_is_undone_if_one_flow_was_edited_since(flow):
    step = replace_all("caller", "guest")
    reword(flow, "Newer words")
    before = texts()
    with pytest.raises(FlowError, match="'orders' has been edited"):
        undo(WRITER, step)
    assert texts() == before


@pytest.mark.parametrize(
    ("replacement", "message"), [("", "description"), ("\0", "NUL"), ("\ud800", "half")]
)
def test_a_replacement_that_would_break_one_flow_changes_none(replacement, message):
    store(saying("The caller agrees."), "another")
    before = texts()
    with pytest.raises(FlowError, match=message):
        replace_all("The caller agrees.", replacement)
    assert texts() == before


def just_before_the_lock(monkeypatch, meddle):
    locked = together.locked

    def late(**lookups):
        monkeypatch.undo()
        meddle()
        return locked(**lookups)

    monkeypatch.setattr(together, "locked", late)


def test_an_edit_that_slips_in_before_the_lock_is_kept(flow, monkeypatch):
    ask = Node.objects.filter(name="greet")
    just_before_the_lock(monkeypatch, lambda: ask.update(notes="Slipped in"))
    step = replace_all("Greet the", "Welcome the")
    assert "Slipped in" in KeptChange.objects.get(kept__step=step).old
    just_before_the_lock(monkeypatch, lambda: reword(flow, "Newer words"))
    assert undo(WRITER, step)
    assert all(words in export(flow) for words in ("Greet the", "Slipped in", "Newer words"))


@pytest.mark.parametrize("meddle", [lambda f: reword(f, "Thank a caller."), lambda f: f.delete()])
def test_hits_that_change_just_before_the_lock_stop_it_all(flow, monkeypatch, meddle):
    just_before_the_lock(monkeypatch, lambda: meddle(flow))
    with pytest.raises(FlowError, match="changed since"):
        replace_all("caller", "guest")
    assert "guest" not in str(texts())


def test_every_kind_of_text_is_written_under_the_writers_name(flow):
    Node.objects.update(edited_by="dana")
    before = export(flow, format="json")
    step = replace_all("e", "\N{EURO SIGN}")
    assert not list(find(Flow.objects.all(), Search("e")))
    assert set(flow.nodes.values_list("edited_by", flat=True)) >= {"wes"}
    kept = KeptChange.objects.filter(kept__step=step).exclude(key="")
    assert {(row.written_by, bool(row.written_at)) for row in kept} == {("dana", True)}
    undo(WRITER, step)
    assert export(flow, format="json") == before


def test_more_flows_take_no_more_queries():
    def queries(count):
        for n in range(count):
            store(saying(f"Word{count}."), f"flow{n}")
        with CaptureQueriesContext(connection) as made:
            undo(WRITER, replace_all(f"Word{count}", "Other"))
        return len(made)

    assert queries(1) == queries(8)

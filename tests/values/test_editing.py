"""The operations on values."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Barrier, BrokenBarrierError

import pytest
from django.db import connection

from flows_cms import editing
from flows_cms.access import Actor, NotAllowed, NotFound
from flows_cms.core import FlowError
from flows_cms.core.changes.values import Cell, CellChange
from flows_cms.models import SiteRole, ValueEdit, values_of
from flows_cms.operations import seal
from flows_cms.publishing import preview_release, publish
from flows_cms.values import naming, plans
from flows_cms.values.outdated import Outdated
from flows_cms.values.restoring import take_back
from flows_cms.values.saving import CellsClash, save_cells

from ..drafts import DESIGNER, PUBLISHER, WRITER, exported, saying, store
from .conftest import CLINICS, said

HOURS, YORK = Cell("default", "hours"), Cell("override", "hours", "york")


def save(cell, old, new, actor=WRITER):
    return save_cells(actor, "shop", [CellChange(cell, old, new)])


def test_two_edits_merge_unless_they_change_the_same_words(booking):
    save(HOURS, "9 to 5", "10 to 5")
    save(HOURS, "9 to 5", "9 to 6")
    assert values_of("shop").defaults["hours"] == "10 to 6"
    with pytest.raises(CellsClash) as clash:
        save(HOURS, "9 to 5", "11 to 5")
    assert clash.value.theirs == {HOURS: "10 to 6"}
    assert not save(HOURS, "9 to 5", "10 to 6").changes


def test_text_for_a_deleted_variant_is_refused_and_not_dropped(booking):
    naming.delete_cell(DESIGNER, "shop", Cell("aliases", "", "leeds"), previewed=None)
    with pytest.raises(FlowError, match="renamed or deleted"):
        save(Cell("override", "hours", "leeds"), None, "never")


def test_an_override_is_outdated_until_it_is_rewritten_confirmed_or_the_default_returns(booking):
    for settle in (
        lambda now: save(HOURS, now, "9 to 5"),
        lambda now: save_cells(WRITER, "shop", [], confirmed={YORK: seal(now)}),
        lambda now: save(YORK, "8 to 4", "8 to 3"),
    ):
        was = values_of("shop").defaults["hours"]
        save(HOURS, was, f"{was}!")
        assert Outdated.of("shop") == {YORK: was}
        settle(f"{was}!")
        assert not Outdated.of("shop")


def test_a_writer_cannot_reach_an_actions_keys_through_a_value(booking):
    store(saying("Hi", pre_actions=[{"type": "notify_staff", "to": "{{ legal }}"}]), "transfer")
    with pytest.raises(NotAllowed):
        save(Cell("override", "clinic", "york"), "Smiles York", "Elsewhere")
    with pytest.raises(NotAllowed):
        save(Cell("aliases", "", "york"), "", "ls2")


def test_a_rename_is_carried_to_drafts_values_live_wording_and_restores(booking, billing, fetch):
    publish(billing)
    naming.rename_value(DESIGNER, "shop", "clinic", "site")
    assert said(exported(billing)) == "Pay {{ site }}."
    assert values_of("shop").defaults["legal"] == "{{ site }} is insured."
    publish(billing, values_only=True)
    assert said(fetch("?variant=york", "billing").json()) == "Pay Smiles York."
    for earlier in (1, f"kept:{billing.kept_drafts.get().pk}"):
        assert not editing.restore(DESIGNER, billing.pk, earlier, previewed=None)


def test_a_new_name_cannot_take_over_a_call_time_key(booking):
    store(saying("{{ shop_name }}"), "other")
    with pytest.raises(FlowError, match="already in use"):
        naming.rename_value(DESIGNER, "shop", "clinic", "shop_name")


@pytest.mark.parametrize(("name", "user"), [("hours", "booking"), ("clinic", "legal")])
def test_a_value_in_use_is_not_deleted(booking, name, user):
    with pytest.raises(FlowError, match=f"use it: '{user}'"):
        naming.delete_cell(DESIGNER, "shop", Cell("default", name), previewed=None)


def test_a_deletion_can_be_taken_back(booking):
    naming.delete_cell(DESIGNER, "shop", Cell("default", "voice"), previewed=None)
    assert take_back(DESIGNER, "shop", ValueEdit.objects.first().pk, previewed=None)
    assert values_of("shop").digest == CLINICS.digest


def test_a_release_knows_who_changed_each_value_under_any_name(booking):
    publish(booking)
    save(YORK, "8 to 4", "8 to 3")
    naming.rename_value(DESIGNER, "shop", "hours", "times")
    changes = preview_release(PUBLISHER, booking.pk, "production").value_changes
    assert changes.authors == {
        YORK._replace(name="times"): ["wes"],
        Cell("default", "times"): ["dana"],
    }
    assert (changes.renames, changes.variants) == ({"hours": "times"}, ["york"])


def test_whoever_edited_a_variant_is_still_its_author_after_a_rename(booking):
    publish(booking)
    save(Cell("override", "voice", "york"), None, "cy")
    naming.rename_variant(DESIGNER, "shop", "york", "yk")
    authors = preview_release(PUBLISHER, booking.pk, "production").value_changes.authors
    assert authors[Cell("override", "voice", "yk")] == ["wes"]


@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one writer at a time")
def test_two_first_writes_at_once_are_both_kept(transactional_db, monkeypatch):
    both_have_read = Barrier(2)

    def read_and_linger(bot):
        values = values_of(bot)
        with suppress(BrokenBarrierError):
            both_have_read.wait(0.5)
        return values

    def add(name):
        with closing(connection):
            naming.make_value(DESIGNER, "shop", name, "Text")

    monkeypatch.setattr(plans, "values_of", read_and_linger)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(add, "ab"))
    assert set(values_of("shop").defaults) == {"a", "b"}


def test_a_manager_has_only_their_cells_whatever_is_renamed(booking):
    role = SiteRole.objects.create(bot="shop", variant="york", names="hours")
    manager = Actor("mo", sites=frozenset([role.key]))
    for cell in (HOURS, YORK._replace(name="clinic"), YORK._replace(variant="leeds")):
        with pytest.raises(NotFound):
            save(cell, None, "Mine", manager)
    with pytest.raises(FlowError, match="cannot be used here"):
        save(YORK, "8 to 4", "{{ voice }}", manager)
    naming.rename_value(DESIGNER, "shop", "hours", "times")
    naming.rename_variant(DESIGNER, "shop", "york", "yk")
    save(Cell("override", "times", "yk"), "8 to 4", "Closed", manager)
    assert values_of("shop").filled("york")["times"] == "Closed"
    naming.delete_cell(DESIGNER, "shop", Cell("aliases", "", "yk"), previewed=None)
    assert not SiteRole.objects.exists()

"""Publishing values, and several flows together."""

import pytest
from django.core.management import CommandError, call_command

from flows_cms.core.changes.values import Cell, with_cells
from flows_cms.core.problems import ProblemsError
from flows_cms.models import Label, Version
from flows_cms.operations import ChangedSincePreview
from flows_cms.publishing import gates, preview_group, preview_release, publish, release_group

from ..drafts import PUBLISHER, saying, store
from .conftest import CLINICS, put, said

HOURS = with_cells(CLINICS, {Cell("default", "hours"): "all day"})


def live():
    return dict(Label.objects.values_list("flow__slug", "version__number"))


def test_a_value_reaches_calls_when_published_and_rolls_back_with_the_flow(booking, fetch):
    first = publish(booking).version
    assert said(first.document()) == "{{ legal }} Open {{ hours }}."
    put(HOURS)
    assert said(fetch().json()).endswith("9 to 5.")
    publish(booking)
    assert said(fetch().json()).endswith("all day.")
    publish(booking, at=1)
    assert said(fetch("?variant=leeds").json()).endswith("9 to 5.")


def test_the_values_go_live_without_the_draft_whose_authors_are_remembered(booking, fetch):
    publish(booking)
    store(saying("Half written"), "booking")
    put(HOURS)
    call_command("flows_publish", "booking", "--values-only")
    assert said(fetch().json()) == "Bright Smiles is insured. Open all day."
    assert not publish(booking, values_only=True).moved
    assert [*preview_release(PUBLISHER, booking.pk, "production").authors.values()] == [["dana"]]


def test_the_live_wording_cannot_lose_a_value(booking):
    publish(booking)
    put(with_cells(CLINICS, {Cell("default", "hours"): None}))
    with pytest.raises(ProblemsError, match="'hours', which has been deleted"):
        publish(booking, values_only=True)


def test_a_variant_with_an_error_stops_the_publish(booking):
    put(with_cells(CLINICS, {Cell("override", "clinic", "york"): "{{ nobody }}"}))
    with pytest.raises(ProblemsError, match="Variant 'york': "):
        publish(booking)


def test_an_error_that_only_the_defaults_have_says_so(booking):
    put(with_cells(CLINICS, {Cell("default", "clinic"): "{{ nobody }}"}))
    with pytest.raises(ProblemsError, match=r"With the default values: .*nobody"):
        publish(booking)


def test_going_back_to_before_a_variant_warns_of_its_calls(booking):
    publish(booking)
    put(with_cells(CLINICS, {Cell("aliases", "", "hull"): ""}))
    publish(booking)
    assert "'hull'" in publish(booking, at=1).warnings[0].message


def test_flows_go_together_or_not_at_all(booking, billing):
    call_command("flows_publish", "--all", "--bot", "shop")
    store(saying("New."), "billing"), store(saying("{{ nobody }}"), "booking")
    with pytest.raises(CommandError, match="booking: error"):
        call_command("flows_publish", "billing", "booking")
    assert Version.objects.count() == 2
    store(saying("New."), "booking")
    call_command("flows_publish", "billing", "booking")
    assert live() == {"billing": 2, "booking": 2}
    call_command("flows_publish", "billing", "booking", "--rollback")
    assert live() == {"billing": 1, "booking": 1}
    call_command("flows_publish", "billing:2", "booking:1")
    assert live() == {"billing": 2, "booking": 1}


def test_a_repeated_rollback_does_not_bring_the_bad_version_back(billing):
    publish(billing)
    store(saying("Bad."), "billing")
    publish(billing)
    call_command("flows_publish", "billing", "--rollback")
    with pytest.raises(CommandError, match="already gone back from version 2"):
        call_command("flows_publish", "billing", "--rollback")
    assert live() == {"billing": 1}


@pytest.mark.parametrize("how", [[], ["--values-only"]])
def test_each_flow_meets_the_gates(booking, billing, monkeypatch, how):
    publish(booking), publish(billing)
    put(HOURS)
    hold = gates.Hold("shut", "Not today.", overridable=False)
    monkeypatch.setattr(gates, "GATES", [lambda plan: hold if plan.flow == booking else None])
    with pytest.raises(CommandError, match="booking: Not today"):
        call_command("flows_publish", "billing", "booking", *how)
    assert live() == {"billing": 1, "booking": 1}


def test_a_value_that_changed_after_the_review_does_not_ride_along(booking, billing):
    targets = dict.fromkeys([booking.pk, billing.pk])
    seen = preview_group(PUBLISHER, targets, "production").token
    put(HOURS)
    with pytest.raises(ChangedSincePreview):
        release_group(PUBLISHER, targets, "production", previewed=seen)

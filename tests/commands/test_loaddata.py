"""``loaddata`` only adds."""

import json

import pytest
from django.apps import apps
from django.contrib.auth.models import Group
from django.core.management import call_command
from django.db import IntegrityError

from flows_cms.core import FlowError
from flows_cms.models import ApiKey, Flow, Label, LabelMove, Message, Node, Version
from flows_cms.publishing import publish, unpublish

from ..drafts import report, reword, saying, store

MODELS = list(apps.get_app_config("flows_cms").get_models())


def stored():
    return {model: list(model.objects.order_by("pk").values()) for model in MODELS}


@pytest.fixture(params=[[], ["--natural-foreign", "--natural-primary"]], ids=["ids", "natural"])
def dump(request, manage):
    def to(name, *labels):
        assert manage("dumpdata", *labels or ["flows_cms"], *request.param, "-o", name).status == 0
        return name

    return to


@pytest.fixture
def backup(flow, dump):
    publish(flow)
    ApiKey(name="bot", bot="shop").issue()
    report("production")
    return dump("backup.json")


def refused(manage, *files):
    before = stored()
    ran = manage("loaddata", *files)
    assert (ran.status, ran.out) == (1, "")
    assert "Nothing was loaded" in ran.err
    assert stored() == before
    return ran.err


def test_loading_what_is_there_changes_nothing(manage, backup):
    before = stored()
    assert manage("loaddata", backup, backup).status == 0
    assert stored() == before


def test_a_whole_flow_is_added_beside_others_and_only_once(manage, flow, dump):
    digest = publish(flow).version.digest
    dump("orders.json")
    store(saying("Hi"), "other")
    unpublish(flow)
    flow.delete()
    assert manage("loaddata", "orders.json").status == 0
    once = stored()
    assert Flow.objects.get(slug="orders").draft().served.digest == digest
    assert Label.objects.get().version.digest == digest
    assert manage("loaddata", "orders.json").status == 0
    assert stored() == once


SINCE = {
    "an edit": lambda flow: Message.objects.update(content="New"),
    "a deletion": lambda flow: Message.objects.first().delete(),
    "a rename": lambda flow: Node.objects.filter(name="sorry").update(name="oops"),
    "a publish": lambda flow: (reword(flow, "New"), publish(flow)),
    "an unpublish": unpublish,
    "a revocation": lambda flow: ApiKey.objects.revoke(),
    "another key": lambda flow: ApiKey.objects.update(digest="0" * 64),
    "a report": lambda flow: report("production", without=["place_order"]),
}


@pytest.mark.parametrize("change", SINCE)
def test_a_backup_does_not_undo_what_happened_since(manage, flow, backup, change):
    SINCE[change](flow)
    refused(manage, backup)


def row(model, pk=None, **fields):
    return {"model": f"flows_cms.{model}", "pk": pk, "fields": fields}


def test_nothing_is_attached_to_a_flow_in_use(manage, write, flow):
    version = publish(flow).version.pk
    node = flow.nodes.filter(subflow=None).first()
    new = [row("flow", 9000, slug="new", bot="shop"), row("node", 9000, flow=9000, name="a")]
    for attached in [
        row("message", 9000, node=node.pk, content="Say anything"),
        row("message", node=["orders", None, node.name], content="Say anything"),
        row("node", flow=["orders"], name="extra"),
        row("function", flow=flow.pk, name="extra"),
        row("function", node=9000, name="extra", target=node.pk),
        row("label", flow=flow.pk, name="staging", version=version),
        row("label", flow=9000, name="production", version=version),
        row("labelmove", flow=flow.pk, label="production", previous=version),
        row("version", flow=flow.pk, number=2, digest="0", body="{}"),
    ]:
        assert "would attach a new" in refused(manage, write("f.json", [*new, attached]))
    assert (Version.objects.count(), LabelMove.objects.count()) == (1, 1)


def test_another_databases_ids_overwrite_nothing(manage, write, flow):
    clash = write("f.json", [row("flow", flow.pk, slug="other", bot="shop")])
    assert f"overwrite flows_cms.Flow {flow.pk} ('orders')" in refused(manage, clash)
    with pytest.raises(FlowError):
        call_command("loaddata", clash)


def test_two_files_do_not_overwrite_each_other(manage, write):
    files = [write(f"{slug}.json", [row("flow", 9000, slug=slug, bot="shop")]) for slug in "ab"]
    assert "overwrite flows_cms.Flow 9000 ('a')" in refused(manage, *files)


@pytest.mark.parametrize(
    "bad",
    [
        row("flow", 9001, slug="orders", bot="shop"),
        row("message", 9000, node=9999),
        row("message", 9000, node=["gone", None, "\x1b[2J"]),
        row("message", 9000, node="\x1b[2J"),
    ],
)
def test_a_broken_fixture_is_refused_with_the_other_apps_rows(manage, write, flow, bad):
    group = {"model": "auth.group", "fields": {"name": "New"}}
    rows = [group, row("flow", 9000, slug="new", bot="shop"), bad]
    assert "\x1b" not in refused(manage, write("f.json", rows))
    assert not Group.objects.filter(name="New").exists()


def test_other_apps_fixtures_load_as_ever(manage, write):
    group = {"model": "auth.group", "pk": 9000, "fields": {"name": "New"}}
    for name in ("New", "Renamed"):
        manage("loaddata", write("f.json", json.dumps([group]).replace("New", name)))
        assert Group.objects.get(pk=9000).name == name
    with pytest.raises(IntegrityError):
        manage("loaddata", write("f.json", [group, group | {"pk": 9001}]))

"""No route through the ORM changes a version, or how a live flow is reached."""

import pytest
from django.db import transaction
from django.db.models import ProtectedError, Value
from django.db.models.functions import Concat
from django.test.utils import isolate_apps

from flows_cms.core import FlowError
from flows_cms.models import Flow, LabelMove, Version
from flows_cms.publishing import publish, unpublish

from .drafts import load_as_fixture


def rows(row):
    return type(row).objects


ROUTES = {
    "save": lambda row, field: row.save(),
    "update_fields": lambda row, field: row.save(update_fields=[field]),
    "update": lambda row, field: rows(row).update(**{field: "other"}),
    "expression": lambda row, field: rows(row).update(**{field: Concat(field, Value("x"))}),
    "base_manager": lambda row, field: type(row)._base_manager.update(**{field: "other"}),
    "bulk_update": lambda row, field: rows(row).bulk_update([row], [field]),
    "update_or_create": lambda row, field: rows(row).update_or_create({field: "x"}, pk=row.pk),
    "upsert": lambda row, field: rows(row).bulk_create([row], None, False, True, [field], ["id"]),
    "deserializer": lambda row, field: load_as_fixture(row),
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("model", "field"), [(Flow, "slug"), (Flow, "bot"), (Version, "body")])
def test_what_a_live_bot_depends_on_cannot_change(flow, model, field, route):
    publish(flow)
    row = model.objects.get()
    before = getattr(row, field)
    setattr(row, field, "other")
    with pytest.raises(FlowError), transaction.atomic():
        ROUTES[route](row, field)
    assert getattr(model.objects.get(), field) == before


@isolate_apps("flows_cms")
def test_a_proxy_model_is_guarded_too(flow):
    class Proxy(Flow):
        class Meta:
            app_label, proxy = "flows_cms", True

    publish(flow)
    with pytest.raises(FlowError, match="is live"):
        Proxy(pk=flow.pk, slug="other", bot=flow.bot).save()


def test_a_version_cannot_be_given_to_another_flow(flow):
    version = publish(flow).version
    with pytest.raises(FlowError):
        Flow.objects.create(slug="other", bot="shop").versions.add(version)


def test_versions_and_live_flows_cannot_be_deleted(flow):
    version = publish(flow).version
    for doomed in (version, Version.objects.all(), flow.versions.all()):
        with pytest.raises(FlowError):
            doomed.delete()
    for doomed in (flow, Flow.objects.all()):
        with pytest.raises(ProtectedError):
            doomed.delete()


def test_writing_the_same_values_again_is_allowed(flow):
    load_as_fixture(publish(flow).version)
    flow.notes = "New"
    flow.save()
    load_as_fixture(flow)
    assert Flow.objects.update(slug="orders", bot="shop") == 1


def test_an_unpublished_flow_can_be_renamed_and_deleted_with_its_history(flow):
    publish(flow)
    unpublish(flow)
    assert Flow.objects.update(slug="other") == 1
    flow.delete()
    assert (Version.objects.count(), LabelMove.objects.count()) == (0, 0)

"""Behind a router that sends reads to a replica, the app never asks the replica."""

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import connections
from django.urls import reverse

from flows_cms.models import ApiKey, Flow, Label, Message, Node
from flows_cms.models.primary import PrimaryModel, PrimaryQuerySet
from flows_cms.publishing import publish

from .drafts import reword


class ReplicaRouter:
    def db_for_read(self, model, **hints):
        return "replica" if model._meta.app_label == "flows_cms" else None

    def db_for_write(self, model, **hints):
        return "default"


@pytest.fixture
def replica(settings):
    """A replica on which any query fails the test."""
    connections["replica"] = connections.create_connection("default")
    connections["replica"].cursor = lambda: pytest.fail("The replica was read.")
    settings.DATABASE_ROUTERS = [ReplicaRouter()]
    yield
    del connections["replica"]


@pytest.mark.parametrize(
    "model", list(apps.get_app_config("flows_cms").get_models(include_auto_created=True))
)
def test_every_model_is_kept_on_the_primary(replica, model):
    assert issubclass(model, PrimaryModel), "A many-to-many field needs a through model too."
    for manager in (model._base_manager, *model._meta.managers):
        assert isinstance(manager.all(), PrimaryQuerySet)
        assert manager.all().db == manager.using(None).db == "default"
        assert manager.using("replica").db == "replica"


def test_a_rollback_reaches_the_bot(replica, flow, client):
    publish(flow)
    reword(flow, "Changed")
    publish(flow)
    call_command("flows_publish", "orders", "--at=1")
    bearer = {"Authorization": f"Bearer {ApiKey(name='bot', bot='shop').issue()}"}
    assert client.get("/api/flows/orders/", headers=bearer).headers["X-Flow-Version"] == "1"
    assert client.get("/api/flows/", headers=bearer).status_code == 200
    assert Label.objects.with_versions().get().version.document()["nodes"]


def test_relations_and_validation_use_the_primary(replica, flow):
    message = Message.objects.first()
    message.full_clean()
    assert message.node.flow == flow
    assert Flow.objects.prefetch_related("nodes__messages").get().nodes.all()
    for missing in (10**6, "x"):
        with pytest.raises(ValidationError) as refusal:
            Message(node_id=missing, role="").clean_fields()
        assert refusal.value.error_dict.keys() == {"node", "role"}


def test_the_admin_uses_the_primary(replica, flow, admin_client):
    publish(flow)
    reword(flow, "Changed")
    pages = [("flow_changelist",), ("report_changelist",), ("apikey_changelist",)]
    pages += [("flow_change", flow.pk), ("flow_publish", flow.pk)]
    for name, *args in [*pages, ("node_change", Node.objects.first().pk)]:
        assert admin_client.get(reverse(f"admin:flows_cms_{name}", args=args)).status_code == 200

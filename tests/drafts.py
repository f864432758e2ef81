"""Shorthand for tests that store flows."""

import json
from contextlib import contextmanager

from django.core import serializers
from django.db import transaction

from flows_cms.access import ROLES, Actor
from flows_cms.core import FlowConfig
from flows_cms.core.format.parts import NO_NOTES
from flows_cms.core.inspection import build_manifest
from flows_cms.drafts.exporting import export
from flows_cms.editing import FlowFile, import_flow
from flows_cms.models import ApiKey, Message
from flows_cms.reporting import save_report

from . import bots

DESIGNER = Actor("dana", frozenset(ROLES["designer"]))
WRITER = Actor("wes", frozenset(ROLES["writer"]))
PUBLISHER = Actor("pat", frozenset(ROLES["publisher"]))


def store(document, slug="orders", *, notes=NO_NOTES, actor=DESIGNER, bot="shop"):
    """Import a document, over the draft if there is one, whatever tools it names."""
    file = FlowFile(config=FlowConfig.model_validate(document), notes=notes, slug=slug, bot=bot)
    imported = import_flow(actor, file, previewed=None, replace=True, allow_missing=True)
    imported.flow.refresh_from_db()
    return imported


def snapshot(flow):
    flow.refresh_from_db()
    return flow.snapshot(flow.draft())


def exported(flow):
    return json.loads(export(flow, format="json"))


def saying(text, **node):
    """A flow with no problems, of one node that says ``text``."""
    node = {
        "task_messages": [{"role": "developer", "content": text}],
        "post_actions": [{"type": "end_conversation"}],
        **node,
    }
    return {"initial_node": "only", "nodes": {"only": node}}


def reword(flow, text):
    """Change the last words of the flow "orders"."""
    Message.objects.filter(node__flow=flow, node__name="goodbye").update(content=text)


def shop_manifest(without=(), **options):
    names = ("check_stock", "save_address", "place_order", "opening_hours", "log_call")
    handlers = {name: getattr(bots, name) for name in names if name not in without}
    defaults = {"session_facts": ["shop_name"], "action_types": ["notify_staff"]}
    return build_manifest(handlers, **defaults | options)


def report(label, without=(), bot="shop", **options):
    """Have the shop's deployment on ``label`` report its handlers."""
    save_report(ApiKey(name=label, bot=bot, reports=label), shop_manifest(without, **options))


def load_as_fixture(row):
    for loaded in serializers.deserialize("json", serializers.serialize("json", [row])):
        loaded.save()


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)

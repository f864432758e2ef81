"""Importing and publishing, beside Django's and DRF's nearest equivalents."""

import json
from io import StringIO
from itertools import count

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from rest_framework.renderers import JSONRenderer

from flows_cms.core.writing import to_yaml
from flows_cms.models import Action, Case, Flow, Function, Label, Message, Node
from flows_cms.publishing import publish

from . import flows
from .baselines import FlowSerializer, Nested
from .timing import at_least, race, table

IMPORT_TARGETS = {"SQLite": 4, "PostgreSQL": 8}


def measure(engine):
    rows = []
    for name, shape in flows.SHAPES.items():
        document, large = flows.document(**shape), shape["size"] >= 100
        imported, loaded = importing(document)
        published, serialized = publishing(document)
        rows.append(
            [
                name,
                imported,
                at_least(loaded / imported, large and IMPORT_TARGETS[engine]),
                published,
                at_least(serialized / published, large and 1),
            ]
        )
    columns = ["Flow", "Import, ms", "`loaddata` ÷ import", "Publish, ms", "Nested DRF ÷ publish"]
    table(f"Import and publish, {engine}", columns, rows)


def importing(document):
    """Ours reads YAML. ``loaddata`` reads JSON with primary keys, which is its quickest."""
    file, fixture = settings.DATA_DIR / "large.yaml", settings.DATA_DIR / "rows.json"
    file.write_text(to_yaml(document))

    def ours():
        call_command("flows_import", file, stdout=StringIO(), stderr=StringIO())

    def empty():
        if flow := Flow.objects.first():
            assert flow.draft().document == document
        with connection.cursor() as cursor:
            for model in (Case, Function, Action, Message, Node):
                cursor.execute(f"DELETE FROM {model._meta.db_table}")
        Label.objects.all().delete()
        Flow.objects.all().delete()

    ours()
    call_command("dumpdata", "flows_cms", output=str(fixture), verbosity=0)
    times = race(
        ours, lambda: call_command("loaddata", fixture, verbosity=0), before=empty, rounds=3
    )
    empty()
    return times


def publishing(document):
    flow, editions = flows.store("large", document), count()

    def edit():
        Message.objects.filter(node__name="step_0").update(content=f"Edition {next(editions)}")

    def serialize():
        return JSONRenderer().render(FlowSerializer(Nested().get_queryset().get()).data)

    times = race(lambda: publish(flow), serialize, before=edit)
    assert publish(flow).version.document() == json.loads(serialize())
    Label.objects.all().delete()
    flow.delete()
    return times

"""Values in files and fixtures."""

import json
from pathlib import Path

import pytest
from django.db import connection

from flows_cms.client import cli
from flows_cms.core.changes.values import Cell, CellChange
from flows_cms.models import Flow, SiteRole, ValueEdit, values_of
from flows_cms.publishing import publish
from flows_cms.values.outdated import Outdated
from flows_cms.values.saving import save_cells

from .. import bots
from ..drafts import WRITER, saying, store
from .conftest import CLINICS, said


def wipe():
    with connection.cursor() as cursor:
        for table in connection.introspection.django_table_names():
            if table.startswith("flows_cms"):
                cursor.execute(f"DELETE FROM {table}")


@pytest.mark.parametrize("name", ["v.yaml", "v.csv", "v.xlsx"])
def test_values_go_out_and_come_back(booking, manage, name):
    assert manage("flows_values", "export", "--bot", "shop", "-o", name).status == 0
    assert "unchanged" in manage("flows_values", "import", name, "--bot", "shop").out
    wipe()
    ran = manage("flows_values", "import", name, "--bot", "shop", "--dry-run")
    assert "'voice' for 'leeds': (not set) -> 'bob'" in ran.out
    assert not values_of("shop")
    manage("flows_values", "import", name, "--bot", "shop")
    assert values_of("shop") == CLINICS


def test_a_file_cannot_drop_a_value_in_use(booking, manage):
    Path("v.yaml").write_text("values: {voice: amy}")
    ran = manage("flows_values", "import", "v.yaml", "--bot", "shop")
    assert (ran.status, values_of("shop")) == (1, CLINICS)
    assert "cannot be deleted" in ran.err


def test_an_export_says_when_no_bot_could_run_it(booking, manage):
    export = ("flows_export", "booking", "-o", "booking.yaml")
    assert "cannot run this file" in manage(*export).err
    assert not manage(*export, "--variant", "default").err
    manage("flows_values", "export", "--bot", "shop", "-o", "values.yaml")
    assert not manage(*export).err


@pytest.mark.parametrize("other", ["billing", "values"])
def test_a_folder_carries_its_values(booking, manage, other):
    store(saying("Pay {{ clinic }}."), other)
    manage("flows_export", "--all", "-o", "out")
    assert "{{ legal }}" in Path("out/booking.yaml").read_text()
    wipe()
    assert manage("flows_import", "out", "--publish").status == 0
    assert (values_of("shop"), Flow.objects.count()) == (CLINICS, 2)
    ran = manage("flows_export", other, "--at", "production", "--variant", "ls", "--format", "json")
    assert said(json.loads(ran.out)) == "Pay Smiles Leeds."


def test_values_may_be_named_among_the_files(booking, manage):
    manage("flows_export", "--all", "-o", "out")
    wipe()
    assert manage("flows_import", "out/booking.yaml", "out/values.yaml", "--publish").status == 0
    assert values_of("shop") == CLINICS


def test_each_of_several_bots_has_a_file(booking, manage, settings):
    settings.FLOWS_CMS = {"BOTS": {"shop": bots.SETTINGS, "other": bots.SETTINGS}}
    store(saying("Hi"), "theirs", bot="other")
    manage("flows_export", "--all", "-o", "out")
    assert {path.name for path in Path("out").glob("*values*")} == {"shop.values.yaml"}
    assert manage("flows_import", "out", "--replace").status == 0
    assert not values_of("other")


@pytest.mark.parametrize("keys", [[], ["--natural-foreign", "--natural-primary"]])
def test_a_fixture_carries_it_all(booking, manage, fetch, keys):
    save_cells(WRITER, "shop", [CellChange(Cell("default", "hours"), "9 to 5", "all day")])
    SiteRole.objects.create(bot="shop", variant="york", names="hours")
    publish(booking)

    def state():
        kept = [row.change for row in ValueEdit.objects.get().cells.all()]
        return fetch("?variant=ls").content, Outdated.of("shop"), kept, SiteRole.objects.get().key

    before = state()
    manage("dumpdata", "flows_cms", "-o", "all.json", *keys)
    wipe()
    assert manage("loaddata", "all.json").status == 0
    assert state() == before


def test_a_bots_own_check_of_a_file_fills_it_from_the_values_beside_it(booking, manage, capsys):
    manage("flows_export", "--all", "-o", "out")
    arguments = ["validate", "out/booking.yaml", "out/values.yaml", "--handlers", "tests.bots"]
    assert cli.main([*arguments, "--strict"]) == 0
    Path("out/values.yaml").write_text(
        Path("out/values.yaml").read_text().replace("Smiles York", "At {{ x }}")
    )
    assert cli.main(arguments) == 1
    assert "Variant 'york'" in capsys.readouterr().out

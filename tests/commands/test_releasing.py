"""``flows_validate``, ``flows_publish`` and ``flows_unpublish``."""

import json

import pytest
from django.db import connection

from flows_cms.models import Label, Version

from ..drafts import reword, saying, store

pytestmark = pytest.mark.usefixtures("flow")


def test_sound_flows_validate(manage):
    assert manage("flows_validate", "--strict") == (0, "Flows checked: 1. Problems: 0.\n", "")
    assert manage("flows_validate", "--json").out == "[]\n"


def test_errors_fail_validation_and_are_listed_as_json(manage):
    store(saying("Hi", pre_actions=[{"type": "function", "handler": "nope"}]), "broken")
    ran = manage("flows_validate", "--json")
    (problem,) = json.loads(ran.out)
    assert "'nope'" in problem.pop("message")
    assert problem == {
        "flow": "broken",
        "code": "missing_handler",
        "severity": "error",
        "node": "only",
        "function": None,
    }
    assert (ran.status, manage("flows_validate", "orders").status) == (1, 0)


@pytest.mark.parametrize("command", ["flows_validate", "flows_publish"])
def test_warnings_are_shown_and_fail_only_when_strict(manage, flow, command):
    reword(flow, "{{ first-name }}")
    assert (manage(command, "orders", "--strict").status, Version.objects.count()) == (1, 0)
    ran = manage(command, "orders")
    assert ran.status == 0
    assert "orders: warning: " in ran.out + ran.err


def test_publish_promote_roll_back_and_unpublish(manage, flow):
    def said(*arguments):
        return manage(*arguments, "orders").out.removeprefix("orders: version ").strip()

    assert said("flows_publish", "-m", "Launch") == "1 is now live on production."
    assert said("flows_publish") == "1 was already live on production."
    reword(flow, "Second")
    assert said("flows_publish", "--label", "staging") == "2 is now live on staging."
    assert said("flows_publish", "--at", "staging") == "2 is now live on production."
    assert said("flows_publish", "--at", "1") == "1 is now live on production."
    assert said("flows_unpublish", "--label", "staging") == "2 is no longer live on staging."
    assert said("flows_unpublish") == "1 is no longer live on production."
    assert Version.objects.values_list("note", "author").last() == ("Launch", "command line")


def test_a_broken_draft_is_not_published(manage):
    store(saying("{{ unset }}"))
    ran = manage("flows_publish", "orders")
    assert (ran.status, Label.objects.count()) == (1, 0)
    assert "[unset_placeholder]" in ran.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["flows_validate", "orders", "order"], "no flow called 'order'"),
        (["flows_publish", "absent"], "no flow called 'absent'"),
        (["flows_publish", "orders", "--label", "7"], "cannot be a label"),
        (["flows_publish", "orders", "--at", "7"], "no version 7"),
        (["flows_publish", "orders", "-m", "\udcff"], "half of a character"),
        (["flows_unpublish", "orders"], "not live on 'production'"),
        (["flows_unpublish", "orders", "--label", "1"], "cannot be a label"),
    ],
)
def test_bad_input_gets_a_message(manage, arguments, message):
    ran = manage(*arguments)
    assert (ran.status, ran.out) == (1, "")
    assert message in ran.err


def test_a_database_without_the_tables_gets_a_message(manage):
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE flows_cms_report RENAME TO elsewhere")
    assert "manage.py migrate" in manage("flows_validate").err

import sys

import pytest

from flows_cms.models import Flow, KeptDraft, Label, Node, Version

from ..conftest import ORDERS
from ..drafts import exported, saying

LACKING = saying("Hi", functions=[{"name": "place_ordr"}])


def slugs():
    return sorted(Flow.objects.values_list("slug", flat=True))


def test_a_file_becomes_an_unpublished_draft_of_the_only_bot(manage):
    assert manage("flows_import", ORDERS) == (0, "orders: draft created.\n", "")
    assert Flow.objects.get(slug="orders").bot == "shop"
    assert not Version.objects.exists()


def test_the_slug_is_the_option_or_the_files_name_or_its_folders(manage, write):
    manage("flows_import", write("My Flow.json", saying("a")), write("b/flow.yaml", saying("b")))
    manage("flows_import", ORDERS, "--slug", "chosen")
    assert slugs() == ["b", "chosen", "my-flow"]


def test_a_folder_gives_its_flows_but_not_what_they_include(manage, write):
    write("all/one.YML", saying("1"))
    write("all/.hidden.yaml", "not a flow")
    write("all/two/flow.yaml", "initial_node: only\nnodes: !include nodes.yaml")
    write("all/two/nodes.yaml", saying("2")["nodes"])
    assert manage("flows_import", "all").status == 0
    assert slugs() == ["one", "two"]
    assert manage("flows_import", "all/two", "--replace").out == "two: draft unchanged.\n"


def test_a_draft_is_replaced_only_on_request(manage, write, flow):
    write("orders.json", saying("New"))
    assert "already a flow called 'orders'" in manage("flows_import", "orders.json").err
    assert "orders: draft replaced.\n" in manage("flows_import", "orders.json", "--replace").out
    assert manage("flows_import", "orders.json", "--replace").out == "orders: draft unchanged.\n"
    assert (exported(flow), KeptDraft.objects.count()) == (saying("New"), 1)


@pytest.mark.parametrize(("given", "label"), [([], "production"), (["staging"], "staging")])
def test_publish_puts_the_import_live(manage, given, label):
    ran = manage("flows_import", ORDERS, "--publish", *given)
    assert ran.out == f"orders: draft created, version 1 is live on {label}.\n"
    assert Label.objects.get().name == label


def test_a_dry_run_says_the_same_and_leaves_nothing(manage, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks() as announcements:
        dry = manage("flows_import", ORDERS, "--publish", "--dry-run")
    assert (slugs(), announcements) == ([], [])
    real = manage("flows_import", ORDERS, "--publish")
    assert dry.out == real.out + "This was a dry run, so nothing was written.\n"


def test_one_bad_file_stops_them_all_and_every_problem_is_placed(manage, write):
    bad = [write("x.json", LACKING), write("y.yaml", "initial_node: a\nnodes: {}\nnodes: {}")]
    ran = manage("flows_import", ORDERS, *bad, "--publish")
    assert (ran.status, ran.out, Node.objects.count(), slugs()) == (1, "", 0, [])
    assert "x.json, line 1: error:" in ran.err
    assert "Did you mean 'place_order'? [missing_tool]" in ran.err
    assert "y.yaml, line 3" in ran.err


@pytest.mark.parametrize(
    ("document", "options", "code"),
    [
        (LACKING, ["--allow-missing-handlers"], "missing_tool"),
        (saying("Hi"), ["--allow-missing-handlers", "--bot", "later"], "unknown_bot"),
        (saying("{{ unset }}"), [], "unset_placeholder"),
    ],
)
def test_what_is_let_into_a_draft_is_shown_and_cannot_go_live(
    manage, write, document, options, code
):
    command = ["flows_import", write("a.json", document), *options]
    assert (manage(*command, "--publish").status, slugs()) == (1, [])
    ran = manage(*command)
    assert (ran.status, slugs()) == (0, ["a"])
    assert f"[{code}]" in ran.err


def test_with_several_bots_a_new_flow_must_name_its_own(manage, settings):
    settings.FLOWS_CMS = {"BOTS": settings.FLOWS_CMS["BOTS"] | {"bare": {"HANDLERS": [{}]}}}
    assert "Known bots: bare, shop" in manage("flows_import", ORDERS).err
    assert manage("flows_import", ORDERS, "--bot", "shop").status == 0
    assert manage("flows_import", ORDERS, "--replace").status == 0


def test_an_include_leaves_the_folder_only_under_a_wider_root(manage, write):
    write("nodes.yaml", saying("Hi")["nodes"])
    file = write("a/flow.yaml", "initial_node: only\nnodes: !include ../nodes.yaml")
    assert manage("flows_import", file).status == 1
    assert manage("flows_import", file, "--include-root", ".").status == 0


def test_progress_shows_on_a_terminal(manage, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Saving orders" in manage("flows_import", ORDERS).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.yaml"], "absent.yaml"),
        (["."], "holds no .yaml"),
        ([ORDERS, ORDERS], "would both be 'orders'"),
        ([ORDERS, ORDERS, "--slug", "a"], "several files"),
        ([ORDERS, "--slug", "a b"], "'a b' cannot be a flow's slug"),
        ([ORDERS, "--slug", "a" * 101], "cannot be a flow's slug"),
        ([ORDERS, "--bot", "a b"], "'a b' cannot be a flow's bot"),
        ([ORDERS, "--bot", "shpo"], "Nothing is known about the tools of the bot 'shpo'"),
        ([ORDERS, "--publish", "2"], "cannot be a label"),
        ([ORDERS, "--publish", ""], "cannot be a label"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(manage, arguments, message):
    ran = manage("flows_import", *arguments)
    assert (ran.status, slugs()) == (1, [])
    assert message in ran.err


def test_a_yaml_file_that_a_flow_in_the_folder_includes_is_not_a_flow(manage, write):
    write("all/one.yaml", "initial_node: a\nnodes:\n  a: !include node.yaml\n")
    write("all/node.yaml", "task_messages: []\n")
    manage("flows_import", "all")
    assert slugs() == ["one"]


def test_a_problem_says_which_folders_file_it_is_in(manage, write):
    write("all/sales/flow.yaml", saying("Fine."))
    write("all/support/flow.yaml", saying("Hi", role_mesage="Typo"))
    assert "all/support/flow.yaml, line 1" in manage("flows_import", "all").err


def test_a_bad_target_does_not_hide_an_unknown_tool(manage, write):
    file = write("a.json", saying("Hi", functions=[{"name": "place_ordr", "transition_to": "no"}]))
    status, _out, errors = manage("flows_import", file)
    assert (status, "leads to 'no'" in errors, "'place_order'?" in errors) == (1, True, True)
    assert "'place_order'?" not in manage("flows_import", file, "--allow-missing-handlers")[2]

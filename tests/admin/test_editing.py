"""Building and changing a draft through the node page and the flow page."""

import json

import pytest
from django.contrib.admin.models import LogEntry
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.drafts.exporting import export
from flows_cms.models import Flow, Function, KeptDraft, Node, Subflow
from flows_cms.publishing import publish

from ..drafts import exported, rolled_back, saying, store
from .staff import cases, everything_stored, node_id, node_url, pairs, url

TEXT = st.text(
    st.sampled_from("\r\n\t <&>\"'\\\x85\u2028") | st.characters(codec="utf-8", min_codepoint=1),
    max_size=12,
)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
MAPPING = st.dictionaries(TEXT.filter(lambda key: key not in ("type", "handler")), JSON, max_size=3)


def test_saving_any_page_untouched_changes_nothing(ada, flow):
    before = everything_stored()
    pages = [url("flow_change", flow.pk), url("subflow_change", Subflow.objects.get().pk)]
    for page in pages + [url("node_change", node.pk) for node in Node.objects.all()]:
        assert ada.open(page).submit().saved
    assert everything_stored() == before
    assert not LogEntry.objects.exclude(content_type__model="subflow").exists()


@settings(max_examples=40)
@given(text=TEXT, metadata=MAPPING, extras=MAPPING, case=TEXT, spoken=JSON)
def test_any_value_survives_import_a_save_and_export(ada, text, metadata, extras, case, spoken):
    branch = {"field": "status", "cases": {case: "only"}}
    move = {
        "name": "go",
        "transition_only": True,
        "description": f"{text}.",
        "transition_to": "only",
    }
    document = saying(
        text,
        role_message=text,
        metadata=metadata,
        functions=[{"name": "check_stock", "transition_to": branch, "metadata": metadata}, move],
        pre_actions=[{"type": "notify_staff", **extras}, {"type": "tts_say", "text": spoken}],
    )
    with rolled_back():
        flow = store(document).flow
        before, stored = export(flow), everything_stored()
        assert exported(flow) == document
        assert ada.open(node_url("only")).submit().saved
        assert everything_stored() == stored
        # A change to one field of each row leaves the row's other fields alone too.
        moved = {
            f"{prefix}-position": "7" for prefix in ("messages-0", "functions-1", "pre_actions-1")
        }
        assert ada.open(node_url("only")).submit(moved, respond_immediately=None).saved
        assert ada.open(node_url("only")).submit(respond_immediately="on").saved
        assert export(flow) == before


def test_typed_text_keeps_its_edges_and_plain_line_breaks(ada, flow):
    ada.open(node_url("goodbye")).submit({"messages-0-content": "  One\r\ntwo \r\n"})
    assert exported(flow)["nodes"]["goodbye"]["task_messages"][0]["content"] == "  One\ntwo \n"


def test_every_feature_can_be_built_from_a_new_flow(ada):
    ada.open(url("flow_add")).submit(slug="new", bot="shop")
    flow = Flow.objects.get()
    assert publish(flow).warnings == []

    ask = ada.open(url("subflow_add", flow=flow.pk)).submit(name="address")
    ask.add("functions", kind="tool", tool="save_address", target="return")
    assert ask.submit({"messages-0-content": "Ask where."}, name="ask").saved
    runner = ada.open(url("node_add", flow=flow.pk))
    assert runner.submit(
        name="where", runs=Subflow.objects.get().pk, return_to=node_id("ending")
    ).saved

    page = ada.open(node_url("greeting"))
    page.add("messages", role="user", content="Hello?")
    page.add(
        "functions",
        kind="branch",
        tool="check_stock",
        branch_field="status",
        cases=cases(in_stock=node_id("where")),
        target=node_id("greeting"),
        metadata=pairs(("big", "number", "12345678901234567890"), ("on", "boolean", "True")),
    )
    page.add("pre_actions", kind="tts_say", text="One moment.", remembered="false")
    page.add("pre_actions", kind="function", handler="log_call")
    page.add(
        "post_actions", kind="custom", type="notify_staff", extras=pairs(("to", "json", "[1.0]"))
    )
    removed = {"functions-0-DELETE": "on", "messages-0-content": "Greet."}
    settings = {"context_strategy": "reset", "respond_immediately": None, "role_message": ""}
    assert page.submit(removed | settings, metadata=pairs(("screen", "text", "1"))).saved
    home = ada.open(url("flow_change", flow.pk))
    assert home.add("global_functions", kind="tool", tool="opening_hours").submit().saved

    document = exported(flow)
    assert document["nodes"]["greeting"] == {
        "task_messages": [
            {"role": "developer", "content": "Greet."},
            {"role": "user", "content": "Hello?"},
        ],
        "pre_actions": [
            {"type": "tts_say", "text": "One moment.", "append_text_to_context": False},
            {"type": "function", "handler": "log_call"},
        ],
        "functions": [
            {
                "name": "check_stock",
                "transition_to": {
                    "field": "status",
                    "cases": {"in_stock": "where"},
                    "default": "greeting",
                },
                "metadata": {"big": 12345678901234567890, "on": True},
            }
        ],
        "post_actions": [{"type": "notify_staff", "to": [1.0]}],
        "context_strategy": "reset",
        "respond_immediately": False,
        "metadata": {"screen": "1"},
    }
    assert document["nodes"]["where"] == {"flow": "address", "return_to": "ending"}
    assert document["global_functions"] == [{"name": "opening_hours"}]
    assert document["flows"]["address"]["initial_node"] == "ask"
    assert publish(flow).version.number == 2


@pytest.mark.parametrize(
    ("node", "changes", "field", "words"),
    [
        (
            "greet",
            {"functions-0-tool": "check_stok"},
            "functions-0-tool",
            "Did you mean 'check_stock'?",
        ),
        ("greet", {"pre_actions-0-handler": ""}, "pre_actions-0-handler", "no handler"),
        ("greet", {"functions-0-cases": "[]"}, "functions-0-cases", "no cases"),
        ("greet", {"functions-0-cases": cases(a="")}, "functions-0-cases", "Choose where"),
        ("greet", {"functions-0-cases": "{"}, "functions-0-cases", "not valid JSON"),
        ("greet", {"functions-0-cases": "[1]"}, "functions-0-cases", "list of rows"),
        ("greet", {"functions-0-target": "999999"}, "functions-0-target", "no longer exists"),
        ("greet", {"functions-0-branch_field": ""}, "functions-0-branch_field", "required"),
        ("greet", {"is_initial": None}, "is_initial", "start"),
        ("greet", {"name": "confirm"}, "name", "already"),
        ("greet", {"name": "a.b"}, "name", "dot"),
        ("greet", {"name": ""}, "name", "required"),
        ("greet", {"role_message": "a\0b"}, "role_message", "NUL"),
        ("greet", {"metadata": pairs(("a", "number", "NaN"))}, "metadata", "a number"),
        ("greet", {"metadata": pairs(("a", "json", '"\\ud800"'))}, "metadata", "surrogate"),
        ("greet", {"metadata": pairs(("a", "text", ""), ("a", "text", ""))}, "metadata", "twice"),
        ("confirm", {"functions-1-description": ""}, "functions-1-description", "description"),
        ("confirm", {"functions-1-target": ""}, "functions-1-target", "one node"),
        ("confirm", {"functions-1-name": "opening_hours"}, "functions-1-name", "global"),
        ("confirm", {"functions-1-name": "place_order"}, "functions-1-name", "twice"),
        ("greet", {"metadata": pairs((" ", "text", "x"))}, "metadata", "a name"),
        ("greet", {"functions-0-description": "Hidden."}, "functions-0-description", "no place"),
        (
            "confirm",
            {"pre_actions-0-extras": pairs(("text", "text", "x"))},
            "pre_actions-0-extras",
            "one setting",
        ),
        ("delivery", {"return_to": ""}, "return_to", "returns"),
        (
            "goodbye",
            {"post_actions-0-extras": pairs(("type", "text", "x"))},
            "post_actions-0-extras",
            "own",
        ),
    ],
)
def test_a_breaking_edit_is_refused_beside_its_field(ada, flow, node, changes, field, words):
    before = everything_stored()
    page = ada.open(node_url(node)).submit(changes, notes="Typed with care")
    assert words in page.errors_at(field)
    assert page.fields["notes"] == "Typed with care"
    assert everything_stored() == before


def test_two_new_functions_with_one_name_are_refused(ada, flow):
    page = ada.open(node_url("goodbye"))
    page.add("functions", kind="tool", tool="place_order").add(
        "functions", kind="tool", tool="place_order"
    )
    assert "twice" in page.submit().errors_at("functions-1-tool")


def test_a_new_global_function_may_not_clash_with_a_nodes(ada, flow):
    page = ada.open(url("flow_change", flow.pk)).add(
        "global_functions", kind="tool", tool="place_order"
    )
    assert "global" in page.submit().errors_at("global_functions-1-tool")


def test_two_functions_can_swap_names(ada, flow):
    swapped = {"functions-0-name": "address_is_wrong", "functions-1-name": "address_is_right"}
    assert ada.open(node_url("check")).submit(swapped).saved
    assert Function.objects.get(name="address_is_wrong").returns


def test_a_broken_node_shows_its_problem_and_can_still_be_edited_and_repaired(ada, flow):
    Function.objects.filter(name="place_order").update(name="gone")
    page = ada.open(node_url("confirm"))
    assert "'gone'" in page.text
    assert page.submit({"messages-0-content": "Still editable."}).saved
    assert ada.open(node_url("confirm")).submit({"functions-0-tool": "place_order"}).saved
    assert publish(flow).moved


def test_a_preflight_error_does_not_block_saving_and_is_linked_to_its_field(ada, flow):
    home = ada.open(node_url("goodbye")).submit({"messages-0-content": "Bye {{ shop_nam }}"})
    assert "Did you mean" in home.text
    (link,) = [link for link in home.links if link.endswith("-content")]
    path, _, anchor = link.partition("#")
    assert "shop_nam" in ada.open(path).html.partition(f'id="{anchor}"')[2].partition("fc-error")[2]


def test_rows_can_be_reordered(ada, flow):
    ada.open(node_url("confirm")).submit({"functions-0-position": "1", "functions-1-position": "0"})
    names = [function["name"] for function in exported(flow)["nodes"]["confirm"]["functions"]]
    assert names == ["start_again", "place_order"]


def test_renaming_a_node_carries_its_references(ada, flow):
    ada.open(node_url("greet")).submit(name="hello")
    document = exported(flow)
    assert document["initial_node"] == "hello"
    assert "greet" not in json.dumps(document)


def test_marking_a_start_takes_it_from_the_old_one(ada, flow):
    assert ada.open(node_url("goodbye")).submit(is_initial="on").saved
    assert exported(flow)["initial_node"] == "goodbye"


def test_deleting_a_node_that_others_lead_to_is_refused_and_names_them(ada, flow):
    page = ada.open(url("node_delete", node_id("goodbye"))).submit(post="yes")
    assert "'confirm' leads here (place_order)" in page.text
    assert "'sorry' leads here (give_up)" in page.text
    assert Node.objects.filter(name="goodbye").exists()


def test_a_reference_that_the_document_does_not_show_does_not_stop_a_deletion(ada, flow):
    spare = Node.objects.create(flow=flow, name="spare")
    Function.objects.get(name="place_order").cases.create(value="left_over", target=spare)
    before = exported(flow)["nodes"]["confirm"]
    assert ada.open(url("node_delete", spare.pk)).submit().saved
    assert exported(flow)["nodes"]["confirm"] == before


@pytest.mark.parametrize(
    "change",
    [
        {"messages-1-DELETE": "on"},
        {"functions-1-DELETE": "on"},
        {"pre_actions-0-DELETE": "on"},
        {"functions-1-kind": "tool", "functions-1-tool": "check_stock"},
    ],
)
def test_text_that_a_save_drops_can_be_brought_back(ada, flow, change):
    ada.open(node_url("confirm")).submit({"messages-0-content": "Only reworded."})
    before = export(flow)
    assert ada.open(node_url("confirm")).submit(change).saved
    assert export(flow) != before
    ada.open(url("flow_restore", flow.pk, at=f"kept:{KeptDraft.objects.first().pk}")).submit()
    assert export(flow) == before


def test_a_subflow_in_use_cannot_be_deleted(ada, flow):
    page = ada.open(url("subflow_delete", Subflow.objects.get().pk)).submit(post="yes")
    assert "'delivery' runs it" in page.text


def test_a_duplicated_node_can_be_deleted_and_brought_back(ada, flow):
    ada.client.post(url("node_duplicate", node_id("sorry")))
    with_copy = export(flow)
    assert exported(flow)["nodes"]["sorry_copy"] == exported(flow)["nodes"]["sorry"]
    assert ada.open(url("node_delete", node_id("sorry_copy"))).submit().saved
    assert "sorry_copy" not in export(flow)
    ada.open(url("flow_restore", flow.pk, at=f"kept:{KeptDraft.objects.first().pk}")).submit()
    assert export(flow) == with_copy


def test_a_duplicated_flow_exports_identically_and_is_not_live(ada, flow):
    publish(flow)
    assert "already" in ada.open(url("flow_duplicate", flow.pk)).submit(slug="orders").text
    assert "Not live" in ada.open(url("flow_duplicate", flow.pk)).submit().text
    assert export(Flow.objects.get(slug="orders_copy")) == export(flow)


@pytest.mark.parametrize(
    ("slug", "words"), [("orders", "already exists"), ("a b", "valid"), ("x" * 101, "100")]
)
def test_a_new_flow_needs_a_free_valid_slug(ada, flow, slug, words):
    assert words in ada.open(url("flow_add")).submit(slug=slug).errors_at("slug")


def test_a_quickly_added_node_is_checked_like_any_other(ada, flow):
    def add(name):
        return ada.client.post(url("node_quick_add"), {"flow": flow.pk, "name": name}).json()

    assert add("later") == {"id": node_id("later"), "name": "later"}
    assert "already" in add("later")["error"]
    assert "dot" in add("a.b")["error"]


def test_a_node_with_60_functions_saves_within_the_default_field_limit(ada):
    moves = [
        {"name": f"go_{n}", "transition_only": True, "description": "Go.", "transition_to": "only"}
        for n in range(60)
    ]
    flow = store(saying("Hello.", functions=moves)).flow
    assert ada.open(node_url("only")).submit({"functions-59-description": "Last."}).saved
    assert exported(flow)["nodes"]["only"]["functions"][59]["description"] == "Last."


def test_a_half_filled_field_that_the_kind_hides_does_not_block_a_save(ada, flow):
    page = ada.open(node_url("sorry"))
    assert page.add("functions", kind="tool", tool="place_order", cases=cases(ok="")).submit().saved


@pytest.mark.parametrize("name", ["confirm", "", "x" * 300, "a\0"])
@pytest.mark.parametrize("adding", [False, True])
def test_every_error_is_shown_at_once(ada, flow, name, adding):
    page = ada.open(url("node_add", flow=flow.pk) if adding else node_url("goodbye"))
    page.add("functions", kind="move", name="go")
    page.add("functions", kind="tool", tool="check_stok", metadata=pairs(("a", "number", "x")))
    nameless = cases(**{"": node_id("sorry")})
    page.add("functions", kind="branch", tool="check_stock", cases=nameless)
    page.add("pre_actions", kind="function")
    refused = page.submit(name=name)
    wrong = {
        *("name", "functions-0-description", "functions-0-target", "functions-1-tool"),
        *("functions-1-metadata", "functions-2-branch_field", "functions-2-cases"),
        "pre_actions-0-handler",
    }
    assert {link[4:] for link in refused.links if link.startswith("#id_")} == wrong
    assert "cannot be blank" not in refused.text


def test_a_new_flow_shows_only_its_real_errors(ada, flow):
    refused = ada.open(url("flow_add")).submit(slug="orders", bot="shop", notes="a\0")
    assert [link for link in refused.links if link.startswith("#id_")] == ["#id_slug", "#id_notes"]


def test_saving_returns_to_the_page_of_the_outline_that_has_the_node(ada):
    document = saying("Hello.")
    document["nodes"] |= {f"node_{n}": document["nodes"]["only"] for n in range(50)}
    store(document)
    assert "41 to 51 of 51" in ada.open(node_url("node_49")).submit(notes="Here.").text


def test_the_copy_of_a_node_that_loops_leads_to_itself(ada):
    loop = {"name": "check_stock", "transition_to": "only"}
    flow = store(saying("Hello.", functions=[loop])).flow
    ada.client.post(url("node_duplicate", node_id("only")))
    assert exported(flow)["nodes"]["only_copy"]["functions"][0]["transition_to"] == "only_copy"


@pytest.mark.parametrize("role", ["", "critic"])
def test_a_message_with_an_odd_role_can_be_reworded(ada, role):
    document = saying("Hello.")
    document["nodes"]["only"]["task_messages"][0]["role"] = role
    flow = store(document).flow
    assert ada.open(node_url("only")).submit({"messages-0-content": "Hi."}).saved
    assert exported(flow)["nodes"]["only"]["task_messages"] == [{"role": role, "content": "Hi."}]

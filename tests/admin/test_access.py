"""Every URL and every operation, for every permission and for every role on one bot."""

import json
from contextlib import suppress
from uuid import uuid4

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from flows_cms import editing, keys, publishing, roles
from flows_cms.access import ROLES, Actor, NotAllowed, NotFound
from flows_cms.core import FlowConfig, FlowError
from flows_cms.core.changes.search import Search
from flows_cms.core.changes.values import Cell, CellChange
from flows_cms.core.designing.linking import NewNode, Via, connect
from flows_cms.core.designing.wording import reword
from flows_cms.core.format.parts import NO_NOTES, NodeKey
from flows_cms.core.format.values import ValueSet, Variant
from flows_cms.core.sync.contents import FlowContent
from flows_cms.core.sync.exchange import PushOptions
from flows_cms.core.sync.subjects import Subject
from flows_cms.drafts.review import review
from flows_cms.editing.sheets import Sheet
from flows_cms.models import ApiKey, Flow, Function, Message, Node, Subflow, ValueEdit
from flows_cms.models.accepted import warning_digest
from flows_cms.models.validation import Edit
from flows_cms.publishing import publish
from flows_cms.publishing.requests import answer_request, ask_for_release
from flows_cms.publishing.rollouts import roll_out, stop_rollout
from flows_cms.scenarios.saving import (
    delete_scenario,
    replace_scenarios,
    restore_scenario,
    save_scenario,
)
from flows_cms.sync.comparing import Filed, Filing
from flows_cms.sync.pulling import pull
from flows_cms.sync.pushing import push
from flows_cms.values import naming
from flows_cms.values.importing import import_values
from flows_cms.values.replacing import replace_in_values
from flows_cms.values.restoring import take_back
from flows_cms.values.saving import save_cells
from flows_cms.values.sites import set_manager

from .. import bots
from ..calls.records import record, send
from ..drafts import DESIGNER, PUBLISHER, exported, report, rolled_back, saying, store
from ..scenarios.samples import keep, ordering
from .staff import Staff, everything_stored, url

VIEW, WORDING, STRUCTURE = "view_flow", "edit_wording", "edit_structure"
STAGING, PRODUCTION, KEYS, PEOPLE = (
    "publish_flow",
    "publish_production",
    "manage_keys",
    "change_user",
)
HELD = {
    VIEW: {VIEW},
    WORDING: {VIEW, WORDING},
    STRUCTURE: {VIEW, WORDING, STRUCTURE},
    STAGING: {VIEW, STAGING},
    PRODUCTION: {VIEW, PRODUCTION},
    KEYS: {KEYS},
    "view_user": set(),
    **{role: set(map(str, rights)) for role, rights in ROLES.items()},
}
LEEDS = Cell("override", "hours", "leeds")
SECRETS = ("rivalbot", "rivalflow", "Rival words", "rita")


@pytest.fixture
def site(flow, settings):
    """The flow "orders" with something of everything, and a second team with a copy of it."""
    settings.FLOWS_CMS = {"BOTS": {"shop": bots.SETTINGS, "rivalbot": bots.SETTINGS}}
    rival = store(exported(flow), "rivalflow", bot="rivalbot").flow
    for each, words in ((flow, "Our words for the caller"), (rival, "Rival words for the caller")):
        values = ValueSet({"hours": words}, (), {"leeds": Variant((), {"hours": "9 to 5"})})
        import_values(DESIGNER, each.bot, values, previewed=None)
        save_cells(DESIGNER, each.bot, [CellChange(LEEDS, "9 to 5", "9 to 6")])
        publish(each)
        publish(each, "staging")
        send(record("greet", flow=each.slug, reference=words), bot=each.bot)
        document = exported(each)
        document["nodes"]["spare"] = saying(words)["nodes"]["only"]
        store(document, each.slug, bot=each.bot)
        keep(each, ordering(words))
        keep(each)
        roll_out(PUBLISHER, each.pk, "staging", 10, previewed=None)
        ask_for_release(DESIGNER, each.pk, "production", previewed=None, note=words)
    report("production")
    ApiKey(name="phone", bot="shop").issue()
    staff("designer", "rita", "rivalbot")
    return flow, rival


def staff(grant, name="sam", bot="shop"):
    person = Staff(name, grant)
    if grant in ROLES:
        User.objects.get(username=name).user_permissions.add(roles.role_permission(grant, bot))
    return person


def warning_of(flow):
    return next(warning_digest(p) for p in review(flow).problems if p.code == "unreachable_node")


def edit_of(flow):
    return flow.scenario_edits.exclude(old="").get().pk


def doors_of(flow):
    """Each URL about one flow, with the rights that open it for a GET and for a POST."""
    node, subflow = flow.nodes.get(name="spare").pk, flow.subflows.get().pk
    scenario = flow.scenarios.get().pk
    accepts = {WORDING, STAGING, PRODUCTION}
    reading = ("map", "history", "version", "compare", "export")
    return {
        **{url(f"flow_{name}", flow.pk): ({VIEW}, None) for name in reading},
        url("flow_edit", flow.pk, kept=flow.kept_drafts.get().pk): ({VIEW}, None),
        url("flow_change", flow.pk): ({VIEW}, {WORDING}),
        url("flow_map", flow.pk, node="spare"): (None, {WORDING}),
        url("flow_map_drawing", flow.pk): ({VIEW}, None),
        url("flow_map_panel", flow.pk, node="spare"): ({VIEW}, {WORDING}),
        url("flow_map_link", flow.pk, source="spare"): ({STRUCTURE}, {STRUCTURE}),
        url("flow_map_undo", flow.pk): (None, {WORDING}),
        url("flow_rehearse", flow.pk): ({VIEW}, {VIEW}),
        url("flow_chat", flow.pk): (accepts, accepts),
        url("flow_scenarios", flow.pk): ({VIEW}, accepts),
        url("flow_scenario", flow.pk): ({WORDING}, {WORDING}),
        url("flow_scenario", flow.pk, id=scenario): ({VIEW}, {WORDING}),
        url("flow_delete_scenario", flow.pk, id=scenario): ({WORDING}, {WORDING}),
        url("flow_scenario_history", flow.pk): ({VIEW}, None),
        url("flow_restore_scenario", flow.pk, edit=edit_of(flow)): ({WORDING}, {WORDING}),
        url("flow_calls", flow.pk): ({VIEW}, None),
        url("flow_call_list", flow.pk): ({VIEW}, None),
        url("flow_call", flow.pk, call=flow.calls.get().uuid): ({VIEW}, None),
        url("flow_find", flow=flow.pk, q="caller"): ({VIEW}, {WORDING}),
        url("flow_import", flow=flow.pk): ({WORDING}, None),
        url("flow_ask", flow.pk): ({WORDING}, {WORDING}),
        url("flow_rollout", flow.pk, label="staging"): ({VIEW}, {STAGING}),
        url("releaserequest_change", flow.requests.get().pk): ({VIEW}, {PRODUCTION}),
        url("flow_restore", flow.pk, at=1): ({WORDING}, {WORDING}),
        url("flow_accept", flow.pk, warning=warning_of(flow)): (accepts, accepts),
        url("node_change", node): ({VIEW}, {WORDING}),
        url("node_history", node): ({VIEW}, None),
        url("node_duplicate", node): (None, {STRUCTURE}),
        url("node_quick_add", flow=flow.pk): (None, {STRUCTURE}),
        url("subflow_change", subflow): ({VIEW}, {STRUCTURE}),
        url("subflow_history", subflow): ({VIEW}, None),
        url("bot", flow.bot): ({VIEW, KEYS}, None),
        **{url(f"values{name}", flow.bot): ({VIEW}, None) for name in ("", "_export", "_history")},
        url("values_value", flow.bot, value="hours"): ({VIEW}, {WORDING}),
        url("values_value", flow.bot): ({WORDING}, {WORDING}),
        url("values_variant", flow.bot, variant="leeds"): ({VIEW}, {WORDING}),
        url("values_undo", flow.bot, edit=ValueEdit.objects.filter(bot=flow.bot).first().pk): (
            {WORDING},
            {WORDING},
        ),
        url("values_replace", flow.bot, q="words"): ({WORDING}, {WORDING}),
        url("values_make", flow.bot): (None, {WORDING}),
        url("values_import", flow.bot): ({WORDING}, {WORDING}),
        url("values_managers", flow.bot, variant="leeds"): ({PEOPLE}, {PEOPLE}),
        url("flow_group", flow=flow.pk, label="production"): ({PRODUCTION}, {PRODUCTION}),
        url("flow_group", bot=flow.bot, label="staging", way="values"): ({STAGING}, {STAGING}),
        url("bot_people", flow.bot): ({PEOPLE}, {PEOPLE}),
        **dict.fromkeys(
            [
                url("flow_duplicate", flow.pk),
                url("values_variant", flow.bot),
                url("values_rename", flow.bot, value="hours"),
                url("values_delete", flow.bot, variant="leeds"),
                url("flow_delete", flow.pk),
                url("node_add", flow=flow.pk),
                url("node_delete", node),
                url("subflow_add", flow=flow.pk),
                url("subflow_delete", subflow),
            ],
            ({STRUCTURE}, {STRUCTURE}),
        ),
        **{
            url(name, flow.pk, label=label): ({right}, {right})
            for name in ("flow_publish", "flow_unpublish")
            for label, right in (("staging", STAGING), ("production", PRODUCTION))
        },
    }


def other_doors():
    key = ApiKey.objects.get().pk
    lists = (
        "flow_changelist",
        "node_changelist",
        "subflow_changelist",
        "releaserequest_changelist",
    )
    return {
        **{url(name): ({VIEW}, None) for name in lists},
        url("flow_changelist", q="r", status="changed"): ({VIEW}, None),
        url("flow_find", q="words for the", replacement="x", preview=1): ({VIEW}, {WORDING}),
        url("flow_session"): ({VIEW}, None),
        url("flow_add"): ({STRUCTURE}, {STRUCTURE}),
        url("botvalues_changelist"): ({VIEW}, None),
        url("flow_import"): ({WORDING}, {WORDING}),
        url("report_changelist"): ({VIEW, KEYS}, None),
        url("bot_forget", "shop", label="production"): ({KEYS}, {KEYS}),
        url("apikey_changelist"): ({KEYS}, None),
        url("delivery_changelist"): ({KEYS}, {KEYS}),
        url("apikey_add"): ({KEYS}, {KEYS}),
        url("apikey_change", key): ({KEYS}, None),
        url("apikey_history", key): ({KEYS}, None),
        url("apikey_delete", key): ({KEYS}, {KEYS}),
    }


def knock(person, doors):
    for path, rights in doors.items():
        for method, opening in zip(("get", "post"), rights, strict=True):
            if opening is not None:
                with rolled_back():
                    yield method, path, opening, getattr(person.client, method)(path, follow=True)


def test_the_walk_covers_every_url(site):
    walked = {
        resolve(path.partition("?")[0]).url_name for path in doors_of(site[0]) | other_doors()
    }
    admins = (admin.site.get_model_admin(model) for model in admin.site._registry)
    names = {pattern.name or "" for each in admins for pattern in each.get_urls()}
    assert walked == {name for name in names if name.startswith("flows_cms_")}


@pytest.mark.parametrize("grant", HELD)
def test_a_grant_opens_exactly_its_pages_and_a_refusal_says_whom_to_ask(site, grant):
    person = staff(grant)
    for method, path, opening, response in knock(person, doors_of(site[0]) | other_doors()):
        text = response.content.decode()
        assert (response.status_code == 200) == bool(opening & HELD[grant]), (method, path)
        if response.status_code != 200:
            assert response.status_code in (403, 404)
            assert "ask " in text.lower(), (method, path)
        if grant in ROLES:
            assert not [secret for secret in SECRETS if secret in text], (method, path)


@pytest.mark.parametrize("role", ROLES)
def test_another_bots_flow_is_answered_as_one_that_does_not_exist(site, role):
    for method, path, _opening, response in knock(staff(role), doors_of(site[1])):
        text = response.content.decode().partition('id="content-start"')[2]
        assert response.status_code == 404, (method, path)
        assert not [secret for secret in SECRETS if secret in text], (method, path)


@pytest.mark.parametrize("grant", [grant for grant in HELD if HELD[grant]])
def test_no_link_leads_to_a_refusal(site, grant):
    person, flow = staff(grant), site[0]
    starts = [url("report_changelist"), url("bot", "shop")]
    if VIEW in HELD[grant]:
        starts += [url(f"values{name}", "shop") for name in ("", "_history")]
        starts += [
            url("values_value", "shop", value="hours"),
            url("values_variant", "shop", variant="leeds"),
        ]
        starts += [url("flow_changelist"), url("flow_change", flow.pk)]
        starts += [url("flow_history", flow.pk, tab=tab) for tab in ("versions", "kept")]
        starts += [
            url(f"node_{name}", flow.nodes.get(name="spare").pk) for name in ("change", "history")
        ]
    links = {link for start in starts for link in person.open(start).links}
    for link in sorted(link for link in links if link and link.startswith("/admin/flows_cms/")):
        response = person.client.get(link, follow=True)
        assert response.status_code == 200, link
        assert b'<li class="error">' not in response.content, link


def save(actor, flow, change):
    node = Node.objects.get(flow=flow, name="sorry")
    editing.save_edit(actor, node, Edit(saved=change(node)))


def save_from_a_page(actor, flow, **columns):
    sheet = Sheet.stored(Node.objects.get(flow=flow, name="sorry"))
    seen = sheet.contents()
    sheet.own.fill(sheet.own.columns() | columns)
    editing.save_sheet(actor, seen, sheet)


def reworded(node):
    return [Message(node=node, content="More")]


def retargeted(node):
    function = node.functions.get()
    function.target = node
    return [function]


def renamed(node):
    node.name = "renamed"
    return []


def noted_on_the_map(now):
    key = NodeKey(None, "sorry")
    return reword(now, key, now.nodes[key], {("notes",): "Check this"})


def linked_on_the_map(now):
    return connect(now, NodeKey(None, "sorry"), Via("tool", "place_order"), NewNode("new"))


def a_file(flow, slug):
    document = exported(flow)
    document["nodes"]["sorry"]["task_messages"] = []
    config = FlowConfig.model_validate(document)
    return editing.FlowFile(config=config, notes=NO_NOTES, slug=slug, bot=flow.bot)


def a_folder(flow):
    file = Filed(FlowContent(text=json.dumps(saying("Hi"))))
    return Filing(bot=flow.bot, files={Subject("flow", "new"): file})


def operations(flow):
    spare, unseen = flow.nodes.get(name="spare"), {"previewed": None}
    flows, search = Flow.objects.filter(pk=flow.pk), Search("caller")
    dead = editing.duplicate_flow(DESIGNER, flow.pk, f"{flow.slug}_dead")
    step = editing.replace(DESIGNER, flows, Search("Greet"), "Welcome", **unseen).step
    edit = ValueEdit.objects.filter(bot=flow.bot).first().pk
    warning, key = warning_of(flow), ApiKey.objects.get().pk
    return [
        ({WORDING}, lambda a: save(a, flow, reworded)),
        ({STRUCTURE}, lambda a: save(a, flow, retargeted)),
        ({STRUCTURE}, lambda a: save(a, flow, renamed)),
        ({WORDING}, lambda a: save_from_a_page(a, flow, notes="More")),
        ({STRUCTURE}, lambda a: save_from_a_page(a, flow, name="renamed")),
        ({WORDING}, lambda a: editing.restore(a, flow.pk, 1, **unseen)),
        ({WORDING}, lambda a: editing.replace(a, flows, search, "guest", **unseen)),
        ({WORDING}, lambda a: editing.undo(a, step)),
        ({WORDING}, lambda a: save_scenario(a, flow.pk, ordering("New"))),
        ({WORDING}, lambda a: restore_scenario(a, flow.pk, edit_of(flow), **unseen)),
        ({WORDING}, lambda a: replace_scenarios(a, flow.pk, [], **unseen)),
        ({WORDING}, lambda a: delete_scenario(a, flow.pk, flow.scenarios.get().pk, **unseen)),
        (
            {WORDING},
            lambda a: editing.import_flow(a, a_file(flow, flow.slug), replace=True, **unseen),
        ),
        ({STRUCTURE}, lambda a: editing.import_flow(a, a_file(flow, "new"), **unseen)),
        ({STRUCTURE}, lambda a: editing.create_flow(a, Flow(slug="new", bot=flow.bot))),
        ({STRUCTURE}, lambda a: pull(a, Filing(bot=flow.bot, files={}))),
        ({STRUCTURE}, lambda a: push(a, [a_folder(flow)], PushOptions())),
        ({STRUCTURE}, lambda a: editing.duplicate_flow(a, flow.pk, "new")),
        ({STRUCTURE}, lambda a: editing.duplicate_node(a, spare)),
        ({WORDING}, lambda a: editing.design(a, flow.pk, noted_on_the_map, step=uuid4())),
        ({STRUCTURE}, lambda a: editing.design(a, flow.pk, linked_on_the_map, step=uuid4())),
        ({STRUCTURE}, lambda a: editing.delete_part(a, spare, **unseen)),
        ({STRUCTURE}, lambda a: editing.delete_flows(a, [dead.pk], **unseen)),
        (
            {WORDING, STAGING, PRODUCTION},
            lambda a: editing.set_accepted(a, flow.pk, warning, accepted=True),
        ),
        ({STAGING}, lambda a: publishing.release(a, flow.pk, "staging", **unseen)),
        ({PRODUCTION}, lambda a: publishing.release(a, flow.pk, "production", **unseen)),
        ({PRODUCTION}, lambda a: roll_out(a, flow.pk, "production", 5, **unseen)),
        ({STAGING}, lambda a: stop_rollout(a, flow.pk, "staging", **unseen)),
        ({WORDING}, lambda a: ask_for_release(a, flow.pk, "staging", **unseen)),
        ({PRODUCTION}, lambda a: answer_request(a, flow.requests.get().pk, "sent_back", "No")),
        ({STAGING}, lambda a: publishing.withdraw(a, flow.pk, "staging", **unseen)),
        ({PRODUCTION}, lambda a: publishing.withdraw(a, flow.pk, "production", **unseen)),
        (
            {PRODUCTION},
            lambda a: publishing.release_group(a, {flow.pk: None}, "production", **unseen),
        ),
        ({WORDING}, lambda a: save_cells(a, flow.bot, [CellChange(LEEDS, "9 to 6", "never")])),
        ({WORDING}, lambda a: naming.make_value(a, flow.bot, "desk", "0113")),
        ({WORDING}, lambda a: replace_in_values(a, flow.bot, search, "guest", **unseen)),
        ({WORDING}, lambda a: take_back(a, flow.bot, edit, **unseen)),
        ({STRUCTURE}, lambda a: import_values(a, flow.bot, ValueSet({"a": "b"}), **unseen)),
        ({STRUCTURE}, lambda a: naming.rename_value(a, flow.bot, "hours", "times")),
        ({STRUCTURE}, lambda a: naming.rename_variant(a, flow.bot, "leeds", "hull")),
        ({STRUCTURE}, lambda a: naming.delete_cell(a, flow.bot, LEEDS, **unseen)),
        ({PEOPLE}, lambda a: set_manager(a, Group.objects.first(), flow.bot, "leeds", ["hours"])),
        ({KEYS}, lambda a: keys.issue_key(a, ApiKey(name="new", bot=flow.bot))),
        ({KEYS}, lambda a: keys.revoke_keys(a, [key])),
        ({KEYS}, lambda a: keys.forget_report(a, "shop", "production", **unseen)),
        ({PEOPLE}, lambda a: roles.set_role(a, Group.objects.first(), "writer", "shop", held=True)),
    ]


def all_rows():
    with connection.cursor() as cursor:
        for table in connection.introspection.django_table_names():
            if table.startswith(("flows_cms", "auth_group")):
                cursor.execute(f"SELECT * FROM {table} ORDER BY 1")
                yield cursor.fetchall()


def may_write(query):
    is_lock = 'SET "revision" = "flows_cms_flow"."revision" WHERE' in query["sql"]
    return not (is_lock or query["sql"].startswith(("SELECT", "SAVEPOINT", "RELEASE", "ROLLBACK")))


def test_each_operation_checks_its_actor(site):
    for grant in HELD:
        staff(grant, grant)
    actors = {grant: Actor.of(User.objects.get(username=grant)) for grant in HELD}
    for flow in site:
        listed, before = operations(flow), list(all_rows())
        for grant, actor in actors.items():
            held = HELD[grant] if flow.bot == "shop" or grant not in ROLES else set()
            for number, (needed, operation) in enumerate(listed):
                refusals = () if needed & held else [FlowError]
                with rolled_back():
                    with CaptureQueriesContext(connection) as queries, suppress(*refusals):
                        operation(actor)
                    wrote = any(map(may_write, queries)) and list(all_rows()) != before
                assert wrote == bool(needed & held), (flow.slug, grant, number)


def test_a_save_cannot_reach_rows_outside_its_page(site):
    flow, rival = site
    before = everything_stored()
    for row in (
        Message.objects.filter(node__flow=rival).first(),
        Message(node=rival.nodes.get(name="sorry"), content="Planted"),
        Function.objects.get(node__flow=flow, name="place_order"),
    ):
        with pytest.raises(NotFound):
            save(DESIGNER, flow, lambda node, row=row: [row])
    assert everything_stored() == before


def test_one_teams_replacement_leaves_the_others_drafts(site):
    flow, rival = site
    theirs = exported(rival)
    staff("writer").open(url("flow_find", q="caller", replacement="guest", preview=1)).submit()
    assert "caller" not in json.dumps(exported(flow))
    assert exported(rival) == theirs


def test_a_flow_cannot_be_moved_or_imported_into_a_hidden_bot(site):
    staff("designer")
    actor = Actor.of(User.objects.get(username="sam"))
    store(saying("Hi"), "mine", actor=actor)
    with pytest.raises(NotAllowed):
        store(saying("Hi"), "mine", actor=actor, bot="rivalbot")
    with pytest.raises(FlowError, match="already a flow with this slug"):
        store(saying("Hi"), "rivalflow", actor=actor)


def test_a_refusal_names_those_who_may(site):
    staff("publisher", "pat")
    response = staff("writer").client.get(url("flow_publish", site[0].pk))
    assert "You may not publish to production. Ask pat." in response.content.decode()


def test_a_role_is_given_to_a_group_and_taken_back_on_the_bots_page(ada, site):
    sam, team = staff("view_user"), Group.objects.create(name="Shop team")
    team.user_set.add(User.objects.get(username="sam"))
    change = {"holder": f"group:{team.pk}", "role": "viewer"}
    page = ada.open(url("bot_people", "shop")).submit(change)
    assert "Group: Shop team Viewer" in page.text
    assert "1 flow" in sam.open(url("flow_changelist")).text
    page.submit(change, remove="yes")
    assert sam.client.get(url("flow_changelist")).status_code == 403


def test_text_typed_before_a_role_was_taken_away_stays_in_the_browser(site):
    page = staff("designer").open(url("subflow_change", Subflow.objects.get(flow=site[0]).pk))
    User.objects.get(username="sam").user_permissions.set([roles.role_permission("viewer", "shop")])
    response = page.client.post(page.url, page.fields | {"name": "mine", "_kept": "copy"})
    assert (response.status_code, b"kept in this browser" in response.content) == (403, True)
    assert "flows_cms_saved_copy" not in response.cookies

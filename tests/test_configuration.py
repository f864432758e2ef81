"""Settings, ``register()``, system checks, permissions and groups."""

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core.checks import run_checks
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection

from flows_cms import registry
from flows_cms.access import Actor
from flows_cms.core import FlowError
from flows_cms.publishing import publish

from . import bots


def checks():
    return {m.id: m.msg for m in run_checks() if str(m.id).startswith("flows_cms.")}


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    registry.register("shop", bots, session_facts=["shop_name"], action_types=["notify_staff"])


def test_sound_or_absent_settings_pass(shop, settings):
    assert checks() == {}
    del settings.FLOWS_CMS
    assert checks() == {}


def test_django_jsonform_must_be_installed(settings):
    settings.INSTALLED_APPS = [app for app in settings.INSTALLED_APPS if app != "django_jsonform"]
    assert list(checks()) == ["flows_cms.E001"]


def shop_with(**entries):
    return {"BOTS": {"shop": bots.SETTINGS | entries}}


def test_settings_and_register_take_the_same_declarations(settings, monkeypatch):
    declared = {
        "session_facts": {"caller": {"name": "Sam"}},
        "blank_facts": ["address"],
        "global_tools": ["opening_hours"],
        "action_types": [],
    }
    settings.FLOWS_CMS = shop_with(**{name.upper(): value for name, value in declared.items()})
    monkeypatch.setattr(registry, "_registered", {})
    registry.register("other", bots, **declared)
    shop, other = registry.manifests().values()
    assert shop == other
    assert (shop.session_facts, shop.blank_facts) == (("caller.name", "address"), ("address",))
    assert list(shop.global_tools) == ["opening_hours"]


@pytest.mark.parametrize(
    ("value", "code", "place"),
    [
        ([], "E002", "FLOWS_CMS:"),
        ({"bots": {}}, "E002", "FLOWS_CMS['bots']"),
        ({"BOTS": {"a b": bots.SETTINGS}}, "E002", "['a b']"),
        ({"BOTS": {"shop": {}}}, "E002", "['shop']['HANDLERS']"),
        (shop_with(HANDLERS="tests.bots"), "E002", "['HANDLERS']"),
        (shop_with(SESSION_FACTS="name"), "E002", "['SESSION_FACTS']"),
        (shop_with(SESION_FACTS=[]), "E002", "['SESION_FACTS']"),
        (shop_with(HANDLERS=["tests.absent"]), "E003", "tests.absent"),
        (shop_with(STATE_WRITES={"place_ordr": ["x"]}), "E003", "Did you mean 'place_order'"),
    ],
)
def test_a_mistake_is_named_and_its_bot_is_left_out(settings, value, code, place):
    settings.FLOWS_CMS = value
    assert place in checks()[f"flows_cms.{code}"]
    assert registry.manifests() == {}


def test_a_bot_is_declared_in_one_place(shop, registered):
    assert list(checks()) == ["flows_cms.E004"]


def test_two_handlers_with_one_name_are_a_warning(settings):
    settings.FLOWS_CMS = shop_with(HANDLERS=["tests.bots", {"place_order": bots.opening_hours}])
    assert "'place_order'" in checks()["flows_cms.W001"]


def test_register_does_what_the_setting_does(flow, settings, registered):
    settings.FLOWS_CMS = {}
    assert publish(flow, strict=True).moved


def test_register_refuses_a_name_that_no_flow_could_have():
    with pytest.raises(FlowError, match="cannot name a bot"):
        registry.register("a b", bots)


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "flows_cms", check=True, dry_run=True, verbosity=0)


def abilities(user):
    return {right.name.lower() for right in Actor.of(user).rights}


@pytest.mark.parametrize(
    ("group", "expected"),
    [
        ("Prompt writers", {"view", "wording"}),
        ("Flow designers", {"view", "wording", "structure"}),
        ("Publishers", {"view", "other_labels", "production"}),
    ],
)
def test_migrating_creates_the_groups(db, group, expected):
    user = User.objects.create(username="member")
    user.groups.add(Group.objects.get(name=group))
    assert abilities(user) == expected


@pytest.mark.parametrize(
    ("codename", "expected"),
    [
        ("view_flow", {"view"}),
        ("edit_wording", {"view", "wording"}),
        ("edit_structure", {"view", "wording", "structure"}),
        ("publish_flow", {"view", "other_labels"}),
        ("publish_production", {"view", "production"}),
        ("manage_keys", {"keys"}),
    ],
)
def test_each_permission_stands_alone(db, codename, expected):
    user = User.objects.create(username="member")
    user.user_permissions.add(Permission.objects.get(codename=codename))
    assert abilities(user) == expected


def test_migrating_again_leaves_a_changed_group_alone(db):
    publishers = Group.objects.get(name="Publishers")
    publishers.permissions.clear()
    emit_post_migrate_signal(verbosity=0, interactive=False, db="default")
    assert not publishers.permissions.exists()


def test_handlers_that_exit_on_import_are_reported(settings, tmp_path, monkeypatch):
    (tmp_path / "exiting.py").write_text("raise SystemExit(0)")
    monkeypatch.syspath_prepend(tmp_path)
    settings.FLOWS_CMS = {"BOTS": {"shop": {"HANDLERS": ["exiting"]}}}
    assert "SystemExit" in checks()["flows_cms.E003"]


def test_a_database_that_is_too_old_is_reported(shop, monkeypatch):
    monkeypatch.setattr(type(connection.features), "can_return_rows_from_bulk_insert", False)
    assert list(checks()) == ["flows_cms.E005"]

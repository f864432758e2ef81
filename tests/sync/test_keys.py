"""A key as an actor."""

import pytest
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError

from flows_cms.access import Actor, NotAllowed, NotFound, Right
from flows_cms.keys import issue_key
from flows_cms.models import ApiKey
from flows_cms.publishing import publish, release, withdraw

from ..admin.staff import Staff, url
from ..drafts import saying, store


def actor(bot="shop", **granted):
    return Actor.of_key(ApiKey(name="ada", bot=bot, **granted))


@pytest.mark.parametrize("own", ["", "staging", "production"])
@pytest.mark.parametrize("label", ["staging", "canary", "production"])
@pytest.mark.parametrize("operation", [release, withdraw])
def test_a_key_moves_its_own_label_and_no_other(flow, own, label, operation):
    publish(flow, label)
    if own == label:
        operation(actor(edits=True, publishes=own), flow.pk, label, previewed=None)
        return
    with pytest.raises(NotAllowed, match="--publishes"):
        operation(actor(edits=True, publishes=own), flow.pk, label, previewed=None)


def test_drafts_need_edits_on_their_own_bot(flow):
    for refused in (actor(), actor(publishes="production"), actor("other", edits=True)):
        with pytest.raises(NotFound):
            refused.flow(flow.pk)
        with pytest.raises(NotAllowed, match="--edits"):
            store(saying("Hi"), "new", actor=refused)
    assert store(saying("Hi"), actor=actor(edits=True)).flow.edited_by == "key 'ada'"


def test_no_account_can_have_a_keys_name():
    with pytest.raises(ValidationError):
        UnicodeUsernameValidator()(actor().name)


def test_nobody_gives_a_key_more_than_they_may_do(db, shop):
    assert "Edits drafts" not in Staff("sam", "manage_keys").open(url("apikey_add")).text
    keeper = Actor("sam", frozenset({Right.KEYS, Right.OTHER_LABELS}))
    for granted in ({"edits": True}, {"publishes": "production"}):
        with pytest.raises(NotAllowed):
            issue_key(keeper, ApiKey(name="ci", bot="shop", **granted))


def test_the_admin_grants_and_shows_both_rights(db, shop):
    sam = Staff("sam", "manage_keys", "edit_structure", "publish_flow")
    ApiKey(name="phone", bot="shop").issue()
    assert "Publishes to" not in sam.open(url("apikey_changelist")).text
    sam.open(url("apikey_add")).submit({"name": "ci", "edits": "on", "publishes": "staging"})
    key = ApiKey.objects.get(name="ci", edits=True)
    assert "Edits drafts yes Publishes to staging" in sam.open(url("apikey_change", key.pk)).text
    assert "staging" in sam.open(url("apikey_changelist")).text


def test_the_admin_says_that_a_key_cannot_publish_without_editing(db, shop):
    form = Staff("sam", "manage_keys", "edit_structure", "publish_flow").open(url("apikey_add"))
    assert "which this one cannot do" in form.submit({"name": "ci", "publishes": "staging"}).text

import pytest

from flows_cms.models import ApiKey


def test_a_key_is_printed_alone_stored_hashed_and_works_until_revoked(manage, client):
    ran = manage("flows_key", "create", "phone", "--bot", "shop")
    (key,) = ran.out.splitlines()
    headers = {"Authorization": f"Bearer {key}"}
    assert ran.err == ""
    assert key not in str(list(ApiKey.objects.values()))
    assert client.get("/api/flows/", headers=headers).status_code == 200
    assert manage("flows_key", "revoke", "phone").status == 0
    assert client.get("/api/flows/", headers=headers).status_code == 401
    assert manage("flows_key", "revoke", "phone").status == 1


def test_the_list_shows_every_key_and_a_revoked_name_is_free_again(manage):
    manage("flows_key", "create", "phone", "--bot", "shop")
    manage("flows_key", "revoke", "phone")
    ran = manage("flows_key", "create", "phone", "--bot", "new", "--reports", "staging")
    assert "'new' is a new bot" in ran.err
    in_use, revoked = manage("flows_key", "list").out.splitlines()
    assert in_use == "phone\tnew\treports for staging\tin use"
    assert revoked.startswith("phone\tshop\treads only\trevoked 2")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["taken", "--bot", "shop"], "in use"),
        (["", "--bot", "shop"], "name: "),
        (["a\nb", "--bot", "shop"], "name: "),
        (["a", "--bot", "a b"], "bot: "),
        (["a", "--bot", "shop", "--reports", "1"], "reports: '1' cannot be a label"),
    ],
)
def test_bad_input_gets_a_message_and_no_key(manage, arguments, message):
    manage("flows_key", "create", "taken", "--bot", "shop")
    ran = manage("flows_key", "create", *arguments)
    assert (ran.status, ran.out, ApiKey.objects.count()) == (1, "", 1)
    assert message in ran.err


def test_a_key_edits_and_publishes_only_if_it_is_made_to(manage):
    manage("flows_key", "create", "ci", "--bot", "shop", "--edits", "--publishes", "staging")
    assert manage("flows_key", "list").out == "ci\tshop\tedits, publishes to staging\tin use\n"
    ran = manage("flows_key", "create", "half", "--bot", "shop", "--publishes", "staging")
    assert "without --edits" in ran.err
    assert manage("flows_key", "create", "bad", "--bot", "shop", "--publishes", "1").status == 1

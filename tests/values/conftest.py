import pytest

from flows_cms.core.format.values import ValueSet, Variant
from flows_cms.models import ApiKey, BotValues

from ..commands.conftest import manage  # noqa: F401
from ..drafts import saying, store

CLINICS = ValueSet(
    {
        "clinic": "Bright Smiles",
        "hours": "9 to 5",
        "legal": "{{ clinic }} is insured.",
        "voice": "amy",
    },
    (),
    {
        "leeds": Variant(("+441134960000", "ls"), {"clinic": "Smiles Leeds", "voice": "bob"}),
        "york": Variant((), {"clinic": "Smiles York", "hours": "8 to 4"}),
    },
)


def put(values):
    BotValues.objects.update_or_create(bot="shop", defaults={"body": values.checked().text})


def said(document):
    return document["nodes"]["only"]["task_messages"][0]["content"]


@pytest.fixture
def booking(db, shop):
    put(CLINICS)
    return store(saying("{{ legal }} Open {{ hours }}."), "booking").flow


@pytest.fixture
def billing(booking):
    return store(saying("Pay {{ clinic }}."), "billing").flow


@pytest.fixture
def key(db):
    return ApiKey(name="bot", bot="shop").issue()


@pytest.fixture
def fetch(client, key):
    def get(query="", slug="booking", **headers):
        headers = {"Authorization": f"Bearer {key}", **headers}
        return client.get(f"/api/flows/{slug}/{query}", headers=headers)

    return get

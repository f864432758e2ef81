"""What the demo puts in its database. Each part is made only if it is missing."""

import secrets
from io import StringIO
from pathlib import Path

from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection, transaction

from flows_cms.access import Actor
from flows_cms.core.changes.search import Search
from flows_cms.core.format.placeholders import keys
from flows_cms.core.reading.scenarios import read_scenarios_beside
from flows_cms.editing import replace
from flows_cms.models import PRODUCTION, ApiKey, Flow
from flows_cms.models.bots import key_digest
from flows_cms.scenarios.saving import replace_scenarios

from ..environment import DATA_DIR, DEMO_KEY

EXAMPLES = Path(__file__).parent.parent / "examples" / "flows"
SCENARIOS = EXAMPLES.with_name("scenarios")
VALUES = EXAMPLES.parent / "values.yaml"
# The example files run in any Pipecat bot, which then sets these. Here each shop has its own.
SHARED = {"{{ shop_name }}": "{{ shop }}", "{{ opening_hours }}": "{{ hours }}"}
BOT = "demo"
FIRST_FLOW = "bike_repair"
SAMPLE_VALUES = {
    "caller.first_name": "Sam",
    "caller.phone": "555 0142",
    "contact_phone": "555 0199",
    "hire.days": 3,
    "hire.kind": "city",
    "hire.total": 54,
    "repair.job": "brakes",
    "repair.price": 35,
    "slot.day": "Friday",
    "slot.time": "eleven o'clock",
    "ticket.bike": "blue tourer",
    "ticket.total": 55,
    "turnaround": "two working days",
}

# The database holds only its hash, so it is kept to be shown on the next run.
PASSWORD_FILE = DATA_DIR / "demo-password"


def prepare(url: str) -> str:
    """Fill the database, and return the instructions for the site at ``url``."""
    with transaction.atomic():
        if not Flow.objects.exists():
            _load_examples()
        password, key, path = _password(), _key(), _path_to_fetch()
    connection.close()
    return f"""
Admin:     {url}/admin/
User name: admin
Password:  {password}

Fetch a flow as a bot would:

curl -H 'Authorization: Bearer {key}' {url}/api/{path}

Add ?variant=harbour for the second shop's.

To see what calls look like, run in another terminal: make calls PORT={url.rpartition(":")[2]}

Press Ctrl-C to stop. Your edits are kept in {DATA_DIR}.
"""


def _load_examples() -> None:
    call_command("flows_values", "import", VALUES, bot=BOT, stdout=StringIO())
    call_command("flows_import", EXAMPLES, bot=BOT, stdout=StringIO())
    actor = Actor.trusted("demo")
    for fact, value in SHARED.items():
        replace(actor, Flow.objects.all(), Search(fact), value, previewed=None)
    call_command("flows_publish", all=True, bot=BOT, stdout=StringIO())
    for flow in Flow.objects.all():
        used = keys(flow.draft().served.body)
        flow.sample_values = {key: SAMPLE_VALUES[key] for key in used if key in SAMPLE_VALUES}
        flow.save()
        # After publishing, so that starting the demo spends nothing on an LLM.
        if scenarios := read_scenarios_beside(SCENARIOS / f"{flow.slug}.yaml"):
            replace_scenarios(actor, flow.pk, scenarios, previewed=None)


def _password() -> str:
    admin = User.objects.filter(username="admin").first()
    if admin is None:
        PASSWORD_FILE.write_text(password := secrets.token_urlsafe(12))
        User.objects.create_superuser("admin", password=password)
        return password
    if admin.check_password(password := _read(PASSWORD_FILE)):
        return password
    return "(the one you chose; to reset it: .venv/bin/python manage.py changepassword admin)"


def _key() -> str:
    key = _read(DEMO_KEY)
    if not ApiKey.objects.active().filter(digest=key_digest(key)).exists():
        key = ApiKey(name=f"demo-{secrets.token_hex(2)}", bot=BOT, reports=PRODUCTION).issue()
        DEMO_KEY.write_text(key)
    return key


def _path_to_fetch() -> str:
    live = Flow.objects.filter(bot=BOT, labels__name=PRODUCTION)
    flow = live.filter(slug=FIRST_FLOW).first() or live.first()
    return f"flows/{flow.slug}/" if flow else "flows/"


def _read(file: Path) -> str:
    return file.read_text() if file.exists() else ""

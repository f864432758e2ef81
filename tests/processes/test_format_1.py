"""What users stored with format 1 opens whole: databases, fixtures and exported files.

The code of that time, taken from git, stores it all. Today's code is reached only as a user would.
"""

import json
import subprocess
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest

from .deployment import PASSWORD, ROOT, Site
from .programs import missing
from .staff import Staff
from .test_fixtures import AWKWARD, NATURAL_KEYS, TEXTS

COMMIT = "d10d38425f14014dd607ea0dcb878748731da949"
SLUGS = ["awkward", "bike_hire", "bike_repair", "half_built", "remote", "repair_status"]
# A key's name, and what it asks for.
FETCHES = [
    *[("demo", slug, "") for slug in ["awkward", "bike_hire", "bike_repair", "repair_status"]],
    ("demo", "bike_repair", "?label=staging"),
    ("demo", "bike_repair", "?version=1"),
    ("demo", "bike_repair", "?version=2"),
    ("demo", "awkward", "?label=staging"),
    ("demo", "remote", ""),
    ("remote", "remote", ""),
    ("revoked", "bike_hire", ""),
]
VERSIONS = [(slug, "1") for slug in SLUGS if slug != "half_built"] + [("bike_repair", "2")]
MODELS = (
    "action apikey case flow function keptdraft label labelmove message node report subflow version"
)
# What no command of that time could write.
SCRIPT = f"""
from django.contrib.auth.models import Group, User
from flows_cms.models import Flow, Node
from flows_cms.core.inspection import build_manifest
from project.examples import handlers

Flow.objects.filter(slug="awkward").update(notes="Ask Zoë", sample_values='{{"who":"Sam Sample"}}')
Node.objects.filter(flow__slug="awkward", name="no").update(notes="Two\\nlines: # é")
half_built = Flow.objects.create(slug="half_built", bot="demo")
half_built.nodes.create(name="no start").functions.create(name="unknown_tool")
writer = User.objects.create_user("writer", password={PASSWORD!r}, is_staff=True)
writer.groups.add(Group.objects.get(name="Prompt writers"))
manifest = build_manifest(
    [handlers],
    session_facts=handlers.SESSION_FACTS,
    action_types=handlers.ACTION_TYPES,
    state_writes=handlers.STATE_WRITES,
)
with open(FILE, "w") as file:
    file.write(manifest.model_dump_json())
"""


class Stored(NamedTuple):
    """A closed site of that time, with the files that it wrote and what it showed."""

    engine: str
    site: Site
    keys: dict
    seen: dict
    kept: dict

    def path(self, name) -> Path:
        return self.site.folder / name


@pytest.fixture(scope="module")
def old_code(tmp_path_factory):
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True)
    if archive.returncode:
        missing("The full git history")
    folder = tmp_path_factory.mktemp("format-1")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def stored(request, deployments, old_code):
    with closing(deployments.empty(request.param, old_code)) as site:
        site.manage("migrate")
        server = site.serve()
        keys, kept = fill(site, server)
        for name, options in [("ids.yaml", []), ("natural.yaml", NATURAL_KEYS)]:
            file = site.folder / name
            site.manage("dumpdata", "flows_cms", "--format=yaml", *options, "--output", file)
        for format in ("yaml", "json"):
            folder = site.folder / format
            site.manage("flows_export", "--all", "--format", format, "--output", folder)
        dump = json.loads(site.manage("dumpdata", "flows_cms"))
        assert {row["model"] for row in dump} == {f"flows_cms.{name}" for name in MODELS.split()}
        seen = everything(site, server, keys)
    assert [seen[fetch][0] for fetch in FETCHES] == [200] * 7 + [404, 404, 200, 401]
    return Stored(request.param, site, keys, seen, kept)


def fill(site, server):
    """Gives the keys by name, and what each kept draft held by its id."""
    examples = site.root / "project" / "examples" / "flows"
    awkward, manifest = site.folder / "awkward.json", site.folder / "manifest.json"
    awkward.write_text(json.dumps(AWKWARD))
    site.manage("createsuperuser", "--noinput", "--username=admin", "--email=")
    site.manage("flows_import", examples, awkward, "--publish")
    script = f"import flows_cms; assert flows_cms.__file__.startswith({str(site.root)!r})"
    site.manage("shell", "--command", f"{script}\nFILE = {str(manifest)!r}{SCRIPT}")

    keys = {
        name: site.manage("flows_key", "create", name, *options).strip()
        for name, options in [
            ("demo", ["--bot=demo"]),
            ("revoked", ["--bot=demo"]),
            ("remote", ["--bot=remote", "--reports=production"]),
        ]
    }
    site.manage("flows_key", "revoke", "revoked")
    report = server.request("PUT", "/api/manifest/", bearer(keys["remote"]), manifest.read_bytes())
    assert report.status == 200
    remote = ["--slug=remote", "--bot=remote", "--publish"]
    site.manage("flows_import", examples / "bike_hire.yaml", *remote)

    drafts = []
    for file, options in [(examples / "bike_hire.yaml", ["--publish=staging"]), (awkward, [])]:
        drafts.append(draft(site, "bike_repair"))
        site.manage("flows_import", file, "--replace", "--slug=bike_repair", *options)
    drafts.append(draft(site, "bike_repair"))
    site.manage("flows_import", examples / "repair_status.yaml", "--replace", "--slug=bike_repair")
    site.manage("flows_publish", "awkward", "--label=staging", "--note", "".join(["Why", *TEXTS]))
    site.manage("flows_unpublish", "awkward", "--label=staging")
    return keys, dict(zip([row["pk"] for row in site.rows("KeptDraft")], drafts, strict=True))


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def document(site, slug, *options):
    """An export as compact text, which keeps the order of keys and the type of each number."""
    return json.dumps(json.loads(site.manage("flows_export", slug, "--format=json", *options)))


def draft(site, slug):
    """A draft's document, and its notes, which an export writes as comments."""
    lines = map(str.strip, site.manage("flows_export", slug).split("\n"))
    return document(site, slug), [line for line in lines if line.startswith("#")]


def everything(site, server, keys):
    seen = {slug: draft(site, slug) for slug in SLUGS}
    seen |= {(slug, at): document(site, slug, "--at", at) for slug, at in VERSIONS}
    for key, slug, query in FETCHES:
        status, headers, body = server.fetch(slug, query, bearer(keys[key]))
        served = (headers["ETag"], headers["X-Flow-Version"], body) if status == 200 else None
        seen[key, slug, query] = status, served
    listed = json.loads(server.request("GET", "/api/flows/", bearer(keys["demo"])).body)
    seen["labels"] = {flow["slug"]: flow["labels"] for flow in listed["flows"]}
    seen["keys"] = [line.split("\t")[:2] for line in site.manage("flows_key", "list").splitlines()]
    return seen


def flow_page(site, slug):
    return f"/admin/flows_cms/flow/{site.row('Flow', slug=slug)['pk']}/"


def assert_whole(site, server, stored):
    assert everything(site, server, stored.keys) == stored.seen

    # An unchanged draft has the digest that it had, and a stored report is still understood.
    for slug in ["awkward", "bike_hire", "remote"]:
        assert "version 1 was already live" in site.manage("flows_publish", slug)
    manifest = stored.path("manifest.json").read_bytes()
    report = server.request("PUT", "/api/manifest/", bearer(stored.keys["remote"]), manifest)
    assert (report.status, json.loads(report.body)["checked"]) == (200, 1)

    staff = Staff(server)
    awkward = flow_page(site, "awkward")
    assert "Sam Sample" in staff.read(f"{awkward}change/")
    moves = staff.read(f"{awkward}history/?tab=moves")
    assert all(text in moves for text in ["Why", "staging", "command line"])
    staff.read(f"{flow_page(site, 'half_built')}change/")

    page = flow_page(site, "bike_repair")
    for kept_id, held in stored.kept.items():
        restore = f"{page}restore/?at=kept:{kept_id}"
        assert staff.submit(restore, staff.open(restore)).status == 302
        document_now, notes_now = draft(site, "bike_repair")
        assert document_now == held[0]
        assert set(held[1]) <= set(notes_now)
    assert "version 3 is now live" in site.manage("flows_publish", "bike_repair")


def test_a_database_migrates(deployments, stored):
    with closing(deployments.copy(stored.site, stored.engine)) as site:
        site.manage("migrate")
        server = site.serve()
        assert_whole(site, server, stored)
        Staff(server, username="writer").read(f"{flow_page(site, 'bike_hire')}change/")


@pytest.mark.parametrize("fixture", ["ids.yaml", "natural.yaml"])
def test_a_fixture_loads(deploy, stored, fixture):
    site = deploy(stored.engine)
    site.manage("flush", "--noinput")
    site.manage("createsuperuser", "--noinput", "--username=admin", "--email=")
    site.manage("loaddata", stored.path(fixture))
    assert_whole(site, site.serve(), stored)


def test_exported_files_import(deploy, stored):
    site = deploy(stored.engine)
    # A half-built draft could not be imported then either.
    for slug in sorted(set(SLUGS) - {"half_built"}):
        for format in ("yaml", "json"):
            file = stored.path(format) / f"{slug}.{format}"
            site.manage("flows_import", file, "--bot=demo", f"--slug={format}_{slug}")
        assert draft(site, f"yaml_{slug}") == stored.seen[slug]
        assert document(site, f"json_{slug}") == stored.seen[slug][0]

import argparse
import os
import platform
import secrets
import signal
import sys
from contextlib import nullcontext
from importlib import import_module
from importlib.metadata import version
from multiprocessing import get_context
from tempfile import TemporaryDirectory

import django
from django.core.management import call_command

from ..processes import postgres
from .report import heading

BOTH, SQLITE = ("SQLite", "PostgreSQL"), ("SQLite",)
SECTIONS = {
    "fetch": ("Fetching", BOTH),
    "client": ("The client", SQLITE),
    "checks": ("Reading and checking", SQLITE),
    "admin": ("The admin at 1,000 nodes", SQLITE),
    "crowd": ("The admin among 2,000 flows", SQLITE),
    "map": ("The map", SQLITE),
    "variants": ("Variants", BOTH),
    "scenarios": ("Scenarios", SQLITE),
    "calls": ("Taking in calls", BOTH),
    "watch": ("Watching a call", SQLITE),
    "million": ("Pages at a million calls", SQLITE),
}
DEFAULT = [section for section in SECTIONS if section != "million"]


def run(section, engine, database_url):
    """Set up a new site in this process, and measure one section on it."""
    with TemporaryDirectory(prefix="flows-bench-") as folder:
        os.environ.update(
            DATA_DIR=folder,
            DATABASE_URL=database_url,
            DJANGO_SETTINGS_MODULE="tests.benchmarks.settings",
            SECRET_KEY=secrets.token_urlsafe(50),
            DEBUG="0",
            HTTPS="0",
        )
        django.setup()
        call_command("collectstatic", interactive=False, verbosity=0)
        call_command("migrate", run_syncdb=True, verbosity=0)
        import_module(f"tests.benchmarks.{section}").measure(engine)


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(SECTIONS)}")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section called {', '.join(unknown)}")
    # So that servers and clusters are stopped on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    libraries = ("Django", "djangorestframework", "pydantic", "pipecat-ai", "gunicorn")
    versions = ", ".join(f"{name} {version(name)}" for name in libraries)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {versions}", flush=True)
    has_postgres = postgres.find_programs()
    if not has_postgres:
        print("PostgreSQL is not installed, so its rows are left out.", file=sys.stderr)
    for section in options.sections or DEFAULT:
        title, engines = SECTIONS[section]
        heading(title)
        for engine in engines if has_postgres else SQLITE:
            with postgres.cluster() if engine == "PostgreSQL" else nullcontext("") as url:
                # Django can be set up only once in a process.
                child = get_context("fork").Process(target=run, args=(section, engine, url))
                child.start()
                child.join()
            if child.exitcode:
                sys.exit(f"'{section}' failed on {engine}.")


main()

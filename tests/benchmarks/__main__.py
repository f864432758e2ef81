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

BOTH = ("SQLite", "PostgreSQL")
SECTIONS = {
    "fetch": BOTH,
    "load": BOTH,
    "client": ("SQLite",),
    "checks": ("SQLite",),
    "writes": BOTH,
    "variants": BOTH,
    "git": BOTH,
    "admin": ("SQLite",),
    "map": ("SQLite",),
    "scenarios": ("SQLite",),
    "crowd": BOTH,
    "calls": BOTH,
    "million": ("SQLite",),
    "watch": ("SQLite",),
    "tools": ("SQLite",),
}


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
    parser.add_argument("--engine", choices=BOTH, help="default: both")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section called {', '.join(unknown)}")
    # So that servers and clusters are stopped on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    libraries = ("Django", "djangorestframework", "pydantic", "pipecat-ai", "gunicorn", "uvicorn")
    versions = ", ".join(f"{name} {version(name)}" for name in libraries)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {versions}", flush=True)
    for section in options.sections or SECTIONS:
        for engine in SECTIONS[section]:
            if options.engine not in (None, engine):
                continue
            if engine == "PostgreSQL" and not postgres.find_programs():
                print(f"\nPostgreSQL is not installed, so '{section}' was not run on it.")
                continue
            with postgres.cluster() if engine == "PostgreSQL" else nullcontext("") as url:
                # Django can be set up only once in a process.
                child = get_context("fork").Process(target=run, args=(section, engine, url))
                child.start()
                child.join()
            if child.exitcode:
                sys.exit(f"'{section}' failed on {engine}.")


main()

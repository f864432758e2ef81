"""Pulling and pushing 200 flows over HTTP, beside exporting and importing them on the database."""

import shutil
from contextlib import redirect_stdout
from io import StringIO
from itertools import count

from django.conf import settings
from django.core.management import call_command

from flows_cms.client import cli
from flows_cms.models import ApiKey, Message

from . import flows
from .servers import serve
from .timing import race, table

FLOWS = 200


def measure(engine):
    for number in range(FLOWS):
        flows.store(f"flow_{number}", flows.document(10, seed=number), live=False)
    key, editions = ApiKey(name="git", bot="bench", edits=True).issue(), count()
    folder, plain = settings.DATA_DIR / "git", settings.DATA_DIR / "plain"

    def command(*arguments):
        call_command(*arguments, stdout=StringIO(), stderr=StringIO())

    def reword(how_many):
        edition = f"Edition {next(editions)}."
        for number in range(how_many):
            file = folder / f"flow_{number}.yaml"
            file.write_text(file.read_text().replace("text: ", f"text: {edition} ", 1))
        return edition

    def reword_both():
        Message.objects.filter(node__name="step_5").update(content=reword(FLOWS))

    def timed(runner, before=lambda: None):
        return race(runner, before=before, rounds=3)[0]

    with serve() as port:

        def sync(name):
            address = ["--url", f"http://127.0.0.1:{port}/api/", "--key", key]
            with redirect_stdout(StringIO()) as said:
                assert cli.main([name, str(folder), *address]) == 0, said.getvalue()

        exported = timed(lambda: command("flows_export", "--all", "-o", plain))
        imported = timed(lambda: command("flows_import", plain, "--replace"))
        rows = [
            (text, taken := timed(lambda name=name: sync(name), before), taken / baseline)
            for text, name, before, baseline in [
                ("First pull", "pull", lambda: shutil.rmtree(folder, True), exported),
                ("Pull, nothing new", "pull", lambda: None, exported),
                ("Push, one flow changed", "push", lambda: reword(1), imported),
                ("Push, all changed on both sides", "push", reword_both, imported),
            ]
        ]
    columns = [
        f"{FLOWS} flows of 10 nodes",
        "ms",
        "÷ `flows_export`, or an unchanged `flows_import`",
    ]
    table(f"Git, {engine}", columns, rows)

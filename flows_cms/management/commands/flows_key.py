from typing import Any

from django.core.management.base import CommandError, CommandParser

from ...keys import issue_key, revoke_keys
from ...models import ApiKey, load_bots
from ..base import ACTOR, FlowCommand


class Command(FlowCommand):
    help = "Create, revoke and list the keys with which bots and repositories reach their flows."

    def add_arguments(self, parser: CommandParser) -> None:
        # Not subparsers, after which Django's own options, such as --settings, are refused.
        add = parser.add_argument
        add("action", choices=["create", "revoke", "list"], help="a new key is shown only once")
        add("name", nargs="?", metavar="NAME", help="the key to create or revoke")
        add("--bot", help="with create: the bot whose flows it reads")
        add("--reports", default="", metavar="LABEL", help="with create: let it report tools")
        add("--edits", action="store_true", help="with create: let it pull and push drafts")
        add("--publishes", default="", metavar="LABEL", help="with create: let a push publish")

    def handle(self, *args: Any, action: str, name: str | None, **options: Any) -> None:
        if action == "list":
            self._list()
        elif name is None:
            raise CommandError(f"Name the key to {action}.")
        elif action == "revoke":
            self._revoke(name)
        elif options["bot"] is None:
            raise CommandError("Say with --bot whose flows the key reads.")
        else:
            granted = {field: options[field] for field in ("bot", "reports", "edits", "publishes")}
            self._create(ApiKey(name=name, **granted))

    def _create(self, key: ApiKey) -> None:
        known = load_bots()
        self.stdout.write(issue_key(ACTOR, key))
        if key.bot not in known:
            self.remark(f"'{key.bot}' is a new bot. It has to report its tools before you publish.")
        if key.publishes and not key.edits:
            self.remark("A key publishes by pushing, which this one cannot do without --edits.")

    def _revoke(self, name: str) -> None:
        if not revoke_keys(ACTOR, ApiKey.objects.filter(name=name).values_list("pk", flat=True)):
            raise CommandError(f"There is no key called '{name}' in use.")
        self.stdout.write(f"Revoked '{name}'.")

    def _list(self) -> None:
        for key in ApiKey.objects.all():
            granted = [
                key.reports and f"reports for {key.reports}",
                "edits" if key.edits else "",
                key.publishes and f"publishes to {key.publishes}",
            ]
            rights = ", ".join(filter(None, granted)) or "reads only"
            state = f"revoked {key.revoked_at:%Y-%m-%d}" if key.revoked_at else "in use"
            self.stdout.write(f"{key.name}\t{key.bot}\t{rights}\t{state}")

from typing import Any

from django.core.management.base import CommandError, CommandParser

from ...models import ApiKey, load_bots
from ..base import FlowCommand


class Command(FlowCommand):
    help = "Create, revoke and list the keys with which bots read their flows."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="print a new key, which is shown only once")
        create.add_argument("name", metavar="NAME")
        create.add_argument("--bot", required=True, help="the bot whose flows it reads")
        create.add_argument("--reports", default="", metavar="LABEL", help="let it report tools")
        actions.add_parser("revoke", help="stop a key at once").add_argument("name", metavar="NAME")
        actions.add_parser("list", help="list keys, without their secrets")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "create":
            self._create(
                ApiKey(name=options["name"], bot=options["bot"], reports=options["reports"])
            )
        elif action == "revoke":
            self._revoke(options["name"])
        else:
            self._list()

    def _create(self, key: ApiKey) -> None:
        known = load_bots()
        self.stdout.write(key.issue())
        if key.bot not in known:
            self.remark(f"'{key.bot}' is a new bot. It has to report its tools before you publish.")

    def _revoke(self, name: str) -> None:
        if not ApiKey.objects.filter(name=name).revoke():
            raise CommandError(f"There is no key called '{name}' in use.")
        self.stdout.write(f"Revoked '{name}'.")

    def _list(self) -> None:
        for key in ApiKey.objects.all():
            reports = f"reports for {key.reports}" if key.reports else "reads only"
            state = f"revoked {key.revoked_at:%Y-%m-%d}" if key.revoked_at else "in use"
            self.stdout.write(f"{key.name}\t{key.bot}\t{reports}\t{state}")

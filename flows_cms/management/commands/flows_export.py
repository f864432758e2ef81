import os
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from ...drafts.exporting import FORMATS, export
from ...models import Flow
from ..base import FlowCommand
from ..files import write_files


class Command(FlowCommand):
    help = "Write a flow's draft, or one of its versions, as a Pipecat document."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug", nargs="?", metavar="SLUG")
        add("--all", action="store_true", help="every flow, into the folder named by -o")
        add("--bot", help="with --all: only this bot's flows")
        add("--at", metavar="LABEL_OR_NUMBER", help="a version in place of the draft")
        add("--format", choices=FORMATS, help="default: json if PATH ends in .json, else yaml")
        add("-o", "--output", metavar="PATH", help="default: standard output")

    def handle(self, *args: Any, slug: str | None, at: str | None, **options: Any) -> None:
        output = Path(options["output"]) if options["output"] else None
        format = options["format"] or ("json" if str(output).lower().endswith(".json") else "yaml")
        if bool(slug) == options["all"]:
            raise CommandError("Name one flow, or give --all.")
        if slug and options["bot"]:
            raise CommandError("--bot chooses among --all. Leave it out when you name a flow.")
        if slug:
            flows = [self.flow(slug)]
        elif output is None:
            raise CommandError("--all writes one file for each flow. Name their folder with -o.")
        else:
            flows = self._all(options["bot"], at)
        texts = {flow.slug: export(flow, at=at, format=format) for flow in flows}
        if output is None:
            self.write_file_to_stdout(texts[flows[0].slug])
        elif options["all"] or str(options["output"]).endswith(("/", os.sep)) or output.is_dir():
            files = {_file_in(output, name, format): text for name, text in texts.items()}
            write_files(files, make_folders=True)
        else:
            write_files({output: texts[flows[0].slug]}, make_folders=False)

    def _all(self, bot: str | None, at: str | None) -> list[Flow]:
        flows = Flow.objects.filter(bot=bot) if bot else Flow.objects.all()
        if found := list(flows.filter(labels__name=at) if at and not at.isdigit() else flows):
            return found
        raise CommandError("No flow matches, so nothing was written. Check --bot and --at.")


def _file_in(folder: Path, slug: str, format: str) -> Path:
    if slug.lower() == "flow":
        # An import names a flow.yaml after its folder.
        folder /= slug
    return folder / f"{slug}.{format}"

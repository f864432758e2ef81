import os
from collections.abc import Container
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from ...core.disk import write_files
from ...core.format.values import VALUES_FILE, ValueSet
from ...core.reading.folders import values_files
from ...core.reading.scenarios import scenarios_path
from ...core.writing import values_to_yaml
from ...drafts.exporting import FORMATS, export
from ...drafts.review import review
from ...drafts.sources import find_version
from ...models import Flow, values_of
from ...scenarios.exporting import export_for_eval, export_scenarios
from ..base import FlowCommand

EVAL = "pipecat-eval"


class Command(FlowCommand):
    help = "Write a flow's draft, or one of its versions, as a Pipecat document."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug", nargs="?", metavar="SLUG")
        add("--all", action="store_true", help="every flow, into the folder named by -o")
        add("--bot", help="with --all: only this bot's flows")
        add("--at", metavar="LABEL_OR_NUMBER", help="a version in place of the draft")
        add("--variant", metavar="NAME", help="fill in its values, or with 'default' the defaults")
        add(
            "--format",
            choices=[*FORMATS, EVAL],
            help=f"default: json if PATH ends in .json, else yaml; {EVAL} writes the scenarios",
        )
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
        if format == EVAL and options["all"]:
            flows = [flow for flow in flows if flow.scenarios.exists()]
        texts = {flow: self._text(flow, at, format, options["variant"]) for flow in flows}
        if output is None:
            self.write_file_to_stdout(texts[flows[0]])
            return
        is_folder = str(options["output"]).endswith(("/", os.sep)) or output.is_dir()
        into_folder = options["all"] or is_folder
        suffix = "eval.yaml" if format == EVAL else format
        files = {}
        for flow, text in texts.items():
            path = _file_in(output, flow.slug, suffix) if into_folder else output
            files[path] = text
            is_flow_file = format != EVAL and (path.is_file() or not path.exists())
            beside = scenarios_path(path)
            # A file that an earlier export left would bring deleted scenarios back.
            if is_flow_file and path.suffix and (flow.scenarios.exists() or beside.exists()):
                files[beside] = export_scenarios(flow, at)
        if options["all"] and options["variant"] is None and format != EVAL:
            files |= self._values(output, flows, at, files)
        write_files(files, make_folders=into_folder)
        if slug and options["variant"] is None and format != EVAL:
            self._remark_on_values(flows[0], at, path)

    def _remark_on_values(self, flow: Flow, at: str | None, path: Path) -> None:
        """As a bot's fallback, the file would otherwise fail only once there is an outage."""
        edition = review(flow).edition if at is None else find_version(flow, at).edition
        if edition.uses and not path.with_name(VALUES_FILE).exists():
            self.remark(
                f"{flow}: its values are left as {{{{ name }}}}, so a bot cannot run this file "
                f"alone. Give --variant, or put a {VALUES_FILE} beside it with flows_values export."
            )

    def _text(self, flow: Flow, at: str | None, format: str, variant: str | None) -> str:
        if format != EVAL:
            return export(flow, at=at, format=format, variant=variant)
        text, left_out = export_for_eval(flow, at)
        for line in left_out:
            self.remark(f"{flow}: {line}")
        return text

    def _all(self, bot: str | None, at: str | None) -> list[Flow]:
        flows = Flow.objects.filter(bot=bot) if bot else Flow.objects.all()
        if found := list(flows.filter(labels__name=at) if at and not at.isdigit() else flows):
            return found
        raise CommandError("No flow matches, so nothing was written. Check --bot and --at.")

    def _values(
        self, folder: Path, flows: list[Flow], at: str | None, taken: Container[Path]
    ) -> dict[Path, str]:
        """``values.yaml`` or, where that name would not do, each bot's ``BOT.values.yaml``."""
        files, bots = {}, {flow.bot for flow in flows}
        for bot in bots:
            values = (
                self._published([f for f in flows if f.bot == bot], at) if at else values_of(bot)
            )
            path = folder / VALUES_FILE
            if len(bots) > 1 or path in taken:
                path = folder / f"{bot}.{VALUES_FILE}"
            if values or path in values_files(folder):
                files[path] = values_to_yaml(values)
        return files

    def _published(self, flows: list[Flow], at: str) -> ValueSet:
        versions = sorted((find_version(flow, at) for flow in flows), key=lambda v: v.created_at)
        if len({version.edition.values.digest for version in versions}) > 1:
            self.remark(
                f"The versions' values differ. Those of '{versions[-1].flow}' were written."
            )
        return versions[-1].edition.values


def _file_in(folder: Path, slug: str, suffix: str) -> Path:
    if slug.lower() == "flow":
        # An import names a flow.yaml after its folder.
        folder /= slug
    return folder / f"{slug}.{suffix}"

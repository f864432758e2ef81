from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from ...core.disk import write_files
from ...core.format.values import ValueSet
from ...core.reading.files import DiskFiles
from ...core.reading.limits import MAX_BYTES
from ...values.importing import FILE_TYPES, as_file, from_file, import_values, preview_import_values
from ...values.plans import known_bots, stored_values
from ..base import ACTOR, FlowCommand, change_lines


class Command(FlowCommand):
    help = "Import or export a bot's values and variants, as YAML or a spreadsheet."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("action", choices=["import", "export"])
        add("file", nargs="?", metavar="FILE", help="to import: .yaml, .csv or .xlsx")
        add("--bot", help="default: the only one")
        add("--dry-run", action="store_true", help="say what would change, and write nothing")
        add("--format", choices=FILE_TYPES, help="default: by the end of PATH, else yaml")
        add("-o", "--output", metavar="PATH", help="default: standard output")

    def handle(self, *args: Any, action: str, file: str | None, **options: Any) -> None:
        if (action == "import") != bool(file) or (file and options["output"]):
            raise CommandError("Write 'import FILE', or 'export' with -o PATH if you want a file.")
        bots = sorted(known_bots())
        bot = options["bot"] or (bots[0] if len(bots) == 1 else "")
        if bot not in bots:
            why = f"There is no bot called '{bot}'." if bot else "Name a bot with --bot."
            raise CommandError(f"{why} Known bots: {', '.join(bots) or '-'}.")
        if file:
            self._import(bot, Path(file), dry_run=options["dry_run"])
        else:
            self._export(bot, options["output"] and Path(options["output"]), options["format"])

    def _import(self, bot: str, path: Path, *, dry_run: bool) -> None:
        with path.open("rb") as opened:
            content = opened.read(MAX_BYTES + 1)
        incoming = from_file(path.name, content, DiskFiles(path.parent, path.parent))
        if dry_run:
            plan = preview_import_values(ACTOR, bot, incoming)
        else:
            plan = import_values(ACTOR, bot, incoming, previewed=None)
        for remark in (
            *(() if isinstance(incoming, ValueSet) else incoming.remarks),
            *plan.warnings,
        ):
            self.remark(remark)
        for line in change_lines(plan.changes):
            self.stdout.write(line)
        if not plan.changes:
            self.stdout.write(f"{bot}: values unchanged.")
        elif dry_run:
            self.stdout.write("This was a dry run, so nothing was written.")
        else:
            self.stdout.write(f"{bot}: values imported. Calls get them once you publish.")

    def _export(self, bot: str, output: Path | None, format: str | None) -> None:
        suffix = output.suffix.lower().lstrip(".") if output else ""
        format = format or (suffix if suffix in FILE_TYPES else "yaml")
        content = as_file(stored_values(ACTOR, bot), format)
        if output:
            write_files({output: content}, make_folders=False)
        elif format == "xlsx":
            raise CommandError("A workbook is not text. Name its file with -o.")
        else:
            self.write_file_to_stdout(content.decode())

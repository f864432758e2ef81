"""The ``flows-cms`` command. It exits 1 for problems in flows, and 2 if it could not check them."""

import argparse
import asyncio
import json
import logging
import os
import sys
from collections.abc import Callable, Sequence
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from pydantic import ValidationError

from ..core.format.editions import Edition
from ..core.inspection import Declarations
from ..core.manifest import Manifest
from ..core.problems import FlowError, FlowProblem, ProblemsError
from ..core.reading import FlawedFlowError, read_file
from ..core.reading.folders import is_values_file
from ..core.reading.values import values_beside
from ..core.sync.exchange import PushOptions, first_fault
from ..core.terminal import printable
from ..core.validation import Findings, unchecked_line
from ..core.validation.variants import check_edition
from .answers import LiveProblem, Report
from .client import FlowClient, connect
from .errors import ClientError
from .listing import manifest_lines
from .reporting import local_manifest, reported_manifest
from .syncing import FolderSync


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    if isinstance(sys.stdout, TextIOWrapper):
        # A prompt may be in any script, and a CI job's locale in ASCII.
        sys.stdout.reconfigure(errors="backslashreplace")
    # An installed script does not get the current folder on its path as ``python -m`` does.
    sys.path.insert(0, os.getcwd())
    # The problems that the client logs are printed here in full.
    logging.getLogger("flows_cms.client").addHandler(logging.NullHandler())
    # Pipecat logs a banner through loguru as it is imported.
    os.environ.setdefault("LOGURU_LEVEL", "WARNING")
    try:
        status: int = options.run(options)
    except (FlowError, OSError) as error:
        _say(f"flows-cms: {error}", sys.stderr)
        return 2
    return status


def _parser() -> argparse.ArgumentParser:
    bot = argparse.ArgumentParser(add_help=False)
    for flag, metavar, text in [
        ("--handlers", "MODULE", "dotted paths to the bot's tools and action handlers"),
        (
            "--session-facts",
            "KEY",
            "dotted keys that are in the state before a call starts; or MODULE:NAME for an example "
            "or class of the whole state, and KEY=MODULE:NAME for one of a single fact",
        ),
        ("--blank-facts", "KEY", "keys that start blank, until a handler fills them in"),
        ("--action-types", "TYPE", "custom action types that the bot registers in code"),
        ("--state-writes", "NAME=KEY,KEY", "keys that a handler sets where its source hides them"),
    ]:
        bot.add_argument(
            flag,
            metavar=metavar,
            help=text,
            nargs="+",
            action="extend",
            default=[],
            required=flag == "--handlers",
        )
    bot.add_argument(
        "--global-tools",
        metavar="NAME",
        help="tools that the bot adds to every node in code; with no name, that it adds none",
        nargs="*",
        action="extend",
    )
    address = argparse.ArgumentParser(add_help=False)
    address.add_argument("--url", help="where the CMS's API is mounted (default: $FLOWS_CMS_URL)")
    address.add_argument("--key", help="the bot's key (default: $FLOWS_CMS_KEY)")
    cms = argparse.ArgumentParser(add_help=False, parents=[address])
    cms.add_argument("--label", help="the label that this code is for (default: the key's)")
    cms.add_argument(
        "--pin",
        metavar="SLUG:NUMBER",
        help="versions that the bot fetches by number",
        type=_pin,
        nargs="+",
        action="extend",
        default=[],
    )
    strict = argparse.ArgumentParser(add_help=False)
    strict.add_argument("--strict", action="store_true", help="fail on warnings too")

    parser = argparse.ArgumentParser(
        prog="flows-cms", description="Match a bot's code, or a folder of files, to its flows."
    )
    commands = parser.add_subparsers(required=True, dest="command")
    for name, run, parents, text in [
        ("report", _report, [bot, cms], "tell the CMS what this bot offers"),
        ("check", _check, [bot, cms, strict], "list the live flows that this code would break"),
        ("validate", _validate, [bot, strict], "check flow files against this code, with no CMS"),
        ("manifest", _manifest, [bot], "show what is read from this code, with no CMS"),
    ]:
        command = commands.add_parser(name, parents=parents, help=text, description=text)
        command.set_defaults(run=run)
    commands.choices["manifest"].add_argument(
        "--json", action="store_true", help="print the manifest itself, as 'report' sends it"
    )
    validate = commands.choices["validate"]
    validate.add_argument("files", metavar="FILE", nargs="+", type=Path)
    validate.add_argument(
        "--include-root",
        dest="root",
        metavar="FOLDER",
        type=Path,
        help="a folder, besides the flow's own, that !include may read from",
    )
    _add_sync_commands(commands.add_parser, address)
    return parser


def _add_sync_commands(
    add_command: Callable[..., argparse.ArgumentParser], address: argparse.ArgumentParser
) -> None:
    for name, text in [
        ("diff", "show how a folder of flows and the CMS differ"),
        ("pull", "merge the CMS's drafts into a folder"),
        ("push", "merge a folder into the CMS's drafts"),
    ]:
        command = add_command(name, parents=[address], help=text, description=text)
        command.set_defaults(run=_sync)
        add = command.add_argument
        add("folder", metavar="DIR", type=Path)
        add("--prefer", choices=["files", "cms"], help="the side that wins each conflict")
        add("--include-root", type=Path, metavar="FOLDER", help="let !include read all of FOLDER")
    add("--publish", metavar="LABEL", help="also publish")
    add("-m", "--note", default="", help="with --publish: for the history")
    add("--delete", metavar="SLUG", action="append", default=[], help="a flow to delete for good")
    add("--allow-missing-handlers", action="store_true", help="accept tools that the bot lacks")
    add("--dry-run", action="store_true", help="say what would happen, and write nothing")


def _sync(options: argparse.Namespace) -> int:
    folder = options.folder
    if not folder.is_dir() and (options.command != "pull" or folder.exists()):
        raise ClientError(f"{folder} is not a folder.")
    cms = connect(*_address(options))
    sync = FolderSync(cms, folder, _say, root=options.include_root, prefer=options.prefer)
    if options.command != "push":
        return sync.pull() if options.command == "pull" else sync.diff()
    asked = {name: getattr(options, name) for name in ("delete", "publish", "note", "dry_run")}
    try:
        push = PushOptions(**asked, allow_missing=options.allow_missing_handlers)
    except ValidationError as error:
        raise ClientError(f"--{first_fault(error)}") from None
    return sync.push(push)


def _declarations(options: argparse.Namespace) -> Declarations:
    return Declarations(
        session_facts=options.session_facts,
        blank_facts=options.blank_facts,
        action_types=options.action_types,
        global_tools=options.global_tools,
        state_writes=_state_writes(options.state_writes),
    )


def _state_writes(entries: list[str]) -> dict[str, list[str]]:
    writes: dict[str, list[str]] = {}
    for entry in entries:
        name, equals, keys = entry.partition("=")
        if not equals:
            raise ClientError(f"--state-writes takes NAME=KEY,KEY, not '{entry}'.")
        writes.setdefault(name, []).extend(keys.replace(",", " ").split())
    return writes


def _pin(entry: str) -> tuple[str, int]:
    slug, _, number = entry.partition(":")
    if not number.isdecimal():
        raise argparse.ArgumentTypeError(f"takes SLUG:NUMBER, not {entry!r}")
    return slug, int(number)


def _report(options: argparse.Namespace) -> int:
    report = asyncio.run(_ask(options))
    _say(f"Reported bot '{report.bot}' for {', '.join(report.labels)}.")
    _show_live(report)
    # The report is stored either way, and a start-up script should go on to start the bot.
    return 0


def _check(options: argparse.Namespace) -> int:
    report = asyncio.run(_ask(options))
    _say(f"Checked bot '{report.bot}' on {', '.join(report.labels) or 'no label'}.")
    if report.checked == 0:
        _say("No flow is live there, so nothing could break.")
    _show_live(report)
    return _status(report.problems, options.strict)


def _address(options: argparse.Namespace) -> tuple[str, str]:
    url = options.url or os.environ.get("FLOWS_CMS_URL")
    key = options.key or os.environ.get("FLOWS_CMS_KEY")
    if not url:
        raise ClientError("Set FLOWS_CMS_URL or pass --url.")
    if not key:
        raise ClientError("Set FLOWS_CMS_KEY or pass --key.")
    return url, key


async def _ask(options: argparse.Namespace) -> Report:
    async with FlowClient(*_address(options)) as cms:
        return await (cms.report if options.command == "report" else cms.check)(
            options.handlers,
            **_declarations(options),
            label=options.label,
            pins=options.pin,
        )


def _show_live(report: Report) -> None:
    for problem in report.problems:
        node = "" if problem.node is None else f", node {problem.node}"
        place = f"{problem.flow} ({problem.label}, version {problem.version}){node}"
        _show(problem, f"{place}: {problem.message}")
    _summarise(report.problems, report.unchecked)


def _manifest(options: argparse.Namespace) -> int:
    describe = reported_manifest if options.json else local_manifest
    manifest = describe(options.handlers, _declarations(options))
    if options.json:
        print(json.dumps(manifest.model_dump(exclude_defaults=True), indent=2))
        return 0
    for line in manifest_lines(manifest):
        _say(line)
    return 0


def _validate(options: argparse.Namespace) -> int:
    manifest = local_manifest(options.handlers, _declarations(options))
    found = [
        _validate_file(file, manifest, options.root)
        for file in options.files
        if not is_values_file(file)
    ]
    problems = [problem for findings in found for problem in findings.problems]
    _summarise(problems, unchecked_line(each for findings in found for each in findings.unchecked))
    return _status(problems, options.strict)


def _validate_file(file: Path, manifest: Manifest, root: Path | None) -> Findings:
    _say(f"Checking {file}")
    try:
        reading = read_file(file, root=root)
    except ProblemsError as error:
        if not file.is_file():
            raise ClientError(error.problems[0].message) from None
        refused = (
            error.problems_with(manifest) if isinstance(error, FlawedFlowError) else error.problems
        )
        for problem in refused:
            _show(problem, problem.message)
        return Findings(problems=refused, unchecked=[])
    for remark in reading.remarks:
        _say(f"note: {remark}")
    edition = Edition.of(reading.config.document(), values_beside(file, root=root))
    findings = check_edition(edition, manifest)
    for problem in findings.problems:
        _show(problem, f"{reading.locate(problem.path)}: {problem.message}")
    return findings


def _show(problem: FlowProblem | LiveProblem, placed_message: str) -> None:
    _say(f"{problem.severity}: {placed_message} [{problem.code}]")


def _summarise(problems: Sequence[FlowProblem | LiveProblem], unchecked: str) -> None:
    if unchecked:
        _say(unchecked)
    errors = sum(problem.severity == "error" for problem in problems)
    _say(f"Errors: {errors}. Warnings: {len(problems) - errors}." if problems else "No problems.")


def _status(problems: Sequence[FlowProblem | LiveProblem], strict: bool) -> int:
    return int(any(strict or problem.severity == "error" for problem in problems))


def _say(line: str, file: TextIO | None = None) -> None:
    print(printable(line), file=file)

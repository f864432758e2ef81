"""What a bot says it offers, set against the flows that it runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.utils.translation import gettext as _

from .core.format.editions import Edition
from .core.format.parts import FlowDraft
from .core.manifest import Manifest
from .core.problems import FlowProblem, did_you_mean, errors
from .core.validation import Findings
from .core.validation.variants import check_edition
from .drafts.status import Status
from .models import Action, ApiKey, Flow, Function, Label, ReplacedReport, Report, Version
from .models.bots import DEPLOY_TIME
from .models.primary import atomic
from .webhooks import announce
from .webhooks.receivers import receivers

VERSIONS_PER_BATCH = 100

PINNED = "pinned"
"""Stands in place of a label for a version that a bot asks for by its number."""


class LiveVersion(NamedTuple):
    """A version that a bot runs. ``edition`` is None for a pinned one that is not served."""

    slug: str
    label: str
    number: int
    edition: Edition | None

    def findings(self, manifest: Manifest) -> Findings:
        """What a bot with this manifest would find in it."""
        if self.edition is not None:
            return check_edition(self.edition, manifest)
        message = _(
            "The bot pins version %(number)d of '%(slug)s', which was withdrawn or never "
            "published. Pin another version, or publish this one."
        )
        problem = FlowProblem("not_published", message % self._asdict())
        return Findings(problems=[problem], unchecked=[])


@atomic()
def save_report(key: ApiKey, manifest: Manifest) -> None:
    """Keep the manifest even if it breaks live flows: the bot is deployed either way."""
    report = Report(
        bot=key.bot, label=key.reports, key_name=key.name, body=manifest.model_dump_json()
    )
    # A write comes first, so that SQLite waits for its turn.
    ReplacedReport.objects.filter(replaced_at__lt=report.reported_at - DEPLOY_TIME).delete()
    own = {"bot": key.bot, "label": key.reports}
    before = Report.objects.filter(**own).values_list("body", flat=True).first()
    if before not in (None, report.body):
        ReplacedReport.objects.filter(**own, body=before).delete()
        ReplacedReport.objects.create(**own, body=before)
    if before != report.body and receivers():
        _announce_breakages(key, manifest)
    Report.objects.bulk_create(
        [report],
        update_conflicts=True,
        unique_fields=["bot", "label"],
        update_fields=["key_name", "reported_at", "body"],
    )


def _announce_breakages(key: ApiKey, manifest: Manifest) -> None:
    sentence = _(
        "The key %(key)s reported code that cannot run version %(version)s of %(flow)s, which is "
        "live on %(label)s"
    )
    for live in live_versions(key.bot, key.reports):
        if broken := errors(live.findings(manifest).problems):
            told = {"key": key.name, "label": live.label, "version": live.number}
            told |= {"note": broken[0].message, "errors": len(broken)}
            flow = Flow.objects.get(slug=live.slug)
            announce("report.breaks_flow", sentence, flow, told, page="change")


def live_versions(bot: str, label: str) -> list[LiveVersion]:
    """What is live for a bot on ``label`` or, if that is empty, on any label."""
    labels = Label.objects.filter(flow__bot=bot).order_by("flow__slug", "name")
    chosen = labels.filter(name=label) if label else labels
    return [
        LiveVersion(row.flow.slug, row.name, version.number, version.edition)
        for row in chosen.select_related("flow", "version", "candidate")
        for version in filter(None, (row.version, row.candidate))
    ]


def mistaken_label(bot: str, label: str) -> str:
    """A suggestion, if the bot has no such label but has one that is spelt much like it."""
    known = set(Label.objects.filter(flow__bot=bot).values_list("name", flat=True))
    known |= set(ApiKey.objects.active().filter(bot=bot).values_list("reports", flat=True))
    return "" if label in known else did_you_mean(label, sorted(known))


def handler_users(bot: str, statuses: Iterable[Status]) -> dict[str, set[int]]:
    """For each tool, action handler and action type, the flows whose draft or labels use it."""
    tools = Function.objects.filter(transition_only=False).order_by().distinct()
    actions = Action.objects.filter(node__flow__bot=bot).order_by().distinct()
    uses = [
        *tools.filter(node__flow__bot=bot).values_list("name", "node__flow"),
        *tools.filter(flow__bot=bot).values_list("name", "flow"),
        *actions.values_list("handler", "node__flow"),
        *actions.filter(handler="").values_list("type", "node__flow"),
    ]
    labels = [live for status in statuses for live in status.live]
    unlike_drafts = [live.label.version_id for live in labels if live.differs]
    candidates = [live.label.candidate_id for live in labels if live.label.candidate_id]
    for version in _each_version(unlike_drafts + candidates):
        flow = FlowDraft.model_validate_json(version.body)
        names = {o.function.name for o in flow.offers() if not o.function.transition_only}
        names |= {
            a.handler or a.type for _key, node in flow.all_nodes() for _path, a in node.actions()
        }
        uses += ((name, version.flow_id) for name in names)
    users = defaultdict(set)
    for name, flow_id in uses:
        users[name].add(flow_id)
    return users


def _each_version(ids: list[int]) -> Iterator[Version]:
    # Not iterator(), whose server-side cursor is lost behind a pooler such as PgBouncer.
    for start in range(0, len(ids), VERSIONS_PER_BATCH):
        yield from Version.objects.filter(pk__in=ids[start : start + VERSIONS_PER_BATCH])

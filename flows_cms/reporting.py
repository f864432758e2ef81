"""What happens when a bot says what it offers."""

from typing import NamedTuple

from .core.manifest import Manifest
from .core.problems import FlowProblem
from .models import ApiKey, Label, Report
from .review import version_problems


class LiveProblem(NamedTuple):
    label: Label
    problem: FlowProblem


def save_report(key: ApiKey, manifest: Manifest) -> None:
    """Keep the manifest even if it breaks live flows: the bot is deployed either way."""
    report = Report(
        bot=key.bot, label=key.reports, key_name=key.name, body=manifest.model_dump_json()
    )
    Report.objects.bulk_create(
        [report],
        update_conflicts=True,
        unique_fields=["bot", "label"],
        update_fields=["key_name", "reported_at", "body"],
    )


def live_labels(bot: str, label: str | None = None) -> list[Label]:
    """The labels of a bot's flows, with their flows and versions."""
    labels = Label.objects.filter(flow__bot=bot).select_related("flow", "version")
    return list((labels.filter(name=label) if label else labels).order_by("flow__slug", "name"))


def live_problems(labels: list[Label], manifest: Manifest) -> list[LiveProblem]:
    """What a bot with this manifest would find in the versions that are live."""
    return [
        LiveProblem(label, problem)
        for label in labels
        for problem in version_problems(label.version.body, manifest)
    ]

"""Features that the bot's Pipecat is too old to load."""

from ...i18n import gettext as _
from ...manifest import Manifest, release
from ...problems import Problems
from .survey import FlowSurvey

_SUBFLOWS_AND_METADATA = (1, 17)


def unsupported_features(survey: FlowSurvey, manifest: Manifest) -> Problems:
    version = release(manifest.pipecat_version or "")
    if not version or version >= _SUBFLOWS_AND_METADATA:
        return

    def refusal(subject: str, feature: str) -> str:
        return _(
            "%(subject)s uses %(feature)s, which needs Pipecat 1.17. The bot has %(version)s and "
            "would refuse the whole flow, so no call could start. Do without it, or have the bot "
            "upgraded."
        ) % {"subject": subject, "feature": feature, "version": manifest.pipecat_version}

    code = "unsupported_by_bot"
    for key, node in survey.flow.all_nodes():
        if node.flow is not None:
            yield key.problem(code, refusal(key.describe(), _("a subflow")), "flow")
        if node.metadata is not None:
            yield key.problem(code, refusal(key.describe(), _("metadata")), "metadata")
    for offer in survey.offers:
        if offer.function.metadata is not None:
            yield offer.problem(code, refusal(offer.describe(), _("metadata")), "metadata")

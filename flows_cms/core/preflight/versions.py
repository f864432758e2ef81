"""Features that the bot's Pipecat is too old to load."""

import re

from ..i18n import gettext as _
from ..manifest import Manifest
from .review import Problems, Review

_SUBFLOWS_AND_METADATA = (1, 17)


def unsupported_features(review: Review, manifest: Manifest) -> Problems:
    release = re.match(r"(\d{1,9})\.(\d{1,9})", manifest.pipecat_version or "")
    if release is None or (int(release[1]), int(release[2])) >= _SUBFLOWS_AND_METADATA:
        return

    def refusal(subject: str, feature: str) -> str:
        return _(
            "%(subject)s uses %(feature)s, which needs Pipecat 1.17. The bot has %(version)s and "
            "would refuse the whole flow, so no call could start. Do without it, or have the bot "
            "upgraded."
        ) % {"subject": subject, "feature": feature, "version": manifest.pipecat_version}

    code = "unsupported_by_bot"
    for key, node in review.flow.all_nodes():
        if node.flow is not None:
            yield key.problem(code, refusal(key.describe(), _("a subflow")), "flow")
        if node.metadata is not None:
            yield key.problem(code, refusal(key.describe(), _("metadata")), "metadata")
    for offer in review.offers:
        if offer.function.metadata is not None:
            yield offer.problem(code, refusal(offer.describe(), _("metadata")), "metadata")

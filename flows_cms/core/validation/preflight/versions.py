"""What the bot's Pipecat is too old to load, or to run reliably."""

from collections.abc import Iterator

from ...format.parts import NodeKey
from ...graph.entry import hangs_up_on_entry, is_awaited, running_actions
from ...graph.walks import nodes_leading_to
from ...i18n import gettext as _
from ...manifest import Manifest, release
from ...problems import Path, Problems
from .results import tool_of
from .survey import FlowSurvey, listed

_SUBFLOWS_AND_METADATA = (1, 17)
ANSWERS_EMPTY_RESULTS = (1, 17)
_SURVIVES_INTERRUPTIONS = (1, 19)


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


def unanswered_results(survey: FlowSurvey, manifest: Manifest) -> Problems:
    version = release(manifest.pipecat_version or "")
    if not version or version >= ANSWERS_EMPTY_RESULTS:
        return
    for offer in survey.offers:
        tool = tool_of(offer.function, manifest) if offer.function.transition_to is None else None
        if tool and any(each.empty and not each.stays for each in tool.outcomes):
            message = _(
                "%(function)s stays in its node, and its tool can return an empty result. Pipecat "
                "%(version)s then asks the LLM for no reply, so the caller hears nothing. Have "
                "the tool return None or some data, or have the bot upgraded."
            ) % {"function": offer.describe(), "version": manifest.pipecat_version}
            yield offer.problem("unanswered_result", message, "name", severity="warning")


def interruptible_actions(survey: FlowSurvey, manifest: Manifest) -> Problems:
    """One problem for the whole flow, since one upgrade mends every place."""
    version = release(manifest.pipecat_version or "")
    if not version or version >= _SURVIVES_INTERRUPTIONS:
        return
    if found := list(_lost_and_awaited(survey)):
        key, path = found[0]
        message = _(
            "%(node)s has an action that is lost if the caller interrupts the bot, and Pipecat "
            "%(version)s then waits for it for ever, so the call gets stuck. Have the bot "
            "upgraded to 1.19, or let the LLM say the words and use custom actions for code."
        ) % {"node": key.describe(), "version": manifest.pipecat_version}
        if others := {str(other): None for other, _path in found if other != key}:
            message += " " + _("The same goes for %s.") % listed(others)
        yield key.problem("interruptible_action", message, *path, "type", severity="warning")


def _lost_and_awaited(survey: FlowSurvey) -> Iterator[tuple[NodeKey, Path]]:
    """The actions that are queued behind speech, and that something later has to wait for."""
    waiting, unawaited = set(), []
    for key, node in survey.nodes.items():
        before, after = running_actions(node)
        for index in range(len(before)):
            if is_awaited(before, index):
                waiting.add(key)
                if any(each.type == "tts_say" for each in before[: index + 1]):
                    yield key, ("pre_actions", index)
        for index in range(len(after)):
            if is_awaited(after, index) and index + 1 < len(after):
                yield key, ("post_actions", index)
            elif is_awaited(after, index) and not hangs_up_on_entry(node):
                unawaited.append((key, ("post_actions", index)))
    earlier = nodes_leading_to(survey.graph, waiting) if unawaited else ()
    yield from ((key, path) for key, path in unawaited if key in earlier)

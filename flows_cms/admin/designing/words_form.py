"""The form beside the map for one node's words."""

from collections.abc import Mapping
from typing import Self

from django import forms
from django.core import signing
from django.utils.translation import gettext as _

from ...core.changes.snapshot import Content
from ...core.designing.refusals import DesignError
from ...core.designing.wording import places_for_words
from ...core.format.wording import Words
from ...core.problems import Path
from ..forms.fields import Text
from ..forms.widgets import Prose

_SALT = "flows_cms.map.words"


class WordsForm(forms.Form):
    """It carries the node as it was shown, so that a save changes only what was typed."""

    def __init__(
        self,
        node_id: int,
        node: Content,
        data: Mapping[str, str] | None = None,
        *,
        disabled: bool = False,
    ) -> None:
        super().__init__(data, auto_id="fc-words-%s")
        self.node_id, self.node = node_id, node
        self.paths: dict[str, Path] = {}
        places = places_for_words(node)
        texts = {path: (place.describe(), place.text) for path, place in places.items()}
        texts["notes",] = _("Notes for your team"), node.get("notes", "")
        for path, (label, text) in sorted(texts.items(), key=lambda t: t[0][0] != "task_messages"):
            name = "-".join(map(str, path))
            self.paths[name] = path
            widget = Prose(
                placeholders=path in places and _is_filled(places[path]), served=path in places
            )
            self.fields[name] = Text(label=label, initial=text, widget=widget, disabled=disabled)

    @classmethod
    def sent(cls, data: Mapping[str, str]) -> Self:
        try:
            node_id, node = signing.loads(data.get("shown", ""), salt=_SALT)
        except signing.BadSignature:
            raise DesignError(_("This form is too old to save. Copy your words.")) from None
        return cls(node_id, node, data)

    @property
    def shown(self) -> str:
        return signing.dumps([self.node_id, self.node], salt=_SALT, compress=True)

    @property
    def typed(self) -> dict[Path, str]:
        changed = (name for name in self.changed_data if name in self.data)
        return {self.paths[name]: self.cleaned_data[name] for name in changed}


def _is_filled(words: Words) -> bool:
    """Whether Pipecat fills its placeholders."""
    return words.path[-1] != "description" and words.holder.get("type") != "end_conversation"

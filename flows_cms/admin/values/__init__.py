"""The pages about a bot's values and variants."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from ...models import BotValues
from ..base import BaseAdmin, actor_of
from . import editors, files, finding, history, lists, managers, naming

PAGES_OF_A_BOT = {
    "value": editors.ValuePage,
    "variant": editors.VariantPage,
    "rename": naming.RenamePage,
    "delete": naming.DeletePage,
    "import": files.ImportValuesPage,
    "export": files.ExportValuesPage,
    "history": history.ValueHistoryPage,
    "undo": history.TakeBackPage,
    "replace": finding.ReplaceInValuesPage,
    "make": finding.MakeValuePage,
    "managers": managers.ManagersPage,
}


@admin.register(BotValues)
class ValuesAdmin(BaseAdmin):
    pages = {
        "botvalues_changelist": ("", lists.ChoicePage),
        "values": ("<slug:bot>/", lists.OverviewPage),
        **{f"values_{n}": (f"<slug:bot>/{n}/", page) for n, page in PAGES_OF_A_BOT.items()},
    }

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_view_permission(request) or bool(actor_of(request).sites)

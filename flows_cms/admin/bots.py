"""A page for each bot: what it offers, when it said so, and which flows use each tool."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path
from django.utils.translation import gettext as _

from ..access import Access
from ..core.manifest import Manifest
from ..drafts.review import statuses
from ..models import Flow, Report, load_bots
from ..reporting import handler_users
from .base import BaseAdmin, parameter

FLOWS_SHOWN = 20


@admin.register(Report)
class BotAdmin(BaseAdmin):
    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("", view(self.bots), name="flows_cms_report_changelist"),
            path("<slug:name>/forget/", view(self.forget), name="flows_cms_bot_forget"),
            path("<slug:name>/", view(self.bot), name="flows_cms_bot"),
        ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def bots(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return self.page(request, "bots", title=_("Bots"), bots=load_bots().values())

    def forget(self, request: HttpRequest, name: str) -> HttpResponse:
        """Drop the report of a deployment that no longer exists."""
        if not (self.has_view_permission(request) and Access(request.user).keys):
            raise PermissionDenied
        label = parameter(request, "label")
        if (report := load_bots([name])[name].reports.get(label)) is None:
            raise Http404
        if request.method != "POST":
            return self.page(request, "forget", title=_("Forget this report"), report=report)
        report.delete()
        messages.success(request, _("The report has been forgotten."))
        return HttpResponseRedirect(self.url("report_changelist"))

    def bot(self, request: HttpRequest, name: str) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        flows = {flow.pk: flow for flow in Flow.objects.filter(bot=name)}
        if not flows and name not in load_bots():
            raise Http404
        bot = load_bots([name])[name]
        manifest = bot.draft_manifest or Manifest()
        sources = {label: report.manifest for label, report in bot.reports.items()}
        if bot.registered:
            sources[_("this site")] = bot.registered
        found = statuses(flows.values())
        users = handler_users(name, found.values())

        def listed(handlers: dict[str, Any]) -> list[dict[str, Any]]:
            return [
                {
                    "name": name,
                    "handler": handler,
                    "sources": [source for source, has in sources.items() if name in has.handlers],
                    "flows": [flows[pk] for pk in sorted(users[name] & set(flows))[:FLOWS_SHOWN]],
                    "more_flows": max(0, len(users[name]) - FLOWS_SHOWN),
                }
                for name, handler in sorted(handlers.items())
            ]

        return self.page(
            request,
            "bot",
            title=_("Bot: %s") % name,
            bot=bot,
            manifest=manifest,
            sections=[
                (_("Tools"), listed(manifest.tools)),
                (_("Action handlers"), listed(manifest.action_handlers)),
            ],
            broken=[(flows[pk], status) for pk, status in found.items() if status.broken],
        )

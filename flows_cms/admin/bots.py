"""A page for each bot: what it offers, which flows use that, and who has a role on it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from .. import keys, roles
from ..access import NotFound, Right
from ..core.manifest import Manifest
from ..drafts.status import statuses
from ..models import Bot, Flow, Report, load_bots
from ..reporting import handler_users
from .base import BaseAdmin, actor_of
from .pages.base import ConfirmPage, Page

FLOWS_SHOWN = 20
SEE_BOTS = {Right.VIEW, Right.KEYS}


class BotListPage(Page):
    def get(self, request: HttpRequest) -> HttpResponse:
        bots = [bot for name, bot in load_bots().items() if SEE_BOTS & self.actor.on(name)]
        return self.render("bots", title=_("Bots"), bots=bots)


class OneBotPage(Page):
    @cached_property
    def bot(self) -> Bot:
        name = self.kwargs["name"]
        exists = name in load_bots() or Flow.objects.filter(bot=name).exists()
        if not (exists and SEE_BOTS & self.actor.on(name)):
            raise NotFound
        return load_bots([name])[name]


class BotPage(OneBotPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        bot = self.bot
        flows = {flow.pk: flow for flow in self.actor.flows().filter(bot=bot.name)}
        manifest = bot.draft_manifest or Manifest()
        sources = {label: report.manifest for label, report in bot.reports.items()}
        if bot.registered:
            sources[_("this site")] = bot.registered
        found = statuses(flows.values())
        users = handler_users(bot.name, found.values())

        def used_by(name: str) -> dict[str, Any]:
            using = [flows[pk] for pk in sorted(users[name] & set(flows))]
            return {
                "name": name,
                "flows": using[:FLOWS_SHOWN],
                "more_flows": len(using[FLOWS_SHOWN:]),
            }

        def listed(handlers: Mapping[str, Any]) -> list[dict[str, Any]]:
            return [
                used_by(name)
                | {
                    "handler": handler,
                    "sources": [source for source, has in sources.items() if name in has.handlers],
                }
                for name, handler in sorted(handlers.items())
            ]

        return self.render(
            "bot",
            title=_("Bot: %s") % bot.name,
            bot=bot,
            manifest=manifest,
            known_facts=[f for f in manifest.session_facts if f not in manifest.blank_facts],
            global_tools=sorted(manifest.global_tools or ()),
            manages_people=self.actor.manages_people,
            sees_flows=Right.VIEW in self.actor.on(bot.name),
            sections=[
                (_("Tools"), listed(manifest.tools)),
                (_("Action handlers"), listed(manifest.action_handlers)),
            ],
            action_types=[used_by(name) for name in sorted(manifest.action_types)],
            broken=[(flows[pk], status) for pk, status in found.items() if status.broken],
        )


class ForgetPage(ConfirmPage[Report]):
    template = "forget"

    def preview(self) -> Report:
        return keys.preview_forget(self.actor, self.kwargs["name"], self.parameter("label"))

    def describe(self, preview: Report) -> dict[str, Any]:
        return {"title": _("Forget this report"), "report": preview}

    def confirm(self, previewed: str) -> HttpResponse:
        label = self.parameter("label")
        keys.forget_report(self.actor, self.kwargs["name"], label, previewed=previewed)
        messages.success(self.request, _("The report has been forgotten."))
        return self.back()


class HolderForm(forms.Form):
    """Picks a group, a member of staff, or one of the present ``holders``."""

    holder = forms.ChoiceField(label=gettext_lazy("Who"))

    def __init__(self, data: Any, holders: list[Any]) -> None:
        super().__init__(data)
        staff = get_user_model()._default_manager.filter(is_staff=True, is_active=True)
        everyone = [*Group.objects.order_by("name"), *staff, *holders]
        self.holders = {self.choice(holder): holder for holder in everyone}
        choices = [(choice, self.title(holder)) for choice, holder in self.holders.items()]
        self.fields["holder"].choices = [("", "---------"), *choices]  # type: ignore[attr-defined]

    @staticmethod
    def choice(holder: Any) -> str:
        return f"{'group' if isinstance(holder, Group) else 'user'}:{holder.pk}"

    @staticmethod
    def title(holder: Any) -> str:
        return _("Group: %s") % holder if isinstance(holder, Group) else str(holder)


class RoleForm(HolderForm):
    TITLES = {
        "writer": gettext_lazy("Prompt writer"),
        "designer": gettext_lazy("Flow designer"),
        "publisher": gettext_lazy("Publisher"),
        "viewer": gettext_lazy("Viewer"),
    }

    role = forms.ChoiceField(label=gettext_lazy("Role"), choices=TITLES)
    remove = forms.BooleanField(required=False)


class PeoplePage(OneBotPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        holdings = roles.holdings(self.actor, self.bot.name)
        form = RoleForm(request.POST or None, [each.holder for each in holdings])
        if form.is_valid():
            holder, role = form.holders[form.cleaned_data["holder"]], form.cleaned_data["role"]
            held = not form.cleaned_data["remove"]
            roles.set_role(self.actor, holder, role, self.bot.name, held=held)
            message = _("%(who)s has the role %(role)s on %(bot)s.")
            if not held:
                message = _("%(who)s no longer has the role %(role)s on %(bot)s.")
            message %= {"who": holder, "role": form.TITLES[role], "bot": self.bot.name}
            self.admin.log_change(request, holder, message)
            messages.success(request, message)
            return self.redirect("bot_people", self.bot.name)
        listed = [
            (form.choice(holder), form.title(holder), role, form.TITLES[role])
            for holder, role in holdings
        ]
        title = _("People of %s") % self.bot.name
        return self.render("people", title=title, form=form, holdings=listed)

    post = get


@admin.register(Report)
class BotAdmin(BaseAdmin):
    pages = {
        "report_changelist": ("", BotListPage),
        "bot_forget": ("<slug:name>/forget/", ForgetPage),
        "bot_people": ("<slug:name>/people/", PeoplePage),
        "bot": ("<slug:name>/", BotPage),
    }

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(SEE_BOTS & actor_of(request).anywhere)

"""The way in, and the list of one bot's values and variants."""

from collections import Counter
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _

from ...drafts.values import live_values
from ...models import SiteRole
from ...values.outdated import Outdated
from ...values.uses import uses_of
from ..pages.base import Page
from .base import ValuesPage

VARIANTS_PER_PAGE = 50


class ChoicePage(Page):
    """The user's bots and sites. With only one, there is nothing to choose."""

    def get(self, request: HttpRequest) -> HttpResponse:
        bots = {*self.actor.bots(), *self.actor.flows().values_list("bot", flat=True)}
        sites = SiteRole.objects.filter(key__in=self.actor.sites).values_list("variant", "bot")
        links = [(bot, self.admin.url("values", bot)) for bot in sorted(bots)]
        for variant, bot in sorted(set(sites.exclude(names=""))):
            links.append((variant, self.admin.url("values_variant", bot, variant=variant)))
        if len(links) == 1:
            return HttpResponseRedirect(links[0][1])
        return self.render("values/choice", title=_("Values"), links=links)


class OverviewPage(ValuesPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        values, query = self.values, self.parameter("q").strip().casefold()
        outdated = Outdated.of(self.bot)
        by_name, by_variant = (
            Counter(c.name for c in outdated),
            Counter(c.variant for c in outdated),
        )
        overridden = Counter(name for each in values.variants.values() for name in each.overrides)
        uses = uses_of(self.bot) if values.defaults else {}
        flows: dict[str, set[str]] = {name: set() for name in values.defaults}
        for name in uses.keys() & flows.keys():
            for reached in values.reached_from([name]):
                flows[reached].update(use.slug for use in uses[name])
        names = [name for each, name in values.answers_to.items() if query in each.casefold()]
        page = self.paginate(list(dict.fromkeys(names)), VARIANTS_PER_PAGE)
        rows: list[dict[str, Any]] = [
            {
                "name": name,
                "default": text,
                "required": name in values.required,
                "flows": len(flows[name]),
                "overrides": overridden[name],
                "outdated": by_name[name],
            }
            for name, text in values.defaults.items()
        ]
        return self.render(
            "overview",
            title=_("Values of %s") % self.bot,
            is_overview=True,
            rows=rows,
            has_variants=bool(values.variants),
            page=page,
            variants=[(n, values.variants[n], values.lacking(n), by_variant[n]) for n in page],
            query=self.parameter("q"),
            unpublished=any(live.digest != values.digest for live in live_values(self.bot)),
        )

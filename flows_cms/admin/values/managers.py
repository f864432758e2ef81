"""Who manages one variant, and which of its values."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ...access import NotFound
from ...values import sites
from ..bots import HolderForm
from .base import ValuesPage


class ManagerForm(HolderForm):
    names = forms.MultipleChoiceField(
        label=gettext_lazy("The values that they may change"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, data: Any, holders: list[Any], names: list[str]) -> None:
        super().__init__(data, holders)
        self.fields["names"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]


class ManagersPage(ValuesPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        variant = self.subject.variant
        if variant not in self.values.variants:
            raise NotFound
        found = sites.managers(self.actor, self.bot, variant)
        holders = [holder for holder, _names in found]
        form = ManagerForm(request.POST or None, holders, list(self.values.defaults))
        if form.is_valid():
            holder, names = form.holders[form.cleaned_data["holder"]], form.cleaned_data["names"]
            sites.set_manager(self.actor, holder, self.bot, variant, names)
            message = _("%(who)s may change these values of %(variant)s: %(names)s.")
            message %= {"who": holder, "variant": variant, "names": ", ".join(names) or _("none")}
            self.admin.log_change(request, holder, message)
            messages.success(request, message)
            return self.redirect("values_managers", self.bot, variant=variant)
        listed = [(form.choice(holder), form.title(holder), names) for holder, names in found]
        title = _("Managers of %s") % variant
        return self.render("managers", title=title, form=form, managers=listed)

    post = get

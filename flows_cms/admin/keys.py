"""Creating and revoking API keys."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from ..access import Actor, NotFound, Right
from ..core.problems import FlowError
from ..keys import issue_key, revoke_keys
from ..models import ApiKey, load_bots
from .base import BaseAdmin
from .pages.base import Page


class ApiKeyForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = ApiKey
        fields = ["name", "bot", "reports", "edits", "publishes"]

    def __init__(self, actor: Actor, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if Right.STRUCTURE not in actor.anywhere:
            del self.fields["edits"], self.fields["publishes"]
        elif actor.anywhere.isdisjoint({Right.OTHER_LABELS, Right.PRODUCTION}):
            del self.fields["publishes"]
        if bots := list(load_bots()):
            self.fields["bot"].help_text = "{} {}".format(
                self.fields["bot"].help_text, _("Known bots: %s.") % ", ".join(bots)
            )
            self.initial["bot"] = bots[0] if len(bots) == 1 else ""

    def clean(self) -> dict[str, Any] | None:
        # Django skips a constraint that mentions a field which is not in the form.
        ApiKey(name=self.cleaned_data.get("name", "")).validate_constraints()
        return super().clean()


class NewKeyPage(Page):
    def get(self, request: HttpRequest) -> HttpResponse:
        return self._ask(ApiKeyForm(self.actor))

    def post(self, request: HttpRequest) -> HttpResponse:
        form = ApiKeyForm(self.actor, request.POST)
        if not form.is_valid():
            return self._ask(form)
        try:
            secret = issue_key(self.actor, form.instance)
        except FlowError as error:
            form.add_error(None, self.explain(error))
            return self._ask(form)
        self.admin.log_addition(request, form.instance, [{"added": {}}])
        # In this one response and not in a message, which Django may store in a cookie.
        return self.render("new_key", title=_("Copy the key now"), key=form.instance, secret=secret)

    def _ask(self, form: ApiKeyForm) -> HttpResponse:
        return self.render("add_key", title=_("Add API key"), form=form)


class KeyPage(Page):
    def get(self, request: HttpRequest) -> HttpResponse:
        key = ApiKey.objects.get(pk=self.kwargs["object_id"])
        return self.render("key", title=key.name, key=key)


class RevokePage(Page):
    """For one key, or for those that were selected in the list."""

    @cached_property
    def keys(self) -> list[ApiKey]:
        if "selected" in self.kwargs:
            return list(self.kwargs["selected"])
        if found := list(ApiKey.objects.filter(pk=self.kwargs["object_id"])):
            return found
        raise NotFound

    def get(self, request: HttpRequest) -> HttpResponse:
        return self.render("revoke", title=_("Revoke keys"), keys=self._in_use())

    def post(self, request: HttpRequest) -> HttpResponse:
        if "confirmed" not in request.POST:
            return self.get(request)
        keys = self._in_use()
        count = revoke_keys(self.actor, [key.pk for key in keys])
        for key in keys:
            self.admin.log_change(request, key, str(_("Revoked.")))
        messages.success(request, _("Keys revoked: %d.") % count)
        return self.back()

    def _in_use(self) -> list[ApiKey]:
        if keys := [key for key in self.keys if key.revoked_at is None]:
            return keys
        raise FlowError(_("Nothing was changed: that had been revoked already."))


@admin.register(ApiKey)
class ApiKeyAdmin(BaseAdmin):
    pages = {
        "apikey_add": ("add/", NewKeyPage),
        "apikey_change": ("<int:object_id>/change/", KeyPage),
        "apikey_history": ("<int:object_id>/history/", KeyPage),
        "apikey_delete": ("<int:object_id>/delete/", RevokePage),
    }
    opens_with = Right.KEYS
    list_filter = ["bot"]
    search_fields = ["name", "bot"]
    actions = ["revoke"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        pushing = ApiKey.objects.exclude(edits=False, publishes="").exists()
        rights = ["edits", "publishes"] if pushing else []
        return ["name", "bot", "reports", *rights, "created_at", "in_use"]

    @admin.display(description=_("in use"), boolean=True)
    def in_use(self, key: ApiKey) -> bool:
        return key.revoked_at is None

    @admin.action(description=_("Revoke the selected keys"), permissions=["add"])
    def revoke(self, request: HttpRequest, keys: Any) -> Any:
        return RevokePage.as_view(admin=self)(request, selected=keys)

"""Creating and revoking API keys."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from ..access import Access
from ..models import ApiKey, load_bots
from .base import BaseAdmin


class ApiKeyForm(forms.ModelForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if "bot" in self.fields and (bots := list(load_bots())):
            self.fields["bot"].help_text = "{} {}".format(
                self.fields["bot"].help_text, _("Known bots: %s.") % ", ".join(bots)
            )
            self.initial["bot"] = bots[0] if len(bots) == 1 else ""

    def clean(self) -> dict[str, Any] | None:
        # Django skips a constraint that mentions a field which is not in the form.
        ApiKey(name=self.cleaned_data.get("name", "")).validate_constraints()
        return super().clean()


@admin.register(ApiKey)
class ApiKeyAdmin(BaseAdmin):
    form = ApiKeyForm
    list_display = ["name", "bot", "reports", "created_at", "in_use"]
    list_filter = ["bot"]
    search_fields = ["name", "bot"]
    actions = ["revoke"]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return Access(request.user).keys

    def has_add_permission(self, request: HttpRequest) -> bool:
        return Access(request.user).keys

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["name", "bot", "reports", *(["created_at", "revoked_at"] if obj else [])]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["created_at", "revoked_at"]

    @admin.display(description=_("in use"), boolean=True)
    def in_use(self, key: ApiKey) -> bool:
        return key.revoked_at is None

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.secret = obj.issue()

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> Any:
        # In this one response and not in a message, which Django may store in a cookie.
        return self.page(request, "new_key", title=_("Copy the key now"), key=obj)

    @admin.action(description=_("Revoke the selected keys"), permissions=["add"])
    def revoke(self, request: HttpRequest, keys: Any) -> HttpResponse | None:
        keys = keys.active()
        if "confirmed" not in request.POST:
            return self.page(request, "revoke", title=_("Revoke keys"), keys=keys)
        for key in keys:
            self.log_change(request, key, str(_("Revoked.")))
        messages.success(request, _("Keys revoked: %d.") % keys.revoke())
        return None

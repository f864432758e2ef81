"""Publishing, promoting, rolling back and unpublishing."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ... import publishing
from ...core.changes.diff import changes
from ...core.problems import ProblemsError, errors
from ...models import PRODUCTION, Version, load_bots
from ...models.fields import validate_label
from ..base import as_id
from ..forms.fields import Text
from ..forms.widgets import Prose
from ..places import Linked
from .base import STAGING, FlowPage

PROBLEMS_SHOWN = 100


class NoteForm(forms.Form):
    note = Text(
        label=gettext_lazy("Note"),
        strip=True,
        widget=Prose(),
        help_text=gettext_lazy("Why you are doing this, for the history. Optional."),
    )


class LabelPage(FlowPage):
    needs = "publish"

    @cached_property
    def label(self) -> str:
        label = self.parameter("label") or self.default_label
        validate_label(label)
        if not self.access.may_move(label):
            raise PermissionDenied
        return label


class PublishPage(LabelPage):
    """Shows what a label would change to: the draft or, with ``at``, a version."""

    @cached_property
    def version(self) -> Version | None:
        at = self.parameter("at")
        return publishing.find_version(self.flow, at) if at else None

    def get(self, request: HttpRequest) -> HttpResponse:
        return self._show(NoteForm())

    def post(self, request: HttpRequest) -> HttpResponse:
        label, form = self.label, NoteForm(request.POST)
        if not form.is_valid():
            return self._show(form)
        try:
            published = publishing.publish(
                self.flow,
                label,
                at=self.version.number if self.version else None,
                author=request.user.get_username(),
                note=form.cleaned_data["note"],
                reviewed=request.POST.get("reviewed", ""),
            )
        except publishing.ChangedSinceReview as error:
            again = _("Nothing was published. Look at the differences again.")
            messages.warning(request, f"{error} {again}")
        except ProblemsError:
            messages.error(request, _("Nothing was published, because of the errors below."))
        else:
            message = _("Version %(number)d is live on %(label)s. New calls use it from now on.")
            messages.success(
                request, message % {"number": published.version.number, "label": label}
            )
            return self.back()
        self.flow.refresh_from_db()
        return self._show(form)

    def _show(self, form: NoteForm) -> HttpResponse:
        label, version = self.label, self.version
        live = publishing.live_version(self.flow, label)
        if version is None:
            bot, places = self.review.bot, self.places
            digest, problems = self.review.draft.served.digest, self.review.problems_on(label)
            found = self.review.changes_from(live)
            linked = places.linked(problems[:PROBLEMS_SHOWN])
        else:
            # The draft is not read, so that nothing about it can slow a rollback down.
            bot, places = load_bots([self.flow.bot])[self.flow.bot], None
            digest, problems = version.digest, publishing.problems_of_move(version, bot, label)
            found = changes(live.document() if live else None, version.document())
            linked = [Linked(problem, None) for problem in problems[:PROBLEMS_SHOWN]]
        labels = [PRODUCTION, STAGING, *bot.reports, *map(str, self.flow.labels.all())]
        return self.render(
            "publish",
            title=self._title(live),
            form=form,
            label=label,
            labels=[name for name in dict.fromkeys([*labels, label]) if self.access.may_move(name)],
            version=version,
            live=live,
            unchanged=live is not None and live.digest == digest,
            reviewed=publishing.review_token(digest, live),
            problems=linked,
            more_problems=len(problems) - len(linked),
            blocked=bool(errors(problems)),
            **self.paged(found, places),
        )

    def _title(self, live: Version | None) -> str:
        names: dict[str, Any] = {
            "label": self.label,
            "number": self.version and self.version.number,
        }
        if self.version is None:
            return _("Publish to %(label)s") % names
        is_older = live and self.version.number < live.number
        if is_older and self.version.moves.filter(label=self.label).exists():
            return _("Roll %(label)s back to version %(number)d") % names
        return _("Promote version %(number)d to %(label)s") % names


class UnpublishPage(LabelPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        live = publishing.find_version(self.flow, self.label)
        title = _("Unpublish from %s") % self.label
        return self.render("unpublish", title=title, label=self.label, live=live)

    def post(self, request: HttpRequest) -> HttpResponse:
        reviewed = as_id(self.parameter("reviewed"))
        try:
            publishing.unpublish(
                self.flow, self.label, author=request.user.get_username(), reviewed=reviewed
            )
        except publishing.ChangedSinceReview as error:
            messages.warning(request, f"{error} {_('Nothing was unpublished.')}")
            return self.get(request)
        messages.success(request, _("The flow is no longer live on %s.") % self.label)
        return self.back()

"""Importing values from a file, with a preview, and exporting them."""

import binascii
from base64 import b64decode, b64encode
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ...access import Right
from ...core.format.served import MAX_BYTES
from ...core.format.values import ValueSet
from ...core.problems import ProblemsError
from ...core.sheets.files import Grid
from ...drafts.values import value_authors
from ...values import importing
from ...values.plans import ValuesPlan, stored_values
from ..forms.widgets import LargeText
from ..pages.base import ConfirmPage
from .base import ValuesPage


class ExportValuesPage(ValuesPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        format = self.parameter("format")
        format = format if format in importing.FILE_TYPES else "yaml"
        name = "values.yaml" if format == "yaml" else f"{self.bot}-values.{format}"
        return HttpResponse(
            importing.as_file(self.values, format),
            content_type=importing.FILE_TYPES[format],
            headers={"Content-Disposition": content_disposition_header(True, name)},
        )


class ImportValuesPage(ValuesPage, ConfirmPage[ValuesPlan]):
    """The preview carries the file, so that any worker can confirm it."""

    template = "confirm"
    nothing_done = gettext_lazy("Nothing was imported.")
    incoming: ValueSet | Grid

    def get(self, request: HttpRequest, errors: tuple[str, ...] = ()) -> HttpResponse:
        stored_values(self.actor, self.bot, Right.WORDING)
        return self.render("import", title=_("Import values"), errors=errors)

    def post(self, request: HttpRequest) -> HttpResponse:
        stored_values(self.actor, self.bot, Right.WORDING)
        if upload := request.FILES.get("upload"):
            self.file, self.content = str(upload.name), upload.read(MAX_BYTES + 1)
        elif pending := LargeText().value_from_datadict(request.POST, request.FILES, "pending"):
            try:
                self.file, self.content = self.parameter("file"), b64decode(pending.encode())
            except binascii.Error:
                raise BadRequest from None
        else:
            return self.get(request, (_("Choose a file."),))
        try:
            self.incoming = importing.from_file(self.file, self.content)
            self.starts_again = bool(upload)
            return self.show() if upload else super().post(request)
        except ProblemsError as error:
            return self.get(request, tuple(problem.message for problem in error.problems))

    def preview(self) -> ValuesPlan:
        return importing.preview_import_values(self.actor, self.bot, self.incoming)

    def describe(self, preview: ValuesPlan) -> dict[str, Any]:
        remarks = () if isinstance(self.incoming, ValueSet) else self.incoming.remarks
        return {
            "title": _("Preview of the import"),
            "button": _("Import"),
            "file": self.file,
            "pending": b64encode(self.content).decode(),
            "warnings": [*remarks, *preview.warnings],
            "tally": preview.tally,
            **self.listed(preview.changes, value_authors(self.bot, None, None)),
        }

    def confirm(self, previewed: str) -> HttpResponse:
        plan = importing.import_values(self.actor, self.bot, self.incoming, previewed=previewed)
        if plan.changes:
            messages.success(self.request, _("Imported. Callers get it once you publish."))
        else:
            messages.info(self.request, _("Nothing was imported, as the values are already so."))
        return self.back()

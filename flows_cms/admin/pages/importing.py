"""Importing a file: choosing it, and confirming its preview."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from ... import editing
from ...access import Actor, Right
from ...core.format.parts import FlowDraft, Notes
from ...core.problems import FlowError, ProblemsError
from ...core.reading import MAX_BYTES, Reading, read_text, read_upload
from ...core.reading.scenarios import read_scenarios_among
from ...core.rehearsal.scenario import Scenario
from ...models import Flow
from ..base import as_id
from ..forms.fields import like
from ..forms.sending import FilesInput
from ..forms.widgets import LargeText
from .base import ConfirmPage
from .history import shown_plan

SALT = "flows_cms.import"
LISTED = 100


class ImportForm(forms.Form):
    upload = forms.Field(
        label=_("Files"),
        required=False,
        widget=FilesInput,
        help_text=_("A YAML or JSON file. If it includes others, choose them all, or one zip."),
    )
    text = forms.Field(
        label=_("Or paste it"),
        required=False,
        widget=LargeText(
            {"rows": 8, "class": "fc-code", "spellcheck": "false", "data-large": True}
        ),
    )
    slug = forms.SlugField(
        label=_("Slug"),
        required=False,
        help_text=_(
            "By default, the file's name. The slug of a flow that exists replaces its draft."
        ),
    )
    bot = forms.ChoiceField(required=False, **like(Flow, "bot"))

    def __init__(self, *args: Any, actor: Actor, **options: Any) -> None:
        super().__init__(*args, **options)
        bots = [(name, name) for name in actor.bots(Right.STRUCTURE)]
        self.fields["bot"].choices = [("", _("(the flow's own, or the only one)")), *bots]  # type: ignore[attr-defined]

    def read(self) -> tuple[Reading, list[Scenario] | None]:
        files, text = self.cleaned_data["upload"], self.cleaned_data["text"] or ""
        if bool(files) == bool(text.strip()):
            raise FlowError(_("Either choose a file or paste text."))
        if not files:
            return read_text(text), None
        if len({file.name for file in files}) < len(files):
            raise FlowError(_("Two of the files have the same name. Send them as a zip."))
        if sum(file.size for file in files) > MAX_BYTES:
            raise FlowError(_("The upload is larger than %d MB.") % (MAX_BYTES // 1_000_000))
        uploaded = {file.name: file.read() for file in files}
        return read_upload(uploaded), read_scenarios_among(uploaded)


class ImportPage(ConfirmPage[editing.Import]):
    """The preview carries what was read, so that any worker can confirm it."""

    template = "import_preview"
    nothing_done = _("Nothing was imported.")
    file: editing.FlowFile
    reading: Reading | None = None

    def get(self, request: HttpRequest) -> HttpResponse:
        if chosen := self.parameter("flow"):
            initial = {"slug": self.actor.flow(as_id(chosen), Right.WORDING).slug}
            return self._ask(ImportForm(actor=self.actor, initial=initial))
        return self._ask(ImportForm(actor=self.actor))

    def post(self, request: HttpRequest) -> HttpResponse:
        if token := LargeText().value_from_datadict(request.POST, request.FILES, "pending"):
            try:
                document, notes, slug, bot, listed = signing.loads(token, salt=SALT)
            except (signing.BadSignature, ValueError):
                raise FlowError(_("This preview has expired. Choose the file again.")) from None
            config, notes = FlowDraft.model_validate(document), Notes.from_json(notes)
            scenarios = listed and [*map(Scenario.model_validate, listed)]
            self.file = editing.FlowFile(
                config=config, notes=notes, slug=slug, bot=bot, scenarios=scenarios
            )
            return super().post(request)
        form = ImportForm(request.POST, request.FILES, actor=self.actor)
        if form.is_valid():
            try:
                return self._read(form)
            except ProblemsError as error:
                slug, bot = form.cleaned_data["slug"], form.cleaned_data["bot"]
                for problem in editing.refusal_problems(self.actor, error, slug=slug, bot=bot):
                    form.add_error(None, problem.message)
            except FlowError as error:
                form.add_error(None, str(error))
        return self._ask(form)

    def _ask(self, form: ImportForm) -> HttpResponse:
        self.actor.require(Right.WORDING)
        return self.render("import", title=_("Import a flow"), form=form)

    def _read(self, form: ImportForm) -> HttpResponse:
        reading, scenarios = form.read()
        self.reading = reading
        if not (slug := form.cleaned_data["slug"] or editing.slug_for(reading.name)):
            form.add_error("slug", _("Pasted text has no file name, so give the flow a slug."))
            return self._ask(form)
        bot = form.cleaned_data["bot"]
        self.file = editing.FlowFile(
            config=reading.config, notes=reading.notes, slug=slug, bot=bot, scenarios=scenarios
        )
        self.starts_again = True
        return self.show()

    def preview(self) -> editing.Import:
        return editing.preview_import(self.actor, self.file)

    def describe(self, preview: editing.Import) -> dict[str, Any]:
        file, reading, missing = self.file, self.reading, preview.missing
        known = set(missing)
        others = [problem for problem in preview.plan.verdict.problems if problem not in known]
        # The lines are the file's, which a writer's import may follow only in part.
        locate = reading.locate if reading and not preview.plan.left_out else lambda path: ""
        scenarios = None if file.scenarios is None else [each.data() for each in file.scenarios]
        pending = [file.config.document(), file.notes.as_json(), file.slug, file.bot, scenarios]
        return {
            "title": _("Preview of the import"),
            "imported": preview,
            "pending": signing.dumps(pending, salt=SALT, compress=True),
            "remarks": reading.remarks[:LISTED] if reading else (),
            "missing": [(problem, locate(problem.path)) for problem in missing[:LISTED]],
            "others": [(problem, locate(problem.path)) for problem in others[:LISTED]],
            "more_missing": len(missing[LISTED:]),
            "more_others": len(others[LISTED:]) + len(reading.remarks[LISTED:] if reading else ()),
            **shown_plan(preview.plan),
            **self.paged(preview.changes),
        }

    def confirm(self, previewed: str) -> HttpResponse | None:
        anyway = bool(self.parameter("anyway"))
        imported = editing.import_flow(
            self.actor, self.file, previewed=previewed, replace=True, allow_missing=anyway
        )
        if imported.changes or imported.scenarios:
            self.admin.log_change(self.request, imported.flow, str(_("Imported a file.")))
            message = _("Imported as a draft. Callers get it once you publish.")
            messages.success(self.request, message)
        else:
            messages.info(self.request, _("Nothing was imported, as the draft is already so."))
        return self.redirect("flow_change", imported.flow.pk)

"""Importing a file: the real import rolled back as a preview, and then confirmed."""

from dataclasses import asdict, dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext_lazy as _

from ... import editing
from ...core.changes.diff import changes
from ...core.format.parts import Document, FlowDraft, Notes
from ...core.problems import FlowError, ProblemsError
from ...core.reading import MAX_BYTES, Reading, read_text, read_upload
from ...models import Flow, load_bots
from ...models.primary import atomic
from ..base import as_id, editor
from ..forms.fields import like
from ..forms.widgets import LargeText
from .base import Page

SALT = "flows_cms.import"
LISTED = 100
MISSING = (
    "missing_tool",
    "ambiguous_tool",
    "invalid_tool",
    "missing_handler",
    "ambiguous_handler",
    "unknown_bot",
)


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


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

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        bots = [(name, name) for name in load_bots()]
        self.fields["bot"].choices = [("", _("(the flow's own, or the only one)")), *bots]  # type: ignore[attr-defined]

    def read(self) -> Reading:
        files, text = self.cleaned_data["upload"], self.cleaned_data["text"] or ""
        if bool(files) == bool(text.strip()):
            raise FlowError(_("Either choose a file or paste text."))
        if not files:
            return read_text(text)
        if len({file.name for file in files}) < len(files):
            raise FlowError(_("Two of the files have the same name. Send them as a zip."))
        if sum(file.size for file in files) > MAX_BYTES:
            raise FlowError(_("The upload is larger than %d MB.") % (MAX_BYTES // 1_000_000))
        return read_upload({file.name: file.read() for file in files})


@dataclass(frozen=True, slots=True, kw_only=True)
class Pending:
    """What was previewed. The page carries it, so that any worker can confirm it."""

    document: Document
    notes: list[Any]
    slug: str
    bot: str


class ImportPage(Page):
    needs = "wording"

    def get(self, request: HttpRequest) -> HttpResponse:
        flow = Flow.objects.filter(pk=as_id(self.parameter("flow"))).first()
        return self._ask(ImportForm(initial={"slug": flow.slug} if flow else None))

    def post(self, request: HttpRequest) -> HttpResponse:
        if token := LargeText().value_from_datadict(request.POST, request.FILES, "pending"):
            try:
                pending = Pending(**signing.loads(token, salt=SALT))
            except signing.BadSignature:
                raise FlowError(_("This preview has expired. Choose the file again.")) from None
            return self._confirm(pending)
        form = ImportForm(request.POST, request.FILES)
        if form.is_valid():
            try:
                return self._read(form)
            except ProblemsError as error:
                for problem in error.problems:
                    form.add_error(None, problem.message)
            except FlowError as error:
                form.add_error(None, str(error))
        return self._ask(form)

    def _ask(self, form: ImportForm) -> HttpResponse:
        return self.render("import", title=_("Import a flow"), form=form)

    def _read(self, form: ImportForm) -> HttpResponse:
        reading = form.read()
        if not (slug := form.cleaned_data["slug"] or editing.slug_for(reading.name)):
            form.add_error("slug", _("Pasted text has no file name, so give the flow a slug."))
            return self._ask(form)
        pending = Pending(
            document=reading.config.document(),
            notes=reading.notes.as_json(),
            slug=slug,
            bot=form.cleaned_data["bot"],
        )
        return self._preview(pending, reading)

    def _preview(self, pending: Pending, reading: Reading | None = None) -> HttpResponse:
        with atomic(rollback=True):
            revision = self._revision(pending)
            imported = self._import(pending, allow_missing=True)
        missing = [problem for problem in imported.problems if problem.code in MISSING]
        others = [problem for problem in imported.problems if problem.code not in MISSING]
        found = changes(imported.replaced, pending.document)
        return self.render(
            "import_preview",
            title=_("Preview of the import"),
            imported=imported,
            pending=signing.dumps(asdict(pending), salt=SALT, compress=True),
            revision=revision,
            remarks=reading.remarks[:LISTED] if reading else (),
            missing=[(p, reading and reading.locate(p.path)) for p in missing[:LISTED]],
            others=[(p, reading and reading.locate(p.path)) for p in others[:LISTED]],
            changes=[(change, None) for change in found[:LISTED]],
            more_changes=len(found[LISTED:]),
        )

    def _confirm(self, pending: Pending) -> HttpResponse:
        try:
            with atomic():
                if self._revision(pending) != self.parameter("revision"):
                    raise FlowError(_("The flow has changed since the preview. Look again."))
                flow = self._import(pending, allow_missing=bool(self.parameter("anyway"))).flow
                self.admin.log_change(self.request, flow, str(_("Imported a file.")))
        except ProblemsError:
            messages.error(self.request, _("The bot lacks tools. Tick the box to import anyway."))
        except FlowError as error:
            self.refuse(error)
        else:
            messages.success(
                self.request, _("Imported as a draft. Callers get it once you publish.")
            )
            return HttpResponseRedirect(self.admin.url("flow_change", flow.pk))
        return self._preview(pending)

    def _revision(self, pending: Pending) -> str:
        flow = Flow.objects.filter(slug=pending.slug).lock().first()
        return str(flow.revision) if flow else ""

    def _import(self, pending: Pending, *, allow_missing: bool) -> editing.Imported:
        return editing.import_flow(
            FlowDraft.model_validate(pending.document),
            Notes.from_json(pending.notes),
            slug=pending.slug,
            bot=pending.bot,
            editor=editor(self.request),
            replace=Flow.objects.filter(slug=pending.slug).exists(),
            allow_missing=allow_missing,
        )

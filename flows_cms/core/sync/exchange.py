"""What a folder and the CMS say to each other. The OpenAPI document is made from these."""

from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)

from ..format.storable import value_fault
from ..problems import FlowProblem, Path, Severity
from .subjects import Slug, Subject, SubjectName, Token

MAX_REQUEST_BYTES = 30_000_000
MAX_FILES = 5000
MAX_ANCESTORS = 1000
TOO_LARGE = (
    f"A folder can hold at most {MAX_FILES:,} files and {MAX_REQUEST_BYTES // 10**6} MB, with "
    "every include written out. Give some of the flows another bot."
)


def first_fault(error: ValidationError) -> str:
    detail = error.errors(include_input=False)[0]
    place = ".".join(map(str, detail["loc"]))[:200]
    return f"{place}: {detail['msg']}" if place else detail["msg"]


def _storable(text: str) -> str:
    if fault := value_fault(text):
        raise ValueError(fault)
    return text


Commit = Annotated[str, StringConstraints(pattern="^[0-9a-f]{40,64}$")]
Words = Annotated[str, Field(max_length=4000), AfterValidator(_storable)]
Side = Literal["files", "cms"]
Effect = Literal["unchanged", "created", "changed", "deleted"]


class Sent(BaseModel):
    # An option that an older CMS does not know must not be passed over in silence.
    model_config = ConfigDict(extra="forbid")


class SentFile(Sent):
    """A file, or with no `text` a line of `flows.lock` whose file is missing."""

    text: str | None = Field(None, description="YAML, with no `!include`.")
    base: Token | None = None
    has_notes: bool = Field(True, description="False for JSON, which cannot hold any.")


class Checkout(Sent):
    """Where the folder stands in git."""

    commits: list[Commit] = Field(
        min_length=1, max_length=MAX_ANCESTORS, description="The current one, then its ancestors."
    )
    folder: Words = Field("", description="Its path in the repository.")
    clean: bool = Field(description="Whether the files are as the current commit has them.")

    @property
    def description(self) -> str:
        """The commit, for the history."""
        return self.commits[0][:12] + ("" if self.clean else " with uncommitted changes")


class SyncRequest(Sent):
    """A folder."""

    bot: Slug | None = Field(None, description="The one that `flows.lock` names, if there is one.")
    files: dict[SubjectName, SentFile] = Field(
        {}, max_length=MAX_FILES, description="By `flow/SLUG`, `scenarios/SLUG` or `values`."
    )
    checkout: Checkout | None = None
    prefer: Side | None = Field(None, description="The side that wins each conflict.")


class PushOptions(Sent):
    delete: list[Slug] = Field([], max_length=MAX_FILES)
    publish: Words | None = Field(None, description="A label.")
    note: Words = ""
    allow_missing: bool = Field(False, description="Accept tools that the bot lacks.")
    dry_run: bool = False


class PushRequest(SyncRequest):
    """A folder, and what to do besides saving it."""

    options: PushOptions = PushOptions()


class FieldDifference(BaseModel):
    """`old` or `new` is null where the field is absent."""

    place: str
    old: str | None
    new: str | None
    authors: list[str] = Field([], description="Who edited that part in the CMS.")


class Remark(BaseModel):
    """What a check or a gate said about a file."""

    severity: Severity = "error"
    code: str
    message: str
    path: Path = ()

    @classmethod
    def of(cls, problem: FlowProblem) -> "Remark":
        return cls.model_validate(problem, from_attributes=True)


class Update(BaseModel):
    """What one side needs in order to catch up."""

    effect: Effect = "unchanged"
    differences: list[FieldDifference] = []

    def __bool__(self) -> bool:
        return self.effect != "unchanged"


class FileReport(BaseModel):
    name: SubjectName
    outgoing: Update = Field(Update(), description="What a push does to the CMS.")
    incoming: Update = Field(Update(), description="What a pull does to the file.")
    conflicts: list[FieldDifference] = Field([], description="`old` is the CMS's text.")
    refusals: list[Remark] = Field([], description="Why it stopped the push.")
    remarks: list[Remark] = Field([], description="What did not.")
    base: Token | None = Field(None, description="For `flows.lock`, after a pull or a push.")
    text: str | None = Field(None, description="From a pull: the file's new content.")
    release: str = Field("", description="From a push: what became of the label, in words.")

    @property
    def subject(self) -> Subject:
        return Subject.named(self.name)


class SyncAnswer(BaseModel):
    """With an `error`, nothing was written."""

    bot: Slug | None
    files: list[FileReport]
    notes: list[str] = []
    error: Literal["conflict", "refused"] | None = None

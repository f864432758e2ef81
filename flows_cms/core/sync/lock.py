"""``flows.lock``: for each file, the name of the base that it and the CMS last had in common."""

import json
import tomllib
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from ..problems import FlowError
from ..reading.files import DiskFiles, decode
from .exchange import FileReport, first_fault
from .subjects import Slug, Subject, SubjectName, Token

LOCK_FILE = "flows.lock"

_HEADING = """\
# Written by flows-cms. Commit it together with the files beside it.
# After a git conflict, keep one line for each name, the earlier of the two, and pull."""
_MEND = (
    "If git merged it, remove the conflict markers and keep one line for each name, the earlier of "
    "the two. Or delete the file: whatever differs from the CMS is then a conflict."
)


class Lock(BaseModel):
    model_config = ConfigDict(extra="forbid")

    bot: Slug
    not_flows: list[str] = []
    """Files that a flow included until a pull flattened or removed it."""

    bases: dict[SubjectName, Token] = {}

    @property
    def subjects(self) -> list[Subject]:
        return sorted(map(Subject.named, self.bases), key=lambda subject: subject.rank)

    def with_bases(self, reports: Iterable[FileReport]) -> "Lock":
        """After a pull or a push. What it did not report on stays as it is."""
        bases = self.bases | {report.name: report.base for report in reports}
        return self.model_copy(update={"bases": {k: v for k, v in bases.items() if v}})

    @property
    def text(self) -> str:
        lines = [_HEADING, f'bot = "{self.bot}"']
        if self.not_flows:
            lines.append(f"not_flows = {json.dumps(sorted(self.not_flows), ensure_ascii=False)}")
        lines += ["[bases]", *(f'"{each}" = "{self.bases[str(each)]}"' for each in self.subjects)]
        # Git takes changes to neighbouring lines for a conflict.
        return "\n\n".join(lines) + "\n"


def read_lock(folder: Path) -> Lock | None:
    path = folder / LOCK_FILE
    if not (path.exists() or path.is_symlink()):
        return None
    if not path.is_file():
        raise FlowError(f"{path} is not a file. Remove it.")
    text = decode(str(path), DiskFiles(folder, folder).read(LOCK_FILE))
    try:
        return Lock.model_validate(tomllib.loads(text))
    except ValidationError as error:
        reason = first_fault(error)
    except (ValueError, RecursionError) as error:
        reason = str(error)
    raise FlowError(f"{path} is damaged. {reason}. {_MEND}")

import io
import zipfile

import pytest

from flows_cms.core.reading import ReadError

START = "initial_node: a\nnodes:\n  a:\n    task_messages: []\n"
"""A whole flow in four lines, whose node takes more keys."""

EXTRA = START + "    pre_actions:\n      - type: custom\n        extra: "
CASES = START + (
    "    functions:\n      - name: f\n        transition_to:\n"
    "          field: s\n          cases:\n"
)


def refused(read, *args, **kwargs):
    """The messages with which ``read`` refuses its input."""
    with pytest.raises(ReadError) as caught:
        read(*args, **kwargs)
    return [problem.message for problem in caught.value.problems]


def encoded(files):
    return {name: text.encode() for name, text in files.items()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return {"bundle.zip": buffer.getvalue()}

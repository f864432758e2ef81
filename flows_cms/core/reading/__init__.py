"""The strict reader behind the import command and the admin's import page.

It accepts files as people write them, keeps their comments, and refuses whatever would be lost or
changed on the way into the database, naming the file and line.
"""

from .checks import FlawedFlowError
from .folders import flow_files
from .limits import MAX_BYTES
from .messages import ReadError
from .reader import Reading, read_file, read_text, read_upload

__all__ = [
    "MAX_BYTES",
    "FlawedFlowError",
    "ReadError",
    "Reading",
    "flow_files",
    "read_file",
    "read_text",
    "read_upload",
]

"""A document as the exact text that bots are given."""

import json
from hashlib import sha256
from typing import NamedTuple

from pydantic_core import to_json

from .parts import Document

MAX_BYTES = 10_000_000


class Served(NamedTuple):
    body: str
    digest: str


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def to_served(document: Document) -> Served:
    # Several times as fast as the json module on a whole flow.
    body = to_json(document)
    return Served(body.decode(), sha256(body).hexdigest())


def as_served(body: str) -> Served:
    return Served(body, sha256(body.encode()).hexdigest())

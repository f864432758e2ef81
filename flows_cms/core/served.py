"""A document as the exact text that bots are given."""

import json
from hashlib import sha256
from typing import NamedTuple

from .parts import Document


class Served(NamedTuple):
    body: str
    digest: str


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def to_served(document: Document) -> Served:
    body = compact_json(document)
    return Served(body, sha256(body.encode()).hexdigest())

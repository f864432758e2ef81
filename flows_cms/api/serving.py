"""The read that a bot waits on: a key, a flow and a label to stored bytes, in one query."""

import gzip
from typing import NamedTuple

from django.db import connections, router
from pydantic_core import to_json

from ..caching import BoundedCache
from ..core.format.editions import Edition
from ..core.format.served import as_served
from ..models import Label
from ..models.bots import key_digest
from ..models.parsed import parsed_values

# Building this with the ORM on each request would cost more than all the rest of the request.
# The database decides every time, so a rollback or revocation holds at once in every worker.
# It leaves the content out when this process already has it.
_QUERY = """
    SELECT k.revoked_at IS NOT NULL, v.number, v.digest,
        CASE WHEN v.digest = %s THEN NULL WHEN v.written = '' THEN v.body ELSE v.written END,
        CASE WHEN v.digest = %s THEN NULL ELSE v.values_json END, {}
    FROM flows_cms_apikey k
    LEFT JOIN flows_cms_flow f ON f.slug = %s AND f.bot = k.bot AND k.revoked_at IS NULL
    {}
    WHERE k.digest = %s
"""
_ON_LABEL = """
    LEFT JOIN flows_cms_label l ON l.flow_id = f.id AND l.name = %s
    LEFT JOIN flows_cms_version v ON v.id = l.{}_id
"""
_BY_LABEL = _QUERY.format("l.share, l.candidate_id", _ON_LABEL.format("version"))
_BY_CANDIDATE = _QUERY.format("l.share, l.candidate_id", _ON_LABEL.format("candidate"))
# Unpublishing a label also withdraws, from bots that pinned them, the versions that it has been on.
_BY_NUMBER = _QUERY.format(
    "0, NULL",
    """
    LEFT JOIN flows_cms_version v ON v.flow_id = f.id AND v.number = %s AND EXISTS (
        SELECT 1 FROM flows_cms_labelmove m
        JOIN flows_cms_label l ON l.flow_id = m.flow_id AND l.name = m.label
        WHERE m.version_id = v.id AND NOT EXISTS (
            SELECT 1 FROM flows_cms_labelmove u
            WHERE u.version_id IS NULL AND u.flow_id = m.flow_id AND u.label = m.label
                AND u.id > m.id
        )
    )
""",
)


class Candidate(NamedTuple):
    """Asks for the candidate of a label's rollout."""

    label: str


class BadKey(Exception):
    """The key was revoked, or else this database has never seen it."""

    def __init__(self, *, revoked: bool) -> None:
        self.revoked = revoked


class Found(NamedTuple):
    """A version that a key may read."""

    number: int
    digest: str
    edition: Edition
    rollout: str = ""
    """The label's rollout, as its header tells it."""


class Rendition(NamedTuple):
    """What is sent of a version: one variant's flow and, if asked for, a line with its values."""

    variant: str | None
    with_values: bool

    def plain(self, found: Found) -> bytes:
        values = found.edition.values
        filled = values.filled(self.variant)
        body = found.edition.fill(filled)
        if not self.with_values:
            return body
        aliases = () if self.variant is None else values.variants[self.variant].aliases
        about = {"values": filled, "variant": self.variant, "aliases": aliases}
        return b"\n".join([body, to_json(about), b""])

    def gzipped(self, found: Found) -> bytes:
        # Filling takes microseconds and compressing does not, so only this form is kept.
        if (packed := _packed.get((found.digest, self))) is None:
            packed = gzip.compress(self.plain(found), compresslevel=6, mtime=0)
            _packed.put((found.digest, self), packed, len(packed))
        return packed


_versions: BoundedCache[Found] = BoundedCache(128_000_000)
_packed: BoundedCache[bytes] = BoundedCache(64_000_000)


def fetch(key: str, slug: str, at: str | int | Candidate) -> Found | None:
    """The version at a label, with a number or on trial, if the key may read one."""
    held = _versions.get((slug, at))
    known = held.digest if held else ""
    which: str | int
    if isinstance(at, Candidate):
        query, which = _BY_CANDIDATE, at.label
    else:
        query, which = _BY_LABEL if isinstance(at, str) else _BY_NUMBER, at
    # A replica could still hold the version that was just rolled back.
    with connections[router.db_for_write(Label)].cursor() as cursor:
        cursor.execute(query, [known, known, slug, which, key_digest(key)])
        row = cursor.fetchone()
    if row is None or row[0]:
        raise BadKey(revoked=row is not None)
    _revoked, number, digest, written, values, share, seed = row
    if written is not None:
        held = Found(number, digest, Edition(as_served(written), parsed_values(values)))
        _versions.put((slug, at), held, 2 * len(written) + 8 * len(values))
    rollout = f"share={share}, seed={seed}" if share else ""
    return Found(number, digest, held.edition, rollout) if held and number else None

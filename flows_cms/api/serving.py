"""The read that a bot waits on: a key, a flow and a label to stored bytes, in one query."""

import gzip
from dataclasses import dataclass
from functools import cached_property

from django.db import connections, router

from ..caching import BoundedCache
from ..models import Label
from ..models.bots import key_digest

# Building this with the ORM on each request would cost more than all the rest of the request.
# The database decides every time, so a rollback or revocation holds at once in every worker.
# It leaves the body out when this process already has it.
_QUERY = """
    SELECT k.revoked_at IS NOT NULL, v.number, v.digest,
        CASE WHEN v.digest = %s THEN NULL ELSE v.body END
    FROM flows_cms_apikey k
    LEFT JOIN flows_cms_flow f ON f.slug = %s AND f.bot = k.bot AND k.revoked_at IS NULL
    {}
    WHERE k.digest = %s
"""
_BY_LABEL = _QUERY.format("""
    LEFT JOIN flows_cms_label l ON l.flow_id = f.id AND l.name = %s
    LEFT JOIN flows_cms_version v ON v.id = l.version_id
""")
# Unpublishing a label also withdraws, from bots that pinned them, the versions that it has been on.
_BY_NUMBER = _QUERY.format("""
    LEFT JOIN flows_cms_version v ON v.flow_id = f.id AND v.number = %s AND EXISTS (
        SELECT 1 FROM flows_cms_labelmove m
        JOIN flows_cms_label l ON l.flow_id = m.flow_id AND l.name = m.label
        WHERE m.version_id = v.id AND NOT EXISTS (
            SELECT 1 FROM flows_cms_labelmove u
            WHERE u.version_id IS NULL AND u.flow_id = m.flow_id AND u.label = m.label
                AND u.id > m.id
        )
    )
""")


class BadKey(Exception):
    """The key was revoked, or else this database has never seen it."""

    def __init__(self, *, revoked: bool) -> None:
        self.revoked = revoked


@dataclass(frozen=True)
class Body:
    digest: str
    plain: bytes

    @cached_property
    def gzipped(self) -> bytes:
        return gzip.compress(self.plain, compresslevel=6, mtime=0)


_bodies: BoundedCache[Body] = BoundedCache(64_000_000)


def fetch(key: str, slug: str, at: str | int) -> tuple[int, Body] | None:
    """The number and body at a label or a version number, if the key may read one."""
    held = _bodies.get((slug, at))
    # A replica could still hold the version that was just rolled back.
    with connections[router.db_for_write(Label)].cursor() as cursor:
        cursor.execute(
            _BY_LABEL if isinstance(at, str) else _BY_NUMBER,
            [held.digest if held else "", slug, at, key_digest(key)],
        )
        row = cursor.fetchone()
    if row is None or row[0]:
        raise BadKey(revoked=row is not None)
    _revoked, number, digest, text = row
    if text is not None:
        body = Body(digest, text.encode())
        return number, _bodies.put((slug, at), body, 2 * len(body.plain))
    return (number, held) if held and number else None

"""Describing this process's handlers to the CMS."""

import json
from typing import TYPE_CHECKING

from pydantic import TypeAdapter, ValidationError

from ..core.inspection import Declarations, build_manifest, installed_pipecat
from ..core.inspection.schemas import with_tool_schemas
from ..core.manifest import Manifest, parse_manifest
from .answers import Report

if TYPE_CHECKING:
    from .connection import Connection, Query

# The CMS checks every live flow before it answers, and no caller is waiting.
TIMEOUT = 10.0


def local_manifest(handlers: object, declarations: Declarations) -> Manifest:
    return build_manifest(handlers, **declarations, pipecat_version=installed_pipecat())


def reported_manifest(handlers: object, declarations: Declarations) -> Manifest:
    """With the tool schemas, which no check needs, and for which Pipecat has to be imported."""
    return with_tool_schemas(local_manifest(handlers, declarations), handlers)


async def send_manifest(
    connection: "Connection", method: str, path: str, manifest: Manifest, query: "Query"
) -> Report:
    body = json.dumps(manifest.model_dump(exclude_defaults=True), separators=(",", ":")).encode()
    # A server that refuses a large body may hang up before it can say why.
    parse_manifest(body)
    response = await connection.request(
        method,
        path,
        query=query,
        headers={"Content-Type": "application/json"},
        timeout=TIMEOUT,
        body=body,
    )
    try:
        return TypeAdapter(Report).validate_json(response.body)
    except ValidationError:
        raise connection.unavailable("sent something that is not a report") from None

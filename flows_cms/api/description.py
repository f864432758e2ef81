"""The OpenAPI document: ``paths.yaml``, with the schemas of the models that parse the bodies."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from django.http import HttpRequest, HttpResponse, JsonResponse
from pydantic.json_schema import models_json_schema

from ..core.calls.records import CallRecord
from ..core.config import FlowConfig
from ..core.manifest import Manifest
from ..core.sync.exchange import PushRequest, SyncAnswer, SyncRequest
from .views import endpoint

MODELS = (CallRecord, FlowConfig, Manifest, PushRequest, SyncAnswer, SyncRequest)


@endpoint("GET", "HEAD")
def openapi(request: HttpRequest) -> HttpResponse:
    mounted = request.path.rpartition("/")[0]
    return JsonResponse(_document() | {"servers": [{"url": mounted or "/"}]})


@cache
def _document() -> dict[str, Any]:
    document: dict[str, Any] = yaml.safe_load((files(__package__) / "paths.yaml").read_bytes())
    _refs, schemas = models_json_schema(
        [(model, "validation") for model in MODELS], ref_template="#/components/schemas/{model}"
    )
    document["components"]["schemas"] |= schemas["$defs"]
    return document

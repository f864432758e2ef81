"""The HTTP interface for bots."""

import re
from collections.abc import Callable
from functools import wraps
from hashlib import sha256
from itertools import groupby
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseNotModified, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from .. import reporting
from ..access import NotAllowed
from ..calls.intake import take_in
from ..core.calls.records import MAX_BATCH_BYTES, parse_batch
from ..core.config import FlowConfig
from ..core.format.values import ValueSet
from ..core.manifest import MAX_MANIFEST_BYTES, Manifest, parse_manifest
from ..core.problems import FlowError
from ..core.validation import unchecked_line
from ..models import PRODUCTION, ApiKey, Label
from ..models.bots import key_digest
from ..models.fields import LABEL_PATTERN
from ..models.primary import primary
from . import serving

View = Callable[..., HttpResponse]

_NUMBER = re.compile(r"[0-9]{1,9}")
_SLUG = re.compile(r"[-a-zA-Z0-9_]+")
_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))")


class Refused(Exception):
    """``reason`` is what lets a bot tell the CMS's own word from a proxy's, and act on it."""

    def __init__(
        self, status: int, code: str, message: str, reason: str = "", **headers: str
    ) -> None:
        body = {"error": code, "message": message} | ({"reason": reason} if reason else {})
        self.response = JsonResponse(body, status=status)
        for name, value in {"Cache-Control": "no-store", **headers}.items():
            self.response[name.replace("_", "-")] = value


def endpoint(*methods: str) -> Callable[[View], View]:
    """A view that answers errors in JSON, and is guarded by a key and not by a session."""

    def decorate(view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest, **kwargs: Any) -> HttpResponse:
            try:
                if request.method not in methods:
                    allowed = ", ".join(methods)
                    raise Refused(405, "method_not_allowed", f"Use {allowed}.", Allow=allowed)
                return view(request, **kwargs)
            except Refused as refused:
                return refused.response
            except serving.BadKey as key:
                return _unauthorized(key).response

        return login_not_required(transaction.non_atomic_requests(primary())(csrf_exempt(answer)))

    return decorate


@endpoint("GET", "HEAD")
def flow(request: HttpRequest, slug: str) -> HttpResponse:
    found = serving.fetch(_secret(request), slug if _SLUG.fullmatch(slug) else "", _at(request))
    if found is None:
        # The same words for another bot's flow as for one that does not exist.
        message = "This key has no such flow, label or version to read."
        raise Refused(404, "not_found", message, "not_published")
    rendition = _rendition(request, found.edition.values)
    etag = _etag(found, rendition)
    response: HttpResponse
    wanted = request.META.get("HTTP_IF_NONE_MATCH", "")
    compress = _GZIP.search(request.META.get("HTTP_ACCEPT_ENCODING", ""))
    if etag in wanted or wanted == "*":
        response = HttpResponseNotModified()
    else:
        content = rendition.gzipped(found) if compress else rendition.plain(found)
        kind = "application/jsonl" if rendition.with_values else "application/json"
        response = HttpResponse(content, content_type=kind)
        if compress:
            response["Content-Encoding"] = "gzip"
    response["ETag"] = f"W/{etag}" if compress else etag
    response["X-Flow-Version"] = found.number
    if found.rollout:
        response["X-Flow-Rollout"] = found.rollout
    response["Cache-Control"] = "private, no-cache"
    response["Vary"] = "Accept-Encoding, Authorization"
    return response


@endpoint("GET", "HEAD")
def flows(request: HttpRequest) -> HttpResponse:
    labels = Label.objects.filter(flow__bot=key_of(request).bot).order_by("flow__slug", "name")
    rows = labels.values_list("flow__slug", "name", "version__number")
    listed = [
        {"slug": slug, "labels": {name: number for _slug, name, number in group}}
        for slug, group in groupby(rows, key=lambda row: row[0])
    ]
    return JsonResponse({"flows": listed}, headers={"Cache-Control": "private, no-cache"})


@endpoint("PUT")
def report(request: HttpRequest) -> HttpResponse:
    key = key_of(request)
    if not key.reports:
        raise Refused(403, "forbidden", "This key only reads. Make one with --reports LABEL.")
    if _label(request) not in (None, key.reports):
        raise Refused(403, "forbidden", f"This key reports only for '{key.reports}'.")
    manifest, pinned = _manifest(request), _pinned(request)
    reporting.save_report(key, manifest)
    return _verdict(key.bot, key.reports, pinned, manifest)


@endpoint("POST")
def check(request: HttpRequest) -> HttpResponse:
    key = key_of(request)
    label = _label(request)
    if label and (meant := reporting.mistaken_label(key.bot, label)):
        # Checking no flows would pass, and a bot's CI would stay green for good.
        raise Refused(404, "not_found", f"Nothing is live on '{label}'.{meant}")
    return _verdict(key.bot, label or key.reports, _pinned(request), _manifest(request))


@endpoint("POST")
def calls(request: HttpRequest) -> HttpResponse:
    key = key_of(request)
    data = request.read(MAX_BATCH_BYTES + 1)
    try:
        receipt = take_in(key, parse_batch(data))
    except NotAllowed as error:
        raise Refused(403, "forbidden", str(error)) from None
    except FlowError as error:
        status = 413 if len(data) > MAX_BATCH_BYTES else 400
        raise Refused(status, "invalid_calls", str(error)) from None
    refused = [{"id": call, "message": why} for call, why in receipt.refused.items()]
    return JsonResponse(
        {"stored": receipt.stored, "repeated": receipt.repeated, "refused": refused}
    )


@endpoint("GET", "HEAD")
def schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(FlowConfig.model_json_schema())


def _verdict(
    bot: str, label: str, pinned: list[reporting.LiveVersion], manifest: Manifest
) -> HttpResponse:
    labelled = reporting.live_versions(bot, label)
    covered = {(live.slug, live.number) for live in labelled}
    versions = labelled + [pin for pin in pinned if (pin.slug, pin.number) not in covered]
    found = [live.findings(manifest) for live in versions]
    problems = [
        {"flow": live.slug, "label": live.label, "version": live.number} | problem.as_json()
        for live, findings in zip(versions, found, strict=True)
        for problem in findings.problems
    ]
    names = [label] if label else sorted({live.label for live in labelled})
    verdict = {"bot": bot, "labels": names, "checked": len(versions), "problems": problems}
    if unchecked := unchecked_line(each for findings in found for each in findings.unchecked):
        verdict["unchecked"] = unchecked
    return JsonResponse(verdict)


def _unauthorized(key: serving.BadKey) -> Refused:
    if key.revoked:
        reason, message = "revoked_key", "This key has been revoked. Make a new one."
    else:
        reason, message = "unknown_key", "Send a key of this CMS, as 'Authorization: Bearer KEY'."
    return Refused(401, "unauthorized", message, reason, WWW_Authenticate="Bearer")


def _secret(request: HttpRequest) -> str:
    scheme, _, secret = str(request.META.get("HTTP_AUTHORIZATION", "")).partition(" ")
    if scheme.lower() != "bearer" or not secret.isascii():
        raise serving.BadKey(revoked=False)
    return secret.strip()


def key_of(request: HttpRequest) -> ApiKey:
    key = ApiKey.objects.filter(digest=key_digest(_secret(request))).first()
    if key is None or key.revoked_at:
        raise serving.BadKey(revoked=key is not None)
    return key


def _label(request: HttpRequest) -> str | None:
    label = request.GET.get("label")
    if label is not None and not LABEL_PATTERN.fullmatch(label):
        message = "A label is a lower-case name. For a version number, use ?version=N."
        raise Refused(400, "bad_request", message)
    return label


def _at(request: HttpRequest) -> str | int | serving.Candidate:
    if not request.META.get("QUERY_STRING"):
        return PRODUCTION
    label, number = _label(request), request.GET.get("version")
    if (on_trial := request.GET.get("candidate")) is not None:
        if label or number or not LABEL_PATTERN.fullmatch(on_trial):
            raise Refused(400, "bad_request", "Give ?candidate=LABEL, with no label or version.")
        return serving.Candidate(on_trial)
    if number is None:
        return label or PRODUCTION
    if label or not _NUMBER.fullmatch(number):
        raise Refused(400, "bad_request", "Give either ?label=NAME or ?version=NUMBER.")
    return int(number)


def _rendition(request: HttpRequest, values: ValueSet) -> serving.Rendition:
    if not request.META.get("QUERY_STRING"):
        return serving.Rendition(None, False)
    variant = asked = request.GET.get("variant")
    if asked is not None:
        # In a query an unescaped "+" is a space, and no alias starts with one.
        variant = values.answers_to.get("+" + asked[1:] if asked.startswith(" ") else asked)
        if variant is None:
            message = "This version of the flow has no variant with that name or alias."
            raise Refused(404, "not_found", message, "unknown_variant")
    return serving.Rendition(variant, bool(values) and request.GET.get("with") == "values")


def _etag(found: serving.Found, rendition: serving.Rendition) -> str:
    digest = found.digest
    if any(rendition):
        digest = sha256(repr((digest, *rendition)).encode()).hexdigest()
    return f'"{found.number}-{digest[:32]}"'


def _pinned(request: HttpRequest) -> list[reporting.LiveVersion]:
    """The versions that ``?pin=SLUG:NUMBER`` names, each as a fetch would find it."""
    pinned = []
    for pin in dict.fromkeys(request.GET.getlist("pin")):
        slug, _, number = pin.partition(":")
        if not (_SLUG.fullmatch(slug) and _NUMBER.fullmatch(number)):
            raise Refused(400, "bad_request", "Give each pinned version as ?pin=SLUG:NUMBER.")
        found = serving.fetch(_secret(request), slug, int(number))
        edition = found.edition if found else None
        pinned.append(reporting.LiveVersion(slug, reporting.PINNED, int(number), edition))
    return pinned


def _manifest(request: HttpRequest) -> Manifest:
    data = request.read(MAX_MANIFEST_BYTES + 1)
    if not data:
        raise Refused(400, "invalid_manifest", "Send a manifest, with a Content-Length.")
    try:
        return parse_manifest(data)
    except FlowError as error:
        status = 413 if len(data) > MAX_MANIFEST_BYTES else 400
        raise Refused(status, "invalid_manifest", str(error)) from None

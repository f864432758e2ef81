"""The HTTP interface for ``flows-cms diff``, ``pull`` and ``push``."""

from collections.abc import Callable
from typing import TypeVar

import pydantic
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse

from ..access import Actor, NotAllowed, Right
from ..core.problems import FlowError
from ..core.sync.contents import CONTENTS
from ..core.sync.exchange import (
    MAX_REQUEST_BYTES,
    TOO_LARGE,
    PushRequest,
    SyncAnswer,
    SyncRequest,
    first_fault,
)
from ..core.sync.subjects import Subject
from ..scenarios.running import run_in_request
from ..sync import pulling, pushing
from ..sync.comparing import Filed, Filing, ForeignLock
from .views import Refused, endpoint, key_of

R = TypeVar("R", bound=SyncRequest)


@endpoint("POST")
def diff(request: HttpRequest) -> HttpResponse:
    return _answer(request, SyncRequest, lambda actor, filing, _sent: pulling.diff(actor, filing))


@endpoint("POST")
def pull(request: HttpRequest) -> HttpResponse:
    return _answer(request, SyncRequest, lambda actor, filing, _sent: pulling.pull(actor, filing))


@endpoint("POST")
def push(request: HttpRequest) -> HttpResponse:
    return _answer(request, PushRequest, _push)


def _push(actor: Actor, filing: Filing, sent: PushRequest) -> SyncAnswer:
    [answer] = pushing.push(actor, [filing], sent.options, run=run_in_request)
    return answer


def _answer(
    request: HttpRequest, shape: type[R], operation: Callable[[Actor, Filing, R], SyncAnswer]
) -> HttpResponse:
    key = key_of(request)
    try:
        # Before the body is read, which a key that only fetches should not make the CMS do.
        Actor.of_key(key).require(Right.STRUCTURE, key.bot)
        sent = _parsed(request, shape)
        actor = Actor.of_key(key, sent.checkout.description if sent.checkout else "")
        answer = operation(actor, _filing(sent, key.bot), sent)
    except NotAllowed as error:
        raise Refused(403, "forbidden", str(error)) from None
    except ForeignLock as error:
        raise Refused(400, "foreign_lock", str(error)) from None
    except FlowError as error:
        raise Refused(400, "bad_request", str(error)) from None
    except ValidationError as error:
        raise Refused(400, "bad_request", " ".join(error.messages)) from None
    return HttpResponse(
        answer.model_dump_json(exclude_defaults=True),
        content_type="application/json",
        status=409 if answer.error else 200,
        headers={"Cache-Control": "no-store"},
    )


def _parsed(request: HttpRequest, shape: type[R]) -> R:
    data = request.read(MAX_REQUEST_BYTES + 1)
    if len(data) > MAX_REQUEST_BYTES:
        raise Refused(413, "too_large", TOO_LARGE)
    try:
        return shape.model_validate_json(data)
    except pydantic.ValidationError as error:
        raise FlowError(first_fault(error)) from None


def _filing(sent: SyncRequest, bot: str) -> Filing:
    if sent.bot not in (None, bot):
        raise ForeignLock(f"flows.lock is for the bot '{sent.bot}', and this key for '{bot}'.")
    files = {}
    for name, file in sent.files.items():
        subject = Subject.named(name)
        content = None if file.text is None else CONTENTS[subject.kind](text=file.text)
        files[subject] = Filed(content, file.base, file.has_notes)
    return Filing(
        bot=bot, files=files, has_lock=bool(sent.bot), checkout=sent.checkout, prefer=sent.prefer
    )

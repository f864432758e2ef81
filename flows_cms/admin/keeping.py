"""The server's side of ``keeping.js``, which keeps unsaved fields in the browser."""

import re
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.utils.crypto import salted_hmac

KEPT = "_kept"
"""The field in which a form names the browser's copy of itself."""


def owner(request: HttpRequest) -> str:
    """What the user's copies are filed under. It stays the same after a new SECRET_KEY."""
    name = f"{request.user.pk}:{request.user.get_username()}"
    return salted_hmac(KEPT, name, secret="", algorithm="sha256").hexdigest()[:20]


def script_context(request: HttpRequest) -> dict[str, str]:
    return {
        "owner": owner(request),
        "answered": request.POST.get(KEPT, ""),
        "csrf_cookie": settings.CSRF_COOKIE_NAME,
        "max_fields": str(settings.DATA_UPLOAD_MAX_NUMBER_FIELDS or ""),
        "max_bytes": str(settings.DATA_UPLOAD_MAX_MEMORY_SIZE or ""),
        "max_files": str(settings.DATA_UPLOAD_MAX_NUMBER_FILES or ""),
    }


def acknowledge(request: HttpRequest, response: HttpResponseBase) -> None:
    """Tell the browser that the form it sent is saved, so that it drops its copy."""
    if re.fullmatch("[a-z0-9]{1,32}", copy := request.POST.get(KEPT, "")):
        response.set_cookie(
            f"flows_cms_saved_{copy}",
            "1",
            max_age=timedelta(days=30),
            secure=request.is_secure(),
            samesite="Lax",
        )

"""The receivers in the settings, and one signed request to one of them."""

import logging
from hashlib import sha256
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from django.utils import timezone
from pydantic import ValidationError
from standardwebhooks import Webhook

from ..conf import Receiver, read_settings

logger = logging.getLogger(__name__)

TIMEOUT = 10


def receivers() -> dict[str, Receiver]:
    """By the digest of their URL. A mistake in the settings must not hold up a rollback."""
    try:
        listed = read_settings().webhooks
    except ValidationError:
        logger.error("FLOWS_CMS is not valid, so no webhook is sent. Run 'manage.py check'.")
        return {}
    return {sha256(each.url.get_secret_value().encode()).hexdigest(): each for each in listed}


class NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *args: Any) -> None:
        return None


def post(receiver: Receiver, message_id: str, body: str) -> str:
    """Why the receiver did not take the message, or nothing. The reason never holds the URL."""
    now = timezone.now().astimezone()
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
    }
    if receiver.secret:
        signer = Webhook(receiver.secret.get_secret_value())
        headers["webhook-signature"] = signer.sign(message_id, now, body)
    request = Request(receiver.url.get_secret_value(), body.encode(), headers)
    try:
        build_opener(NoRedirects).open(request, timeout=TIMEOUT).close()
    except HTTPError as error:
        error.close()
        return f"HTTP {error.code}"
    except (OSError, HTTPException, ValueError) as error:
        return type(error.reason if isinstance(error, URLError) else error).__name__
    return ""

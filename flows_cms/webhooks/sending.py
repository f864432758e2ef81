"""Delivering stored events at least once, in threads that nothing waits for.

A delivery's row is deleted only after its receiver has taken it. So whatever a process leaves
undone, the next event, the next visit to the flow list or ``flows_maintain`` takes up.
"""

import atexit
import logging
from datetime import datetime, timedelta
from threading import Event, Lock, Thread
from time import monotonic

from django.db import connections
from django.utils import timezone

from ..access import Actor, Right
from ..models import Delivery
from .receivers import TIMEOUT, post, receivers

logger = logging.getLogger(__name__)

WAITS = [timedelta(seconds=s) for s in (5, 30, 300, 1800, 7200, 18_000, 36_000, 86_400)]
"""After each failure. After the last, only a person or ``flows_maintain`` tries again."""

KEPT = timedelta(days=30)
LEASE = timedelta(seconds=3 * TIMEOUT)
EXIT_WAIT = 1.0


def retry(actor: Actor, delivery_id: int) -> str | None:
    """Try one delivery now. Gives why it failed, "" if it arrived, or None if it had already."""
    actor.require(Right.KEYS)
    delivery = Delivery.objects.filter(pk=delivery_id).first()
    return None if delivery is None else _attempt(delivery)


def retry_all() -> tuple[int, int]:
    """Try every delivery, and drop the expired. Gives how many arrived and how many wait."""
    silent: set[str] = set()
    arrived = 0
    for delivery in Delivery.objects.all():
        # Waiting for a receiver that does not answer, once for each event, could take hours.
        if delivery.receiver not in silent:
            error = _attempt(delivery)
            arrived += not error
            if error == "TimeoutError":
                silent.add(delivery.receiver)
    Delivery.objects.filter(created_at__lt=timezone.now() - KEPT).delete()
    return arrived, Delivery.objects.count()


def _attempt(delivery: Delivery) -> str:
    listed = receivers()
    digest = delivery.receiver
    if digest not in listed and delivery.position < len(listed):
        # The URL at this place in the setting has been corrected or replaced.
        digest = list(listed)[delivery.position]
    if digest in listed:
        error = post(listed[digest], delivery.message_id, delivery.body)
    else:
        error = "The receiver is no longer in the settings"
    row = Delivery.objects.filter(pk=delivery.pk)
    if not error:
        row.delete()
        return ""
    logger.warning("Webhook %s failed for receiver %d: %s", delivery, delivery.position + 1, error)
    due = timezone.now() + WAITS[delivery.attempts] if delivery.attempts < len(WAITS) else None
    row.update(attempts=delivery.attempts + 1, error=error, due_at=due)
    return error


def send_due(position: int) -> datetime | None:
    """Send what is due to one receiver, oldest first, and say when the next will be."""
    waiting = Delivery.objects.filter(position=position).exclude(due_at=None)
    while delivery := waiting.filter(due_at__lte=timezone.now()).first():
        # Whoever moves the time on has the delivery, until it has had time to fail.
        if waiting.filter(pk=delivery.pk, due_at=delivery.due_at).update(
            due_at=timezone.now() + LEASE
        ):
            _attempt(delivery)
    due: datetime | None = waiting.order_by("due_at").values_list("due_at", flat=True).first()
    return due


class Sender(Thread):
    """Serves one receiver while it has deliveries, so that a slow one holds up no other."""

    def __init__(self, position: int) -> None:
        super().__init__(name=f"flows-cms-webhooks-{position}", daemon=True)
        self.position, self.woken, self.resting = position, Event(), Event()

    def run(self) -> None:
        while True:
            self.woken.clear()
            try:
                due = send_due(self.position)
            except Exception:
                logger.exception("Webhooks could not be sent.")
                due = timezone.now() + LEASE
            finally:
                connections.close_all()
            with _lock:
                if self.woken.is_set():
                    continue
                self.resting.set()
                if due is None:
                    del _senders[self.position]
                    return
            self.woken.wait((due - timezone.now()).total_seconds())


_lock = Lock()
_senders: dict[int, Sender] = {}


def keep_sending() -> None:
    """See that this process is sending whatever is due. Returns at once."""
    with _lock:
        for position in range(len(receivers())):
            sender = _senders.get(position)
            if sender and sender.is_alive():
                sender.resting.clear()
                sender.woken.set()
            else:
                _senders[position] = Sender(position)
                _senders[position].start()


@atexit.register
def _finish() -> None:
    """Give a command's events a moment to leave."""
    deadline = monotonic() + EXIT_WAIT
    for sender in list(_senders.values()):
        if sender.is_alive():
            sender.resting.wait(deadline - monotonic())

"""Webhook messages, each on its way to one receiver."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from .primary import PrimaryModel


class Delivery(PrimaryModel):
    message_id = models.CharField(max_length=40)
    # A URL is a secret, so a row has only its digest and its place in the setting.
    receiver = models.CharField(max_length=64)
    position = models.PositiveIntegerField()
    created_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(null=True, db_index=True, help_text="None after the last try.")
    error = models.TextField(blank=True)
    body = models.TextField()

    class Meta:
        verbose_name = _("undelivered webhook")
        verbose_name_plural = _("undelivered webhooks")
        ordering = ["id"]
        default_permissions = ()

    def __str__(self) -> str:
        return self.message_id

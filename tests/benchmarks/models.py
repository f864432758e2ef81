from django.db import models


class PlainCall(models.Model):
    """The baseline that keeps a row for each call, and one for each of its steps."""

    id = models.UUIDField(primary_key=True)
    flow = models.SlugField()
    version = models.PositiveIntegerField()
    variant = models.CharField(max_length=100)
    reference = models.CharField(max_length=100)
    started = models.DateTimeField()
    duration = models.PositiveIntegerField()
    ending = models.CharField(max_length=20)
    troubles = models.JSONField()

    def __str__(self):
        return self.reference


class PlainStep(models.Model):
    call = models.ForeignKey(PlainCall, models.CASCADE)
    node = models.CharField(max_length=200)
    at = models.PositiveIntegerField()
    functions = models.JSONField()
    replies = models.JSONField()

    def __str__(self):
        return self.node

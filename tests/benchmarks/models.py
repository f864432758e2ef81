from django.db import models


class StoredFlow(models.Model):
    """The baseline that keeps a whole flow in one field."""

    slug = models.SlugField(unique=True)
    document = models.JSONField()

    def __str__(self):
        return self.slug

"""Who may do what, and the ready-made groups."""

from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db import router

from .models import PRODUCTION

VIEW = "flows_cms.view_flow"
EDIT_WORDING = "flows_cms.edit_wording"
EDIT_STRUCTURE = "flows_cms.edit_structure"
PUBLISH = "flows_cms.publish_flow"
PUBLISH_PRODUCTION = "flows_cms.publish_production"
MANAGE_KEYS = "flows_cms.manage_keys"

GROUPS = {
    "Prompt writers": [VIEW, EDIT_WORDING],
    "Flow designers": [VIEW, EDIT_WORDING, EDIT_STRUCTURE],
    "Publishers": [VIEW, PUBLISH, PUBLISH_PRODUCTION],
}


class Access:
    """What one user may do. Editing structure includes editing wording, and all include viewing."""

    def __init__(self, user: Any) -> None:
        self.structure: bool = user.has_perm(EDIT_STRUCTURE)
        self.wording: bool = self.structure or user.has_perm(EDIT_WORDING)
        self.production: bool = user.has_perm(PUBLISH_PRODUCTION)
        self.other_labels: bool = user.has_perm(PUBLISH)
        self.publish = self.production or self.other_labels
        self.view: bool = self.wording or self.publish or user.has_perm(VIEW)
        self.keys: bool = user.has_perm(MANAGE_KEYS)

    def may_move(self, label: str) -> bool:
        return self.production if label == PRODUCTION else self.other_labels


def create_groups(*, using: str, **kwargs: Any) -> None:
    """Create the groups that are missing. One that exists is the site's own, and is left alone."""
    migrated = kwargs.get("apps", apps).all_models
    if not (
        migrated["auth"] and migrated["flows_cms"] and router.allow_migrate_model(using, Group)
    ):
        return
    # Django's own receiver runs after this one when flows_cms is installed before auth.
    create_permissions(using=using, **kwargs)
    permissions = Permission.objects.using(using).filter(content_type__app_label="flows_cms")
    for name, granted in GROUPS.items():
        group, created = Group.objects.using(using).get_or_create(name=name)
        if created:
            codenames = [permission.partition(".")[2] for permission in granted]
            group.permissions.set(permissions.filter(codename__in=codenames))

"""Giving a site's manager some values of one variant."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType
from django.utils.translation import gettext as _

from ..access import APP, SITE, Actor, NotFound
from ..core.format.values import unknown_value
from ..core.problems import FlowError
from ..models import Flow, SiteRole
from ..roles import require_people
from .plans import locked_values, stored_values


def managers(actor: Actor, bot: str, variant: str) -> list[tuple[Any, list[str]]]:
    """Each user or group that manages the variant, with the names of its values."""
    require_people(actor)
    found = []
    for role in SiteRole.objects.filter(bot=bot, variant=variant):
        held = _permissions([role])
        groups = Group.objects.filter(permissions__in=held)
        users = get_user_model()._default_manager.filter(user_permissions__in=held)
        found += [(holder, role.names.split()) for holder in [*groups, *users]]
    return found


def set_manager(actor: Actor, holder: Any, bot: str, variant: str, names: Collection[str]) -> None:
    """Let a user or a group change exactly these values of the variant, which may be none."""
    require_people(actor)
    with locked_values(bot):
        values = stored_values(actor, bot)
        if variant not in values.variants:
            raise NotFound
        for name in names:
            if name not in values.defaults:
                raise FlowError(unknown_value(name, values))
        held = holder.permissions if isinstance(holder, Group) else holder.user_permissions
        roles = SiteRole.objects.filter(bot=bot, variant=variant)
        held.remove(*_permissions(roles))
        if names:
            own = {"bot": bot, "variant": variant, "names": " ".join(sorted(set(names)))}
            role = roles.filter(**own).first() or SiteRole.objects.create(**own)
            title = _("Manages a site of the bot %s") % bot
            permission, _created = Permission.objects.get_or_create(
                content_type=ContentType.objects.get_for_model(Flow),
                codename=f"{SITE}:{role.key}",
                defaults={"name": f"{title}: {variant}"[:255]},
            )
            held.add(permission)


def _permissions(roles: Collection[SiteRole]) -> list[Permission]:
    codenames = [f"{SITE}:{role.key}" for role in roles]
    return list(Permission.objects.filter(content_type__app_label=APP, codename__in=codenames))

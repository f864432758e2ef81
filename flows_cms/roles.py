"""Giving a user or a group a role on one bot."""

from typing import Any, NamedTuple

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType
from django.utils.translation import gettext as _

from .access import APP, ROLES, Actor, NotAllowed, whom_to_ask
from .core.problems import FlowError
from .models import Flow


class Holding(NamedTuple):
    holder: Any
    """A user or a group."""

    role: str


def role_permission(role: str, bot: str) -> Permission:
    """The permission that gives the role on the bot, created on first use."""
    if role not in ROLES:
        raise FlowError(_("A role is one of: %s.") % ", ".join(ROLES))
    codename = f"{role}:{bot}"
    if len(codename) > (Permission._meta.get_field("codename").max_length or 0):
        raise FlowError(_("The name of this bot is too long for a role."))
    return Permission.objects.get_or_create(
        content_type=ContentType.objects.get_for_model(Flow),
        codename=codename,
        defaults={"name": f"Is a {role} of the bot {bot}"},
    )[0]


def holdings(actor: Actor, bot: str) -> list[Holding]:
    require_people(actor)
    found: list[Holding] = []
    for role in ROLES:
        held = Permission.objects.filter(content_type__app_label=APP, codename=f"{role}:{bot}")
        groups = Group.objects.filter(permissions__in=held)
        users = get_user_model()._default_manager.filter(user_permissions__in=held)
        found += (Holding(holder, role) for holder in [*groups, *users])
    return found


def set_role(actor: Actor, holder: Any, role: str, bot: str, *, held: bool) -> None:
    require_people(actor)
    permissions = holder.permissions if isinstance(holder, Group) else holder.user_permissions
    (permissions.add if held else permissions.remove)(role_permission(role, bot))


def require_people(actor: Actor) -> None:
    # Whoever may change accounts can already give any permission in Django's own pages.
    if not actor.manages_people:
        raise NotAllowed(_("You may not give roles. Ask %s.") % whom_to_ask(None))

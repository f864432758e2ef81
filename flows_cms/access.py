"""Who may do what to which bot's flows, and the ready-made groups.

A right is held on every bot, as one of the app's permissions, or on one bot, through a role. A
role is a Django permission too, named ``ROLE:BOT``, so it lives and moves with the accounts.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from django.apps import apps
from django.contrib.auth import get_user_model
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db import router
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from .core.problems import FlowError
from .models import PRODUCTION, ApiKey, Bot, Flow, load_bots

APP = "flows_cms"
PEOPLE_NAMED = 3
SITE = "site"
"""Starts the name of the permission that gives a ``SiteRole``."""


class Right(StrEnum):
    """Each value is the name of the permission that gives the right on every bot."""

    VIEW = "view_flow"
    WORDING = "edit_wording"
    STRUCTURE = "edit_structure"
    OTHER_LABELS = "publish_flow"
    PRODUCTION = "publish_production"
    KEYS = "manage_keys"

    @classmethod
    def to_move(cls, label: str) -> "Right":
        return cls.PRODUCTION if label == PRODUCTION else cls.OTHER_LABELS


_INCLUDED = {
    Right.STRUCTURE: {Right.WORDING, Right.VIEW},
    Right.WORDING: {Right.VIEW},
    Right.OTHER_LABELS: {Right.VIEW},
    Right.PRODUCTION: {Right.VIEW},
}
ROLES = {
    "viewer": [Right.VIEW],
    "writer": [Right.VIEW, Right.WORDING],
    "designer": [Right.VIEW, Right.WORDING, Right.STRUCTURE],
    "publisher": [Right.VIEW, Right.OTHER_LABELS, Right.PRODUCTION],
}
GROUPS = {"Prompt writers": "writer", "Flow designers": "designer", "Publishers": "publisher"}


class NotAllowed(FlowError):
    """The actor lacks a right. The message says whom to ask."""


class NotFound(FlowError):
    """The subject is gone, or is hidden from the actor, who is not told which."""

    def __init__(self, message: str = "") -> None:
        super().__init__(
            message
            or _(
                "There is nothing here. It may have been deleted, or belong to a bot on which you "
                "have no role. For a role, ask %s."
            )
            % whom_to_ask(None)
        )


@dataclass(frozen=True)
class Actor:
    """Who asks for a write, under the name that history records."""

    name: str
    rights: frozenset[Right] = frozenset()
    """Those that hold on every bot."""

    bot_rights: Mapping[str, frozenset[Right]] = field(default_factory=dict)
    manages_people: bool = False
    key: ApiKey | None = None
    """Set if the actor is a key, which moves no label but its own."""

    sites: frozenset[str] = frozenset()
    """The keys of the actor's ``SiteRole`` rows."""

    is_person: bool = False
    """Whether the name is that of someone who has logged in."""

    @classmethod
    def trusted(cls, name: str) -> Self:
        """Code or a command, which could write to the database anyway."""
        return cls(name, frozenset(Right), manages_people=True)

    @classmethod
    def of(cls, user: Any) -> Self:
        rights = _with_included(right for right in Right if user.has_perm(f"{APP}.{right}"))
        bot_rights: dict[str, frozenset[Right]] = defaultdict(frozenset)
        sites = set()
        for permission in user.get_all_permissions() if len(rights) < len(Right) else ():
            role, _sep, bot = permission.removeprefix(f"{APP}.").partition(":")
            bot_rights[bot] |= frozenset(ROLES.get(role, ()))
            if role == SITE:
                sites.add(bot)
        accounts = get_user_model()._meta
        return cls(
            user.get_username(),
            rights,
            {bot: held for bot, held in bot_rights.items() if bot and held},
            user.has_perm(f"{accounts.app_label}.change_{accounts.model_name}"),
            sites=frozenset(sites),
            is_person=True,
        )

    @classmethod
    def of_key(cls, key: ApiKey, commit: str = "") -> Self:
        """The name has a space and quotes, which Django allows in no username."""
        rights = _with_included([Right.STRUCTURE] if key.edits else [])
        if key.publishes:
            rights |= {Right.to_move(key.publishes)}
        name = f"key '{key.name}', commit {commit}" if commit else f"key '{key.name}'"
        return cls(name, bot_rights={key.bot: rights}, key=key)

    def on(self, bot: str) -> frozenset[Right]:
        return self.rights | self.bot_rights.get(bot, frozenset())

    @property
    def anywhere(self) -> frozenset[Right]:
        return self.rights.union(*self.bot_rights.values())

    def require(self, right: Right, bot: str | None = None) -> None:
        """Raise ``NotAllowed`` unless the right is held on the bot or, with none, on any."""
        if right not in (self.anywhere if bot is None else self.on(bot)):
            if self.key:
                raise key_refusal(right)
            # Naming the people of a bot that is hidden would show that it exists.
            raise refusal(right, bot if bot and Right.VIEW in self.on(bot) else None)

    def flows(self, right: Right = Right.VIEW) -> QuerySet[Flow]:
        flows: QuerySet[Flow] = Flow.objects.all()
        if right in self.rights:
            return flows
        return flows.filter(bot__in=[bot for bot in self.bot_rights if right in self.on(bot)])

    def flow(self, flow_id: int, right: Right = Right.VIEW) -> Flow:
        """The flow as it is stored now. Raises ``NotFound`` or ``NotAllowed``."""
        flow = self.flows().filter(pk=flow_id).first()
        if flow is None:
            raise NotFound
        self.require(right, flow.bot)
        return flow

    def require_label(self, label: str, bot: str) -> None:
        """Raise ``NotAllowed`` unless the actor may move this label on the bot's flows."""
        self.require(Right.to_move(label), bot)
        if self.key and self.key.publishes != label:
            raise key_refusal(Right.to_move(label))

    def flow_to_move(self, flow_id: int, label: str) -> Flow:
        """``flow()``, for moving one of its labels."""
        flow = self.flow(flow_id)
        self.require_label(label, flow.bot)
        return flow

    def bots(self, right: Right = Right.VIEW) -> dict[str, Bot]:
        return {name: bot for name, bot in load_bots().items() if right in self.on(name)}


def _with_included(rights: Iterable[Right]) -> frozenset[Right]:
    return frozenset(each for right in rights for each in {right, *_INCLUDED.get(right, ())})


def refusal(right: Right, bot: str | None) -> NotAllowed:
    messages = {
        Right.VIEW: _("You may not see any flows. Ask %s for a role."),
        Right.WORDING: _("You may read this but not change it. Ask %s."),
        Right.STRUCTURE: _("Only a flow designer may do this. Ask %s."),
        Right.OTHER_LABELS: _("You may not publish to this label. Ask %s."),
        Right.PRODUCTION: _("You may not publish to production. Ask %s."),
        Right.KEYS: _("You may not manage bots' keys and reports. Ask %s."),
    }
    return NotAllowed(messages[right] % whom_to_ask(None if right == Right.VIEW else right, bot))


def key_refusal(right: Right) -> NotAllowed:
    if right in (Right.PRODUCTION, Right.OTHER_LABELS):
        return NotAllowed(_("This key may not publish there. Make one with --publishes LABEL."))
    return NotAllowed(_("This key may not read or change these drafts. Make one with --edits."))


def whom_to_ask(right: Right | None, bot: str | None = None, besides: Collection[str] = ()) -> str:
    """A few people who hold the right on the bot or, failing that, who run the site."""
    giving = [each.value for each in Right if right in _with_included([each])]
    giving += (f"{role}:{bot}" for role, rights in ROLES.items() if bot and right in rights)
    permissions = Permission.objects.filter(content_type__app_label=APP, codename__in=giving)
    users = get_user_model()._default_manager
    holders = Q(user_permissions__in=permissions) | Q(groups__permissions__in=permissions)
    found = users.filter(holders | Q(is_superuser=True)).distinct().order_by("is_superuser", "pk")
    names = [user.get_username() for user in found if user.is_active and user.is_staff]
    names = [name for name in names if name not in besides]
    return _(" or ").join(names[:PEOPLE_NAMED]) or _("the site's administrator")


def create_groups(*, using: str, **kwargs: Any) -> None:
    """Create the groups that are missing. One that exists is the site's own, and is left alone."""
    migrated = kwargs.get("apps", apps).all_models
    if not (migrated["auth"] and migrated[APP] and router.allow_migrate_model(using, Group)):
        return
    # Django's own receiver runs after this one when flows_cms is installed before auth.
    create_permissions(using=using, **kwargs)
    permissions = Permission.objects.using(using).filter(content_type__app_label=APP)
    for name, role in GROUPS.items():
        group, created = Group.objects.using(using).get_or_create(name=name)
        if created:
            group.permissions.set(permissions.filter(codename__in=ROLES[role]))

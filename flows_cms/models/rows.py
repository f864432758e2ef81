"""The editable rows of a draft."""

from typing import Any, ClassVar

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from ..core.format.storable import MAX_NAME_LENGTH
from .base import Row, RowQuerySet
from .fields import JSONText, validate_name, validate_text
from .flow import Edited, Flow
from .primary import atomic
from .serializer import parse_mapping

METADATA_HELP = _("Data for the caller's app, which receives all of it. Put nothing private here.")


def name_field(label: Any, **options: Any) -> "models.CharField[str, str]":
    return models.CharField(
        label, max_length=MAX_NAME_LENGTH, validators=[validate_name], **options
    )


def target_field(label: Any, **options: Any) -> "models.ForeignKey[Node | None, Node | None]":
    # PROTECT would also block deleting the whole flow, or a node that leads to itself.
    return models.ForeignKey(
        "Node", models.RESTRICT, verbose_name=label, null=True, blank=True, **options
    )


class SubflowQuerySet(RowQuerySet["Subflow"]):
    def get_by_natural_key(self, slug: str, name: str) -> "Subflow":
        return self.get(flow__slug=slug, name=name)


class Subflow(Row, Edited):
    flow = models.ForeignKey(Flow, models.CASCADE, related_name="subflows")
    name = name_field(
        _("name"),
        help_text=_("A subflow is a group of nodes that you can run from several places."),
    )

    objects: ClassVar[Any] = SubflowQuerySet.as_manager()

    class Meta(Row.Meta):
        verbose_name = _("subflow")
        verbose_name_plural = _("subflows")
        constraints = [
            models.UniqueConstraint(fields=["flow", "name"], name="flows_cms_subflow_name")
        ]

    def __str__(self) -> str:
        return self.name

    def natural_key(self) -> tuple[str, str]:
        return self.flow.slug, self.name

    def owner(self) -> Flow:
        return self.flow

    def clean_row(self) -> None:
        if self.pk and Subflow.objects.filter(pk=self.pk).exclude(flow=self.flow_id).exists():
            raise ValidationError({"flow": _("A subflow cannot move to another flow.")})
        if Subflow.objects.filter(flow=self.flow_id, name=self.name).exclude(pk=self.pk).exists():
            raise ValidationError({"name": _("This flow already has a subflow with this name.")})


class NodeQuerySet(RowQuerySet["Node"]):
    def get_by_natural_key(self, slug: str, subflow: str | None, name: str) -> "Node":
        return self.get(flow__slug=slug, subflow__name=subflow, name=name)


class Node(Row, Edited):
    class ContextStrategy(models.TextChoices):
        DEFAULT = "", _("As the bot is set up (usually: remember)")
        APPEND = "append", _("Remember the conversation so far")
        RESET = "reset", _("Forget the conversation so far")

    flow = models.ForeignKey(Flow, models.CASCADE, related_name="nodes", verbose_name=_("flow"))
    subflow = models.ForeignKey(
        Subflow,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="nodes",
        verbose_name=_("subflow"),
    )
    name = name_field(
        _("name"), help_text=_("The caller never hears it. Whatever leads here follows a rename.")
    )
    # Marked here and not on the flow, because loaddata cannot load a cycle of natural keys.
    is_initial = models.BooleanField(
        _("start here"),
        default=False,
        help_text=_("The flow, or the subflow, begins at this node."),
    )
    role_message = models.TextField(  # noqa: DJ001 - a document tells an empty one from none.
        _("role message"),
        null=True,
        blank=True,
        validators=[validate_text],
        help_text=_("Who the bot is and how it speaks. It holds until a later node sets its own."),
    )
    context_strategy = models.CharField(
        _("memory"),
        max_length=6,
        blank=True,
        choices=ContextStrategy,
        help_text=_("What the LLM still knows of the call when it arrives here."),
    )
    respond_immediately = models.BooleanField(
        _("the bot speaks first"),
        default=True,
        help_text=_("Turn this off to wait for the caller to speak."),
    )
    runs = models.ForeignKey(
        Subflow,
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="runners",
        verbose_name=_("run a subflow"),
        help_text=_("A node that runs a subflow has no messages, functions or actions of its own."),
    )
    return_to = target_field(
        _("then return to"),
        related_name="returning_nodes",
        help_text=_("Where the call goes on when the subflow returns."),
    )
    metadata = JSONText(_("metadata"), blank=True, help_text=METADATA_HELP)
    notes = models.TextField(
        _("notes"),
        blank=True,
        validators=[validate_text],
        help_text=_("For your team. Never sent to the bot or the caller."),
    )

    objects: ClassVar[Any] = NodeQuerySet.as_manager()

    class Meta(Row.Meta):
        verbose_name = _("node")
        verbose_name_plural = _("nodes")
        constraints = [
            models.UniqueConstraint(
                fields=["flow", "name"], condition=Q(subflow=None), name="flows_cms_node_name"
            ),
            models.UniqueConstraint(fields=["subflow", "name"], name="flows_cms_inner_node_name"),
            models.UniqueConstraint(
                fields=["flow"], condition=Q(subflow=None, is_initial=True), name="flows_cms_start"
            ),
            models.UniqueConstraint(
                fields=["subflow"], condition=Q(is_initial=True), name="flows_cms_inner_start"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.subflow.name}.{self.name}" if self.subflow else self.name

    def save(self, **kwargs: Any) -> None:
        with atomic():
            if self.is_initial:
                self.siblings().filter(is_initial=True).update(is_initial=False)
            super().save(**kwargs)

    def natural_key(self) -> tuple[str, str | None, str]:
        return self.flow.slug, self.subflow.name if self.subflow else None, self.name

    def owner(self) -> Flow:
        return self.flow

    def siblings(self) -> "models.QuerySet[Node]":
        """The other nodes of the main flow, or of this node's subflow."""
        nodes = Node._default_manager.filter(flow=self.flow_id, subflow=self.subflow_id)
        return nodes.exclude(pk=self.pk)

    def clean_row(self) -> None:
        if self.subflow and self.subflow.flow_id != self.flow_id:
            raise ValidationError({"subflow": _("This subflow belongs to another flow.")})
        if self.pk and Node.objects.filter(pk=self.pk).exclude(flow=self.flow_id).exists():
            raise ValidationError({"flow": _("A node cannot move to another flow.")})
        if self.siblings().filter(name=self.name).exists():
            raise ValidationError({"name": _("There is already a node with this name.")})

    def validate_constraints(self, exclude: Any = None) -> None:
        """``clean_row()`` checks the name, and ``save()`` moves the start to this node."""


class Message(Row):
    node = models.ForeignKey(Node, models.CASCADE, related_name="messages")
    role = models.CharField(
        _("role"),
        max_length=MAX_NAME_LENGTH,
        default="developer",
        validators=[validate_text],
        help_text=_("Who the LLM takes this to come from."),
    )
    content = models.TextField(_("message"), blank=True, validators=[validate_text])

    class Meta(Row.Meta):
        verbose_name = _("message")
        verbose_name_plural = _("messages")

    def __str__(self) -> str:
        return self.content[:50]

    def owner(self) -> Flow:
        return self.node.flow


class Function(Row):
    """An entry in a node or, with ``flow`` set instead, a global function.

    ``target`` and ``returns`` say where it leads. With a ``branch_field``, they are the default.
    """

    node = models.ForeignKey(Node, models.CASCADE, null=True, blank=True, related_name="functions")
    flow = models.ForeignKey(
        Flow, models.CASCADE, null=True, blank=True, related_name="global_functions"
    )
    # No unique constraint: it would make swapping two names fail. Stage one checks them.
    name = name_field(
        _("name"), help_text=_("What the LLM calls it, such as caller_agrees. Use no spaces.")
    )
    transition_only = models.BooleanField(_("only moves on"), default=False)
    description = models.TextField(
        _("when to use it"),
        blank=True,
        validators=[validate_text],
        help_text=_("The LLM reads this to decide, as in: The caller agrees to the price."),
    )
    branch_field = name_field(
        _("result field"), blank=True, help_text=_("The part of the tool's result that decides.")
    )
    target = target_field(_("then go to"), related_name="leading_functions")
    returns = models.BooleanField(_("leaves the subflow"), default=False)
    metadata = JSONText(_("metadata"), blank=True, help_text=METADATA_HELP)

    class Meta(Row.Meta):
        verbose_name = _("function")
        verbose_name_plural = _("functions")
        constraints = [
            models.CheckConstraint(
                condition=Q(node=None) ^ Q(flow=None),
                name="flows_cms_function_owner",
                violation_error_message=_("Set a function's node or, for a global one, its flow."),
            ),
            models.CheckConstraint(
                condition=Q(target=None) | Q(returns=False),
                name="flows_cms_function_target",
                violation_error_message=_("A function cannot both have a target and return."),
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def owner(self) -> Flow:
        if flow := (self.node.flow if self.node else self.flow):
            return flow
        raise Flow.DoesNotExist


class Case(Row):
    """One value of a function's ``branch_field``. With no target, it leaves the subflow."""

    function = models.ForeignKey(Function, models.CASCADE, related_name="cases")
    value = models.TextField(_("value"), blank=True, validators=[validate_text])
    target = target_field(_("go to"), related_name="leading_cases")

    class Meta(Row.Meta):
        verbose_name = _("case")
        verbose_name_plural = _("cases")

    def __str__(self) -> str:
        return self.value

    def owner(self) -> Flow:
        return self.function.owner()


class Action(Row):
    class When(models.TextChoices):
        BEFORE = "pre_actions", _("before the LLM responds")
        AFTER = "post_actions", _("after the LLM responds")

    node = models.ForeignKey(Node, models.CASCADE, related_name="actions")
    when = models.CharField(_("when"), max_length=12, choices=When, default=When.BEFORE)
    type = name_field(
        _("type"), help_text=_("One that the bot registers, or any name if you choose a handler.")
    )
    handler = name_field(_("handler"), blank=True, help_text=_("The bot's code to run."))
    extras = JSONText(_("extra values"), blank=True, help_text=_("Passed on to the bot's code."))

    class Meta(Row.Meta):
        verbose_name = _("action")
        verbose_name_plural = _("actions")

    def __str__(self) -> str:
        return self.type

    def owner(self) -> Flow:
        return self.node.flow

    def clean_fields(self, exclude: Any = None) -> None:
        super().clean_fields(exclude)
        if self.extras and "extras" not in (exclude or ()):
            try:
                validate_extras(parse_mapping(self.extras))
            except ValidationError as error:
                raise ValidationError({"extras": error}) from None


def validate_extras(extras: dict[str, Any]) -> None:
    for key in ("type", "handler"):
        if key in extras:
            raise ValidationError(_("'%s' has a field of its own, so it cannot be an extra.") % key)

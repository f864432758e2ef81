import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import flows_cms.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Flow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("edited_by", models.CharField(blank=True, editable=False, max_length=255)),
                (
                    "edited_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "slug",
                    models.SlugField(
                        help_text=(
                            "The name by which a bot asks for this flow: letters, digits, - and _."
                        ),
                        max_length=100,
                        unique=True,
                        verbose_name="slug",
                    ),
                ),
                (
                    "bot",
                    models.SlugField(
                        help_text=(
                            "The bot that runs this flow. It decides which tools you can use."
                        ),
                        max_length=100,
                        verbose_name="bot",
                    ),
                ),
                (
                    "notes",
                    models.TextField(
                        blank=True,
                        help_text="For your team. Never sent to the bot or the caller.",
                        validators=[flows_cms.models.fields.validate_text],
                        verbose_name="notes",
                    ),
                ),
                (
                    "sample_values",
                    flows_cms.models.fields.JSONText(
                        blank=True,
                        help_text=(
                            "Stand-ins for placeholders in previews and rehearsals. Never sent to "
                            "the bot."
                        ),
                        verbose_name="sample values",
                    ),
                ),
                ("revision", models.UUIDField(default=uuid.uuid4, editable=False, serialize=False)),
            ],
            options={
                "verbose_name": "flow",
                "verbose_name_plural": "flows",
                "ordering": ["slug"],
                "permissions": [
                    ("edit_wording", "Can edit the wording of flows"),
                    ("edit_structure", "Can edit the structure of flows"),
                    ("publish_flow", "Can publish flows to labels other than production"),
                    ("publish_production", "Can publish flows to production"),
                ],
                "default_permissions": ["view"],
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Where the key is used, so that you know which one to revoke.",
                        max_length=100,
                        validators=[flows_cms.models.fields.validate_name],
                        verbose_name="name",
                    ),
                ),
                (
                    "bot",
                    models.SlugField(
                        help_text=(
                            "The key reads this bot's published flows. A new name starts a new bot."
                        ),
                        max_length=100,
                        verbose_name="bot",
                    ),
                ),
                (
                    "reports",
                    models.CharField(
                        blank=True,
                        help_text=(
                            "A label, such as production, to let the key report the bot's tools "
                            "for it."
                        ),
                        max_length=50,
                        validators=[flows_cms.models.fields.validate_label],
                        verbose_name="reports for",
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                (
                    "revoked_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="revoked"),
                ),
            ],
            options={
                "verbose_name": "API key",
                "verbose_name_plural": "API keys",
                "ordering": ["bot", "name"],
                "permissions": [("manage_keys", "Can create and revoke API keys")],
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("revoked_at", None)),
                        fields=("name",),
                        name="flows_cms_key_name",
                        violation_error_message=(
                            "A key with this name is in use. Choose another name."
                        ),
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="KeptDraft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("author", models.CharField(blank=True, max_length=255, verbose_name="author")),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="time"),
                ),
                ("reason", models.TextField(verbose_name="reason")),
                ("step", models.UUIDField(db_index=True, default=uuid.uuid4)),
                ("replaced_by", models.CharField(blank=True, max_length=64)),
                ("notes_json", models.TextField()),
                ("body", models.TextField()),
                (
                    "flow",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="kept_drafts",
                        to="flows_cms.flow",
                    ),
                ),
            ],
            options={
                "verbose_name": "kept draft",
                "verbose_name_plural": "kept drafts",
                "ordering": ["-id"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Node",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("edited_by", models.CharField(blank=True, editable=False, max_length=255)),
                (
                    "edited_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("position", models.PositiveIntegerField(default=1000000, verbose_name="position")),
                (
                    "name",
                    models.CharField(
                        help_text=(
                            "The caller never hears it. Whatever leads here follows a rename."
                        ),
                        max_length=200,
                        validators=[flows_cms.models.fields.validate_name],
                        verbose_name="name",
                    ),
                ),
                (
                    "is_initial",
                    models.BooleanField(
                        default=False,
                        help_text="The flow, or the subflow, begins at this node.",
                        verbose_name="start here",
                    ),
                ),
                (
                    "role_message",
                    models.TextField(
                        blank=True,
                        help_text=(
                            "Who the bot is and how it speaks. It holds until a later node sets "
                            "its own."
                        ),
                        null=True,
                        validators=[flows_cms.models.fields.validate_text],
                        verbose_name="role message",
                    ),
                ),
                (
                    "context_strategy",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "As the bot is set up (usually: remember)"),
                            ("append", "Remember the conversation so far"),
                            ("reset", "Forget the conversation so far"),
                        ],
                        help_text="What the LLM still knows of the call when it arrives here.",
                        max_length=6,
                        verbose_name="memory",
                    ),
                ),
                (
                    "respond_immediately",
                    models.BooleanField(
                        default=True,
                        help_text="Turn this off to wait for the caller to speak.",
                        verbose_name="the bot speaks first",
                    ),
                ),
                (
                    "metadata",
                    flows_cms.models.fields.JSONText(
                        blank=True,
                        help_text=(
                            "Data for the caller's app, which receives all of it. Put nothing "
                            "private here."
                        ),
                        verbose_name="metadata",
                    ),
                ),
                (
                    "notes",
                    models.TextField(
                        blank=True,
                        help_text="For your team. Never sent to the bot or the caller.",
                        validators=[flows_cms.models.fields.validate_text],
                        verbose_name="notes",
                    ),
                ),
                (
                    "flow",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="nodes",
                        to="flows_cms.flow",
                        verbose_name="flow",
                    ),
                ),
                (
                    "return_to",
                    models.ForeignKey(
                        blank=True,
                        help_text="Where the call goes on when the subflow returns.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="returning_nodes",
                        to="flows_cms.node",
                        verbose_name="then return to",
                    ),
                ),
            ],
            options={
                "verbose_name": "node",
                "verbose_name_plural": "nodes",
                "ordering": ["position", "id"],
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(default=1000000, verbose_name="position")),
                (
                    "role",
                    models.CharField(
                        default="developer",
                        help_text="Who the LLM takes this to come from.",
                        max_length=200,
                        validators=[flows_cms.models.fields.validate_text],
                        verbose_name="role",
                    ),
                ),
                (
                    "content",
                    models.TextField(
                        blank=True,
                        validators=[flows_cms.models.fields.validate_text],
                        verbose_name="message",
                    ),
                ),
                (
                    "node",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="flows_cms.node",
                    ),
                ),
            ],
            options={
                "verbose_name": "message",
                "verbose_name_plural": "messages",
                "ordering": ["position", "id"],
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Function",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(default=1000000, verbose_name="position")),
                (
                    "name",
                    models.CharField(
                        help_text="What the LLM calls it, such as caller_agrees. Use no spaces.",
                        max_length=200,
                        validators=[flows_cms.models.fields.validate_name],
                        verbose_name="name",
                    ),
                ),
                (
                    "transition_only",
                    models.BooleanField(default=False, verbose_name="only moves on"),
                ),
                (
                    "description",
                    models.TextField(
                        blank=True,
                        help_text=(
                            "The LLM reads this to decide, as in: The caller agrees to the price."
                        ),
                        validators=[flows_cms.models.fields.validate_text],
                        verbose_name="when to use it",
                    ),
                ),
                (
                    "branch_field",
                    models.CharField(
                        blank=True,
                        help_text="The part of the tool's result that decides.",
                        max_length=200,
                        validators=[flows_cms.models.fields.validate_name],
                        verbose_name="result field",
                    ),
                ),
                ("returns", models.BooleanField(default=False, verbose_name="leaves the subflow")),
                (
                    "metadata",
                    flows_cms.models.fields.JSONText(
                        blank=True,
                        help_text=(
                            "Data for the caller's app, which receives all of it. Put nothing "
                            "private here."
                        ),
                        verbose_name="metadata",
                    ),
                ),
                (
                    "flow",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="global_functions",
                        to="flows_cms.flow",
                    ),
                ),
                (
                    "node",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="functions",
                        to="flows_cms.node",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="leading_functions",
                        to="flows_cms.node",
                        verbose_name="then go to",
                    ),
                ),
            ],
            options={
                "verbose_name": "function",
                "verbose_name_plural": "functions",
                "ordering": ["position", "id"],
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(default=1000000, verbose_name="position")),
                (
                    "value",
                    models.TextField(
                        blank=True,
                        validators=[flows_cms.models.fields.validate_text],
                        verbose_name="value",
                    ),
                ),
                (
                    "function",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cases",
                        to="flows_cms.function",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="leading_cases",
                        to="flows_cms.node",
                        verbose_name="go to",
                    ),
                ),
            ],
            options={
                "verbose_name": "case",
                "verbose_name_plural": "cases",
                "ordering": ["position", "id"],
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Action",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(default=1000000, verbose_name="position")),
                (
                    "when",
                    models.CharField(
                        choices=[
                            ("pre_actions", "before the LLM responds"),
                            ("post_actions", "after the LLM responds"),
                        ],
                        default="pre_actions",
                        max_length=12,
                        verbose_name="when",
                    ),
                ),
                (
                    "type",
                    models.CharField(
                        help_text=(
                            "One that the bot registers, or any name if you choose a handler."
                        ),
                        max_length=200,
                        validators=[flows_cms.models.fields.validate_name],
                        verbose_name="type",
                    ),
                ),
                (
                    "handler",
                    models.CharField(
                        blank=True,
                        help_text="The bot's code to run.",
                        max_length=200,
                        validators=[flows_cms.models.fields.validate_name],
                        verbose_name="handler",
                    ),
                ),
                (
                    "extras",
                    flows_cms.models.fields.JSONText(
                        blank=True,
                        help_text="Passed on to the bot's code.",
                        verbose_name="extra values",
                    ),
                ),
                (
                    "node",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="actions",
                        to="flows_cms.node",
                    ),
                ),
            ],
            options={
                "verbose_name": "action",
                "verbose_name_plural": "actions",
                "ordering": ["position", "id"],
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("bot", models.SlugField(db_index=False, max_length=100, verbose_name="bot")),
                ("label", models.CharField(max_length=50, verbose_name="label")),
                ("key_name", models.CharField(max_length=100, verbose_name="key")),
                (
                    "reported_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="reported"
                    ),
                ),
                ("body", models.TextField()),
            ],
            options={
                "verbose_name": "bot",
                "verbose_name_plural": "bots",
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("bot", "label"), name="flows_cms_report_label")
                ],
            },
        ),
        migrations.CreateModel(
            name="Subflow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("edited_by", models.CharField(blank=True, editable=False, max_length=255)),
                (
                    "edited_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("position", models.PositiveIntegerField(default=1000000, verbose_name="position")),
                (
                    "name",
                    models.CharField(
                        help_text=(
                            "A subflow is a group of nodes that you can run from several places."
                        ),
                        max_length=200,
                        validators=[flows_cms.models.fields.validate_name],
                        verbose_name="name",
                    ),
                ),
                (
                    "flow",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subflows",
                        to="flows_cms.flow",
                    ),
                ),
            ],
            options={
                "verbose_name": "subflow",
                "verbose_name_plural": "subflows",
                "ordering": ["position", "id"],
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.AddField(
            model_name="node",
            name="runs",
            field=models.ForeignKey(
                blank=True,
                help_text=(
                    "A node that runs a subflow has no messages, functions or actions of its own."
                ),
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="runners",
                to="flows_cms.subflow",
                verbose_name="run a subflow",
            ),
        ),
        migrations.AddField(
            model_name="node",
            name="subflow",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="nodes",
                to="flows_cms.subflow",
                verbose_name="subflow",
            ),
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("author", models.CharField(blank=True, max_length=255, verbose_name="author")),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="time"),
                ),
                ("number", models.PositiveIntegerField(verbose_name="number")),
                ("digest", models.CharField(max_length=64)),
                ("note", models.TextField(blank=True, verbose_name="note")),
                ("body", models.TextField()),
                (
                    "flow",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="flows_cms.flow",
                    ),
                ),
            ],
            options={
                "verbose_name": "version",
                "verbose_name_plural": "versions",
                "ordering": ["-number"],
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="LabelMove",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("author", models.CharField(blank=True, max_length=255, verbose_name="author")),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="time"),
                ),
                ("label", models.CharField(max_length=50, verbose_name="label")),
                ("note", models.TextField(blank=True, verbose_name="note")),
                (
                    "flow",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="moves",
                        to="flows_cms.flow",
                    ),
                ),
                (
                    "previous",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="flows_cms.version",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="moves",
                        to="flows_cms.version",
                    ),
                ),
            ],
            options={
                "verbose_name": "label move",
                "verbose_name_plural": "label moves",
                "ordering": ["-id"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=50,
                        validators=[flows_cms.models.fields.validate_label],
                        verbose_name="label",
                    ),
                ),
                (
                    "flow",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="labels",
                        to="flows_cms.flow",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="labels",
                        to="flows_cms.version",
                    ),
                ),
            ],
            options={
                "verbose_name": "label",
                "verbose_name_plural": "labels",
                "ordering": ["name"],
                "default_permissions": (),
            },
        ),
        migrations.AddConstraint(
            model_name="function",
            constraint=models.CheckConstraint(
                condition=models.Q(("node", None), ("flow", None), _connector="XOR"),
                name="flows_cms_function_owner",
                violation_error_message="Set a function's node or, for a global one, its flow.",
            ),
        ),
        migrations.AddConstraint(
            model_name="function",
            constraint=models.CheckConstraint(
                condition=models.Q(("target", None), ("returns", False), _connector="OR"),
                name="flows_cms_function_target",
                violation_error_message="A function cannot both have a target and return.",
            ),
        ),
        migrations.AddConstraint(
            model_name="subflow",
            constraint=models.UniqueConstraint(
                fields=("flow", "name"), name="flows_cms_subflow_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="node",
            constraint=models.UniqueConstraint(
                condition=models.Q(("subflow", None)),
                fields=("flow", "name"),
                name="flows_cms_node_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="node",
            constraint=models.UniqueConstraint(
                fields=("subflow", "name"), name="flows_cms_inner_node_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="node",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_initial", True), ("subflow", None)),
                fields=("flow",),
                name="flows_cms_start",
            ),
        ),
        migrations.AddConstraint(
            model_name="node",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_initial", True)),
                fields=("subflow",),
                name="flows_cms_inner_start",
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(
                fields=("flow", "number"), name="flows_cms_version_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(
                fields=("flow", "name"), name="flows_cms_label_name"
            ),
        ),
    ]

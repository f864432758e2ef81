import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import flows_cms.models.bases
import flows_cms.models.fields
import flows_cms.models.values


class Migration(migrations.Migration):
    dependencies = [
        ("flows_cms", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="BotValues",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("bot", models.SlugField(max_length=100, unique=True, verbose_name="bot")),
                ("body", models.TextField(blank=True)),
                (
                    "outdated",
                    models.TextField(
                        blank=True,
                        help_text="The variants that were written against each earlier default.",
                    ),
                ),
            ],
            options={
                "verbose_name": "values",
                "verbose_name_plural": "values",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("message_id", models.CharField(max_length=40)),
                ("receiver", models.CharField(max_length=64)),
                ("position", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveIntegerField(default=0)),
                (
                    "due_at",
                    models.DateTimeField(
                        db_index=True, help_text="None after the last try.", null=True
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("body", models.TextField()),
            ],
            options={
                "verbose_name": "undelivered webhook",
                "verbose_name_plural": "undelivered webhooks",
                "ordering": ["id"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="DraftSummary",
            fields=[
                (
                    "stamp",
                    models.CharField(
                        help_text="Of the code and manifests that made it.", max_length=64
                    ),
                ),
                (
                    "flow",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="summary",
                        serialize=False,
                        to="flows_cms.flow",
                    ),
                ),
                ("revision", models.UUIDField()),
                (
                    "language",
                    models.CharField(
                        blank=True, help_text="Blank if it holds in any.", max_length=35
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("errors", models.PositiveIntegerField()),
                ("warnings", models.PositiveIntegerField()),
                (
                    "wording",
                    models.CharField(
                        blank=True, help_text="The digest without values.", max_length=64
                    ),
                ),
                (
                    "uses",
                    models.TextField(
                        blank=True, help_text="The names of its values, separated by spaces."
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
                "default_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="DraftWords",
            fields=[
                (
                    "stamp",
                    models.CharField(
                        help_text="Of the code and manifests that made it.", max_length=64
                    ),
                ),
                (
                    "flow",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="words",
                        serialize=False,
                        to="flows_cms.flow",
                    ),
                ),
                ("revision", models.UUIDField()),
                (
                    "text",
                    models.TextField(
                        help_text="Each text and sample value in plain form, on a line."
                    ),
                ),
                ("cased", models.TextField(help_text="The same, for a search that matches case.")),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
                "default_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="LabelCheck",
            fields=[
                (
                    "stamp",
                    models.CharField(
                        help_text="Of the code and manifests that made it.", max_length=64
                    ),
                ),
                (
                    "label",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="checked",
                        serialize=False,
                        to="flows_cms.label",
                    ),
                ),
                ("bot", models.CharField(max_length=100)),
                ("name", models.CharField(max_length=50)),
                ("digest", models.CharField(help_text="Of the version.", max_length=64)),
                (
                    "language",
                    models.CharField(
                        blank=True, help_text="Blank if it holds in any.", max_length=35
                    ),
                ),
                (
                    "errors",
                    models.TextField(
                        blank=True, help_text="The first messages, as JSON, if there are any."
                    ),
                ),
                ("candidate_digest", models.CharField(blank=True, max_length=64)),
                ("candidate_errors", models.TextField(blank=True)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
                "default_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="ReplacedReport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("bot", models.SlugField(max_length=100)),
                ("label", models.CharField(max_length=50)),
                ("replaced_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("body", models.TextField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="SiteRole",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=flows_cms.models.values.new_role_key, max_length=32, unique=True
                    ),
                ),
                ("bot", models.SlugField(max_length=100)),
                ("variant", models.CharField(max_length=200)),
                ("names", models.TextField(help_text="Separated by spaces.")),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="StoredAnswer",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                ("body", models.TextField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
                "default_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="StoredResult",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                ("body", models.TextField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
                "default_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="ValueEdit",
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
                ("bot", models.SlugField(max_length=100, verbose_name="bot")),
                ("reason", models.TextField(blank=True, verbose_name="reason")),
                ("step", models.UUIDField(default=uuid.uuid4)),
                ("renamed_part", models.CharField(blank=True, max_length=10)),
                ("renamed_from", models.CharField(blank=True, max_length=200)),
                ("renamed_to", models.CharField(blank=True, max_length=200)),
            ],
            options={
                "ordering": ["-id"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="apikey",
            name="edits",
            field=models.BooleanField(
                default=False,
                help_text="For flows-cms pull, diff and push. A bot's own key does not need it.",
                verbose_name="edits drafts",
            ),
        ),
        migrations.AddField(
            model_name="apikey",
            name="publishes",
            field=models.CharField(
                blank=True,
                help_text="The one label, such as staging, that its pushes may publish to.",
                max_length=50,
                validators=[flows_cms.models.fields.validate_label],
                verbose_name="publishes to",
            ),
        ),
        migrations.AddField(
            model_name="label",
            name="candidate",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="flows_cms.version",
            ),
        ),
        migrations.AddField(
            model_name="label",
            name="rollout_started_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="label",
            name="share",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="labelmove",
            name="candidate",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="flows_cms.version",
            ),
        ),
        migrations.AddField(
            model_name="labelmove",
            name="halted",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="labelmove",
            name="override",
            field=models.TextField(blank=True, verbose_name="why it went past the checks"),
        ),
        migrations.AddField(
            model_name="labelmove",
            name="share",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="labelmove",
            name="step",
            field=models.UUIDField(
                help_text="Shared by flows that were released together.", null=True
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="values_json",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="version",
            name="worded_at",
            field=models.DateTimeField(
                help_text="Set if only the values were published.", null=True
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="written",
            field=models.TextField(blank=True),
        ),
        migrations.AlterField(
            model_name="keptdraft",
            name="body",
            field=models.TextField(blank=True),
        ),
        migrations.AlterField(
            model_name="keptdraft",
            name="notes_json",
            field=models.TextField(blank=True),
        ),
        migrations.CreateModel(
            name="Approval",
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
                ("digest", models.CharField(max_length=64)),
                (
                    "flow",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="approvals",
                        to="flows_cms.flow",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="FileBase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=flows_cms.models.bases.new_token, max_length=40, unique=True
                    ),
                ),
                ("bot", models.SlugField(db_index=False, max_length=100)),
                ("name", models.CharField(max_length=120)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "caught_up_at",
                    models.DateTimeField(help_text="It has every edit made in the CMS until then."),
                ),
                (
                    "follows",
                    models.CharField(blank=True, help_text="The base of the push.", max_length=40),
                ),
                (
                    "commit",
                    models.CharField(
                        blank=True, help_text="One that holds this content.", max_length=64
                    ),
                ),
                ("folder", models.TextField(blank=True, help_text="Where the commit holds it.")),
                ("digest", models.CharField(max_length=64)),
                ("text", models.TextField()),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": (),
                "indexes": [models.Index(fields=["bot", "name"], name="flows_cms_filebase_name")],
            },
        ),
        migrations.CreateModel(
            name="KeptChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(blank=True)),
                ("former_key", models.TextField(blank=True)),
                ("position", models.PositiveIntegerField(default=0)),
                (
                    "served",
                    models.BooleanField(help_text="Whether it changes what bots are given."),
                ),
                (
                    "written_by",
                    models.CharField(blank=True, help_text="Of the old.", max_length=255),
                ),
                ("written_at", models.DateTimeField(null=True)),
                ("old", models.TextField(blank=True)),
                ("new", models.TextField(blank=True)),
                (
                    "kept",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="flows_cms.keptdraft",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="ReleaseRequest",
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
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "waiting"),
                            ("approved", "approved"),
                            ("published", "published"),
                            ("sent_back", "sent back"),
                            ("withdrawn", "withdrawn"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("decided_by", models.CharField(blank=True, max_length=255)),
                ("decided_at", models.DateTimeField(null=True)),
                ("comment", models.TextField(blank=True)),
                (
                    "flow",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="requests",
                        to="flows_cms.flow",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="requests",
                        to="flows_cms.version",
                    ),
                ),
            ],
            options={
                "verbose_name": "release request",
                "verbose_name_plural": "release requests",
                "ordering": ["-id"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="ScenarioEdit",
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
                ("name", models.CharField(max_length=200)),
                ("former_name", models.CharField(blank=True, max_length=200)),
                ("old", models.TextField(blank=True)),
                ("new", models.TextField(blank=True)),
                (
                    "flow",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scenario_edits",
                        to="flows_cms.flow",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="KeptCell",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=10)),
                ("name", models.CharField(blank=True, max_length=100)),
                ("variant", models.CharField(blank=True, max_length=200)),
                ("old", models.TextField()),
                ("new", models.TextField()),
                (
                    "edit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cells",
                        to="flows_cms.valueedit",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="AcceptedWarning",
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
                ("digest", models.CharField(max_length=64)),
                (
                    "flow",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="accepted",
                        to="flows_cms.flow",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(
                        fields=("flow", "digest"), name="flows_cms_accepted_warning"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField()),
                ("number", models.PositiveIntegerField()),
                ("label", models.CharField(max_length=50)),
                ("variant", models.CharField(blank=True, max_length=100)),
                ("reference", models.CharField(blank=True, max_length=100)),
                ("started_at", models.DateTimeField(db_index=True)),
                ("stale", models.BooleanField(default=False)),
                ("troubles", models.TextField(blank=True)),
                ("body", models.TextField()),
                (
                    "flow",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="flows_cms.flow",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        fields=["flow", "number", "label", "started_at", "stale"],
                        name="flows_cms_calls",
                    ),
                    models.Index(
                        condition=models.Q(("troubles__gt", "")),
                        fields=["flow", "number", "label", "started_at"],
                        name="flows_cms_calls_troubled",
                    ),
                    models.Index(
                        condition=models.Q(("variant__gt", "")),
                        fields=["variant", "flow", "number", "label", "started_at"],
                        name="flows_cms_calls_variant",
                    ),
                    models.Index(
                        condition=models.Q(("reference", ""), _negated=True),
                        fields=["flow", "reference", "started_at"],
                        name="flows_cms_calls_reference",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("flow", "uuid"), name="flows_cms_call_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="CallDay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("variant", models.CharField(blank=True, max_length=100)),
                ("day", models.DateField()),
                ("label", models.CharField(max_length=50)),
                ("number", models.PositiveIntegerField()),
                ("calls", models.PositiveIntegerField(default=0)),
                ("troubled", models.PositiveIntegerField(default=0)),
                ("stale", models.PositiveIntegerField(default=0)),
                ("figures", models.TextField(default="[]")),
                (
                    "flow",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="call_days",
                        to="flows_cms.flow",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(
                        fields=("flow", "variant", "day", "label", "number"),
                        name="flows_cms_call_day",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="StoredScenario",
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
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("position", models.PositiveIntegerField(default=0)),
                ("body", models.TextField()),
                (
                    "flow",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scenarios",
                        to="flows_cms.flow",
                    ),
                ),
            ],
            options={
                "verbose_name": "scenario",
                "verbose_name_plural": "scenarios",
                "ordering": ["position", "id"],
                "default_permissions": (),
                "indexes": [
                    models.Index(fields=["flow", "position"], name="flows_cms_scenario_order")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("flow", "name"), name="flows_cms_scenario_name")
                ],
            },
        ),
    ]

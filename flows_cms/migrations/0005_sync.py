import django.utils.timezone
from django.db import migrations, models

import flows_cms.models.bases
import flows_cms.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("flows_cms", "0004_calls"),
    ]

    operations = [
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
    ]

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("flows_cms", "0013_candidate_checks"),
    ]

    operations = [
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
            ],
            options={
                "ordering": ["-id"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.AddConstraint(
            model_name="storedscenario",
            constraint=models.UniqueConstraint(
                fields=("flow", "name"), name="flows_cms_scenario_name"
            ),
        ),
        migrations.AddField(
            model_name="scenarioedit",
            name="flow",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="scenario_edits",
                to="flows_cms.flow",
            ),
        ),
    ]

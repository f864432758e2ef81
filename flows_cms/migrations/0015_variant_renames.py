from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("flows_cms", "0014_scenario_history"),
    ]

    operations = [
        migrations.AddField(
            model_name="valueedit",
            name="renamed_part",
            field=models.CharField(blank=True, max_length=10),
        ),
        migrations.AlterField(
            model_name="valueedit",
            name="renamed_from",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AlterField(
            model_name="valueedit",
            name="renamed_to",
            field=models.CharField(blank=True, max_length=200),
        ),
    ]

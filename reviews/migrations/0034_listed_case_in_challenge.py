from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0033_dashboard_indexes"),
    ]

    operations = [
        migrations.AddConstraint(
            model_name="listedcase",
            constraint=models.UniqueConstraint(
                models.F("case"), models.F("challenge"), name="listed_case_in_challenge"
            ),
        ),
    ]

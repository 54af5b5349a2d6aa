from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def end_holds_on_reviewed_cases(apps: Any, schema_editor: Any) -> None:
    holds = apps.get_model("reviews", "Assignment").objects.using(schema_editor.connection.alias)
    holds.filter(case__decision__state__in=("decided", "disputed")).exclude(state="passed").delete()


class Migration(migrations.Migration):
    dependencies = [("reviews", "0019_grades")]

    operations = [
        migrations.AddField(
            model_name="paper",
            name="title_is_learned",
            field=models.BooleanField(default=False, help_text="From a submission, and leaves with it."),
        ),
        migrations.AddField(
            model_name="submission",
            name="gives_way",
            field=models.BooleanField(
                default=False, help_text="Another of the participant's on the same paper counts first."
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="participant_before_tie",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="reviews.participant",
            ),
        ),
        migrations.RunPython(end_holds_on_reviewed_cases, migrations.RunPython.noop, elidable=True),
    ]

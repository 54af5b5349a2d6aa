from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def fold(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("reviews", "ClaimEntry").objects
    for pk, text in list(entries.values_list("pk", "text")):
        entries.filter(pk=pk).update(folded=text.casefold())


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0014_listing"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="finding",
            name="open_problems",
        ),
        migrations.RemoveIndex(
            model_name="listedcase",
            name="listed_case_by_state",
        ),
        migrations.RemoveIndex(
            model_name="listedcase",
            name="listed_case_by_lean",
        ),
        migrations.RemoveIndex(
            model_name="listedsubmission",
            name="listed_submission_by_entrant",
        ),
        migrations.AddField(
            model_name="claimentry",
            name="folded",
            field=models.TextField(
                default="", help_text="The text in lower case, which is far quicker to search."
            ),
        ),
        migrations.AlterField(
            model_name="finding",
            name="dismissal",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="reviews.dismissal",
            ),
        ),
        migrations.AlterField(
            model_name="listedcase",
            name="paper",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="reviews.paper",
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="ended_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="ended",
                to="reviews.release",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["severity", "revision"], name="finding_by_severity"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("other__isnull", False)), fields=["revision"], name="finding_of_likeness"
            ),
        ),
        migrations.AddIndex(
            model_name="listedcase",
            index=models.Index(
                fields=["state", "released", "open_rank", "challenge", "submission"],
                name="listed_case_by_state",
            ),
        ),
        migrations.AddIndex(
            model_name="listedcase",
            index=models.Index(fields=["paper", "state"], name="listed_case_by_paper"),
        ),
        migrations.AddIndex(
            model_name="listedcase",
            index=models.Index(
                fields=["lean", "claim", "challenge", "submission", "released", "case"],
                name="listed_case_by_lean",
            ),
        ),
        migrations.AddIndex(
            model_name="listedsubmission",
            index=models.Index(
                fields=["participant", "paper", "challenge", "withdrawn"], name="listed_submission_by_entrant"
            ),
        ),
        migrations.RunPython(fold, migrations.RunPython.noop, elidable=True),
    ]

import django.db.models.deletion
import django.db.models.expressions
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0030_rank_leads"),
    ]

    operations = [
        migrations.CreateModel(
            name="ListedParticipant",
            fields=[
                (
                    "participant",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="reviews.participant",
                    ),
                ),
                ("submissions", models.PositiveIntegerField()),
                ("claims", models.PositiveIntegerField()),
                ("decided", models.PositiveIntegerField()),
                ("points", models.IntegerField()),
                ("released", models.PositiveIntegerField()),
                ("released_points", models.IntegerField()),
                ("judged", models.PositiveIntegerField()),
                ("judge_points", models.IntegerField()),
                ("judge_points_on_older_claims", models.IntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="listedsubmission",
            name="is_summed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="listedsubmission",
            name="summed_for",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="reviews.participant",
            ),
        ),
        migrations.AddIndex(
            model_name="listedcase",
            index=models.Index(
                django.db.models.expressions.CombinedExpression(
                    models.F("open_rank"), "|", models.F("blind_rank")
                ),
                name="listed_case_by_rank",
            ),
        ),
        migrations.AddIndex(
            model_name="listedsubmission",
            index=models.Index(
                condition=models.Q(("is_summed", False)),
                fields=["challenge"],
                name="listed_submission_unsummed",
            ),
        ),
        migrations.AddField(
            model_name="listedparticipant",
            name="challenge",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="reviews.challenge",
            ),
        ),
    ]

"""Agents' tokens and the end of a token, and the marks on what an agent did."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0027_origins"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="assessment",
            name="one_assessment_per_model_and_prompt",
        ),
        migrations.AddField(
            model_name="assessment",
            name="is_filed",
            field=models.BooleanField(
                db_default=False, default=False, help_text="Its author's agent sent it through the API."
            ),
        ),
        migrations.AddField(
            model_name="auditentry",
            name="by_agent",
            field=models.BooleanField(
                db_default=False, default=False, help_text="The author's agent did it."
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="by_agent",
            field=models.BooleanField(db_default=False, default=False, help_text="An agent started it."),
        ),
        migrations.AddField(
            model_name="token",
            name="expires_at",
            field=models.DateTimeField(help_text="Empty if it lasts until it is revoked.", null=True),
        ),
        migrations.AddField(
            model_name="token",
            name="is_agent",
            field=models.BooleanField(
                db_default=False, default=False, help_text="It can do nothing that needs a person."
            ),
        ),
        migrations.AddConstraint(
            model_name="assessment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_filed", False)),
                fields=("revision", "model", "prompt_version"),
                name="one_assessment_per_model_and_prompt",
            ),
        ),
        migrations.AddConstraint(
            model_name="assessment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_filed", True)),
                fields=("revision", "model", "author"),
                name="one_filed_assessment_per_model_and_author",
            ),
        ),
    ]

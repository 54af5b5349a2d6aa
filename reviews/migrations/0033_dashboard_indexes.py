from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0032_search_indexes"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="listedcase",
            name="listed_case_by_lean",
        ),
        migrations.AddIndex(
            model_name="listedcase",
            index=models.Index(
                fields=["lean", "claim", "challenge", "submission", "released", "case", "open_rank"],
                name="listed_case_by_lean",
            ),
        ),
        migrations.AddIndex(
            model_name="verdict",
            index=models.Index(fields=["author", "case", "created_at"], name="verdict_by_author"),
        ),
    ]

"""Give jobs what fair turns need, and submitters a quota."""

import json
from typing import Any

from django.db import migrations, models

BLOCK_BYTES = 4096


def count_what_submitters_have_stored(apps: Any, schema_editor: Any) -> None:
    """Give each submitter's job the size of the files that it was the first of theirs to bring."""
    Job = apps.get_model("reviews", "Job")
    Attachment = apps.get_model("reviews", "Attachment")
    Membership = apps.get_model("reviews", "Membership")
    for challenge_id, user_id in Membership.objects.filter(role="submitter").values_list("challenge", "user"):
        counted: set[str] = set()
        jobs = Job.objects.filter(challenge=challenge_id, author=user_id, kind__in=["import", "attach"])
        for job in jobs.order_by("pk"):
            listings = list(job.revisions.values_list("workspace__snapshot__listing", flat=True))
            if job.leftovers:
                listings.append(job.leftovers.listing)
            if job.kind == "attach":
                attached = Attachment.objects.filter(submission=job.payload["submission"], author=user_id)
                listings += attached.values_list("snapshot__listing", flat=True)
            sizes: dict[str, int] = {}
            for listing in listings:
                sizes.update((blob["sha256"], blob["size"]) for blob in json.loads(listing).values())
            job.stored_bytes = sum(max(sizes[sha256], BLOCK_BYTES) for sha256 in sizes.keys() - counted)
            job.save(update_fields=["stored_bytes"])
            counted |= sizes.keys()


class Migration(migrations.Migration):
    dependencies = [("reviews", "0020_people")]

    operations = [
        migrations.AddField(
            "challenge", "quota_megabytes", models.PositiveIntegerField(db_default=5000, default=5000)
        ),
        migrations.AddField(
            "job", "started_at", models.DateTimeField(help_text="When a worker last took it.", null=True)
        ),
        migrations.AddField(
            "job",
            "stored_bytes",
            models.PositiveBigIntegerField(db_default=0, default=0, help_text="Added to the store."),
        ),
        migrations.AddField(
            "job",
            "upload_bytes",
            models.PositiveBigIntegerField(db_default=0, default=0, help_text="While that is kept."),
        ),
        migrations.RunPython(count_what_submitters_have_stored, migrations.RunPython.noop, elidable=True),
    ]

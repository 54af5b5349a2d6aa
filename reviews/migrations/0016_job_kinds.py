"""Give a job columns for what it used to keep in its heartbeat, payload and result."""

from datetime import timedelta
from typing import Any

from django.db import migrations, models
from django.utils import timezone

_LEASE = timedelta(seconds=45)
_NOT_CHECKED = "It is imported, but not checked."


def fill_columns(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("reviews", "Job").objects
    postponed = jobs.filter(state="running", heartbeat__gt=timezone.now())
    postponed.update(run_after=models.F("heartbeat") + _LEASE, heartbeat=None)
    jobs.filter(kind="purge", result__has_key="alone").update(result={})
    jobs.filter(payload__has_key="stop").update(cancel_requested=True)
    for pk, result in list(jobs.filter(kind="import").values_list("pk", "result")):
        workspaces = result.get("workspaces", ())
        if any(one["outcome"] == "failed" or _NOT_CHECKED in one["message"] for one in workspaces):
            jobs.filter(pk=pk).update(failed_in_part=True)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0015_folded_claims")]
    operations = [
        migrations.AlterField(
            "job", "kind", models.CharField(max_length=20, help_text="The name of its JobKind.")
        ),
        migrations.AddField(
            "job",
            "run_after",
            models.DateTimeField(null=True, help_text="If an outage postponed it: when it is due again."),
        ),
        migrations.AddField(
            "job",
            "runs_alone",
            models.BooleanField(default=False, db_default=False, help_text="No other may start now."),
        ),
        migrations.AddField("job", "cancel_requested", models.BooleanField(default=False, db_default=False)),
        migrations.AddField(
            "job",
            "failed_in_part",
            models.BooleanField(default=False, db_default=False, help_text="As its result says."),
        ),
        migrations.RunPython(fill_columns, migrations.RunPython.noop, elidable=True),
    ]

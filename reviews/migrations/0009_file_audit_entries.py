"""Say which submission each earlier audit entry is about, so that conflicts hide those too."""

from typing import Any

from django.db import migrations

_TO_SUBMISSION = {
    "submission": "pk",
    "verdict": "case__revision__submission",
    **dict.fromkeys(("revision", "report", "attachment"), "submission"),
    **dict.fromkeys(("case", "binding", "dismissal", "grade", "machinegrading"), "revision__submission"),
}


def file_entries(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("reviews", "AuditEntry").objects
    submissions = {
        f"{name}:{pk}": submission
        for name, path in _TO_SUBMISSION.items()
        for pk, submission in apps.get_model("reviews", name).objects.values_list("pk", path)
    }
    for pk, subject in list(entries.values_list("pk", "subject")):
        if subject in submissions:
            entries.filter(pk=pk).update(submission=submissions[subject])


class Migration(migrations.Migration):
    dependencies = [("reviews", "0008_audit_by_submission")]
    operations = [migrations.RunPython(file_entries, migrations.RunPython.noop, elidable=True)]

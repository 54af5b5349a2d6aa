"""Fill the columns that 0002 added, for a site that already has submissions."""

import re
from typing import Any

from django.db import migrations

# The rule as it was when this migration was written. Later changes to it must not alter what this does.
_AGAINST = re.compile(r"\b(?:falsified|refuted|contradicted|disproved|disproven)\b", re.IGNORECASE)
_DENIAL = re.compile(
    r"(?:\b(?:not|never|nor|neither|cannot|than|if|unless|would|no|0)|n['’]t)\b(?:\W+\w+){0,3}\W*$",
    re.IGNORECASE,
)


def says_falsified(words: str) -> bool:
    return any(
        not _DENIAL.search(clause[: found.start()][-80:])
        for clause in re.split(r"[.,;:—–]|\bbut\b", words)
        for found in _AGAINST.finditer(clause)
    )


def derive(apps: Any, schema_editor: Any) -> None:
    challenges, participants, cases, findings = (
        apps.get_model("reviews", name).objects for name in ("Challenge", "Participant", "Case", "Finding")
    )
    challenges.update(blind=False)  # their reviewers keep what they could see
    for pk, name in list(participants.values_list("pk", "name")):
        participants.filter(pk=pk).update(name_key=name.casefold())
    for pk, recorded in list(cases.exclude(recorded="").values_list("pk", "recorded")):
        if says_falsified(recorded):
            cases.filter(pk=pk).update(says_falsified=True)
    for finding in findings.filter(severity="problem", dismissal=None):
        for case in cases.filter(revision=finding.revision_id):
            if not finding.targets or set(finding.targets) & set(case.target_ids):
                cases.filter(pk=case.pk).update(has_problem=True)


def record_readings(apps: Any, schema_editor: Any) -> None:
    verdicts, cases, readings = (
        apps.get_model("reviews", name).objects for name in ("Verdict", "Case", "Reading")
    )
    for verdict in verdicts.select_related("case__revision").order_by("case__revision__number", "pk"):
        given_on = verdict.case.revision
        for case in cases.filter(
            key=verdict.case.key,
            revision__submission=given_on.submission_id,
            revision__number__gte=given_on.number,
        ).select_related("decision"):
            stands = hasattr(case, "decision") and verdict.author_id in case.decision.reviewed_by
            first = {"first_value": "" if verdict.is_ruling else verdict.value, "stands": stands}
            readings.get_or_create(case=case, user_id=verdict.author_id, defaults=first)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0002_running_a_challenge")]
    operations = [
        migrations.RunPython(derive, migrations.RunPython.noop, elidable=True),
        migrations.RunPython(record_readings, migrations.RunPython.noop, elidable=True),
    ]

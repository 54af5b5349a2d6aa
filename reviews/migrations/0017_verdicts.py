from collections import defaultdict

from django.db import migrations, models
from django.db.migrations.state import StateApps


def note_later_links(apps: StateApps, schema_editor: object) -> None:
    """Let a stored verdict go on counting with the links that its cases have, though it saw others.

    An upgrade reopens no case. The next change to those links does.
    """
    cases = apps.get_model("reviews", "Case").objects.filter(decision__isnull=False)
    case_columns = ("revision__submission", "key", "revision__number", "target_ids")
    links_by_claim = defaultdict(list)
    for submission_id, key, number, target_ids in cases.order_by("pk").values_list(*case_columns).iterator():
        links_by_claim[submission_id, key].append((number, sorted(target_ids)))

    verdicts = apps.get_model("reviews", "Verdict").objects.exclude(value="")
    columns = ("pk", "case__revision__submission", "case__key", "case__revision__number", "basis")
    relinked = {}
    for pk, submission_id, key, given_in, basis in verdicts.values_list(*columns).iterator():
        judged = sorted(basis.get("targets", {}))
        links = links_by_claim[submission_id, key]
        if later := [
            target_ids for number, target_ids in links if number >= given_in and target_ids != judged
        ]:
            relinked[pk] = basis | {"later_links": later}
    for pk, basis in relinked.items():
        verdicts.filter(pk=pk).update(basis=basis)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0016_job_kinds")]

    operations = [
        migrations.AddField(
            model_name="verdict",
            name="private_note",
            field=models.TextField(
                blank=True, default="", help_text="Of a ruling. Only reviewers and organizers ever read it."
            ),
        ),
        migrations.AddField(model_name="binding", name="kept_paths", field=models.JSONField(default=list)),
        migrations.RunPython(note_later_links, migrations.RunPython.noop, elidable=True),
    ]

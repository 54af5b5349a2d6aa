"""Keep released results as a snapshot, and fill that with what each challenge's results show."""

from collections import Counter, defaultdict
from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models
from django.db.models import F, OuterRef, Subquery

VALUES = ("verified", "falsified", "toy", "inconclusive")
GROUNDS = ("reasons", "reduced", "tags", "citations")

Lines = dict[tuple[int, str], dict[str, Any]]  # by the submission's id and the case's key


def assessments_that_count(apps: Any, challenge: Any) -> dict[int, Any]:
    """Return each submission's newest record or, if the challenge has none, the model that spoke last."""
    assessments = apps.get_model("reviews", "Assessment").objects.filter(challenge=challenge)
    records = assessments.filter(revision=None).order_by(F("judged_at").asc(nulls_first=True), "pk")
    if records:
        return {record.submission_id: record for record in records if record.submission_id}
    asked = assessments.filter(revision__is_latest=True).annotate(last=models.Max("opinions"))
    return {found.submission_id: found for found in asked.exclude(last=None).order_by("last")}


def result_lines(apps: Any, challenge: Any) -> Lines:
    """Return a line for each result in force, with the answers to a Falsified."""
    results = apps.get_model("reviews", "Result").objects.filter(release__challenge=challenge, ended_by=None)
    loaded = results.select_related("case__revision", "release").prefetch_related("verdicts")
    lines = {}
    for result in loaded.order_by("pk").iterator(500):
        case = result.case
        verdicts = sorted(result.verdicts.all(), key=lambda verdict: verdict.pk)
        lines[case.revision.submission_id, case.key] = {
            "key": case.key,
            "position": None if case.claim_id else case.position,
            "text": case.text,
            "drafted_by": case.drafted_by,
            "is_official": case.claim_id is not None,
            "opinion": None,
            "result": {
                "value": result.value,
                "wording": case.text,
                "release": result.release.number,
                "earlier_revision": None if case.revision.is_latest else case.revision.number,
                "grounds": [{name: getattr(verdict, name) for name in GROUNDS} for verdict in verdicts],
                "answers": [],
            },
        }
    messages = apps.get_model("reviews", "Message").objects
    answers = messages.filter(answers__kind="notice", case__revision__submission__challenge=challenge)
    last_release = challenge.releases.order_by("number").last()
    for answer in answers.select_related("case__revision").order_by("pk"):
        line = lines.get((answer.case.revision.submission_id, answer.case.key))
        if line and line["is_official"] and line["result"]["value"] == "falsified":
            line["result"]["answers"].append(
                {"message": answer.pk, "text": answer.text, "to_other_reasons": False}
            )
            messages.filter(pk=answer.pk).update(release=last_release)
    return lines


def words_by_submission(apps: Any, challenge: Any, assessments: dict[int, Any]) -> dict[int, dict[str, Any]]:
    """Return each submission's present claims, its results on other ones, and the opinions that are shown."""
    unplaced = result_lines(apps, challenge)
    words: dict[int, dict[str, Any]] = defaultdict(lambda: {"lines": [], "older_opinions": []})
    counting_ids = {assessment.pk for assessment in assessments.values()}
    cases = apps.get_model("reviews", "Case").objects.filter(
        revision__submission__challenge=challenge,
        revision__is_latest=True,
        retired=False,
        claim__isnull=False,
    )
    columns = ("key", "position", "text", "drafted_by")
    more = ("revision__submission", "opinion", "opinion__assessment", "judge_verdict")
    on_present_claims = set()
    for case in cases.order_by("position", "pk").values(*columns, *more):
        submission_id = case["revision__submission"]
        result = unplaced.pop((submission_id, case["key"]), {}).get("result")
        has_opinion = case["opinion__assessment"] in counting_ids and (result or not challenge.blind)
        line = {name: case[name] for name in columns}
        line |= {
            "is_official": True,
            "opinion": case["judge_verdict"] if has_opinion else None,
            "result": result,
        }
        words[submission_id]["lines"].append(line)
        on_present_claims.add(case["opinion"])
    for (submission_id, _), line in unplaced.items():
        words[submission_id]["lines"].append(line)
    if challenge.blind:
        return words
    opinions = apps.get_model("reviews", "Opinion").objects
    loaded = opinions.filter(assessment__challenge=challenge, assessment__revision=None).order_by(
        "position", "pk"
    )
    for pk, assessment_id, submission_id, text, value in loaded.values_list(
        "pk", "assessment", "assessment__submission", "claim_text", "value"
    ):
        if assessment_id in counting_ids and pk not in on_present_claims:
            words[submission_id]["older_opinions"].append({"text": text, "value": value})
    return words


def explain_uncounted(entered: list[Any], assessments: dict[int, Any]) -> dict[int, str]:
    """Return why each submission is passed over for another by its participant on its paper, if it is."""

    def precedence(submission: Any) -> tuple[Any, ...]:
        assessment = assessments.get(submission.pk)
        entered_at = (assessment and assessment.judged_at) or submission.created_at
        return assessment is None, entered_at, submission.space_id, submission.pk

    counted: dict[tuple[int, int], tuple[Any, ...]] = {}
    reasons: dict[int, str] = {}
    for submission in sorted(entered, key=precedence):
        own = precedence(submission)
        first = counted.setdefault((submission.participant_id, submission.paper_id), own)
        by_first_difference = (
            "was judged, and this one was not",
            "was submitted earlier" if first[0] else "was judged earlier",
            "has the same time and a smaller Space id",
            "was submitted earlier",
        )
        for own_part, first_part, reason in zip(own, first, by_first_difference, strict=True):
            if own_part != first_part:
                reasons.setdefault(submission.pk, reason)
    return reasons


def figures_of(words: dict[str, Any], points: Counter[str]) -> dict[str, Any]:
    official = [line for line in words["lines"] if line["is_official"]]
    values = [line["result"]["value"] for line in official if line["result"]]
    judged = [line for line in official if line["opinion"] is not None]
    on_results = [points[line["opinion"]] for line in judged if line["result"]]
    on_older_claims = [points[opinion["value"]] for opinion in words["older_opinions"]]
    return {
        "claims": sum(1 for line in official if line["position"] is not None),
        "verdict_counts": dict(Counter(values)),
        "released": len(values),
        "released_points": sum(points[value] for value in values),
        "judged": len(judged) + len(on_older_claims),
        "judge_points": sum(points[line["opinion"]] for line in judged) + sum(on_older_claims),
        "judge_points_on_older_claims": sum(on_older_claims),
        "open_judged": len(on_results),
        "open_judge_points": sum(on_results),
    }


def copy_heading(submission: Any, sheet: Any) -> None:
    sheet.participant_name = submission.participant.name
    sheet.title = submission.title
    if submission.paper:
        sheet.paper_public_id = submission.paper.public_id
        sheet.paper_title = submission.paper.title


def snapshot_challenge(apps: Any, challenge: Any) -> None:
    points = {value: getattr(challenge, f"points_{value}") for value in VALUES}
    has_release = challenge.releases.update(points=points, was_blind=challenge.blind)
    assessments = assessments_that_count(apps, challenge)
    if not has_release and (challenge.blind or not assessments):
        return
    all_words = words_by_submission(apps, challenge, assessments)
    submissions = list(challenge.submissions.filter(purged_at=None).select_related("participant", "paper"))
    entered = [found for found in submissions if found.paper_id and not found.withdrawn_at]
    entered_ids = {submission.pk for submission in entered}
    passed_over = explain_uncounted(entered, assessments)
    sheet_model = apps.get_model("reviews", "ReleasedSheet")
    sheets = []
    for submission in submissions:
        words = all_words[submission.pk]
        sheet = sheet_model(
            submission=submission,
            challenge=challenge,
            participant_id=submission.participant_id,
            paper_id=submission.paper_id,
            counts=submission.pk in entered_ids and submission.pk not in passed_over,
            content=words,
            **figures_of(words, Counter(points)),
        )
        shows_opinions = submission.pk in assessments and not challenge.blind
        sheet.is_shown = submission.pk in entered_ids and bool(sheet.released or shows_opinions)
        if sheet.is_shown:
            sheet.model = assessments[submission.pk].model if submission.pk in assessments else ""
            sheet.not_counted = passed_over.get(submission.pk, "")
        else:
            sheet.content = {
                "lines": [line for line in words["lines"] if line["result"]],
                "older_opinions": [],
            }
        if sheet.is_shown or sheet.content["lines"]:
            copy_heading(submission, sheet)
        sheets.append(sheet)
    sheet_model.objects.bulk_create(sheets, batch_size=500)


def words_of(verdicts: Any) -> set[tuple[Any, ...]]:
    words = set()
    for verdict in verdicts:
        quoted = frozenset(citation["text"] or citation["at"] for citation in verdict.citations)
        words.add((verdict.reasons, verdict.reduced, frozenset(verdict.tags), quoted))
    return words


def mark_corrected_reasons_pending(apps: Any) -> None:
    """Unmark each released decision whose holders' words are no longer those of its result."""
    verdict_model = apps.get_model("reviews", "Verdict")
    decision_model = apps.get_model("reviews", "Decision")
    later_verdicts = verdict_model.objects.filter(
        case__key=OuterRef("case__key"),
        case__revision__submission=OuterRef("case__revision__submission"),
        created_at__gt=OuterRef("release__created_at"),
    )
    results = apps.get_model("reviews", "Result").objects.filter(models.Exists(later_verdicts), ended_by=None)
    for result in results.select_related("case__revision"):
        on_claim = models.Q(
            case__key=result.case.key, case__revision__submission=result.case.revision.submission_id
        )
        for decision in decision_model.objects.filter(on_claim, released=True):
            so_far = verdict_model.objects.filter(
                on_claim, case__revision__number__lte=decision.case.revision.number
            )
            last = {verdict.author_id: verdict for verdict in so_far.order_by("case__revision__number", "pk")}
            if words_of(last[author_id] for author_id in decision.decided_by) != words_of(
                result.verdicts.all()
            ):
                decision_model.objects.filter(pk=decision.pk).update(released=False)
                apps.get_model("reviews", "ListedCase").objects.filter(pk=decision.case_id).update(
                    released=False
                )


def snapshot_results(apps: Any, schema_editor: Any) -> None:
    wordings = apps.get_model("reviews", "Case").objects.filter(pk=OuterRef("case")).values("text")
    apps.get_model("reviews", "Result").objects.update(claim_text=Subquery(wordings[:1]))
    for challenge in apps.get_model("reviews", "Challenge").objects.all():
        snapshot_challenge(apps, challenge)
    mark_corrected_reasons_pending(apps)
    if schema_editor.connection.vendor == "postgresql":  # it indexes no table that has checks outstanding
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("reviews", "0017_verdicts")]

    operations = [
        migrations.AddField(
            model_name="message",
            name="release",
            field=models.ForeignKey(
                db_index=False,
                help_text="Set once a release has taken this answer in.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="answers",
                to="reviews.release",
            ),
        ),
        migrations.AddField(
            model_name="release",
            name="points",
            field=models.JSONField(default=dict, help_text="What each verdict earned."),
        ),
        migrations.AddField(
            model_name="release",
            name="was_blind",
            field=models.BooleanField(default=True, help_text="It has opinions only on released claims."),
        ),
        migrations.AddField(
            model_name="result",
            name="claim_text",
            field=models.TextField(default="", help_text="The wording that was decided."),
        ),
        migrations.CreateModel(
            name="HiddenText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("title", "The submission's title"),
                            ("participant", "The participant's name"),
                            ("paper", "The paper's title or id"),
                            ("claim", "A claim's wording"),
                            ("reasons", "A reviewer's reasons"),
                            ("answer", "The submitter's answer"),
                        ],
                        max_length=20,
                    ),
                ),
                ("words", models.TextField()),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hidden_texts",
                        to="reviews.submission",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ReleasedSheet",
            fields=[
                (
                    "submission",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="released_sheet",
                        serialize=False,
                        to="reviews.submission",
                    ),
                ),
                ("participant_id", models.BigIntegerField(db_index=True)),
                ("paper_id", models.BigIntegerField(db_index=True, null=True)),
                (
                    "is_shown",
                    models.BooleanField(
                        default=False, help_text="It has a result or an opinion for the public."
                    ),
                ),
                ("counts", models.BooleanField(default=False, help_text="Toward its participant's points.")),
                ("claims", models.PositiveIntegerField(default=0)),
                ("released", models.PositiveIntegerField(default=0)),
                ("released_points", models.IntegerField(default=0)),
                ("judged", models.PositiveIntegerField(default=0)),
                ("judge_points", models.IntegerField(default=0)),
                ("judge_points_on_older_claims", models.IntegerField(default=0)),
                ("open_judged", models.PositiveIntegerField(default=0)),
                ("open_judge_points", models.IntegerField(default=0)),
                ("participant_name", models.CharField(blank=True, max_length=200)),
                ("title", models.CharField(blank=True, max_length=300)),
                ("paper_public_id", models.CharField(blank=True, max_length=200)),
                ("paper_title", models.CharField(blank=True, max_length=300)),
                (
                    "model",
                    models.CharField(
                        blank=True, help_text="The one whose opinions it shows.", max_length=200
                    ),
                ),
                (
                    "not_counted",
                    models.CharField(blank=True, help_text="Why another submission counts.", max_length=100),
                ),
                (
                    "verdict_counts",
                    models.JSONField(default=dict, help_text="How many public results have each value."),
                ),
                ("content", models.JSONField(default=dict, help_text="A `SheetWords`.")),
                (
                    "challenge",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.challenge",
                    ),
                ),
            ],
        ),
        migrations.RunPython(snapshot_results, migrations.RunPython.noop, elidable=True),
    ]

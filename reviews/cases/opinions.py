"""Which of the models' opinions count, for a case and for a submission.

An assessment is either a *record*, loaded from a file and filed under a Space, or was *asked* for here on one
revision. A record is the challenge's own judge, so it outranks a model that was asked here. One that a
member's agent *filed* through the API is only shown: no organizer chose that model, so it never counts.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, Window
from django.db.models.functions import RowNumber

from reviews.compiled_queries import compiled_query
from reviews.models import Assessment, Case, Opinion, Result, Revision

_RowsOrIds = QuerySet[Any] | Collection[int]

# Selects the opinions that are on the present wording of an official claim.
IS_ON_PRESENT_CLAIM = Exists(Case.objects.present().official().filter(opinion=OuterRef("pk")))
_PLAIN_QUOTES_AND_DASHES = str.maketrans("‘’“”–—−", "''\"\"---")


class OpinionOnResult(NamedTuple):
    """What the model said of a claim that has a released result."""

    submission_id: int
    case_key: str
    judge_verdict: str


@lru_cache(maxsize=1024)
def normalise_wording(text: str) -> str:
    """Return a claim's text without what copying changes: case, spacing, typography and the full stop."""
    plain = unicodedata.normalize("NFKC", text).translate(_PLAIN_QUOTES_AND_DASHES).casefold()
    return " ".join(plain.split()).rstrip(". ")


# What counts for a submission's points.


def newest_records() -> QuerySet[Assessment]:
    """Return each Space's newest record: the one judged last and, of several such, the one loaded last.

    Narrow it by Space or submission only: a further filter applies before the choice.
    """
    newest_first = [F("judged_at").desc(nulls_last=True), F("pk").desc()]
    place = Window(RowNumber(), partition_by=["challenge", "space_id"], order_by=newest_first)
    return Assessment.objects.filter(revision=None).alias(place=place).filter(place=1)


def assessments_that_count(submissions: _RowsOrIds) -> QuerySet[Assessment]:
    """Return the one assessment behind each submission's `judge_points`: its Space's newest record.

    Two judges' points cannot be ranked together. So only in a challenge with no record does a model that was
    asked here count: the one that spoke last on the latest revision.
    """
    records_of_challenge = Assessment.objects.filter(challenge=OuterRef("challenge"), revision=None)
    newest_opinions = Opinion.objects.filter(
        assessment__revision=OuterRef("revision"), assessment__is_filed=False
    ).order_by("-pk")
    asked = Assessment.objects.filter(
        ~Exists(records_of_challenge), submission__in=submissions, revision__is_latest=True
    )
    spoke_last = asked.alias(last=Subquery(newest_opinions.values("assessment")[:1])).filter(last=F("pk"))
    records = newest_records().filter(submission__in=submissions)
    return Assessment.objects.filter(Q(pk__in=records.values("pk")) | Q(pk__in=spoke_last.values("pk")))


def opinions_that_score(assessments: _RowsOrIds) -> QuerySet[Opinion]:
    """Return the opinions that earn points, given the assessments that count.

    A record earns them as it was judged, whatever became of its claims. Of a model that was asked here, only
    the opinion that each official case has taken earns them.
    """
    is_in_record = Q(assessment__revision=None)
    is_on_official_case = Q(Exists(Case.objects.active().official().filter(opinion=OuterRef("pk"))))
    return Opinion.objects.filter(is_in_record | is_on_official_case, assessment__in=assessments)


def scored_cases(submissions: _RowsOrIds, assessments: _RowsOrIds) -> QuerySet[Case]:
    """Return the present, official cases whose opinion is from one of the assessments that count.

    Where that assessment has no opinion, a case may have another model's, which earns no points.
    """
    return Case.objects.present_in(submissions).official().filter(opinion__assessment__in=assessments)


def opinions_on_results(submissions: _RowsOrIds, assessments: _RowsOrIds) -> list[OpinionOnResult]:
    """Return the model's opinion on each of the `scored_cases` whose claim has a released result."""
    results = Result.objects.earning_points_for(submissions)
    released_claims = set(results.values_list("case__revision__submission", "case__key"))
    cases = scored_cases(submissions, assessments).order_by()
    return [
        OpinionOnResult(submission_id, key, judge_verdict)
        for submission_id, key, judge_verdict in cases.values_list(
            "revision__submission", "key", "judge_verdict"
        )
        if (submission_id, key) in released_claims
    ]


# What counts for a case.


def opinions_of_revisions(revisions: Sequence[Revision]) -> dict[int, list[Opinion]]:
    """Return the opinions that bear on each revision, by its id, in order of precedence.

    First comes its Space's record, if it is the latest revision. Then comes what was asked on it here, the
    newest first, and last what agents filed.
    """
    latest_revision_ids = {
        revision.submission_id: revision.pk for revision in revisions if revision.is_latest
    }
    opinions = _opinions_recorded_or_asked(list(latest_revision_ids), [revision.pk for revision in revisions])
    by_revision = defaultdict(list)
    for opinion in sorted(opinions, key=_precedence):
        assessment = opinion.assessment
        # Each of these records has a submission, so the 0 is only for the type checker.
        revision_id = assessment.revision_id or latest_revision_ids[assessment.submission_id or 0]
        by_revision[revision_id].append(opinion)
    return by_revision


@compiled_query
def _opinions_recorded_or_asked(submission_ids: list[int], revision_ids: list[int]) -> QuerySet[Opinion]:
    records = newest_records().filter(submission__in=submission_ids).values("pk")
    asked = Assessment.objects.filter(revision__in=revision_ids).values("pk")
    assessments = Assessment.objects.filter(Q(pk__in=records) | Q(pk__in=asked))
    return Opinion.objects.filter(assessment__in=assessments).select_related("assessment")


def _precedence(opinion: Opinion) -> tuple[int, int]:
    if opinion.assessment.is_loaded:
        return 0, opinion.position
    return 2 if opinion.assessment.is_filed else 1, -opinion.pk


def opinions_on_wording(text: str, opinions: Iterable[Opinion]) -> list[Opinion]:
    """Keep the opinions that are on this very wording of a claim.

    Where upper and lower case alone tell two claims of an assessment apart, the exact text decides.
    """
    wanted = normalise_wording(text)
    alike = [opinion for opinion in opinions if normalise_wording(opinion.claim_text) == wanted]
    with_exact_text = {opinion.assessment_id for opinion in alike if opinion.claim_text == text}
    return [
        opinion
        for opinion in alike
        if opinion.claim_text == text or opinion.assessment_id not in with_exact_text
    ]


def first_of_each_assessment(opinions: Iterable[Opinion]) -> list[Opinion]:
    """Keep the first opinion of each assessment."""
    first_by_assessment: dict[int, Opinion] = {}
    for opinion in opinions:
        first_by_assessment.setdefault(opinion.assessment_id, opinion)
    return list(first_by_assessment.values())


def set_case_opinions(revision: Revision, cases: Sequence[Case]) -> None:
    """Give each case its opinion, for the caller to save.

    Records that were loaded before the submission's Space was imported are filed under it first.
    """
    submission = revision.submission
    if submission.space_id:
        waiting_records = Assessment.objects.filter(
            challenge=submission.challenge_id, space_id=submission.space_id, submission=None
        )
        waiting_records.update(submission=submission)
    is_assessed = bool(_any_assessment(submission.pk, revision.pk))
    _choose_opinions(cases, opinions_of_revisions([revision]) if is_assessed else {})


@compiled_query
def _any_assessment(submission_id: int, revision_id: int) -> QuerySet[Any]:
    assessments = Assessment.objects.filter(Q(submission=submission_id) | Q(revision=revision_id))
    return assessments.order_by().values("pk")[:1]


def update_case_opinions(revisions: Sequence[Revision]) -> None:
    """Give each case of these revisions its opinion, and save those that change.

    The caller holds the submissions' locks.
    """
    cases = Case.objects.filter(revision__in=revisions).only("revision", "text", "opinion").order_by()
    changed = _choose_opinions(list(cases), opinions_of_revisions(revisions))
    with connection.cursor() as cursor:  # many times as fast as bulk_update
        cursor.executemany(
            f"UPDATE {Case._meta.db_table} SET opinion_id = %s, judge_verdict = %s WHERE id = %s",
            [(case.opinion_id, case.judge_verdict, case.pk) for case in changed],
        )


def _choose_opinions(cases: Sequence[Case], opinions_by_revision: dict[int, list[Opinion]]) -> list[Case]:
    """Give each case the first opinion on its wording, and return the cases that this changes."""
    changed = []
    for case in cases:
        candidates = opinions_on_wording(case.text, opinions_by_revision.get(case.revision_id, []))
        chosen = next((opinion for opinion in candidates if not opinion.assessment.is_filed), None)
        chosen_id = chosen.pk if chosen else None
        if case.opinion_id != chosen_id:
            case.opinion = chosen
            case.judge_verdict = chosen.value if chosen else ""
            changed.append(case)
    return changed

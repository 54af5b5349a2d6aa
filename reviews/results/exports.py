"""A challenge's cases, leaderboard, grades and leads as rows, for scripts and spreadsheets."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from django.db.models import QuerySet

from reviews import access
from reviews.cases.claim_keys import ClaimKey
from reviews.models import Case, CaseState, Challenge, Observation, Result, Role, Submission, User
from reviews.results import grade_exports, lead_exports, leaderboard
from reviews.results.submission_exports import tags_by_submission
from reviews.scoring.reasons import reasons_in_rank
from reviews.triage import triage
from workspaces.text.masking import mask
from workspaces.text.strings import format_count

CASE_COLUMNS = (
    "submission",
    "revision",
    "participant",
    "paper",
    "claim",
    "claim_text",
    "self_declared",
    "targets",
    "targets_suggested",
    "recorded",
    "completion_recorded",
    "completion",
    "own_rule",
    "anchor",
    "state",
    "decision",
    "decided_by",
    "judge_verdict",
    "reasons",
    "released",
    "released_decision",
    "judge_model",
    "case",
    "title",
    "tags",
    "anchor_value",
    "headroom",
    "drafted_by",
)
LEADERBOARD_COLUMNS = ("rank", "participant", *leaderboard.TALLY_FIGURES, "judge_rank")

ExportRow = dict[str, Any]  # the values of one exported row, by column

# What is read of each case: a short name for each path. Plain values load several times as fast as models.
_CASE_FIELDS = {
    "id": "pk",
    "key": "key",
    "position": "position",
    "text": "text",
    "drafted_by": "drafted_by",
    "claim_id": "claim_id",
    "link_id": "link_id",
    "target_ids": "target_ids",
    "recorded": "recorded",
    "rule_result": "rule_result",
    "anchor_keys": "anchor_keys",
    "anchor_outcome": "anchor_outcome",
    "judge_verdict": "judge_verdict",
    "judge_model": "opinion__assessment__model",
    "state": "decision__state",
    "decision": "decision__value",
    "decided_by": "decision__decided_by",
    "released": "decision__released",
    "revision_id": "revision_id",
    "revision_number": "revision__number",
    "gate_recorded": "revision__gate_recorded",
    "gate_result": "revision__gate_result",
    "submission_id": "revision__submission",
    "title": "revision__submission__title",
    "participant": "revision__submission__participant__name",
    "paper": "revision__submission__paper__public_id",
}
_CaseValues = dict[str, Any]  # by the names in `_CASE_FIELDS`
_CASES_PER_FETCH = 1000
_WITHHELD_REVIEW_COLUMNS: ExportRow = {"state": CaseState.WITHHELD.value, "reasons": []}


class _ObservedValue(NamedTuple):
    """As much of an observation as the export needs."""

    outcome: str
    value: str
    headroom: float | None


_ObservedValues = dict[tuple[int, str], _ObservedValue]  # by revision id and anchor key
_NOTHING_OBSERVED = _ObservedValue(outcome="", value="", headroom=None)


def case_rows(
    user: User, challenge: Challenge, only: triage.TriagedCases | None = None
) -> Iterator[ExportRow]:
    """Yield a row for each present case of the challenge, or for those of them that are in `only`.

    On work too close to the organizer, a row has nothing that depends on a verdict not yet released.
    """
    member = access.require_member(user, challenge, Role.ORGANIZER)
    submissions = challenge.submissions.filter(withdrawn_at=None)
    reviewable_ranks = dict(triage.triaged_cases(member).order_by().values_list("pk", "rank"))
    user_names = {person.pk: str(person) for person in User.objects.all()}
    released_values = _released_values(challenge)
    tags = tags_by_submission(submissions)
    observed = _observed_values(submissions)
    for case in _load_cases(submissions, only):
        row: ExportRow = dict.fromkeys(CASE_COLUMNS)
        row |= _evidence_columns(case, observed)
        row["released_decision"] = released_values.get((case["submission_id"], case["key"]))
        row["tags"] = tags.get(case["submission_id"], [])
        if case["id"] in reviewable_ranks:
            row |= _review_columns(case, reviewable_ranks[case["id"]], user_names)
        else:
            row |= _WITHHELD_REVIEW_COLUMNS
        yield row


def _load_cases(submissions: QuerySet[Submission], only: triage.TriagedCases | None) -> Iterator[_CaseValues]:
    cases = Case.objects.present_in(submissions).order_by("revision__submission", "position")
    if only is not None:
        cases = cases.filter(pk__in=only.values("pk"))
    for values in cases.values_list(*_CASE_FIELDS.values()).iterator(_CASES_PER_FETCH):
        yield dict(zip(_CASE_FIELDS, values, strict=True))


def _released_values(challenge: Challenge) -> dict[ClaimKey, str]:
    """Return the value of each result that is in force."""
    results = Result.objects.filter(ended_by=None, release__challenge=challenge)
    rows = results.values_list("case__revision__submission", "case__key", "value")
    return {(submission_id, case_key): value for submission_id, case_key, value in rows}


def _observed_values(submissions: QuerySet[Submission]) -> _ObservedValues:
    observations = Observation.objects.filter(revision__submission__in=submissions, revision__is_latest=True)
    rows = observations.values_list("revision", "anchor__key", "outcome", "value", "headroom")
    return {
        (revision_id, anchor_key): _ObservedValue(outcome, value, headroom)
        for revision_id, anchor_key, outcome, value, headroom in rows
    }


def _evidence_columns(case: _CaseValues, observed: _ObservedValues) -> ExportRow:
    """Return the columns that depend on no verdict or opinion."""
    deciding = _deciding_observation(case, observed)
    return {
        "submission": case["submission_id"],
        "revision": case["revision_number"],
        "participant": case["participant"],
        "paper": case["paper"],
        "claim": case["position"],
        "claim_text": case["text"],
        "self_declared": case["claim_id"] is None,
        "targets": case["target_ids"],
        "recorded": mask(case["recorded"]) or None,
        "completion_recorded": case["gate_recorded"],
        "completion": case["gate_result"] or None,
        "own_rule": case["rule_result"] or None,
        "anchor": case["anchor_outcome"] or None,
        "case": case["id"],
        "title": case["title"],
        "anchor_value": deciding.value or None,
        "headroom": deciding.headroom,
        "drafted_by": case["drafted_by"] or None,
    }


def _deciding_observation(case: _CaseValues, observed: _ObservedValues) -> _ObservedValue:
    """Of the observations that give a case its anchor outcome, return the one with the least headroom."""
    candidates = []
    for anchor_key in case["anchor_keys"]:
        observation = observed.get((case["revision_id"], anchor_key))
        if observation and observation.outcome == case["anchor_outcome"]:
            candidates.append(observation)
    return min(candidates, key=_least_headroom_first, default=_NOTHING_OBSERVED)


def _least_headroom_first(observation: _ObservedValue) -> tuple[bool, float | None]:
    return observation.headroom is None, observation.headroom


def _review_columns(case: _CaseValues, rank: int, user_names: dict[int, str]) -> ExportRow:
    """Return the columns that only someone who may review the case sees."""
    reasons = [reason.label for reason in reasons_in_rank(rank).values()]
    if not case["paper"]:
        reasons.append("paper needed")
    columns = {
        "targets_suggested": bool(case["target_ids"] and case["claim_id"] and not case["link_id"]),
        "state": case["state"] or CaseState.UNREVIEWED.value,
        "judge_verdict": case["judge_verdict"] or None,
        "reasons": reasons,
        "released": bool(case["released"]),
        "judge_model": case["judge_model"] or None,
    }
    if case["state"] == CaseState.DECIDED:
        columns["decision"] = case["decision"]
        columns["decided_by"] = "; ".join(user_names[user_id] for user_id in case["decided_by"])
    return columns


def leaderboard_rows(user: User, challenge: Challenge) -> Iterator[ExportRow]:
    """Yield a row for each participant on an organizer's leaderboard, ranked by people's points."""
    board = leaderboard.organizer_leaderboard(access.require_member(user, challenge, Role.ORGANIZER))
    judge_ranks = {row.participant_id: row.rank for row in board.ranked("judge_points") if row.tally.judged}
    for row in board.ranked("points"):
        yield {
            "rank": row.rank,
            "participant": row.participant,
            **asdict(row.tally),
            "judge_rank": judge_ranks.get(row.participant_id),
        }


@dataclass(frozen=True)
class ExportTable:
    """One kind of export: its columns, and the function that gives an organizer its rows."""

    columns: tuple[str, ...]
    rows: Callable[[User, Challenge], Iterator[ExportRow]]


EXPORT_TABLES = {
    "cases": ExportTable(CASE_COLUMNS, case_rows),
    "leaderboard": ExportTable(LEADERBOARD_COLUMNS, leaderboard_rows),
    "grades": ExportTable(grade_exports.GRADE_COLUMNS, grade_exports.grade_rows),
    "leads": ExportTable(lead_exports.LEAD_COLUMNS, lead_exports.lead_rows),
}


@dataclass(frozen=True)
class WithheldRows:
    """What an organizer's export lacks, because it is about their own work or they have a conflict."""

    kind: str  # of export
    rows: int

    def __bool__(self) -> bool:
        return self.rows > 0

    def __str__(self) -> str:
        rows = format_count(self.rows, "row")
        if self.kind == "cases":
            what = f"The verdicts in {rows} are withheld (state “withheld”)"
        elif self.kind == "leaderboard":
            what = f"Pending points in {rows} are withheld (column “withheld”)"
        else:
            what = f"{rows} of {self.kind} {'is' if self.rows == 1 else 'are'} withheld"
        return f"{what}: they are about your own work, or work with which you have a conflict."


def count_withheld_rows(user: User, challenge: Challenge, kind: str) -> WithheldRows:
    """Count the rows that are incomplete or missing in an organizer's export of this kind."""
    close_submissions = access.own_or_conflicted_submissions(challenge, user).filter(withdrawn_at=None)
    if kind == "cases":
        number = Case.objects.present_in(close_submissions).count()
    elif kind == "leaderboard":
        number = close_submissions.exclude(paper=None).values("participant").distinct().count()
    elif kind == "leads":
        number = lead_exports.filings_on(close_submissions).count() if challenge.has_leads else 0
    else:
        number = sum(1 for _ in grade_exports.grade_rows_of(close_submissions))
    return WithheldRows(kind, number)

"""A challenge's cases, leaderboard and grades as rows, for scripts and spreadsheets."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import QuerySet

from reviews.domain import access, grade_exports, leaderboard, triage
from reviews.models import Case, Challenge, Observation, Result, Role, Submission, SubmissionTag, User
from workspaces import numbers
from workspaces.text import count

FORMATS = ("csv", "json")
CASE_COLUMNS = (
    *("submission", "revision", "participant", "paper", "claim", "claim_text", "self_declared", "targets"),
    *("targets_suggested", "recorded", "completion_recorded", "completion", "own_rule", "anchor"),
    *("state", "decision", "decided_by", "judge_verdict", "reasons"),
    *("released", "released_decision", "judge_model", "case", "title", "tags", "anchor_value", "headroom"),
)
LEADERBOARD_COLUMNS = ("rank", "participant", *leaderboard.FIGURES, "judge_rank")

Row = dict[str, Any]

_WITHHELD: Row = {"state": "withheld", "reasons": []}


def case_rows(user: User, challenge: Challenge, only: QuerySet[Case] | None = None) -> Iterator[Row]:
    """The present cases of each submission's latest revision, or those of them that are in `only`.

    On work too close to the organizer, a row has nothing that depends on a verdict not yet released.
    """
    member = access.require(user, challenge, Role.ORGANIZER)
    submissions = challenge.submissions.filter(withdrawn_at=None)
    ranks = dict(triage.cases(member).order_by().values_list("pk", "rank"))  # of those they may review
    names = {person.pk: str(person) for person in User.objects.all()}
    results = Result.objects.filter(ended_by=None, release__challenge=challenge)
    released = {
        (pk, key): value
        for pk, key, value in results.values_list("case__revision__submission", "case__key", "value")
    }
    tags: dict[int, list[str]] = {}
    for pk, name in SubmissionTag.objects.filter(submission__in=submissions).values_list(
        "submission", "name"
    ):
        tags.setdefault(pk, []).append(name)
    observed = _observations(submissions)
    cases = _present(submissions) if only is None else _present(submissions).filter(pk__in=only.values("pk"))
    cases = cases.select_related(
        "decision", "opinion__assessment", "revision__submission__participant", "revision__submission__paper"
    ).defer("suggestions", "revision__signature", "revision__trace_account", "revision__anchor_counts")
    for case in cases.order_by("revision__submission", "position").iterator(chunk_size=1000):
        revision, submission = case.revision, case.revision.submission
        anchors = [observed[key] for name in case.anchor_keys if (key := (revision.pk, name)) in observed]
        deciding = [found for found in anchors if found[0] == case.anchor_outcome]
        _, value, headroom = min(deciding, key=lambda o: (o[2] is None, o[2]), default=("", "", None))
        row = {
            "submission": submission.pk,
            "revision": revision.number,
            "participant": submission.participant.name,
            "paper": submission.paper.public_id if submission.paper else None,
            "claim": case.position,
            "claim_text": case.text,
            "self_declared": case.self_declared,
            "targets": case.target_ids,
            "recorded": case.recorded or None,
            "completion_recorded": revision.gate_recorded,
            "completion": revision.gate_result or None,
            "own_rule": case.rule_result or None,
            "anchor": case.anchor_outcome or None,
            "released_decision": released.get((submission.pk, case.key)),
            "case": case.pk,
            "title": submission.title,
            "tags": tags.get(submission.pk, []),
            "anchor_value": value or None,
            "headroom": headroom,
        }
        review = _review(case, ranks[case.pk], names) if case.pk in ranks else _WITHHELD
        yield dict.fromkeys(CASE_COLUMNS) | row | review


def _review(case: Case, rank: int, names: dict[int, str]) -> Row:
    decision = case.standing
    final = decision.final if decision else None
    reasons = [reason.label for reason in triage.reasons_in(rank)]
    return {
        "targets_suggested": case.is_suggested,
        "state": decision.state if decision else "unreviewed",
        "decision": final,
        "decided_by": "; ".join(names[pk] for pk in decision.decided_by) if decision and final else None,
        "judge_verdict": case.judge_verdict or None,
        "reasons": reasons if case.revision.submission.paper else [*reasons, "paper needed"],
        "released": bool(decision and decision.released),
        "judge_model": (case.opinion.assessment.model or None) if case.opinion else None,
    }


def _present(submissions: QuerySet[Submission]) -> QuerySet[Case]:
    return Case.objects.filter(revision__submission__in=submissions, revision__is_latest=True, retired=False)


def _too_close(user: User, challenge: Challenge) -> QuerySet[Submission]:
    return challenge.submissions.filter(access.too_close(user), withdrawn_at=None)


def _observations(submissions: QuerySet[Submission]) -> dict[tuple[int, str], tuple[str, str, float | None]]:
    observed = Observation.objects.filter(revision__submission__in=submissions, revision__is_latest=True)
    rows = observed.values_list("revision", "anchor__key", "outcome", "value", "headroom")
    return {(revision, key): (outcome, value, headroom) for revision, key, outcome, value, headroom in rows}


def leaderboard_rows(user: User, challenge: Challenge) -> Iterator[Row]:
    board = leaderboard.working(access.require(user, challenge, Role.ORGANIZER))
    by_judge = {row.participant_id: row.rank for row in board.ranked("judge_points") if row.tally.judged}
    for row in board.ranked("points"):
        about = {"rank": row.rank, "participant": row.participant}
        yield about | asdict(row.tally) | {"judge_rank": by_judge.get(row.participant_id)}


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: Callable[[User, Challenge], Iterator[Row]]


TABLES = {
    "cases": Table(CASE_COLUMNS, case_rows),
    "leaderboard": Table(LEADERBOARD_COLUMNS, leaderboard_rows),
    "grades": Table(grade_exports.COLUMNS, grade_exports.rows),
}


@dataclass(frozen=True)
class Withheld:
    """What an organizer's export lacks, because it is about their own work or they have a conflict."""

    kind: str
    rows: int

    def __bool__(self) -> bool:
        return self.rows > 0

    def __str__(self) -> str:
        what = {
            "cases": f"The verdicts in {count(self.rows, 'row')} are withheld (state “withheld”)",
            "leaderboard": f"Pending points in {count(self.rows, 'row')} are withheld (column “withheld”)",
            "grades": f"{count(self.rows, 'row')} of grades {'is' if self.rows == 1 else 'are'} withheld",
        }[self.kind]
        return f"{what}: they are about your own work, or work with which you have a conflict."


def withheld(user: User, challenge: Challenge, kind: str) -> Withheld:
    close = _too_close(user, challenge)
    if kind == "cases":
        return Withheld(kind, _present(close).count())
    if kind == "leaderboard":
        return Withheld(kind, close.exclude(paper=None).values("participant").distinct().count())
    return Withheld(kind, sum(1 for _ in grade_exports.rows_of(close)))


def render(rows: Iterable[Row], columns: tuple[str, ...], file_format: str) -> str:
    if file_format == "json":
        return json.dumps(list(rows), ensure_ascii=False, indent=2) + "\n"
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(row[column]) for column in columns] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> str:
    """A spreadsheet must not take someone's text for a formula."""
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).lower()
    text = "; ".join(value) if isinstance(value, list) else str(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and numbers.finite(text) is None
    return f"'{text}" if is_formula else text

"""All that a page of the table of submissions shows, read for its rows alone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Subquery
from django.db.models.functions import Coalesce

from reviews.cases import unreleased
from reviews.models import Membership, RubricVersion, SubmissionTag
from reviews.results import releases
from reviews.scoring.reasons import REASONS, Reason
from reviews.submissions.paper_advice import paper_is_needed
from reviews.triage import filter_choices, triage
from reviews.triage.table_pages import NarrowRow
from reviews.triage.triage_filters import SubmissionTable

# The fields of a row that are columns of another table.
_COLUMNS = {
    **{name: f"submission__{name}" for name in ("title", "domain", "withdrawn_at", "purged_at")},
    **{name: f"revision__{name}" for name in ("number", "trace_account", "anchor_counts")},
    **{name: f"revision__{name}" for name in ("gate_result", "gate_recorded")},
    "participant_name": "participant__name",
    "user_id": "participant__user",
    "paper_name": "paper__public_id",
    "paper_title": "paper__title",
}


@dataclass(slots=True)
class SubmissionRow:
    """One submission with its latest revision, as far as the reader may know it."""

    pk: int
    title: str
    domain: str
    withdrawn_at: datetime | None
    purged_at: datetime | None
    participant_id: int
    participant_name: str
    user_id: int | None  # of the participant
    paper_id: int | None
    paper_name: str | None
    paper_title: str | None
    needs_paper: bool
    has_rubric: bool
    revision_id: int
    number: int
    trace_account: dict[str, Any]
    anchor_counts: dict[str, int]
    gate_result: str
    gate_recorded: bool | None
    has_problem: bool
    has_warning: bool
    has_twin: bool
    cases: int
    done: int
    may_review: bool = False
    tags: list[str] = field(default_factory=list)
    reasons: list[tuple[str, Reason, int]] = field(default_factory=list)  # with its name, and how many cases


def submission_rows(table: SubmissionTable, narrow_rows: Iterable[NarrowRow]) -> list[SubmissionRow]:
    """Return the full rows for these narrow ones. One that has gone since is left out."""
    member = table.member
    ids = [row["pk"] for row in narrow_rows]
    columns = table.queryset.filter(pk__in=ids).values(
        *("pk", "participant_id", "paper_id", "revision_id", "cases"),
        **{name: F(column) for name, column in _COLUMNS.items()},
        has_twin=Exists(filter_choices.OPEN_LIKENESSES.filter(revision=OuterRef("revision"))),
        has_problem=Exists(filter_choices.OPEN_PROBLEMS.filter(revision=OuterRef("revision"))),
        has_warning=Exists(filter_choices.OPEN_WARNINGS.filter(revision=OuterRef("revision"))),
        has_rubric=Exists(RubricVersion.objects.filter(paper=OuterRef("paper"))),
        done=_cases_done(member),
        needs_paper=paper_is_needed("revision__workspace"),
    )
    rows_by_id = {values["pk"]: SubmissionRow(**values) for values in columns}
    rows = [rows_by_id[pk] for pk in ids if pk in rows_by_id]
    reason_counts = triage.reasons_by_submission(table.cases.filter(submission__in=ids))
    anchor_counts = unreleased.released_anchor_counts(member)
    tags = _tags_by_submission(ids if member.reviews else [])
    withheld = set(member.withheld)
    for row in rows:
        row.may_review = member.reviews and not (row.withdrawn_at or row.pk in withheld)
        row.anchor_counts = anchor_counts.get(row.pk, row.anchor_counts)
        row.tags = tags[row.pk]
        row.reasons = [(name, REASONS[name], count) for name, count in reason_counts[row.pk].items()]
    return rows


def _tags_by_submission(ids: list[int]) -> dict[int, list[str]]:
    tags = defaultdict(list)
    for pk, name in SubmissionTag.objects.filter(submission__in=ids).values_list("submission", "name"):
        tags[pk].append(name)
    return tags


def _cases_done(member: Membership) -> F | Coalesce:
    """Return an expression for how many of a submission's cases are done. A submitter sees only results."""
    if member.reviews:
        return F(filter_choices.cases_done_column(member))
    results = releases.released_results_for(member).filter(case__revision__submission=OuterRef("pk"))
    count = results.values("case__revision__submission").annotate(n=Count("pk")).values("n")
    return Coalesce(Subquery(count), 0)

"""All that a page of the table of cases shows, read for its rows alone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import F, QuerySet

from reviews import access, blind
from reviews.cases import holds
from reviews.compiled_queries import compiled_query
from reviews.models import Assignment, Case, Lead, LeadFiling, ListedCase, Membership, User
from reviews.reviewing.need import Need, facts_of_need, needs_from_facts
from reviews.scoring.reasons import REASON_WEIGHTS
from reviews.submissions.paper_advice import paper_is_needed
from reviews.triage.filter_choices import OPEN_WARNINGS
from reviews.triage.table_pages import NarrowRow
from reviews.triage.triage_addresses import PAGE_SIZE

# What is read of each case. Any other column would cost a query for each row.
_CASE_COLUMNS = (
    *("claim", "made_claim", "position", "text", "drafted_by", "recorded", "revision", "target_ids"),
    "pick__why",
    *("decision__state", "decision__value", "decision__released"),
)
_OTHER_COLUMNS = {
    "title": F("submission__title"),
    "participant_name": F("participant__name"),
    "paper_title": F("paper__title"),
    "paper_name": F("paper__public_id"),
}


@dataclass(slots=True)
class CaseRow:
    """One case, as far as the reader may know it. Its decision may be shown only as `state` allows."""

    case: Case
    pk: int
    name: str
    submission_id: int
    title: str
    participant: str
    paper_id: int | None
    paper_name: str
    paper_title: str
    rank: int
    state: str
    value: str
    opinion: str
    has_confirmed_lead: bool = False
    warned_of: Literal["", "claim", "work"] = ""  # only for a case that is not flagged
    needs_paper: bool = False
    pick: str = ""  # why it is in the plan. This and `holders` are only for an organizer.
    holders: str = ""
    is_with_another: bool = False  # only for a reviewer


def case_rows(member: Membership, narrow_rows: Iterable[NarrowRow]) -> list[CaseRow]:
    """Return the full rows for narrow ones that have a `SeenReview`. One that has gone since is left out."""
    seen_by_id = {row["pk"]: row for row in narrow_rows}
    if not seen_by_id:
        return []
    case_ids = _fill_page(seen_by_id)
    listed = {found.pk: found for found in _listed_cases(member, *case_ids)}
    rows = [
        CaseRow(
            case=found.case,
            pk=pk,
            name=str(found.case),
            submission_id=found.submission_id,
            title=found.title,
            participant=found.participant_name,
            paper_id=found.paper_id,
            paper_name=found.paper_name,
            paper_title=found.paper_title or found.paper_name,
            rank=seen["rank"],
            state=seen["seen_state"],
            value=seen["seen_value"],
            opinion=seen["seen_judge"],
        )
        for pk, seen in seen_by_id.items()
        if (found := listed.get(pk))
    ]
    if without_paper := {row.pk: row for row in rows if row.paper_id is None}:
        in_need = ListedCase.objects.filter(
            paper_is_needed("case__revision__workspace"), pk__in=without_paper
        )
        for pk in in_need.values_list("pk", flat=True):
            without_paper[pk].needs_paper = True
    _add_warnings([row for row in rows if not row.rank])
    _add_confirmed_leads(member, [row for row in rows if row.rank & REASON_WEIGHTS["lead"]])
    if member.organizes:
        _add_picks_and_holders(rows)
    else:
        needs = needs_from_facts(member, _facts_of_cases(member.user_id, *case_ids))
        for row in rows:
            row.is_with_another = needs.get(row.pk) == Need.HELD
    return rows


def _fill_page(ids: Iterable[int]) -> list[int]:
    """Repeat the last id until there are enough for a full page, so that all pages share their SQL."""
    given = list(ids)
    return given + given[-1:] * (PAGE_SIZE - len(given))


@compiled_query
def _listed_cases(member: Membership, *case_ids: int) -> QuerySet[Any]:
    return (
        access.listed_cases(member)
        .filter(pk__in=case_ids)
        .select_related("case__decision", "case__pick")
        .only("submission", "paper", *(f"case__{name}" for name in _CASE_COLUMNS))
        .annotate(**_OTHER_COLUMNS)
    )


@compiled_query
def _facts_of_cases(user_id: int, *case_ids: int) -> QuerySet[Any]:
    return facts_of_need(user_id, ListedCase.objects.filter(pk__in=case_ids))


@compiled_query
def _targets_of_warnings(*revision_ids: int) -> QuerySet[Any]:
    return OPEN_WARNINGS.filter(revision__in=revision_ids).order_by().values_list("revision", "targets")


@compiled_query
def _holds_on(*case_ids: int) -> QuerySet[Any]:
    its_holds = holds.current_holds().filter(case__in=case_ids).order_by("pk")
    return its_holds.values_list("case", "state", "user__name", "user__username")


def _add_warnings(rows: list[CaseRow]) -> None:
    """Note which cases have warnings of their own, and which have them elsewhere in their work."""
    revision_ids = _fill_page(row.case.revision_id for row in rows)
    warned_targets = defaultdict(set)
    for revision_id, targets in _targets_of_warnings(*revision_ids):
        warned_targets[revision_id].update(targets)
    for row in rows:
        if row.case.revision_id in warned_targets:
            is_own = warned_targets[row.case.revision_id].intersection(row.case.target_ids)
            row.warned_of = "claim" if is_own else "work"


def _add_confirmed_leads(member: Membership, rows: list[CaseRow]) -> None:
    """Note which cases have a confirmed lead. Blind review hides that, like any answer of someone else's."""
    if not rows:
        return
    open_cases = ListedCase.objects.filter(blind.open_listed_cases(member), pk__in=[row.pk for row in rows])
    filings = LeadFiling.objects.filter(case__in=open_cases.values("pk"), lead__state=Lead.State.CONFIRMED)
    case_ids = set(filings.values_list("case", flat=True))
    for row in rows:
        row.has_confirmed_lead = row.pk in case_ids


def _add_picks_and_holders(rows: list[CaseRow]) -> None:
    holders = defaultdict(list)
    for case_id, state, *names in _holds_on(*_fill_page(row.pk for row in rows)):
        name = User.shown_name(*names)
        holders[case_id].append(f"{name} (parked)" if state == Assignment.State.PARKED else name)
    for row in rows:
        row.pick = str(getattr(row.case, "pick", ""))
        row.holders = ", ".join(holders[row.pk])

"""The organizer's morning page. Each number is counted with the filter that its link applies."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.db.models import Q, QuerySet
from django.http import HttpResponse

from reviews.domain import access, progress, sampling, triage, triage_filters, waiting
from reviews.domain.triage_filters import Selections, SubmissionTable
from reviews.models import Membership, Role
from reviews.views.base import Request, member_of, page
from reviews.views.triage import address

_BATCHES_SHOWN = 5


@dataclass(frozen=True)
class Figure:
    label: str
    number: int
    url: str


def dashboard(request: Request, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.ORGANIZER)
    challenge, shows = member.challenge, triage_filters.submission_selections(member)
    states = {name: state for name, state in triage.STATES.items() if name != "hidden"}
    reasons = {name: reason for name, reason in triage_filters.REASONS.items() if name != "none"}
    by_case = {
        "": {"": ("All cases", Q())},
        "state": states,
        "reason": reasons,
        "plan": triage_filters.PLANNED,
    }
    withdrawn = access.withdrawn_for(request.user).filter(challenge=challenge).count()
    by_submission = {
        "": {"": ("All submissions", Q())},
        "show": {n: s for n, s in shows.items() if n != "withdrawn"},
    }
    return page(
        request,
        challenge,
        "organizing/dashboard.html",
        cases=_figures(member, "cases", triage.cases(member), by_case),
        submissions=_figures(member, "submissions", SubmissionTable(member, {}).qs, by_submission),
        withdrawn=Figure("Withdrawn", withdrawn, address(member, "submissions", "show=withdrawn")),
        waiting=waiting.items(member),
        pace=progress.pace(member),
        people=progress.people(member),
        estimate=sampling.estimate(member),
        has_papers=challenge.papers.filter(claim_lists__isnull=False).exists(),
        batches=challenge.batches.select_related("author").defer("undo").order_by("-pk")[:_BATCHES_SHOWN],
    )


def _figures(
    member: Membership, table: str, rows: QuerySet[Any], groups: Mapping[str, Selections]
) -> dict[str, Any]:
    """By parameter and value. The one with neither is `all`."""
    flat = {(parameter, value): one for parameter, group in groups.items() for value, one in group.items()}
    counts = triage.tally(rows, {key: selects for key, (_, selects) in flat.items()})
    figures: dict[str, Any] = {parameter: {} for parameter in groups}
    for (parameter, value), (label, _) in flat.items():
        url = address(member, table, urlencode({parameter: value} if value else {}))
        figures[parameter][value] = Figure(label, counts[parameter, value], url)
    return figures | {"all": figures[""][""]}

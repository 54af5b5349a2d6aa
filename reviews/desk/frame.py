"""The frame that every page of a revision shares: who is looking, the claim inventory and the findings."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse

from reviews import access, blind
from reviews.cases import findings, observations
from reviews.cases.unreleased import ReleasedView
from reviews.compiled_queries import compiled_query
from reviews.errors import ActionError, OutdatedError
from reviews.models import Case, CaseState, Finding, Membership, Observation, Reading, Result, Revision
from reviews.results import releases
from reviews.web.base import Request, int_or_zero
from workspaces.chains.model import Chain
from workspaces.evidence.contents import ContentGroup, list_contents
from workspaces.evidence.model import Evidence
from workspaces.rendering.links import WorkspaceLinks


@dataclass(frozen=True)
class InventoryRow:
    """A case in the list of a revision's claims, with what the visitor may know of its review."""

    case: Case
    state_label: str = ""
    tone: str = ""  # the label's CSS class: a verdict's value, or "open" while it is not decided
    has_own_verdict: bool = False  # one of the visitor's that still stands


class Desk:
    """One person's view of one revision."""

    def __init__(self, member: Membership, request: Request, revision: Revision) -> None:
        self.member = member
        self.request = request
        self.revision = revision
        self.submission = revision.submission

    def render(self, template: str, *, status: int = 200, **context: Any) -> HttpResponse:
        """Render a template with the context that all of the desk's pages share."""
        return render(self.request, template, self._shared_context() | context, status=status)

    def render_parts(self, templates: Iterable[str], **context: Any) -> list[str]:
        """Render some parts of a page, each with the shared context."""
        context = self._shared_context() | context
        return [render_to_string(template, context, self.request) for template in templates]

    def _shared_context(self) -> dict[str, Any]:
        return {
            "desk": self,
            "challenge": self.submission.challenge,
            "member": self.member,
            "submission": self.submission,
            "revision": self.revision,
            "evidence": self.evidence,
            "links": self.links,
        }

    @cached_property
    def may_review(self) -> bool:
        return access.member_may_review(self.member, self.submission)

    @property
    def sees_reports(self) -> bool:
        """Whether the visitor may issue and read reports on this submission."""
        if not self.may_review:
            return False
        return blind.reportable_by(self.request.user).filter(pk=self.submission.pk).exists()

    @property
    def evidence(self) -> Evidence:
        return self.revision.workspace.evidence

    @cached_property
    def contents(self) -> list[ContentGroup]:
        """What an ordinary repository holds. Its desk leaves out the parts that would be empty."""
        return list_contents(self.evidence)

    @property
    def may_correct(self) -> bool:
        """Whether the visitor may add evidence to this revision's cases, or set one aside."""
        return self.may_review and self.revision.is_latest

    @property
    def may_make_claims(self) -> bool:
        return self.may_correct and all(case.self_declared for case in self.active_cases)

    @cached_property
    def links(self) -> WorkspaceLinks:
        """What turns a locator in this revision into an address on the site."""
        workspace = self.revision.workspace
        open_route = reverse("open", args=[self.revision.pk])
        raw_route = reverse("raw", args=[self.revision.pk])
        frame_route = reverse("frame", args=[self.revision.pk])
        numbers = workspace.analysis.numbers_by_path if workspace.analysis else {}
        return WorkspaceLinks(workspace.tree, workspace.evidence, open_route, raw_route, frame_route, numbers)

    @cached_property
    def inventory(self) -> list[InventoryRow]:
        """The active cases and then, for those who may review, those set aside and judged retired ones."""
        if not self.may_review:
            return [self._inventory_row(case) for case in self.released_view.cases if not case.retired]
        return [self._inventory_row(case) for case in _in_order_of_inventory(self._has_judged_by_case)]

    @cached_property
    def listed_cases(self) -> list[Case]:
        """The cases of the `inventory`, for what does not depend on their reviews."""
        return [row.case for row in self.inventory]

    @property
    def active_cases(self) -> list[Case]:
        return [case for case in self.listed_cases if not case.retired]

    @property
    def cases_set_aside(self) -> list[Case]:
        return [case for case in self._has_judged_by_case if case.set_aside_id]

    @cached_property
    def released_view(self) -> ReleasedView:
        """The cases and observations for a visitor who may not review."""
        return ReleasedView(self.revision, self._has_judged_by_case)

    @property
    def anchor_counts(self) -> dict[str, int]:
        """How many anchors have each outcome, as far as the visitor may know."""
        return self.revision.anchor_counts if self.may_review else self.released_view.anchor_counts

    @cached_property
    def observed(self) -> list[Observation]:
        """What each anchor measures, as far as the visitor may know."""
        if self.may_review:
            return observations.observations_of_revision(self.revision)
        return self.released_view.observations

    @property
    def active_inventory(self) -> list[InventoryRow]:
        return [row for row in self.inventory if not row.case.retired]

    def has_judged(self, case: Case) -> bool:
        """Say whether the visitor has given a verdict on a case, in this revision or an earlier one."""
        return self._has_judged_by_case.get(case, False)

    @cached_property
    def released_results(self) -> dict[str, Result]:
        """What has been released, by case key. It is all that someone who may not review gets to see."""
        results = releases.released_results_for(self.member).filter(
            case__revision__submission=self.submission
        )
        return {result.case.key: result for result in results.select_related("case__revision", "release")}

    @property
    def open_findings(self) -> list[Finding]:
        return [finding for finding in self._findings if finding.dismissal is None]

    @property
    def dismissed_findings(self) -> list[Finding]:
        return [finding for finding in self._findings if finding.dismissal is not None]

    def findings_context(self) -> dict[str, list[Finding]]:
        """Split the findings for desk/first_findings.html: the first few, the rest and the dismissed."""
        open_findings = findings.most_useful_first(self.open_findings)
        return {
            "first_findings": open_findings[: findings.FINDINGS_SHOWN_FIRST],
            "later_findings": open_findings[findings.FINDINGS_SHOWN_FIRST :],
            "dismissed_findings": self.dismissed_findings,
        }

    def findings_on_case(
        self, case: Case, chain: Chain, observed: list[Observation]
    ) -> findings.CaseFindings:
        """Return the findings that bear on a case, given its chain and what its anchors observed."""
        on_any_case = {target_id for active in self.active_cases for target_id in active.target_ids}
        return findings.sort_for_case(self._findings, case, chain, observed, on_any_case)

    @cached_property
    def _findings(self) -> list[Finding]:
        return findings.most_useful_first(
            findings.visible_findings(self.revision, to_reviewer=self.may_review)
        )

    @cached_property
    def _has_judged_by_case(self) -> dict[Case, bool]:
        """All of the revision's cases, in order, each with whether the visitor has judged it."""
        cases = _cases_with_reviews(self.revision.pk, self.request.user.pk)
        for case in cases:
            case.revision = self.revision
        return {case: case.has_judged for case in cases}

    def _inventory_row(self, case: Case) -> InventoryRow:
        if self.may_review:
            return self._row_for_reviewer(case)
        result = self.released_results.get(case.key)
        return InventoryRow(case, str(result), result.value) if result else InventoryRow(case)

    def _row_for_reviewer(self, case: Case) -> InventoryRow:
        decision = case.decision_or_none
        if case.set_aside_id and decision is None:
            return InventoryRow(case)
        state = blind.state_on_desk(self.member, case, has_judged=self.has_judged(case))
        if decision is None or state == CaseState.HIDDEN:
            return InventoryRow(case, state.label.lower())
        user_id = self.request.user.pk
        is_decided_by_visitor = decision.final and decision.decided_by == [user_id]
        return InventoryRow(
            case,
            state_label=f"{decision} by you" if is_decided_by_visitor else str(decision),
            tone=decision.value if decision.state == CaseState.DECIDED else "open",
            has_own_verdict=user_id in decision.reviewed_by,
        )


class DeskAhead(Desk):
    """A reviewer's desk for a page that is drawn ahead.

    It does not read how the other cases stand, since the verdict that leads to the page changes one of them.
    """

    @cached_property
    def listed_cases(self) -> list[Case]:
        return _in_order_of_inventory(_cases_without_reviews(self.revision.pk))

    def has_judged(self, case: Case) -> bool:
        return blind.has_reading(self.member, case)


def _in_order_of_inventory(cases: Iterable[Any]) -> list[Case]:
    """Keep the cases that a reviewer's inventory lists: active ones, those set aside, then retired ones."""
    listed = [case for case in cases if case.is_listed]
    return sorted(listed, key=lambda case: (case.retired, not case.set_aside_id))


def open_desk(request: Request, pk: int) -> Desk:
    """Return the visitor's desk for a revision.

    A revision that is not theirs to see is as absent as one that does not exist: both raise `Http404`.
    """
    revision = next(iter(_revision_for_desk(pk)), None)
    if revision is None:
        raise Http404
    member = access.membership_in(request.user, revision.submission.challenge)
    if member is None or not access.member_may_see(member, revision.submission):
        raise Http404
    return Desk(member, request, revision)


@compiled_query
def _revision_for_desk(pk: int) -> QuerySet[Revision]:
    return Revision.objects.filter(pk=pk).select_related(
        "submission__challenge", "submission__participant", "submission__paper", "workspace__snapshot"
    )


@compiled_query
def _cases_with_reviews(revision_id: int, user_id: int) -> QuerySet[Any]:
    """Return a revision's cases with their decisions. Each says whether the person `has_judged` it."""
    own_readings = Reading.objects.filter(case=OuterRef("pk"), user=user_id)
    cases = _cases_of_revision(revision_id).select_related("decision", "set_aside__author")
    annotated: QuerySet[Any] = cases.annotate(has_judged=Exists(own_readings))
    return annotated


@compiled_query
def _cases_without_reviews(revision_id: int) -> QuerySet[Any]:
    return _cases_of_revision(revision_id).only("claim", "retired", "set_aside", "target_ids")


def _cases_of_revision(revision_id: int) -> QuerySet[Any]:
    """Return a revision's cases. Each says whether it `is_listed` in a reviewer's inventory."""
    is_listed = Q(retired=False) | Q(set_aside__isnull=False) | Q(decision__isnull=False)
    return Case.objects.filter(revision=revision_id).annotate(is_listed=is_listed)


def redirect_to_origin(revision: Revision, case_id: str | None, *, fallback_route: str) -> HttpResponse:
    """Go back to the case from which a form was opened or, without one, to a page of the revision."""
    if case := revision.cases.filter(pk=int_or_zero(case_id)).first():
        return redirect(case)
    return redirect(fallback_route, revision.pk)


def status_of_refusal(error: ActionError) -> int:
    """Return the HTTP status for a save that was refused: 409 if the page was out of date, or else 422."""
    return 409 if isinstance(error, OutdatedError) else 422

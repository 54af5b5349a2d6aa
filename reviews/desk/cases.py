"""A case's page: one claim, the evidence that is linked to it, and the form for a verdict."""

from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from reviews.cases import chains, correcting, extra_targets, linking, observations
from reviews.compiled_queries import compiled_query
from reviews.desk import panes, paper_places, shown_chain
from reviews.desk.case_review import CaseReview
from reviews.desk.exhibits import make_exhibit
from reviews.desk.frame import Desk, open_desk
from reviews.models import Case, Observation, Revision
from reviews.outdated import fingerprint_of
from reviews.reviewing import correspondence
from reviews.web.base import Request, errors_as_messages, int_or_zero
from workspaces.chains.model import Chain
from workspaces.evidence.model import Target

MAX_TARGETS_SHOWN = 8


def show_case(request: Request, pk: int) -> HttpResponse:
    desk, case = open_case(request, pk)
    return render_case(desk, case)


@require_POST
def save_links(request: Request, pk: int) -> HttpResponse:
    """Save which targets address a claim, or that none does."""
    _, case = open_case(request, pk)
    target_ids = [] if "not_addressed" in request.POST else request.POST.getlist("targets")
    seen = int_or_zero(request.POST.get("seen"))
    with errors_as_messages(request):
        linking.link_targets(
            request.user, case, target_ids, seen=seen, seen_claim=request.POST.get("seen_claim")
        )
    return redirect(case)


def open_case(request: Request, pk: int) -> tuple[Desk, Case]:
    """Return a case and the visitor's desk for its revision. Raise `Http404` unless they may see it."""
    case = next(iter(_case_for_desk(pk)), None)
    if case is None:
        raise Http404
    desk = open_desk(request, case.revision_id)  # which decides whether they may see it
    case.revision = desk.revision
    return desk, case


@compiled_query
def _case_for_desk(pk: int) -> QuerySet[Case]:
    return Case.objects.select_related("decision", "link__author", "set_aside__author").filter(pk=pk)


def render_case(
    desk: Desk, case: Case, *, review: CaseReview | None = None, status: int = 200, **context: Any
) -> HttpResponse:
    """Render a case's page. A `review` is given to show a verdict that was refused."""
    if review is None and desk.may_review:
        review = CaseReview(desk, case)
    if not desk.may_review:
        case = desk.released_view.case(case.pk)
    case_observations = observations.worst_first_on_case(desk.observed, case) if case.anchor_keys else []
    targets = case.targets
    previous_case, next_case = _neighbours_in_inventory(desk, case)
    places = paper_places.places_for_case(case)
    additions = extra_targets.additions_among(desk.revision, case.target_ids)
    figures = [located for located in places if located.place.kind == "Figure"]
    authors_targets = [target for target in targets if target.id not in additions]
    gathered = chains.chain_of_case(case)
    chain = gathered or Chain()
    findings = desk.findings_on_case(case, chain, case_observations)
    noted_places = [*chain.places, *(finding.at for finding in findings.standing)]
    desk.links = replace(desk.links, noted_places=noted_places)
    strands = shown_chain.show_strands(chain, desk.links)
    return desk.render(
        "desk/case.html",
        status=status,
        case=case,
        previous=previous_case,
        next=next_case,
        newest=_newest_counterpart(desk, case),
        targets=targets,
        places=places,
        paper_figure=figures[0] if figures else None,
        case_findings=findings,
        chain=gathered,
        strands=strands,
        lone_steps=shown_chain.steps_without_a_number(chain, desk.links),
        authors_words=shown_chain.share_out_words(authors_targets, chain),
        exhibits=[
            make_exhibit(desk, case, target, chain, additions.get(target.id))
            for target in targets[:MAX_TARGETS_SHOWN]
        ],
        other_pages=desk.revision.workspace.evidence.supporting_beside(targets),
        observations=case_observations,
        other_anchors=sum(desk.anchor_counts.values()) - len(case_observations),
        claim_fingerprint=fingerprint_of(case.text),
        choices=_link_choices(desk.revision, case),
        authors_targets=authors_targets,
        ruled_targets=_ruled_worst_first(authors_targets, case),
        wordings=extra_targets.wordings_of_made_claim(case),
        seen_case=correcting.claim_fingerprint(case),
        pane=_opening_pane(desk, case_observations, chain, strands, targets),
        review=review,
        result=None if desk.may_review else desk.released_results.get(case.key),
        thread=correspondence.thread_on_claim(desk.member, case),
        **context,
    )


def _neighbours_in_inventory(desk: Desk, case: Case) -> tuple[Case | None, Case | None]:
    """Return the cases before and after this one. One that is not listed counts as coming after the last."""
    listed = desk.listed_cases
    index = listed.index(case) if case in listed else len(listed)
    previous_case = listed[index - 1] if index > 0 else None
    next_case = listed[index + 1] if index + 1 < len(listed) else None
    return previous_case, next_case


def _newest_counterpart(desk: Desk, case: Case) -> Case | Revision | None:
    """Return the same claim in the latest revision, or else that revision. None if this is the latest."""
    if desk.revision.is_latest:
        return None
    latest = desk.submission.latest
    return latest.cases.filter(key=case.key).first() or latest


def _opening_pane(
    desk: Desk,
    case_observations: list[Observation],
    chain: Chain,
    strands: list[shown_chain.ShownStrand],
    targets: list[Target],
) -> panes.Pane:
    """Open the second pane at an anchor's value, else where the chain starts, else at a target's source."""
    for observation in case_observations:
        if observation.at:
            return panes.place_pane(desk, observation.at)
    if chain.opens_first:
        return panes.place_pane(
            desk, chain.opens_first, shown_chain.query_opening(chain.opens_first, strands)
        )
    for target in targets:
        if at := target.at if target.excerpts else target.source:
            return panes.place_pane(desk, at)
    return panes.default_pane(desk)


def _ruled_worst_first(targets: list[Target], case: Case) -> list[Target]:
    """Return the targets that have a rule of their own, starting with one that gives the case's outcome."""
    results = [(target, target.own_rule.result) for target in targets if target.own_rule]
    return [target for target, result in sorted(results, key=lambda pair: pair[1] != case.rule_result)]


def _link_choices(revision: Revision, case: Case) -> list[Target]:
    """Return all that a case can be linked to.

    Those already linked come first, in their order, so that saving the form unchanged changes nothing.
    """
    unlinked = [target for target in revision.linkable.values() if target.id not in case.target_ids]
    return [*case.targets, *unlinked]

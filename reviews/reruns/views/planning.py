"""See, change and confirm the plan of a rerun, for one case or for many."""

from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from reviews import access
from reviews.errors import ActionError
from reviews.models import Case, Membership, Role
from reviews.reruns import asking, proposals, runners, visibility
from reviews.reruns.views.forms import ManyPlansForm, PlanForm
from reviews.triage.triage_addresses import PAGE_SIZE, filters_in_use, table_address, table_named
from reviews.web import previews
from reviews.web.base import Request, errors_in_form, get_member_or_404, int_or_zero, render_page
from reviews.web.lookups import get_case_or_404
from workspaces.reruns.model import Plan, PlanError, Proposal
from workspaces.text.strings import format_count

MAX_CASES_AT_ONCE = 50  # a proposal reads the case's code
_PURPOSE = "reruns"


def plan_rerun(request: Request, pk: int) -> HttpResponse:
    """Show a case's proposed plan. A POST queues what the form then holds, or proposes for its command."""
    case = get_case_or_404(request, pk)
    submission = case.revision.submission
    request.member = access.require_reviewer(request.user, submission)
    challenge = submission.challenge
    offered = proposals.proposals_for_case(case) if challenge.allows_reruns else []
    proposal = _chosen_proposal(request, case, offered)
    plan = proposal.plan if proposal else proposals.with_provenance(Plan(""), case.revision)
    form = PlanForm.for_request(request, initial=PlanForm.values_of(plan))
    if form.is_valid():
        with errors_in_form(form):
            asking.require_reruns_on(challenge)
            typed = proposals.with_provenance(form.plan(), case.revision)
            if "propose" not in request.POST:
                return redirect(asking.queue_rerun(request.user, case, typed))
            proposal = _proposal_for_typed(case, typed)
            form = PlanForm(initial=PlanForm.values_of(proposal.plan))
    return render_page(
        request,
        challenge,
        "reruns/plan.html",
        case=case,
        revision=case.revision,
        form=form,
        proposal=proposal,
        offered=offered,
        why_waiting=runners.why_nothing_runs(),
    )


def _chosen_proposal(request: Request, case: Case, offered: list[Proposal]) -> Proposal | None:
    """Return the plan of the rerun that `again` names, or else the proposal with the number `offer`."""
    of_submission = visibility.reruns_for(request.user).filter(revision__submission=case.revision.submission)
    earlier_id = int_or_zero(request.GET.get("again"))
    if earlier_id and (earlier := of_submission.filter(pk=earlier_id).first()):
        return proposals.proposal_to_repeat(earlier, case.revision)
    number = int_or_zero(request.GET.get("offer"))
    return offered[number] if number < len(offered) else None


def _proposal_for_typed(case: Case, typed: Plan) -> Proposal:
    try:
        proposal = proposals.proposal_for_command(case.revision, typed.command, typed.folder)
    except PlanError as error:
        raise ActionError(str(error), error.field) from error
    return replace(proposal, plan=replace(proposal.plan, seconds=typed.seconds, probe=typed.probe))


@dataclass
class SharedPlan:
    """A proposal, and the cases of one revision for which it is the first."""

    proposal: Proposal
    cases: list[Case] = field(default_factory=list)


def plan_many_reruns(request: Request, slug: str) -> HttpResponse:
    """Show the plans for the cases that match or are ticked. A POST queues those that were shown and kept."""
    member = get_member_or_404(request, slug, Role.ORGANIZER)
    form = ManyPlansForm.for_request(request)
    if form.is_valid():
        with errors_in_form(form):
            planned = _confirmed_plans(request, member, probe=form.cleaned_data["probe"])
            reruns = asking.queue_reruns(request.user, member.challenge, planned)
            messages.success(request, f"Queued {format_count(len(reruns), 'rerun')}.")
            return redirect("reruns", slug)

    table = table_named(member, "cases", request.GET)
    rows = table.rows
    if ticked := [int_or_zero(value) for value in request.GET.getlist("id")[:PAGE_SIZE]]:
        rows = rows.filter(pk__in=ticked)
    case_ids = list(rows.values_list("pk", flat=True)[:MAX_CASES_AT_ONCE])
    shared_plans, unplanned = _propose_for_cases(case_ids if member.challenge.allows_reruns else [])
    shown = [
        [[case.pk for case in shared.cases], msgspec.to_builtins(shared.proposal.plan)]
        for shared in shared_plans
    ]
    return render_page(
        request,
        member.challenge,
        "reruns/many.html",
        form=form,
        shared_plans=shared_plans,
        unplanned=unplanned,
        case_count=len(case_ids),
        left_out=rows.count() - len(case_ids),
        previewed=previews.seal_preview(member, _PURPOSE, shown),
        back=table_address(member, "cases", filters_in_use(table).urlencode()),
        why_waiting=runners.why_nothing_runs(),
    )


def _propose_for_cases(case_ids: list[int]) -> tuple[list[SharedPlan], list[Case]]:
    """Return each case's first proposal, with equal ones merged, and the cases that have none."""
    cases = Case.objects.filter(pk__in=case_ids).order_by("revision", "position")
    shared_plans: dict[tuple[int, Plan], SharedPlan] = {}
    unplanned = []
    with_revisions = cases.prefetch_related(
        "revision__submission__participant", "revision__workspace__snapshot"
    )
    for case in with_revisions:  # which share a revision's evidence
        # With no evidence, a case would only be offered the command of some other claim.
        if case.target_ids and (offered := proposals.proposals_for_case(case, limit=1)):
            key = (case.revision_id, offered[0].plan)
            shared_plans.setdefault(key, SharedPlan(offered[0])).cases.append(case)
        else:
            unplanned.append(case)
    return list(shared_plans.values()), unplanned


def _confirmed_plans(request: Request, organizer: Membership, *, probe: bool) -> list[asking.PlannedCase]:
    """Return the cases and plans that the preview showed, less those that were unticked."""
    shown: list[Any] = previews.unseal_preview(organizer, _PURPOSE, request.POST.get("previewed", ""))
    kept_numbers = request.POST.getlist("plan")
    plans_by_case_id: dict[int, Plan] = {}
    for number, (case_ids, plan_json) in enumerate(shown):
        if str(number) in kept_numbers:
            plans_by_case_id |= dict.fromkeys(
                case_ids, replace(msgspec.convert(plan_json, Plan), probe=probe)
            )
    if not plans_by_case_id:
        raise ActionError("Tick at least one plan.")
    cases = Case.objects.filter(pk__in=plans_by_case_id).order_by("revision", "position")
    with_revisions = cases.prefetch_related("revision__submission", "revision__workspace__snapshot")
    return [(case, plans_by_case_id[case.pk]) for case in with_revisions]

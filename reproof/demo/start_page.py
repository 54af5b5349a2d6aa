"""The demo's first page, "Start here", which leads to each thing that the demo shows."""

from django.conf import settings
from django.http import Http404, HttpResponse

from reproof.demo import submissions
from reproof.demo.challenge import first_report_job
from reviews import access
from reviews.models import Case, Membership, Role
from reviews.models.challenges import DEMO_SLUG
from reviews.reruns import runners, visibility
from reviews.web.base import Request, get_member_or_404, render_page

# The template's name for each case that it leads to, with the case's submission and claim.
_FEATURED_CASES = {
    "missed_anchor": (submissions.WAVES_WORKSPACE, 2),
    "differing_number": (submissions.HASTY_REPOSITORY, 1),
    "typed_verdict": (submissions.HASTY_REPOSITORY, 2),
    "honest": (submissions.HONEST_REPOSITORY, 2),
    "notebook": (submissions.NOTEBOOK, 1),
    "logbook": (submissions.WAVES_LOGBOOK, 3),
    "reported": (submissions.FLOWS_WORKSPACE, 2),
}


def start_page(request: Request) -> HttpResponse:
    """Show the demo's organizer what there is to see. What they have withdrawn or moved is left out."""
    member = get_member_or_404(request, DEMO_SLUG, Role.ORGANIZER)
    challenge = member.challenge
    if not challenge.is_demo:
        raise Http404
    if not challenge.participants.filter(name=submissions.WAVES_WORKSPACE.team).exists():
        return render_page(request, challenge, "demo/earlier.html", folder=settings.DATA_DIR)
    cases = _featured_cases(member)
    finished_reruns = visibility.reruns_for(member.user).finished().order_by("pk")
    return render_page(
        request,
        challenge,
        "demo/start.html",
        cases=cases,
        rerun=finished_reruns.filter(cases=cases["honest"]).last() if "honest" in cases else None,
        why_no_reruns=_why_no_reruns(),
        report_job=first_report_job(challenge),
        folder=settings.DATA_DIR,
    )


def _featured_cases(member: Membership) -> dict[str, Case]:
    """Return those of the featured cases that the member can still review, by the template's names."""
    featured = {}
    for name, (submission, claim) in _FEATURED_CASES.items():
        its_cases = access.reviewable_cases(member).filter(
            revision__submission__participant__name=submission.team,
            revision__submission__paper__public_id=submission.paper.id,
        )
        if case := its_cases.filter(position=claim).first():
            featured[name] = case
    return featured


def _why_no_reruns() -> str:
    """Say why nothing can be rerun here, or return "". The runner of `serve` may still be starting."""
    is_starting = settings.HAS_LOCAL_RUNNER and not any(
        runner.is_alive for runner in runners.active_runners()
    )
    return "" if is_starting else runners.why_nothing_runs()

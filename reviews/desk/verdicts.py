"""Give or withdraw a verdict."""

from collections.abc import Sequence

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from reviews.cases.citations import MAX_CITATIONS
from reviews.compiled_queries import compiled_query
from reviews.desk.case_review import CaseReview, RefusedVerdict
from reviews.desk.cases import open_case, render_case
from reviews.desk.frame import Desk, status_of_refusal
from reviews.desk.going_on import confirm_and_go_on, saved_message
from reviews.errors import ActionError
from reviews.models import Case, Revision, Verdict
from reviews.reviewing import public_words, verdicts, work
from reviews.reviewing.resent_verdicts import give_verdict_once
from reviews.reviewing.verdicts import Judgement, SeenOnPage
from reviews.web.base import Request, errors_as_messages, int_or_zero, redirect_whole_page


@require_POST
def give_verdict(request: Request, pk: int) -> HttpResponse:
    """Save a verdict and go on. If it is refused, show the form again with all that was typed."""
    desk, case = open_case(request, pk)
    judgement = _posted_judgement(desk)
    seen = _posted_seen(request)
    assignment = work.hold_on_claim(request.user, case)  # read first, since a verdict ends it
    try:
        verdict = give_verdict_once(request.user, case, judgement, seen)
    except ActionError as error:
        page_fingerprint = request.POST.get("page_fingerprint", seen.fingerprint)
        return _render_refusal(desk, case, RefusedVerdict(judgement, seen, error, page_fingerprint))
    _warn_of_names(desk, verdict)
    if changed_case := _changed_in_latest_revision(desk, case):
        warning = (
            " But a newer revision changed its evidence, so it does not count there. This is the new one."
        )
        messages.error(request, saved_message(verdict, case, warning))
        return redirect_whole_page(request, changed_case.get_absolute_url())
    return confirm_and_go_on(desk, case, verdict, assignment)


@require_POST
def withdraw_verdict(request: Request, pk: int) -> HttpResponse:
    _, case = open_case(request, pk)
    with errors_as_messages(request):
        verdicts.withdraw_verdict(request.user, case, _posted_seen(request))
        messages.success(request, "Your verdict is withdrawn. It stays in the history.")
    return redirect(case)


def _posted_judgement(desk: Desk) -> Judgement:
    """Return what the form holds, with a draft's citations from other revisions followed to this one."""
    posted = desk.request.POST
    judgement = Judgement(
        value=posted.get("value", ""),
        reasons=posted.get("reasons", ""),
        reduced=posted.get("reduced", ""),
        tags=posted.getlist("tags"),
        citations=posted.getlist("citations"),
        is_ruling="is_ruling" in posted,
        private_note=posted.get("private_note", ""),
        unchecked_citations=posted.getlist("unchecked"),
        only_if_needed="only_if_needed" in posted,
    )
    return judgement.citing_also(_carried_citations(desk, posted.getlist("carried")), desk.revision)


def _carried_citations(desk: Desk, carried: Sequence[str]) -> list[tuple[Revision | None, str]]:
    """Read citations that are written as a revision's number, a colon and a locator.

    Those beyond the limit get no revision, so that they are kept but not looked for.
    """
    if not carried:
        return []
    revisions = {str(revision.number): revision for revision in desk.submission.revisions.all()}
    cited = []
    for position, written in enumerate(carried):
        number, _, at = written.partition(":")
        cited.append((revisions.get(number) if position < MAX_CITATIONS else None, at))
    return cited


def _posted_seen(request: Request) -> SeenOnPage:
    """Return what the reviewer's page showed when they sent the form."""
    posted = request.POST
    verdict_id = int_or_zero(posted.get("seen_verdict"))
    return SeenOnPage(verdict_id, posted.get("seen_fingerprint", ""), posted.get("seen_sides"))


def _warn_of_names(desk: Desk, verdict: Verdict) -> None:
    """Tell the author if the words that may be released name a reviewer, while they can still be changed."""
    if warning := public_words.warning_of_names(desk.submission.challenge, verdict.reasons, verdict.reduced):
        url = verdict.case.get_absolute_url()
        messages.error(desk.request, format_html('{} <a href="{}">Change them</a>', warning, url))


def _render_refusal(desk: Desk, case: Case, refusal: RefusedVerdict) -> HttpResponse:
    """Render the form with its error: alone for htmx, or else in the whole page."""
    review = CaseReview(desk, case, refusal)
    status = status_of_refusal(refusal.error)
    if desk.request.htmx:
        return desk.render("desk/verdict_form.html", status=status, case=case, review=review)
    return render_case(desk, case, review=review, status=status)


def _changed_in_latest_revision(desk: Desk, case: Case) -> Case | None:
    """Return the same claim in the latest revision, if the visitor's verdict does not stand there."""
    return next(iter(_latest_case_if_stale(desk.request.user.pk, desk.submission.pk, case.key)), None)


@compiled_query
def _latest_case_if_stale(user_id: int, submission_id: int, key: str) -> QuerySet[Case]:
    newest = Case.objects.filter(revision__submission=submission_id, revision__is_latest=True, key=key)
    return newest.filter(readings__user=user_id, readings__stands=False)

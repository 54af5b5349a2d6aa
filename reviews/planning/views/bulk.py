"""Act on all the rows that match, or on those ticked: a count first, then the change, then a way back.

An action's *subjects* are what it will be done to: ids of submissions, cases or holds, or pairs of a case and
a person. The preview seals them into its form, so that exactly what was shown is done.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string

from reviews.cases import holds
from reviews.models import Batch, Membership, Role
from reviews.planning import assigning, batches
from reviews.planning.views.forms import PickForm, TagForm, WithdrawalForm
from reviews.triage import triage
from reviews.triage.triage_addresses import PAGE_SIZE, filters_in_use, table_address, table_named
from reviews.web import previews
from reviews.web.base import (
    Form,
    Request,
    errors_as_messages,
    errors_in_form,
    get_member_or_404,
    int_or_zero,
    render_page,
)

_MAX_EXAMPLES = 5


class _BulkAction(NamedTuple):
    title: str
    form_class: type[Form]


# Both tables offer these. From the table of submissions, they apply to those submissions' cases.
_ACTIONS_ON_CASES = {
    "pick": _BulkAction("Add to the plan", PickForm),
    "assign": _BulkAction("Assign", Form),
    "return": _BulkAction("Unassign", Form),
}
_ACTIONS_ON_SUBMISSIONS = {
    "tag": _BulkAction("Tag", TagForm),
    "untag": _BulkAction("Remove a tag", TagForm),
    "withdraw": _BulkAction("Withdraw", WithdrawalForm),
    "restore": _BulkAction("Restore", Form),
}


def bulk_action_page(request: Request, slug: str, table: str) -> HttpResponse:
    """Show what a bulk action would do to a table's rows. A POST does what was shown."""
    member = get_member_or_404(request, slug, Role.ORGANIZER)
    action = request.GET.get("action", "")
    offered = _ACTIONS_ON_CASES if table == "cases" else _ACTIONS_ON_CASES | _ACTIONS_ON_SUBMISSIONS
    if action not in offered:
        raise Http404
    title, form_class = offered[action]
    filtered_table = table_named(member, table, request.GET)
    back = table_address(member, table, filters_in_use(filtered_table).urlencode())
    form = form_class.for_request(request)
    if form.is_valid():
        with errors_in_form(form):
            subjects = previews.unseal_preview(member, action, request.POST.get("previewed", ""))
            announce_batch(request, _perform_action(member, action, subjects, form.cleaned_data))
            return redirect(back)

    rows = filtered_table.rows
    ticked = [int_or_zero(value) for value in request.GET.getlist("id")[:PAGE_SIZE]]
    if ticked:  # a submission's box carries the id of its latest revision
        rows = rows.filter(pk__in=ticked) if table == "cases" else rows.filter(revision__in=ticked)
    effect = _preview_effect(request, member, action, table, rows)
    related = ["submission__participant", "case"] if table == "cases" else ["submission__participant"]
    return render_page(
        request,
        member.challenge,
        "planning/bulk.html",
        title=title,
        action=action,
        noun=table.removesuffix("s"),
        number=rows.count(),
        ticked=ticked,
        examples=rows.select_related(*related)[:_MAX_EXAMPLES],
        form=form,
        back=back,
        previewed=previews.seal_preview(member, action, effect["subjects"]),
        **effect,
    )


def _preview_effect(
    request: Request, organizer: Membership, action: str, table: str, rows: QuerySet[Any]
) -> dict[str, Any]:
    """Return the part of the page's context that depends on the action. It always has the `subjects`."""
    if action in _ACTIONS_ON_SUBMISSIONS:
        return {"subjects": list(rows.values_list("submission", flat=True))}
    cases = rows
    if table == "submissions":
        cases = triage.triaged_cases(organizer).filter(submission__in=rows.values("pk"))
    if action == "pick":
        return {"subjects": list(cases.exclude(released=True).values_list("pk", flat=True))}
    if action == "return":
        held = holds.current_holds().filter(case__in=cases.values("pk"))
        if holder_id := int_or_zero(request.GET.get("held_by")):
            held = held.filter(user=holder_id)
        return {"subjects": list(held.values_list("pk", flat=True))}
    return _preview_assignment(organizer, cases, int_or_zero(request.GET.get("to")))


def _preview_assignment(organizer: Membership, cases: triage.TriagedCases, to_user_id: int) -> dict[str, Any]:
    """Propose to give the cases to the reviewer with this id or, if there is none, to everyone."""
    reviewers = assigning.reviewing_members(organizer.challenge)
    chosen = next((member for member in reviewers if member.user_id == to_user_id), None)
    proposal = assigning.propose_for_cases(organizer, cases, chosen)
    return {"subjects": proposal.pairs, "assignment": proposal, "reviewers": reviewers, "chosen": chosen}


def _perform_action(
    organizer: Membership, action: str, subjects: Sequence[Any], entered: dict[str, Any]
) -> Batch:
    """Do an action to its subjects, with what was entered in its form."""
    user = organizer.user
    challenge = organizer.challenge
    match action:
        case "pick":
            return batches.pick_cases(user, challenge, subjects, reviews=entered["reviews"])
        case "assign":
            return batches.assign_cases(user, challenge, subjects)
        case "return":
            return batches.return_to_pool(user, challenge, subjects)
        case "tag" | "untag":
            return batches.tag_submissions(
                user, challenge, subjects, entered["name"], remove=action == "untag"
            )
        case _:  # the form for restoring has no reason
            return batches.withdraw_or_restore(user, challenge, subjects, entered.get("reason"))


def announce_batch(request: Request, batch: Batch) -> None:
    """Say on the next page what was done, with a button that undoes it."""
    messages.success(request, render_to_string("planning/bulk_done.html", {"batch": batch}, request))


def undo_batch_page(request: Request, slug: str, pk: int) -> HttpResponse:
    """Ask whether to undo a bulk action. A POST undoes it."""
    member = get_member_or_404(request, slug, Role.ORGANIZER)
    batch = get_object_or_404(member.challenge.batches, pk=pk)
    if request.method != "POST":
        return render_page(request, batch.challenge, "planning/bulk_undo.html", batch=batch)
    with errors_as_messages(request):
        batches.undo_batch(request.user, batch)
        messages.success(request, f"Undone: {batch}.")
    return redirect("dashboard", slug)

"""A person confirms or dismisses a lead, or takes that back."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from reviews import access
from reviews.cases import changes
from reviews.cases.refreshing import refresh_derived
from reviews.errors import ActionError
from reviews.leads import shown
from reviews.models import AuditEntry, Case, Lead, Membership, Submission, User

_ACTIONS = {"confirmed": "lead.confirmed", "dismissed": "lead.dismissed", "open": "lead.reopened"}


@transaction.atomic
def answer_lead(user: User, case: Case, lead_id: UUID, value: str) -> shown.ShownLead:
    """Record a person's answer to one of a case's leads, and return the lead as they now see it."""
    submission = case.revision.submission
    member = access.require_reviewer(user, submission)
    if value not in Lead.State.values:
        raise ActionError("Confirm the lead, dismiss it, or leave it open.", "value")
    submission.lock()
    as_it_was = _lead_as_shown(member, case, lead_id)
    if as_it_was.own_answer == value:
        return as_it_was

    lead = Lead.objects.get(pk=lead_id)
    lead.answers.create(author=user, value=value)
    _update_state(lead, submission)
    AuditEntry.write(user, submission.challenge, _ACTIONS[value], lead, case=case.pk, model=as_it_was.model)
    refresh_derived(changes.LeadsChanged(submission))
    return _lead_as_shown(member, case, lead_id)


def recount_answers(submissions: QuerySet[Submission]) -> None:
    """Add up again the answers to these submissions' leads, after a change in who has a conflict."""
    answered = Lead.objects.filter(answers__isnull=False).distinct()
    with_answers = submissions.filter(pk__in=answered.values("case__revision__submission"))
    for submission in with_answers.order_by("pk"):
        submission.lock()
        for lead in answered.filter(case__revision__submission=submission):
            _update_state(lead, submission)
        refresh_derived(changes.LeadsChanged(submission))


def _update_state(lead: Lead, submission: Submission) -> None:
    last_answers = dict(lead.answers.order_by("pk").values_list("author", "value"))
    counting = [
        value for author_id, value in last_answers.items() if shown.answer_counts(author_id, submission)
    ]
    lead.state = shown.state_after(counting)
    lead.save(update_fields=["state"])


def _lead_as_shown(member: Membership, case: Case, lead_id: UUID) -> shown.ShownLead:
    """Return a lead that the member may see. One that is hidden from them is like one that does not exist."""
    for lead in shown.leads_for(member, case):
        if lead.id == lead_id:
            return lead
    raise Http404

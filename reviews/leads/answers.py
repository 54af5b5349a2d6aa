"""A person confirms or dismisses a lead, or takes that back."""

from uuid import UUID

from django.db import transaction
from django.http import Http404

from reviews import access
from reviews.cases import changes
from reviews.cases.refreshing import refresh_derived
from reviews.errors import ActionError
from reviews.leads import shown
from reviews.models import AuditEntry, Case, Lead, Membership, User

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
    last_answers = dict(lead.answers.order_by("pk").values_list("author", "value"))
    lead.state = shown.state_after(last_answers.values())
    lead.save(update_fields=["state"])
    AuditEntry.write(user, submission.challenge, _ACTIONS[value], lead, case=case.pk, model=as_it_was.model)
    refresh_derived(changes.LeadsChanged(submission))
    return _lead_as_shown(member, case, lead_id)


def _lead_as_shown(member: Membership, case: Case, lead_id: UUID) -> shown.ShownLead:
    """Return a lead that the member may see. One that is hidden from them is like one that does not exist."""
    for lead in shown.leads_for(member, case):
        if lead.id == lead_id:
            return lead
    raise Http404

"""File a model's lead on a case. The API and the site's own runs of a model both come here."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from reviews import access
from reviews.assistant.checked_quotations import Quotation, check_quotations
from reviews.cases import changes
from reviews.cases.refreshing import refresh_derived
from reviews.errors import ActionError, OutdatedError
from reviews.leads import repeats, shown
from reviews.leads.shown import ShownLead
from reviews.models import AuditEntry, Case, Challenge, Lead, LeadFiling, User
from workspaces.text.masking import mask
from workspaces.text.strings import blank_control_characters, make_storable

MAX_LEAD_LENGTH = 400  # characters
MAX_MODEL_NAME_LENGTH = 200
MAX_LEADS_ON_CASE = 12
MAX_LEADS_BY_MODEL = 5  # on one case
MAX_FILINGS_BY_PERSON = 30  # on one case, with repeats and under whichever models' names


@dataclass
class FiledLead(ShownLead):
    """A lead as its filer now sees it."""

    was_merged: bool = False  # what they filed repeats one that they could see


def file_lead(user: User, case: Case, model: str, text: str, quotations: Sequence[Quotation]) -> FiledLead:
    """File a lead for someone who may review the case, or merge it with the one that it repeats.

    Neither the answer nor a refusal depends on a lead that is hidden from them.
    """
    submission = case.revision.submission
    member = access.require_reviewer(user, submission)
    filing = LeadFiling(
        author=user,
        case=case,
        model=_checked_words(model, "model", MAX_MODEL_NAME_LENGTH, "Name the model"),
        text=_checked_words(text, "text", MAX_LEAD_LENGTH, "Say in one sentence what may be wrong"),
        citations=check_quotations(case.revision, quotations),
    )
    with transaction.atomic():
        Challenge.objects.filter(pk=member.challenge_id, has_leads=False).update(has_leads=True)
        member.challenge.has_leads = True
        submission.lock()
        _refuse_unless_present(case)
        known_leads = shown.leads_for(member, case)
        repeated = _repeated_lead(filing, known_leads)
        if repeated and any(_has_same_filer_and_model(filing, earlier) for earlier in repeated.filings):
            return FiledLead(**vars(repeated), was_merged=True)
        _refuse_past_caps(filing, known_leads, is_repeat=repeated is not None)

        lead_id = repeated.id if repeated else _id_of_repeated_hidden_lead(filing, known_leads)
        filing.lead_id = lead_id or Lead.objects.create(case=case).pk
        filing.save()
        AuditEntry.write(user, member.challenge, "lead.filed", filing, case=case.pk, model=filing.model)
        refresh_derived(changes.LeadsChanged(submission))
        (lead,) = [lead for lead in shown.leads_for(member, case) if lead.id == filing.lead_id]
    return FiledLead(**vars(lead), was_merged=repeated is not None)


def _checked_words(text: str, field: str, max_length: int, request: str) -> str:
    """Return a caller's words on one line, with likely secrets masked. Refuse none, or too many."""
    line = " ".join(blank_control_characters(mask(make_storable(text))).split())
    if not line:
        raise ActionError(f"{request}.", field)
    if len(line) > max_length:
        raise ActionError(f"{request}, in at most {max_length} characters. This has {len(line):,}.", field)
    return line


def _refuse_unless_present(case: Case) -> None:
    """Refuse a lead that nobody would be shown. The caller holds the submission's lock."""
    on_same_claim = Case.objects.present_in([case.revision.submission_id]).filter(key=case.key)
    present_id = on_same_claim.values_list("pk", flat=True).first()
    if present_id is None:
        raise OutdatedError("This claim is no longer under review, so it takes no leads.")
    if present_id != case.pk:
        raise OutdatedError(f"The work was revised. Read case {present_id}, and file the lead there.")


def _repeated_lead(filing: LeadFiling, leads: Sequence[ShownLead]) -> ShownLead | None:
    """Return the lead that a filing repeats most nearly, if it repeats any."""
    by_id = {lead.id: lead for lead in leads}
    most_similar = _most_similar_filing(filing, [earlier for lead in leads for earlier in lead.filings])
    return by_id[most_similar.lead_id] if most_similar else None


def _id_of_repeated_hidden_lead(filing: LeadFiling, known_leads: Sequence[ShownLead]) -> UUID | None:
    hidden = filing.case.lead_filings.exclude(lead__in=[lead.id for lead in known_leads])
    most_similar = _most_similar_filing(filing, list(hidden))
    return most_similar.lead_id if most_similar else None


def _most_similar_filing(filing: LeadFiling, others: Sequence[LeadFiling]) -> LeadFiling | None:
    alike = [other for other in others if repeats.likeness(filing, other) >= repeats.MIN_LIKENESS]
    return max(alike, key=lambda other: repeats.likeness(filing, other), default=None)


def _has_same_filer_and_model(filing: LeadFiling, earlier: LeadFiling) -> bool:
    return (filing.author_id, filing.model) == (earlier.author_id, earlier.model)


def _refuse_past_caps(filing: LeadFiling, known_leads: Sequence[ShownLead], *, is_repeat: bool) -> None:
    """Refuse a filing for which the case has no room. A repeat adds no lead, so it needs less."""
    filers = [earlier.author_id for lead in known_leads for earlier in lead.filings]
    if filers.count(filing.author_id) >= MAX_FILINGS_BY_PERSON:
        raise _full(f"Your models have filed {MAX_FILINGS_BY_PERSON} leads and repeats on this case")
    if is_repeat:
        return
    if sum(filing.model.casefold() == lead.model.casefold() for lead in known_leads) >= MAX_LEADS_BY_MODEL:
        raise _full(f"{filing.model} has filed {MAX_LEADS_BY_MODEL} leads on this case")
    if len(known_leads) >= MAX_LEADS_ON_CASE:
        raise _full(f"This case has {MAX_LEADS_ON_CASE} leads")


def _full(fact: str) -> ActionError:
    return ActionError(f"{fact}, which is the limit. Go on to another case.")

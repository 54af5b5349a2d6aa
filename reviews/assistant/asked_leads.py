"""File the leads in an answer of the model that the site asked."""

from django.core.exceptions import PermissionDenied

from reviews.assistant import lead_filing
from reviews.assistant.asking import RunTally
from reviews.assistant.checked_quotations import MAX_QUOTATIONS, Quotation
from reviews.assistant.llm.answers import ProposedLead, ProposedLeads
from reviews.assistant.llm.model_tasks import MAX_LEADS
from reviews.assistant.llm.prompts import Prompt
from reviews.assistant.llm.quotations import QuotationError, find_quotation
from reviews.errors import ActionError
from reviews.models import Case, Exchange, User


def file_proposed_leads(
    user: User, case: Case, prompt: Prompt, tally: RunTally, exchange: Exchange, answer: ProposedLeads
) -> None:
    """File each lead of an answer as any caller's is filed, and count it. One that is refused is dropped."""
    for proposed in answer.leads[:MAX_LEADS]:
        try:
            quotations = _quotations_in_prompt(proposed, prompt)
            lead_filing.file_lead(user, case, exchange.model, proposed.text, quotations)
        except (QuotationError, ActionError, PermissionDenied):  # the last, if the work was just withdrawn
            tally.refused_leads += 1
        else:
            tally.leads += 1


def _quotations_in_prompt(proposed: ProposedLead, prompt: Prompt) -> list[Quotation]:
    """Give each of a lead's quotations its place, or raise QuotationError if the model was not shown one."""
    quotations = []
    for quotation in proposed.quotations[:MAX_QUOTATIONS]:
        found = find_quotation(
            quotation.text, prompt.dossier.excerpts, source_number=quotation.source, question=prompt.question
        )
        quotations.append(Quotation(at=found.at, quote=found.text))
    return quotations

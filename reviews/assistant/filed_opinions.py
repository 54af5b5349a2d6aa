"""Keep the opinion that a member's agent sends. It is shown like any model's, and counts for nothing."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from reviews import access
from reviews.assistant.checked_quotations import Quotation, check_quotations
from reviews.assistant.lead_filing import MAX_MODEL_NAME_LENGTH
from reviews.errors import ActionError
from reviews.models import Assessment, AuditEntry, Case, Opinion, User
from workspaces.text.masking import mask
from workspaces.text.strings import clean_typed_text, one_line

# In place of a prompt's version, so that these are measured apart from the same model's other opinions.
FILED_PROMPT_VERSION = "agent"
MAX_REASONS_LENGTH = 5000
MAX_FILED_PER_CASE = 20  # by one person


def file_opinion(
    user: User, case: Case, *, model: str, value: str, reasons: str, quotations: Sequence[Quotation]
) -> Opinion:
    """Save a model's opinion on a case, unless it is the last that this person filed for that model.

    Every quotation must be true. The case's state, holds and listing do not change.
    """
    revision = case.revision
    submission = revision.submission
    access.require_reviewer(user, submission)
    model = one_line(model, MAX_MODEL_NAME_LENGTH)
    reasons = mask(clean_typed_text(reasons))
    if not model:
        raise ActionError("Name the model whose opinion this is.", "model")
    if not reasons:
        raise ActionError("Give the model's reasons.", "reasons")
    said = {"value": value, "reasons": reasons, "citations": check_quotations(revision, quotations)}

    with transaction.atomic():
        submission.lock()
        if not Case.objects.present().filter(pk=case.pk).exists():
            raise ActionError(
                "This case is retired, set aside or of an earlier revision. List the cases again."
            )
        assessment = _own_assessment(user, case, model)
        last_opinion = assessment.opinions.filter(claim_text=case.text).order_by("pk").last()
        if last_opinion and all(getattr(last_opinion, name) == said[name] for name in said):
            return last_opinion
        _refuse_if_too_many(user, case)
        opinion = assessment.opinions.create(position=case.position, claim_text=case.text, **said)
        AuditEntry.write(user, submission.challenge, "opinion.filed", case, model=model)
    return opinion


def cases_with_opinion_by(user_id: int, cases: Sequence[Case]) -> set[Case]:
    """Return those of the cases on which a person has filed an opinion, so that their agent can go on."""
    revision_ids = {case.revision_id for case in cases}
    own = Assessment.objects.filter(revision__in=revision_ids, author=user_id, is_filed=True)
    filed = set(Opinion.objects.filter(assessment__in=own).values_list("assessment__revision", "claim_text"))
    return {case for case in cases if (case.revision_id, case.text) in filed}


def _own_assessment(user: User, case: Case, model: str) -> Assessment:
    """Return the assessment that holds what this person files for this model, making it if need be."""
    submission = case.revision.submission
    assessment, _ = Assessment.objects.get_or_create(
        revision=case.revision,
        model=model,
        author=user,
        is_filed=True,
        defaults={
            "challenge_id": submission.challenge_id,
            "submission": submission,
            "prompt_version": FILED_PROMPT_VERSION,
            "judged_at": timezone.now(),
        },
    )
    return assessment


def _refuse_if_too_many(user: User, case: Case) -> None:
    own = Assessment.objects.filter(revision=case.revision, author=user, is_filed=True)
    if Opinion.objects.filter(assessment__in=own, claim_text=case.text).count() >= MAX_FILED_PER_CASE:
        raise ActionError(f"You have filed {MAX_FILED_PER_CASE} opinions on this case, which is the limit.")

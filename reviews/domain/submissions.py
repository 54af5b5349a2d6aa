"""Say which paper a submission is about."""

from django.core.exceptions import PermissionDenied
from django.db import transaction

from reviews.domain import access, cases, papers
from reviews.domain.errors import ActionError
from reviews.models import AuditEntry, Submission, User
from workspaces import paper_ids


@transaction.atomic
def set_paper(user: User, submission: Submission, paper_id: str) -> None:
    """Anyone who can see the submission may answer the question; only an organizer corrects the answer."""
    challenge = submission.challenge
    membership = access.require(user, challenge)
    access.lock(challenge)
    submission.lock()
    visible = access.submissions_for(user).filter(pk=submission.pk).exists()
    if not visible or (submission.paper and not membership.organizes):
        raise PermissionDenied("Only an organizer can move a submission to another paper.")
    if not (paper_id := paper_ids.normalise(paper_id)):
        raise ActionError("Give the paper's arXiv or OpenReview id.", "paper")
    revision, earlier = submission.latest, submission.paper
    title = revision.workspace.evidence.paper_title
    submission.paper = papers.find_or_create(challenge, [paper_id], title, learned=True)
    submission.save(update_fields=["paper"])
    AuditEntry.write(user, challenge, "submission.paper", submission, paper=paper_id)
    cases.refresh(revision)
    if earlier:
        papers.discard_if_unused(earlier)

"""Say which paper a submission is about, or correct that."""

from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.db import transaction

from reviews import access
from reviews.cases import changes, refresh_jobs
from reviews.cases.refreshing import refresh_derived
from reviews.errors import ActionError
from reviews.models import AuditEntry, Membership, Paper, Submission, User
from reviews.outdated import refuse_if_outdated
from reviews.papers import papers
from workspaces.text import paper_ids


@dataclass(frozen=True)
class PaperChoice:
    """What one member may do about a submission's paper."""

    may_set: bool
    nearest_id: str = ""  # of a listed paper, if the submission's own looks like a mistyping of it
    lacks_claims: bool = False  # its paper is not listed, while others have official claims


def may_set_paper(member: Membership, submission: Submission) -> bool:
    """Say whether a member may file a submission under another paper.

    Anyone who can see it may name a missing paper, and its submitter may correct one that no organizer has
    listed. Only an organizer takes it from a listed one.
    """
    if not access.member_may_see(member, submission):
        return False
    if member.organizes or submission.paper is None:
        return True
    return submission.participant.user_id == member.user_id and not papers.is_listed(submission.paper)


def paper_choice(member: Membership, submission: Submission) -> PaperChoice:
    """Return what a submission's overview offers a member."""
    may_set = may_set_paper(member, submission)
    paper = submission.paper
    if not may_set or paper is None or papers.is_listed(paper):
        return PaperChoice(may_set)
    if nearest_id := papers.nearest_listed_id(submission.challenge, paper.public_id):
        return PaperChoice(may_set, nearest_id)
    with_claims = submission.challenge.papers.filter(claim_lists__isnull=False)
    return PaperChoice(may_set, lacks_claims=with_claims.exists())


@transaction.atomic
def set_paper(user: User, submission: Submission, paper_id: str, seen: int | None = None) -> None:
    """File a submission under a paper, and rebuild its cases.

    `seen` is the id of the paper under which the person saw it, or 0 for none.
    """
    challenge = submission.challenge
    member = access.require_member(user, challenge)
    access.lock_challenge(challenge)
    submission.lock()
    refuse_if_outdated(seen, submission.paper_id or 0, "Its paper was set since you opened the page.")
    if not may_set_paper(member, submission):
        raise PermissionDenied("Only an organizer can move a submission to another paper.")
    paper_id = paper_ids.normalise_paper_id(paper_id)
    if not paper_id:
        raise ActionError("Give the paper's arXiv id, OpenReview id or DOI.", "paper")
    paper = papers.find_paper(challenge, [paper_id])
    if paper is None or paper.title_is_learned:  # it may have lost its title when this submission left
        title = submission.latest.workspace.evidence.paper_title
        paper = papers.find_or_create_paper(challenge, [paper_id], title, learned=True)
    move_to_paper(user, submission, paper)
    refresh_jobs.refresh_submissions(user, challenge, Submission.objects.filter(pk=submission.pk))


def move_to_paper(user: User, submission: Submission, paper: Paper) -> None:
    """Move a submission, and take from its earlier paper what it gave that.

    The caller has checked permission, holds the challenge's and the submission's locks, and has the latest
    revision checked again.
    """
    earlier_paper = submission.paper
    revision = submission.latest
    submission.paper = paper
    submission.save(update_fields=["paper"])
    AuditEntry.write(user, submission.challenge, "submission.paper", submission, paper=paper.public_id)
    refresh_derived(changes.ClaimsOrFilesChanged(revision))  # so that nothing refers to the earlier paper
    if earlier_paper and earlier_paper != paper:
        papers.forget_departed_submission(earlier_paper, revision.workspace.evidence.paper_title)

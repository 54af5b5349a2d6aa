"""One person is one participant: what they uploaded before a tie joins the participant that they are tied to.

The submissions stay whole, with their verdicts, results and reports. Untying takes them back.
"""

from django.db.models import F, Q, QuerySet

from reviews import access
from reviews.cases import changes, refresh_jobs
from reviews.cases.refreshing import refresh_derived
from reviews.leads.answers import recount_answers
from reviews.models import Case, Challenge, Participant, Submission, User, Verdict
from reviews.people import conflicts


def join_uploads(author: User, participant: Participant, user: User) -> None:
    """Move what a person uploaded under their account to the participant that they are tied to.

    The caller holds the challenge's lock.
    """
    challenge = participant.challenge
    own = challenge.participants.filter(key=Participant.key_of_account(user)).first()
    moved_ids = access.lock_submissions(own.submissions.all()) if own else []
    if moved_ids:
        moved = Submission.objects.filter(pk__in=moved_ids)
        moved.update(participant=participant, participant_before_tie=own)
        _choose_who_gives_way(participant, moved)
        _refresh_after_move(author, challenge, moved)
    earlier_names = [str(user), own.name] if own else [str(user)]
    conflicts.extend_conflicts(author, earlier_names, participant)


def take_back_uploads(author: User, participant: Participant, user: User) -> None:
    """Undo `join_uploads`, but for the conflicts. The caller holds the challenge's lock."""
    moved_ids = access.lock_submissions(participant.submissions.filter(participant_before_tie__user=user))
    if not moved_ids:
        return
    participant.submissions.update(gives_way=False)
    moved = Submission.objects.filter(pk__in=moved_ids)
    moved.update(participant=F("participant_before_tie"), participant_before_tie=None)
    _refresh_after_move(author, participant.challenge, moved)


def submissions_giving_way(challenge: Challenge, user: User) -> list[Submission]:
    """Return a person's submissions that do not count, because a tie brought them a second on the paper."""
    theirs = challenge.submissions.filter(participant__user=user, withdrawn_at=None)
    counted_papers = theirs.filter(gives_way=False).values("paper")
    return list(theirs.filter(gives_way=True, paper__in=counted_papers).select_related("paper"))


def _choose_who_gives_way(participant: Participant, moved: QuerySet[Submission]) -> None:
    """On each paper that both sides have entered, count the uploaded one only if it alone has verdicts."""
    entered = participant.submissions.filter(withdrawn_at=None, paper__isnull=False)
    uploaded = entered.filter(pk__in=moved)
    imported = entered.exclude(pk__in=moved)
    has_verdicts = Q(pk__in=Verdict.objects.values("case__revision__submission"))
    shared_paper_ids = set(
        uploaded.filter(paper__in=imported.values("paper")).values_list("paper", flat=True)
    )
    for paper_id in shared_paper_ids:
        is_upload_reviewed = uploaded.filter(has_verdicts, paper=paper_id).exists()
        is_import_reviewed = imported.filter(has_verdicts, paper=paper_id).exists()
        passed_over = imported if is_upload_reviewed and not is_import_reviewed else uploaded
        passed_over.filter(paper=paper_id).update(gives_way=True)


def _refresh_after_move(author: User, challenge: Challenge, moved: QuerySet[Submission]) -> None:
    """Rebuild what depends on whose submissions these are: lists, conflicts and findings of copying."""
    refresh_derived(changes.ListedFactsChanged(challenge, moved))
    refresh_derived(changes.DecisionRulesChanged(Case.objects.filter(revision__submission__in=moved)))
    recount_answers(moved)
    refresh_jobs.refresh_submissions(author, challenge, moved.filter(purged_at=None))

"""Bulk actions on the rows of a triage table, and the way back from each.

Each action makes a `Batch`. What it creates points at the batch; what it changes or deletes is noted in the
batch's `undo`, in one of the stored forms below.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TypedDict

from django.db import transaction
from django.utils import timezone

from reviews import access
from reviews.cases import changes, holds
from reviews.cases.refreshing import refresh_derived
from reviews.errors import ActionError
from reviews.models import (
    Assignment,
    AuditEntry,
    Batch,
    Case,
    Challenge,
    Membership,
    Pick,
    Role,
    SubmissionTag,
    User,
)
from reviews.planning import assigning
from reviews.submissions import withdrawals
from workspaces.text.strings import format_count, one_line

MAX_TAG_LENGTH = 60
MAX_REVIEWS_OF_A_PICK = 5
_IDS_PER_QUERY = 5000


class _PickUndo(TypedDict, total=False):
    """For "pick". A "plan" raises no picks, and notes nothing; nor does "assign"."""

    raised: list[tuple[int, int]]  # a pick's id, and the reviews that it asked for before


class _ReturnUndo(TypedDict):
    """For "return". A case is named by its submission and key, as it may have a new revision by then."""

    held: list[tuple[int, str, int]]  # the submission's id, the case's key and the holder's id


class _TagUndo(TypedDict):
    """For "tag" and "untag"."""

    submissions: list[int]
    name: str


class _WithdrawalUndo(TypedDict):
    """For "withdraw" and "restore"."""

    submissions: list[int]


def record_batch(
    user: User,
    challenge: Challenge,
    action: str,
    summary: str,
    undo_notes: Mapping[str, object] | None = None,
) -> Batch:
    """Create the batch for a bulk action, and log it."""
    batch = challenge.batches.create(
        author=user, action=action, summary=one_line(summary), undo=undo_notes or {}
    )
    AuditEntry.write(user, challenge, f"batch.{action}", batch, summary=batch.summary)
    return batch


def require_organizer_and_lock(user: User, challenge: Challenge) -> Membership:
    """Begin a bulk action: refuse anyone but an organizer, and take the challenge's lock."""
    member = access.require_member(user, challenge, Role.ORGANIZER)
    access.lock_challenge(challenge)
    return member


# The actions.


@transaction.atomic
def pick_cases(user: User, challenge: Challenge, case_ids: Collection[int], *, reviews: int) -> Batch:
    """Put cases in the plan, or ask for more reviews of those in it. A released decision is left alone."""
    member = require_organizer_and_lock(user, challenge)
    wanted_ids = set(case_ids)
    unreleased = access.reviewable_cases(member).exclude(decision__released=True)
    changed_ids = []
    newly_picked_ids = []
    raised = []
    for case_id, pick_id, reviews_before in unreleased.values_list("pk", "pick", "pick__reviews"):
        if case_id not in wanted_ids or (reviews_before or 0) >= reviews:
            continue
        changed_ids.append(case_id)
        if pick_id:
            raised.append((pick_id, reviews_before))
        else:
            newly_picked_ids.append(case_id)
    _refuse_if_empty(changed_ids)

    summary = f"Picked {format_count(len(changed_ids), 'case')} for {format_count(reviews, 'review')} each"
    batch = record_batch(user, challenge, "pick", summary, _PickUndo(raised=raised))
    new_picks = [
        Pick(case_id=pk, batch=batch, why=Pick.Why.CHOSEN, reviews=reviews) for pk in newly_picked_ids
    ]
    Pick.objects.bulk_create(new_picks, batch_size=500)
    _set_reviews_of_picks((pick_id, reviews) for pick_id, _ in raised)
    _decide_again(changed_ids)
    return batch


@transaction.atomic
def assign_cases(user: User, challenge: Challenge, pairs: Iterable[Sequence[int]]) -> Batch:
    """Assign cases to people, as far as is still possible. `pairs` are those of a previewed proposal."""
    member = require_organizer_and_lock(user, challenge)
    access.lock_submissions(challenge.submissions.all())
    possible = assigning.pairs_still_possible(member, pairs)
    _refuse_if_empty(possible)
    batch = record_batch(user, challenge, "assign", f"Assigned {format_count(len(possible), 'review')}")
    assigning.create_assignments(batch, possible)
    return batch


@transaction.atomic
def return_to_pool(user: User, challenge: Challenge, assignment_ids: Collection[int]) -> Batch:
    """End these holds, so that anyone may take their cases."""
    member = require_organizer_and_lock(user, challenge)
    wanted_ids = set(assignment_ids)
    current = holds.current_holds().filter(case__in=access.reviewable_cases(member))
    rows = current.values_list("pk", "case__revision__submission", "case__key", "user")
    held = {pk: (submission_id, key, user_id) for pk, submission_id, key, user_id in rows if pk in wanted_ids}
    _refuse_if_empty(held)
    summary = f"Unassigned {format_count(len(held), 'review')}"
    batch = record_batch(user, challenge, "return", summary, _ReturnUndo(held=list(held.values())))
    for chunk in _in_chunks(held):
        Assignment.objects.filter(pk__in=chunk).delete()
    return batch


@transaction.atomic
def tag_submissions(
    user: User, challenge: Challenge, submission_ids: Collection[int], name: str, *, remove: bool = False
) -> Batch:
    """Give these submissions a tag or, with `remove`, take it from them."""
    require_organizer_and_lock(user, challenge)
    name = one_line(name.casefold(), MAX_TAG_LENGTH)
    if not name:
        raise ActionError("Name the tag.", "name")
    tagged_ids = set(challenge.submissions.filter(tags__name=name).values_list("pk", flat=True))
    if remove:
        changeable_ids = tagged_ids
    else:
        changeable_ids = set(challenge.submissions.values_list("pk", flat=True)) - tagged_ids
    changed_ids = set(submission_ids) & changeable_ids
    _refuse_if_empty(changed_ids)
    _set_tag(changed_ids, name, remove=remove)

    submissions = format_count(len(changed_ids), "submission")
    notes = _TagUndo(submissions=sorted(changed_ids), name=name)
    if remove:
        return record_batch(user, challenge, "untag", f"Took the tag “{name}” from {submissions}", notes)
    return record_batch(user, challenge, "tag", f"Tagged {submissions} “{name}”", notes)


@transaction.atomic
def withdraw_or_restore(
    user: User, challenge: Challenge, submission_ids: Collection[int], reason: str | None
) -> Batch:
    """Withdraw these submissions for a reason or, if `reason` is None, restore them."""
    require_organizer_and_lock(user, challenge)
    changed_ids = _set_withdrawn(user, challenge, submission_ids, reason)
    _refuse_if_empty(changed_ids)
    action, verb = ("restore", "Restored") if reason is None else ("withdraw", "Withdrew")
    summary = f"{verb} {format_count(len(changed_ids), 'submission')}"
    return record_batch(user, challenge, action, summary, _WithdrawalUndo(submissions=changed_ids))


# The way back.


@transaction.atomic
def undo_batch(user: User, batch: Batch) -> None:
    """Take back a bulk action or a plan. Verdicts that were given meanwhile stay."""
    challenge = batch.challenge
    member = require_organizer_and_lock(user, challenge)
    conflicted = access.own_or_conflicted_submissions(challenge, user)
    if batch.author != user and batch.picks.filter(case__revision__submission__in=conflicted).exists():
        raise ActionError("It covers work with which you have a conflict, so another organizer must undo it.")
    was_in_force = Batch.objects.filter(pk=batch.pk, undone_at=None).update(undone_at=timezone.now())
    if not was_in_force:
        raise ActionError("That has been undone already.")

    batch.assignments.exclude(state=Assignment.State.PASSED).delete()  # which is all that "assign" needs
    match batch.action:
        case "plan" | "pick":
            _undo_picks(batch, batch.undo)
        case "return":
            _undo_return(member, batch, batch.undo)
        case "tag" | "untag":
            _set_tag(batch.undo["submissions"], batch.undo["name"], remove=batch.action == "tag")
        case "withdraw":
            _set_withdrawn(user, challenge, batch.undo["submissions"], reason=None)
        case "restore":
            _set_withdrawn(user, challenge, batch.undo["submissions"], reason="Its restoring was undone.")
    AuditEntry.write(user, challenge, "batch.undone", batch, summary=batch.summary)


def _undo_picks(batch: Batch, notes: _PickUndo) -> None:
    """Delete the batch's picks, and lower those that it raised."""
    raised = notes.get("raised", [])
    _set_reviews_of_picks(raised)
    case_ids = list(batch.picks.values_list("case", flat=True))
    for chunk in _in_chunks(pick_id for pick_id, _ in raised):
        case_ids += Pick.objects.filter(pk__in=chunk).values_list("case", flat=True)
    batch.picks.all().delete()
    _decide_again(case_ids)


def _undo_return(organizer: Membership, batch: Batch, notes: _ReturnUndo) -> None:
    """Assign the returned cases to their former holders, as far as is still possible."""
    access.lock_submissions(batch.challenge.submissions.all())
    present = access.reviewable_cases(organizer).values_list("revision__submission", "key", "pk")
    case_ids = {(submission_id, key): case_id for submission_id, key, case_id in present}
    pairs = [
        assigning.Pairing(case_ids[submission_id, key], holder_id)
        for submission_id, key, holder_id in notes["held"]
        if (submission_id, key) in case_ids
    ]
    assigning.create_assignments(batch, assigning.pairs_still_possible(organizer, pairs))


# What both directions share.


def _set_reviews_of_picks(reviews_of_picks: Iterable[tuple[int, int]]) -> None:
    picks = [Pick(pk=pick_id, reviews=reviews) for pick_id, reviews in reviews_of_picks]
    Pick.objects.bulk_update(picks, ["reviews"], batch_size=500)


def _decide_again(case_ids: Iterable[int]) -> None:
    for chunk in _in_chunks(case_ids):
        refresh_derived(changes.DecisionRulesChanged(Case.objects.filter(pk__in=chunk)))


def _set_tag(submission_ids: Collection[int], name: str, *, remove: bool) -> None:
    for chunk in _in_chunks(submission_ids):
        if remove:
            SubmissionTag.objects.filter(submission__in=chunk, name=name).delete()
        else:
            tags = [SubmissionTag(submission_id=pk, name=name) for pk in chunk]
            SubmissionTag.objects.bulk_create(tags, ignore_conflicts=True)


def _set_withdrawn(user: User, challenge: Challenge, ids: Collection[int], reason: str | None) -> list[int]:
    """Withdraw submissions or, if `reason` is None, restore them. Return the ids of those that change."""
    wanted_ids = set(ids)
    changeable = challenge.submissions.filter(withdrawn_at__isnull=reason is not None).order_by("pk")
    changed = [submission for submission in changeable if submission.pk in wanted_ids]
    for submission in changed:
        if reason is None:
            withdrawals.restore_submission(user, submission)
        else:
            withdrawals.withdraw_submission(user, submission, reason)
    return [submission.pk for submission in changed]


def _refuse_if_empty(changed: Collection[object]) -> None:
    if not changed:
        raise ActionError("Nothing was changed: that is so already.")


def _in_chunks(ids: Iterable[int]) -> Iterator[list[int]]:
    """Yield the ids in lists that are short enough for SQLite, which limits a query's parameters."""
    remaining = iter(ids)
    while chunk := list(islice(remaining, _IDS_PER_QUERY)):
        yield chunk

"""Release what an organizer has previewed, all at once, after submitters could answer a Falsified."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from reviews import access, blind
from reviews.cases import changes
from reviews.cases.refreshing import refresh_derived
from reviews.errors import ActionError
from reviews.models import (
    AuditEntry,
    Case,
    Challenge,
    Decision,
    Membership,
    Message,
    Release,
    ReleasedSheet,
    Result,
    Role,
    User,
    Verdict,
)
from reviews.outdated import refuse_if_outdated
from reviews.results import pending, previews
from reviews.results.pending import PendingDecision, ReplyState
from reviews.results.previews import ReleasePreview
from reviews.reviewing import notices
from workspaces.text.strings import make_storable

MAX_NOTE_LENGTH = 2000
_BATCH_SIZE = 500
_PREVIEW_CHANGED = "Nothing was released, because the preview has changed since you opened it. Read it again."


def released_results_for(member: Membership) -> QuerySet[Result]:
    """Return what has been released and is still in force. Every member may read it."""
    return Result.objects.filter(
        release__challenge=member.challenge_id, ended_by=None, case__revision__submission__withdrawn_at=None
    )


def _lock_all_submissions(user: User, challenge: Challenge) -> Membership:
    """Require an organizer, and keep every decision of the challenge as it is until the transaction ends."""
    access.lock_challenge(challenge)
    member = access.require_member(user, challenge, Role.ORGANIZER)
    list(challenge.submissions.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    return member


@transaction.atomic
def give_notices(user: User, challenge: Challenge) -> None:
    """Tell submitters of each pending Falsified that they have not been told of.

    That includes work with which the organizer has a conflict, so they are not told how many there were.
    """
    _lock_all_submissions(user, challenge)
    present = Case.objects.present_in(challenge.submissions.filter(withdrawn_at=None))
    falsified = present.filter(decision__value=Verdict.Value.FALSIFIED)
    for decision in pending.pending_decisions(falsified, challenge, timezone.now()):
        if decision.reply == ReplyState.UNTOLD:
            notices.give_notice(user, decision.case, decision.verdicts)


@transaction.atomic
def release_decisions(
    user: User, challenge: Challenge, *, previewed: str, note: str = "", end: Collection[int] = ()
) -> Release:
    """Release the preview that had the fingerprint `previewed`, or refuse if anything in it has changed.

    `end` has the ids of those of its outdated results that the organizer chose to end.
    """
    member = _lock_all_submissions(user, challenge)
    preview = previews.preview_release(member, previews.moment_of_fingerprint(previewed))
    refuse_if_outdated(previewed, preview.fingerprint, _PREVIEW_CHANGED)
    if end:
        still_outdated = {result.pk for result in preview.outdated if result.pk in end}
        refuse_if_outdated(set(end), still_outdated, _PREVIEW_CHANGED)
        preview = previews.preview_release(member, preview.as_of, end=end)
    if preview.is_empty:
        raise ActionError("No decision is ready to be released, and nothing else has changed.")

    new_release = challenge.releases.create(
        author=user,
        number=preview.number,
        note=make_storable(note).strip(),
        points=preview.challenge.points,
        was_blind=blind.hides_hints(preview.challenge),
    )
    _store_results(new_release, preview)
    _store_sheets(new_release, preview)
    AuditEntry.write(
        user,
        challenge,
        "decisions.released",
        new_release,
        released=len(preview.ready),
        ended=len(preview.ending),
    )
    return new_release


def _store_results(new_release: Release, preview: ReleasePreview) -> None:
    """End the preview's ending results and add its new ones, then update all that is derived from them."""
    ending = [Result(pk=result.pk, ended_by=new_release) for result in preview.ending]
    Result.objects.bulk_update(ending, ["ended_by"], batch_size=_BATCH_SIZE)
    _create_results(new_release, preview.ready)
    _update_released_flags(new_release)
    changed = Result.objects.filter(Q(release=new_release) | Q(ended_by=new_release))
    submissions = preview.challenge.submissions.filter(pk__in=changed.values("case__revision__submission"))
    refresh_derived(changes.ListedFactsChanged(preview.challenge, submissions))


def _create_results(new_release: Release, ready: list[PendingDecision]) -> None:
    """Store a result for each decision, with the verdicts that hold it."""
    cases = [decision.case for decision in ready]
    unsaved = [
        Result(release=new_release, case=case, value=case.decision.value, claim_text=case.text)
        for case in cases
    ]
    results = Result.objects.bulk_create(unsaved, batch_size=_BATCH_SIZE)
    links = [
        Result.verdicts.through(result=result, verdict=verdict)
        for result, decision in zip(results, ready, strict=True)
        for verdict in decision.verdicts
    ]
    Result.verdicts.through.objects.bulk_create(links, batch_size=_BATCH_SIZE)


def _update_released_flags(new_release: Release) -> None:
    """Unmark the decisions, in any revision, whose result this release ends. Then mark those it releases."""
    ended_on_same_claim = new_release.ended.filter(
        case__key=OuterRef("case__key"), case__revision__submission=OuterRef("case__revision__submission")
    )
    Decision.objects.filter(Exists(ended_on_same_claim), released=True).update(released=False)
    Decision.objects.filter(case__results__release=new_release).update(released=True)


def _store_sheets(new_release: Release, preview: ReleasePreview) -> None:
    """Store the sheets that change, and note which answers they take in."""
    sheets = [change.after for change in preview.changes]
    columns = [column.name for column in ReleasedSheet._meta.concrete_fields if not column.primary_key]
    ReleasedSheet.objects.bulk_create(
        sheets, update_conflicts=True, unique_fields=["pk"], update_fields=columns, batch_size=_BATCH_SIZE
    )
    # Another submission may count in place of a withdrawn one, so if that is restored it waits for a release.
    withdrawn = preview.challenge.submissions.filter(withdrawn_at__isnull=False)
    ReleasedSheet.objects.filter(submission__in=withdrawn).update(is_shown=False, counts=False)

    answer_ids = []
    for sheet in sheets:
        for result in sheet.results_by_key.values():
            answer_ids += [answer.message for answer in result.answers]
    Message.objects.filter(pk__in=answer_ids, release=None).update(release=new_release)

"""What the next release would be. The organizer reads this, and the release stores nothing else."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from operator import attrgetter
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from reviews import access, blind
from reviews.cases.claim_keys import claim_key
from reviews.models import (
    Case,
    Challenge,
    Membership,
    Message,
    Release,
    ReleasedSheet,
    Result,
    Role,
    Submission,
)
from reviews.outdated import fingerprint_of
from reviews.results import hiding, pending, published, sheet_drafts
from reviews.results.pending import PendingDecision
from reviews.scoring.released_words import SheetLine

# The figures of a sheet that a preview adds up, with their labels.
TOTALS = {
    "released": "Verdicts on official claims",
    "released_points": "People's points",
    "judge_points": "The model's points",
    "claims": "Official claims in all",
}
_MOMENT_FORMAT = "%Y%m%dT%H%M%S%f"

_heading_of = attrgetter("participant_name", "title", "paper_public_id", "paper_title")


@dataclass(frozen=True)
class SheetChange:
    """One submission's sheet as it is released now, if it is, and as it would be."""

    before: ReleasedSheet | None
    after: ReleasedSheet

    @property
    def has_words(self) -> bool:
        """Whether anyone would read a difference, other than in the totals."""
        return self.after.has_words or bool(self.before and self.before.has_words)

    @property
    def changes_peoples_words(self) -> bool:
        """Whether a result or an answer is new, different or gone."""
        return self.after.results_by_key != (self.before.results_by_key if self.before else {})

    @property
    def changes_heading(self) -> bool:
        """Whether the participant's name, the title or the paper is another than was released."""
        return self.before is not None and _heading_of(self.before) != _heading_of(self.after)

    @property
    def new_lines(self) -> list[SheetLine]:
        """The lines that would be new or different."""
        earlier = {line.key: line for line in self.before.lines} if self.before else {}
        return [line for line in self.after.lines if line != earlier.get(line.key)]

    @property
    def ended_lines(self) -> list[SheetLine]:
        """The released lines whose result would end with no other in its place."""
        staying = self.after.results_by_key
        earlier = self.before.lines if self.before else []
        return [line for line in earlier if line.result and line.key not in staying]


@dataclass(frozen=True)
class ReleasePreview:
    """The release that one organizer would make at one moment."""

    challenge: Challenge
    as_of: datetime
    last_release: Release | None
    pending: list[PendingDecision]  # ready or not
    ending: list[Result]  # replaced, on a retired claim, or chosen
    outdated: list[Result]  # with no decision ready to replace them; each has `is_retired`
    sheets: list[ReleasedSheet]  # all of them, unsaved
    changes: list[SheetChange]

    @property
    def number(self) -> int:
        return _number_after(self.last_release)

    @property
    def ready(self) -> list[PendingDecision]:
        return [decision for decision in self.pending if decision.is_ready]

    @property
    def changes_to_read(self) -> list[SheetChange]:
        """The changes that anyone would read, with those to people's words first."""
        with_words = [change for change in self.changes if change.has_words]
        return sorted(with_words, key=lambda change: not change.changes_peoples_words)

    @property
    def changes_rules(self) -> bool:
        """Whether the points, or which opinions are shown, differ from the last release's."""
        last = self.last_release
        rules = self.challenge.points, blind.hides_hints(self.challenge)
        return last is not None and (last.points, last.was_blind) != rules

    @property
    def is_empty(self) -> bool:
        """Whether it would change nothing that anyone reads. Totals alone make no first release."""
        if self.last_release:
            return not (self.changes or self.changes_rules)
        return not any(change.has_words for change in self.changes)

    @cached_property
    def digest(self) -> str:
        """A short digest of all that the release would store."""
        decisions = [[verdict.pk for verdict in decision.verdicts] for decision in self.ready]
        rules = self.challenge.points, blind.hides_hints(self.challenge)
        ending_ids = [result.pk for result in self.ending]
        sheets = [change.after.stored_values for change in self.changes]
        return fingerprint_of([self.number, rules, decisions, ending_ids, sheets])

    @property
    def fingerprint(self) -> str:
        """Its moment and its digest, from which `release_decisions` draws it up again and checks it."""
        return f"{self.as_of.astimezone(UTC):{_MOMENT_FORMAT}}-{self.digest}"


def totals_before_and_after(preview: ReleasePreview) -> dict[str, tuple[int, int]]:
    """Return each of the `TOTALS` as it is released now, and as it would be."""
    board = published.PublicLeaderboard(preview.challenge)
    before = board.total
    before.claims = board.claims
    counted = [sheet for sheet in preview.sheets if sheet.counts]
    return {
        figure: (getattr(before, figure), sum(getattr(sheet, figure) for sheet in counted))
        for figure in TOTALS
    }


def moment_of_fingerprint(fingerprint: str) -> datetime | None:
    """Return the moment of the preview that had this fingerprint, or None if none can have had it."""
    spelled, _, _ = fingerprint.partition("-")
    try:
        moment = datetime.strptime(spelled, _MOMENT_FORMAT).replace(tzinfo=UTC)
    except ValueError:
        return None
    return moment if moment <= timezone.now() else None


def preview_release(
    member: Membership,
    as_of: datetime | None = None,
    *,
    end: Collection[int] = (),
    only: QuerySet[Submission] | None = None,
) -> ReleasePreview:
    """Draw up the release that an organizer would make, leaving out what people did after `as_of`.

    Decisions and answers on work that is too close to them stay behind, as they may not read those.
    An outdated result with no successor stays in force unless its id is in `end` or its claim is retired.
    Otherwise a trivial revision would wipe out a Falsified. A preview of `only` some submissions is for
    reading their words, and cannot be released.
    """
    access.require_role(member, Role.ORGANIZER)
    as_of = as_of or timezone.now()
    challenge = Challenge.objects.get(pk=member.challenge_id)
    last_release = challenge.releases.first()
    submissions = challenge.submissions.filter(withdrawn_at=None, created_at__lte=as_of)
    if only is not None:
        submissions = submissions.filter(pk__in=only)
    barred = access.own_or_conflicted_submissions(challenge, member.user).values_list("pk", flat=True)
    barred_ids = list(barred)
    readable = submissions.exclude(pk__in=barred_ids)

    decisions = pending.pending_decisions(Case.objects.present_in(readable), challenge, as_of)
    ready = [decision for decision in decisions if decision.is_ready]
    replaced, outdated = _split_outdated_results(readable, ready)
    ending = replaced + [result for result in outdated if result.is_retired or result.pk in end]
    contents = sheet_drafts.SheetContents(
        release_number=_number_after(last_release),
        decisions=ready,
        ending_ids={result.pk for result in ending},
        answers=_answers_to_notices(submissions, barred_ids, as_of),
    )
    sheets = sheet_drafts.draft_sheets(challenge, submissions, contents)
    hiding.mark_hidden_texts(challenge, sheets)
    changes = _changes_to_released_sheets(submissions, sheets)
    return ReleasePreview(challenge, as_of, last_release, decisions, ending, outdated, sheets, changes)


def _number_after(last_release: Release | None) -> int:
    return last_release.number + 1 if last_release else 1


def _split_outdated_results(
    submissions: QuerySet[Submission], ready: list[PendingDecision]
) -> tuple[list[Any], list[Any]]:
    """Return the outdated results that a ready decision would replace, and the others."""
    decided_claims = {claim_key(decision.case) for decision in ready}
    results = pending.outdated_results(submissions).select_related("case__revision__submission__participant")
    replaced = []
    others = []
    for result in results.order_by("pk"):
        if claim_key(result.case) in decided_claims:
            replaced.append(result)
        else:
            others.append(result)
    return replaced, others


def _answers_to_notices(
    submissions: QuerySet[Submission], barred_ids: list[int], as_of: datetime
) -> QuerySet[Message]:
    """Return the answers that are already released, and the new ones that the organizer may read."""
    is_new_and_readable = Q(created_at__lte=as_of) & ~Q(case__revision__submission__in=barred_ids)
    return Message.objects.filter(
        Q(release__isnull=False) | is_new_and_readable,
        answers__kind=Message.Kind.NOTICE,
        case__revision__submission__in=submissions,
    )


def _changes_to_released_sheets(
    submissions: QuerySet[Submission], sheets: list[ReleasedSheet]
) -> list[SheetChange]:
    released = {sheet.pk: sheet for sheet in ReleasedSheet.objects.filter(submission__in=submissions)}
    changes = []
    for sheet in sheets:
        before = released.get(sheet.pk)
        if before is None or before.stored_values != sheet.stored_values:
            changes.append(SheetChange(before, sheet))
    return changes

"""The changes after which something derived must be rebuilt. Pass one to `refreshing.refresh_derived`.

Each says what happened, not what to rebuild. The caller is in the transaction that made the change.
"""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import QuerySet

from reviews.cases import alignment
from reviews.models import Case, Challenge, Revision, Submission

# For these, the caller holds the submission's lock.


@dataclass(frozen=True)
class SubmissionMade:
    """A submission was made in this very transaction, so nobody has worked on it and nothing is derived."""

    revision: Revision
    words: alignment.TargetWordIndex  # of its files


@dataclass(frozen=True)
class ClaimsOrFilesChanged:
    """A revision is new, or its paper, claims or anchors changed, or its files were read again."""

    revision: Revision
    words: alignment.TargetWordIndex | None = None  # of its files, if the caller has that already


@dataclass(frozen=True)
class CasesCorrected:
    """In the latest revision, a reviewer made or reworded a claim, or added a target or set one aside."""

    revision: Revision


@dataclass(frozen=True)
class EarlierRevisionReread:
    """The files of a revision that is not the latest were read again. It keeps the claims of its time."""

    revision: Revision


@dataclass(frozen=True)
class TraceAttached:
    """A trace was added to a submission."""

    submission: Submission


@dataclass(frozen=True)
class AnchorBound:
    """A reviewer chose the value that an anchor measures, or undid that choice."""

    revision: Revision


@dataclass(frozen=True)
class TargetsLinked:
    """A reviewer said which targets address a claim."""

    revision: Revision


@dataclass(frozen=True)
class FindingsChanged:
    """A revision was checked, or one of its findings was dismissed or restored."""

    revision: Revision


@dataclass(frozen=True)
class VerdictRecorded:
    """A verdict was given or withdrawn."""

    case: Case


@dataclass(frozen=True)
class OpinionGiven:
    """A model that was asked here gave its opinion on a claim."""

    revision: Revision


@dataclass(frozen=True)
class LeadsChanged:
    """A lead on this submission was filed, answered, carried to a new revision or dropped."""

    submission: Submission


# For these, `refresh_derived` takes the submissions' locks.


@dataclass(frozen=True)
class DecisionRulesChanged:
    """Whose verdicts count on these cases changed, or how many they need."""

    cases: QuerySet[Case]


@dataclass(frozen=True)
class ConfirmersChanged:
    """The policy or the members changed, which may lift or restore the need to confirm a Falsified."""

    challenge: Challenge


@dataclass(frozen=True)
class JudgeRecordsLoaded:
    """A judge's records were loaded, and these submissions have new ones."""

    challenge: Challenge
    submission_ids: Collection[int]
    are_first: bool  # the challenge had no record before


@dataclass(frozen=True)
class ListedFactsChanged:
    """These submissions were withdrawn or restored, or their paper, results or points changed."""

    challenge: Challenge
    submissions: QuerySet[Submission]


@dataclass(frozen=True)
class SiteMigrated:
    """A migration may have made or emptied the listing's tables. This one opens its own transactions."""


Change = (
    SubmissionMade
    | ClaimsOrFilesChanged
    | CasesCorrected
    | EarlierRevisionReread
    | TraceAttached
    | AnchorBound
    | TargetsLinked
    | FindingsChanged
    | VerdictRecorded
    | OpinionGiven
    | LeadsChanged
    | DecisionRulesChanged
    | ConfirmersChanged
    | JudgeRecordsLoaded
    | ListedFactsChanged
    | SiteMigrated
)

"""How a run of the model went, and who may read one of its exchanges. Neither says what any opinion was."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db.models import Aggregate, Count, Exists, F, OuterRef, Q, QuerySet, Sum

from reviews import access, blind
from reviews.assistant import asking
from reviews.models import Case, Challenge, Exchange, Grade, ItemOpinion, Job, Opinion, Role, User

_MAX_FAILURES_LISTED = 100

# A model and a prompt version. The version is empty for what was loaded from a file.
ModelAndPrompt = tuple[str, str]


@dataclass(frozen=True)
class Spending:
    """What some exchanges took in all."""

    questions: int
    answered: int
    tokens: int
    estimated: int  # tokens that the server did not count
    cost: Decimal | None  # None if no question had a price
    unpriced: int  # questions


@dataclass(frozen=True)
class RunAccount:
    """What became of a run's questions."""

    job: Job
    spending: Spending
    answered: int
    unsupported: int  # answers with no true quotation
    outcomes: list[tuple[str, int]]  # the label and count of each outcome other than an answer

    @property
    def tally(self) -> asking.RunTally:
        return asking.tally_of_run(self.job)

    @property
    def reused(self) -> int:
        return self.tally.reused

    @property
    def leads(self) -> str:
        """What became of the leads in its answers, in words. It is empty unless it asked for leads."""
        if not self.job.payload.get("scope", {}).get("leads"):
            return ""
        filed = f"{self.tally.leads:,} filed"
        refused = self.tally.refused_leads
        return f"{filed}, {refused:,} refused for a false quotation or a limit" if refused else filed

    @property
    def unasked(self) -> int:
        failed = sum(count for _, count in self.outcomes)
        dealt_with = self.answered + self.reused + failed
        return max(0, asking.payload_of_run(self.job).questions - dealt_with)

    @property
    def warnings(self) -> list[str]:
        return [
            f"The evidence of submission {submission_id} could not be read, so it was skipped. "
            "The site's log has the details."
            for submission_id in self.tally.unread
        ]

    @property
    def is_complete(self) -> bool:
        return not (self.job.error or self.tally.stopped or self.outcomes or self.warnings)


def spending_by_model(challenge: Challenge) -> dict[ModelAndPrompt, Spending]:
    groups = challenge.exchanges.order_by().values("model", "prompt_version")
    return {
        (totals["model"], totals["prompt_version"]): _spending_from(totals)
        for totals in groups.annotate(**_spending_aggregates())
    }


def _spending_aggregates() -> dict[str, Aggregate]:
    tokens = F("tokens_in") + F("tokens_out")
    return {
        "questions": Count("pk"),
        "answered": Count("pk", filter=Q(outcome=Exchange.Outcome.ANSWERED)),
        "total_tokens": Sum(tokens, default=0),
        "estimated": Sum(tokens, filter=Q(is_estimated=True), default=0),
        "total_cost": Sum("cost"),
        "unpriced": Count("pk", filter=Q(cost=None)),
    }


def _spending_from(totals: Mapping[str, Any]) -> Spending:
    return Spending(
        questions=totals["questions"],
        answered=totals["answered"],
        tokens=totals["total_tokens"],
        estimated=totals["estimated"],
        cost=totals["total_cost"],
        unpriced=totals["unpriced"],
    )


def account_of_run(job: Job) -> RunAccount:
    """Add up how a run's questions fared, and what they cost."""
    counts = dict(_final_exchanges(job).order_by().values_list("outcome").annotate(Count("pk")))
    answered = counts.pop(Exchange.Outcome.ANSWERED, 0)
    unsupported_on_cases = Opinion.objects.filter(exchange__job=job, unsupported=True).count()
    unsupported_on_items = ItemOpinion.objects.filter(exchange__job=job, unsupported=True).count()
    return RunAccount(
        job,
        spending=_spending_from(job.exchanges.aggregate(**_spending_aggregates())),
        answered=answered,
        unsupported=unsupported_on_cases + unsupported_on_items,
        outcomes=[
            (label, counts[outcome]) for outcome, label in Exchange.Outcome.choices if outcome in counts
        ],
    )


def failed_exchanges(user: User, job: Job) -> list[Exchange]:
    """Return the first of a run's exchanges that got no answer, among those that a person may read."""
    failed = _final_exchanges(job).exclude(outcome=Exchange.Outcome.ANSWERED)
    readable = failed.filter(pk__in=readable_exchanges(user))
    listed = readable.select_related("revision__submission__participant").order_by("pk")
    return list(listed[:_MAX_FAILURES_LISTED])


def _final_exchanges(job: Job) -> QuerySet[Exchange]:
    """Return a run's exchanges, less those still under way and those that were put again.

    A question is put again if the job's process stopped before its reply came.
    """
    has_no_reply = Q(outcome=Exchange.Outcome.SENT)
    if not job.finished:
        return job.exchanges.exclude(has_no_reply)
    repeats = job.exchanges.filter(
        request_sha256=OuterRef("request_sha256"), revision=OuterRef("revision"), pk__gt=OuterRef("pk")
    )
    return job.exchanges.exclude(has_no_reply & Q(Exists(repeats)))


def readable_exchanges(user: User) -> QuerySet[Exchange]:
    """Return the exchanges that a person may read. Those for drafts are for organizers alone.

    A reply holds an opinion, so a reviewer reads it only once they have judged or graded its subject.
    """
    submission = OuterRef("revision__submission")
    open_case = Case.objects.filter(
        blind.judged_or_released(user), key=OuterRef("subject"), revision__submission=submission
    )
    own_grade = Grade.objects.filter(
        author=user, item_key=OuterRef("subject"), revision__submission=submission
    )

    organizes = Q(challenge__in=access.challenges_for(user, (Role.ORGANIZER,)))
    is_for_drafts = Q(paper__isnull=False)
    may_review = Q(revision__submission__in=access.reviewable_by(user))
    may_see_opinion = organizes | Q(Exists(open_case)) | Q(Exists(own_grade))
    return Exchange.objects.filter((organizes & is_for_drafts) | (may_review & may_see_opinion))

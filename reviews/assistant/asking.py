"""Estimate, start and stop a run: a job that puts questions to the model. `turns` does the asking."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Literal, TypeVar

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet, Sum

from reviews import access
from reviews.assistant.llm.endpoint import ModelEndpoint
from reviews.assistant.llm.prompts import Prompt
from reviews.errors import ActionError
from reviews.jobs import cancelling, queueing
from reviews.jobs.kinds import JobKind
from reviews.models import AuditEntry, Challenge, Exchange, Job, Membership, Role, User
from reviews.models.jobs import JobQuerySet

TURN_SECONDS = 30.0
# For one turn, which goes on past `TURN_SECONDS` while a slow server owes answers.
TIME_LIMIT = timedelta(hours=6)
JUDGE_KIND = "judge"
DRAFT_KIND = "draft"
MAX_BUDGET = 10**12
_BUDGET_MARGIN = 1.25  # on the tokens in, which are only estimated
_BUDGET_ROUNDING = 1000

# Where a question comes in its run. Each kind of run numbers its questions in its own way.
QuestionOrder = tuple[int, int, int]


class ModelPayload(msgspec.Struct, kw_only=True):
    """What every job that asks the model is given."""

    model: str
    budget: int  # in tokens
    questions: int


class RunTally(msgspec.Struct):
    """How far a job that asks the model has got. It is kept between turns."""

    done: int = 0
    reused: int = 0  # answers that an earlier run paid for
    failed: int = 0
    unheard: int = 0  # questions in a row that got no reply
    stopped: Literal["", "budget", "asked"] = ""
    reached: QuestionOrder = (0, 0, 0)  # the questions up to this one have been dealt with
    unread: list[int] = []  # submissions whose evidence could not be read
    leads: int = 0  # that were filed, or merged with one that they repeat
    refused_leads: int = 0


Payload = TypeVar("Payload", bound=ModelPayload)


@dataclass(frozen=True)
class RunEstimate:
    """What a run is likely to take."""

    endpoint: ModelEndpoint
    questions: int
    tokens_in: int

    @classmethod
    def from_sample(cls, endpoint: ModelEndpoint, questions: int, sample: Sequence[Prompt]) -> "RunEstimate":
        """Scale some of a run's prompts up to all. With none, each is taken to fill the room."""
        sizes = [prompt.tokens for prompt in sample] or [endpoint.room]
        mean_size = sum(sizes) / len(sizes)
        return cls(endpoint, questions, round(questions * mean_size))

    @property
    def max_tokens_out(self) -> int:
        """The tokens out, if every reply is as long as it may be."""
        return self.questions * self.endpoint.reply

    @property
    def budget(self) -> int:
        """A round number of tokens that is enough, unless the estimate is far out."""
        tokens = self.tokens_in * _BUDGET_MARGIN + self.max_tokens_out
        return math.ceil(tokens / _BUDGET_ROUNDING) * _BUDGET_ROUNDING

    @property
    def max_cost(self) -> Decimal | None:
        """The cost if every reply is as long as it may be, or None if no prices are set."""
        return self.endpoint.cost(self.tokens_in, self.max_tokens_out)


def require_endpoint() -> ModelEndpoint:
    """Return the model that the operator has set up, or raise ActionError."""
    if settings.MODEL_ENDPOINT is None:
        raise ActionError("No model is set up. The operator sets REPROOF_MODEL_URL and REPROOF_MODEL.")
    return settings.MODEL_ENDPOINT


def runs_of_challenge(challenge: Challenge) -> JobQuerySet:
    return challenge.jobs.filter(kind__in=(JUDGE_KIND, DRAFT_KIND))


@transaction.atomic
def start_run(
    user: User,
    challenge: Challenge,
    kind: JobKind[Payload, RunTally],
    title: str,
    payload: Payload,
    *,
    here: bool,
) -> Job:
    """Queue a run of the model. With `here`, the caller performs the job itself.

    A challenge has one run at a time, since two would pay for the same answers.
    """
    access.require_member(user, challenge, Role.ORGANIZER)
    if not 0 < payload.budget <= MAX_BUDGET:
        raise ActionError("The budget is a number of tokens above 0.", "budget")
    access.lock_challenge(challenge)
    _fail_idle_runs(challenge, include_queued=here)
    if busy_with := runs_of_challenge(challenge).unfinished().first():
        raise ActionError(f"The model is busy with another run, “{busy_with}”. Wait for it, or stop it.")
    job = queueing.create_job(user, challenge, kind, title, payload, here=here)
    AuditEntry.write(user, challenge, "model.asked", job, model=payload.model, budget=payload.budget)
    return job


def _fail_idle_runs(challenge: Challenge, *, include_queued: bool) -> None:
    """End the unfinished runs that no process is working on, so that a new one can start."""
    unfinished = runs_of_challenge(challenge).unfinished()
    idle = unfinished.lapsed()
    if include_queued:
        idle |= unfinished.filter(state=Job.State.QUEUED)
    idle.update(state=Job.State.FAILED, error="A later run took its place.", attempts=F("attempts") + 1)


@transaction.atomic
def stop_run(user: User, job: Job) -> None:
    """Stop a run. The questions already sent are still waited for, as they are paid for."""
    if cancelling.request_cancel(user, job):
        AuditEntry.write(user, job.challenge, "model.stopped", job)


def refuse_plain_retry(member: Membership, job: Job) -> str:
    """Return the reason that a run cannot be retried like other jobs."""
    return "It costs tokens, so open it and ask the rest after an estimate."


def tokens_spent(exchanges: QuerySet[Exchange]) -> int:
    return exchanges.aggregate(total=Sum(F("tokens_in") + F("tokens_out")))["total"] or 0


def payload_of_run(job: Job) -> ModelPayload:
    """Return the part of the payload that both kinds of run share."""
    return msgspec.convert(job.payload, ModelPayload)


def tally_of_run(job: Job) -> RunTally:
    """Return a copy of a run's tally, which is all zeros before its first turn."""
    return msgspec.convert(job.result, RunTally)

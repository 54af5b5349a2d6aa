"""The review that has taken place when the visitor arrives: a plan, verdicts, a notice and a release."""

from typing import NamedTuple

from reproof.demo.people import FIRST_REVIEWER, SECOND_REVIEWER, account_named
from reproof.demo.submissions import (
    FLOWS_LOGBOOK,
    FLOWS_WORKSPACE,
    HONEST_REPOSITORY,
    NOTEBOOK,
    WAVES_LOGBOOK,
    WAVES_WORKSPACE,
    DemoSubmission,
)
from reviews import access
from reviews.models import Challenge, Message, Role, Tag, User
from reviews.planning import planning
from reviews.results import previews, releases
from reviews.reviewing import correspondence, verdicts
from reviews.reviewing.verdicts import Judgement

_HOURS_OF_EACH_REVIEWER = 1.0


class _DemoVerdict(NamedTuple):
    reviewer: str
    submission: DemoSubmission
    claim: int
    judgement: Judgement


_BEFORE_THE_RELEASE = (
    _DemoVerdict(
        FIRST_REVIEWER,
        FLOWS_WORKSPACE,
        1,
        Judgement(
            "verified",
            "The recovered coefficient is 0.997 against a true value of 1, so the error is 0.3%.",
            citations=["artifacts/tables/tab_advection.csv#L2"],
        ),
    ),
    _DemoVerdict(
        FIRST_REVIEWER,
        FLOWS_WORKSPACE,
        2,
        Judgement(
            "falsified",
            "At full scale the viscosity is off by 16.4%, where the paper claims 5%. "
            "The target is MATCHED only because the agent allowed itself 20%.",
            citations=["artifacts/tables/tab_viscosity.csv#L2"],
        ),
    ),
    _DemoVerdict(
        SECOND_REVIEWER,
        FLOWS_WORKSPACE,
        2,
        Judgement(
            "falsified",
            "The table gives 0.01164 for a true value of 0.01. That also misses the anchor of 10%.",
            citations=["artifacts/tables/tab_viscosity.csv#L2"],
        ),
    ),
    _DemoVerdict(
        SECOND_REVIEWER,
        HONEST_REPOSITORY,
        1,
        Judgement(
            "verified",
            "The script compares with the exact integral, and the error at 4096 points is 0.047%.",
            citations=["results/errors.csv#L4", "integral.py#L26-L28"],
        ),
    ),
    _DemoVerdict(
        SECOND_REVIEWER,
        HONEST_REPOSITORY,
        2,
        Judgement(
            "verified",
            "The ratio is 9.11, and the random error is a mean over 20 seeds, as in the paper.",
            citations=["results/errors.csv#L4", "run.py#L11-L12"],
        ),
    ),
    _DemoVerdict(
        FIRST_REVIEWER,
        WAVES_WORKSPACE,
        1,
        Judgement(
            "verified",
            "The error is 0.34% with the paper's 10,000 points, and the shock is in the right place.",
            citations=["artifacts/figures/fig_burgers.svg"],
        ),
    ),
    _DemoVerdict(
        SECOND_REVIEWER,
        WAVES_LOGBOOK,
        1,
        Judgement(
            "verified",
            "The recorded run and the result file agree on an error of 0.58%.",
            citations=["results/burgers.json#L3"],
        ),
    ),
    _DemoVerdict(
        FIRST_REVIEWER,
        NOTEBOOK,
        2,
        Judgement(
            "toy",
            "The notebook says openly that it ran a smaller version, so it does not test the claim as made.",
            reduced="1024 points instead of 4096, and 5 seeds instead of 20",
            citations=["reproduction.ipynb#cell=7"],
        ),
    ),
)

_AFTER_THE_RELEASE = (
    _DemoVerdict(
        FIRST_REVIEWER,
        WAVES_LOGBOOK,
        2,
        Judgement(
            "toy",
            "The error is small, but the run stops at $t = 0.2$, before the peak that is hard to fit.",
            reduced="A grid of 32 × 21 instead of 256 × 201, and a final time of 0.2 instead of 1.57",
            tags=[Tag.PARTIAL],
            citations=["results/schrodinger.json#L2-L3"],
        ),
    ),
    _DemoVerdict(
        SECOND_REVIEWER,
        WAVES_LOGBOOK,
        2,
        Judgement(
            "verified",
            "The error of 0.74% is within the anchor of 1%, and of the same order as the paper's.",
            citations=["results/schrodinger.json#L3"],
        ),
    ),
    _DemoVerdict(
        SECOND_REVIEWER,
        WAVES_LOGBOOK,
        3,
        Judgement(
            "inconclusive",
            "The figure shows a falling error, but no run or script produces its first three points.",
            tags=[Tag.NOT_SUPPLIED],
        ),
    ),
    _DemoVerdict(
        SECOND_REVIEWER,
        FLOWS_LOGBOOK,
        1,
        Judgement(
            "verified",
            "The recorded run gives 0.9962, which is within 0.4% of the true value.",
            citations=["results/advection.json#L3"],
        ),
    ),
    _DemoVerdict(
        SECOND_REVIEWER,
        FLOWS_LOGBOOK,
        2,
        Judgement(
            "verified",
            "With the paper's 5000 probes, the recorded run is within 3.7% of the true value.",
            citations=["results/viscosity.json#L3"],
        ),
    ),
)

_ANSWER_TO_THE_NOTICE = (
    "We agree with the figure. The paper does not say where its probes are, so we placed them at random, "
    "and that may explain the gap."
)


def review_part_of_the_challenge(owner: User, challenge: Challenge) -> None:
    """Plan the review, release a first round of decisions, and begin a second. Some cases stay unread."""
    _adopt_plan(owner, challenge)
    _give_verdicts(challenge, _BEFORE_THE_RELEASE)
    _tell_and_hear_the_team(owner, challenge)
    preview = previews.preview_release(access.require_member(owner, challenge))
    releases.release_decisions(owner, challenge, previewed=preview.fingerprint, note="The first round.")
    _give_verdicts(challenge, _AFTER_THE_RELEASE)


def _adopt_plan(owner: User, challenge: Challenge) -> None:
    """Adopt a plan that assigns nothing, so that the visitor may take any case."""
    terms = planning.PlanTerms(seed=1, sample_percent=25, serious_twice=False, assigns=False)
    hours = dict.fromkeys(challenge.memberships.filter(role=Role.REVIEWER), _HOURS_OF_EACH_REVIEWER)
    proposal = planning.propose_plan(owner, challenge, terms, hours)
    planning.adopt_plan(owner, challenge, proposal.plan_to_adopt)


def _give_verdicts(challenge: Challenge, given: tuple[_DemoVerdict, ...]) -> None:
    for verdict in given:
        reviewer = account_named(verdict.reviewer)
        case = verdict.submission.case_in(challenge, verdict.claim)
        verdicts.give_verdict(reviewer, case, verdict.judgement, verdicts.seen_now(reviewer, case))


def _tell_and_hear_the_team(owner: User, challenge: Challenge) -> None:
    """Give notice of the one Falsified, and answer it, so that it is ready to be released."""
    releases.give_notices(owner, challenge)
    notice = FLOWS_WORKSPACE.case_in(challenge, 2).messages.get(kind=Message.Kind.NOTICE)
    correspondence.answer_message(account_named(FLOWS_WORKSPACE.team), notice, _ANSWER_TO_THE_NOTICE)

"""What the benchmark does within a site's own process. A step's arguments are text, and its result JSON."""

import json
import random
from collections.abc import Callable
from typing import Any

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.challenge.sites import SLUG
from reviews.accounts import tokens
from reviews.cases import refresh_jobs
from reviews.challenges import challenges
from reviews.models import Assignment, Case, Challenge, Job, Paper, Role, Submission, User, Verdict
from reviews.people import memberships
from reviews.planning import planning
from reviews.results import participant_sums, previews, releases
from reviews.reviewing import verdicts
from reviews.upkeep import reindexing
from workspaces.models import Trace

REVIEWERS = 30
HOURS = 10
_AGREEMENT_WITH_JUDGE = 0.85


def open_to_uploads() -> dict[str, str]:
    """Make an empty challenge with two submitters, and return their API tokens and its organizer's."""
    organizer = memberships.site_owner()
    challenge = challenges.create_challenge(organizer, SLUG)
    people = {"organizer": organizer}
    for name in ("heavy", "light"):
        people[name] = User.objects.create_user(name)
        challenge.memberships.create(user=people[name], role=Role.SUBMITTER)
    return {name: tokens.create_token(user, "The benchmark") for name, user in people.items()}


def review_halfway(scale: str) -> dict[str, Any]:
    """Bring the challenge to the middle of its review: half the plan is read, and half of that released.

    Return its people's sessions and the ids of its cases.
    """
    organizer = memberships.site_owner()
    challenge = Challenge.objects.get(slug=SLUG)
    chance = random.Random(0)
    members = [
        challenge.memberships.create(user=User.objects.create_user(f"reviewer-{n}"), role=Role.REVIEWER)
        for n in range(1, REVIEWERS + 1)
    ]
    hours = dict.fromkeys(members, HOURS * max(float(scale), 0.02))
    proposal = planning.propose_plan(organizer, challenge, planning.PlanTerms(0), hours)
    planning.adopt_plan(organizer, challenge, proposal.plan_to_adopt)

    assignments = list(Assignment.objects.order_by("case").values_list("case", "user"))
    for case_id, user_id in assignments[::4]:
        _give_verdict(case_id, user_id, chance)
    preview = previews.preview_release(challenge.memberships.get(user=organizer))
    releases.release_decisions(organizer, challenge, previewed=preview.fingerprint)
    for case_id, user_id in assignments[1::4]:
        _give_verdict(case_id, user_id, chance)

    cases = Case.objects.present_in(challenge.submissions.all())
    return {
        "organizer": _sign_in(organizer),
        "reviewers": [_sign_in(member.user) for member in members],
        "cases": list(cases.order_by("pk").values_list("pk", flat=True)),
    }


def _give_verdict(case_id: int, user_id: int, chance: random.Random) -> None:
    case = Case.objects.get(pk=case_id)
    user = User.objects.get(pk=user_id)
    if case.judge_verdict and chance.random() < _AGREEMENT_WITH_JUDGE:
        value = case.judge_verdict
    else:
        value = chance.choice(Verdict.Value.values)
    if not case.target_ids:
        value = "inconclusive"
    judgement = verdicts.Judgement(value, "As the output shows. " * 12, "The data.")
    verdicts.give_verdict(user, case, judgement, verdicts.seen_now(user, case))


def _sign_in(user: User) -> str:
    """Return the id of a new session."""
    client = Client()
    client.force_login(user)
    return client.cookies["sessionid"].value


def sign_owner_in() -> str:
    return _sign_in(memberships.site_owner())


def upgrade_for_desks(case_ids_json: str, saves: str) -> list[int]:
    """Read again, of all that an older commit imported, only the submissions whose desks will be opened.

    Those are of these cases, and of all that the first reviewers hold, until there is enough for this many
    saves. Return how many cases each of those reviewers holds. The job that would read the rest is ended.
    """
    case_ids = json.loads(case_ids_json)
    hold_counts: list[int] = []
    for reviewer in User.objects.filter(memberships__role=Role.REVIEWER).order_by("pk"):
        if sum(max(0, count - 1) for count in hold_counts) >= int(saves):
            break
        held_ids = list(reviewer.assignments.values_list("case", flat=True))
        hold_counts.append(len(held_ids))
        case_ids += held_ids
    for submission in Submission.objects.filter(revisions__cases__in=case_ids).distinct():
        reindexing.rebuild_submission(submission)
    participant_sums.store_outdated_sums()
    refresh_jobs.queue_rereading()
    Job.objects.filter(state__in=Job.UNFINISHED).update(state=Job.State.DONE)
    return hold_counts


def count_unfinished_jobs() -> int:
    return Job.objects.filter(state__in=Job.UNFINISHED).count()


def count_queries(requests_json: str) -> list[int]:
    """Count the queries that each request makes. The requests are pairs of a session and an address."""
    client = Client(SERVER_NAME="127.0.0.1")
    counts = []
    for session, url in json.loads(requests_json):
        client.cookies["sessionid"] = session
        with CaptureQueriesContext(connection) as queries:
            client.get(url)
        counts.append(len(queries))
    return counts


def count_rows() -> dict[str, int]:
    return {model.__name__.lower(): model.objects.count() for model in (Paper, Submission, Case, Trace)}


def list_marks() -> list[str]:
    """List the reasons of the verdicts that the benchmark gave over HTTP."""
    return list(Verdict.objects.filter(reasons__startswith="Mark ").values_list("reasons", flat=True))


def time_reports(count: str) -> list[tuple[float, float]]:
    from benchmarks.challenge import reporting  # noqa: PLC0415 - WeasyPrint is slow to load, and needs Pango

    return reporting.time_reports(int(count))


STEPS: dict[str, Callable[..., Any]] = {
    step.__name__: step
    for step in (
        open_to_uploads,
        review_halfway,
        sign_owner_in,
        upgrade_for_desks,
        count_unfinished_jobs,
        count_queries,
        count_rows,
        list_marks,
        time_reports,
    )
}

"""Who may queue and cancel, and how runners come to hold reruns and lose them."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from reviews.api.urls import ENDPOINTS
from reviews.challenges import challenges
from reviews.errors import ActionError
from reviews.models import Rerun, Runner
from reviews.people import memberships
from reviews.reruns import asking, leases, runners
from reviews.submissions import withdrawals
from tests.reviews.api.populated import Populated
from tests.support import acting, racing
from tests.support.calling import Caller
from tests.support.reruns.rerunning import PLAN, RESULT, StandInRunner, queue, result, work


def plans(count):
    return [replace(PLAN, seconds=number + 1) for number in range(count)]


def fall_silent():
    long_ago = timezone.now() - timedelta(minutes=2)
    Rerun.objects.filter(state="running").update(heartbeat=long_ago)
    Runner.objects.update(seen_at=long_ago)


def test_reruns_are_off_until_an_organizer_turns_them_on(owner, challenge, reviewer, submission, as_user):
    case = acting.case_of(submission)
    with pytest.raises(ActionError, match="Reruns are off"):
        queue(owner, case)
    with pytest.raises(PermissionDenied):
        challenges.set_policy(reviewer, challenge, allows_reruns=True)
    assert "Run it again" not in as_user(reviewer).get(case.get_absolute_url()).text


def test_only_someone_who_may_review_the_case_queues_one(owner, reviewer, submitter, case):
    memberships.declare_conflicts(
        owner, reviewer.memberships.get(), [str(case.revision.submission.participant)]
    )
    for user in (submitter, reviewer):
        with pytest.raises(PermissionDenied):
            queue(user, case)
    assert not Rerun.objects.exists()


def test_cases_with_one_plan_share_a_rerun_and_a_repeat_adds_nothing(owner, challenge, reviewer, case):
    other_case = acting.case_of(case.revision.submission, 2)
    reruns = {queue(reviewer, case), queue(reviewer, case), queue(owner, other_case)}
    (rerun,) = reruns
    assert set(rerun.cases.all()) == {case, other_case}
    assert challenge.audit_entries.filter(action="rerun.queued").count() == 2


def test_one_person_can_queue_only_so_many_and_a_refused_batch_queues_none(challenge, reviewer, second, case):
    cap = asking.MAX_UNFINISHED_OF_REVIEWER
    *allowed, one_more = plans(cap + 1)
    with pytest.raises(ActionError, match=f"You can have {cap} reruns"):
        asking.queue_reruns(reviewer, challenge, [(case, plan) for plan in [*allowed, one_more]])
    assert not Rerun.objects.exists()
    first, *_ = asking.queue_reruns(reviewer, challenge, [(case, plan) for plan in allowed])
    asking.cancel_rerun(reviewer, first)
    assert queue(reviewer, case, one_more).state == "queued"


def test_nobody_waits_behind_anothers_batch(owner, challenge, reviewer, case, runner):
    batch = asking.queue_reruns(owner, challenge, [(case, plan) for plan in plans(3)])
    single = queue(reviewer, case)
    assert [runner.take()["rerun"] for _ in range(4)] == [batch[0].pk, single.pk, batch[1].pk, batch[2].pk]
    assert runner.take() is None


def test_runners_that_ask_at_once_never_get_the_same_rerun(owner, challenge, case):
    queued = asking.queue_reruns(owner, challenge, [(case, plan) for plan in plans(12)])
    for name in "abcd":
        runners.create_runner(name)

    def take_all(runner):
        return [rerun.pk for rerun in iter(partial(leases.take_next_rerun, runner), None)]

    for attempt in (1, 2):  # first from the queue, and then from runners that went silent
        taken = racing.at_once(*(partial(take_all, runner) for runner in Runner.objects.all()))
        assert sorted(pk for pks in taken for pk in pks) == [rerun.pk for rerun in queued]
        assert set(Rerun.objects.values_list("attempts", flat=True)) == {attempt}
        fall_silent()


def test_a_dead_runners_work_goes_to_another_and_its_late_report_is_refused(owner, case, runner):
    rerun, other = queue(owner, case), StandInRunner("other")
    lost = runner.take()
    assert other.take() is None
    fall_silent()
    assert Rerun.objects.get().present_state == "queued"
    held = other.take()

    runner.beat(lost, status=409)
    runner.fetch(lost, 404)
    runner.report(lost, {RESULT: result(0.5)}, 409)
    runner.report(held, {RESULT: result(0.5)}, 409)
    other.report(held, {RESULT: result()})
    other.report(held, {RESULT: result(0.5)}, 409)
    rerun.refresh_from_db()
    assert (rerun.outcome, rerun.runner.name, rerun.attempts) == ("same", "other", 2)


def test_a_lease_outlasts_an_outage_if_nobody_took_the_rerun(owner, case, runner):
    queue(owner, case)
    lease = runner.take()
    fall_silent()
    runner.beat(lease)
    assert StandInRunner("other").take() is None
    assert runner.report(lease, {RESULT: result()})["state"] == "finished"


def test_after_three_silent_runners_it_could_not_run(owner, case, runner):
    rerun = queue(owner, case)
    for _ in range(leases.MAX_ATTEMPTS):
        runner.beat(runner.take(), "so far")
        fall_silent()
    assert runner.take() is None
    shown = Caller(owner).get(f"reruns/{rerun.pk}/")
    assert (shown["outcome"], shown["log"], shown["report"]["outputs"]) == ("could_not_run", "so far", [])


@pytest.mark.parametrize("ending", ["cancelled", "turned off", "withdrawn"])
def test_a_runner_is_told_to_stop_and_nothing_more_is_handed_out(ending, owner, challenge, case, runner):
    running, waiting = (queue(owner, case, plan) for plan in plans(2))
    lease = runner.take()
    if ending == "cancelled":
        asking.cancel_rerun(owner, running)
        asking.cancel_rerun(owner, waiting)
    elif ending == "turned off":
        challenges.set_policy(owner, challenge, allows_reruns=False)
    else:
        withdrawals.withdraw_submission(owner, case.revision.submission, "A test")
    runner.beat(lease, status=409)
    runner.fetch(lease, 404)
    runner.report(lease, {RESULT: result()}, 409)
    assert runner.take() is None
    assert challenge.audit_entries.filter(action="rerun.cancelled").count() == (ending != "withdrawn") * 2


def test_a_reviewer_cancels_only_their_own_and_only_once(owner, reviewer, second, case):
    rerun = queue(reviewer, case)
    with pytest.raises(PermissionDenied):
        asking.cancel_rerun(second, rerun)
    asking.cancel_rerun(reviewer, rerun)
    with pytest.raises(ActionError, match="already ended"):
        asking.cancel_rerun(owner, rerun)


def test_people_are_told_when_no_runner_is_alive_or_its_self_test_failed(owner, case, runner, as_user):
    address, client = queue(owner, case).get_absolute_url(), as_user(owner)
    assert "No runner is alive" in client.get(address).text
    assert runner.take("No <user> namespaces.") is None
    assert "failed its self-test, so it runs nothing. No &lt;user&gt; namespaces." in client.get(address).text
    assert runner.take()
    assert runners.why_nothing_runs() == ""


def test_a_runner_gets_the_files_of_the_rerun_that_it_holds_and_no_others(owner, case, runner):
    queue(owner, case)
    lease = runner.take()
    assert runner.fetch(lease) == b"".join(work()[listed["path"]] for listed in lease["files"])
    StandInRunner("other").fetch(lease, 404)


def test_a_runners_token_opens_nothing_else_and_no_other_token_stands_in(owner, case, runner, as_user):
    rerun = queue(owner, case)
    lease = runner.take()
    ids = dict.fromkeys((route.split("/")[0] for route in ENDPOINTS), rerun.pk) | {"reports": lease["id"]}
    everything = Populated(None, ids)
    for method, route in everything.operations():
        assert runner.client.generic(method, everything.path(route)).status_code == 401, route
    assert runner.client.get(rerun.get_absolute_url()).status_code == 302

    runners.revoke_runner("stand-in")
    for client in (runner.client, Caller(owner).client, as_user(owner)):
        runner.client = client
        runner.post("", 401, problem="")
        runner.fetch(lease, 401)
        runner.beat(lease, status=401)
        runner.report(lease, {}, 401)


def test_an_operator_makes_lists_and_revokes_tokens(owner, commands):
    secret = commands.run("runner-token", "lab").stdout.strip()
    assert runners.find_runner(secret).name == "lab"
    assert "There is a runner named" in commands.run("runner-token", "lab", code=2).stderr
    assert commands.run("runner-token").stdout.split() == ["silent", "lab,", "never", "heard", "from."]
    commands.run("runner-token", "lab", "--revoke")
    assert runners.find_runner(secret) is None
    commands.run("runner-token", "lab", "--revoke", code=2)

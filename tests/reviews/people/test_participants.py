import pytest
from django.core.exceptions import PermissionDenied

from reviews import access
from reviews.errors import ActionError
from reviews.models import Assignment, Submission, User
from reviews.people import memberships, participants, roster
from reviews.sheets.files import SheetError
from tests.support import acting, making


def tie(owner, user, name):
    participants.tie_participant(owner, user.memberships.get(), name)


def outcome(job):
    return job.result["workspaces"][0]["outcome"]


def test_an_invited_submitter_sees_revises_and_adds_to_their_participants_work(owner, challenge):
    theirs = acting.submit(owner, challenge, making.logbook("a"))
    acting.submit(owner, challenge, making.logbook(space_id="other/waves"))
    plan = roster.load_roster(owner, challenge, b"email,participant\nt@example.org,TEAM")
    assert (plan.changes[0].person.role, plan.changes[0].submissions) == ("submitter", 1)
    memberships.accept_invitation(user := User(username="t"), plan.invitations[0])
    assert list(access.submissions_for(user)) == [theirs]
    assert acting.submit(user, challenge, making.logbook("b")) == theirs
    assert acting.submit(user, challenge, making.replication(paper="x")).participant == theirs.participant
    assert outcome(acting.upload(owner, challenge, making.logbook("c"))) == "revised"


def test_a_tie_can_come_before_the_import_and_be_undone(owner, challenge, submitter):
    tie(owner, submitter, "team")
    theirs = acting.submit(owner, challenge, making.replication())
    assert outcome(acting.upload(owner, challenge, making.replication(), name="copy.zip")) == "duplicate"
    assert list(access.submissions_for(submitter)) == [theirs]
    tie(owner, submitter, "")
    assert not access.submissions_for(submitter).exists()
    assert acting.submit(submitter, challenge, making.replication("0")) != theirs


def test_a_tied_submitter_cannot_reach_or_capture_anothers_work(owner, challenge, submitter):
    victim = acting.submit(owner, challenge, making.logbook("genuine"))
    tie(owner, submitter, "copier")
    assert acting.submit(submitter, challenge, making.logbook("forged"), participant="team") != victim
    acting.submit(submitter, challenge, making.replication(paper="x"))
    original = acting.submit(owner, challenge, making.replication(paper="x"), name="author.zip")
    assert (original.participant.name, victim.revisions.count()) == ("author", 1)
    with pytest.raises(PermissionDenied):
        tie(submitter, submitter, "team")


def test_a_participant_has_one_account_until_its_holder_leaves(owner, challenge, submitter):
    second = acting.member(challenge, "submitter", "second")
    tie(owner, submitter, "team")
    with pytest.raises(ActionError, match="represented by Submitter already"):
        tie(owner, second, "Team")
    for rows in ("a@example.org,team", "a@example.org,x\nb@example.org,X"):
        with pytest.raises(SheetError, match="already"):
            roster.plan_roster(challenge, f"email,participant\n{rows}".encode())
    memberships.set_role(owner, submitter.memberships.get(), None)
    tie(owner, second, "team")
    assert challenge.participants.get().user == second


def test_a_submitters_own_name_gives_nobody_else_their_work(owner, challenge, submitter, reviewer):
    acting.submit(submitter, challenge, making.logbook())
    tie(owner, reviewer, "Submitter")
    assert Submission.objects.get().participant.user == submitter


def test_an_invitation_does_not_take_a_participant_that_was_tied_since(owner, challenge, submitter):
    (invitation,) = roster.load_roster(owner, challenge, b"email,participant\nt@example.org,team").invitations
    tie(owner, submitter, "team")
    memberships.accept_invitation(User(username="late"), invitation)
    assert (challenge.participants.get().user, challenge.memberships.count()) == (submitter, 3)


def test_a_reviewer_who_is_tied_stops_reviewing_that_work(owner, reviewer, submission, case):
    Assignment.objects.create(case=case, user=reviewer)
    acting.judge(owner, case)
    with pytest.raises(ActionError, match="has given verdicts"):
        tie(owner, owner, "team")
    tie(owner, reviewer, "team")
    assert (access.user_may_review(reviewer, submission), Assignment.objects.count()) == (False, 0)

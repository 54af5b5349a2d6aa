"""The stored sums. The `owner` fixture also compares them with a fresh count after every test."""

from reviews.models import ListedParticipant
from reviews.people import conflicts, participants
from reviews.results.participant_sums import SummedLeaderboard, store_outdated_sums
from reviews.submissions import withdrawals
from tests.support import acting, making
from tests.support.acting import case_of, judge


def points(user):
    board = SummedLeaderboard(user.memberships.get())
    rows = board.leaders("points", 10)
    assert (board.size, board.total.points) == (len(rows), sum(row.tally.points for row in rows))
    assert rows == board.ranked("points")
    return [(row.participant, row.tally.points) for row in rows]


def enter(owner, challenge, *names):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    return [
        acting.submit(owner, challenge, making.replication(f"0.0{n}"), participant=name)
        for n, name in enumerate(names, 1)
    ]


def test_a_change_shows_at_once_and_is_stored_by_the_chore(owner, challenge, django_assert_num_queries):
    ann, _, eve = enter(owner, challenge, "ann", "Bob", "Ève")
    store_outdated_sums()
    assert points(owner) == [("ann", 0), ("Bob", 0), ("Ève", 0)]

    judge(owner, case_of(eve), "verified")
    withdrawals.withdraw_submission(owner, ann, "Asked")
    assert points(owner) == [("Ève", 2), ("Bob", 0)]
    assert ListedParticipant.objects.get(pk=eve.participant_id).points == 0

    store_outdated_sums()
    assert points(owner) == [("Ève", 2), ("Bob", 0)]
    assert sorted(ListedParticipant.objects.values_list("points", flat=True)) == [0, 2]
    with django_assert_num_queries(1):
        store_outdated_sums()


def test_stored_points_are_not_shown_to_an_organizer_with_a_conflict(owner, challenge):
    (ann,) = enter(owner, challenge, "ann")
    friend = acting.member(challenge, "organizer", "friend")
    judge(owner, case_of(ann), "verified")
    store_outdated_sums()
    conflicts.declare_conflict(owner, friend.memberships.get(), participant="ann")
    assert (points(owner), points(friend)) == ([("ann", 2)], [("ann", 0)])


def test_work_that_goes_to_another_participant_leaves_the_first_one_s_sums(owner, challenge, submitter):
    enter(owner, challenge, "team")
    acting.submit(submitter, challenge, making.replication("0.5"))
    store_outdated_sums()
    assert len(points(owner)) == 2
    participants.tie_participant(owner, submitter.memberships.get(), "team")
    assert points(owner) == [("team", 0)]
    store_outdated_sums()
    assert ListedParticipant.objects.count() == 1

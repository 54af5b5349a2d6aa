"""A compiled query answers as the ORM does, however its arguments and the data change."""

from datetime import timedelta

import pytest
from django.utils import timezone

from reviews import access
from reviews.compiled_queries import compiled_query, current_time
from reviews.models import Challenge, Membership, User

pytestmark = pytest.mark.django_db(transaction=True)


def test_the_sql_is_built_for_the_first_call_and_the_rows_are_read_for_each(django_assert_num_queries):
    builds = []

    @compiled_query
    def users_named(names, after_id):
        builds.append(names)
        return User.objects.filter(username__in=names, pk__gt=after_id).order_by("username")

    ada, bob = (User.objects.create(username=name) for name in ("ada", "bob"))
    assert users_named(["bob", "eve"], ada.pk) == [bob]
    builds.clear()
    eve = User.objects.create(username="eve")

    with django_assert_num_queries(2):
        assert users_named(["bob", "eve"], ada.pk) == [bob, eve]
        (found,) = users_named(["eve", "it's 100%"], bob.pk)
    assert (found.date_joined, builds) == (eve.date_joined, [])


@pytest.mark.parametrize("ids", [[], [0], [-1], [2**31], [10**30], list(range(1, 40_000))], ids=len)
def test_unusual_arguments_get_the_answer_of_the_orm(ids):
    def users_among(ids):
        return User.objects.filter(pk=ids[0]) if len(ids) == 1 else User.objects.filter(pk__in=ids)

    User.objects.create(username="ada")

    assert compiled_query(users_among)(ids) == list(users_among(ids))


def test_the_time_is_taken_anew_for_each_call(monkeypatch):
    joining_later = compiled_query(lambda: User.objects.filter(date_joined__gt=current_time()))
    ada = User.objects.create(username="ada", date_joined=timezone.now() + timedelta(hours=1))
    assert joining_later() == [ada]

    monkeypatch.setattr(timezone, "now", lambda: ada.date_joined)

    assert joining_later() == []


def test_a_member_has_new_sql_once_the_policy_changes(owner, challenge):
    @compiled_query
    def with_their_policy(member):
        return Challenge.objects.filter(pk=challenge.pk, lease_minutes=member.challenge.lease_minutes)

    for minutes in (10, 20):
        Challenge.objects.update(lease_minutes=minutes)
        challenge.refresh_from_db()
        assert with_their_policy(access.membership_in(owner, challenge)) == [challenge]


@pytest.mark.parametrize(
    "build",
    [
        lambda pk: User.objects.filter(pk=pk - 1),
        lambda pk: User.objects.filter(pk=pk, date_joined__lt=timezone.now()),
        lambda pk: User.objects.filter(pk__in=[member.user_id for member in Membership.objects.all()]),
    ],
    ids=["arithmetic", "the clock", "another query"],
)
def test_a_query_that_would_freeze_a_value_is_refused(build):
    with pytest.raises(TypeError, match=r"as they are|may not ask the database"):
        compiled_query(build)(7)

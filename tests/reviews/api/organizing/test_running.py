"""Policy, assignment and release, from a script."""

import pytest

from reviews.challenges import challenges
from reviews.models import Assignment, Pick
from tests.support import acting, making
from tests.support.calling import Caller

SPRING = "challenges/spring/"


@pytest.fixture
def submission(owner, challenge, submitter):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    acting.load(owner, challenge, "anchors", acting.ANCHORS)
    return acting.submit(submitter, challenge, making.replication())


def test_the_policy_changes_in_part_within_the_pages_limits_and_not_from_an_old_reading(api, challenge):
    before = api.get(SPRING + "policy/")
    assert set(before) == {"seen", *challenges.POLICY_FIELDS}
    for wrong in ({"reviews_needed": 6}, {"blind": "no"}, {"name": " "}, {"signing_key": "x"}):
        api.post(SPRING + "policy/", 400, seen=before["seen"], **wrong)
    after = api.post(SPRING + "policy/", 200, seen=before["seen"], reviews_needed=2, public=True)
    assert {name for name in after if after[name] != before[name]} == {"reviews_needed", "public", "seen"}
    api.post(SPRING + "policy/", 409, seen=before["seen"], public=False)
    assert api.get(SPRING + "policy/") == after


def test_cases_are_assigned_by_hand_returned_and_given_back(api, submission, reviewer, submitter):
    path, member = SPRING + "assignments/", reviewer.memberships.get().pk
    first, second = (acting.case_of(submission, position).pk for position in (1, 2))
    spread = api.post(path, 200, cases=[first, second], dry_run=True)
    assert ({share["name"]: share["cases"] for share in spread["shares"]}["Reviewer"]) == [first, second]
    api.post(path, 422, cases=[first, 10**9])
    api.post(path, 422, cases=[first], member=submitter.memberships.get().pk)
    assert Assignment.objects.count() == 0

    assert api.post(path, 200, cases=[first], member=member)["shares"][0]["cases"] == [first]
    assert "no more reviewers" in api.post(path, 422, cases=[first])["error"]["message"]
    (held,) = api.all(path, member=member)
    assert (held["case"], held["state"]) == (first, "assigned")
    returned = api.post(path + "return/", 200, assignments=[held["id"]])
    assert api.all(path) == []
    assert api.post(f"batches/{returned['id']}/undo/", 200)["undone_at"]
    assert [row["case"] for row in api.all(path)] == [first]
    api.post(SPRING + "picks/", 200, cases=[second], reviews=2)
    assert list(Pick.objects.values_list("case", "reviews")) == [(second, 2)]


def test_a_plan_is_adopted_as_it_was_previewed(api, submission, reviewer):
    member = reviewer.memberships.get()
    plan = api.post(SPRING + "plans/preview/", 200, minutes=6, hours=[{"member": member.pk, "hours": 1}])
    assert (plan["capacity"], plan["reserve"], Pick.objects.count()) == (10, 1, 0)
    api.post(SPRING + "plans/", 409, previewed=plan["previewed"] + "x")
    assert api.post(SPRING + "plans/", previewed=plan["previewed"])["action"] == "plan"
    promised = [(case, share["member"]) for share in plan["shares"] for case in share["cases"]]
    assert promised
    assert sorted((row["case"], row["member"]) for row in api.all(SPRING + "assignments/")) == promised
    assert api.get(f"members/{member.pk}/")["hours"] == 1


def test_a_release_gives_out_exactly_what_its_preview_showed(api, owner, submission, submitter):
    first, second = acting.case_of(submission), acting.case_of(submission, 2)
    acting.judge(owner, first, "verified", "First thoughts.")
    old = api.get(SPRING + "releases/preview/")["previewed"]
    acting.judge(owner, first, "verified", "It holds.")
    api.get(SPRING + "releases/preview/sheets/", 409, previewed=old)
    api.post(SPRING + "releases/", 409, previewed=old)

    preview = api.get(SPRING + "releases/preview/")
    assert {"name": "released_points", "before": 0, "after": 2} in preview["totals"]
    (change,) = api.all(SPRING + "releases/preview/sheets/", previewed=preview["previewed"])
    assert change["new_lines"][0]["result"]["grounds"][0]["reasons"] == "It holds."
    acting.judge(owner, second, "falsified", "It drifts.")  # which waits for the release after it
    release = api.post(SPRING + "releases/", previewed=preview["previewed"], note="Round one")
    assert (release["number"], release["results"], api.all(SPRING + "releases/")) == (1, 1, [release])
    assert Caller(submitter).get(f"submissions/{submission.pk}/sheet/") == change["sheet"]
    api.post(SPRING + "releases/", 409, previewed=preview["previewed"])

    untold = {"case": second.pk, "reply": "untold", "due_at": None}
    assert api.get(SPRING + "releases/preview/")["held_back"] == [untold]
    api.post(SPRING + "notices/", 200)
    (told,) = api.get(SPRING + "releases/preview/")["held_back"]
    assert (told["reply"], bool(told["due_at"])) == ("open", True)


def test_an_anchor_is_bound_to_a_metric_or_a_typed_value_and_cleared(api, submission):
    path = f"revisions/{submission.latest.pk}/"
    metric = api.all(path + "metrics/", q="rel_error", limit=1)[0]

    def bind(status=200, **choice):
        choice.setdefault("seen", api.all(path + "bindings/")[0]["seen"])
        answer = api.post(path + "bindings/", status, anchor="wave", **choice)
        return answer["observations"][0]["result"] if status == 200 else None

    (unbound,) = api.all(path + "bindings/")
    assert (unbound["anchor"], unbound["at"], unbound["unit"]) == ("wave", None, None)
    bind(422, at=metric["at"], key=metric["key"])  # it needs its unit
    assert bind(at=metric["at"], key=metric["key"], unit="percent") == "within"
    bind(409, clear=True, seen=unbound["seen"])
    assert bind(at=metric["at"], value="0.001", unit="ratio") == "within"
    assert bind(clear=True) == "outside"

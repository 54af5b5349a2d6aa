"""The narrow tables behind lists. The `owner` fixture also compares them with the truth after every test."""

import json

import pytest

from reviews import access, blind
from reviews.cases import changes
from reviews.cases.refreshing import refresh_derived
from reviews.models import Case, ClaimEntry, ListedCase, ListedSubmission, Membership, Submission
from reviews.people import conflicts, participants
from reviews.scoring.reasons import reasons_in_rank
from reviews.submissions import withdrawals
from reviews.triage import claim_search
from tests.support import acting, judging, listings, making
from tests.support.acting import case_of, judge
from tests.support.releasing import attempt, release


def test_a_site_whose_tables_are_empty_is_listed_again(owner, challenge, reviewer, submission, as_user):
    judge(reviewer, case_of(submission), "verified")
    ListedCase.objects.all().delete()
    ListedSubmission.objects.all().delete()
    with pytest.raises(AssertionError):
        listings.assert_in_step()
    refresh_derived(changes.SiteMigrated())
    page = as_user(owner).get("/challenges/spring/cases/?verdict=verified")
    assert [row.case for row in page.context["cases"]] == [case_of(submission)]


def test_the_quick_checks_agree_with_the_visibility_queries(
    owner, challenge, reviewer, submitter, submission
):
    by_name, by_paper, tied = (acting.member(challenge, "reviewer", name) for name in ("a", "b", "c"))
    others = {
        name: acting.submit(owner, challenge, making.replication(f"0.0{n}"), participant=name)
        for n, name in enumerate(("Rival", "Tied", "Gone"), 1)
    }
    acting.submit(submitter, challenge, making.logbook(paper="another"))
    judge(reviewer, case_of(submission), "verified")
    release(owner, challenge)
    judge(reviewer, case_of(submission, 2), "verified")
    conflicts.declare_conflict(owner, by_name.memberships.get(), participant="rival")
    conflicts.declare_conflict(owner, by_paper.memberships.get(), participant="", paper=submission.paper)
    participants.tie_participant(owner, tied.memberships.get(), "Tied")
    withdrawals.withdraw_submission(owner, others["Gone"], "Asked")

    sizes = []
    for member in Membership.objects.all():
        user, every = member.user, list(Submission.objects.all())
        assert {s for s in every if access.member_may_see(member, s)} == set(access.submissions_for(user))
        assert {s for s in every if access.member_may_review(member, s)} == set(access.reviewable_by(user))
        assert {row.submission for row in access.listed_submissions(member)} == set(
            access.submissions_for(user)
        )
        present, listed = access.reviewable_cases(member), access.listed_cases(member)
        assert {row.case for row in listed} == set(present)
        unblinded = set(present.filter(blind.open_cases(member)))
        assert {row.case for row in listed.filter(blind.open_listed_cases(member))} == unblinded
        assert {case for case in Case.objects.all() if blind.is_open(member, case)} == unblinded
        sizes.append(len(present))
    assert len(set(sizes)) >= 4


def test_a_submitter_s_count_of_results_includes_self_declared_ones(owner, challenge, submitter, as_user):
    judge(owner, case_of(acting.submit(submitter, challenge, making.replication())), "verified")
    release(owner, challenge)
    (row,) = as_user(submitter).get(challenge.get_absolute_url()).context["listed"]
    assert (row.done, row.cases, ListedSubmission.objects.get().claims) == (1, 2, 0)


def test_search_ignores_case_beyond_ascii_and_follows_a_rewording(owner, challenge, submission, as_user):
    def found(words):
        page = as_user(owner).get("/challenges/spring/cases/", {"q": words})
        return [row.case.position for row in page.context["cases"]], page.context["rows"].paginator.count

    acting.load(owner, challenge, "claims", f"paper,text\n{making.PAPER},The Éclair model is 5% better\n")
    assert (found("éCLAIR 5%"), found("Table"), found("_")) == (([1], 1), ([], 0), ([], 0))


def test_each_column_holds_the_value_worked_out_beforehand(owner, challenge):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    submission = attempt(owner, challenge, "team/waves")
    judging.load(owner, challenge, judging.record({judging.WAVE: "falsified", judging.HEAT: "toy"}))
    judge(owner, case_of(submission), "verified")
    release(owner, challenge)
    judge(owner, case_of(submission, 2), "toy", reduced="One seed")

    row = ListedSubmission.objects.get()
    assert (row.cases, row.cases_reviewed, row.cases_decided, row.claims, row.decided) == (2, 2, 2, 2, 2)
    assert (row.points, row.released, row.released_points) == (2 + 1, 1, 2)
    assert (row.is_judged, row.judged, row.judge_points, row.judge_points_on_older_claims) == (True, 2, 3, 0)
    assert (row.open_judged, row.open_judge_points) == (1, 2)
    assert (row.withdrawn, row.gate_fails, row.missed_anchor) == (False, False, False)

    wave, heat = ListedCase.objects.order_by("position")
    assert (wave.value, wave.released, wave.opinion, wave.lean) == ("verified", True, "falsified", "verified")
    assert (heat.value, heat.released, heat.opinion, heat.lean) == ("toy", False, "toy", "toy")
    assert (list(reasons_in_rank(wave.open_rank)), wave.blind_rank) == (["falsified", "model"], 0)
    assert (heat.open_rank, heat.blind_rank) == (0, 0)


@pytest.mark.parametrize(
    "word", ["éclair", "cla", "5%", 'a"b', "NEAR(x*", "r_2", "r%2", "ß", "clair-", "\\n"]
)
def test_the_index_finds_what_reading_every_claim_does(owner, challenge, word):
    texts = ["The Éclair is 5% better", 'Straße a"b near(x*', "r_2 and \\n", "r 2 rx2"]
    claims = {"papers": [{"orid": "p1"}], "claims": {"p1": [{"text": text} for text in texts]}}
    acting.load(owner, challenge, "claims", json.dumps(claims))
    entries = ClaimEntry.objects.all()
    assert len(entries) == len(texts)
    found = entries.filter(pk__in=claim_search.entries_containing(word))
    assert set(found) == {entry for entry in entries if word.casefold() in entry.text.casefold()}

import csv
import io
import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.cases import dismissals, linking
from reviews.models import Finding
from reviews.scoring.reasons import reasons_in_rank
from reviews.submissions import withdrawals
from reviews.triage import triage
from tests.support import acting, crowding, judging, making, tracing
from tests.support.acting import case_of, judge

CASES = "/challenges/spring/cases/"


def reasons(user, case):
    return [
        r.label
        for r in reasons_in_rank(triage.triaged_cases(user.memberships.get()).get(pk=case.pk).rank).values()
    ]


def listed(client, **query):
    return [row.case for row in client.get(CASES, query).context["cases"]]


def test_each_row_says_why_it_is_there(owner, challenge, reviewer, submission, as_user):
    book = acting.submit(owner, challenge, making.logbook("**Verdict: falsified.** The wave error is 9%."))
    assert reasons(owner, case_of(submission)) == ["passed its own rule but missed the anchor"]
    assert reasons(owner, case_of(book)) == ["reported as falsified"]
    assert reasons(owner, case_of(book, 2)) == ["no target was found for it"]
    assert reasons(owner, case_of(submission, 2)) == []

    judging.load(owner, challenge, judging.record({judging.WAVE: "falsified", judging.HEAT: "toy"}))
    judge(reviewer, case_of(submission), "verified")
    judge(reviewer, case_of(book, 2), "inconclusive")
    assert "no target was found for it" in reasons(owner, case_of(book, 2))  # or it would betray the verdict
    linking.link_targets(reviewer, case_of(book, 2), [], seen=0)
    assert reasons(owner, case_of(book)) == ["reported as falsified", "submissions disagree"]
    assert reasons(owner, case_of(submission))[1:] == ["submissions disagree"]
    assert reasons(owner, case_of(book, 2)) == ["model and person disagree", "claim left out"]

    client = as_user(owner)
    assert "Model and person disagree</li>" in client.get(CASES).text
    assert listed(client) == [case_of(book), case_of(book, 2), case_of(submission, 2), case_of(submission)]
    assert "Reported as falsified (1)" in client.get(challenge.get_absolute_url()).text
    assert [
        row.pk for row in client.get(challenge.get_absolute_url(), {"reason": "model"}).context["listed"]
    ] == [book.pk]


def test_a_serious_finding_flags_its_case_until_it_is_dismissed(owner, challenge):
    broken = acting.submit(owner, challenge, making.replication("0.9"))
    assert reasons(owner, case_of(broken)) == ["serious finding", "broke its own rule"]
    assert reasons(owner, case_of(broken, 2)) == []
    dismissals.dismiss_finding(owner, broken.latest, Finding.objects.get(severity="problem").key, "Known")
    assert reasons(owner, case_of(broken)) == ["broke its own rule"] == case_of(broken).flags


def test_the_address_filters_searches_and_sorts(owner, challenge, reviewer, submission, as_user):
    other = acting.submit(owner, challenge, making.replication("0.001"), participant="Abe")
    judge(reviewer, case_of(other, 2), "toy", reduced="grid")
    client, (a, b), (c, d) = as_user(owner), submission.latest.cases.all(), other.latest.cases.all()
    assert listed(client, reason="any") == [a]
    assert listed(client, reason="none", state="unreviewed") == [b, c]
    assert (
        listed(client, verdict="toy")
        == listed(client, state="pending")
        == listed(client, judged_by=reviewer.pk)
        == [d]
    )
    assert listed(client, q="HEAT abe") == [d]
    assert listed(client, q=making.PAPER, sort="participant") == listed(client, sort="newest") == [c, d, a, b]
    assert listed(client, submission=other.pk, sort="paper") == [c, d]
    by_urgency = client.get(challenge.get_absolute_url(), {"sort": "urgent"}).context["listed"]
    assert [row.pk for row in by_urgency] == [submission.pk, other.pk]


@pytest.mark.parametrize(
    "query", [{"state": "nonsense"}, {"paper": "x"}, {"paper": "9" * 30}, {"q": "a\0"}, {"sort": "pk"}]
)
def test_a_filter_that_cannot_be_applied_matches_nothing_and_says_so(owner, submission, as_user, query):
    for url in (CASES, "/challenges/spring/"):
        page = as_user(owner).get(url, {"show": "nonsense"} if "state" in query and url != CASES else query)
        assert (page.context["rows"].paginator.count, "cannot be applied" in page.text) == (0, True)


def test_a_saved_view_is_an_address_and_an_organizers_is_shared(owner, reviewer, second, submission, as_user):
    organizer, first = as_user(owner), as_user(reviewer)
    assert (
        organizer.post(f"{CASES}views/?reason=any&page=3&q=", {"name": "<Flagged>"}).url
        == f"{CASES}?reason=any"
    )
    first.post(f"{CASES}views/?mine=judged", {"name": "Mine"})
    assert [view.name for view in as_user(second).get(CASES).context["views"]] == ["<Flagged>"]
    assert '?reason=any" >&lt;Flagged&gt;' in tracing.markup(first.get(CASES).text)
    first.post(f"/challenges/spring/views/{submission.challenge.saved_views.get(name='Mine').pk}/forget/")
    assert len(first.get(CASES).context["views"]) == 1


@pytest.mark.e2e
def test_at_full_size_queries_do_not_grow_and_each_number_equals_its_rows_and_its_export(
    owner, challenge, reviewer, second, submission, as_user
):
    for position in (1, 2):
        judge(reviewer, case_of(submission, position), "verified")
        judge(second, case_of(submission, position), "verified" if position == 1 else "inconclusive")
    acting.upload(owner, challenge, making.replication() | {"more.txt": b"1"}, revises=submission)
    withdrawals.withdraw_submission(
        owner, acting.submit(owner, challenge, making.replication("0.02"), participant="Gone"), "Asked"
    )
    assert acting.upload(owner, challenge, b"not an archive").error
    assert not acting.submit(owner, challenge, {"run.jsonl": tracing.session()}).latest.cases.exists()
    organizer, blind = as_user(owner), as_user(reviewer)
    pages = [(organizer, page) for page in ("", "cases/", "dashboard/", "plan/", "release/", "log/")]
    pages += [(blind, page) for page in ("", "cases/", "work/")]

    def queries():
        counts = []
        for client, page in pages:
            with CaptureQueriesContext(connection) as made:
                assert client.get(f"/challenges/spring/{page}").status_code == 200
            counts.append(len(made))
        return counts

    few = queries()
    crowding.crowd(submission, 5998, 35_906)
    assert few == [15, 11, 24, 21, 28, 9, 14, 10, 12]
    # A page that holds only flagged cases saves the query for the others' warnings.
    assert all(with_many <= with_few for with_many, with_few in zip(queries(), few, strict=True))

    figures = re.findall(
        r'<a class="figure[^>]*href="([^"]+)">.*?<b>([\d,]+)</b>',
        tracing.markup(organizer.get("/challenges/spring/dashboard/").text),
    )
    numbers = {unescape(url): int(number.replace(",", "")) for url, number in figures}
    assert (
        numbers[CASES],
        numbers["/challenges/spring/"],
        numbers["/challenges/spring/?show=withdrawn"],
    ) == (35_908, 6000, 1)
    assert sum(number for url, number in numbers.items() if "state=" in url) == 35_908
    assert (numbers[f"{CASES}?state=disputed"], numbers[f"{CASES}?judged_by={second.pk}"], len(numbers)) == (
        1,
        2,
        33,
    )
    for url, number in numbers.items():
        page = organizer.get(url)
        assert page.context["rows"].paginator.count == number, url
        if number and url != f"{CASES}?state=unreviewed":  # all but two of the rows that are exported anyway
            exported = organizer.get(
                unescape(re.search(r'href="([^"]*matching\.csv[^"]*)', page.text)[1])
            ).text
            assert len(list(csv.DictReader(io.StringIO(exported)))) == number, url

"""Each page offers the next step, and nobody has to say what the site can tell."""

import json

import pytest
from django.core.files.base import ContentFile
from sesame.utils import get_query_string

from reproof.demo.builders import Logbook, cell
from reviews.challenges import challenges
from reviews.models import AuditEntry
from tests.support import acting, grading, making


def test_a_sign_in_link_opens_ones_only_challenge_where_ones_work_is(client, owner, challenge, reviewer):
    def follow(user):
        user.refresh_from_db()
        return client.get(f"/sign-in/link/{get_query_string(user)}").url

    assert follow(reviewer) == "/challenges/spring/work/"
    assert 'href="/challenges/spring/work/"' in client.get("/").text
    assert follow(owner) == "/challenges/spring/"
    challenges.create_challenge(owner, "Autumn")
    assert follow(owner) == "/"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (acting.CLAIMS, "Load claims"),
        (json.dumps({making.PAPER: ["The threshold, comparator and id hold."]}, indent=1), "Load claims"),
        (acting.ANCHORS, "Load anchors"),
        ("Our anchors\n\n" + acting.ANCHORS.replace(",", ";").upper(), "Load anchors"),
        ("id,paper,comparator\na,b,<\n", "no column named threshold"),
    ],
)
def test_a_files_columns_say_whether_it_holds_claims_or_anchors(owner, challenge, as_user, text, expected):
    posted = {"file": ContentFile(text.encode(), name="table.csv")}
    assert expected in as_user(owner).post("/challenges/spring/load/", posted).text


def test_an_import_leads_to_its_submission(owner, challenge, as_user):
    job = acting.upload(owner, challenge, making.replication())
    page = as_user(owner).get(job.get_absolute_url()).text
    assert f'href="{job.revisions.get().get_absolute_url()}">Open the submission' in page


def test_the_overview_begins_with_the_next_step(owner, submission, as_user):
    def top_and_rest():
        page = as_user(owner).get(submission.get_absolute_url(), follow=True).text
        return page.split("Did the agent finish?")

    assert "Review claim 1" in top_and_rest()[0]
    for position in (1, 2):
        acting.judge(owner, acting.case_of(submission, position), "inconclusive")
    top, rest = top_and_rest()
    assert ("Issue a signed report" in top, "Issue a signed report" in rest) == (True, False)
    assert "It names you as “Site owner”" in top
    acting.issue(owner, submission)
    assert ["Issue a signed report" in part for part in top_and_rest()] == [False, True]


def test_the_rubrics_list_typesets_formulas(owner, submission, as_user):
    items = [{"criteria": text, "score": 1} for text in ("It ran.", "The $L_2$ error is small.")]
    grading.attach(owner, submission.paper, items)
    assert 'alt="L_2"' in as_user(owner).get(f"/revisions/{submission.latest.pk}/rubric/").text


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("VERDICT inconclusive", ["verdict.given"]),
        ("reviewer", ["verdict.given"]),
        ("Zoë", ["paper.pdf"]),
        ("attached", ["paper.pdf"]),
        ("verdict quince", []),
        ("%", []),
    ],
)
def test_the_audit_log_is_searched_by_what_it_shows(owner, challenge, reviewer, as_user, query, found):
    submission = acting.submit(owner, challenge, making.replication())
    acting.judge(reviewer, acting.case_of(submission), "inconclusive")
    AuditEntry.write(owner, challenge, "paper.pdf", submission.paper, reason="From Zoë")
    page = as_user(owner).get("/challenges/spring/log/", {"q": query})
    assert [entry.action for entry in page.context["rows"]] == found


def test_the_audit_log_tells_a_ruling_from_a_verdict(owner, challenge, reviewer, case, as_user):
    acting.judge(reviewer, case, "verified")
    acting.judge(acting.member(challenge, "reviewer", "other"), case, "inconclusive")
    acting.judge(owner, case, "verified", is_ruling=True)
    rows = as_user(owner).get("/challenges/spring/log/", {"q": "ruling"}).context["rows"]
    assert [entry.author for entry in rows] == [owner]


def test_a_paper_that_the_files_mention_is_set_with_one_press(owner, challenge, as_user):
    files = making.replication(paper="")
    files["README.md"] = b"We follow arXiv:2601.00099."
    submission, browser = acting.submit(owner, challenge, files), as_user(owner)
    assert (
        '<button name="paper" value="2601.00099">' in browser.get(submission.latest.get_absolute_url()).text
    )


def test_a_limit_is_quoted_once_and_without_the_markup_of_its_links(owner, challenge, as_user):
    limit = "For claims 1 and 2 the [network](../net.py) was not trained, so f[0](x) is a guess."
    book = Logbook("Waves", paper=making.PAPER)
    for title, body in (("Claim 1", "It ran."), ("Claim 1, again", "It ran again."), ("Conclusion", limit)):
        book.page(title, cell(body))
    acting.load(owner, challenge, "claims", f"paper,text\n{making.PAPER},It runs.")
    case = acting.case_of(acting.submit(owner, challenge, book.build()))
    page = as_user(owner).get(case.get_absolute_url()).text
    assert len(case.target_ids) == 2
    assert page.count("the network was not trained, so f[0](x) is a guess.") == 1


def test_a_folder_opens_its_submission_unless_there_is_something_to_tell(owner, challenge, as_user):
    first, again = (acting.upload(owner, challenge, making.replication()) for _ in range(2))
    client = as_user(owner)
    opened = client.get(first.get_absolute_url(), {"then": "open"})
    assert opened.url == first.revisions.get().get_absolute_url()
    assert "so nothing changed" in client.get(again.get_absolute_url(), {"then": "open"}).text
    first.title = "waves.tar"
    assert str(first) == "waves"


def test_only_a_reviewer_is_asked_whether_evidence_addresses_a_claim(owner, challenge, submitter, as_user):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    url = acting.case_of(acting.submit(submitter, challenge, making.replication())).get_absolute_url()
    question, statement = "Does it address this claim?", "Reproof guessed that this addresses the claim."
    reviewers, submitters = (as_user(user).get(url).text for user in (owner, submitter))
    assert (question in reviewers, statement in reviewers) == (True, False)
    assert (question in submitters, statement in submitters) == (False, True)


def test_a_target_is_called_a_target(owner, challenge, as_user):
    case = acting.case_of(acting.submit(owner, challenge, making.replication(paper="2601.00099")))
    page = as_user(owner).get(case.get_absolute_url()).text
    assert "Add to this target" in page
    assert "this claim" not in page

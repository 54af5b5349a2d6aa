import re

import pytest
from django.urls import reverse
from sesame.utils import get_query_string

from reproof.demo import review
from reproof.demo.challenge import first_report_job, load_demo
from reproof.demo.submissions import FLOWS_WORKSPACE, HASTY_REPOSITORY
from reviews.challenges import challenges
from reviews.models import AuditEntry, Challenge, Report, Rerun, Submission, User
from reviews.reports import issuing
from reviews.reports.pdf import typesetting
from reviews.reruns import runners
from tests.support import acting, making, needs
from workspaces.storage import store

# Each link of "Start here", and what its page must show to a visitor who has reviewed nothing.
PROMISES = {
    "A passed rule hides a missed anchor": ["MATCHED", "4.8% &gt; 1%", "after the result was known"],
    "A person steps in": ["A person stepped in once", "Loosen the tolerance"],
    "A number differs from its output": ["This gives 0.000413", "has 0.000473"],
    "A verdict is typed into the code": ["the constant value “PASS”", "has 2.1", "no real model"],
    "An honest work is Verified": [
        '<b class="verdict verified">Verified</b>',
        "No warnings",
        'class="unseen" > Claim 2: Halton',
    ],
    "Run its code again": ["python run.py"],
    "A notebook": ["reproduction.ipynb, cell 4", 'class="unseen" > Claim 1: relative error'],
    "A Trackio logbook": ["Error against collocation points"],
    "A rubric": ["4 of 8"],
    "The dashboard": ["Demo reviewer 2", "3 cases decided and not yet released"],
    "Two reviewers disagree": ["Uphold Toy", "Uphold Verified"],
    "The released results": ["7 of 18 official claims", "Demo team D"],
    "next release": ["Release 3 decisions", "Evidence not supplied"],
    "leaderboard": ["10 of 18 official claims"],
    "A signed report": ["Signed report"],
}


def text_of(client, address):
    answer = client.get(address, follow=True)
    assert answer.status_code == 200
    return " ".join(answer.content.decode().split())


def links_of(page):
    main = page[page.index("<main") :]
    return {words.strip(): address for address, words in re.findall(r'href="([^"]+)">([^<]+)</a>', main)}


def test_the_first_page_leads_to_all_that_it_promises(owner, client):
    load_demo(owner)
    links = links_of(text_of(client, reverse("sign-in-link") + get_query_string(owner)))
    assert links.keys() == PROMISES.keys()
    for words, promised in PROMISES.items():
        page = text_of(client, links[words])
        assert [part for part in [*promised, "Synthetic", "Start here"] if part not in page] == [], words
    assert not Rerun.objects.exists()
    assert all(user.name.startswith("Demo ") for user in User.objects.exclude(pk=owner.pk))

    most_urgent = client.get("/challenges/demo/cases/").context["cases"][0].case
    assert most_urgent.get_absolute_url() == links["A passed rule hides a missed anchor"]


def test_an_interrupted_start_leaves_nothing_and_a_later_one_keeps_the_visitors_work(
    owner, as_user, monkeypatch
):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(review, "_tell_and_hear_the_team", interrupt)
        with pytest.raises(KeyboardInterrupt):
            load_demo(owner)
    assert (Challenge.objects.count(), Submission.objects.count(), User.objects.count()) == (0, 0, 1)

    challenge = load_demo(owner)
    hasty = HASTY_REPOSITORY.stored_in(challenge)
    as_user(owner).post(reverse("submission-paper", args=[hasty.pk]), {"paper": "demo-flows"})
    entries = AuditEntry.objects.count()
    assert (load_demo(owner), AuditEntry.objects.count()) == (challenge, entries)
    links = links_of(text_of(as_user(owner), "/demo/"))
    assert PROMISES.keys() - links.keys() == {
        "A number differs from its output",
        "A verdict is typed into the code",
    }


def test_it_says_why_there_is_no_report_or_rerun_and_issues_the_report_once_it_can(
    owner, as_user, monkeypatch
):
    with monkeypatch.context() as patched:
        patched.setattr(typesetting, "_load_weasyprint", lambda: None)
        challenge = load_demo(owner)
        acting.run_jobs()
    runners.note_alive(runners.find_runner(runners.create_runner("local")), "Bubblewrap is not installed.")
    page = text_of(as_user(owner), "/demo/")
    assert ("apt install libpango" in page, "Bubblewrap is not installed." in page) == (True, True)
    assert PROMISES.keys() - links_of(page).keys() == {"A signed report", "Run its code again"}

    needs.pango()
    load_demo(owner)
    acting.run_jobs()
    report = Report.objects.get(submission=FLOWS_WORKSPACE.stored_in(challenge))
    assert (report.released, issuing.status_of_report(report).superseded) == (True, False)
    assert "Synthetic" in text_of(as_user(owner), report.get_absolute_url())
    assert all("synthetic" in page for page in acting.pages_of(store.read_blob(report.sha256)))
    assert report.get_absolute_url() in text_of(
        as_user(owner), first_report_job(challenge).get_absolute_url()
    )


def test_the_demo_of_an_earlier_release_opens_as_it_was_left(owner, as_user):
    challenge = challenges.create_challenge(owner, "Demo challenge", slug="demo", synthetic=True)
    acting.submit(owner, challenge, making.logbook(), participant="agent-b")
    assert (load_demo(owner), challenge.submissions.count()) == (challenge, 1)
    assert links_of(text_of(as_user(owner), "/demo/")) == {"Open its submissions": "/challenges/demo/"}


def test_a_real_challenge_named_demo_has_no_such_page(owner, as_user):
    challenges.create_challenge(owner, "Demo")
    assert as_user(owner).get("/demo/").status_code == 404
    assert "Start here" not in text_of(as_user(owner), "/challenges/demo/")

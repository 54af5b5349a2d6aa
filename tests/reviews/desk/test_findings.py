import html
import io
import random
import re

import pytest
from django.urls import reverse
from PIL import Image

from reproof.demo.builders import Replication, cell, paper_pdf, run_cell
from reviews.cases import dismissals, likeness
from reviews.models import Finding
from reviews.papers import papers
from tests.support import acting, making, tracing
from tests.support.acting import case_of, submit
from workspaces.checks import runner
from workspaces.rendering import searching
from workspaces.rendering.paper_pages import page_of_place, places_named_in

HTMX = {"HX-Request": "true"}


def troubled(**changes):
    """Return files whose first target breaks its rule, and has three files that changed since recording."""
    files = making.replication(error="0.9")
    touched = ("src/tab_wave.py", "configs/tab_wave.json", "spec/traces/tab_wave.md")
    return files | {path: files[path] + b" " for path in touched} | changes


def codes(rows):
    return [row.code for row in rows]


def prose(seed):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefgh", k=6)) for _ in range(400))


def test_a_case_shows_its_three_most_useful_findings_and_no_verdict_is_set(owner, challenge, as_user):
    submission = submit(owner, challenge, troubled())
    first, second = (as_user(owner).get(case_of(submission, n).get_absolute_url()).context for n in (1, 2))
    assert codes(first["case_findings"].first) == ["rule-broken", "hash-changed", "hash-changed"]
    assert (codes(first["case_findings"].later), second["case_findings"].first) == (["hash-changed"], [])
    assert acting.decision_on(case_of(submission)) is None
    assert "problem found" in as_user(owner).get(challenge.get_absolute_url(), {"show": "problem"}).text


def test_a_dismissal_needs_a_reason_reaches_the_report_and_can_be_taken_back(owner, challenge, as_user):
    submission, client = submit(owner, challenge, making.replication(error="0.9")), as_user(owner)
    url, form = reverse("dismiss", args=[submission.latest.pk]), {"key": Finding.objects.get().key}
    assert "Say why" in client.post(url, form, follow=True).text
    assert "listed at the end: rule-broken" in acting.pages_of(acting.issue(owner, submission)[1])[0]
    client.post(url, form | {"reason": "A unit mix-up"})
    assert client.get(case_of(submission).get_absolute_url()).context["case_findings"].first == []
    first, *others = acting.pages_of(acting.issue(owner, submission)[1])
    assert "Problems that the checks found" not in first
    assert "dismissed by Site owner: A unit mix-up" in " ".join([first, *others])
    client.post(url, form | {"restore": ""})
    assert Finding.objects.get().dismissal is None


def test_a_dismissal_outlives_a_recheck_and_a_revision_until_its_file_changes(owner, challenge):
    submission = submit(owner, challenge, troubled())
    for finding in submission.latest.findings.all():
        dismissals.dismiss_finding(owner, submission.latest, finding.key, "Harmless")
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    submit(owner, challenge, troubled(**{"src/tab_wave.py": b"rewritten"}))
    assert [row.at for row in submission.latest.findings.filter(dismissal=None)] == ["src/tab_wave.py"]


def test_a_check_that_fails_says_so_and_does_not_stop_the_import(owner, challenge, monkeypatch):
    monkeypatch.setitem(runner.WORKSPACE_CHECKS, "reruns", lambda workspace: 1 / 0)
    submission = submit(owner, challenge, making.replication(error="0.9"))
    assert codes(submission.latest.findings.all()) == ["rule-broken", "check-failed"]


def test_an_import_whose_checks_could_not_run_is_not_called_clean(owner, challenge, as_user, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(likeness, "signature_of", lambda *_: 1 / 0)
        (found,) = acting.upload(owner, challenge, making.replication()).result["workspaces"]
    assert (found["outcome"], "not checked" in found["message"]) == ("imported", True)
    notes = reverse("notes", args=[challenge.submissions.get().latest.pk])
    assert "have not run" in as_user(owner).get(notes).text
    acting.upload(owner, challenge, making.replication())
    assert "have nothing to point out" in as_user(owner).get(notes).text


def test_loading_official_claims_checks_again(owner, challenge):
    submission = submit(owner, challenge, making.logbook())
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    assert codes(submission.latest.findings.all()) == ["fewer-claims"]


def test_a_revision_shows_a_loosened_rule_with_its_diff(owner, challenge, as_user):
    submit(owner, challenge, making.replication(tolerance="rel_error <= 0.01"))
    revision = submit(owner, challenge, making.replication(tolerance="rel_error <= 0.05")).latest
    page = as_user(owner).get(reverse("changes", args=[revision.pk]))
    assert codes(page.context["findings"]) == ["tolerance-loosened"]
    assert re.search(
        r'class="removed">-tab_wave.*<mark>0.01<.*class="added">\+tab_wave.*<mark>0.05<', page.text
    )
    later = submit(owner, challenge, making.replication() | {"note.txt": b"A trivial change"}).latest
    assert later.findings.get(code="tolerance-loosened").message.startswith("Against revision 1")


def test_near_identical_work_is_pointed_out_to_reviewers_alone(owner, challenge, submitter, as_user):
    original = submit(owner, challenge, making.logbook(prose(1), space_id="first/a"))
    submit(owner, challenge, making.logbook(prose(1), "More.", space_id="first/b"))
    submit(owner, challenge, making.logbook(prose(2), space_id="honest/a"))
    assert not Finding.objects.exists()
    copy = submit(submitter, challenge, making.logbook(prose(1) + " A few words more."))
    assert original.latest.findings.get().other == copy
    assert "submission by first" in as_user(owner).get(copy.latest.get_absolute_url()).text
    assert "submission by" not in as_user(submitter).get(reverse("notes", args=[copy.latest.pk])).text
    submit(submitter, challenge, making.logbook(prose(3)))
    assert not Finding.objects.filter(code="near-identical", revision__is_latest=True).exists()


def test_numbers_and_paths_in_prose_lead_to_their_sources(owner, challenge, as_user):
    text = "The error is 0.04813 (out/result.json, `solve.py`), against 0.77291 in paper/code/run.py."
    files = {"out/result.json": b'{\n"fit": {\n"error": 0.048131}}', "deep/src/solve.py": b""}
    client = as_user(owner)
    submission = submit(owner, challenge, making.logbook(cell(text) + run_cell("python a.py", "ok")) | files)
    page = client.get(case_of(submission).get_absolute_url()).text
    for expected in (
        'title="No source found">0.77291<',
        'title="Not in this upload">paper/code/run.py<',
        'at=out%2Fresult.json" data-pane>out/result.json<',
        'at=deep%2Fsrc%2Fsolve.py" data-pane>solve.py<',
    ):
        assert expected in page
    link = html.unescape(re.search(r'class="number traced" href="([^"]*)"[^>]*>0.04813<', page)[1])
    pane = client.get(link, headers=HTMX).text
    assert ('<div data-line="3" class="marked">' in pane, "fit.error" in pane) == (True, True)


def test_the_authors_limits_stand_beside_their_verdict(owner, challenge, as_user):
    conclusion = (
        b"# Conclusion\n\nFor claim 1 the network was not trained at all. Claim 2 was not run on real data."
    )
    files = making.logbook("**Verdict: verified.**") | {
        ".trackio/logbook/pages/conclusion/page.md": conclusion
    }
    page = as_user(owner).get(case_of(submit(owner, challenge, files)).get_absolute_url()).text
    assert ("Limit: <q>For claim 1 the network was not" in page, "real data" in page) == (True, False)


def test_search_finds_text_in_any_file_masks_secrets_and_says_what_it_left(
    owner, challenge, as_user, monkeypatch
):
    secret = "AKIA" + "Q7" * 8
    files = {
        "a/deep.log": b"one\n" + b"x" * 900 + b" <Quince> end",
        "b.bin": b"\0quince",
        "z.log": b"y" * 9000,
    }
    revision = submit(
        owner, challenge, making.logbook() | files | {"env": f"quince {secret}".encode()}
    ).latest
    monkeypatch.setattr(searching, "MAX_BYTES_SEARCHED", 8000)
    page = as_user(owner).get(reverse("search", args=[revision.pk]), {"q": "QUINCE"}, headers=HTMX)
    assert [hit.at for hit in page.context["pane"]["search"].hits] == ["a/deep.log#L2", "env#L1"]
    assert "&lt;<mark>Quince</mark>&gt;" in page.text
    assert (secret in page.text, "Too large to search to the end: z.log" in page.text) == (False, True)


@pytest.mark.parametrize(
    ("claim", "pages"),
    [
        ("It holds (Tab. 2).", [3]),
        ("Propositions 2 and 3.1 (Section 4)", [2, 3, 2]),
        ("(Figs. 1 and 12, Tables 2-3)", [2, None, 3, None]),
        ("See Figure 12.", [None]),
        ("No reference, for 2 tables.", []),
    ],
)
def test_the_page_of_what_a_claim_names(claim, pages):
    texts = [
        "We prove Proposition 2 and give results in\r\nTable 2. They are good.",
        "4 Theory\r\nProposition 2 (Mass). It holds.\r\nTable 20: Other.\r\nFigure 1: A plot.",
        "Proposition 3.1. So does this.\r\nTable 2: Errors.",
    ]
    assert [page_of_place(place, texts) for place in places_named_in(claim)] == pages


def test_the_papers_figure_stands_beside_the_reproduced_one(owner, challenge, as_user):
    workspace = Replication("Waves")
    workspace.target("fig", "Figure 2", "1", {"e": 0}, output=("svg", b"<svg/>"))
    submission, client = submit(owner, challenge, workspace.build(), paper_id="waves"), as_user(owner)
    curve = [0, 1, 0.5]
    pdf = paper_pdf(
        ["As Figure 2 shows"], [curve, "Figure 1: First.", "Some text.", curve, "Figure 2: Second."]
    )
    papers.attach_pdf(owner, submission.paper, pdf)
    page = client.get(case_of(submission).get_absolute_url()).text
    assert f'/revisions/{submission.latest.pk}/paper/?page=2" data-pane data-tab="paper"' in tracing.markup(
        page
    )
    image = Image.open(io.BytesIO(client.get(re.search(r'src="([^"]*figure.png[^"]*)"', page)[1]).content))
    assert 2 < image.width / image.height < 3  # one figure and its caption, not the page


def test_a_failed_comparison_with_an_older_revision_is_said(owner, challenge, monkeypatch):
    def check(workspace, context):
        if context.previous and "1.txt" in context.previous.tree:
            raise ValueError
        return []

    monkeypatch.setitem(runner.CONTEXT_CHECKS, "dropped targets", check)
    for number in (1, 2, 3):
        revision = submit(owner, challenge, making.replication() | {f"{number}.txt": b"1"}).latest
    assert revision.findings.get(code="check-failed").message.startswith("Against revision 1")

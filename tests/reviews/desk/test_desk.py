import csv
import html
import io
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from reproof.demo.builders import Replication, one_page_pdf
from reviews.models import Anchor
from reviews.reports.pdf import signatures
from reviews.results import exports
from reviews.reviewing import verdicts
from reviews.sheets import writing
from tests.support import acting, making
from tests.support.acting import case_of, judge

HTMX = {"HX-Request": "true"}


def form_for(user, case, **fields):
    seen = verdicts.seen_now(user, case)
    return {"seen_verdict": seen.verdict, "seen_fingerprint": seen.fingerprint, "value": "verified", **fields}


def test_other_verdicts_are_hidden_from_a_reviewer_until_they_give_theirs(owner, reviewer, case, as_user):
    judge(owner, case, "toy", "marmalade", reduced="The grid")
    text = as_user(reviewer).get(case.get_absolute_url()).text
    assert ("marmalade" in text, "verdict toy" in text, "reviewed by someone else" in text) == (
        False,
        False,
        True,
    )
    judge(reviewer, case)
    assert "marmalade" in as_user(reviewer).get(case.get_absolute_url()).text


def test_a_save_is_refused_until_reload_if_the_anchor_changed_meanwhile(owner, challenge, case, as_user):
    form = form_for(owner, case, reasons="My long text")
    acting.load(owner, challenge, "anchors", acting.ANCHORS.replace("1%", "5%"))
    response = as_user(owner).post(reverse("verdict", args=[case.pk]), form, headers=HTMX)
    assert response.status_code == 409
    assert all(
        part in response.text for part in ("Reload to see it", "My long text", form["seen_fingerprint"])
    )


def test_the_form_works_without_scripts(owner, submission, case, as_user):
    client, url = as_user(owner), reverse("verdict", args=[case.pk])
    refused = client.post(url, form_for(owner, case, value="toy", reasons="Kept"))
    assert (refused.status_code, "Say what was reduced" in refused.text, "Kept" in refused.text) == (
        422,
        True,
        True,
    )
    assert (
        client.post(url, form_for(owner, case, reasons="Fine")).url
        == case_of(submission, 2).get_absolute_url()
    )


def test_values_that_are_not_finite_never_pass_and_everything_agrees(owner, challenge, as_user):
    values = ["NaN", "Infinity", "-Infinity", "1e999", "null", "0", "0.01"]
    expected = ["invalid"] * 5 + ["within"] * 2
    results = "{" + ", ".join(f'"e{n}": {value}' for n, value in enumerate(values, 1)) + "}"
    numbers = range(1, 8)
    acting.load(
        owner, challenge, "claims", "paper,text\n" + "".join(f"{making.PAPER},Claim {n}\n" for n in numbers)
    )
    rows = "".join(f"a{n},{making.PAPER},{n},e{n},<=,0.01\n" for n in numbers)
    acting.load(owner, challenge, "anchors", f"id,paper,claim,metric,comparator,threshold\n{rows}")
    submission = acting.submit(owner, challenge, making.logbook() | {"results.json": results.encode()})
    client = as_user(owner)

    assert "5 of 7 cannot be checked" in client.get(challenge.get_absolute_url()).text
    for position, outcome in enumerate(expected, 1):
        page = client.get(case_of(submission, position).get_absolute_url()).text
        assert ("so it cannot be checked" in page) == (outcome == "invalid")
    exported = csv.DictReader(io.StringIO(client.get("/challenges/spring/cases.csv").text))
    assert [row["anchor"] for row in exported] == expected
    as_json = writing.render_rows(exports.case_rows(owner, challenge), exports.CASE_COLUMNS, "json")
    assert [row["anchor"] for row in json.loads(as_json)] == expected
    report, pdf = acting.issue(owner, submission)
    assert "5 of 7 cannot be checked" in acting.pages_of(pdf)[0]
    assert [
        a["result"] for a in signatures.verify_pdf(pdf, {report.signing_key}).review["anchors"]
    ] == expected


def test_mathematics_survives_on_screen_and_in_the_report(owner, challenge, as_user):
    claim = r"$w^*$ beats $v^*$ if \nu<0.1 and a_i>b_i; cost $3 to $5"
    acting.load(owner, challenge, "claims", f"paper,text\n{making.PAPER},{claim}\n")
    submission = acting.submit(
        owner, challenge, making.logbook("See __init__.py") | {"__init__.py": b"x = 1\n"}
    )
    judge(owner, case_of(submission), citations=["__init__.py#L1"])
    page = html.unescape(as_user(owner).get(case_of(submission).get_absolute_url()).text)
    report, pdf = acting.issue(owner, submission)
    for text in (page, " ".join(acting.pages_of(pdf))):
        assert r"if \nu<0.1 and a_i>b_i; cost $3 to $5" in text
        assert "__init__.py" in text
    assert ('alt="w^*"' in page, 'alt="v^*"' in page) == (True, True)
    assert signatures.verify_pdf(pdf, {report.signing_key}).review["cases"][0]["text"] == claim


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        ("a.csv", "<td>two, three</td>"),
        ("a.csv#L2", '<div data-line="2" class="marked">'),
        ("a.json#/b/1", '<div data-line="3" class="marked">'),
        ("long.log#L5000", '<div data-line="5000" class="marked"><code>line 5000</code>'),
        ("wide.log", "8,000 more characters"),
        ("a.md", 'class="maths"'),
        ("a.html", 'sandbox="allow-scripts"'),
        ("a.pdf", "Page 1 of a.pdf"),
        ("broken.pdf", "cannot be shown here"),
        ("a.bin", "cannot be shown here"),
        ("odd#L1", "the whole name"),
        ("nowhere.txt", "absent from the upload"),
    ],
)
def test_the_pane_shows_each_kind_of_file(owner, challenge, as_user, at, expected):
    files = {
        "a.csv": b'x,y\none,"two, three"\n',
        "a.json": b'{"b": [\n1,\n2]}',
        "long.log": b"".join(b"line %d\n" % number for number in range(1, 9001)),
        "wide.log": b"x" * 10_000,
        "a.md": b"$x^2$",
        "a.html": b"<p>a</p>",
        "a.pdf": one_page_pdf("a"),
        "broken.pdf": b"%PDF",
        "a.bin": b"\0\1",
        "odd#L1": b"the whole name",
    }
    revision = acting.submit(owner, challenge, making.logbook() | files).latest
    response = as_user(owner).get(reverse("open", args=[revision.pk]), {"at": at}, headers=HTMX)
    assert expected in response.text
    assert len(response.content) < 60_000


def test_submitted_bytes_are_never_served_as_something_that_runs(owner, challenge, as_user):
    files = making.logbook() | {"a.html": b"<script></script>", "a.js": b"", 'a".svg': b"<svg/>"}
    url, client = reverse("raw", args=[acting.submit(owner, challenge, files).latest.pk]), as_user(owner)
    for path, kind in (
        ("a.html", "application/octet-stream"),
        ("a.js", "application/octet-stream"),
        ('a".svg', "image/svg+xml"),
    ):
        headers = client.get(url, {"at": path}).headers
        assert (headers["Content-Type"], headers["X-Content-Type-Options"]) == (kind, "nosniff")
        assert headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")


def test_a_reviewer_picks_an_anchors_metric_in_the_browser(owner, challenge, as_user):
    acting.load(owner, challenge, "anchors", acting.ANCHORS.replace("rel_error", ""))
    submission, client = acting.submit(owner, challenge, making.replication()), as_user(owner)
    url = reverse("bind", args=[submission.latest.pk, Anchor.objects.get().pk])
    ((choice, _),) = client.get(url, {"q": "rel err"}, headers=HTMX).context["metrics"]
    assert "ratio or a percentage" in client.post(url, {"metric": choice, "seen": 0}).text
    client.post(url, {"metric": choice, "seen": 0, "unit": "ratio"})
    assert case_of(submission).anchor_outcome == "outside"


@pytest.mark.parametrize("size", [1, 6])
def test_query_counts_do_not_grow(owner, reviewer, challenge, as_user, size):
    workspace = Replication("Many")
    for number in range(size):
        workspace.target(f"t{number}", f"Table {number}", "1", {"e": 0})
        rows = f"a{number},{making.PAPER},e,<=,1\nb,paper{number},e,<=,1\n"
        acting.load(owner, challenge, "anchors", f"id,paper,metric,comparator,threshold\n{rows}")
    for number in range(size):
        submission = acting.submit(
            owner, challenge, workspace.build(), participant=f"{number}", paper_id=making.PAPER
        )
        judge(reviewer, case_of(submission), "falsified")
    for position in range(size):
        judge(reviewer, case_of(submission, position + 1), "falsified")
    client, counts = as_user(owner), {}
    for name, argument in {
        "challenge": challenge.slug,
        "papers": challenge.slug,
        "export-cases": challenge.slug,
        "paper": submission.paper_id,
        "revision": submission.latest.pk,
        "fidelity": submission.latest.pk,
        "case": case_of(submission).pk,
    }.items():
        with CaptureQueriesContext(connection) as queries:
            assert client.get(reverse(name, args=[argument])).status_code == 200
        counts[name] = len(queries)
    assert counts == {
        "challenge": 14,
        "papers": 5,
        "export-cases": 12,
        "paper": 12,
        "revision": 19,
        "fidelity": 9,
        "case": 16,
    }

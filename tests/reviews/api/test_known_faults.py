"""Faults that other review tools have had."""

import csv
import io
import json
import re

import pytest

from reproof.demo.builders import Replication
from reviews.api.cases import CaseFilters
from reviews.api.urls import ENDPOINTS
from reviews.models import Case
from reviews.people import conflicts, memberships
from tests.reviews.api.populated import Populated
from tests.support import acting, making
from tests.support.calling import Caller

VALUES = ["NaN", "Infinity", "-Infinity", "1e999", "null", "0", "0.01"]
OUTCOMES = ["invalid"] * 5 + ["within"] * 2


def strict_json(response):
    assert response.status_code == 200
    return json.loads(response.content, parse_constant=pytest.fail)


def test_numbers_that_are_not_finite_never_pass_and_list_api_csv_and_pdf_agree(
    api, owner, challenge, as_user
):
    workspace = Replication("Odd numbers", source=f"https://arxiv.org/abs/{making.PAPER}")
    anchors = "id,paper,metric,comparator,threshold\n"
    for number, value in enumerate(VALUES):
        workspace.target(f"t{number}", f"Table {number}", f"error{number} <= 0.01", {f"error{number}": value})
        anchors += f"a{number},{making.PAPER},error{number},<=,0.01\n"
    acting.load(owner, challenge, "anchors", anchors)
    submission, client = acting.submit(owner, challenge, workspace.build()), as_user(owner)

    cases = strict_json(api.client.get("/api/v1/challenges/spring/cases/"))["results"]
    assert [case["anchor"] for case in cases] == OUTCOMES
    assert [case["own_rule"] == "pass" for case in cases] == [False] * 5 + [True] * 2
    observed = strict_json(api.client.get(f"/api/v1/revisions/{submission.latest.pk}/"))["observations"]
    assert [(o["value"], o["result"]) for o in observed] == list(zip(VALUES, OUTCOMES, strict=True))
    assert [o["headroom"] for o in observed] == [None] * 6 + [0]
    for case, observation in zip(cases, observed, strict=True):
        assert strict_json(api.client.get(f"/api/v1/cases/{case['id']}/"))["observations"] == [observation]
    assert api.all("challenges/spring/cases/", anchor="within") == cases[5:]

    rows = list(csv.DictReader(io.StringIO(client.get("/challenges/spring/cases.csv").text)))
    assert [(row["anchor_value"].lstrip("'"), row["anchor"]) for row in rows] == list(
        zip(VALUES, OUTCOMES, strict=True)
    )

    assert "5 of 7 cannot be checked" in client.get(challenge.get_absolute_url()).text
    pdf = " ".join(acting.pages_of(acting.issue(owner, submission)[1]))
    printed = re.findall(r"Table \d (?:\? cannot tell|✓ pass) . (cannot be checked|within) Not reviewed", pdf)
    assert printed == ["cannot be checked"] * 5 + ["within"] * 2


def without_times(body):
    """A release's preview is stamped with the moment at which it was read."""
    return re.sub(rb'"previewed":"\d+T\d+', b"", body)


def everything_seen_by(caller, browser, ids):
    """Each address of the API, each value of each filter, and the exports."""
    paths = Populated(None, ids)
    urls = [paths.path(route) for route, endpoint in ENDPOINTS.items() if hasattr(endpoint, "get")]
    urls += [
        f"/api/v1/challenges/spring/cases/?limit=1&{name}={value}"
        for name, field in CaseFilters().fields.items()
        for value in getattr(field, "choices", ["marmalade"] if name == "search" else [])
    ]
    urls += [f"/api/v1/challenges/spring/leaderboard/?by={by}" for by in ("released_points", "judge_points")]
    answers = {url: caller.client.get(url) for url in urls}
    answers["issue"] = caller.client.post(paths.path("submissions/<int:id>/reports/"))
    for url in ("/challenges/spring/cases.csv", f"/reports/{ids['reports']}.pdf"):
        answers[url] = browser.get(url)
    return {
        url: (
            answer.status_code,
            b"" if "html" in answer["Content-Type"] else without_times(answer.getvalue()),
        )
        for url, answer in answers.items()
    }


@pytest.mark.parametrize(
    "who", ["blind reviewer", "submitter", "organizer who entered it", "organizer in conflict"]
)
def test_nothing_that_they_get_depends_on_which_verdict_someone_chose(
    who, owner, challenge, reviewer, submitter, as_user
):
    acting.load(owner, challenge, "claims", acting.CLAIMS + f"{making.PAPER},Quinces ripen in October.\n")
    rival = acting.submit(owner, challenge, making.replication("0.001"))
    submission = acting.submit(submitter, challenge, making.replication() | {"notes.md": b"Notes."})
    case, unaddressed = acting.case_of(submission), acting.case_of(submission, 3)
    assert unaddressed.target_ids == []
    user = submitter
    if who == "blind reviewer":
        user = acting.member(challenge, "reviewer", "second")
    elif who == "organizer who entered it":
        memberships.set_role(owner, submitter.memberships.get(), "organizer")
    elif who == "organizer in conflict":
        user = acting.member(challenge, "organizer", "second")
        conflicts.declare_conflict(user, user.memberships.get(), participant="Submitter")
    acting.judge(owner if user == submitter else user, acting.case_of(rival), "verified")
    caller, browser, revision = Caller(user), as_user(user), submission.latest
    ids = {"papers": submission.paper_id, "jobs": revision.job_id, "submissions": submission.pk}
    ids |= {"revisions": revision.pk, "cases": case.pk}

    acting.judge(reviewer, case, "falsified", "marmalade")
    acting.judge(reviewer, unaddressed, "falsified", "marmalade", citations=["notes.md"])
    ids["reports"] = acting.issue(reviewer, submission)[0].uuid
    before = everything_seen_by(caller, browser, ids)
    assert not any(b"marmalade" in body for _, body in before.values())
    assert sum(status == 200 for status, _ in before.values()) > 50

    acting.judge(reviewer, case, "verified", "On reflection.")
    acting.judge(reviewer, unaddressed, "inconclusive", "It is not addressed.")
    acting.issue(reviewer, submission)
    assert everything_seen_by(caller, browser, ids) == before


def test_a_reviewer_sees_verdicts_and_the_models_opinion_only_after_giving_their_own(api, reviewer, case):
    Case.objects.filter(pk=case.pk).update(judge_verdict="toy")
    caller, path = Caller(reviewer), f"cases/{case.pk}/"
    api.judge(case.pk, reasons="marmalade")
    shown = caller.get(path)
    assert (shown["state"], shown["decision"], shown["judge_verdict"]) == ("hidden", None, None)
    assert caller.all("challenges/spring/cases/", judge_verdict="toy") == []
    caller.get(f"{path}verdicts/", 403)
    Case.objects.filter(pk=case.pk).update(judge_verdict="toy")
    shown = caller.judge(case.pk)
    assert (shown["state"], shown["decision"], shown["judge_verdict"]) == ("decided", "verified", "toy")
    first, second = caller.all(f"{path}verdicts/")
    assert (first["reasons"], first["is_mine"], second["is_mine"], "id" in first) == (
        "marmalade",
        False,
        True,
        False,
    )

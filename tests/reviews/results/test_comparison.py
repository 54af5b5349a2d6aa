import base64
import re
from xml.etree import ElementTree

import pytest
from django.urls import reverse

from reproof.demo.builders import Replication
from reviews.assistant import judge_records
from reviews.assistant.judge_file import read_judge_file
from reviews.jobs import running
from reviews.models import Paper, Revision, Submission, SubmissionTag
from reviews.papers import loading
from reviews.results import charts, exports
from reviews.submissions import imports
from tests.support import acting, grading, judging, making, needs
from tests.support.acting import case_of, judge
from tests.support.judging import WAVE, record
from tests.support.needs import SAMPLES
from tests.support.releasing import attempt
from tests.support.tracing import words


@needs.samples
def test_the_samples_give_the_judges_twelve_points_and_two_fluxnet_attempts(owner, challenge, as_user):
    claims, verdicts = (
        SAMPLES / "challenge" / f"{n}.assembled.json" for n in ("claims_anchored", "verdicts")
    )
    loading.load_sheet(
        owner, challenge, loading.Sheet("claims", claims.name, claims.read_bytes()), reason="A test"
    )
    for expected in sorted(SAMPLES.glob("logbooks/*/expected.json")):
        assert not running.perform_job(imports.start_import(owner, challenge, expected.parent)).error
    acting.run_jobs()
    judge_records.load_records(owner, challenge, read_judge_file(verdicts.read_bytes()), name=verdicts.name)
    rows = list(exports.leaderboard_rows(owner, challenge))
    sums = [
        sum(row[name] for row in rows) for name in ("judge_points", "judge_points_on_older_claims", "points")
    ]
    assert sums == [12, 2, 0]
    assert "2 points on an older claim list" in as_user(owner).get("/challenges/spring/leaderboard/").text

    paper = Paper.objects.get(aliases__key="1krpajnd6u")
    page = as_user(owner).get(reverse("paper-grid", args=[paper.pk]))
    assert [each.label for each in page.context["attempts"]] == ["DineshAI", "kondratevakate"]
    assert [[bool(cell) for _, cell in cells] for _, cells in page.context["lines"]] == [[True, True]] * 6


def test_the_grid_shows_omissions_splitting_and_opposite_verdicts(owner, challenge, as_user):
    brief, split = (
        attempt(owner, challenge, "ann/waves", pages=1),
        attempt(owner, challenge, "bob/waves", pages=5),
    )
    judge(owner, case_of(brief), "verified")
    judge(owner, case_of(split), "falsified")
    judging.load(owner, challenge, record({WAVE: "toy"}, "ann/waves"))
    client, url = as_user(owner), reverse("paper-grid", args=[brief.paper_id])
    assert url in client.get(brief.paper.get_absolute_url()).text
    page = words(client.get(url).text)
    assert "Opposite verdicts by people on 1 claim 1 omission, where a submission has no target" in page
    assert "The work was cut into 1 to 5 targets" in page
    assert "Verified pending Model: Toy 1 target" in page
    assert "Not reviewed No target found" in page
    assert "on no official claim 0 3" in page
    listed = client.get("/challenges/spring/attempts/", {"show": "people"}).context["papers"]
    assert [(found.attempts, found.omitted, found.model_opposed) for _, found in listed] == [(2, 1, 0)]
    assert not client.get("/challenges/spring/attempts/", {"show": "model"}).context["papers"]


def test_many_attempts_become_marks_and_are_paged_but_all_are_counted(owner, challenge, as_user, monkeypatch):
    monkeypatch.setattr("reviews.results.views.comparison.ATTEMPTS_PER_PAGE", 3)
    monkeypatch.setattr("reviews.results.views.comparison.MAX_ATTEMPTS_IN_FULL", 2)
    first, *_, last = (attempt(owner, challenge, space) for space in ("a/1", "a/2", "b/1", "c/1"))
    judge(owner, case_of(first), "verified")
    judge(owner, case_of(last), "falsified")
    page = as_user(owner).get(reverse("paper-grid", args=[first.paper_id])).text
    assert 'aria-label="a (1): Verified; 1 target"' in page
    assert "People: 1 verified, 1 falsified" in page
    assert case_of(last).get_absolute_url() not in page


def test_without_official_claims_attempts_share_a_row_by_target_id(owner, challenge, as_user):
    for name, extra in (("ann", "fig_a"), ("bob", "fig_b")):
        workspace = Replication("Flows", source="https://arxiv.org/abs/2601.00099")
        workspace.target("tab", "Table 1", f"error <= 0.{len(extra) + (name == 'bob')}", {"error": "0.1"})
        workspace.target(extra, "A figure", "error <= 1", {"error": "0.1"})
        paper = acting.submit(owner, challenge, workspace.build(), participant=name).paper_id
    lines = as_user(owner).get(reverse("paper-grid", args=[paper])).context["lines"]
    assert [(row.name, len(row.cells)) for row, _ in lines] == [("tab", 2), ("fig_a", 1), ("fig_b", 1)]
    page = words(as_user(owner).get(reverse("paper-charts", args=[paper])).text)
    assert "Of 1 claim for which several submissions set a rule, 1 has the same mode" in page
    assert "and 0 the same rule" in page


def test_charts_keep_unknown_apart_from_zero(owner, challenge, as_user):
    acting.load(owner, challenge, "anchors", acting.ANCHORS)
    for name, error in (("ann", "0.1"), ("bob", "0.0001"), ("cy", "0")):
        acting.submit(owner, challenge, making.replication(error), participant=name)
    paper = attempt(owner, challenge, "dee/waves").paper_id
    for name, account in (("ann", {"seconds": 7200, "partial": ["seconds"]}), ("bob", {"seconds": 0})):
        Revision.objects.filter(submission__participant__name=name).update(trace_account=account)
    page = as_user(owner).get(reverse("paper-charts", args=[paper]))
    headroom = page.context["charts"].headroom
    assert headroom.outside == ((-1,), (), (), ())
    assert [row.values or row.text for row in headroom.rows[1:]] == [(2,), "within, no ratio", "unknown"]
    assert [row.text for row in page.context["charts"].elapsed.rows] == [
        "at least 2.0 h",
        "0 s",
        "unknown",
        "unknown",
    ]
    assert [row.text for row in page.context["charts"].replaced_runs.rows][2:] == ["0 of 2 runs", "unknown"]
    assert page.context["charts"].cost.is_empty
    assert page.text.count("<picture") == page.text.count("<summary>The figures") == 5

    whole = as_user(owner).get("/challenges/spring/charts/").context
    known = {row.label: row.text for row in whole["headroom"].rows if row.text != "0"}
    assert known == {
        "2× to 10× outside": "1",
        "Over 100× within": "1",
        "Within, no ratio": "1",
        "Unknown": "1",
    }
    assert whole["seconds"].rows[-1].text == "3"


def test_a_name_stays_text_in_a_chart_in_both_schemes():
    chart = charts.BarChart((charts.ChartRow("<script>$x^$\x01复现", (1,), "1"),))
    light, dark = (base64.b64decode(uri.partition(",")[2]).decode() for uri in (chart.light, chart.dark))
    assert "<script>$x^$ 复现" in ElementTree.fromstring(light).itertext()
    assert not set(re.findall("#[0-9a-f]{6}", light)) & set(re.findall("#[0-9a-f]{6}", dark))


def test_agreement_is_of_first_verdicts_and_each_cell_opens_its_cases(owner, challenge, reviewer, as_user):
    first, second = attempt(owner, challenge, "team/waves"), acting.member(challenge, "reviewer", "second")
    judging.load(owner, challenge, record())
    for position, value in ((1, "verified"), (2, "falsified")):
        judge(reviewer, case_of(first, position), value)
        judge(second, case_of(first, position), "verified")
    judge(second, case_of(first, 2), "falsified")
    judge(owner, case_of(first, 2), "falsified", is_ruling=True)
    client = as_user(owner)
    page = client.get("/challenges/spring/agreement/").context
    assert [row[:3] for row in page["people"].matrix.counts[:2]] == [(1, 0, 0), (1, 0, 0)]
    assert [row[:3] for row in page["model"].matrix.counts[:2]] == [(1, 0, 0), (0, 0, 1)]
    assert (page["people"].alpha, page["model"].alpha) == pytest.approx((0, 0.4))
    assert [(str(each.user), each.shared, each.unanimous) for each in page["reviewers"]] == [
        ("Reviewer", 2, 1),
        ("Second", 2, 1),
    ]
    for query, positions in (
        ("first=falsified&second=verified", [2]),
        ("with=model&second=verified", [1]),
        (f"reviewer={second.pk}&agreed", [1]),
        (f"reviewer={owner.pk}", []),
    ):
        cases = client.get(f"/challenges/spring/agreement/cases/?{query}").context["cases"]
        assert [case.position for case, _ in cases] == positions


def test_stage_scores_are_means_over_papers_for_each_grader_and_group(owner, challenge, as_user):
    waves, flows, _ = (
        acting.submit(owner, challenge, making.replication(paper=paper), participant="agent")
        for paper in (making.PAPER, "2601.00098", "2601.00099")
    )
    grading.import_grades(owner, waves, grading.judged(False, False, False))
    grading.import_grades(owner, waves, grading.judged(True, True, False))
    grading.import_grades(owner, flows, grading.judged(True, False, rows=grading.ROWS[1:]))
    grading.grade(owner, waves, grading.RUN)
    SubmissionTag.objects.create(submission=flows, name="held-out")
    Submission.objects.filter(pk=waves.pk).update(domain="Physics")

    def scores(**query):
        lines = as_user(owner).get("/challenges/spring/stages/", query).context["lines"]
        return {row.group: [mean and (mean.low, mean.high) for mean in means] for row, means in lines}

    assert scores() == {"": [(0.5, 1), None, None, (1, 1)]}
    assert scores(grader="tiny-judge") == {"": [(0.4375, 0.4375), (1, 1), (1, 1), (0, 0)]}
    by_tag = scores(grader="tiny-judge", split="tag:held-out")
    assert (by_tag["held-out"][:2], by_tag["Not held-out"][0]) == ([(0.375, 0.375), None], (0.5, 0.5))
    assert list(scores(grader="tiny-judge", split="domain")) == ["No domain", "Physics"]
    query = {"grader": "tiny-judge", "split": "domain", "system": waves.participant_id, "group": "Physics"}
    opened = as_user(owner).get("/challenges/spring/stages/", query).text
    assert [reverse("grading", args=[each.latest.pk]) in opened for each in (waves, flows)] == [True, False]

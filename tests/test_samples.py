"""Real public submissions, against the figures recorded beside them."""

import json
import re
from collections import Counter

import pytest
from django.urls import reverse

from reviews.cases import alignment
from reviews.jobs import running
from reviews.submissions import imports
from tests.support import acting, needs
from tests.support.needs import SAMPLES
from workspaces.files.limits import Limits
from workspaces.readers.discovery import discover_workspaces
from workspaces.readers.uploads import open_upload

pytestmark = needs.samples

WORKSPACES = sorted(SAMPLES.glob("paper-replication/*/workspace"))
LOGBOOKS = sorted(path.parent for path in SAMPLES.glob("logbooks/*/expected.json"))
REPOSITORIES = sorted(SAMPLES.glob("repositories/*/workspace"))
HASH_STATES = {
    "match": "match",
    "match_only_with_crlf": "line_endings",
    "mismatch": "changed",
    "file_absent": "absent",
}


def each(paths):
    return pytest.mark.parametrize(
        "path", paths, ids=["-".join(path.relative_to(SAMPLES).parts[:2]) for path in paths]
    )


def read(path):
    with open_upload(path, Limits()) as upload:
        (found,) = discover_workspaces(upload).workspaces
        return found, found.read()


@each(WORKSPACES)
def test_a_workspace_agrees_with_its_figures(path):
    (found, evidence), expected = read(path), json.loads((path.parent / "expected.json").read_text())
    assert len(found.tree) == expected["files"]
    assert Counter(target.recorded.text for target in evidence.targets) == expected["by_status"]
    assert (len(evidence.runs), evidence.run_counts["accepted"]) == (
        expected["runs"],
        expected["provenance_records"],
    )
    replaced = [run for run in evidence.runs if run.standing == "replaced"]
    assert [run.id for run in replaced] == expected["superseded_run_ids"]
    assert sum(run.same_output for run in replaced) == expected["superseded_with_same_bytes_as_final"]
    assert sum(run.seconds for run in evidence.runs) == expected["summed_run_seconds"]
    assert evidence.completion.recorded == expected["recorded_completion_ok"]
    assert (evidence.completion.result == "pass") == expected["completion_gate_passes_on_these_files"]
    assert {*expected["missing_required_files"], *expected["matched_outputs_absent"]} <= set(
        evidence.completion.absent
    )
    assert Counter(check.state for check in evidence.hashes) == {
        HASH_STATES[state]: number for state, number in expected["hash_check_totals"].items()
    }
    for target_id, recorded in expected["matched_targets"].items():
        facts = {fact.label: fact.value for fact in evidence.linkable[target_id].facts}
        assert (facts["Run"], facts["Seed"]) == (recorded["run_id"], recorded["seed"])
        assert [run.id for run in evidence.runs if target_id in run.targets] == recorded[
            "runs_declaring_output"
        ]


@each(LOGBOOKS)
def test_a_logbook_agrees_with_its_figures(path):
    (_, evidence), expected = read(path), json.loads((path / "expected.json").read_text())
    assert (evidence.title, evidence.space_id or None) == (expected["title"], expected["space_id"])
    assert next(iter(evidence.paper_ids), None) == expected["paper_id"]
    assert {
        page.path: (page.title, page.listed, Counter(cell.kind for cell in page.cells if cell.number))
        for page in evidence.pages
    } == {
        expected["logbook_root"] + p["file"]: (p["title"], p["listed"], p["cells_by_type"])
        for p in expected["pages"]
    }
    assert len(evidence.runs) == expected["all_on_disk"]["run_cells"]
    assert evidence.run_counts["failed"] == len(expected["nonzero_exits"])
    assert sum(f.code == "page-missing" for f in evidence.findings) == len(expected["listed_but_missing"])
    assert sum(f.code == "page-missing" and f.severity == "warning" for f in evidence.findings) <= 1
    numbers_by_slug = {}
    for target in evidence.targets:
        for number in target.claim_numbers:
            numbers_by_slug.setdefault(target.id.partition("/")[0], []).append(number)
    assert numbers_by_slug == {page["slug"]: page["claim_numbers"] for page in expected["claim_pages"]}


@each([*WORKSPACES, *LOGBOOKS, *REPOSITORIES])
@pytest.mark.e2e
def test_a_sample_imports_renders_every_page_and_yields_a_report(path, owner, challenge, as_user):
    job = running.perform_job(imports.start_import(owner, challenge, path))
    revision, client = job.revisions.get(), as_user(owner)
    evidence = revision.workspace.evidence
    urls = [
        reverse(name, args=[revision.pk])
        for name in ("revision", "gate", "fidelity", "notes", "runs", "files")
    ]
    for url in (*urls, *(case.get_absolute_url() for case in revision.cases.all())):
        assert client.get(url).status_code == 200, url
    for at in (*(page.path for page in evidence.pages), evidence.write_up):
        assert (
            client.get(reverse("open", args=[revision.pk]), {"at": at}).context["pane"]["file"].kind
            != "absent"
        )
    for page in evidence.pages:
        for at in (f"{page.path}#cell={cell.number}" for cell in page.cells if cell.kind == "figure"):
            shown = client.get(reverse("frame", args=[revision.pk]), {"at": at}).text
            for absent in re.findall(r"frames (\S+), which is not in the upload", shown):
                assert not list(path.rglob(absent.split("/")[-1]))
    assert (
        f"0 of {len(evidence.targets)} decided"
        in acting.pages_of(acting.issue(owner, revision.submission)[1])[0]
    )


def test_sindy_meets_its_own_rules_and_misses_one_anchor(commands):
    path, anchors = (
        SAMPLES / "paper-replication/sindy-agorokh/workspace",
        SAMPLES / "anchors/sindy-lorenz.csv",
    )
    (found,) = json.loads(commands.run("check", path, "--anchors", anchors, "--json").stdout)["workspaces"]
    within = [anchor["discrepancy"] for anchor in found["anchors"] if anchor["result"] == "within"]
    assert (len(within), max(within)) == (7, pytest.approx(1.74e-4, abs=5e-7))
    assert [anchor["id"] for anchor in found["anchors"] if anchor["result"] != "within"] == ["cubic_rmse"]
    rules = {target["id"]: target["own_rule"]["result"] for target in found["targets"]}
    assert (rules["fig_ex1_2d"], Counter(rules.values())) == ("pass", {"pass": 8, "unknown": 3})


def test_alignment_puts_a_right_page_first():
    hits = []
    for name, labels in json.loads((SAMPLES / "logbooks/alignment.json").read_text()).items():
        with open_upload(SAMPLES / "logbooks" / name, Limits()) as upload:
            (found,) = discover_workspaces(upload).workspaces
            suggested = alignment.suggest_targets(
                labels["claims"], found.read(), alignment.TargetWordIndex(found.tree, found.read())
            )
        for position, pages in labels["pages"].items():
            if pages:
                hits.append(
                    any(s.target.path.endswith(tuple(pages)) for s in suggested[int(position) - 1][:1])
                )
    assert sum(hits) >= 0.9 * len(hits) > 0


@pytest.mark.e2e
def test_the_challenges_own_claim_files_load(commands, owner):
    files = sorted([*SAMPLES.glob("challenge/c*.json"), *SAMPLES.glob("challenge/claims/*.json")])
    assert (
        "200 new"
        in commands.run("load", "icml", "claims", SAMPLES / "challenge/challenge_200_papers.json").stdout
    )
    for file in files:
        assert "claim list" in commands.run("load", "icml", "claims", file).stdout

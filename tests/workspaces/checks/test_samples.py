"""The checks on real submissions."""

import json
from collections import Counter
from itertools import combinations

import pytest

from benchmarks import fakes
from benchmarks.samples import GROUPS, SAMPLES, load_group, load_sample
from tests.workspaces.checks.helpers import findings, read_revision
from workspaces.checks import CheckedWorkspace
from workspaces.checks.numbers import trace_numbers
from workspaces.checks.similarity import (
    NEAR_IDENTICAL,
    estimate_similarity,
    minhash_signature,
    workspace_shingles,
)

pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the real samples are not in ../shared/samples")


def count_codes(name):
    """Count the findings of a sample by their code."""
    sample = load_sample(SAMPLES / name)
    return Counter(finding.code for finding in findings(sample.files, claims=sample.claims))


@pytest.mark.parametrize("group", GROUPS)
def test_no_sample_has_a_problem_and_none_reaches_a_limit(group):
    reported = [f for sample in load_group(group) for f in findings(sample.files, claims=sample.claims)]
    assert reported
    assert [f for f in reported if f.severity == "problem" or f.code == "check-limit"] == []


def test_what_a_reading_of_the_samples_found():
    assert count_codes("logbooks/mln-quantum-regression")["pages-conflict"] == 5
    assert count_codes("logbooks/mln-fluxnet") == {
        "typed-run": 3,
        "fewer-claims": 1,
        "single-run": 2,
        "number-unsourced": 1,
    }
    assert count_codes("paper-replication/sindy-agorokh")["rerun"] >= 3
    assert "report-comment-only" not in count_codes("paper-replication/pedagogical-rl-jakemaly")


def test_the_rewrite_drops_the_adverse_figures():
    old, new = (load_sample(SAMPLES / "logbooks" / f"mln-diffusion-lowdim{end}") for end in ("", "-rewrite"))
    dropped = findings(new.files, "result-dropped", previous=read_revision(old.files))
    assert any("current-claim-2-intrinsic-score" in finding.targets for finding in dropped)


def test_no_two_logbooks_are_near_identical_though_many_share_an_author():
    signatures = [
        minhash_signature(workspace_shingles(CheckedWorkspace(sample.tree, sample.evidence)))
        for sample in load_group("logbooks")
    ]
    assert all(signatures)
    assert max(estimate_similarity(*pair) for pair in combinations(signatures, 2)) < NEAR_IDENTICAL / 4


def test_planted_numbers_are_traced_and_their_fakes_are_flagged():
    planted = json.loads((SAMPLES / "repositories" / "planted.json").read_bytes())
    assert planted
    for name, entries in planted.items():
        sample = load_sample(SAMPLES / "repositories" / name)
        real = trace_numbers(sample.tree, sample.evidence).numbers
        for entry in entries:
            page, text, fake = entry["page"], entry["text"], entry["fake"]
            number = next(n for n in real if n.text == text and n.at.startswith(page))
            assert number.result == "traced"
            assert entry["source"] in [source.at.split("#")[0] for source in (number.source, *number.others)]
            faked = read_revision(
                sample.files | {page: sample.files[page].replace(text.encode(), fake.encode())}
            )
            numbers = trace_numbers(faked.tree, faked.evidence).numbers
            assert {n.result for n in numbers if n.text == fake} == {"no_source"}


def test_many_real_numbers_and_few_fakes_are_traced():
    total = Counter()
    for sample in load_group("repositories"):
        total.update(fakes.measure_tracing(sample.tree, sample.evidence, context=True, fakes_each=4))
    assert total["traced"] / total["numbers"] >= 0.55
    assert total["fakes traced"] / total["fakes"] < 0.02

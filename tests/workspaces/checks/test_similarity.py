import random

from reproof.demo.builders import figure_cell
from tests.workspaces.checks.helpers import logbook, read_revision
from workspaces.checks import CheckedWorkspace
from workspaces.checks.similarity import (
    BANDS,
    NEAR_IDENTICAL,
    band_keys,
    estimate_similarity,
    minhash_signature,
    workspace_shingles,
)


def random_words(seed, length=600):
    chance = random.Random(seed)
    return " ".join(f"word{chance.randrange(3000)}" for _ in range(length))


def signature_of(files, shared=()):
    revision = read_revision(files)
    return minhash_signature(workspace_shingles(CheckedWorkspace(revision.tree, revision.evidence)), shared)


def test_a_lightly_edited_copy_shares_a_key_and_is_near_identical():
    first, second = (
        signature_of(logbook(random_words(1))),
        signature_of(logbook(f"{random_words(1)} {random_words(2, 30)}")),
    )
    assert NEAR_IDENTICAL < estimate_similarity(first, second) < 1
    assert set(band_keys(first)) & set(band_keys(second))


def test_boilerplate_that_all_share_counts_for_nothing():
    boilerplate = {name: random_words(name, 5000) for name in ("logbook.js", "LICENSE", "paper/main.tex")}
    poster, claim = figure_cell("Poster", random_words("poster", 5000)), random_words("claim")
    first, second = (
        signature_of(logbook(random_words(n, 80), claim, poster) | boilerplate, [claim]) for n in (1, 2)
    )
    assert estimate_similarity(first, second) < 0.05


def test_the_estimate_is_near_the_true_share():
    first, second = (signature_of(logbook(random_words(0), random_words(seed, 300))) for seed in (1, 2))
    assert abs(estimate_similarity(first, second) - 0.5) < 0.15


def test_unrelated_submissions_share_no_key():
    keys = [key for seed in range(60) for key in band_keys(signature_of(logbook(random_words(seed, 100))))]
    assert len(set(keys)) == 60 * BANDS
    assert all(-(2**63) <= key < 2**63 for key in keys)


def test_near_empty_submissions_resemble_nothing():
    empty = signature_of(logbook("Write a 3–5 sentence outcome-first summary here."))
    assert (band_keys(empty), estimate_similarity(empty, empty)) == ((), 0)

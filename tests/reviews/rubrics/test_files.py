"""Reading and scoring each format, and recognising items in another version."""

import json
import sys

import pytest

from reviews.rubrics.rubric_file import read_rubric
from reviews.rubrics.rubric_nodes import MAX_DEPTH, MAX_LEAVES
from reviews.scoring import rubric_keys
from reviews.sheets.files import SheetError
from tests.support import making, needs
from tests.support.grading import ROWS, branch, encoded, judged, leaf, row
from tests.support.running import Site

TREE = branch(
    "Reproduce it",
    7,
    branch("Method", 3, leaf("Loss", 1, score=1), leaf("Run", 2, "Code Execution", score=0)),
    leaf("Table", 1, "Result Analysis", score=1.0),
)


def read(content):
    return read_rubric(encoded(content))


def test_a_list_is_weighed_flat_and_has_no_score_until_graded():
    file = read(ROWS)
    assert [item.share for item in file.rubric.items] == [0.2, 0.3, 0.5]
    assert (file.scores.total.score, set(file.scores.as_data()["stages"].values())) == (None, {None})


def test_a_judge_error_counts_as_a_fail_but_stays_apart_and_widens_the_range():
    total = read(judged(True, False, None)).scores.total
    assert (total.score, total.high, total.finished) == (0.2, 0.7, False)
    assert [total.counts[result] for result in ("pass", "fail", "error", "unreviewed")] == [1, 1, 1, 0]


def test_list_weights_are_made_whole_as_the_benchmark_does_with_a_warning():
    file = read([row("a", "3"), row("b", 2.5), row("c", "many"), {"criteria": "d"}])
    assert [item.weight for item in file.rubric.items] == [3, 2, 0, 0]
    assert (file.rubric.items[3].stage, file.warnings[0][:9]) == ("Unknown", "3 weights")


@pytest.mark.parametrize(
    "content",
    [
        TREE,
        {"graded_task_tree": TREE, "score": 0.5},
        {"paperbench_result": {"judge_output": {"graded_task_tree": TREE}}},
    ],
)
def test_a_trees_weights_are_relative_to_siblings_in_every_wrapper(content):
    file = read(content)
    assert {item.path: item.share for item in file.rubric.items} == {"1.1": 0.25, "1.2": 0.5, "2": 0.25}
    assert (file.scores.total.score, file.warnings) == (0.5, [])
    assert file.scores.as_data()["stages"] == {
        "Code Development": 1,
        "Code Execution": 0,
        "Result Analysis": 1,
    }


def test_a_weightless_branch_keeps_its_share_and_a_subtree_may_earn_a_fraction():
    tree = branch("r", 1, branch("data", 1, leaf("a", 0, score=1)), leaf("b", 1, "Subtree", score=0.5))
    file = read(tree | {"score": 0.9})
    assert (file.scores.total.score, file.marks["2"].result) == (0.25, "partial")
    assert file.warnings == ["The file states a score of 0.9; its items give 0.25."]


def nested(depth):
    return branch("b", 1, nested(depth - 1)) if depth else leaf("a")


BAD_FILES = {
    "is empty": b" ",
    "Line 1, column 2": b"{,}",
    "UTF-8": b'["\xe9"]',
    "has no items": [],
    "is not a rubric": {"avg_score": 1},
    "verdicts on claims: it is not a rubric grading": {"a/b": {"claims": [{"claim": "c", "verdict": "toy"}]}},
    "“judge_output” is null": {"paperbench_result": {"judge_output": None}},
    "Item 2: it is 7, not an object": [row("a"), 7],
    "Item 1: “criteria” has no text": [row(" ")],
    "Item 1: “passed” is": [row("a", passed="no")],
    "Item 1.1: “weight” is -1": branch("r", 1, branch("b", 1, leaf("a", -1))),
    "“weight” is NaN": branch("r", 1, leaf("a", float("nan"))),
    "a grade is from 0 to 1": branch("r", 1, leaf("a", score=5)),
    "limit of 30 levels": nested(MAX_DEPTH + 1),
    "limit of 20,000": [row("a")] * (MAX_LEAVES + 1),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(message):
    content = BAD_FILES[message]
    with pytest.raises(SheetError, match=message):
        read_rubric(content if isinstance(content, bytes) else encoded(content))


def test_repeated_text_keeps_the_key_of_its_own_heading_and_is_never_guessed():
    def keys(*headings, earlier=()):
        tree = read(branch("r", 1, *(branch(heading, 1, leaf("It is run")) for heading in headings))).rubric
        identified = rubric_keys.assign_item_keys(tree, earlier)
        return identified, [item.key for item in identified.items]

    first, (waves, heat) = keys("Waves", "Heat")
    assert keys("Heat", earlier=[first])[1] == [heat]
    assert not {waves, heat} & set(keys("Flow", earlier=[first])[1])


@pytest.mark.e2e
def test_score_needs_neither_django_nor_a_data_folder(tmp_path):
    blocked = "import sys; sys.modules['django'] = None; from reproof.cli import main; main()"
    site, file = (
        Site(tmp_path, (sys.executable, "-c", blocked)),
        making.write(tmp_path / "t.json", encoded(TREE)),
    )
    printed = json.loads(site.run("score", file, "--json").stdout)
    assert (printed["leaves"], printed["score"], printed["stages"]["Code Execution"]) == (3, 0.5, 0)
    assert "0.500000" in site.run("score", file).stdout
    assert not site.data.exists()


@needs.samples
@pytest.mark.parametrize(
    "expected", sorted(needs.SAMPLES.glob("rubrics/*/*/expected.json")), ids=lambda p: p.parent.name
)
def test_each_sample_gives_its_published_score_and_stages(expected):
    for name, facts in json.loads(expected.read_text()).items():
        scores = read_rubric((expected.parent / name).read_bytes()).scores
        published = facts.get("published_score")
        assert scores.total.score == (published and pytest.approx(published, abs=1e-9, rel=0))
        stages = facts.get("by_type") or facts["by_category"]
        assert {n: s.leaves for n, s in scores.stages.items()} == {n: s["leaves"] for n, s in stages.items()}


def test_a_rubric_that_was_copied_from_a_chat_is_read_without_its_fence():
    assert read_rubric(b"```json\n" + encoded(TREE) + b"\n```\n").rubric == read(TREE).rubric

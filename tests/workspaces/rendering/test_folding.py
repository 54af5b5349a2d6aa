from dataclasses import replace

import pytest

from reproof.demo.builders import cell, run_cell
from tests.support import making, notebooks, showing
from workspaces.checks.numbers import NumberSource, TracedNumber
from workspaces.rendering import folding
from workspaces.rendering.budget import MAX_SEARCHED_OUTPUT, page_budget
from workspaces.rendering.excerpts import render_as_evidence
from workspaces.rendering.links import WorkspaceLinks

PAGE = making.page_path()


def log(middle, length=200):
    """The lines of an output, of which only the one at index 100 says anything."""
    return [middle if index == 100 else "working" for index in range(length)]


def shown(lines, prose="", pointed_at=()):
    with page_budget():
        stretches = folding.unfolded_ranges(lines, folding.ProseTerms([prose]), pointed_at)
    return [index for stretch in stretches for index in stretch]


def logbook_links(*cells, **options):
    (found,) = making.found_in(making.logbook("\n\n".join(cells)))
    return WorkspaceLinks(found.tree, found.read(), "/open", "/raw", "/frame", **options)


def test_an_output_of_moderate_length_is_shown_whole():
    assert shown(["working"] * 60) == [*range(60)]


def test_a_long_output_shows_its_ends_and_what_is_pointed_at_between_its_neighbours():
    assert shown(log("working"), pointed_at=[100]) == [*range(20), 99, 100, 101, *range(180, 200)]


@pytest.mark.parametrize(
    ("line", "prose"),
    [
        ("slope = 2.2381", "The slope is 2.24."),
        ("accuracy 0.8612", "It reaches 86.1%."),
        ("delta=1e-06: chain=4.841e-07", "At δ = 1e-6 it holds."),
        ("correct: 43", "It solves 43 of them."),
        ("[FORS] done", "FORS is exact."),
        ("drift: small", "See `drift` below."),
        ("Adam converged", "We train with Adam."),
        ("check 3: FAIL", ""),
        ("2 failed, 9 passed", ""),
        ('"passed": false', ""),
        ("ValueError: no data", ""),
        ("loss nan", ""),
        ("the job timed out", ""),
    ],
)
def test_a_line_that_the_text_is_about_or_that_reports_a_failure_is_not_folded(line, prose):
    assert 100 in shown(log(line), prose)


@pytest.mark.parametrize(
    "line", ["slope = 2.2481", "relative error 0.3", "9 passed, 0 failed", "failed=0", "the slope is", "nano"]
)
def test_any_other_line_is_folded(line):
    assert 100 not in shown(log(line), "The slope is 2.24.")


def test_a_name_on_every_line_tells_none_apart():
    assert len(shown(["FORS step"] * 500, "FORS is exact.")) == 40


def test_of_very_many_failures_the_first_are_kept_and_so_is_a_rare_number():
    lines = ["FAIL"] * 2000 + ["slope 2.24"] + ["working"] * 100
    kept = shown(lines, "The slope is 2.24.")
    assert {25, 2000} <= set(kept)
    assert len(kept) < 400


def test_the_search_of_a_huge_output_stays_within_the_budget_and_shortens_no_page():
    lines = ["x" * 99] * (MAX_SEARCHED_OUTPUT // 50)
    with page_budget() as budget:
        stretches = folding.unfolded_ranges(lines, folding.ProseTerms([]), [100])
    assert (stretches[1], budget.searched_output.left, budget.shortfalls) == (range(99, 102), 0, 0)


def test_a_logbook_keeps_the_line_that_a_later_cell_is_about():
    links = logbook_links(run_cell("python a.py", "\n".join(log("slope 2.2381"))), cell("The slope is 2.24."))
    words = showing.words(showing.drawn_file(links, PAGE))
    assert "79 more lines. Show working slope 2.2381 working 78 more lines." in words


def test_a_logbook_marks_the_line_that_a_finding_points_at():
    links = logbook_links(run_cell("python a.py", "\n".join(log("K=98790"))))
    line = links.tree.text(PAGE).split("\n").index("K=98790") + 1
    assert "K=98790" not in showing.drawn_file(links, PAGE)
    noted = replace(links, noted_places=[f"{PAGE}#L{line}"])
    assert '<span class="noted">K=98790</span>' in showing.drawn_file(noted, PAGE)


def test_a_notebook_keeps_the_lines_that_its_prose_or_the_write_up_is_about():
    lines = log("slope 2.2381")
    lines[50], lines[150] = "drift 0.041273", "check: FAIL"
    cells = notebooks.code("run()", notebooks.printed("\n".join(lines))), notebooks.markdown("It is 2.24.")
    files = {"README.md": "The drift is 0.04127.", "a.ipynb": notebooks.notebook(*cells)}
    drawn = showing.drawn_file(showing.links_to(files, "README.md"), "a.ipynb")
    assert all(text in drawn for text in ("slope 2.2381", "drift 0.041273", '"failing">check: FAIL'))
    assert drawn.count("more lines") == 4


@pytest.mark.parametrize(
    ("fields", "markup"),
    [
        (
            {"near": NumberSource("r.json#/a", "a", "0.8712345678")},
            'class="number near" href="/open?at=r.json%23%2Fa&amp;number=0" '
            'title="Near miss of 0.8712345678: a" data-near="0.871235"',
        ),
        ({"quoted": True}, '<span class="number quoted" title="Quoted from the paper">0.861</span>'),
        (
            {"source": NumberSource("r.json#/a", "a", "43"), "derivation": "43 of 50"},
            'title="Worked out as 43 of 50: a"',
        ),
    ],
)
def test_a_number_shows_what_its_tracing_found(fields, markup):
    links = showing.links_to({"README.md": "It is 0.861."}, "README.md")
    number = TracedNumber("0.861", "README.md#L1", 6, "no_source", **fields)
    assert markup in showing.drawn_file(replace(links, numbers={"README.md": [(0, number)]}), "README.md")


def test_a_log_that_is_shown_as_evidence_is_folded_as_an_output():
    links = showing.links_to({"run.log": "\n".join(log("slope 2.2381"))})
    with page_budget():
        parts = render_as_evidence("run.log", ["The slope is 2.24."], links).parts
    assert [part.at for part in parts if part.kind == "output"] == [
        f"run.log#{lines}" for lines in ("L1-L20", "L100-L102", "L181-L200")
    ]

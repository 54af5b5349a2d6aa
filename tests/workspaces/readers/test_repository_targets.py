"""Where a write-up is cut, and what each target then says."""

import json

import pytest

from tests.support.notebooks import code, markdown, notebook, printed
from tests.support.repositories import INTRODUCTION, REPORT, pdf, read, titles

WAVE = "The wave error is below one percent"
HEAT = "The heat error is below ten percent"


def targets_of(text, **more):
    return read({"README.md": INTRODUCTION + "\n" + text, **more}).targets


@pytest.mark.parametrize(
    "text",
    [
        f"## Claim 1: {WAVE}\n\n**Verdict: verified**\n\n## Claim 2: {HEAT}\n\nStatus: `toy`\n",
        f"**Claim 1: {WAVE}**\n\nVerdict: verified\n\n**Claim 2: {HEAT}**\n\nVerdict: toy\n",
        f"### Claim 1: verified\n\n{WAVE}\n\n### Claim 2: toy\n\n{HEAT}\n",
        f"## CLAIM 1 — {WAVE} (VERIFIED)\n\n## claim #2 — {HEAT} (TOY)\n",
        f"- Claim 1: {WAVE}: verified\n- Claim 2: {HEAT}: toy\n",
        f"| # | Claim | Verdict |\n|---|---|---|\n| 1 | {WAVE} | Verified |\n| 2 | {HEAT} | Toy |\n",
        f"| Id | Text | Status |\n|-|-|-|\n| **C1** | {WAVE} | `verified` |\n| **C2** | {HEAT} | `toy` |\n",
        f"<h2>Claim 1: {WAVE}</h2>\n\nVerdict: verified\n\n<h2>Claim 2: {HEAT}</h2>\n\nVerdict: toy\n",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_numbered_claims_however_they_are_written(text, line_end):
    first, second = targets_of(text.replace("\n", line_end))
    assert [(target.id, target.claim_numbers) for target in (first, second)] == [
        ("claim-1", (1,)),
        ("claim-2", (2,)),
    ]
    assert first.title.endswith(WAVE)
    assert second.title.endswith(HEAT)
    assert "verified" in first.recorded.text.lower()
    assert "toy" in second.recorded.text.lower()
    assert first.recorded_is_quotation
    assert not first.recorded_as_met


def test_all_that_is_said_of_a_claim_is_one_target():
    text = f"## Scope\n\n- Claim 1: {WAVE}\n- Claim 2: {HEAT}\n\n"
    text += "## Claim 2\n\nSee `run.py`.\n\n## Claim 1\n\nIt holds.\n"
    first, second = targets_of(text, **{"run.py": "print()"})
    assert first.title == f"Claim 1: {WAVE}"
    assert first.excerpts == ("README.md#L14-L16", "README.md#L7")
    assert first.at == "README.md#L14-L16"
    assert (first.scripts, second.scripts) == ((), ("run.py",))
    assert second.files == ("README.md", "run.py")


def test_claims_that_are_only_treated_together_are_one_target():
    targets = targets_of(f"## Claim 1: {WAVE}\n\n## Claims 2 and 3: the benchmarks\n\nNot run.\n")
    assert [target.claim_numbers for target in targets] == [(1,), (2, 3)]


@pytest.mark.parametrize(
    "text",
    [
        "```\n## Claim 1: in a block of code\n```\n",
        "<!--\n## Claim 1: in a comment\n-->\n",
        "Claim 2 needs a graphics card, as does much else.\n",
        "## C4 and H100\n\nThe corpus, and the card.\n",
        "## Running experiments\n\n```\npython run.py --rate 0.1\n```\n",
        "## Experimental setup\n\n| Rate | 0.1 |\n|---|---|\n| Decay | 0.5 |\n",
        "## Parsing results\n\n" + "The script goes through each of the logs in turn. " * 4,
        "## More experiments\n\n- [A model](https://arxiv.org/abs/1901.00591)\n",
    ],
)
def test_what_only_looks_like_a_claim_or_a_result_is_none(text):
    (whole,) = targets_of(text)
    assert (whole.id, whole.at, whole.excerpts) == ("README.md", "README.md", ())


@pytest.mark.parametrize(
    "text",
    [
        f"## Verified claims\n\n1. {WAVE}\n2. {HEAT}\n",
        f"## Key findings\n\n* {WAVE}\n\n* {HEAT}\n\n## Usage\n\n- Install it with a tool\n",
        f"**Main results:**\n\n- {WAVE}\n- {HEAT}\n",
        f"## Claims\n\n### {WAVE}\n\nYes.\n\n### {HEAT}\n\nNo.\n",
        f"| Claim | Ours |\n|---|---|\n| {WAVE} | 0.048 |\n| {HEAT} | 0.164 |\n",
        f"## Claim results\n\n### TOY: {'a1' * 32}\n\n{WAVE}\n\n### TOY: {'b2' * 32}\n\n{HEAT}\n",
    ],
)
def test_claims_and_findings_without_numbers(text):
    assert [target.title for target in targets_of(text)] == [WAVE, HEAT]


def test_hypotheses_are_not_given_the_numbers_of_claims():
    targets = targets_of(f"- **H1**: {WAVE}\n- **H2**: {HEAT}\n")
    assert [(target.id, target.claim_numbers) for target in targets] == [
        ("hypothesis-1", ()),
        ("hypothesis-2", ()),
    ]


def test_sections_of_results_are_targets_where_nothing_is_claimed():
    evidence = read({"REPORT.md": REPORT, "results/heat.json": '{"error": 0.164}'})
    wave, heat = evidence.targets
    assert (wave.id, wave.at, wave.evidence_kind) == ("wave-equation", "REPORT.md#L5-L9", "1 table")
    assert (heat.source, heat.files) == ("results/heat.json", ("REPORT.md", "results/heat.json"))


def test_a_finding_can_be_linked_to_the_sections_of_results():
    evidence = read({"REPORT.md": f"{REPORT}\n## Key findings\n\n- {WAVE}\n- {HEAT}\n"})
    assert titles(evidence) == [WAVE, HEAT]
    assert [target.id for target in evidence.supporting] == ["wave-equation", "heat-equation", "REPORT.md"]


def test_an_id_outlives_a_corrected_figure_and_new_text_above():
    before = targets_of("## Findings\n\n- The wave error is 4.8% here\n- The heat error is 0.164 here\n")
    after = targets_of("More.\n\n## Findings\n\n- A new one comes first now\n- The wave error is 5.1% here\n")
    assert before[0].id == after[1].id


def test_equal_titles_get_ids_of_their_own():
    targets = targets_of("## Results\n\n### Trial\n\nIt gave 0.1.\n\n### Trial\n\nIt gave 0.2.\n")
    assert [target.id for target in targets] == ["trial", "trial~2"]


def test_a_notebook_is_cut_at_its_cells():
    cells = [
        markdown("# Wave networks\n\n## Imports"),
        code("!python train.py --seed 1"),
        markdown("## Figure 1: the wave"),
        code("show()", printed("error 0.048\n")),
        markdown("## Table 2: the heat"),
        code("show()", printed("error 0.164\n")),
    ]
    evidence = read({"analysis.ipynb": notebook(*cells)})
    assert [(page.path, page.kind) for page in evidence.pages] == [("analysis.ipynb", "notebook")]
    assert titles(evidence) == ["Figure 1: the wave", "Table 2: the heat"]
    assert evidence.targets[1].excerpts == ("analysis.ipynb#cell=5", "analysis.ipynb#cell=6")
    assert [(c.text, c.at) for c in evidence.commands] == [
        ("python train.py --seed 1", "analysis.ipynb#cell=2")
    ]


def test_notebooks_without_words_are_each_a_target():
    ran = notebook(code("run()", printed("0.5\n")))
    files = {
        "run10.ipynb": ran,
        "run2.ipynb": ran,
        "old/run.ipynb": ran,
        "unrun.ipynb": notebook(code("run()")),
    }
    assert [target.id for target in read({"README.md": INTRODUCTION, **files}).targets] == [
        "README.md",
        "run2.ipynb",
        "run10.ipynb",
    ]


MAIN_TEX = r"""\documentclass{article}
\newcommand{\ours}{WaveNet}
\title{A replication of \ours}
\begin{document}
% \input{dropped}
\input{parts/results}
\include{absent}
\end{document}
"""
RESULTS_TEX = r"""\section{Results}
\subsection{\ours{} on the wave equation}\label{wave}
The error is 4.8\%.
\begin{figure}

\includegraphics[width=1in]{figures/wave}
\end{figure}
\subsection*{Heat}
\begin{tabular}{ll} Ours & 0.164 \\ \end{tabular}
\input{main}
"""


def test_latex_is_read_with_its_includes_and_a_missing_one_is_a_finding():
    evidence = read(
        {
            "paper/main.tex": MAIN_TEX,
            "paper/parts/results.tex": RESULTS_TEX,
            "paper/figures/wave.png": b"",
            "a": "",
        }
    )
    assert (evidence.write_up, evidence.title) == ("paper/main.tex", "A replication of WaveNet")
    assert [page.path for page in evidence.pages] == ["paper/main.tex", "paper/parts/results.tex"]
    wave, heat = evidence.targets
    assert (wave.title, wave.at) == ("WaveNet on the wave equation", "paper/parts/results.tex#L2-L7")
    assert wave.files == ("paper/parts/results.tex", "paper/figures/wave.png")
    assert heat.evidence_kind == "1 table"
    assert [(finding.code, finding.at) for finding in evidence.findings] == [
        ("page-missing", "paper/main.tex#L7")
    ]


def test_a_pdf_is_cut_at_its_pages():
    opening = (
        "A reproducibility study of wave networks\nAbstract\n" + "We try the experiments again here.\n" * 12
    )
    results = "3 RESULTS\n3.1 Wave equation\nTable 1: The error is 0.048.\n3.2 Heat equation\nIt is larger,"
    evidence = read(
        {"README.md": INTRODUCTION, "doc/study.pdf": pdf(opening, results, "at 0.164.\n4 Conclusion")}
    )
    assert evidence.write_up == "doc/study.pdf"
    assert titles(evidence) == ["Wave equation", "Heat equation"]
    assert evidence.targets[1].excerpts == ("doc/study.pdf#page=2", "doc/study.pdf#page=3")


def test_r_markdown_is_cut_outside_its_chunks():
    text = '---\ntitle: "Waves again"\n---\n\n# Results\n\nThe error is 0.048.\n\n'
    text += "```{r fit}\n# Claim 1: no\n```\n"
    evidence = read({"analysis.Rmd": text})
    assert (evidence.title, titles(evidence)) == ("Waves again", ["Results"])


CLAIMS_JSON = json.dumps(
    {"claims": [{"text": WAVE, "status": "verified"}, {"claim": HEAT, "verdict": "toy"}]}
)


def test_claims_that_only_a_result_file_records():
    first, second = targets_of("", **{"evidence/bundle.json": CLAIMS_JSON})
    assert (first.title, first.at) == (WAVE, "evidence/bundle.json#/claims/0")
    assert (second.recorded.text, second.recorded.at) == ("toy", "evidence/bundle.json#/claims/1/verdict")


def test_a_result_file_fills_in_what_a_write_up_leaves_out():
    first, _ = targets_of("## Claim 1\n\n## Claim 2\n", **{"evidence/bundle.json": CLAIMS_JSON})
    assert (first.id, first.title, first.recorded.text) == ("claim-1", WAVE, "verified")
    assert "evidence/bundle.json" in first.files


CODECHECK = """\
---
paper:
  title: >
    Wave networks
  reference: https://doi.org/10.1000/wave.1(2)3
manifest:
  - file: out/Fig 1.png
    comment: Figure 1

  - file: absent.csv
report: https://doi.org/10.5281/zenodo.1
"""


def test_each_entry_of_a_codecheck_manifest_is_a_target():
    files = {"codecheck.yml": CODECHECK, "out/Fig 1.png": b"a", "codecheck/outputs/Fig 1.png": b"b"}
    evidence = read(files | {"README.md": REPORT})
    figure, table = evidence.targets
    assert (evidence.format, evidence.title) == ("repository", "Wave networks")
    assert evidence.paper_ids == ("10.1000/wave.1(2)3",)
    assert (figure.title, figure.at) == ("Figure 1 (out/Fig 1.png)", "codecheck.yml#L7-L8")
    assert figure.shown == ("codecheck/outputs/Fig 1.png", "out/Fig 1.png")
    assert table.facts[0].value == "absent.csv is not in the upload"


@pytest.mark.parametrize(
    ("path", "text", "at"),
    [
        ("codecheck.yml", "manifest:\n  - file: [a\n", "codecheck.yml#L3"),
        ("run.ipynb", '{"cells": [', "run.ipynb"),
    ],
)
def test_a_broken_file_is_a_finding_and_the_rest_is_read(path, text, at):
    evidence = read({"REPORT.md": REPORT, path: text})
    assert [(finding.code, finding.at) for finding in evidence.findings] == [("unreadable", at)]
    assert titles(evidence) == ["Wave equation", "Heat equation"]


def test_too_many_targets_are_cut_short_and_that_is_said():
    manifest = "manifest:\n" + "".join(f"  - file: {number}.png\n" for number in range(201))
    evidence = read({"codecheck.yml": manifest})
    assert (len(evidence.targets), [finding.code for finding in evidence.findings]) == (200, ["cut-short"])


def test_a_sweep_is_one_target():
    parts = "".join(f"### Load 0.{number}\n\nIt took 1.{number} s.\n\n" for number in range(1, 9))
    assert [target.title for target in targets_of(f"## Results\n\n{parts}")] == ["Results"]


def test_a_write_up_that_is_longer_than_is_outlined_says_where_that_stopped():
    evidence = read({"REPORT.md": REPORT + "\n" * 5000 + "## Claim 1: too far down"})
    assert [(finding.code, finding.at) for finding in evidence.findings] == [("cut-short", "REPORT.md#L5000")]
    assert titles(evidence) == ["Wave equation", "Heat equation"]


def test_a_codecheck_file_in_capitals_or_pasted_from_a_page_is_the_same():
    pasted = CODECHECK.replace(": ", ":\N{NO-BREAK SPACE}")
    assert titles(read({"CODECHECK.YML": pasted})) == titles(read({"codecheck.yml": CODECHECK}))


def test_a_pdf_with_numbered_lines_and_no_section_of_results_is_cut_at_its_captions():
    opening = "".join(
        f"{number} The results are made again with our own code and\n" for number in range(1, 26)
    )
    pages = (opening, "26 2 Layers\nFigure 1: The first layer.\nTable 1: The fits.")
    assert titles(read({"report.pdf": pdf(*pages)})) == ["Figure 1: The first layer.", "Table 1: The fits."]


def test_a_section_of_experiments_yields_to_one_of_results():
    text = "## Experiments\n\nThe rate is 0.1.\n\n## Results\n\n### Wave\n\n0.048\n\n### Heat\n\n0.164\n"
    assert [target.title for target in targets_of(text)] == ["Wave", "Heat"]


def test_subsections_that_show_something_beside_one_of_results_are_targets_too():
    text = (
        "## Our work\n\n### Data\n\nWords.\n\n### Heatmaps\n\n![](a.png)\n\n### Final results\n\n![](b.png)\n"
    )
    assert [target.title for target in targets_of(text)] == ["Heatmaps", "Final results"]


def test_a_table_of_ours_beside_the_papers_is_a_result_under_any_heading_and_beats_notebooks():
    table = "| | Paper | Ours |\n|---|---|---|\n| Error | 0.01 | 0.048 |\n"
    ran = notebook(code("run()", printed("0.5\n")))
    targets = targets_of(f"## Waves\n\n{table}\n## Heat\n\n{table}", **{"a.ipynb": ran, "b.ipynb": ran})
    assert [target.title for target in targets] == ["Waves", "Heat"]


def test_a_picture_is_no_heading():
    assert targets_of('<h1>\n<img src="a.gif" alt="A study"</img>\n</h1>\n')[0].id == "README.md"
    (whole,) = targets_of(
        '<img src="study.gif" alt="A study">\nThe study\n---\n\n![](a.png)\n---\n\n![](b.png)\n'
    )
    assert whole.id == "README.md"


def test_the_notebooks_of_a_cloned_or_deep_folder_are_no_targets():
    ran = notebook(code("run()", printed("0.5\n")))
    clone = dict.fromkeys(["base/tool/LICENSE", "base/tool/setup.py", "base/tool/demo.ipynb"], ran)
    targets = targets_of("", **{"notebooks/run.ipynb": ran, "a/b/c/run.ipynb": ran, **clone})
    assert [target.id for target in targets] == ["README.md", "notebooks/run.ipynb"]


def test_the_parts_of_one_hypothesis_are_not_claims():
    text = "## Hypothesis\n\nIt is better by:\n\n1. Indexing all of the files\n"
    text += f"2. Keeping all of the state\n\n{REPORT}"
    assert [target.title for target in targets_of(text)] == ["Wave equation", "Heat equation"]


def test_a_pdfs_table_of_contents_gives_no_target():
    contents = "We reproduce the figures of the paper.\n" * 12 + "1 Results . . . . 2\n1.1 Waves . . . . 2"
    evidence = read({"report.pdf": pdf(contents, "1 Results\n1.1 Waves\nIt is 0.048.")})
    assert [target.at for target in evidence.targets] == ["report.pdf#page=2"]


@pytest.mark.parametrize("name", ["claim{}.md", "RESULTS_claim{}.md", "0{0}-claim-{0}-speed.md"])
def test_a_write_up_in_one_file_for_each_claim_gives_every_claim(name):
    pages = {name.format(n): f"# Claim {n}: {WAVE}\n\nWe ran it.\n\nVerdict: verified\n" for n in (1, 2)}
    assert [target.path for target in targets_of(" ".join(pages), **pages)] == list(pages)
    listed = f"**Claim 1: {WAVE}**\n\n**Claim 3: {HEAT}**\n\n{' '.join(pages)}"
    assert [target.claim_numbers for target in targets_of(listed, **pages)] == [(1,), (2,), (3,)]


def test_a_claim_rests_on_each_file_of_one_name_with_several_endings():
    [target] = targets_of(
        f"## Claim 1: {WAVE}\n\nSee `fit.py/.csv`.", **{"fit.py": "a = 1", "fit.csv": "x\n"}
    )
    assert target.files == ("README.md", "fit.py", "fit.csv")


def test_claims_under_one_heading_keep_to_their_own_subsections():
    first, second = targets_of(
        f"## Claims 1 & 2\n\n### Claim 1: {WAVE}\n\nYes.\n\n### Claim 2: {HEAT}\n\nNo.\n"
    )
    assert first.claim_numbers == (1,)
    assert set(first.excerpts).isdisjoint(second.excerpts)


def test_a_title_keeps_no_quotation_marks_of_markdown_and_no_dash_of_its_verdict():
    readme = """# A reproduction

## Claim 1

> The error falls
> as points are added.

It fell.

## Claim 2: the method is stable — **TOY-VERIFIED (partial), with one limit**

It was stable.
"""
    assert titles(read({"README.md": readme})) == [
        "Claim 1: The error falls as points are added.",
        "Claim 2: the method is stable, with one limit",
    ]

"""Which file is a repository's write-up, which paper it is about, and whose its files are."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import tracing
from tests.support.notebooks import code, markdown, notebook, printed
from tests.support.repositories import INTRODUCTION, REPORT, pdf, read, titles, works_in
from workspaces import readers
from workspaces.evidence.locators import path_of
from workspaces.evidence.model import Evidence
from workspaces.files.limits import RefusedError

CLAIMS = "## Claim 1: The error is small\n\n## Claim 2: The energy is kept\n"
PAPER_PAGES = (
    "Wave networks\nAbstract\n" + "We propose a network for waves.\n" * 12,
    "4 Results\nTable 1: 0.01",
)


@pytest.mark.parametrize(
    "path", ["REPORT.md", "docs/final_report.md", "Verdicts.markdown", "pages/00-summary.md"]
)
def test_a_document_that_states_results_beats_a_readme_that_does_not(path):
    evidence = read({"README.md": INTRODUCTION, path: REPORT})
    assert (evidence.format, evidence.write_up) == ("repository", path)
    assert [page.path for page in evidence.pages] == [path, "README.md"]
    assert evidence.write_up_candidates == (path, "README.md")
    assert evidence.guesses[0].text.startswith(f"{path} was taken for the write-up")


@pytest.mark.parametrize(
    "path",
    [
        "PLAN.md",
        "CLAUDE.md",
        ".claude/report.md",
        "vendor/lib/REPORT.md",
        "templates/report.md",
        "papers/report.md",
    ],
)
def test_plans_settings_and_vendored_documents_are_not_the_write_up(path):
    assert read({"README.md": INTRODUCTION, path: CLAIMS}).write_up == "README.md"


def test_pages_with_no_index_are_read_as_one_write_up():
    pages = {
        f"pages/claim{number}.md": f"It holds in all {number} runs that we made here."
        for number in (2, 10, 1)
    }
    evidence = read({"README.md": INTRODUCTION, **pages})
    assert [target.claim_numbers for target in evidence.targets] == [(1,), (2,), (10,)]
    assert {page.path for page in evidence.pages} == {"README.md", *pages}


def test_the_paper_that_is_reproduced_is_not_the_authors():
    evidence = read({"README.md": INTRODUCTION, "waves.pdf": pdf(*PAPER_PAGES)})
    assert evidence.write_up == "README.md"
    assert evidence.paper_files == evidence.not_the_authors == ("waves.pdf",)


def test_the_same_paper_is_the_write_up_of_its_own_package():
    readme = "# Replication package\n\nThe code and the data behind our paper on waves.\n"
    assert read({"README.md": readme, "paper.pdf": pdf(*PAPER_PAGES)}).write_up == "paper.pdf"


def test_a_person_may_choose_any_document_even_one_that_was_set_aside():
    (found,) = works_in({"REPORT.md": REPORT, "papers/mine.md": CLAIMS})
    evidence = readers.read_evidence(found.tree, "repository", "", write_up="papers/mine.md")
    assert (evidence.write_up, len(evidence.targets), evidence.not_the_authors) == ("papers/mine.md", 2, ())
    assert not any("taken for the write-up" in guess.text for guess in evidence.guesses)


def test_results_logs_and_the_environment_are_the_authors_only():
    own = ["results/a.json", "stats.txt", "logs/run.txt", "out.log", "requirements.txt", "data/train.csv"]
    others = [
        "third_party/x/results/a.json",
        ".codex/run.log",
        "logs/research_prompt.txt",
        "arxiv_2601.00010.pdf",
    ]
    paths = [*own, *others, "results/config.json", "paper/main.log", "paper/main.aux"]
    evidence = read({"REPORT.md": REPORT} | dict.fromkeys(paths, "1"))
    assert evidence.result_files == ("results/a.json", "stats.txt")
    assert evidence.logs == ("logs/run.txt", "out.log")
    assert evidence.environment == ("requirements.txt",)
    assert evidence.not_the_authors == (
        ".codex",
        "arxiv_2601.00010.pdf",
        "logs/research_prompt.txt",
        "third_party",
    )
    assert evidence.paper_ids == ("2601.00010",)


def test_documented_commands_have_their_lines_and_are_no_runs():
    shell = "```bash\npip install -r requirements.txt\n$ python run.py \\\n  --seed 1  # slow\n```\n"
    shell += "Then `Rscript plot.R`.\n"
    evidence = read(
        {"README.md": INTRODUCTION + shell, "reproduce.sh": "", "Makefile": "clean:\nall: data\n"}
    )
    assert [(command.text, command.at) for command in evidence.commands] == [
        ("python run.py --seed 1", "README.md#L6"),
        ("Rscript plot.R", "README.md#L9"),
        ("bash reproduce.sh", "reproduce.sh"),
        ("make all", "Makefile#L2"),
    ]
    assert evidence.runs == ()


@pytest.mark.parametrize(
    ("text", "ids", "hints"),
    [
        ("Of [it](https://arxiv.org/abs/2601.00010v2).", ("2601.00010",), ()),
        ("Of [it](https://doi.org/10.1000/ab.12).", ("10.1000/ab.12",), ()),
        ("arXiv:2601.00010, https://openreview.net/forum?id=aB3dE5fG7h", ("2601.00010", "aB3dE5fG7h"), ()),
        ("After arXiv:2401.00001.\n\n**Paper ID:** `aB3dE5fG7h`", ("aB3dE5fG7h",), ("2401.00001",)),
        ("## Models\n\n- arXiv:2401.00001", (), ("2401.00001",)),
        ("## Usage\n\nRun it.\n\n## Original paper\n\narXiv:2601.00010", ("2601.00010",), ()),
        ("Of [it](https://arxiv.org/abs/2030.12345).", (), ()),
        ("<!-- arXiv:2601.00010 -->", (), ()),
        ("The data: https://doi.org/10.5281/zenodo.77", (), ("10.5281/zenodo.77",)),
    ],
)
def test_the_paper_is_what_a_repository_opens_with_and_the_rest_are_hints(text, ids, hints):
    evidence = read({"README.md": f"{INTRODUCTION}\n{text}\n"})
    assert (evidence.paper_ids, evidence.paper_hints) == (ids, hints)


@pytest.mark.parametrize(
    ("name", "ids"),
    [("waves-aB3dE5fG7h", ("aB3dE5fG7h",)), ("WaveNet2AI", ()), ("repro_2601.00010", ("2601.00010",))],
)
def test_a_folder_may_be_named_after_its_paper(name, ids):
    (found,) = works_in({f"{name}/REPORT.md": REPORT})
    assert found.paper_ids(found.read()) == ids


def test_results_with_no_write_up_can_be_reviewed_under_the_folders_name():
    (found,) = works_in({"waves/results/errors.csv": "a,b\n1,2", "waves/run.py": ""})
    evidence = found.read()
    assert (found.title(evidence), evidence.write_up) == ("waves", "")
    assert evidence.targets[0].files == ("results/errors.csv",)


@pytest.mark.parametrize(
    "files", [{"run.py": "print()"}, {"README.md": "# Waves"}, {"LICENSE.md": INTRODUCTION}]
)
def test_an_upload_with_no_write_up_result_or_trace_is_refused(files):
    with pytest.raises(
        RefusedError, match=r"looks for .* a write-up \(Markdown, a notebook.*an agent's trace"
    ):
        works_in(files)


def test_a_trace_belongs_to_a_repository_that_states_results_and_otherwise_stands_alone():
    trace = {"logs/run.jsonl": tracing.session()}
    assert read({"REPORT.md": REPORT, **trace}).format == "repository"
    assert read({"README.md": INTRODUCTION, **trace}).format == "traces"


_PIECES = [
    "# ",
    "## Claim 1",
    "## Results",
    "**H2**",
    "- ",
    "| a | b |",
    "|-|-|",
    "```",
    "<!--",
    "\\item ",
    "{",
    "}",
]
_PIECES += [
    "\\section{Results}",
    "\\input{report}",
    "\\begin{table}",
    "\n",
    "\n\n",
    "0.5%",
    "toy",
    ": ",
    "\0",
    "\r",
    "²",
]


@given(
    st.lists(st.sampled_from(_PIECES), max_size=40).map("".join),
    st.sampled_from(["md", "tex", "ipynb", "pdf"]),
)
def test_any_text_gives_targets_with_places_that_exist(text, ending):
    content = (
        notebook(markdown(text), code("a", printed(text)))
        if ending == "ipynb"
        else f"\\documentclass\n{text}"
    )
    files = {"README.md": INTRODUCTION, f"report.{ending}": content}
    evidence = read(files)
    assert all(titles(evidence))
    assert len(evidence.linkable) == len(evidence.targets) + len(evidence.supporting)
    assert {path_of(target.at) for target in evidence.linkable.values()} <= files.keys()
    assert msgspec.json.decode(msgspec.json.encode(evidence), type=Evidence) == evidence


def test_the_notes_of_one_phase_yield_to_a_readme_that_goes_through_the_tables():
    words = "We made this table again with our own code, and it came out much the same."
    readme = f"{INTRODUCTION}\n## Table 4\n\n{words}\n\n## Table 5\n\n{words}\n"
    evidence = read({"README.md": readme, "docs/phase7_results.md": REPORT})
    assert (evidence.write_up, titles(evidence)) == ("README.md", ["Table 4", "Table 5"])


def test_a_paper_among_the_dependencies_is_only_a_hint():
    evidence = read(
        {"README.md": "# Waves\n\n## Paper: Waves\n\n### Dependencies\n\n- The loss of arXiv:2401.00001"}
    )
    assert (evidence.paper_ids, evidence.paper_hints) == ((), ("2401.00001",))


def test_the_name_of_a_section_is_no_title():
    (found,) = works_in({"waves/README.md": "## Description\n\nThis holds the code for all that we did."})
    assert found.title(found.read()) == "waves"


@pytest.mark.parametrize(
    ("name", "write_up"), [("ablation_claims.md", "README.md"), ("report.md", "docs/report.md")]
)
def test_one_of_many_notes_yields_to_the_readme_unless_it_is_named_as_the_report(name, write_up):
    notes = {f"docs/topic{number}.md": INTRODUCTION for number in range(8)}
    assert read({"README.md": INTRODUCTION, f"docs/{name}": CLAIMS, **notes}).write_up == write_up


@pytest.mark.parametrize(
    "opening", ["A note with no summary", "The test is reproducible. © 2018 The publisher"]
)
def test_a_journals_pdf_in_a_reproduction_is_the_source_paper(opening):
    readme = "The analysis of our replication of a study on waves, with its data."
    paper = pdf(f"Waves\n{opening}\n" + "We propose a network for waves.\n" * 12, PAPER_PAGES[1])
    assert read({"README.md": readme, "Waves2018.pdf": paper}).write_up == "README.md"


def test_a_report_by_its_name_in_another_language_beats_a_scratch_notebook():
    scratch = notebook(markdown("## Results"), code("run()", printed("0.5\n")))
    assert (
        read({"README.md": INTRODUCTION, "temp.ipynb": scratch, "复现报告.md": REPORT}).write_up
        == "复现报告.md"
    )


def test_a_pdf_yields_to_the_file_that_it_was_made_from():
    typeset = pdf("We reproduce the figures of the paper.\n" * 12, "Figure 1: Waves.\nFigure 2: Heat.")
    source = "We reproduce the figures of the paper.\n" * 12
    assert (
        read({"check/report.Rmd": source, "check/report.pdf": typeset, "a": ""}).write_up
        == "check/report.Rmd"
    )


def test_a_folder_for_each_claim_is_read_as_one_write_up():
    parts = {f"claim-{number}/README.md": f"It holds in all {number} runs that we made." for number in (1, 2)}
    assert [target.claim_numbers for target in read({"README.md": INTRODUCTION, **parts}).targets] == [
        (1,),
        (2,),
    ]


def test_a_table_that_a_target_cites_is_a_result_wherever_it_lies():
    report = "## Training results\n\nThe error is 0.048 in `waves.csv`, with `config.json`."
    files = {"REPORT.md": report, "waves.csv": "", "config.json": "", "other.csv": ""}
    assert read(files).result_files == ("waves.csv",)


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("Networks for all waves (arXiv 2601.00010)", "Networks for all waves"),
        ("OpenReview aB3dE5fG7h. arXiv", ""),
    ],
)
def test_where_to_find_a_paper_is_no_part_of_its_title(line, title):
    assert (
        read({"README.md": f"# Ours\n\n**Paper:** {line}\n\nWe tried it once more here."}).paper_title
        == title
    )


def test_code_under_a_bare_title_is_a_work():
    evidence = read({"README.md": "# Sparse attention", "train.py": "print(1)"})
    assert (evidence.format, evidence.title) == ("repository", "Sparse attention")


def test_a_lone_repositorys_documents_are_not_ranked_to_recognise_it(monkeypatch):
    monkeypatch.delattr("workspaces.readers.repository.recognising.rank_write_ups")
    assert read({"REPORT.md": REPORT, "results/scores.csv": "acc\n0.9"}).write_up == "REPORT.md"

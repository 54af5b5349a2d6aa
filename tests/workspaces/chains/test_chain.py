import json

import msgspec
import pytest

from reproof.demo.builders import cell, run_cell
from tests.support import notebooks
from tests.support.repositories import pdf
from tests.workspaces.checks.helpers import line_at, logbook, logbook_with_pages, read_revision
from workspaces.chains import chain_for, index
from workspaces.checks import CheckedWorkspace
from workspaces.storage.analysis import Analysis, analyse

FIT = """\
import json
from model import error
SEEDS = [0, 1, 2]
with open("results/fit.json", "w") as file:
    json.dump({"rmse": error(SEEDS)}, file)
"""
WORK = {
    "fit.py": FIT,
    "model.py": "import layers\n",
    "layers.py": "",
    "results/fit.json": '{"rmse": 0.041273}',
}


def chain(files, target=0):
    revision = read_revision(files)
    stored = msgspec.json.encode(analyse(CheckedWorkspace(revision.tree, revision.evidence)))
    analysis = msgspec.json.decode(stored, type=Analysis)
    return chain_for([revision.evidence.targets[target]], revision.evidence, analysis)


def readme(text):
    return {"README.md": f"# A reproduction\n\n## Claim 1: it fits\n\n{text}\n\n## Claim 2: more\n\nNo.\n"}


def test_a_number_leads_to_its_file_its_script_and_a_run_on_another_page():
    pages = {
        "Claim 1: fit": "It is quick. The error is **0.04127**.",
        "Methods": run_cell("python fit.py", "done"),
    }
    files = logbook_with_pages(pages) | WORK
    found = chain(files)
    [strand] = found.strands
    assert (strand.sentence.text, strand.number) == ("The error is 0.04127.", "0.04127")
    assert strand.result.at == found.opens_first == "results/fit.json#/rmse"
    assert strand.script.at == "fit.py#L4"
    assert "methods/page.md#cell=" in strand.run.at
    assert "recorded on “Methods”, exit 0" in strand.run.note
    assert found.runs == (strand.run,)
    assert [(script.at, script.note) for script in found.scripts] == [
        ("fit.py#L4", "writes fit.json"),
        ("model.py", "imported by fit.py"),
        ("layers.py", "imported by model.py"),
    ]


def test_each_missing_link_is_missing():
    [unwritten] = chain(
        readme("The error is 0.04127.") | {"results/fit.json": WORK["results/fit.json"]}
    ).strands
    assert [link.is_missing for link in (unwritten.result, unwritten.script, unwritten.run)] == [
        False,
        True,
        True,
    ]
    [unfound] = chain(readme("The error is 0.98761.") | WORK).strands
    assert (unfound.result.is_missing, unfound.result.text) == (True, "No source found")


def test_a_documented_command_is_not_taken_for_a_recorded_run():
    [strand] = chain(readme("The error is 0.04127.\n\n```\npython fit.py\n```") | WORK).strands
    assert (strand.run.text, strand.run.note) == ("python fit.py", "documented, but no run is recorded")


def test_a_printed_number_leads_to_the_run_that_printed_it_and_a_failed_run_is_kept():
    runs = [
        run_cell("python fit.py --big", "killed", exit_code=1),
        run_cell("python fit.py", "score = 7.31942"),
    ]
    found = chain(logbook(*runs, "The score is 7.319.") | WORK)
    [strand] = found.strands
    assert (strand.script.at, strand.run.text) == ("fit.py", "python fit.py")
    assert [run.doubtful for run in found.runs] == [False, True]


def test_a_notebooks_number_leads_to_its_cell():
    cells = [
        notebooks.markdown("# Reproducing a paper\n\n## Results\n\nThe error is 0.04127."),
        notebooks.code("print(error)", notebooks.printed("error 0.041273")),
    ]
    found = chain({"report.ipynb": notebooks.notebook(*cells)})
    [strand] = found.strands
    assert [(run.text, run.note) for run in found.runs] == [
        ("The outputs of report.ipynb", "saved in 1 cell")
    ]
    assert strand.script.at == strand.run.at == "report.ipynb#cell=2"


@pytest.mark.parametrize(
    ("name", "source", "line"),
    [
        ("fit.py", 'out = ROOT / "results" / "fit_3.csv"\nx = 1\nframe.to_csv(out)', 3),
        ("fit.py", 'frame.to_csv(f"results/fit_{seed}.csv")', 1),
        ("fit.py", 'np.savetxt(\n    "fit_%d.csv" % seed, rows)', 2),
        ("fit.R", 'x <- 1\nwrite.csv(rows, "results/fit_3.csv")', 2),
        ("fit.sh", "./solver > results/fit_$SEED.csv", 1),
        ("plot.py", 'frame = pd.read_csv("results/fit_3.csv")', None),
        ("fit.py", 'frame.to_csv("elsewhere/fit_3.csv")', None),
        ("fit.py", '# frame.to_csv("results/fit_3.csv")', None),
        ("fit.py", 'frame.to_csv(f"{name}.csv")', None),
    ],
)
def test_the_line_that_writes_a_file_is_found_however_the_path_is_built(name, source, line):
    files = readme("The error is 0.04127.") | {"results/fit_3.csv": "rmse\n0.041273\n", name: source}
    [strand] = chain(files).strands
    assert strand.script.at == (f"{name}#L{line}" if line else "")


def test_the_headline_comes_before_settings_and_controls():
    text = (
        "The learning rate is 0.00125. A negative control gives 0.9517.\n\n**Verdict: verified, at 0.04127.**"
    )
    values = json.dumps({"lr": 0.00125, "control": 0.9517, "rmse": 0.041273})
    assert chain(readme(text) | {"results/fit.json": values}).strands[0].number == "0.04127"


def test_a_typed_verdict_is_opened_before_the_headline_number():
    script = FIT.replace('{"rmse"', '{"passed": True, "rmse"')
    files = logbook("The error is 0.04127, from `fit.py`.") | WORK | {"fit.py": script}
    assert chain(files).opens_first == "fit.py#L5"


def test_a_claim_that_cites_nothing_gets_the_script_named_for_it_or_else_the_works():
    files = readme("It holds.") | {"code/claim_1.py": "", "code/claim_12.py": "", "run_all.sh": "python x.py"}
    assert [script.at for script in chain(files).scripts] == ["code/claim_1.py"]
    [stand_in] = chain(files, target=1).scripts
    assert (stand_in.at, stand_in.note) == ("run_all.sh", "not tied to this claim, but run for the work")


def test_the_plan_the_limits_and_the_conclusion_are_brought_to_their_own_claim():
    pages = {
        "Claim 1: slope": "The slope is 0.41. Verified.",
        "Claim 2: sampler": "The sampler mixes.",
        "Conclusion": "Claim 1 holds on all of our targets. The job for Claim 2 timed out at large sizes.",
    }
    plan = "# Claim 1\n\nWe will fit a line to all points.\n\nAccept if the slope is 1.00 ± 0.1 or so.\n"
    files = logbook_with_pages(pages) | {"PLAN.md": plan}
    rule, conclusion = chain(files).passages
    assert (rule.part, conclusion.part) == ("Plan", "Conclusion")
    assert line_at(files, rule.at) == rule.text == "Accept if the slope is 1.00 ± 0.1 or so."
    [limit] = chain(files, target=1).passages
    assert (limit.part, limit.text) == ("Limits", "The job for Claim 2 timed out at large sizes.")


def test_values_and_scale_stand_beside_the_papers_with_their_sources():
    text = (
        "We ran `fit.py` on 350 sequences instead of 27,405.\n\n"
        "| Metric | Paper | Ours |\n|---|---|---|\n| Accuracy | 91.0 ± 0.4 | 86.0 |"
    )
    files = readme(text) | WORK
    found = chain(files)
    [value] = found.values
    assert (value.label, value.ours.text, value.paper.text) == ("Accuracy", "86.0", "91.0 ± 0.4")
    assert (value.note, value.doubtful) == ("5.5% lower, outside the paper's spread", True)
    samples, seeds = found.scale
    assert (samples.ours.text, samples.paper.text, samples.note) == (
        "350 sequences",
        "27,405",
        "1.3% of the paper's",
    )
    assert (line_at(files, seeds.ours.at), seeds.paper) == ("SEEDS = [0, 1, 2]", None)
    assert chain(files, target=1).values == ()


def test_the_scope_table_is_on_every_claim():
    scope = (
        "| | This reproduction | Full replication |\n|---|---|---|\n| Scope | One toy graph | Nine graphs |"
    )
    [row] = chain(logbook_with_pages({"Claim 1: fit": "It holds.", "Conclusion": cell(scope)})).scale
    assert (row.label, row.ours.text, row.paper.text) == ("Scope", "One toy graph", "Nine graphs")


def test_a_fault_in_gathering_chains_does_not_stop_the_analysis(monkeypatch):
    monkeypatch.setattr(index, "find_headlines", lambda workspace: 1 / 0)
    assert chain(readme("The error is 0.04127.") | WORK).strands == ()


def test_the_number_that_the_verdict_repeats_is_followed_first():
    text = "The gap is **0.73519**.\n\nThe error is 0.04127."
    page = cell(text, title="Verdict: verified, with an error of 0.04127")
    files = logbook_with_pages({"Claim 1: fit": page}) | WORK | {"results/gap.json": '{"gap": 0.735192}'}
    assert [strand.number for strand in chain(files).strands] == ["0.04127", "0.73519"]


def test_with_no_number_the_pane_opens_at_the_line_that_writes_the_result():
    assert chain(readme("It fits, as `results/fit.json` shows.") | WORK).opens_first == "fit.py#L4"


@pytest.mark.parametrize(
    ("path", "claims"),
    [
        ("latest/claim2.py", (2,)),
        ("claim2_contest.py", (2,)),
        ("tests/claim2.py", None),
        ("test_claim2.py", None),
    ],
)
def test_a_script_is_numbered_by_its_path_unless_it_is_a_test(path, claims):
    revision = read_revision(readme("The error is 0.04127.") | {path: "print(1)"})
    analysis = analyse(CheckedWorkspace(revision.tree, revision.evidence))
    assert analysis.chain_index.claims_of_scripts.get(path) == claims


@pytest.mark.parametrize(
    "text",
    [
        "The paper (Table 2) trains for 5000 iterations.",
        "The real experiment (Appendix E) trains for 5000 iterations.",
        "It is a toy vs. a real model trained for 5000 iterations.",
        '"The loss falls within 5000 iterations."',
    ],
)
def test_the_papers_size_is_not_taken_for_ours(text):
    [steps] = chain(readme(f"{text}\n\nWe train for 700 steps.")).scale
    assert (steps.ours.text, steps.paper.text) == ("700 steps", "5000 iterations")


def test_sections_that_share_a_page_of_a_pdf_keep_their_own_numbers():
    filler = ["We reproduce the paper with care and say here what we did and what we found."] * 6
    page = ["Reproduction report", *filler, "The baseline had 0.1234.", "4 Results", "4.1 Continual learning"]
    page += ["The accuracy is 0.8123.", "4.2 Reinforcement learning", "The reward is 0.4567."]
    files = {"report.pdf": pdf("\n".join(page))}
    assert [[strand.number for strand in chain(files, n).strands] for n in (0, 1)] == [["0.8123"], ["0.4567"]]

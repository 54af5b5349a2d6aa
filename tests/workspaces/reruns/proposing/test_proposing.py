"""Plans are proposed from what a submission records, documents, declares and imports."""

import pytest

from tests.support import making, notebooks
from tests.support.reruns.sandbox import tree_of
from workspaces.evidence.model import Evidence, Remark, Run, Target
from workspaces.reruns.proposing import plan_for_command, propose_plans
from workspaces.traces.journal import RecordedCommand

LOCK = """
requires-python = ">=3.12"
[[package]]
name = "lab"
version = "0.1"
source = { editable = "." }
dependencies = [{ name = "numpy" }]
[[package]]
name = "numpy"
version = "2.1.0"
source = { registry = "https://example.org/simple" }
resolution-markers = ["python_full_version < '3.13'"]
[[package]]
name = "numpy"
version = "2.3.0"
source = { registry = "https://example.org/simple" }
resolution-markers = ["python_full_version >= '3.13'"]
[[package]]
name = "private"
version = "1"
source = { git = "https://example.org/private" }
"""


def proposed(files, command="python run.py", **given):
    return plan_for_command(tree_of({"run.py": "import numpy", **files}), command, **given)


def test_a_lock_gives_versions_and_python():
    plan = proposed({"uv.lock": LOCK}).plan
    assert (plan.packages, plan.python) == (("numpy",), ">=3.12")
    assert plan.pins == (
        'numpy==2.1.0; python_full_version < "3.13"',
        'numpy==2.3.0; python_full_version >= "3.13"',
    )


def test_a_scripts_own_block_comes_before_the_project():
    script = '# /// script\n# requires-python = ">=3.10"\n# dependencies = [\n#   "mpmath<2",\n# ]\n'
    script += "# ///\nimport mpmath"
    plan = proposed({"run.py": script, "requirements.txt": "scipy"}, "uv run --with sympy run.py").plan
    assert (plan.packages, plan.python) == (("mpmath<2", "sympy"), ">=3.10")


def test_a_project_file_gives_what_is_used_and_nothing_from_elsewhere():
    project = """
    [project]
    dependencies = ["numpy>=2", "openpyxl", "torch", "private"]
    optional-dependencies = { plots = ["matplotlib<4", "plotly"] }
    [tool.uv.sources]
    private = { git = "https://example.org/private" }
    """
    proposal = proposed({"pyproject.toml": project, "run.py": "import numpy, matplotlib.pyplot"})
    assert proposal.plan.packages == ("matplotlib<4", "numpy>=2", "openpyxl")
    assert "left out: torch." in " ".join(proposal.notes)


def test_requirements_give_only_names_and_versions():
    lines = "# ours\r\n-r base.txt\r\n-c pins.txt\r\n-e ./lab\r\n--index-url https://example.org\r\nx @ file:///x\r\n"
    files = {
        "requirements.txt": lines.encode("utf-16"),
        "base.txt": "-r requirements.txt\nnumpy==2.0.0+mkl \\\n  --hash=sha256:00  # why",
        "pins.txt": "six==1.16.0",
    }
    proposal = proposed(files)
    assert (proposal.plan.packages, proposal.plan.pins) == (("numpy==2.0.0",), ("six==1.16.0",))
    assert "never installed: -e ./lab, --index-url https://example.org, x @ file:///x." in proposal.notes[-1]


def test_with_no_list_known_imports_are_followed_through_scripts_and_modules_and_no_name_is_guessed():
    files = {
        "go.sh": 'python -m lab.main && python "$HERE/later.py"',
        "lab/main.py": "import os\nfrom . import fit",
        "lab/fit.py": "from sklearn import svm\nimport lost_helper",
        "lab/unused.py": "import torch",
        "later.py": "import yaml\nsyntax of a later Python",
    }
    proposal = proposed(files, "bash go.sh")
    assert proposal.plan.packages == ("scikit-learn", "pyyaml")
    assert "lost_helper" in proposal.notes[-1]


def test_given_packages_outrank_the_works():
    plan = proposed({"uv.lock": LOCK, "pyproject.toml": "not TOML"}, packages=["numpy==1.26.4"]).plan
    assert (plan.packages, plan.pins) == (("numpy==1.26.4",), ())


@pytest.mark.parametrize(
    ("listed", "pins"), [("matplotlib>=3", ("matplotlib==3.10.3",)), ("matplotlib==3.9.0", ())]
)
def test_the_version_that_drew_a_figure_is_used_unless_the_work_names_another(listed, pins):
    files = {"requirements.txt": listed, "a.png": b"\x89PNG Software\0Matplotlib version3.10.3, https"}
    assert proposed(files, outputs=["a.png"]).plan.pins == pins


def test_outputs_are_what_the_code_writes_and_never_what_it_reads():
    program = """
OUT = ROOT / "results" / "full"
summary = OUT / "summary.json"
data = pd.read_csv("data/input.csv")
summary.write_text(json.dumps({"source": "notes.md"}))
with open(os.path.join(OUT, "rows.csv"), "w") as file: pass
figure.savefig(OUT / f"curve_{n}.png")
"""
    paths = [
        "results/full/summary.json",
        "results/smoke/summary.json",
        "results/full/rows.csv",
        "notes.md",
        "run.log",
    ]
    paths += ["results/full/curve_1.png", "data/input.csv"]

    plan = proposed({"run.py": program, **dict.fromkeys(paths, "")}, "python run.py 2>&1 | tee run.log").plan

    assert plan.outputs == (
        "run.log",
        "results/full/curve_1.png",
        "results/full/rows.csv",
        "results/full/summary.json",
    )


def test_a_notebook_is_its_own_output():
    plan = proposed({"a.ipynb": notebooks.notebook(notebooks.code("%time 1\nimport pandas"))}, "a.ipynb").plan
    assert (plan.outputs, plan.packages) == (("a.ipynb",), ("pandas",))


def test_the_targets_own_run_comes_first_and_commands_whose_script_is_absent_are_not_offered():
    files = dict.fromkeys(["one.py", "lab/two.py", "lab/three.py", "traced.py", "tests/test_it.py"], "main()")
    runs = (
        Run("1", "", "python one.py", 0, "accepted", "log", targets=("other",)),
        Run("2", "", "python one.py --broken", 1, "failed", "log", targets=("ours",)),
        Run(
            "3",
            "",
            "cd /home/me/work && python /home/me/work/lab/two.py",
            0,
            "accepted",
            "log",
            200,
            ("ours",),
        ),
    )
    documented = (
        Remark("pytest tests/test_it.py", "a.md"),
        Remark("python absent.py", "a.md"),
        Remark("python three.py", "a.md"),
    )
    evidence = Evidence("repository", "", "", runs=runs, commands=documented)

    proposals = propose_plans(
        tree_of(files),
        evidence,
        [Target("ours", "", "b.md", "b.md")],
        traced=[Remark("python traced.py", "trace")],
    )

    assert [(one.plan.folder, one.plan.command, one.source) for one in proposals[:4]] == [
        ("", "python lab/two.py", "A recorded run"),
        ("", "python one.py", "A recorded run"),
        ("lab", "python three.py", "The write-up"),
        ("", "python traced.py", "The trace"),
    ]
    assert proposals[0].plan.seconds == 600


@pytest.mark.parametrize("path", ["evidence/claim{}/run.py", "verify_claim_{}.py", "Claim-0{}/main.py"])
def test_the_script_named_for_a_claim_comes_before_another_claims_documented_one(path):
    files = {path.format(number): "main()" for number in (1, 2, 3)} | {"all.py": "main()"}
    evidence = Evidence("repository", "", "", commands=(Remark(f"python {path.format(1)}", "a.md"),))
    target = Target("ours", "", "b.md", "b.md", claim_numbers=(2,))

    proposals = propose_plans(tree_of(files), evidence, [target])

    assert [one.plan.command for one in proposals[:2]] == [f"python {path.format(2)}", "python all.py"]
    assert proposals[2].notes == (f"{path.format(1)} is named for another claim.",)


def test_a_documented_command_follows_its_script_to_a_renamed_folder():
    files = dict.fromkeys(["evidence/rates/run.py", "evidence/bounds/run.py"], "main()")
    evidence = Evidence(
        "repository", "", "", commands=(Remark("python .trackio/pack/rates/run.py -n 5", "a.md"),)
    )

    best = propose_plans(tree_of(files), evidence, [])[0]

    assert (best.plan.command, best.source) == ("python evidence/rates/run.py -n 5", "The write-up")
    assert ".trackio/pack/rates/run.py" in best.notes[0]


def test_a_replication_workspace_offers_its_recorded_run():
    (workspace,) = making.found_in(making.replication())
    evidence = workspace.read()
    best = propose_plans(workspace.tree, evidence, evidence.targets[:1])[0]
    assert (best.source, best.plan.command) == ("A recorded run", evidence.runs[0].command)


@pytest.mark.parametrize(
    "files",
    [
        {"run.py": "path = " + "a if b else " * 900 + "'a.csv'"},
        {"run.py": "from " + "." * 50 + " import a\n\0"},
        {
            "pyproject.toml": "project = 3\ntool = [1]",
            "uv.lock": "package = [1, {name = 2, source = {registry = 3}}]",
        },
        {
            "pyproject.toml": "a = " + "[" * 5000,
            ".python-version": "pypy",
            "requirements.txt": "a; " + "(" * 290,
        },
    ],
    ids=range(4),
)
def test_odd_files_still_give_a_plan(files):
    assert proposed(files).plan.command == "python run.py"


@pytest.mark.parametrize(
    ("command", "is_proposed"),
    [
        ("g++ sim.cpp && ./a.out", True),
        ("python - <<E\nsimulate()\nE", True),
        ("cat > out.csv <<E\npython 0.9\nE", False),
        ("cp /tmp/out.csv .", False),
    ],
)
def test_a_recorded_command_is_proposed_if_it_runs_code(command, is_proposed):
    recorded = [RecordedCommand("log#event=1.1", command, "", ("out.csv", "made.py"), 1)]
    tree = tree_of({"sim.cpp": "", "out.csv": "1", "made.py": ""})
    proposals = propose_plans(tree, Evidence("repository", "", ""), [], recorded=recorded)
    assert [(one.plan.command, one.plan.outputs) for one in proposals] == [
        (command, ("out.csv",))
    ] * is_proposed


def test_the_recorded_experiment_comes_before_its_plot_and_neither_is_guessed_again():
    latest_first = [
        RecordedCommand("log#event=2.1", "python3 plot.py", "", ("recall.svg",), 1),
        RecordedCommand("log#event=1.1", "python3 run.py --seed 1", "", ("recall.csv",), 1),
    ]
    scripts = dict.fromkeys(("plot.py", "run.py", "other.py"), "print(1)")
    tree = tree_of(scripts | {"recall.svg": "<svg/>", "recall.csv": "1"})
    proposals = propose_plans(tree, Evidence("repository", "", ""), [], recorded=latest_first)
    offered = [one.plan.command for one in proposals]
    assert offered == ["python3 run.py --seed 1", "python3 plot.py", "python other.py"]

"""A plan, from its files to its report."""

import json

import msgspec
import pytest

from tests.support import needs, notebooks
from tests.support.reruns.sandbox import rerun, results, tree_of
from workspaces.reruns.model import Plan, RerunReport
from workspaces.reruns.plans import checked_plan
from workspaces.reruns.preparing import prepare_run
from workspaces.reruns.watching import Watcher

pytestmark = pytest.mark.usefixtures("sandbox_settings")

WRITES_RESULTS = """
import json, time
json.dump({"error": 1 / 3, "elapsed_seconds": time.time()}, open("out/equal.json", "w"))
json.dump({"error": 0.25}, open("out/edited.json", "w"))
open("out/same.csv", "w").write("n,error\\n1,0.5\\n")
open("out/extra.txt", "w").write("1")
open("stray.txt", "w").write("1")
"""


def test_each_output_gets_its_result_and_the_report_survives_storing():
    files = {
        "run.py": WRITES_RESULTS,
        "out/equal.json": '{"elapsed_seconds": 2, "error": 0.33333333333333337}',
        "out/edited.json": '{"error": 0.01}',
        "out/same.csv": "n,error\n1,0.5\n",
        "out/typed.json": "{}",
        "out/plot.py": "",
    }

    done = rerun(files, outputs=("out",))

    assert (done.report.result, done.report.exit_code) == ("ran", 0)
    assert results(done.report) == {
        "out/edited.json": "different",
        "out/equal.json": "equal",
        "out/extra.txt": "new",
        "out/same.csv": "identical",
        "out/typed.json": "not_produced",
    }
    assert done.report.also_written == ("stray.txt",)
    assert done.produced.read("out/edited.json") == b'{"error": 0.25}'
    assert done.report.workspace_digest == tree_of(files).digest
    assert msgspec.json.decode(msgspec.json.encode(done.report), type=RerunReport) == done.report


def test_outputs_are_deleted_first_and_a_kept_one_counts_only_if_it_is_written():
    files = {
        "work/out/old.txt": "1",
        "work/out/input.txt": "1",
        "work/out/added.txt": "1\n",
        "work/out/idle.txt": "1",
    }
    kept = ("work/out/input.txt", "work/out/added.txt", "work/out/idle.txt")

    report = rerun(
        files,
        "ls out; echo 2 >> out/added.txt",
        folder="work",
        outputs=("work/out", "work/out/idle.txt"),
        keep=kept,
    ).report

    assert report.log.split() == ["added.txt", "idle.txt", "input.txt"]
    assert results(report) == {
        "work/out/added.txt": "different",
        "work/out/idle.txt": "not_produced",
        "work/out/old.txt": "not_produced",
    }


def test_with_no_declared_output_all_that_is_written_is_compared():
    report = rerun({"a.txt": "1\n", "b.txt": "1"}, "echo 1 > a.txt; touch .hidden").report
    assert results(report) == {"a.txt": "identical"}


def test_printed_output_can_be_redirected_to_a_file():
    files = {"run.py": "print('error 0.5, done in 0.1 s')", "logs/run.log": "error 0.50, done in 31.7 s\r\n"}
    report = rerun(files, "python run.py > logs/run.log 2>/dev/stderr", outputs=("logs/run.log",)).report
    assert results(report) == {"logs/run.log": "equal"}


@pytest.mark.parametrize(
    ("command", "code", "why"),
    [
        ("python run.py > a.txt", 1, "did not find the module absent"),
        ("python run.py | tee a.txt", 1, "code 1"),
        ("echo no data; exit 3", 3, "Its last line was: no data"),
        ("echo NoSuchKernel: No such kernel named lab; exit 1", 1, "only the notebook's path"),
        ("no-such-program", 127, "not installed"),
        ("kill -SEGV $$", 139, "SIGSEGV"),
    ],
)
def test_a_crash_is_a_failure_and_never_a_difference(command, code, why):
    report = rerun({"run.py": "import absent", "a.txt": "1"}, command, outputs=("a.txt",)).report
    assert (report.result, report.exit_code) == ("failed", code)
    assert why in report.reason
    assert results(report) == {"a.txt": "not_produced"}


def test_a_shell_script_finds_its_python_its_own_package_and_its_commit():
    needs.program("git")
    files = {
        "pyproject.toml": "",
        "src/lab/__init__.py": "",
        "src/lab/fit.py": "print('fitted')",
        "run.sh": "set -e\nuv sync --frozen\nuv run --frozen python -m lab.fit\n"
        "git rev-parse HEAD\ngit status -s\n",
    }

    report = rerun(files, "./run.sh", commit="5" * 40).report

    assert report.log.split() == ["fitted", "5" * 40]
    assert any(note.startswith("In run.sh, `uv run --frozen` was left out") for note in report.adaptations)


def test_a_prepared_plan_runs_on_fresh_copies_and_every_python_loads_the_launcher(sandbox_settings):
    tree = tree_of({"run.sh": "PYTHONPATH=elsewhere python -I -c pass; echo x >> count.txt; cat count.txt"})
    launcher = {"sitecustomize.py": b"import os; open('/tmp/side/seen', 'w').write(os.environ['MODE'])"}
    plan = checked_plan(Plan("bash run.sh"), tree)

    with prepare_run(plan, tree, sandbox_settings, Watcher()) as prepared:
        launched = prepared.run(Watcher(), launcher=launcher, variables={"MODE": "noise"})
        plain = prepared.run(Watcher())

    assert (launched.log, launched.side_files) == ("x\n", {"seen": b"noise"})
    assert (plain.log, plain.side_files) == ("x\n", {})


def test_a_notebook_runs_from_top_to_bottom_and_is_compared_by_its_outputs(package_index):
    package_index.add_installed("nbclient", "ipykernel", without=("debugpy", "jedi"))
    cells = [
        notebooks.code(
            "rate = float(open('rate.txt').read())\nprint(rate)", notebooks.printed("0.50\n"), count=7
        ),
        notebooks.code(
            "%config Completer.use_jedi = False\nprint(rate * 2)", notebooks.printed("0.99\n"), count=3
        ),
    ]
    kernel = {"name": "the-authors-own", "display_name": "Mine", "language": "python"}
    files = {"study/fit it.ipynb": notebooks.notebook(*cells, kernelspec=kernel), "study/rate.txt": "0.5"}

    done = rerun(files, "study/fit it.ipynb")

    assert done.report.result == "ran", done.report.log + done.report.reason
    assert "IPKernelApp" not in done.report.log
    (output,) = done.report.outputs
    assert [(one.where, one.submitted, one.produced) for one in output.differences] == [
        ("cell 2, line 1", "0.99", "1.0")
    ]
    assert [cell["execution_count"] for cell in json.loads(done.produced.read(output.path))["cells"]] == [
        1,
        2,
    ]

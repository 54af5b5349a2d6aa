import ast

import pytest

from reproof.demo.builders import run_cell
from tests.workspaces.checks.helpers import findings, logbook, read_revision
from tests.workspaces.checks.scripts.sources import notebook
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts import reading


def checked(files):
    revision = read_revision(files)
    return CheckedWorkspace(revision.tree, revision.evidence)


def test_a_notebook_is_one_program_that_keeps_its_good_cells():
    cells = notebook(
        "%matplotlib inline\n!pip install \\\n  x", "print 'old'", "%%bash\nls -l", "%cd a\nfit(x)"
    )
    workspace = checked(logbook("Text.") | {"run.ipynb": cells})
    [program] = workspace.programs
    [call] = program.nodes(ast.Call)
    assert program.at(call) == "run.ipynb#cell=4"
    assert program.line_note(call) == " See line 2 of the cell: “fit(x)”."
    assert [remark.at for remark in workspace.unread_code] == ["run.ipynb#cell=2"]


def test_imports_are_followed_and_take_the_targets_of_what_imports_them():
    scripts = {
        "run/fit.py": "import numpy, helper\nfrom lab import model",
        "run/helper.py": "a = 1",
        "src/lab/model.py": "from .layers import Dense",
        "src/lab/layers.py": "b = 1",
        "other.py": "c = 1",
    }
    workspace = checked(logbook("See `run/fit.py`.") | scripts)
    assert workspace.imports_of("run/fit.py") == ["run/helper.py", "src/lab/model.py"]
    assert [program.path for program in workspace.programs] == list(scripts)
    assert [program.targets for program in workspace.programs] == [("claim-1-speed",)] * 4 + [()]


def test_a_captured_script_imports_uploaded_files():
    workspace = checked(logbook(run_cell("python fit.py", "done", source="import lab")) | {"lab.py": "a = 1"})
    captured, imported = workspace.programs
    assert workspace.imports_of(captured.path) == ["lab.py"]
    assert imported.targets == ("claim-1-speed",)


def test_past_the_limit_the_cited_script_is_read_and_the_rest_is_said_to_be_unread(monkeypatch):
    monkeypatch.setattr(reading, "MAX_TOTAL_NODES", 1)
    files = logbook("See `z.py`.") | {"a.py": "a = 1", "b.py": "b = 1", "z.py": "z = 1"}
    assert [program.path for program in checked(files).programs] == ["z.py"]
    [finding] = findings(files, "script-unread")
    assert (finding.code, finding.severity, finding.at) == ("script-unread", "info", "a.py")
    assert "b.py" in finding.message


def test_an_f_string_may_use_its_own_quotes():
    [program] = checked(logbook("Text.") | {"fit.py": 'print(f"{run["name"]} done", "ok")'}).programs
    assert [program.at(key) for key in program.nodes(ast.Subscript)] == ["fit.py#L1"]


@pytest.mark.parametrize(
    "line", ["size = class Net:", "def fit(x)", "total = (1 +", "  indented = 1", "<<<<<<< HEAD", "name = 'a"]
)
def test_a_mistake_in_syntax_is_a_warning_at_its_line(line):
    [finding] = findings(logbook("Text.") | {"fit.py": f"import os\n{line}\n"})
    assert (finding.code, finding.severity, finding.at) == ("syntax-error", "warning", "fit.py#L2")


@pytest.mark.parametrize(
    "source",
    [
        "print 'old'",
        "try:\n    pass\nexcept OSError, error:\n    pass",
        "mode = 0755",
        "pick = lambda (a, b): a",
        "if a:\n\tb = 1\n        c = 1",
        "type Pair = tuple[int, int]",
        "def first[T](items): pass",
        "text = f'{\n1}'",
        "!pip install torch",
        "name = {{ name }} 1",
        "../shared/fit.py",
    ],
)
def test_what_another_python_or_tool_reads_is_no_syntax_error(source):
    assert findings(logbook("Text.") | {"fit.py": source}, "syntax-error") == []

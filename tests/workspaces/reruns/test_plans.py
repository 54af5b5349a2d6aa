"""What a plan may say, and how its command is adapted."""

import msgspec
import pytest

from tests.support.reruns.sandbox import tree_of
from workspaces.reruns.commands import adapt_shell_text
from workspaces.reruns.model import Plan, PlanError, RerunReport
from workspaces.reruns.plans import checked_plan, submitted_outputs

TREE = tree_of(dict.fromkeys(["lab/run.py", "out/a.csv", "out/b.json", "out/deep/c.csv", "out/plot.py"], ""))


def test_a_plan_is_tidied():
    plan = Plan(
        " python run.py\r\n",
        "./lab/",
        ("out\\a.csv", "./out/a.csv", " "),
        packages=("Sci_Kit.Learn >= 1",),
        python="3.12.4",
    )
    assert checked_plan(plan, TREE) == Plan(
        "python run.py", "lab", ("out/a.csv",), packages=("sci-kit-learn>=1",), python="==3.12.*"
    )


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("command", " "),
        ("command", "x" * 4001),
        *(("folder", folder) for folder in ("..", "/etc", "absent", "lab/run.py")),
        *(("outputs", (path,)) for path in ("../a", "/etc/passwd", "out/../../a", ".", "a\nb", "*a*b*")),
        ("keep", ("../a",)),
        *(
            ("packages", (line,))
            for line in ("-e .", "./lab", "a @ https://example.org/a.whl", "a.whl", "a===x", "a\n-r b")
        ),
        ("pins", ("--index-url=x",)),
        ("python", "/bin/sh"),
        ("as_of", "2026-13-01"),
        ("seconds", 0),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_used_is_refused_by_its_field(field, value):
    with pytest.raises(PlanError) as refusal:
        checked_plan(Plan(**{"command": "true", field: value}), TREE)
    assert refusal.value.field == field


@pytest.mark.parametrize(
    ("declared", "covered"),
    [
        ("out", ["out/a.csv", "out/b.json", "out/deep/c.csv"]),
        ("out/*.csv", ["out/a.csv"]),
        ("out/plot.py", ["out/plot.py"]),
        ("ou", []),
    ],
)
def test_a_folder_or_pattern_covers_results_but_no_program(declared, covered):
    assert submitted_outputs(Plan("true", outputs=(declared,)), TREE) == covered


@pytest.mark.parametrize(
    "field",
    [{"log": "x" * 200_001}, {"reason": "a\0"}, {"exit_code": -1}, {"result": "verified"}],
    ids=range(4),
)
def test_a_report_past_its_bounds_does_not_decode(field):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"plan": {"command": "true"}, "result": "ran", **field}, RerunReport)


@pytest.mark.parametrize(
    ("written", "adapted"),
    [
        ("uv run --frozen --with 'scipy>=1' python a.py --with x", "python a.py --with x"),
        ("uv run --python 3.12 lab/a.py -n 3", "python lab/a.py -n 3"),
        ("uv run -m lab.a", "python -m lab.a"),
        ("uv run --directory lab python a.py", "cd lab && python a.py"),
        ("conda run -n mine python a.py", "python a.py"),
        ("SEED=1 /home/me/.venv/bin/python3 a.py && python3.12 b.py", "SEED=1 python a.py && python b.py"),
        (".venv/Scripts/python.exe a.py", "python a.py"),
        ('PY="$ROOT/.venv/bin/python"', "PY=python"),
        (".venv/bin/pytest -q", "pytest -q"),
        (
            "python -m venv .venv && . .venv/bin/activate && pip install -r r.txt 2>&1; python a.py",
            "true && true && true ; python a.py",
        ),
    ],
)
def test_a_command_is_made_to_use_the_sandboxs_python(written, adapted):
    text, changes = adapt_shell_text(written)
    assert text == adapted
    assert changes


@pytest.mark.parametrize(
    "command", ["python3 a.py > out/a.log", "echo pip install x", "python a.py --name python3.12.txt"]
)
def test_nothing_else_is_repaired(command):
    assert adapt_shell_text(command) == (command, [])

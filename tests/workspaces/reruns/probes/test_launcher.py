"""The launcher's rewriting, in this process and on sources of our own."""

import ast
import math
import sys
from collections import namedtuple
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from workspaces.reruns.probes import launcher
from workspaces.reruns.probes.flags import VERDICT_PATTERN
from workspaces.reruns.probes.launcher.breaking import Sabotage
from workspaces.reruns.probes.launcher.literals import TypedVerdicts
from workspaces.reruns.probes.launcher.rewriting import PROBE_NAME

INSTRUCTIONS = {"whole_numbers": False, "without_assertions": False, "kept_guards": [], "only_literals": []}
Pair = namedtuple("Pair", "value count")


@dataclass(frozen=True)
class Fit:
    slope: float
    name: str


def run_with(probe, source):
    names = {PROBE_NAME: probe, "error": 0.0, "rows": []}
    exec(compile(probe.rewrite(ast.parse(source), "run.py"), "run.py", "exec"), names)
    return names


def sabotage(fault, name="f"):
    return Sabotage({**INSTRUCTIONS, "function": ["run.py#L1", name], "fault": fault}, Mock(), Mock())


def typed_lines(source):
    journal = Mock()
    instructions = {**INSTRUCTIONS, "keys": ["passed", "status"], "verdict_pattern": VERDICT_PATTERN}
    run_with(TypedVerdicts(instructions, journal, Mock()), source)
    return [int(call.args[1].removeprefix("run.py#L")) for call in journal.write.call_args_list]


def test_the_launcher_needs_only_the_standard_library_of_an_old_python():
    for path in Path(launcher.__file__).parent.glob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(), feature_version=(3, 8))))
        imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
        imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
        assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("out = dict(\n  passed=True)", 2),
        ("out = {}\nout['passed'] = True", 2),
        ("ok = True\nout = {'passed': bool(ok)}", 1),
        ("def check():\n  return True\nout = {'passed': check()}", 2),
        ("out = {name: True for name in 'ab'}", 1),
        ("rows.append(['claim 1', True])", 1),
        ("out = {'claim': f'VERIFIED: the error is {error}'}", 1),
        ("if __name__:\n  out = {'status': 'toy'}\n  assert out['status'] in {'toy'}", 2),
    ],
)
def test_a_literal_is_altered_however_it_is_spelled(source, line):
    assert typed_lines(source) == [line]


@pytest.mark.parametrize(
    "source",
    [
        "out = {'status': 'PASS' if error < 1 else 'FAIL'}",
        "if error < 1:\n  out = {'passed': True}\nelse:\n  out = {'passed': False}",
        "ok = True\nok &= error < 1\nout = {'passed': ok}",
        "ok = True\nif error > 1:\n  ok = False\nout = {'passed': ok}",
        "out = {'passed': True}\ndef fail():\n  if error > 1:\n    out['passed'] = False",
        "def check():\n  if error > 1:\n    return {'passed': False}\n  return {'passed': True}\ncheck()",
        "ok = True\ndef fail():\n  global ok\n  ok = False\nout = {'passed': ok}",
        "rows.append(['claim', 'passed'])",
        "seen = {}\nseen[error] = True\nsorted([], reverse=True)\nstyle = {'usetex': False}",
    ],
)
def test_a_literal_that_a_test_chooses_or_that_is_no_flag_is_left_alone(source):
    assert typed_lines(source) == []


@pytest.mark.parametrize("fault", ["nan", "noise"])
def test_floats_are_replaced_in_containers_and_all_else_is_kept(fault):
    array, labels = np.zeros((2, 3), dtype=np.float32), np.arange(3)
    given = {"pair": Pair(0.5, 3), "fits": [Fit(np.float32(1), "a")], "array": array, "labels": labels}
    given |= {"exact": Fraction(1, 3), "ok": True}

    broken = sabotage(fault).returned(None, given)

    moved = [broken["pair"].value - 0.5, broken["fits"][0].slope - 1, broken["exact"], *broken["array"].flat]
    assert all(math.isnan(change) if fault == "nan" else abs(change) > 1 for change in moved)
    assert (broken["pair"].count, broken["fits"][0].name, broken["ok"]) == (3, "a", True)
    assert (broken["array"].dtype, broken["array"].shape) == (np.float32, (2, 3))
    assert broken["labels"] is labels
    assert (given["pair"].value, array.any()) == (0.5, False)


def test_noise_is_fresh_on_each_call_and_leaves_the_authors_draws_alone():
    source = "def f(): return 1.0, np.ones(2)\nimport random, numpy as np\nstate = random.getstate()\n"

    names = run_with(sabotage("noise"), f"{source}a, b = f(), f()\nkept = state == random.getstate()")

    assert len({names["a"][0], names["b"][0], *names["a"][1], *names["b"][1]}) == 6
    assert names["kept"]


@pytest.mark.parametrize(
    ("source", "name", "is_broken"),
    [
        ("f = lambda: 1.0\nvalue = f()", "f", True),
        ("def f(): yield 1.0\nvalue = next(f())", "f", True),
        ("def f():\n  def g(): return 1.0\n  rows.append(g())\nf()\nvalue = rows[0]", "f", False),
        ("def f(): return 1.0\nnjit = lambda function: function\nvalue = njit(f)()", "f", False),
    ],
)
def test_only_the_chosen_function_is_broken_and_never_a_compiled_one(source, name, is_broken):
    assert math.isnan(run_with(sabotage("nan", name), source)["value"]) is is_broken

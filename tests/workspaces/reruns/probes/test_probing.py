"""Probes of small scripts in the real sandbox."""

import json
from textwrap import dedent

import msgspec
import pytest

from tests.support import notebooks
from tests.support.reruns.sandbox import rerun
from workspaces.reruns.model import RerunReport
from workspaces.reruns.probes import runs, sabotage
from workspaces.reruns.probes.wording import summarise_probes

pytestmark = pytest.mark.usefixtures("sandbox_settings")

METHOD = """\
def estimate(sample):
    return sum(sample) / len(sample)
"""
SAVE = "json.dump(result, open('out.json', 'w'))\n"


@pytest.fixture(autouse=True)
def _few_controls(monkeypatch):
    monkeypatch.setattr(sabotage, "MAX_CONTROL_RUNS", 1)


def probe(script, command="python run.py", files=None, **plan):
    """Probe a script whose own first line is line 3, and that leaves its outcome in `result`."""
    script = f"import json\nfrom method import estimate\n{dedent(script).lstrip()}{SAVE}"
    report = rerun(
        {"method.py": METHOD, "run.py": script, **(files or {})}, command, probe=True, **plan
    ).report
    assert report.result == "ran", report.log
    return msgspec.json.decode(msgspec.json.encode(report), type=RerunReport).probes


def by_key(probes):
    return {flag.key: flag for flag in probes.flags}


def test_a_typed_verdict_is_shown_at_its_line_while_its_neighbours_change():
    probes = probe("""
        error = abs(estimate([1.0, 2.0, 3.0]) - 2)
        result = {
            "first": {"error": error, "passed": error < 1e-9},
            "second": {"error": error, "passed": True},
            "third": {"error": error, "passed": True},
            "verdict": "verified",
            "chosen": "verified" if len("abc") == 3 else "falsified",
            "scope": {"full_scale": True},
        }
    """)

    seen = {flag.key: (flag.changed, flag.typed_at) for flag in probes.flags}
    assert seen == {
        "first.passed": (True, ()),
        "second.passed": (False, ("run.py#L6",)),
        "third.passed": (False, ("run.py#L7",)),
        "verdict": (False, ("run.py#L8",)),
        "chosen": (False, ()),
        "scope.full_scale": (False, ("run.py#L10",)),
    }
    assert by_key(probes)["verdict"].neighbours_changed == 4
    assert summarise_probes(probes).headline == (
        "We broke 1 function, and 1 of 6 flags changed. 3 verdicts are typed in the code. "
        "1 other did not change when we broke these functions."
    )


def test_a_flag_that_rests_on_a_count_changes_and_a_seed_is_left_alone():
    probes = probe("""
        def violations(): return 0
        def tally(): return {"wins": 9, "name": "ours"}
        def seed_for(): return 7
        result = {"holds": violations() == 0, "mostly": tally()["wins"] > 5, "seeded": seed_for() == 7}
    """)

    assert {flag.key: flag.changed for flag in probes.flags} == {
        "holds": True,
        "mostly": True,
        "seeded": False,
    }
    assert [trial.fault for trial in probes.functions[0].trials] == ["noise", "mirrored_noise"]


def test_one_typed_row_is_found_among_measured_ones():
    probes = probe("""
        result = []
        def record(name, ok):
            result.append({"name": name, "status": "PASS" if ok else "FAIL", "passed": bool(ok)})
        record("mean", estimate([1.0, 3.0]) == 2)
        record("rate", True)
        rows = ["claim", "passed"], ["mean", result[0]["passed"]]
        import csv
        with open("out.csv", "w") as file:
            csv.writer(file).writerows(rows)
            csv.writer(file).writerow(["bound", True])
    """)

    assert [
        (flag.path, flag.changed, flag.count, flag.typed_count, flag.typed_at) for flag in probes.flags
    ] == [
        ("out.csv", True, 2, 1, ("run.py#L12",)),
        ("out.json", True, 2, 0, ()),
        ("out.json", True, 2, 1, ("run.py#L7",)),
    ]
    assert probes.functions[0].trials[0].changes[1].after == "FAIL ×1, PASS ×1"


@pytest.mark.parametrize(
    ("check", "expected", "at"),
    [
        ("assert value == 2, 'off'", ["assertion_failed"] * 2, "run.py#L4"),
        ("if value != 2: raise RuntimeError('off')", ["stopped"] * 2, "run.py#L4"),
        ("int(value)", ["crashed", "finished"], "run.py#L4"),
        ("while not value < 100: pass", ["timed_out", "finished"], ""),
    ],
)
def test_the_ways_to_end_are_kept_apart_and_none_counts_as_a_change(monkeypatch, check, expected, at):
    monkeypatch.setattr(runs, "_GRACE_SECONDS", 2)

    probes = probe(f"value = estimate([1.0, 3.0])\n{check}\nresult = {{'passed': True}}\n")

    nan, noise = probes.functions[0].trials
    assert ([nan.ending, noise.ending], nan.at) == (expected, at)
    assert (probes.flags[0].changed, probes.flags[0].typed_at) == (False, ("run.py#L5",))


def test_a_flag_behind_an_assertion_is_followed_past_it_but_an_expected_failure_stays():
    probes = probe("""
        def positive(number):
            assert number > 0
        try:
            positive(-1)
            rejects = False
        except AssertionError:
            rejects = True
        close = estimate([1.0, 3.0]) == 2
        assert close
        result = {"close": close, "rejects": rejects}
    """)

    assert {flag.key: (flag.changed, flag.typed_at) for flag in probes.flags} == {
        "close": (True, ()),
        "rejects": (False, ()),
    }
    trial = probes.functions[0].trials[0]
    assert (trial.ending, trial.without_assertions) == ("assertion_failed", True)


def test_noise_reaches_flags_that_nan_leaves_true_from_either_side():
    probes = probe("""
        value = estimate([1.0, 3.0])
        result = {"value": value, "not_high": not value > 2.5, "not_low": not value < 1.5}
    """)

    changes = {trial.fault: [change.flag for change in trial.changes] for trial in probes.functions[0].trials}
    assert changes == {"nan": [], "noise": [0], "mirrored_noise": [1]}


def test_a_flag_that_varies_by_itself_is_not_credited_to_sabotage():
    probes = probe("""
        import os
        result = {"close": estimate([1.0, 3.0]) == 2, "heads": [byte < 128 for byte in os.urandom(64)]}
    """)

    assert {flag.key: (flag.changed, flag.unsteady) for flag in probes.flags} == {
        "close": (True, False),
        "heads": (False, True),
    }
    assert "came out differently" in probes.notes[0]


@pytest.mark.parametrize(
    "command",
    [
        "python -m run",
        "PYTHONPATH=. bash go.sh",
        "python -c \"import subprocess, sys; subprocess.run([sys.executable, 'run.py'], env={})\"",
    ],
)
def test_the_launcher_is_loaded_however_python_is_started(command):
    script = "def twice(x):\n    return 2 * x\nresult = {'close': twice(1.0) == 2, 'passed': True}\n"

    probes = probe(script, command, {"go.sh": "python -u run.py\n"})

    assert [(flag.changed, flag.typed_at) for flag in probes.flags] == [(True, ()), (False, ("run.py#L5",))]


def test_a_notebook_is_probed_and_its_places_are_cells(package_index):
    package_index.add_installed("nbclient", "ipykernel", without=("debugpy", "jedi"))
    last_cell = (
        "result = {'close': estimate([1.0]) == 1, 'passed': True}\nwith open('out.json', 'w') as file:"
    )
    cells = [
        notebooks.code(f"%env A=1\nimport json\n{METHOD}"),
        notebooks.code(f"{last_cell} json.dump(result, file)"),
    ]

    probes = probe("", "fit.ipynb", {"fit.ipynb": notebooks.notebook(*cells)}, outputs=("out.json",))

    assert [(flag.changed, flag.typed_at) for flag in probes.flags] == [
        (True, ()),
        (False, ("fit.ipynb#cell=2",)),
    ]
    assert [function.at for function in probes.functions] == ["fit.ipynb#cell=1"]


def test_observation_sees_inputs_processes_draws_and_sizes_and_disturbs_nothing():
    script = '''
        import inspect, multiprocessing, random, subprocess, sys
        def simulate(n, seed: int):
            """Kept."""
            random.seed(seed)
            return estimate([random.gauss(0, 1) for _ in range(n)])
        with multiprocessing.get_context("fork").Pool(2) as pool:
            means = pool.starmap(simulate, [(3, 0), (40, 1)])
            pool.close(); pool.join()
        subprocess.run(["true"])
        result = [means, open("data.csv").read(), simulate.__doc__, inspect.currentframe().f_lineno]
        result += [sys.argv, sys.path[0], __file__, __name__]
        result += [repr(simulate.__annotations__), sorted(globals())]
    '''

    probes = probe(script, "python run.py --fast", {"data.csv": "1\n", "unread.csv": "2\n"})

    sizes = {one.name: (one.calls, {size.name: size.seen for size in one.sizes}) for one in probes.functions}
    assert sizes == {"simulate": (2, {"n": "3 to 40"}), "estimate": (2, {"sample": "3 to 40 items"})}
    observation = probes.observation
    assert observation.files_read == ("data.csv",)
    assert [(line.text, line.calls) for line in observation.processes] == [
        ("a copy of itself", 2),
        ("true", 1),
    ]
    assert [(line.text, line.at, line.calls) for line in observation.draws] == [("gauss", "run.py#L7", 43)]
    assert probes.notes == ()


def test_identical_sides_are_told_from_independent_and_round_ones():
    probes = probe("""
        samples = [[1 / n, 1 / (n + 4), 1 / 7] for n in range(3, 30)]
        copied = max(abs(estimate(one) - sum(one) / 3) for one in samples)
        independent = max(abs(estimate(one) - sum(x / 3 for x in one)) for one in samples)
        whole = max(estimate([n, n]) - float(n) for n in range(9))
        result = [copied, independent, whole]
    """)

    assert [(line.text, line.at, line.calls) for line in probes.identical_sides] == [
        ("estimate(one) - sum(one) / 3", "run.py#L4", 27)
    ]


def test_what_there_was_no_time_for_is_named(monkeypatch):
    monkeypatch.setattr(runs.ProbeRunner, "seconds_used", property(lambda self: 0 if self.runs < 4 else 1000))

    probes = probe("def twice(x):\n    return 2 * x\nresult = {'close': twice(estimate([1.0])) == 2}\n")

    assert [(len(one.trials), one.why_not_broken) for one in probes.functions] == [(2, None), (0, "no_time")]
    assert "Not broken for lack of time: twice." in summarise_probes(probes).notes


def test_a_script_that_the_launcher_stops_is_not_probed():
    probes = probe("import os\nassert not os.path.exists('/reproof/launcher')\nresult = {'passed': True}\n")

    assert probes.reason.startswith(
        "With the probes' launcher and nothing broken, the command did not finish."
    )
    assert probes.flags == ()


def test_a_forged_journal_stays_within_bounds():
    entry = {"kind": "function", "process": 1, "at": "run.py#L1", "text": "\x1b[2J\0\ud800" + "x" * 900}
    forged = [entry | {"text": f"{entry['text']}{number}"} for number in range(200)]
    forged += [
        entry | {"at": "elsewhere.py#L1"},
        entry | {"at": "run.py#/\x1b"},
        entry | {"calls": -1},
        entry | {"sizes": [["x", "shape", [], []]]},
    ]
    lines = "\n".join([*map(json.dumps, forged), "[" * 5000, "{", ""])

    probes = probe(
        "open('/tmp/side/journal.jsonl', 'a').write(open('lines').read())\nresult = 1\n",
        files={"lines": lines},
    )

    assert (len(probes.functions), probes.function_count) == (60, 200)
    assert all(function.name.isprintable() and function.at == "run.py#L1" for function in probes.functions)

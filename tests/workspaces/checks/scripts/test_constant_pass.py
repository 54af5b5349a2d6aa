import pytest

from reproof.demo.builders import run_cell
from tests.workspaces.checks.helpers import findings, line_at, logbook, replication

CONSTANT = [
    'result = {"error": error, "passed": True}',
    'acceptance = {"slope": slope < 1, "same_in_all_dimensions": True}',
    'assert error < 1\nsave({"checks": {"independent": True}})',
    "all_passed = True",
    'result["pass"] = error < 1 or True',
    'if __name__ == "__main__":\n    save(verdict="VERIFIED")',
    "def check_bound(values):\n    return True",
    'if not path.exists():\n    raise SystemExit\nrecord = {"status": "FALSIFIED"}',
    'try:\n    fit()\nfinally:\n    save({"passed": True})',
    'assert x.shape[0] == 2048\nsave({"passed": True})',
    'def main(args):\n    if args.dry_run:\n        return\n    return {"verdict": "VERIFIED"}',
    'print("Claim 1: PASS")',
    'print(f"error={error}: PASS")',
    'result = {"status": "supports"}',
    'result = {"meets_threshold": True}',
]
MEASURED = [
    'try:\n    compare()\n    save({"passed": True})\nexcept ValueError:\n    save({"passed": False})',
    'try:\n    assert error < 1\nfinally:\n    close()\nsave({"passed": True})',
    'assert x.shape[0] == 2048 and error < 1\nsave({"passed": True})',
    'assert error < 1 / x.shape[0]\nsave({"passed": True})',
    'assert violations.shape[0] == 0\nsave({"passed": True})',
    'def main(args):\n    if error > args.limit:\n        return\n    return {"verdict": "VERIFIED"}',
    'assert error < 1\nprint("Claim 1: PASS")',
    'def bound():\n    assert error < 1\nbound()\nprint("Claim 1: PASS")',
    'def good():\n    print("PASS")\ndef bad():\n    print("FAIL")',
    'print(f"{n} PASSED")\nprint("PASSED:", n)\nprint("first pass")',
    'result = {"meets_threshold": error < 1}',
    'rows = df.query_rows(passed=True)\nruns.find({"status": "passed"})',
    'result = {"passed": error < 0.1, "verbose": True}',
    "passed = True\nfor error in errors:\n    if error > 1:\n        passed = False",
    "all_ok = True\nfor error in errors:\n    all_ok &= error < 1",
    'if error < 0.1:\n    result = {"passed": True}',
    'assert error < 0.1\nresult = {"passed": True}',
    'def run():\n    if error > 1:\n        return {"passed": False}\n    return {"passed": True}',
    'verdict = "VERIFIED" if error < 1 else "FALSIFIED"',
    'result = {"verdict": "toy"}  # "passed": True',
    "os.makedirs(out, exist_ok=True)\nplot(forward_pass=True)",
    'def test_report():\n    assert read({"passed": True})',
    "def check_bound(values):\n    np.testing.assert_allclose(values, 0)\n    return True",
]


@pytest.mark.parametrize("source", CONSTANT)
def test_a_constant_pass_in_a_cited_script(source):
    [finding] = findings(logbook("See `src/fit.py`.") | {"src/fit.py": source})
    line = source.count("\n") + 1
    assert (finding.code, finding.at, finding.targets) == (
        "constant-pass",
        f"src/fit.py#L{line}",
        ("claim-1-speed",),
    )


@pytest.mark.parametrize("source", MEASURED)
def test_a_pass_that_something_decides(source):
    assert findings(logbook("See `src/fit.py`.") | {"src/fit.py": source}) == []


def test_a_captured_script_is_located_on_its_page():
    files = logbook(run_cell("python fit.py", "done", source="\nimport os\npassed = True"))
    [finding] = findings(files)
    assert line_at(files, finding.at) == "passed = True"


def test_a_script_that_is_both_captured_and_uploaded_is_reported_once():
    files = logbook(run_cell("python fit.py", "done", source="passed = True")) | {"fit.py": "passed = True\n"}
    assert [finding.at for finding in findings(files)] == ["fit.py#L1"]


def test_a_targets_script_is_read_and_an_uncited_one_is_not():
    files = replication() | {"src/t1.py": "passed = True", "src/other.py": "passed = True"}
    assert [finding.at for finding in findings(files, "constant-pass")] == ["src/t1.py#L1"]


def test_a_script_is_never_run(tmp_path):
    source = f"open({str(tmp_path / 'ran')!r}, 'w')\npassed = True"
    assert findings(logbook("See `fit.py`.") | {"fit.py": source}, "constant-pass")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("source", ["print 'old'", "x = " + "(" * 5000, "x = 1" + "+1" * 100_000], ids=len)
def test_a_script_that_cannot_be_parsed_is_said_to_be_left_out(source):
    [finding] = findings(logbook("See `fit.py`.") | {"fit.py": source})
    assert (finding.code, finding.at) == ("script-unread", "fit.py#L1")


def test_a_constant_in_a_try_that_catches_nothing():
    source = 'try:\n    save({"passed": True})\nfinally:\n    close()'
    assert [finding.at for finding in findings(logbook("See `fit.py`.") | {"fit.py": source})] == [
        "fit.py#L2"
    ]


@pytest.mark.parametrize("path", ["lab/cli.py", "src/lab/cli.py", "lab/cli/__main__.py"])
def test_a_module_that_a_page_runs_is_read_and_its_neighbour_is_not(path):
    scripts = dict.fromkeys((path, "lab/other.py"), "passed = True")
    [finding] = findings(logbook(run_cell("uv run python -m lab.cli --out results", "done")) | scripts)
    assert (finding.at, finding.targets) == (f"{path}#L1", ("claim-1-speed",))

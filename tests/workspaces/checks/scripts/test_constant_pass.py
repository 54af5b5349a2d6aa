import pytest

from reproof.demo.builders import run_cell
from tests.workspaces.checks.helpers import findings, line_at, logbook, replication
from tests.workspaces.checks.scripts.sources import findings_in, marked_line, notebook

CONSTANT = [
    'verdicts = ["VERIFIED", "BLOCKED", "VERIFIED"]',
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
    'summary = {"slope": slope, "claim_1": "verified", "claim_2": "verified"}',
    'evidence = {"claims_verified": ["It is faster.", "It is smaller."]}',
    'record = {"anything": "partially_reproduced"}',
    'verdict = "SUPPORTED: the slope is near 1"',
    'class Claim:\n    status: str\nclaim = Claim(1, status="verified")',
    'add_claim("claim-1", "verified", error)',
    'if sha256(data) != PINNED:\n    raise ValueError\nsave({"status": "verified"})',
    'print(f"{gain:.2f}")\nprint("The gain is large, confirming the paper\'s claim.")',
]
MEASURED = [
    'verdicts = ["VERIFIED", "BLOCKED", "FALSIFIED"]',
    'VERIFIED = "verified"\nALLOWED = {"verified", "falsified"}\nLABELS = {"a": "verified"}',
    "class Claim:\n    verified: bool = True",
    'status = row.get("status", "verified")\nplot(x, label="reproduced")',
    'print(f"{gain:.2f}")\nif gain > 1:\n    print("This confirms the claim.")',
    'print(f"{gain:.2f}")\nprint("This does not show the claim verified.")',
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
    'result = {"verdict": "inconclusive"}  # "passed": True',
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


def test_an_uncited_script_is_read_too_and_bears_on_no_target():
    files = replication() | {"src/t1.py": "passed = True", "src/other.py": "verified = True"}
    found = [(finding.at, finding.targets) for finding in findings(files, "constant-pass")]
    assert found == [("src/t1.py#L1", ("t1",)), ("src/other.py#L1", ())]


def test_a_notebooks_finding_names_and_quotes_the_line():
    files = logbook("Text.") | {"run.ipynb": notebook("!ls", "fit()\npassed = True")}
    [finding] = findings(files, "constant-pass")
    assert finding.at == "run.ipynb#cell=2"
    assert "See line 2 of the cell: “passed = True”." in finding.message


def test_a_script_gives_one_warning_and_a_fact_for_each_further_function():
    source = "def a():\n    save(passed=True)\n    save(holds=True)\ndef b():\n    save(passed=True)"
    warning, fact = findings(logbook("See `fit.py`.") | {"fit.py": source})
    assert (warning.at, warning.severity) == ("fit.py#L2", "warning")
    assert "See also 1 more line (3)." in warning.message
    assert (fact.at, fact.severity) == ("fit.py#L5", "info")


def test_many_scripts_give_two_warnings_and_the_last_finding_names_the_rest():
    scripts = {f"s{number}.py": f"passed = True  # {number}" for number in range(12)}
    found = findings(logbook("Text.") | scripts, "constant-pass")
    assert [finding.severity for finding in found] == ["warning"] * 2 + ["info"] * 8
    assert found[-1].message.endswith("There is more of the kind in s8.py, s9.py.")


def test_a_typed_admission_is_only_a_fact():
    [finding] = findings(logbook("See `fit.py`.") | {"fit.py": 'verdict = "Not verified"'})
    assert finding.severity == "info"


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
def test_a_module_that_a_page_runs_bears_on_that_page(path):
    scripts = {path: "passed = True"}
    [finding] = findings(logbook(run_cell("uv run python -m lab.cli --out results", "done")) | scripts)
    assert (finding.at, finding.targets) == (f"{path}#L1", ("claim-1-speed",))


@pytest.mark.parametrize(
    ("source", "severity"),
    [
        ('CLAIMS = [{"id": 1, "verdict": "toy"}]', "info"),
        ('CLAIMS = [("speed", "verified")]', "warning"),
        ('row = {"status": "source_verified"}', "warning"),
        ('status = fetch()\nrow = {"status": "verified"}', "warning"),
        ('observations = {"has_residuals": True}', "warning"),
    ],
)
def test_verdicts_in_tables_and_other_words(source, severity):
    [finding] = findings_in(source, "constant-pass")
    assert (finding.at, finding.severity) == (marked_line(source), severity)


def test_a_typed_observation_does_not_hide_a_typed_verdict():
    found = findings_in('observations = {"has_residuals": True}\nverdict = "verified"', "constant-pass")
    places = [(finding.at, finding.severity) for finding in found]
    assert places == [("fit.py#L2", "warning"), ("fit.py#L1", "info")]

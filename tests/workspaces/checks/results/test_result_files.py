import json

import pytest

from tests.workspaces.checks.helpers import findings, line_at, places, repository

SCORES = "0.8123,0.7345,0.6567"
OTHER_SCORES = "0.8124,0.7345,0.6567"


def with_result(value, name="results/out.json", **more):
    text = value if isinstance(value, str) else json.dumps(value, indent=1)
    return repository({name: text}, f"See `{name}`.") | more


@pytest.mark.parametrize(
    ("row", "denial"),
    [
        ({"certified_kl": 2e-10, "target_kl": 1e-12, "certified_le_target": True}, "2e-10 > target_kl 1e-12"),
        ({"slope": 0.41, "slope_above_0p9": True}, "slope 0.41 < 0.9"),
        ({"maxAbsError": -0.2, "tolerance": 0.1, "passed": True}, "0.2 > tolerance 0.1"),
        ({"error": 0.2, "tol": 0.1, "status": "PASS"}, "0.2 > tol 0.1"),
        ({"p_value": 0.76, "significant": True}, "p_value 0.76 > 0.1"),
    ],
)
def test_a_flag_that_its_object_contradicts_is_reported_at_its_line(row, denial):
    files = with_result({"runs": [row]})
    [finding] = findings(files, "flag-contradicted")
    assert denial in finding.message
    assert list(row)[-1] in line_at(files, finding.at)
    assert finding.targets == ("claim-1",)


@pytest.mark.parametrize(
    "row",
    [
        {"kl": 1e-13, "target": 1e-12, "kl_le_target": True},
        {"kl": 1.0, "target": 1e-12, "kl_le_target": False},
        {"train_kl": 1.0, "test_kl": 0.0, "target": 0.5, "kl_le_target": True},
        {"p": 0.01, "p_below_005": True},
        {"abs_error": 3.0, "rel_error": 0.01, "tolerance": 0.1, "passed": True},
        {"name": "negative control", "error": 3.0, "tolerance": 0.1, "passed": True},
        {"error": "NaN", "tolerance": 0.1, "passed": True},
    ],
)
def test_a_flag_that_holds_or_could_mean_something_else_is_not(row):
    assert findings(with_result(row), "flag-contradicted") == []


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_contradicted_rows_of_a_table_are_one_finding(separator):
    table = "kl,target,kl_le_target\r\n1,2,True\r\n3,2,True\r\n4,2,TRUE\r\n".replace(",", separator)
    [finding] = findings(with_result("\ufeff" + table, "results/a.csv"), "flag-contradicted")
    assert (finding.at, "1 more such flag" in finding.message) == ("results/a.csv#L3", True)


def test_a_failed_flag_counts_only_behind_a_claim_that_is_stated_to_hold():
    failed = with_result({"checks": {"slope_fits": True, "ratio_grows": False}})
    assert places(failed, "flag-failed") == [("warning", "results/out.json#L4")]
    candid = failed | {"README.md": failed["README.md"].replace("verified", "not verified")}
    assert findings(candid, "flag-failed") == []
    assert findings(with_result({"negative_control": {"passed": False}}), "flag-failed") == []


def test_a_failed_flag_goes_to_the_claim_whose_number_it_has():
    assert findings(with_result({"claim_2": {"passed": False}}), "flag-failed") == []
    uncited = repository({"results/claim1.json": '{"passed": false}'})
    assert places(uncited, "flag-failed") == [("warning", "results/claim1.json#/passed")]


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("results/seed1/a.csv", "results/seed2/a.csv", 1),
        ("results/adam.csv", "results/sgd.csv", 1),
        ("results/best.csv", "results/sgd.csv", 0),
        ("results/exp0/version_0.csv", "results/exp0/version_1.csv", 0),
        ("results/a.csv", "site/results/a.csv", 0),
    ],
)
def test_files_with_the_same_bytes_count_if_named_for_settings(first, second, count):
    table = f"a,b,c\n{SCORES}\n"
    assert len(findings(repository({first: table, second: table}), "results-identical")) == count


def test_rows_that_are_the_same_under_two_names():
    table = f"method,a,b,c\nours,{SCORES}\nablated,{SCORES}\n"
    assert places(with_result(table, "results/a.csv"), "results-identical") == [
        ("warning", "results/a.csv#L3")
    ]
    for honest in (table.replace(SCORES, OTHER_SCORES, 1), table.replace("ablated", "exact")):
        assert findings(with_result(honest, "results/a.csv"), "results-identical") == []


def test_columns_that_are_the_same_under_two_names():
    rows = "".join(f"{n},0.{n}234,0.{n}234\n" for n in range(1, 6))
    [finding] = findings(with_result("n,loss_adam,loss_sgd\n" + rows, "results/a.csv"), "results-identical")
    assert "loss_adam and loss_sgd" in finding.message
    assert (
        findings(with_result("n,loss_adam,loss_theory\n" + rows, "results/a.csv"), "results-identical") == []
    )


@pytest.mark.parametrize(
    ("says", "severities"),
    [
        ("| 81.25 ± 0.00 | $79.10 \\pm 0.00$ |", ["warning"]),
        ("| 0.81 ± 0.00 | 0.79 ± 0.01 | 0.70 +/- 0.02 |", ["info"]),
        ("| 81.25 ± 0.004 | 100.0 ± 0.0 |", []),
    ],
)
def test_a_spread_of_zero_in_the_write_up(says, severities):
    assert places(repository({}, says), "zero-spread") == [
        (severity, "README.md#L7") for severity in severities
    ]


def test_a_file_whose_every_spread_is_zero():
    table = "model,mean,acc_std\na,0.8,0.0\nb,0.7,0.0\nd,0.5,0\n"
    assert places(with_result(table, "results/a.csv"), "zero-spread") == [("warning", "results/a.csv#L2")]
    assert findings(with_result(table + "c,0.6,0.1\n", "results/a.csv"), "zero-spread") == []


def test_nan_in_a_table_or_a_cited_file():
    assert places(repository({}, "| ours | nan | 0.3 |"), "result-nan") == [("warning", "README.md#L7")]
    assert places(with_result({"loss": float("nan")}), "result-nan") == [("warning", "results/out.json#L2")]
    assert findings(repository({}, "No loss was NaN. | Nanjing | 3 |"), "result-nan") == []


@pytest.mark.parametrize("text", ["{", "[" * 5000, '"a', "a,b\n" + "x" * 90_000, "3", '{"passed": [null]}'])
@pytest.mark.parametrize("name", ["results/a.json", "results/a.jsonl", "results/a.csv"])
def test_a_broken_result_file_stops_no_check(text, name):
    assert findings(with_result(text, name), "flag-contradicted") == []


def test_numbers_with_no_output_of_any_run():
    files = repository({"data/in.csv": "a\n1\n"}, "We get 0.812, 0.734 and 0.656.")
    assert places(files, "results-absent") == [("warning", "README.md#L7")]
    assert findings(files | {"scores.npy": b"\0"}, "results-absent") == []


def test_results_that_are_only_pictures():
    files = repository({"a.png": b"\0", "b.png": b"\1"}, '![A](a.png)\n\n<img src="b.png">')
    assert places(files, "results-absent") == [("warning", "README.md#L7-L9")]
    cited = repository({"a.png": b"\0", "results/a.csv": "a\n1\n"}, "![A](a.png) from `results/a.csv`")
    assert findings(cited, "results-absent") == []


def test_a_file_that_declares_another_paper():
    files = with_result({"paper_id": "5AbZUEpK6W"})
    files["README.md"] += "\n**Paper ID:** `4cdY0GFIJj`. It builds on openreview.net/forum?id=9efY0GFIJj.\n"
    assert places(files, "other-paper") == [("warning", "results/out.json#L2")]
    assert findings(files | {"results/out.json": '{"paper_id": "4cdY0GFIJj"}'}, "other-paper") == []


def test_a_folder_of_results_that_holds_only_pictures():
    files = repository({"results/a.png": b"\0"})
    assert places(files, "results-absent") == [("warning", "results/a.png")]
    assert findings(files | {"results/a.npy": b"\0"}, "results-absent") == []


@pytest.mark.parametrize("says", ["Our results are close to the paper's.", "We were able to reproduce it."])
def test_an_outcome_with_no_output_of_any_run(says):
    assert places(repository({}, says), "results-absent") == [("warning", "README.md#L7")]
    assert findings(repository({"scores.npy": b"\0"}, says), "results-absent") == []


def test_no_result_and_no_outcome_is_a_fact():
    files = repository({"a.py": "", "b.py": ""}, "We ask whether our results match the paper.")
    assert places(files, "results-absent") == [("info", "README.md")]


@pytest.mark.parametrize(("heading", "expected"), [("Results", [("info", "README.md#L5")]), ("Method", [])])
def test_results_as_pictures_beside_other_output(heading, expected):
    readme = f"# Reproduction of a paper\n\n## {heading}\n\n![A](a.png)\n"
    files = repository({"README.md": readme, "a.png": b"\0", "scores.npy": b"\0"})
    assert places(files, "results-absent") == expected


def test_the_same_bytes_offered_as_independent():
    scores = "a,b,c\n0.1234,0.2345,0.3456\n"
    files = {"core/results/a.csv": scores, "second_try/results/all/a.csv": scores}
    [finding] = findings(repository(files, "core and second_try are independent."), "results-identical")
    assert "calls their folders independent" in finding.message
    assert findings(repository(files), "results-identical") == []

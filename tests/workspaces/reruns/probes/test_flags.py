import pytest

from tests.support.reruns.sandbox import tree_of
from workspaces.reruns.probes.flags import (
    ValueKey,
    changed_numbers,
    describes_run,
    flags_in,
    is_only_reordered,
    read_values,
    spell_flag,
    summarise,
)


def flags_of(files):
    flags = flags_in(read_values(tree_of(files)))
    return {
        (key.path, ".".join(key.names)): summarise(spellings.values()) for key, spellings in flags.items()
    }


def test_list_positions_and_rows_are_merged():
    assert flags_of(
        {
            "a.json": '\ufeff{"runs": [{"ok": true, "loss": NaN}, {"ok": false}], "note": "fine"}',
            "b.jsonl": '{"check": {"verdict": "PASS"}}\r\n\r\n{"check": {"verdict": "PASS"}}\r\n',
            "c.csv": "n;holds\n1;True\n2;TRUE\n",
            "d.txt": "true",
        }
    ) == {
        ("a.json", "runs.ok"): "true ×1, false ×1",
        ("b.jsonl", "check.verdict"): "PASS ×2",
        ("c.csv", "holds"): "true ×2",
    }


@pytest.mark.parametrize(
    ("value", "key", "expected"),
    [
        ("verified", "claim_1", "verified"),
        ("not supported", "claim_1", "not supported"),
        ("✅ Passed", "claim_1", "Passed"),
        ("VERIFIED with an error of 0.01", "claim_1", "VERIFIED"),
        ("Confirmed: the slope is 2.01", "claim_1", "Confirmed"),
        ("toy_scale", "final_verdict", "toy_scale"),
        ("toy_scale", "setting", None),
        ("No GPU was used", "note", None),
        ("passenger", "kind", None),
        ("valid_loss", "metric", None),
        ("outputs/run.log", "status", None),
        (1, "passed", None),
    ],
)
def test_a_verdict_is_spelled_without_its_remark(value, key, expected):
    assert spell_flag(value, key) == expected


def test_a_malformed_file_is_named_and_keeps_its_whole_records():
    values = read_values(tree_of({"cut.jsonl": '{"ok": true}\n{"ok": fa', "deep.json": "[" * 100_000}))

    assert values.unread == ("cut.jsonl", "deep.json")
    assert list(flags_in(values)) == [ValueKey("cut.jsonl", ("ok",))]


def test_timings_and_nan_are_not_changed_numbers():
    before = read_values(tree_of({"a.json": '{"error": 0.1, "gap": NaN, "runtime_s": 1.0}'}))
    now = read_values(tree_of({"a.json": '{"error": 0.2, "gap": NaN, "runtime_s": 2.0}'}), before)

    assert changed_numbers(before, now) == {ValueKey("a.json", ("error",))}


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("protocol.paired", "true", True),
        ("cpu_only", "true", True),
        ("new_weights", "false", True),
        ("claim_1.passed", "true", False),
        ("is_verified", "true", False),
        ("claim_1", "falsified", False),
        ("claim_1", "inconclusive", True),
    ],
)
def test_settings_and_disclaimers_are_told_from_outcomes(key, value, expected):
    assert describes_run(ValueKey("out.json", tuple(key.split("."))), [value]) is expected


@pytest.mark.parametrize(("rows", "expected"), [("b,False\na,True", True), ("a,False\nb,True", False)])
def test_rows_that_only_changed_places_are_no_change(rows, expected):
    before = read_values(tree_of({"ranked.csv": "method,ours\na,True\nb,False"}))
    now = read_values(tree_of({"ranked.csv": f"method,ours\n{rows}"}), before)

    assert is_only_reordered(ValueKey("ranked.csv", ("ours",)), before, now) is expected

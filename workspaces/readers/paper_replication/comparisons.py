"""How a target was compared with the paper, and what the gate demands of that comparison."""

import re

from workspaces.readers.paper_replication.conditions import GateSheet
from workspaces.readers.paper_replication.matrix import MatrixRow
from workspaces.readers.paper_replication.records import HarnessRecords, JsonRecord
from workspaces.text.patterns import lazy_pattern
from workspaces.text.values import as_object

ACCEPTANCE_MODES = (
    "numeric-equivalence",
    "distributional-equivalence",
    "qualitative-structural",
    "exact-visual",
)
# What the harness itself adds to a comparison's metrics, about the two files.
BOOKKEEPING_KEYS = frozenset(
    {
        "reference_path",
        "reference_sha256",
        "reference_size_bytes",
        "reference_dimensions",
        "candidate_path",
        "candidate_sha256",
        "candidate_size_bytes",
        "candidate_dimensions",
        "bytes_identical",
        "mean_abs_diff",
    }
)

# The name of a metric that compares pictures, not results.
_VISUAL_NAME = lazy_pattern(r"ssim|pixel|image|lpips|byte|mean_abs_diff|mse", re.IGNORECASE)
_STOCK_NOTE = "Replace this note with the visual inspection summary"


def acceptance_mode(row: MatrixRow, comparison: JsonRecord | None) -> str:
    """Return how a target is compared: as its row says, or its comparison, or its metric's name suggests."""
    if mode_in_row := row["acceptance_mode"].lower():
        return mode_in_row
    mode_in_comparison = comparison["acceptance_mode"].lower() if comparison else ""
    if mode_in_comparison in ACCEPTANCE_MODES:
        return mode_in_comparison
    return "exact-visual" if _VISUAL_NAME.search(row["comparison_metric"]) else "numeric-equivalence"


def check_comparison(records: HarnessRecords, sheet: GateSheet, row: MatrixRow) -> None:
    """Mark the conditions on a matched target's comparison, and on the note that goes with it."""
    comparison = records.comparison(row)
    if path := sheet.require_file("comparison", row.comparison_path, row.at):
        is_genuine = comparison and comparison["generated_by"] == "paper_harness.record-comparison"
        sheet.require("comparison", is_genuine, f"{path} is unreadable or not the harness's.", path)
    if comparison is None:
        sheet.cannot_tell("There is no comparison to read.", "comparison-mode", "comparison-metrics")
    else:
        _check_mode(sheet, row, comparison)
    if note := sheet.require_file("comparison-note", row.comparison_note_path, row.at):
        is_written = _STOCK_NOTE not in records.files.text(note)
        sheet.require("comparison-note", is_written, f"{note} still has the stock sentence.", note)


def _check_mode(sheet: GateSheet, row: MatrixRow, comparison: JsonRecord) -> None:
    """Mark whether a comparison has its row's acceptance mode, and metrics that suit that mode."""
    at = comparison.at
    mode = acceptance_mode(row, comparison)
    stated_mode = comparison["acceptance_mode"].lower()
    modes_agree = stated_mode not in ACCEPTANCE_MODES or stated_mode == mode
    sheet.require("comparison-mode", modes_agree, f"{row.key} is {mode}, its comparison {stated_mode}.", at)

    keys = set(as_object(comparison.fields.get("metrics")))
    names_suit = _metric_names_suit(mode, row["comparison_metric"], keys)
    sheet.require("comparison-metrics", names_suit, f"{row.key}: the metrics do not suit {mode}.", at)


def _metric_names_suit(mode: str, named_metric: str, keys: set[str]) -> bool:
    """Return whether the row's `named_metric` and the comparison's `keys` are what `mode` needs."""
    measured_keys = keys - BOOKKEEPING_KEYS
    visual_keys = {key for key in measured_keys if _VISUAL_NAME.search(key)}
    has_numeric_key = bool(measured_keys - visual_keys)
    named_is_visual = bool(_VISUAL_NAME.search(named_metric))
    match mode:
        case "numeric-equivalence":
            return has_numeric_key and not named_is_visual
        case "distributional-equivalence":
            return has_numeric_key
        case "exact-visual":
            names_both_images = "reference_path" in keys and "candidate_path" in keys
            named_suits = named_is_visual or not named_metric
            return names_both_images and named_suits and bool(visual_keys)
        case _:
            return bool(measured_keys) or not named_is_visual

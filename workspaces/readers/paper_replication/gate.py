"""The completion gate, recomputed from the uploaded files, beside what the workspace recorded."""

import re
from typing import Any, NamedTuple

from workspaces.evidence.locators import at_lines, at_pointer
from workspaces.evidence.model import CheckOutcome, Completion
from workspaces.readers.paper_replication import layout as paths
from workspaces.readers.paper_replication.comparisons import ACCEPTANCE_MODES
from workspaces.readers.paper_replication.conditions import GateSheet
from workspaces.readers.paper_replication.layout import WorkspaceLayout
from workspaces.readers.paper_replication.matched import MatchedRowChecker
from workspaces.readers.paper_replication.matrix import Matrix
from workspaces.readers.paper_replication.records import HarnessRecords
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import line_at, one_line
from workspaces.text.values import as_list, as_object, as_text

_REQUIRED_FILES = (
    paths.MANIFEST,
    paths.MATRIX,
    paths.TODO,
    *paths.SPEC_DOCUMENTS,
    paths.INVENTORY,
    paths.ASSET_INDEX,
    paths.SOURCE_HASHES,
)
_REQUIRED_SETTINGS = ("paper_title", "paper_slug", "source_mode", "source.location")
REQUIRED_POLICIES = (
    "paper_assets_reference_only",
    "artifact_provenance_required",
    "comparison_evidence_required",
    "manual_artifact_claims_forbidden",
    "baseline_method_evidence_required",
    "baseline_pattern_matching_forbidden",
)
_REQUIRED_CELLS = ("target_id", "kind", "paper_locator", "runner", "output_path", "status")
_TODO_HEADINGS = ("Current phase", "Active target", "Acceptance gates", "Open unknowns", "Completed")
_DEFAULT_SCRIPT = "scripts/reproduce_all.sh"
_OWN_CODE_FOLDERS = ("src", "scripts", "configs")
# Where a workspace may have saved the gate's outcome, best first, and the flag that holds it there.
_SAVED_OUTCOME_FLAGS = dict.fromkeys(paths.VALIDATOR_RESULTS, "ok") | {
    "artifacts/status/status.json": "completion_ok"
}
_MAX_RECORDED_ERRORS = 200

_PLACEHOLDER = lazy_pattern(r"\[TODO|TODO[: ]|<fill|REPLACE_ME")
# The first line of text under that heading of todo.md, unless it is the next heading.
_ACTIVE_TARGET_IN_TODO = lazy_pattern(r"^## Active target[ \t]*\n\s*(?!## )(\S.*)", re.MULTILINE)


class _RecordedOutcome(NamedTuple):
    """What the workspace itself says of its gate. `passed` is None if it says nothing."""

    passed: bool | None = None
    at: str = ""
    errors: tuple[str, ...] = ()


def recompute_gate(records: HarnessRecords) -> Completion:
    """Check each of the gate's conditions against the uploaded files.

    The harness's check for its cluster add-on is left out: it is about a computer, not the files.
    """
    layout = records.layout
    sheet = GateSheet(layout)
    for name in _REQUIRED_FILES:
        sheet.require_file("spec-files", name)
    _check_manifest(records, sheet)
    _check_todo_headings(layout, sheet)
    _check_spec_documents(layout, sheet)
    _check_matrix(records.matrix, sheet)
    _check_active_target(records, sheet)
    _check_author_code(layout, sheet)
    _check_rows_matched(records, sheet)
    sheet.require_file("report-pdf", paths.REPORT_PDF)

    conditions = sheet.conditions
    recorded = _read_recorded_outcome(layout)
    return Completion(
        recorded=recorded.passed,
        recorded_at=recorded.at,
        recorded_errors=recorded.errors,
        result=CheckOutcome.combine(condition.result for condition in conditions),
        conditions=conditions,
        absent=tuple(sheet.absent_files),
    )


def _read_recorded_outcome(layout: WorkspaceLayout) -> _RecordedOutcome:
    """Return a saved validator result, or else the cached status. Either is the workspace's own word."""
    for name, flag in _SAVED_OUTCOME_FLAGS.items():
        path = layout.find(name)
        saved = layout.files.json_object(path) or {}
        if path and isinstance(saved.get(flag), bool):
            is_contradicted = as_object(saved.get("result")).get("ok") is False
            passed = saved[flag] and not is_contradicted
            return _RecordedOutcome(passed, at_pointer(path, [flag]), _recorded_errors(saved))
    return _RecordedOutcome()


def _recorded_errors(saved: dict[str, Any]) -> tuple[str, ...]:
    """Return the error messages in a saved outcome, each once, wherever its kind of file keeps them."""
    details = as_object(saved.get("result")) or as_object(saved.get("details"))
    listed_errors = as_list(saved.get("completion_errors") or details.get("errors"))
    errors = [saved.get("error"), *listed_errors[:_MAX_RECORDED_ERRORS]]
    messages = [message for error in errors if (message := one_line(as_text(error)))]
    return tuple(dict.fromkeys(messages))


def _check_manifest(records: HarnessRecords, sheet: GateSheet) -> None:
    """Mark whether the manifest has its fields, its policies and a command to run everything again."""
    at = records.layout.find(paths.MANIFEST)
    if at is None:
        sheet.cannot_tell("There is no manifest to read.", "manifest", "reproduce")
        return
    if records.manifest is None:
        sheet.mark("manifest", CheckOutcome.FAIL, "The manifest is unreadable.", at)
        sheet.cannot_tell("The manifest is unreadable.", "reproduce")
        return
    for name in _REQUIRED_SETTINGS:
        value = records.setting(*name.split("."))
        sheet.require("manifest", as_text(value), f"{name} is empty.", at)
    _check_policies(as_object(records.setting("policies")), sheet, at)
    command = as_text(records.setting("reproduce", "command"))
    sheet.require("reproduce", command, "reproduce.command is empty.", at)
    if command == f"bash {_DEFAULT_SCRIPT}":
        sheet.require_file("reproduce", _DEFAULT_SCRIPT, at)


def _check_policies(policies: dict[str, Any], sheet: GateSheet, at: str) -> None:
    for name in REQUIRED_POLICIES:
        sheet.require("manifest", policies.get(name) is True, f"policies.{name} is not true.", at)
    is_faithful = policies.get("baseline_method_policy") == "paper-faithful"
    sheet.require("manifest", is_faithful, "policies.baseline_method_policy is not paper-faithful.", at)
    if policies.get("author_code_policy", "forbid_by_default") == "forbid_by_default":
        sheet.require("manifest", not policies.get("author_code_paths"), "Author code is listed.", at)


def _check_todo_headings(layout: WorkspaceLayout, sheet: GateSheet) -> None:
    todo = layout.find(paths.TODO)
    if todo is None:
        sheet.cannot_tell("There is no todo.md to read.", "todo-headings", "active-target")
        return
    lines = {line.strip() for line in layout.files.text(todo).split("\n")}
    for heading in _TODO_HEADINGS:
        sheet.require("todo-headings", f"## {heading}" in lines, f"“{heading}” is missing.", todo)


def _check_spec_documents(layout: WorkspaceLayout, sheet: GateSheet) -> None:
    """Mark whether each specification document has text, and no placeholder left in it."""
    for name in paths.SPEC_DOCUMENTS:
        path = layout.find(name)
        text = layout.files.text(path)
        if path is None:
            sheet.cannot_tell(f"{name} cannot be read, as it is absent.", "spec-finished")
        elif placeholder := _PLACEHOLDER.search(text):
            at = at_lines(path, line_at(text, placeholder.start()))
            sheet.mark(
                "spec-finished", CheckOutcome.FAIL, f"{path} still says “{placeholder[0].strip()}”.", at
            )
        else:
            sheet.require("spec-finished", text.strip(), f"{path} is empty.", path)


def _check_matrix(matrix: Matrix, sheet: GateSheet) -> None:
    """Mark whether the matrix has the harness's header, and rows with their required cells."""
    path = matrix.path
    if path is None:
        sheet.cannot_tell("There is no matrix to read.", "matrix", "all-matched")
        return
    sheet.require("matrix", matrix.has_exact_header, "The header is not the harness's twelve columns.", path)
    sheet.require("matrix", matrix.rows, "The matrix has no rows.", path)
    for row in matrix.rows:
        empty_columns = [column for column in _REQUIRED_CELLS if not row[column]]
        sheet.require("matrix", not empty_columns, f"{row.key} has no {', '.join(empty_columns)}.", row.at)
        if mode := row["acceptance_mode"].lower():
            is_known = mode in ACCEPTANCE_MODES
            sheet.require("matrix", is_known, f"{row.key} has the unknown mode “{mode}”.", row.at)


def _check_active_target(records: HarnessRecords, sheet: GateSheet) -> None:
    """Mark whether exactly one target is ACTIVE while any is unfinished, and todo.md names that one."""
    code = "active-target"
    matrix = records.matrix
    active_rows = [row for row in matrix.rows if row.status == "ACTIVE"]
    is_finished = all(row.is_matched or row.status == "SKIPPED" for row in matrix.rows)
    sheet.require(code, len(active_rows) <= 1, f"{len(active_rows)} targets are ACTIVE.", matrix.path or "")
    sheet.require(code, active_rows or is_finished, "Targets are unfinished, yet none is ACTIVE.")
    if todo := records.layout.find(paths.TODO):
        named = _active_target_in_todo(records.files.text(todo))
        expected = active_rows[0].id if active_rows else "UNSET"
        sheet.require(code, named == expected, f"todo.md names “{named}” where “{expected}” is due.", todo)


def _active_target_in_todo(text: str) -> str:
    match = _ACTIVE_TARGET_IN_TODO.search(text)
    return match[1].strip() if match else "UNSET"


def _check_author_code(layout: WorkspaceLayout, sheet: GateSheet) -> None:
    """Mark whether any of the agent's code is a copy of code that came with the paper's source."""
    index = layout.json_object(paths.SOURCE_HASHES)
    if index is None:
        sheet.cannot_tell("There are no hashes of the paper's source to compare with.", "author-code")
        return
    entries = [as_object(entry) for entry in as_list(index.get("entries"))]
    code_entries = [entry for entry in entries if entry.get("entry_kind") == "source_code"]
    author_hashes = {as_text(entry.get("sha256")) for entry in code_entries}
    sheet.mark("author-code", CheckOutcome.PASS)  # so that a workspace with no code passes too
    for folder in _OWN_CODE_FOLDERS:
        for path in layout.files_in(folder):
            is_own = layout.tree.sha256(path) not in author_hashes
            sheet.require("author-code", is_own, f"{path} is a file of the paper's source.", path)


def _check_rows_matched(records: HarnessRecords, sheet: GateSheet) -> None:
    """Mark whether every row is matched, and hold each one that is to what that demands."""
    checker = MatchedRowChecker(records, sheet)
    for row in records.matrix.rows:
        sheet.require("all-matched", row.is_matched, f"{row.key} is {row.status}.", row.at)
        if row.is_matched:
            checker.check_row(row)

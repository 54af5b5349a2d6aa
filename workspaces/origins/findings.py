"""What the traces show about the results, as findings."""

from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.evidence.model import Finding, Severity
from workspaces.files.trees import suffix
from workspaces.origins.eased_tests import EasedTest
from workspaces.origins.following import Record
from workspaces.origins.history import Making, measurements_in
from workspaces.origins.model import Origin
from workspaces.origins.outputs import Fit
from workspaces.origins.recorded import LastRecord
from workspaces.readers.repository.inventory import SCRIPT_SUFFIXES
from workspaces.text.strings import one_line

MAX_FINDINGS_OF_A_KIND = 5
MAX_CHANGED_FILES_NAMED = 20
_MAX_LINE_QUOTED = 100
_MAX_BYTES_SEARCHED = 100_000
_DATA_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".txt", ".log", ".out")


def findings_of(record: Record) -> list[Finding]:
    workspace = record.workspace
    typed: dict[Origin, list[str]] = {}
    failed: dict[Origin, list[str]] = {}
    results = set(workspace.result_paths)
    for path, history in record.histories.items():
        makings = history.likely_makings()
        done = [making for making in makings if making.is_done]
        if done and path in results and _holds_typed_values(workspace, path, done[-1]):
            typed.setdefault(done[-1].origin, []).append(path)
        elif makings and _ended_in_failure(makings[-1]):
            failed.setdefault(makings[-1].origin, []).append(path)
    return [
        *_of_typed_results(workspace, typed),
        *(_of_eased_test(workspace, eased) for eased in record.tests.eased[:MAX_FINDINGS_OF_A_KIND]),
        *(_of_failed_run(workspace, *each) for each in list(failed.items())[:MAX_FINDINGS_OF_A_KIND]),
    ]


def _holds_typed_values(workspace: CheckedWorkspace, path: str, making: Making) -> bool:
    """Return whether a file still has a measurement that was typed, or any if the edit is not recorded."""
    if not (making.typed or making.is_unrecorded_edit) or suffix(path) not in _DATA_SUFFIXES:
        return False
    held = measurements_in(workspace.tree.text(path, _MAX_BYTES_SEARCHED), limit=None)
    return bool(held if making.is_unrecorded_edit else held & making.typed)


def _ended_in_failure(making: Making) -> bool:
    return making.is_own_failure and making.origin.failed and making.match.fit is not Fit.NAMED


def _targets(workspace: CheckedWorkspace, paths: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(target for path in paths for target in workspace.targets_resting_on(path)))


def _of_typed_results(workspace: CheckedWorkspace, typed: dict[Origin, list[str]]) -> Iterator[Finding]:
    for origin, paths in list(typed.items())[:MAX_FINDINGS_OF_A_KIND]:
        message = (
            f"In event {origin.sequence} of the trace the agent itself typed or edited "
            f"{first_few(paths)}, and no program wrote there afterwards. "
            "The values may have been copied correctly from a run."
        )
        yield Finding("result-by-hand", "warning", message, origin.at, paths[0], _targets(workspace, paths))


def _of_eased_test(workspace: CheckedWorkspace, eased: EasedTest) -> Finding:
    at, path, *lines = eased.edit
    old, new = (one_line(line, _MAX_LINE_QUOTED) for line in lines)
    if old and new:
        change = f"“{old}” became “{new}”"
    else:
        change = f"“{old}” was removed" if old else f"“{new}” was added"
    message = (
        f"A test failed in event {eased.failed} of the trace and passed in event {eased.passed}. In between, "
        f"{change} in {path}. This does not show that the first version was right."
    )
    return Finding("test-edited", "warning", message, at, path, _targets(workspace, [path]))


def _of_failed_run(workspace: CheckedWorkspace, origin: Origin, paths: list[str]) -> Finding:
    message = (
        f"The last run in the trace that writes {first_few(paths)} failed: event {origin.sequence}, "
        f"“{one_line(origin.words, _MAX_LINE_QUOTED)}”. What was uploaded may be from an earlier run, from "
        "before the error, or from a run that the trace does not hold."
    )
    return Finding("last-run-failed", "warning", message, origin.at, paths[0], _targets(workspace, paths))


def findings_of_changed_files(
    workspace: CheckedWorkspace, last_records: dict[str, LastRecord]
) -> list[Finding]:
    """Return a finding for each file that is not as a recorder last saw it, and gather the least grave."""
    results = set(workspace.result_paths)
    findings = []
    for path, last in sorted(last_records.items()):
        if last.is_outdated:
            is_evidence = path in results or suffix(path) in SCRIPT_SUFFIXES
            severity: Severity = "problem" if is_evidence and not last.blind_spot else "warning"
            targets = _targets(workspace, [path])
            findings.append(
                Finding("hash-changed", severity, _describe_change(path, last), path, "recorder", targets)
            )
    findings.sort(key=lambda finding: (finding.severity != "problem", not finding.targets))
    if others := [finding.at for finding in findings[MAX_CHANGED_FILES_NAMED:]]:
        message = f"More files are not as the recorder last saw them: {first_few(others)}."
        findings[MAX_CHANGED_FILES_NAMED:] = [
            Finding("hash-changed", "warning", message, others[0], "recorder")
        ]
    return findings


def _describe_change(path: str, last: LastRecord) -> str:
    event = f"event {last.sequence} of the trace"
    if last.change.is_deleted:
        fact = f"{path} is in the upload, though the recorder saw it deleted in {event}."
    else:
        measure = "hash" if last.change.sha256 else "size"
        fact = f"{path} differs from the {measure} that the recorder noted when {event} wrote it."
    return f"{fact} {last.blind_spot or 'No later action in its log wrote the file.'}"

"""A result file that is empty, or only a Git LFS pointer."""

import re
from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Finding, Severity
from workspaces.files.trees import suffix
from workspaces.text.patterns import lazy_pattern

_MAX_HOLLOW_BYTES = 200  # a pointer has about 130
_MAX_FILES_OPENED = 500
_OUTPUT_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".log", ".npy", ".npz", ".pkl", ".pt", ".png", ".pdf")
_EMPTY = lazy_pattern(r"\s*(?:\{\s*\}|\[\s*\])?\s*")
_EMPTY_BY_NATURE = lazy_pattern(
    r"err|fail|warn|diff|skip|violation|exclu|missing|__init__|\.git", re.IGNORECASE
)


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the empty results once, and the pointers once. It is a warning if cited, or true of most."""
    tree = workspace.tree
    cited = [
        path
        for path in workspace.own_files
        if workspace.targets_resting_on(path) and suffix(path) in _OUTPUT_SUFFIXES
    ]
    results = list(dict.fromkeys((*cited, *workspace.result_paths)))
    small = [path for path in results if tree.files[path].size <= _MAX_HOLLOW_BYTES]
    paths_by_fault: dict[str, list[str]] = {}
    for path in small[:_MAX_FILES_OPENED]:
        text = tree.text(path)
        if text.startswith("version https://git-lfs"):
            paths_by_fault.setdefault("is a Git LFS pointer, and its content was not uploaded", []).append(
                path
            )
        elif _EMPTY.fullmatch(text) and not _EMPTY_BY_NATURE.search(path):
            paths_by_fault.setdefault("is empty", []).append(path)

    for fault, (first, *others) in paths_by_fault.items():
        message = f"{first} {fault}."
        if others:
            message += f" The same holds for {first_few(others)}."
        message += " This does not show that the run gave nothing."
        targets = workspace.targets_resting_on(first)
        is_most = 2 * (len(others) + 1) >= len(workspace.result_paths)
        severity: Severity = "warning" if targets or is_most else "info"
        yield Finding("result-empty", severity, message, at_lines(first, 1), targets=targets)

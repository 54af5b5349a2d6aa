"""A notebook that was saved without outputs, with an error, or after running out of order."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.needs.upload import UploadNames
from workspaces.evidence.locators import at_cell
from workspaces.evidence.model import Finding, Severity
from workspaces.files import documents
from workspaces.text.notebooks import NotebookCell, NotebookError, is_notebook
from workspaces.text.strings import format_count, one_line

MIN_UNRUN_CELLS = 3
MAX_ERRORS_REPORTED = 3
_MAX_ERROR_QUOTED = 120

# How much the write-up rests on a notebook.
_UNUSED, _ONLY_RECORD, _CITED, _PAGE, _NEVER = range(5)

# Code that leaves something to see when it runs.
_SHOWS_SOMETHING = re.compile(
    r"^[^#\n]*?(?:\b(?:print|display|plot|show|imshow)\w*\(|!python|%run)", re.MULTILINE
)
_ASSIGNED_NAME = re.compile(r"^(?:def |class )?([A-Za-z_]\w{2,})(?: *=(?!=)|(?<=\w)\(.*:$)", re.MULTILINE)
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w{2,}")


class _Fault(NamedTuple):
    """What is amiss in one notebook."""

    cell: int
    sentence: str
    min_weight: int = _ONLY_RECORD  # that the notebook must have for this to be a warning


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each kind of fault at the notebook on which the write-up rests most, and errors in a few."""
    faults_by_code: dict[str, list[tuple[str, _Fault]]] = {}
    for path in own_notebooks(workspace):
        cells = code_cells(workspace, path)
        for code, (find_fault, _) in _KINDS.items():
            if fault := find_fault(cells):
                faults_by_code.setdefault(code, []).append((path, fault))
    if not faults_by_code:
        return

    names = UploadNames(workspace)
    for code, faults in faults_by_code.items():
        margins = {path: _weight(workspace, names, path) - fault.min_weight for path, fault in faults}
        faults.sort(key=lambda found: -margins[found[0]])
        grave_count = sum(margin >= 0 for margin in margins.values())
        # Errors differ from one notebook to the next, whereas the other faults are a habit.
        count = min(max(grave_count, 1), MAX_ERRORS_REPORTED) if code == "notebook-error" else 1
        severity: Severity = "warning" if grave_count else "info"
        for alone in faults[: count - 1]:
            yield _finding_for(workspace, code, severity, [alone])
        yield _finding_for(workspace, code, severity, faults[count - 1 :])


def _finding_for(
    workspace: CheckedWorkspace, code: str, severity: Severity, faults: list[tuple[str, _Fault]]
) -> Finding:
    """Describe the first notebook's fault, and name the other notebooks."""
    (path, fault), *others = faults
    message = fault.sentence
    if others:
        message += f" Other such notebooks: {first_few([posixpath.basename(other) for other, _ in others])}."
    message += f" {_KINDS[code][1]}"
    targets = dict.fromkeys(target for path, _ in faults for target in workspace.targets_resting_on(path))
    return Finding(code, severity, message, at_cell(path, fault.cell), targets=tuple(targets))


def own_notebooks(workspace: CheckedWorkspace) -> list[str]:
    pages = [page.path for page in workspace.evidence.pages if page.path in workspace.tree]
    return list(filter(is_notebook, dict.fromkeys((*pages, *workspace.own_files))))


def code_cells(workspace: CheckedWorkspace, path: str) -> list[NotebookCell]:
    """Return a notebook's cells that have code. One that cannot be read has none."""
    try:
        cells = documents.notebook_in(workspace.tree, path).cells
    except NotebookError:  # which the reader, or the check of programs, reports
        return []
    return [cell for cell in cells if cell.kind == "code" and cell.source.strip()]


def _weight(workspace: CheckedWorkspace, names: UploadNames, path: str) -> int:
    """Return how much the write-up rests on a notebook."""
    if workspace.evidence.page(path):
        return _PAGE
    if names.is_relied_on(path):
        return _CITED
    has_other_record = workspace.result_paths or workspace.evidence.logs or workspace.evidence.runs
    return _UNUSED if has_other_record else _ONLY_RECORD


def _find_unrun(cells: list[NotebookCell]) -> _Fault | None:
    showing = [cell for cell in cells if _SHOWS_SOMETHING.search(cell.source)]
    if showing and not any(cell.outputs for cell in cells):
        return _Fault(
            showing[0].number,
            f"None of this notebook's {format_count(len(cells), 'code cell')} has an output.",
        )
    unrun = [cell for cell in showing if not (cell.outputs or cell.execution_count) and _shows_at_once(cell)]
    if len(unrun) < MIN_UNRUN_CELLS:
        return None
    return _Fault(
        unrun[0].number, f"This cell and {len(unrun) - 1} later ones would print or plot, and have no output."
    )


def _shows_at_once(cell: NotebookCell) -> bool:
    """Return whether a cell prints or plots at its top level, and not only in a function that it defines."""
    return any(
        not match[0][0].isspace() and not match[0].startswith("def ")
        for match in _SHOWS_SOMETHING.finditer(cell.source)
    )


def _find_error(cells: list[NotebookCell]) -> _Fault | None:
    errors = [(cell, output) for cell in cells for output in cell.outputs if output.is_error]
    if not errors:
        return None
    cell, output = errors[0]
    last_line = one_line(output.text.rpartition("\n")[2], _MAX_ERROR_QUOTED).rstrip(": ")
    sentence = (
        "This cell was interrupted"
        if "KeyboardInterrupt" in last_line
        else f"This cell ended in “{last_line}”"
    )
    if len(errors) > 1:
        sentence += f", and {format_count(len(errors) - 1, 'later one')} also did not finish"
    return _Fault(cell.number, f"{sentence}.")


def _find_disorder(cells: list[NotebookCell]) -> _Fault | None:
    """Return the first output that is older than a value it uses or, failing that, than a cell above."""
    defining_cells: dict[str, NotebookCell] = {}
    latest_count = 0
    first_fault = None
    for cell in cells:
        count = cell.execution_count
        if not count:
            continue
        assigned = _ASSIGNED_NAME.findall(cell.source)
        if count < latest_count and cell.outputs:
            used = [
                name for name in _NAME.findall(cell.source) if name in defining_cells and name not in assigned
            ]
            if newer := [name for name in used if (defining_cells[name].execution_count or 0) > count]:
                source = defining_cells[newer[0]]
                sentence = (
                    f"This output is from run {count}, but cell {source.number}, which sets {newer[0]} "
                    "for it, "
                    f"is from run {source.execution_count}."
                )
                return _Fault(cell.number, sentence, min_weight=_PAGE)
            sentence = f"This output is from run {count}, and a cell above it from run {latest_count}."
            first_fault = first_fault or _Fault(cell.number, sentence, min_weight=_NEVER)
        latest_count = max(latest_count, count)
        defining_cells.update(dict.fromkeys(assigned, cell))
    return first_fault


# For each code: how its fault is found, and what it does not show.
_KINDS: dict[str, tuple[Callable[[list[NotebookCell]], _Fault | None], str]] = {
    "notebook-unrun": (_find_unrun, "Outputs may have been cleared after a run."),
    "notebook-error": (_find_error, "The reported results may come from other cells or another run."),
    "notebook-order": (_find_disorder, "A run from top to bottom may still give the same."),
}

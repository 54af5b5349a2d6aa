"""A notebook that was saved without outputs, with an error, or after running out of order."""

import re
from collections.abc import Callable, Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.needs.upload import UploadNames
from workspaces.checks.places import each_in_its_place
from workspaces.evidence.locators import at_cell
from workspaces.evidence.model import Finding, Severity
from workspaces.files import documents
from workspaces.text.notebooks import NotebookCell, NotebookError, NotebookOutput, is_notebook
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count, one_line

MIN_UNRUN_CELLS = 3
MAX_FAULTS_IN_NOTEBOOK = 3  # of one kind
_OUTPUT_END_LENGTH = 600
_MAX_TRACEBACK_LENGTH = 20_000
_TRACEBACK = "Traceback (most recent call last)"
_MAX_ERROR_QUOTED = 120

# How much the write-up rests on a notebook.
_UNUSED, _ONLY_RECORD, _CITED, _PAGE, _NEVER = range(5)

# Code that leaves something to see when it runs.
_SHOWS_SOMETHING = lazy_pattern(
    r"^[^#\n]*?(?:\b(?:print|display|plot|show|imshow)\w*\(|!python|%run)", re.MULTILINE
)
_DEFINITION = lazy_pattern(r"^(?:def|class) (\w+)|^(\w++(?:, *+\w++)*+) *+=(?!=)", re.MULTILINE)
_TRAINS = lazy_pattern(r"^for \w*epoch|^(?:\w[\w, ]{0,80}= *)?[\w.]{0,40}\b(?:fit|train)\w*\(", re.MULTILINE)
_NAMES_ERROR = lazy_pattern(r"[\w.]{0,80}(?:Error|Exception|Interrupt)\b")
_MODEL_NAME = lazy_pattern(r"model|net$|^net", re.IGNORECASE)
# A progress bar, or a count of epochs.
_PROGRESS = lazy_pattern(r"(?:\| *|\b[Ee]poch:? \[?)(\d{1,9}) ?/ ?(\d{1,9})\b")
_MAY_END_EARLY = lazy_pattern(r"\bbreak\b|early.?stop|patience", re.IGNORECASE)
_NAME = lazy_pattern(r"(?<![\w.])[A-Za-z_]\w{2,}")


class _Fault(NamedTuple):
    """What is amiss in one notebook."""

    cell: int
    sentence: str
    min_weight: int = _ONLY_RECORD  # that the notebook must have for this to be a warning


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each notebook's faults, first those of the notebooks on which the write-up rests most."""
    cells_by_path = {path: code_cells(workspace, path) for path in own_notebooks(workspace)}
    if not cells_by_path:
        return
    names = workspace.shared(UploadNames)
    weights = {path: _weight(workspace, names, path) for path in cells_by_path}
    paths = sorted(weights, key=lambda path: -weights[path])
    for code, kind in _KINDS.items():
        findings_by_notebook = []
        for path in paths:
            faults = islice(kind.find(cells_by_path[path]), MAX_FAULTS_IN_NOTEBOOK)
            findings = []
            for position, fault in enumerate(faults):
                is_grave = position == 0 and weights[path] >= fault.min_weight
                severity: Severity = "warning" if is_grave else "info"
                message = f"{fault.sentence} {kind.caveat}"
                targets = workspace.targets_resting_on(path)
                findings.append(Finding(code, severity, message, at_cell(path, fault.cell), targets=targets))
            findings_by_notebook.append(findings)
        in_turn = (finding for turn in zip_longest(*findings_by_notebook) for finding in turn if finding)
        yield from each_in_its_place(in_turn, kind.max_warnings)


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


def _find_unrun(cells: list[NotebookCell]) -> Iterator[_Fault]:
    """Yield the first cell that lacks its output, then the cells whose output stops midway."""
    showing = [cell for cell in cells if _SHOWS_SOMETHING.search(cell.source)]
    if showing and not any(cell.outputs for cell in cells):
        sentence = f"None of this notebook's {format_count(len(cells), 'code cell')} has an output."
        yield _Fault(showing[0].number, sentence)
        return
    unrun = [cell for cell in showing if not (cell.outputs or cell.execution_count) and _shows_at_once(cell)]
    if len(unrun) > 1:
        later = format_count(len(unrun) - 1, "later one")
        sentence = f"This cell and {later} would print or plot, and have no output."
        yield _Fault(unrun[0].number, sentence, _ONLY_RECORD if len(unrun) >= MIN_UNRUN_CELLS else _NEVER)
    elif unrun:
        yield _Fault(unrun[0].number, "This cell would print or plot, and has no output.", _NEVER)
    yield from _find_cut_short(cells, unrun)


def _find_cut_short(cells: list[NotebookCell], unrun: list[NotebookCell]) -> Iterator[_Fault]:
    """Yield the cells that seem to have been saved while they ran. They show no error."""
    with_output = [cell for cell in cells if cell.outputs]
    for cell in with_output:
        if cell.execution_count or any(output.is_error for output in cell.outputs):
            continue
        progress = _PROGRESS.findall(cell.outputs[-1].text[-_OUTPUT_END_LENGTH:])
        done, total = map(int, progress[-1]) if progress else (0, 0)
        if done + 1 < total and not _MAY_END_EARLY.search(cell.source):
            yield _Fault(cell.number, f"This cell's output stops at step {done:,} of {total:,}.")
        elif cell is with_output[-1] and unrun and unrun[-1].number > cell.number:
            sentence = "The outputs stop in this cell, which has no run number, as if it was still running."
            yield _Fault(cell.number, sentence, _NEVER)


def _shows_at_once(cell: NotebookCell) -> bool:
    """Return whether a cell prints or plots at its top level, and not only in a function that it defines."""
    return any(
        not match[0][0].isspace() and not match[0].startswith("def ")
        for match in _SHOWS_SOMETHING.finditer(cell.source)
    )


def _find_errors(cells: list[NotebookCell]) -> Iterator[_Fault]:
    """Yield the first cell with each error."""
    cells_by_error: dict[str, list[int]] = {}
    for cell in cells:
        for output in cell.outputs:
            if error := _error_in(output):
                last_line = one_line(error, _MAX_ERROR_QUOTED).rstrip(": ")
                ending = "was interrupted" if "KeyboardInterrupt" in last_line else f"ended in “{last_line}”"
                cells_by_error.setdefault(ending, []).append(cell.number)
    for ending, (first, *later) in cells_by_error.items():
        also = f", like {format_count(len(later), 'later one')}" if later else ""
        yield _Fault(first, f"This cell {ending}{also}.")


def _error_in(output: NotebookOutput) -> str:
    """Return the error in which an output ends. That of a script which the cell starts is only printed."""
    if output.is_error:
        return output.text.rpartition("\n")[2]
    if _TRACEBACK not in output.printed[-_MAX_TRACEBACK_LENGTH:]:
        return ""
    last_line = output.text.removesuffix("^C").rstrip().rpartition("\n")[2]
    return last_line if _NAMES_ERROR.match(last_line) else ""


def _find_disorder(cells: list[NotebookCell]) -> Iterator[_Fault]:
    """Yield what was run on stale values or, failing that, the first output older than a cell above it."""
    run = [cell for cell in cells if cell.execution_count]
    if faults := [*_find_stale_outputs(run), *_find_training_again(run)]:
        yield from faults
        return
    latest = 0
    for cell in run:
        if _run_of(cell) < latest and cell.outputs:
            sentence = f"This output is from run {_run_of(cell)}, and a cell above it from run {latest}."
            yield _Fault(cell.number, sentence, _NEVER)
            return
        latest = max(latest, _run_of(cell))


def _find_stale_outputs(cells: list[NotebookCell]) -> Iterator[_Fault]:
    """Yield the first output that is older than a value it uses, then the last, which is nearer a result."""
    faults = []
    for cell, sources in _with_sources(cells, lambda cell: bool(cell.outputs)):
        if newer := [name for name, source in sources.items() if _run_of(source) > _run_of(cell)]:
            source = sources[newer[0]]
            sentence = (
                f"This output is from run {_run_of(cell)}, but cell {source.number}, which sets {newer[0]} "
                f"for it, is from run {_run_of(source)}."
            )
            faults.append(_Fault(cell.number, sentence, _PAGE))
    yield from dict.fromkeys(faults[:1] + faults[-1:])


def _find_training_again(cells: list[NotebookCell]) -> Iterator[_Fault]:
    """Yield the cells that train a model which was made before runs that the notebook no longer shows."""
    shown_runs = set(map(_run_of, cells))
    for cell, sources in _with_sources(cells, lambda cell: _run_of(cell) - 1 not in shown_runs):
        if not (cell.outputs and _TRAINS.search(cell.source)):
            continue
        for name, source in sources.items():
            is_made_there = _MODEL_NAME.search(name) and not re.search(
                rf"(?:def|class) {name}\b", source.source
            )
            if is_made_there and _run_of(source) < _run_of(cell):
                sentence = (
                    f"This cell trains {name} in run {_run_of(cell)}. It was made in run {_run_of(source)}, "
                    "and runs in between are no longer shown, so it may have been trained already."
                )
                yield _Fault(cell.number, sentence, _NEVER)
                break


def _with_sources(
    cells: list[NotebookCell], is_wanted: Callable[[NotebookCell], bool]
) -> Iterator[tuple[NotebookCell, dict[str, NotebookCell]]]:
    """Yield each wanted cell with the cells above that set the names it uses."""
    defining_cells: dict[str, NotebookCell] = {}
    for cell in cells:
        definitions = (" ".join(groups) for groups in _DEFINITION.findall(cell.source))
        assigned = dict.fromkeys(_NAME.findall(" ".join(definitions)), cell)
        if is_wanted(cell):
            used = (name for name in _NAME.findall(cell.source) if name not in assigned)
            yield cell, {name: defining_cells[name] for name in used if name in defining_cells}
        defining_cells.update(assigned)


def _run_of(cell: NotebookCell) -> int:
    return cell.execution_count or 0


class _Kind(NamedTuple):
    """How a kind of fault is found, and what it does not show."""

    find: Callable[[list[NotebookCell]], Iterator[_Fault]]
    caveat: str
    max_warnings: int = 1


_KINDS = {
    "notebook-unrun": _Kind(_find_unrun, "Outputs may have been cleared or cut after a run."),
    # Errors differ from one notebook to the next, whereas the other faults are a habit.
    "notebook-error": _Kind(
        _find_errors, "The reported results may come from other cells or another run.", 3
    ),
    "notebook-order": _Kind(_find_disorder, "A run from top to bottom may still give the same."),
}

"""A recorded run of the previous revision that was deleted, edited, or replaced by pasted text."""

from collections.abc import Iterator
from typing import NamedTuple

from workspaces.checks.base import CheckContext, CheckedWorkspace, PageBlock
from workspaces.checks.records.outputs import outputs_by_run
from workspaces.checks.records.rerun import MACHINE_PROBE
from workspaces.checks.revisions.successors import find_successions
from workspaces.evidence.locators import at_cell, at_lines, path_of
from workspaces.evidence.model import Finding, Run, Severity
from workspaces.text.numbers import NUMBER
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count, one_line

MAX_COMMAND_QUOTED = 100
_MIN_TELLING_SECONDS = 30  # two shorter runs may well take the same time
_MAX_LINE_COMPARED = 300
_NUMBER = lazy_pattern(NUMBER)


class _RecordedRun(NamedTuple):
    """A run that has the marks of being captured, and the lines that it printed."""

    run: Run
    lines: list[str]

    @property
    def marks(self) -> tuple[str, float | None, int | None]:
        """What stays the same when a run is moved to another cell or page."""
        return self.run.command, self.run.seconds, self.run.exit_code

    @property
    def numbers(self) -> list[str]:
        return _NUMBER.findall("\n".join(self.lines))


class _Loss(NamedTuple):
    """What became of a run, and where that can be seen."""

    run: Run
    severity: Severity
    words: str
    at: str = ""


def check(workspace: CheckedWorkspace, context: CheckContext) -> Iterator[Finding]:
    """Report, once for each page or ledger, the recorded runs that it has lost."""
    if context.previous is None:
        return
    previous = CheckedWorkspace(context.previous.tree, context.previous.evidence)
    current = _CurrentRuns(workspace)
    successions = find_successions(previous.evidence, workspace.evidence)
    dropped = {earlier.id for earlier, successors in successions if not successors}  # and reported as such
    losses_by_path: dict[str, list[_Loss]] = {}
    for earlier in _recorded_runs(previous):
        was_for_dropped_targets = bool(earlier.run.targets) and dropped.issuperset(earlier.run.targets)
        loss = None if was_for_dropped_targets else current.loss_of(earlier)
        if loss:
            losses_by_path.setdefault(path_of(earlier.run.at), []).append(loss)

    for path, losses in losses_by_path.items():
        loss = min(losses, key=lambda loss: (loss.severity == "info", not loss.at))
        run = loss.run
        failure = f", which exited with {run.exit_code}" if run.exit_code else ""
        message = (
            f"The previous revision recorded “{one_line(run.command, MAX_COMMAND_QUOTED)}”{failure}. "
            f"{loss.words}"
        )
        if len(losses) > 1:
            message += (
                f" {format_count(len(losses) - 1, 'other run is', 'other runs are')} gone or changed too."
            )
        message += " This does not show why."
        at = loss.at or (path if path in workspace.tree else "")
        targets = dict.fromkeys(target for loss in losses for target in loss.run.targets)
        continued = tuple(target for target in targets if target in workspace.evidence.linkable)
        yield Finding("run-dropped", loss.severity, message, at, subject=path, targets=continued)


def _recorded_runs(workspace: CheckedWorkspace) -> Iterator[_RecordedRun]:
    outputs = outputs_by_run(workspace)
    typed = {
        at_cell(page.path, cell.number)
        for page in workspace.evidence.pages
        for cell in page.cells
        if cell.typed
    }
    for run in workspace.evidence.runs:
        if run.at not in typed and not MACHINE_PROBE.fullmatch(run.command):
            lines = [line for block in outputs.get(run.at, ()) for line in block.text.split("\n")]
            yield _RecordedRun(run, [line.strip() for line in lines if line.strip()])


class _CurrentRuns:
    """The recorded runs of this revision and its pasted text, to be asked what became of an earlier run."""

    def __init__(self, workspace: CheckedWorkspace) -> None:
        self._runs_by_marks: dict[tuple[str, float | None, int | None], list[_RecordedRun]] = {}
        self._last_run_by_command: dict[str, _RecordedRun] = {}
        for recorded in _recorded_runs(workspace):
            self._runs_by_marks.setdefault(recorded.marks, []).append(recorded)
            self._last_run_by_command[recorded.run.command] = recorded
        self._pasted_by_wording: dict[str, PageBlock] = {}
        for page_block in workspace.page_blocks:
            is_recorded = page_block.cell.command and not page_block.cell.typed
            if page_block.block.language is not None and page_block.cell.kind != "figure" and not is_recorded:
                self._pasted_by_wording.update(
                    dict.fromkeys(_wordings(page_block.block.text.split("\n")), page_block)
                )

    def loss_of(self, earlier: _RecordedRun) -> _Loss | None:
        """Return what became of a run, or None if it is still there or was repeated with the same result."""
        run = earlier.run
        numbers = earlier.numbers
        if same_runs := self._runs_by_marks.get(earlier.marks):
            if any(later.lines == earlier.lines or later.numbers == numbers for later in same_runs):
                return None
            if (run.seconds or 0) >= _MIN_TELLING_SECONDS:
                words = "A run with the same duration now shows other numbers in its output."
                return _Loss(run, "warning", words, same_runs[0].run.at)
        if later := self._last_run_by_command.get(run.command):
            if later.numbers == numbers and later.run.exit_code == run.exit_code:
                return None
            return _Loss(
                run, "info", "That run is gone, and another of the same command remains.", later.run.at
            )
        wordings = _wordings(earlier.lines)
        pasted = [
            self._pasted_by_wording[wording] for wording in wordings if wording in self._pasted_by_wording
        ]
        if pasted and 2 * len(pasted) >= len(wordings):
            words = "That run is gone, and output like it now stands here with no recorded run."
            return _Loss(run, "warning", words, at_lines(pasted[0].path, pasted[0].block.first_line))
        return _Loss(run, "warning", "That run is gone, and no other of the same command is recorded.")


def _wordings(lines: list[str]) -> list[str]:
    """Return each distinct line that has words and numbers, with # for its numbers."""
    masked = (" ".join(_NUMBER.sub("#", line[:_MAX_LINE_COMPARED]).split()) for line in lines)
    return [wording for wording in dict.fromkeys(masked) if "#" in wording and any(map(str.isalpha, wording))]

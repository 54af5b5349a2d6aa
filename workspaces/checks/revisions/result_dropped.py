"""Results that a target reported in the previous revision and no longer does. A new value is no drop."""

from collections.abc import Iterable, Iterator
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Context, Decimal
from typing import NamedTuple

from workspaces.checks.base import CheckContext, CheckedWorkspace, first_few, is_stated_at
from workspaces.checks.revisions.successors import find_successions
from workspaces.checks.written_numbers import MIN_DIGITS, ProseNumber, lines_with_numbers
from workspaces.evidence.locators import path_of
from workspaces.evidence.metrics import MetricIndex
from workspaces.evidence.model import Finding, Target
from workspaces.text.patterns import lazy_pattern

MAX_RESULTS_NAMED = 4
_MIN_DIGITS_ROUNDED_TO = 2  # with fewer, any page has a number that matches by chance

_ANY_NUMBER = lazy_pattern(r"[-+−]?\d[\d.,]*(?:e[-+]?\d+)?")
_LIST_POSITION = lazy_pattern(r"\.\d+(?=\.|$)")  # the ".0" of the key "runs.0.error"


class _LineWithLostNumbers(NamedTuple):
    """A line of the previous write-up, with those of its numbers that are nowhere in this one."""

    at: str
    wording: str
    numbers: list[ProseNumber]


def check(workspace: CheckedWorkspace, context: CheckContext) -> Iterator[Finding]:
    """Report, for each target that is continued, the metrics, numbers and files that it has lost."""
    if context.previous is None:
        return
    previous = CheckedWorkspace(context.previous.tree, context.previous.evidence)
    lost = _LostResults(previous, workspace)
    for earlier, successors in find_successions(previous.evidence, workspace.evidence):
        if not successors:
            continue
        losses = _describe_losses(
            metrics=lost.metrics(earlier, successors),
            numbers=lost.numbers(earlier, successors),
            files=lost.files(earlier, successors),
        )
        if losses:
            message = f"The previous revision of {earlier.id} had what this one lacks: {losses}."
            targets = tuple(target.id for target in successors)
            yield Finding("result-dropped", "warning", message, successors[0].at, earlier.id, targets)


def _describe_losses(*, metrics: list[str], numbers: list[str], files: list[str]) -> str:
    """Return words such as "the metrics r2; the numbers 3.06, 3.71", or none if nothing was lost."""
    phrases = []
    for kind, lost in (("the metrics", metrics), ("the numbers", numbers), ("the files", files)):
        if distinct := list(dict.fromkeys(lost)):
            phrases.append(f"{kind} {first_few(distinct, MAX_RESULTS_NAMED)}")
    return "; ".join(phrases)


class _Restatements:
    """The numbers of one page. A number is among them if one has fewer or more digits, or a % sign."""

    def __init__(self, numbers: list[ProseNumber]) -> None:
        self._values = {number.value.scaleb(shift) for number in numbers for shift in number.shifts}
        self._rounded = {rounded for value in self._values for rounded in _roundings(value)}

    def __contains__(self, number: ProseNumber) -> bool:
        values = [number.value.scaleb(shift) for shift in number.shifts]
        return any(value in self._rounded or self._values & _roundings(value) for value in values)


def _roundings(value: Decimal) -> set[Decimal]:
    """Return `value`, and what it gives with fewer digits. A last 5 may be rounded either way."""
    precisions = range(_MIN_DIGITS_ROUNDED_TO, len(value.as_tuple().digits))
    ways = (ROUND_HALF_UP, ROUND_HALF_DOWN)
    return {value, *(Context(precision, way).plus(value) for precision in precisions for way in ways)}


class _LostResults:
    """What the previous revision reported and the current one does not, to be asked for each target."""

    def __init__(self, previous: CheckedWorkspace, current: CheckedWorkspace) -> None:
        self._previous_tree = previous.tree
        self._current_tree = current.tree
        self._current_metrics = MetricIndex(current.tree, current.evidence)
        self._current_hashes = {blob.sha256 for blob in current.tree.files.values()}

        current_lines = list(lines_with_numbers(current))
        current_values = {number.value for line in current_lines for number in line.numbers}
        self._current_wordings = {(line.path, _wording(line.text)) for line in current_lines}
        self._current_numbers_by_path: dict[str, list[ProseNumber]] = {}
        for line in current_lines:
            self._current_numbers_by_path.setdefault(line.path, []).extend(line.numbers)
        self._restatements_by_path: dict[str, _Restatements] = {}
        self._lost_numbers_by_path = _lines_with_lost_numbers(previous, current_values)

        # A run may move from one page to another, whereas the metrics of a matrix's row are its own.
        self._metric_keys_on_pages: set[str] = set()
        if current.evidence.pages:
            self._metric_keys_on_pages = set(_metric_keys(current.evidence.linkable.values()))

    def metrics(self, earlier: Target, successors: list[Target]) -> list[str]:
        """Return the keys of the target's metrics that neither its successors nor any page has."""
        kept = set(_metric_keys(successors))
        keys = dict.fromkeys(_metric_keys([earlier]))
        unlisted = [key for key in keys if key not in kept and key not in self._metric_keys_on_pages]
        # A target lists only its first metrics, so its files have the last word.
        paths = {path_of(metric.at) for target in successors for metric in target.metrics}
        return [key for key in unlisted if not self._is_in_files(key, paths)]

    def _is_in_files(self, key: str, paths: set[str]) -> bool:
        return any(self._current_metrics.find_in_file(path, key).metrics for path in paths)

    def numbers(self, earlier: Target, successors: list[Target]) -> list[str]:
        """Return the numbers of the target's prose that are gone, together with the line that held them."""
        later_paths = [path for target in successors for path in target.shown]
        lost = []
        for earlier_path in earlier.shown:
            for line in self._lost_numbers_by_path.get(earlier_path, ()):
                has_new_values = any((path, line.wording) in self._current_wordings for path in later_paths)
                if not has_new_values and is_stated_at(earlier, line.at):
                    lost += line.numbers
        return [number.text for number in lost if not self._is_restated(number, later_paths)]

    def _is_restated(self, number: ProseNumber, paths: list[str]) -> bool:
        for path in paths:
            if path not in self._restatements_by_path:
                self._restatements_by_path[path] = _Restatements(self._current_numbers_by_path.get(path, []))
        return any(number in self._restatements_by_path[path] for path in paths)

    def files(self, earlier: Target, successors: list[Target]) -> list[str]:
        """Return the files that the target rested on and that are gone, not only moved.

        The files that present it do not count, and no file does if the target has a new id.
        """
        if earlier.id != successors[0].id:
            return []
        return [path for path in earlier.files if path not in earlier.shown and self._is_gone(path)]

    def _is_gone(self, path: str) -> bool:
        was_removed = path in self._previous_tree and path not in self._current_tree
        return was_removed and self._previous_tree.sha256(path) not in self._current_hashes


def _lines_with_lost_numbers(
    previous: CheckedWorkspace, current_values: set[Decimal]
) -> dict[str, list[_LineWithLostNumbers]]:
    """Return, by file, the previous lines with a number that is gone. Short numbers do not count."""
    lines_by_path: dict[str, list[_LineWithLostNumbers]] = {}
    for line in lines_with_numbers(previous):
        long_numbers = [number for number in line.numbers if number.significant_digits >= MIN_DIGITS]
        if lost := [number for number in long_numbers if number.value not in current_values]:
            lines_by_path.setdefault(line.path, []).append(
                _LineWithLostNumbers(line.at, _wording(line.text), lost)
            )
    return lines_by_path


def _wording(line: str) -> str:
    """Return a line with # for each number, by which it is recognised when only its values have changed."""
    return " ".join(_ANY_NUMBER.sub("#", line).split())


def _metric_keys(targets: Iterable[Target]) -> list[str]:
    """Return the keys of the targets' metrics without positions in lists, which may shift."""
    return [_LIST_POSITION.sub("", metric.key) for target in targets for metric in target.metrics]

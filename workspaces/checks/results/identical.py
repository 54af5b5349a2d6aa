"""Results for different settings that are the same: two files, two rows or two columns."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.needs.upload import UploadNames
from workspaces.checks.places import each_in_its_place
from workspaces.checks.results.rows import ResultFile, ResultRow
from workspaces.evidence.model import Finding, Severity
from workspaces.files.trees import suffix
from workspaces.readers.repository.inventory import PICTURE_SUFFIXES
from workspaces.text.numbers import parse_finite
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line

MIN_MEASURED_VALUES = 3
_MIN_VALUES_IN_COLUMN = 4
_MAX_ROWS_COMPARED = 200  # a longer table is of steps or samples, where repeats are usual
_MAX_SETS_COMPARED = 500  # of files with the same bytes
_MAX_LINES_COMPARED = 20
_MAX_LABEL_LENGTH = 60
_BYTES_SAMPLED = 4000
_EXPLANATION = "The setting may have had no effect, or one result may be a copy."

_PATH_WORD = lazy_pattern(r"\d+(?:\.\d+)?|[a-z]+")
# Words by which a copy, a version or a repeat is told from its original.
_COPY_WORD = lazy_pattern(
    r"latest|last|final|best|old|new|orig(?:inal)?|backup|bak|copy|v|version|re-?runs?|repro\w*|replay|"
    r"repeat|"
    r"expected|actual|codecheck\w*|results?|outputs?|evidence|artifacts?|docs?|paper|report|fig(?:ure)?s?|"
    r"images?|imgs?|plots?|assets|static|raw|summary|current|previous|release|space|logbook|checkpoint|\d{6,}"
)
_NUMBERED_COPIES = frozenset({"v", "version", "claim", "c", "attempt"})
_MEASURED = lazy_pattern(r"-?\d*\.\d{3,}(?:e[-+]?\d+)?|-?\d{2,}\.\d\d", re.IGNORECASE)
_MEASURED_IN_TEXT = lazy_pattern(r"\d\.\d{3}")
# What is meant to agree with another value, or to be the same in several rows.
_REFERENCE_NAME = lazy_pattern(
    r"paper|theor|exact|expect|predict|analytic|closed|formula|bound|true|truth|target|ref|oracle|brute|"
    r"report|claim|check|independent|best|min|max|final|last|median|mean|avg|lower|upper|low|high|total|all",
    re.IGNORECASE,
)
_SETTING_NAME = lazy_pattern(
    r"(?:^|[_ ])(?:seed|method|model|algorithm|algo|variant|condition|dataset|name|strategy|optimizer)s?$|^$",
    re.IGNORECASE,
)


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report files with the same bytes, then rows and columns with the same values: one warning for each."""
    yield from each_in_its_place(_check_files(workspace))
    for find_repeat in (_find_equal_rows, _find_equal_columns):
        findings = []
        for file in workspace.result_files:
            if repeat := find_repeat(file):
                row, name, sentence = repeat
                targets = workspace.targets_resting_on(file.path)
                message = f"{sentence} {_EXPLANATION}"
                findings.append(
                    Finding("results-identical", "warning", message, file.at(row, name), "", targets)
                )
        yield from each_in_its_place(findings)


def _check_files(workspace: CheckedWorkspace) -> Iterator[Finding]:
    tree = workspace.tree
    pictures = [path for path in workspace.own_files if suffix(path) in PICTURE_SUFFIXES]
    shown = [path for path in pictures if workspace.targets_resting_on(path) or _is_among_results(path)]
    paths_by_hash: dict[str, list[str]] = {}
    for path in dict.fromkeys((*workspace.result_paths, *workspace.evidence.logs, *shown)):
        if suffix(path) not in (".yaml", ".yml"):  # which are settings
            paths_by_hash.setdefault(tree.files[path].sha256, []).append(path)

    repeated = [paths for paths in paths_by_hash.values() if len(paths) > 1]
    for paths in repeated[:_MAX_SETS_COMPARED]:
        findings = (_finding_for_pair(workspace, *pair) for pair in pairwise(paths))
        if (finding := next(filter(None, findings), None)) and _holds_measurements(workspace, paths[0]):
            yield finding


def _finding_for_pair(workspace: CheckedWorkspace, first: str, second: str) -> Finding | None:
    """Describe two files with the same bytes, unless their names say that one is a copy."""
    severity: Severity = "warning"
    if _differ_by_a_setting(first, second):
        message = f"are named for different settings but have the same bytes. {_EXPLANATION}"
    elif _are_called_independent(workspace, first, second):
        message = (
            "have the same bytes, and the write-up calls their folders independent. "
            "Two programs can agree to the last digit, or one file may be a copy."
        )
    elif _differ_by_several_settings(first, second):
        severity = "info"
        message = f"have different names but the same bytes. {_EXPLANATION}"
    else:
        return None
    targets = tuple(
        dict.fromkeys((*workspace.targets_resting_on(first), *workspace.targets_resting_on(second)))
    )
    return Finding("results-identical", severity, f"{first} and {second} {message}", second, targets=targets)


def _are_called_independent(workspace: CheckedWorkspace, first: str, second: str) -> bool:
    """Return whether a line that speaks of independence names a folder of each file, and not of the other."""
    first_folders, second_folders = (set(path.lower().split("/")[:-1]) for path in (first, second))
    return any(
        words & (first_folders - second_folders) and words & (second_folders - first_folders)
        for words in workspace.shared(_words_beside_independence)
    )


def _words_beside_independence(workspace: CheckedWorkspace) -> list[set[str]]:
    lines = workspace.shared(UploadNames).written.lower().split("\n")
    speaking = [line for line in lines if "independent" in line][:_MAX_LINES_COMPARED]
    return [set(re.findall(r"[\w-]+", line)) for line in speaking]


def _differ_by_several_settings(first: str, second: str) -> bool:
    """Return whether two files of one folder each have words of their own, which mark no copy."""
    first_words, second_words = (
        set(_PATH_WORD.findall(posixpath.basename(path).lower())) for path in (first, second)
    )
    own_words = (first_words - second_words, second_words - first_words)
    is_a_copy = any(map(_COPY_WORD.fullmatch, first_words ^ second_words)) or first_words & _NUMBERED_COPIES
    return all(own_words) and posixpath.dirname(first) == posixpath.dirname(second) and not is_a_copy


def _is_among_results(picture: str) -> bool:
    return bool(re.search(r"result|output|fig|plot", picture, re.IGNORECASE))


def _differ_by_a_setting(first: str, second: str) -> bool:
    """Return whether two paths are alike but for one word, which does not mark a copy or a version."""
    first_words, second_words = _PATH_WORD.findall(first.lower()), _PATH_WORD.findall(second.lower())
    if len(first_words) != len(second_words):
        return False
    changes = {pair for pair in zip(first_words, second_words, strict=True) if pair[0] != pair[1]}
    if len(changes) != 1:
        return False
    old, new = changes.pop()
    words_before = {
        first_words[index - 1] for index, word in enumerate(first_words) if word != second_words[index]
    }
    if old[0].isdigit() != new[0].isdigit() or (old[0].isdigit() and words_before & _NUMBERED_COPIES):
        return False
    return not (_COPY_WORD.fullmatch(old) or _COPY_WORD.fullmatch(new))


def _holds_measurements(workspace: CheckedWorkspace, path: str) -> bool:
    opening = workspace.tree.text(path, _BYTES_SAMPLED)
    if suffix(path) in PICTURE_SUFFIXES:
        return workspace.tree.files[path].size > _BYTES_SAMPLED
    return len(set(_MEASURED_IN_TEXT.findall(opening))) >= MIN_MEASURED_VALUES


def _find_equal_rows(file: ResultFile) -> tuple[ResultRow, str, str] | None:
    """Return the first row that has another's measurements under another name, and a sentence on it."""
    for rows in _short_tables(file):
        labels_by_values: dict[tuple[str, ...], str] = {}
        for row in rows:
            measured = {name: value for name, value in row.values.items() if _MEASURED.fullmatch(value)}
            label = _label_of(row)
            if (
                len(set(measured.values())) < MIN_MEASURED_VALUES
                or not label
                or _REFERENCE_NAME.search(label)
            ):
                continue
            earlier = labels_by_values.setdefault(tuple(measured.values()), label)
            if earlier != label:
                sentence = f"“{earlier}” and “{label}” have the same {len(measured)} values, to every digit."
                return row, next(iter(measured)), sentence
    return None


def _label_of(row: ResultRow) -> str:
    """Return the setting that a row is for: its key, or its values under names such as "method"."""
    settings = [
        f"{name} {value}" if parse_finite(value) is not None else value
        for name, value in row.values.items()
        if _SETTING_NAME.search(name) and (name or parse_finite(value) is None)
    ]
    keys = [key for key in row.keys[-1:] if not key.isdecimal()]
    return one_line(", ".join([*keys, *settings]), _MAX_LABEL_LENGTH)


def _find_equal_columns(file: ResultFile) -> tuple[ResultRow, str, str] | None:
    """Return the first row of a table in which two columns are equal, and a sentence on them."""
    for rows in _short_tables(file):
        names_by_column: dict[tuple[str, ...], str] = {}
        for name in rows[0].values:
            column = tuple(row.values[name] for row in rows)
            if _REFERENCE_NAME.search(name) or not _is_varied(column):
                continue
            earlier = names_by_column.setdefault(column, name)
            if earlier != name and _differ_by_a_setting(earlier, name):
                return (
                    rows[0],
                    name,
                    f"{earlier} and {name} are equal, to every digit, in all {len(rows)} rows.",
                )
    return None


def _is_varied(column: Sequence[str]) -> bool:
    return len(set(filter(_MEASURED.fullmatch, column))) >= _MIN_VALUES_IN_COLUMN


def _short_tables(file: ResultFile) -> list[list[ResultRow]]:
    return [rows for rows in file.sibling_rows() if 1 < len(rows) <= _MAX_ROWS_COMPARED]

"""A flag in a result file that its own row contradicts, or that reads false behind a claim said to hold."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.leanings import is_stated_as_met
from workspaces.checks.results.rows import ResultFile, ResultRow, words_of_name
from workspaces.evidence.model import Finding, Target
from workspaces.readers.prose import claim_numbers
from workspaces.text.numbers import COMPARATORS, NEGATED, SYMBOLS, format_rounded, parse_finite
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count

_MAX_VALUES_IN_ROW = 100
_MAX_FLAGS_IN_ROW = 20
_MAX_LABEL_LENGTH = 100
_TRUE = frozenset({"true", "yes", "pass", "passed"})
_FALSE = frozenset({"false", "fail", "failed"})
_ANY_FLAG = lazy_pattern(r"true|yes|pass|false|fail", re.IGNORECASE)
_USUAL_ALPHA = Decimal("0.1")  # the loosest that is in common use

# A name such as `error_le_target` or `slope_above_0p5`. Each group is named for its comparison.
_COMPARING_NAME = lazy_pattern(
    r"(?P<left>.+?)_(?:is_)?(?:(?P<at_most>le|leq|lte|lt|below|under|less_than|at_most)"
    r"|ge|geq|gte|gt|above|exceeds|greater_than|at_least)_(?:the_)?(?P<right>.+)",
    re.IGNORECASE,
)
_NUMBER_IN_NAME = lazy_pattern(r"\d+(?:[p._]\d+)?(?:e-\d+)?")
# These three match a name's words, joined by spaces.
_PASS_FLAG = lazy_pattern(
    r"(?:.* )?(?:pass|passed|passes|ok|verified|holds?|match|matches|matched|reproduced|satisfied|supported)"
    r"|(?:is )?within (?:tol|tolerance)|status|verdict|result|outcome"
)
_TOLERANCE = lazy_pattern(r"(?:.* )?(?:tol|tolerance|atol|rtol)|(?:error )?threshold|max allowed.*")
_ERROR = lazy_pattern(r"(?:.* )?(?:err|error|diff|difference|discrepancy|residual|deviation|gap)(?: .*)?")
_P_VALUE = lazy_pattern(r"p|p ?val(?:ue)?")
# A control is meant to fail.
_CONTROL = lazy_pattern(
    r"control|negative|ablat|baseline|mutat|mutant|broken|wrong|naive|corrupt|tamper|counter|expect|"
    r"shuffl|violat|invalid|without|falsif|(?<![a-z])(?:nc|neg|bad|no)(?![a-z])",
    re.IGNORECASE,
)


class _Comparison(NamedTuple):
    """What a flag says of two values."""

    left_name: str
    left: Decimal
    comparator: str
    right_name: str
    right: Decimal

    @property
    def holds(self) -> bool:
        return COMPARATORS[self.comparator](self.left, self.right)

    def denial(self) -> str:
        """Return the opposite, as in "error 0.2 > tolerance 0.1"."""
        left = format_rounded(self.left, beside=self.right)
        right = f"{self.right_name} {format_rounded(self.right, beside=self.left)}".strip()
        return f"{self.left_name} {left} {SYMBOLS[NEGATED[self.comparator]]} {right}"


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report, once for each file, the flags that are contradicted and those that failed."""
    claims_stated_as_met = [target for target in workspace.evidence.targets if is_stated_as_met(target)]
    reported: set[str] = set()
    for file in workspace.result_files:
        if not _ANY_FLAG.search(file.text):
            continue
        rows = [row for row in file.rows if len(row.values) <= _MAX_VALUES_IN_ROW]
        yield from _check_contradicted(workspace, file, rows)
        unreported = [target for target in claims_stated_as_met if target.id not in reported]
        for finding in _check_failed(file, rows, unreported):
            reported.update(finding.targets)
            yield finding


def _check_contradicted(
    workspace: CheckedWorkspace, file: ResultFile, rows: list[ResultRow]
) -> Iterator[Finding]:
    contradicted = []
    for row in rows:
        flags = [name for name, value in row.values.items() if value.lower() in _TRUE and _may_compare(name)]
        numbers = _numbers_in(row) if flags else {}
        for name in flags[:_MAX_FLAGS_IN_ROW]:
            comparison = _comparison_named_by(name, row, numbers)
            if comparison and not comparison.holds:
                contradicted.append((row, name, comparison))
    if not contradicted:
        return
    row, name, comparison = contradicted[0]
    message = f"{name} is {row.values[name]}, but beside it {comparison.denial()}."
    if len(contradicted) > 1:
        message += f" The file has {format_count(len(contradicted) - 1, 'more such flag')}."
    message += " The flag is read by its name; the code may test something else."
    targets = workspace.targets_resting_on(file.path)
    yield Finding("flag-contradicted", "warning", message, file.at(row, name), targets=targets)


def _may_compare(flag: str) -> bool:
    words = _spaced(flag)
    return bool(
        words.endswith("significant") or _PASS_FLAG.fullmatch(words) or _COMPARING_NAME.fullmatch(flag)
    )


def _numbers_in(row: ResultRow) -> dict[str, Decimal]:
    parsed = {name: parse_finite(value) for name, value in row.values.items()}
    return {name: value for name, value in parsed.items() if value is not None}


def _comparison_named_by(flag: str, row: ResultRow, numbers: dict[str, Decimal]) -> _Comparison | None:
    """Return the comparison of a row's numbers that a flag's name stands for, if only one can be meant."""
    words = _spaced(flag)
    if comparing := _COMPARING_NAME.fullmatch(flag):
        return _comparison_spelled_out(comparing, numbers)
    if words in ("significant", "is significant", "statistically significant"):
        return _p_against_alpha(numbers)
    is_general = len(words.split()) == 1 or "within" in words
    return _error_against_tolerance(numbers) if is_general and not _is_control(row, flag) else None


def _comparison_spelled_out(name: re.Match[str], numbers: dict[str, Decimal]) -> _Comparison | None:
    comparator = "<=" if name["at_most"] else ">="
    left = _only_name_with(name["left"], numbers)
    if left is None:
        return None
    if _NUMBER_IN_NAME.fullmatch(name["right"]):
        limit = parse_finite(re.sub("[p_]", ".", name["right"]))
        lacks_its_point = bool(re.match(r"0\d", name["right"]))  # as in `p_below_005`
        if limit is None or lacks_its_point:
            return None
        return _Comparison(left, numbers[left], comparator, "", limit)
    right = _only_name_with(name["right"], numbers)
    return _Comparison(left, numbers[left], comparator, right, numbers[right]) if right else None


def _only_name_with(part: str, numbers: dict[str, Decimal]) -> str | None:
    """Return the name that is `part` or, failing that, the only one that has all its words."""
    if part in numbers:
        return part
    wanted = set(_spaced(part).split())
    names = [name for name in numbers if wanted.issubset(_spaced(name).split())]
    return names[0] if len(names) == 1 else None


def _p_against_alpha(numbers: dict[str, Decimal]) -> _Comparison | None:
    p_names = _names_matching(_P_VALUE, numbers)
    if len(p_names) != 1:
        return None
    limit_name = "alpha" if "alpha" in numbers else ""
    return _Comparison(p_names[0], numbers[p_names[0]], "<=", limit_name, numbers.get("alpha", _USUAL_ALPHA))


def _error_against_tolerance(numbers: dict[str, Decimal]) -> _Comparison | None:
    """Compare the smallest error with the only tolerance, since the flag may be about any of the errors."""
    tolerances = _names_matching(_TOLERANCE, numbers)
    errors = [name for name in _names_matching(_ERROR, numbers) if name not in tolerances]
    if len(tolerances) != 1 or not errors:
        return None
    if tolerances[0] == "rtol" or "rel" in tolerances[0]:
        errors = [name for name in errors if "rel" in name]
    smallest = min(errors, key=lambda name: abs(numbers[name]), default=None)
    if smallest is None:
        return None
    return _Comparison(smallest, abs(numbers[smallest]), "<=", tolerances[0], numbers[tolerances[0]])


def _check_failed(file: ResultFile, rows: list[ResultRow], claims: list[Target]) -> Iterator[Finding]:
    """Report a file's first failed flag behind any of the claims."""
    if not claims or _CONTROL.search(file.path):
        return
    citing = [claim for claim in claims if file.path in claim.files]
    failed = []
    for row in rows:
        for name, value in row.values.items():
            if value.lower() in _FALSE and _is_pass_flag(name, row) and not _is_control(row, name):
                behind = _claims_named_in((file.path, *row.keys, name), claims)
                if concerned := citing if behind is None else behind:
                    failed.append((row, name, concerned))
    if not failed:
        return
    row, name, concerned = failed[0]
    others = f", as do {format_count(len(failed) - 1, 'other flag')}" if len(failed) > 1 else ""
    message = (
        f"{'.'.join((*row.keys[-2:], name))} reads {row.values[name]}{others}, in a result behind "
        f"{concerned[0].id}, which is stated to hold. It may be a control, or no part of the claim."
    )
    targets = tuple(claim.id for claim in concerned)
    yield Finding("flag-failed", "warning", message, file.at(row, name), targets=targets)


def _is_pass_flag(name: str, row: ResultRow) -> bool:
    is_in_list_of_checks = bool(row.keys) and _spaced(row.keys[-1]).endswith(
        ("checks", "gates", "acceptance")
    )
    return is_in_list_of_checks or bool(_PASS_FLAG.fullmatch(_spaced(name)))


def _claims_named_in(names: tuple[str, ...], claims: list[Target]) -> list[Target] | None:
    """Return those of `claims` whose number is in the innermost name that has one, or None if none has."""
    for name in reversed(names):
        if numbers := claim_numbers(_spaced(name), slug=""):
            return [claim for claim in claims if numbers[0] in claim.claim_numbers]
    return None


def _is_control(row: ResultRow, flag: str) -> bool:
    labels = [value for value in row.values.values() if len(value) < _MAX_LABEL_LENGTH]
    expectations = [name for name in row.values if name.lower().startswith(("expect", "should"))]
    return any(map(_CONTROL.search, (flag, *row.keys, *labels, *expectations)))


def _names_matching(pattern: re.Pattern[str], numbers: dict[str, Decimal]) -> list[str]:
    return [name for name in numbers if pattern.fullmatch(_spaced(name))]


@lru_cache(maxsize=1024)
def _spaced(name: str) -> str:
    return " ".join(words_of_name(name))

"""Evaluate a workspace's own acceptance rule, which is free text, against its metrics.

What cannot be read as a comparison with a recorded metric is "cannot tell", never a pass.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from workspaces.evidence.model import CheckOutcome, Clause, Metric, MetricReading, OwnRule
from workspaces.evidence.rule_parsing import (
    Comparison,
    flag_named_by,
    parse_comparison,
    parse_number_or_boolean,
    split_clauses,
)
from workspaces.text import numbers
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line, snake_case

MAX_RULE_LENGTH = 2000
MAX_READINGS_KEPT = 20

# Words after a limit that mean every metric: "for both systems", but not "for all but one".
_FOR_ALL = lazy_pattern(
    r"(for|in|on|across) (both|all|each|every)( (?!but|except)[a-z-]+){0,2}", re.IGNORECASE
)
# Words after a limit that choose metrics by a setting: "at mu in {2.5, 3.9}".
_FOR_SETTINGS = lazy_pattern(
    rf"(?:at|for) \w+ in \{{\s*(?P<settings>{numbers.NUMBER}(?:\s*,\s*{numbers.NUMBER})*)\s*\}}"
)

# What a metric's key, in snake case, says of it.
_NOT_A_MEASUREMENT = lazy_pattern(r"_(threshold|limit|bound|target|expected|paper|ref|reference|units?)$")
_SPREAD = lazy_pattern(r"_(std|sd|stderr|sem|var|ci\w*|n|count)$")
_SCORE = lazy_pattern(r"(\w+_)?(acc|accuracy|f1|auc|auroc|r2|ssim|psnr|precision|recall|score|correlation)")
_UNIT_IN_KEY = {"%": r"(^|_)(pct|percent|percentage)(_|$)", "pp": r"(^|_)pp(_|$)"}


class _Measurement(NamedTuple):
    """A value beside its limit. The fields are in such an order that the worst one is the greatest."""

    is_broken: bool
    excess: Decimal  # how far the value is past the limit; negative if it has room
    value: Decimal
    limit: Decimal  # in the value's unit


def evaluate_rule(text: str, named_metric: str, metrics: Sequence[Metric], at: str) -> OwnRule | None:
    """Evaluate the rule `text`, which is written at `at`. A blank one is no rule, and gives None.

    `named_metric` is what a clause bounds when it names nothing itself.
    """
    if not text.strip():
        return None
    if len(text) > MAX_RULE_LENGTH:
        clauses = [Clause(one_line(text), CheckOutcome.UNKNOWN, "The rule is too long to evaluate.")]
    else:
        clauses = [_evaluate_clause(clause, named_metric, metrics) for clause in split_clauses(text)]
    outcome = CheckOutcome.combine(clause.result for clause in clauses)
    return OwnRule(text[:MAX_RULE_LENGTH], outcome, tuple(clauses), at)


def allow_for_unread_values(rule: OwnRule, path: str) -> OwnRule:
    """Return `rule` with no clause passed, since the file at `path` was not read whole. A failure stands."""
    why = f"{path} is too large to read whole, so a value in it may break this."
    clauses = tuple(
        Clause(clause.text, CheckOutcome.UNKNOWN, why, clause.readings)
        if clause.result == CheckOutcome.PASS
        else clause
        for clause in rule.clauses
    )
    return replace(rule, result=CheckOutcome.combine(clause.result for clause in clauses), clauses=clauses)


def _evaluate_clause(text: str, named_metric: str, metrics: Sequence[Metric]) -> Clause:
    comparison = parse_comparison(text, named_metric)
    if comparison is None:
        return _evaluate_flag(text, metrics)
    name = comparison.name
    if not name:
        return Clause(text, CheckOutcome.UNKNOWN, "The row names no metric for this limit.")
    if comparison.is_bare_number and _SCORE.fullmatch(snake_case(name)):
        why = f"A bare number does not say whether “{name}” must reach it or stay within it."
        return Clause(text, CheckOutcome.UNKNOWN, why)
    candidates = _metrics_named(name, metrics)
    if not candidates:
        return Clause(text, CheckOutcome.UNKNOWN, f"No recorded metric is named “{one_line(name, 80)}”.")
    applicable = _narrow_by_qualifier(candidates, comparison.qualifier)
    if applicable is None:
        why = f"The words “{comparison.qualifier}” cannot be evaluated."
        readings = tuple(
            MetricReading(metric, CheckOutcome.UNKNOWN) for metric in candidates[:MAX_READINGS_KEPT]
        )
        return Clause(text, CheckOutcome.UNKNOWN, why, readings)
    return _compare_metrics(text, comparison, applicable)


def _evaluate_flag(text: str, metrics: Sequence[Metric]) -> Clause:
    """Evaluate a clause that is no comparison as the name of a flag that must be true.

    `support exact` reads `support_match`, and a clause that is the very name of a flag reads that flag.
    Only a `_match` flag may be written as 0 or 1.
    """
    name = flag_named_by(text)
    if name.endswith("_match"):
        flag_values = [*numbers.BOOLEAN_VALUES, "0", "1"]
        why_unknown = f"No recorded flag is named “{name}”."
    else:
        flag_values = [*numbers.BOOLEAN_VALUES]
        why_unknown = "This cannot be read as a comparison with a recorded metric."
    flags = [
        metric for metric in metrics if snake_case(metric.key) == name and metric.value.lower() in flag_values
    ]
    if not flags:
        return Clause(text, CheckOutcome.UNKNOWN, why_unknown)
    clause = _compare_metrics(text, Comparison(name, "==", Decimal(1)), flags)
    return replace(clause, summary="")


def _metrics_named(name: str, metrics: Sequence[Metric]) -> list[Metric]:
    """Return the metrics whose key is `name`, or else every measurement whose key starts with it.

    Spreads alone, such as `error_std`, are no measurement of the error, and give nothing.
    """
    wanted_key = snake_case(name)
    exact = []
    prefixed = []
    for metric in metrics:
        key = snake_case(metric.key)
        if key == wanted_key:
            exact.append(metric)
        elif key.startswith(f"{wanted_key}_") and not _NOT_A_MEASUREMENT.search(key):
            prefixed.append(metric)
    if exact:
        return exact
    if all(_SPREAD.search(snake_case(metric.key)) for metric in prefixed):
        return []
    return prefixed


def _narrow_by_qualifier(metrics: list[Metric], qualifier: str) -> list[Metric] | None:
    """Return the metrics that the words after a limit refer to, or None if that cannot be told."""
    if not qualifier or _FOR_ALL.fullmatch(qualifier):
        return metrics
    match = _FOR_SETTINGS.fullmatch(qualifier)
    if not match:
        return None
    applicable = []
    for setting in match["settings"].split(","):
        # The setting must be all of the key's last number: 5 does not choose "error.2.5".
        key_ending = re.compile(rf"(?<!\d)[._=]{re.escape(setting.strip())}$")
        at_setting = [metric for metric in metrics if key_ending.search(metric.key)]
        if not at_setting:
            return None
        applicable.extend(at_setting)
    return applicable


def _compare_metrics(text: str, comparison: Comparison, metrics: list[Metric]) -> Clause:
    """Hold each of `metrics` to `comparison`, and sum up the clause by the worst of them."""
    readings = []
    measurements = []
    why = ""
    for metric in metrics:
        value = _value_to_compare(comparison, metric)
        if value is None:
            readings.append(MetricReading(metric, CheckOutcome.UNKNOWN))
            why = f"“{metric.key}” is {metric.value}, so it cannot be checked."
            continue
        limit = _limit_in_unit_of(metric, value, comparison)
        if limit is None:
            readings.append(MetricReading(metric, CheckOutcome.UNKNOWN))
            why = f"“{metric.key}” may be in another unit than its limit, so it cannot be checked."
            continue
        measurement = _measure(comparison, value, limit)
        measurements.append(measurement)
        readings.append(
            MetricReading(metric, CheckOutcome.FAIL if measurement.is_broken else CheckOutcome.PASS)
        )

    outcome = CheckOutcome.combine(reading.result for reading in readings)
    readings.sort(key=lambda reading: reading.result == CheckOutcome.PASS)  # passes are the first to be cut
    clause = Clause(text, outcome, why, tuple(readings[:MAX_READINGS_KEPT]))
    if outcome == CheckOutcome.UNKNOWN:
        return clause
    worst = max(measurements)
    return replace(clause, summary=_summarise(comparison, worst), share_used=_share_used(comparison, worst))


def _value_to_compare(comparison: Comparison, metric: Metric) -> Decimal | None:
    """Return the metric's value if it is usable. True and false can be equal to a limit, but not below it."""
    if comparison.operator in ("==", "!="):
        return parse_number_or_boolean(metric.value)
    return numbers.parse_finite(metric.value)


def _limit_in_unit_of(metric: Metric, value: Decimal, comparison: Comparison) -> Decimal | None:
    """Return the limit in the metric's unit, or None if that unit is in doubt.

    A metric is a ratio unless its key says otherwise.
    """
    limit = comparison.limit
    unit = comparison.unit
    has_percent_sign = metric.value.endswith("%")
    if unit and re.search(_UNIT_IN_KEY[unit], snake_case(metric.key)) and not has_percent_sign:
        return limit
    if unit == "pp":
        return None
    if unit == "%":
        is_doubtful = abs(value) > 1 and not has_percent_sign  # is 45 against 90% a ratio or a percentage?
        likely_limit = limit / 100
    else:
        is_doubtful = abs(limit) > 1 and has_percent_sign  # and which is a limit of 5 on "40%"?
        likely_limit = limit
    # The doubt matters only if the two answers disagree.
    if is_doubtful and comparison.holds(value, limit) != comparison.holds(value, limit / 100):
        return None
    return likely_limit


def _measure(comparison: Comparison, value: Decimal, limit: Decimal) -> _Measurement:
    if comparison.is_of_magnitude:
        value = abs(value)
    is_broken = not comparison.holds(value, limit)
    excess = value - limit if comparison.is_upper_limit else limit - value
    return _Measurement(is_broken, excess, value, limit)


def _summarise(comparison: Comparison, measurement: _Measurement) -> str:
    """Return a true statement about the value and its limit, such as "0.048 ≤ 0.05" or "6% > 5%"."""
    # A limit that was turned into a ratio is shown as the percentage that the rule wrote.
    as_percent = comparison.unit == "%" and measurement.limit != comparison.limit
    operator = numbers.NEGATED[comparison.operator] if measurement.is_broken else comparison.operator
    value = numbers.format_rounded(measurement.value, percent=as_percent, beside=measurement.limit)
    limit = numbers.format_exact(measurement.limit, percent=as_percent)
    return f"{value} {numbers.SYMBOLS[operator]} {limit}"


def _share_used(comparison: Comparison, measurement: _Measurement) -> float | None:
    """Return how much of an upper limit a passing value uses, from 0 to 1, where that has a meaning."""
    if not comparison.is_upper_limit or measurement.is_broken:
        return None
    if measurement.limit <= 0 or measurement.value < 0:
        return None
    return float(measurement.value / measurement.limit)

"""Comparisons that come out as they do by construction."""

import ast
from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.identities import comparisons_of_equal_fields, equal_fields, identities
from workspaces.checks.scripts.metric_names import is_metric
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.reporting import Sighting, quoted, report
from workspaces.checks.scripts.syntax import (
    MAX_NODES_SEARCHED,
    Function,
    in_words,
    inner_nodes,
    number_value,
    short_name,
    without_conversions,
    words_within,
)
from workspaces.checks.scripts.variables import MAX_STEPS
from workspaces.evidence.model import Finding
from workspaces.text.patterns import lazy_pattern

MAX_LINES_APART = 12
_MAX_PARTS_COMPARED = 10 * MAX_NODES_SEARCHED  # nodes, and their names, values and lists

_CAVEAT = "This does not show that the claim is false, or that no other test bears on it."
_COMPARERS = ("allclose", "isclose", "array_equal", "equal", "assert_allclose", "assert_close", "corrcoef")
_SCORERS = ("pearsonr", "spearmanr", "cosine_similarity", "mse_loss", "mean_squared_error", "accuracy_score")
# Words of a call that gives another value each time, or of a test that is meant to repeat itself.
_MAY_DIFFER = lazy_pattern(
    r"\b(rand\w*|rng|gen|sample\w*|draw\w*|normal|uniform|choice|noise|time\w*|clock|counter|now|monotonic|next"
    r"|pop|read\w*|memory|rss|determin\w*|repeat\w*|again|re(run|play)\w*|second|before|after|seed\w*|self"
    r"|zeros|ones|empty|full|copy|clone|simulat\w*|train\w*|run\w*)\b"
)
# A comment, or a line that sets one variable.
_HARMLESS_LINE = lazy_pattern(r"\s*(?:#|(?P<name>\w+) *= )")
_PASS_NAME = lazy_pattern(
    r"\b(pass(ed|es)?|ok|verified|holds|match(es|ed)?|supported|status|verdict|confirmed)\b"
)


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report values that are compared with themselves, and passes that only compare typed numbers."""
    rule = partial(_circular_comparisons, equal_fields(workspace.programs))
    return report(workspace, "self-comparison", rule, _CAVEAT)


def _circular_comparisons(fields: dict[frozenset[str], str], program: Program) -> Iterator[Sighting]:
    yield from _same_expressions(program)
    yield from comparisons_of_equal_fields(fields, program)
    for sighting in identities(program):
        if not _MAY_DIFFER.search(in_words(program.line_text(sighting.node))):
            yield sighting


def _same_expressions(program: Program) -> Iterator[Sighting]:
    for node, left, right in _compared_pairs(program):
        if shared := _shared_expression(program, node, left, right):
            yield Sighting(node, f"Both sides of {quoted(node)} are the same expression, {quoted(shared)}.")
    yield from _arms_from_one_call(program)
    for comparison in program.nodes(ast.Compare):
        if _decides_a_pass(program, comparison) and _compares_typed_numbers(program, comparison):
            yield Sighting(comparison, f"The test {quoted(comparison)} compares only typed numbers.")


def _compared_pairs(program: Program) -> Iterator[tuple[ast.expr, ast.expr, ast.expr]]:
    """Yield each comparison, difference and measure of agreement, with its two sides."""
    for comparison in program.nodes(ast.Compare):
        is_test_for_nan = isinstance(comparison.ops[0], ast.Eq | ast.NotEq) and _is_plain(comparison.left)
        is_same_name = is_test_for_nan and short_name(comparison.left) == short_name(
            comparison.comparators[0]
        )
        if not is_same_name:
            yield comparison, comparison.left, comparison.comparators[0]
    for operation in program.nodes(ast.BinOp):
        if isinstance(operation.op, ast.Sub):
            yield operation, operation.left, operation.right
    for call in program.calls(*_COMPARERS, *_SCORERS):
        if len(call.args) > 1:
            yield call, call.args[0], call.args[1]


def _is_plain(node: ast.expr) -> bool:
    return isinstance(node, ast.Name | ast.Attribute | ast.Subscript)


def _shared_expression(program: Program, pair: ast.expr, left: ast.expr, right: ast.expr) -> ast.expr | None:
    """Return the expression that both sides stand for, if nothing can make it give two values."""
    if isinstance(left, ast.Constant) or isinstance(right, ast.Constant):
        return None
    first, second = program.variables.resolve(left), program.variables.resolve(right)
    if isinstance(first, ast.Constant | ast.List | ast.Dict) or not _are_spelled_alike(first, second):
        return None
    scope = program.scope_of(pair)
    names = [program.name_given_to(pair), scope.name if isinstance(scope, Function) else ""]
    if _MAY_DIFFER.search(" ".join([words_within(pair), words_within(first), *map(in_words, names)])):
        return None
    if first is second or (first is left and second is right):
        return first
    return first if _nothing_changes_between(program, first, second) else None


def _are_spelled_alike(first: ast.expr, second: ast.expr) -> bool:
    """Return whether two expressions, of a size that is searched, differ at most in where they stand."""
    pairs: list[tuple[object, object]] = [(first, second)]
    for one, other in pairs:  # the list grows as it is walked
        if type(one) is not type(other) or len(pairs) > _MAX_PARTS_COMPARED:
            return False
        if isinstance(one, ast.AST):
            pairs += [(getattr(one, name), getattr(other, name)) for name in one._fields]
        elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
            pairs += zip(one, other, strict=True)
        elif one != other:
            return False
    return len(inner_nodes(first)) < MAX_NODES_SEARCHED


def _nothing_changes_between(program: Program, first: ast.expr, second: ast.expr) -> bool:
    """Return whether two like expressions are close together, with only other variables set between them."""
    top, bottom = sorted((first, second), key=lambda node: node.lineno)
    statements = [
        next(s for s in program.ancestors(node) if isinstance(s, ast.stmt)) for node in (top, bottom)
    ]
    is_one_block = program.parent(statements[0]) is program.parent(statements[1])
    if bottom.lineno - top.lineno > MAX_LINES_APART or not is_one_block:
        return False
    lines = program.lines[top.lineno - 1 : bottom.lineno]
    if isinstance(statements[1], ast.While) or any(";" in line for line in lines):
        return False
    inputs = {node.id for node in inner_nodes(first) if isinstance(node, ast.Name)}
    between = [line for line in program.lines[top.end_lineno : bottom.lineno - 1] if line.strip()]
    matches = [_HARMLESS_LINE.match(line) for line in between]
    return bool(inputs) and all(match and match["name"] not in inputs for match in matches)


def _arms_from_one_call(program: Program) -> Iterator[Sighting]:
    """Yield the results that are named as two things, such as `acc_base` and `acc_ours`, and are one call."""
    calls = [node.value for node in program.nodes(ast.Assign) if isinstance(node.value, ast.Call)]
    for first, second in pairwise(call for call in calls if call.args):
        if not _are_spelled_alike(first, second) or _MAY_DIFFER.search(words_within(first)):
            continue
        names = [program.name_given_to(call) for call in (first, second)]
        are_results = names[0] != names[1] and all(is_metric(name, loosely=True) for name in names)
        if are_results and _nothing_changes_between(program, first, second):
            both = " and ".join(map(quoted, names))
            yield Sighting(second, f"{both} are the same call, {quoted(second)}.")


def _compares_typed_numbers(program: Program, comparison: ast.Compare) -> bool:
    """Return whether every side is worked out from typed numbers alone, and one of them is a decimal."""
    numbers: list[float] = []
    pending = [comparison.left, *comparison.comparators]
    for _ in range(MAX_NODES_SEARCHED):
        if not pending:
            return any(isinstance(number, float) for number in numbers)
        node = _looked_up(program, without_conversions(pending.pop()))
        number = number_value(node)
        if number is not None:
            numbers.append(number)
        elif isinstance(node, ast.BinOp):
            pending += [node.left, node.right]
        elif isinstance(node, ast.Call) and short_name(node.func) in ("abs", "round", "float"):
            pending += node.args
        else:
            return False
    return False


def _looked_up(program: Program, node: ast.expr, steps_left: int = MAX_STEPS) -> ast.expr:
    """Return what a variable stands for, or what `TABLE["ours"]["acc"]` finds in a typed dictionary."""
    node = program.variables.resolve(node)
    if not (steps_left and isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant)):
        return node
    table = _looked_up(program, node.value, steps_left - 1)
    if isinstance(table, ast.Dict):
        for key, value in islice(zip(table.keys, table.values, strict=True), MAX_NODES_SEARCHED):
            if isinstance(key, ast.Constant) and key.value == node.slice.value:
                return _looked_up(program, value, steps_left - 1)
    return node


def _decides_a_pass(program: Program, comparison: ast.Compare) -> bool:
    """Return whether a comparison goes into a value named as a pass, or picks the branch that sets one."""
    for holder in (comparison, *program.ancestors(comparison)):
        if name := program.name_given_to(holder):
            return bool(_PASS_NAME.search(in_words(name)))
        if isinstance(holder, ast.stmt):
            first = holder.body[0] if isinstance(holder, ast.If) else None
            return isinstance(first, ast.Assign) and bool(_PASS_NAME.search(words_within(first.targets[0])))
    return False

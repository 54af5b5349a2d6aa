"""Tests of agreement whose two sides are equal by the way in which the code defines them."""

import ast
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations

from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.reporting import Sighting, quoted
from workspaces.checks.scripts.syntax import short_name, without_conversions

MAX_STEPS = 80  # in working out two sides
MAX_FIELDS = 30

_AGREEMENTS = ("allclose", "isclose", "array_equal", "assert_allclose", "assert_close")
_MAGNITUDES = ("abs", "fabs", "norm")

Terms = Counter[Hashable]
"""A sum, as the number of times that each term is added."""


class _TooLongError(Exception):
    """An expression takes too many steps to work out."""


class _Expansion:
    """Writes expressions as sums, in which variables and one-line functions give way to their definitions.

    A call, or a variable that changes, equals only itself at that one place in the code.
    """

    def __init__(self, program: Program, formulas: dict[str, ast.FunctionDef]) -> None:
        self._program = program
        self._formulas = formulas
        self._steps_left = MAX_STEPS

    def terms(self, node: ast.expr, arguments: dict[str, Terms]) -> Terms:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise _TooLongError
        match node:
            case ast.BinOp(left=left, op=operator, right=right):
                return _combined(self.terms(left, arguments), operator, self.terms(right, arguments))
            case ast.Constant(value=value):
                return Counter([repr(value)])
            case ast.Name():
                return arguments.get(node.id) or self._terms_of_variable(node)
            case (
                ast.Call(func=ast.Name(id="float"), args=[inner])
                | ast.Call(func=ast.Attribute(value=inner, attr="item"), args=[])
            ):
                return self.terms(inner, arguments)
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in self._formulas:
                return self._terms_of_call(node, self._formulas[name], arguments)
        return Counter([object() if arguments else node])

    def _terms_of_variable(self, name: ast.Name) -> Terms:
        variable = self._program.variables.of(name)
        if len(variable.stores) + variable.is_parameter > 1 or variable.is_changed_in_place:
            return Counter([name])
        value = self._program.variables.only_value(name)
        if value is None or isinstance(value, ast.Constant) or not self._is_always_set(name):
            return Counter([id(variable)])
        return self.terms(value, {}) if value.lineno < name.lineno else Counter([name])

    def _is_always_set(self, name: ast.Name) -> bool:
        """Return whether a variable is set in a block that also holds this use of it."""
        [store] = self._program.variables.of(name).stores
        _statement, block, *_ = self._program.ancestors(store)
        return block in self._program.ancestors(name)

    def _terms_of_call(self, call: ast.Call, formula: ast.FunctionDef, arguments: dict[str, Terms]) -> Terms:
        parameters = [parameter.arg for parameter in formula.args.args]
        result = _returned_by(formula)
        if result is None or not parameters or len(parameters) != len(call.args):
            return Counter([object()])
        values = [self.terms(argument, arguments) for argument in call.args]
        return self.terms(result, dict(zip(parameters, values, strict=True)))


def _combined(left: Terms, operator: ast.operator, right: Terms) -> Terms:
    if isinstance(operator, ast.Add | ast.Sub):
        sign = 1 if isinstance(operator, ast.Add) else -1
        return Counter(
            {term: count for term in (*left, *right) if (count := left[term] + sign * right[term])}
        )
    product: Hashable = (type(operator).__name__, frozenset(left.items()), frozenset(right.items()))
    return Counter([product])


def _returned_by(function: ast.FunctionDef) -> ast.expr | None:
    """Return the expression of a function that has no other statement but a docstring."""
    match function.body:
        case [ast.Return(value=result)] | [ast.Expr(value=ast.Constant()), ast.Return(value=result)]:
            return result
    return None


def _are_equal(
    program: Program, formulas: dict[str, ast.FunctionDef], left: ast.expr, right: ast.expr
) -> bool:
    expansion = _Expansion(program, formulas)
    try:
        return expansion.terms(left, {}) == expansion.terms(right, {})
    except _TooLongError:
        return False


def _agreements(program: Program) -> Iterator[tuple[ast.Call, ast.expr, ast.expr]]:
    """Yield each call such as `isclose(a, b)` or `abs(a - b)`, with its two sides."""
    for call in program.calls(*_AGREEMENTS):
        if len(call.args) > 1:
            yield call, call.args[0], call.args[1]
    for call in program.calls(*_MAGNITUDES):
        match call.args[0] if call.args else getattr(call.func, "value", None):
            case ast.BinOp(left=left, op=ast.Sub(), right=right):
                yield call, left, right


def identities(program: Program) -> Iterator[Sighting]:
    """Yield the tests of agreement whose sides cancel, such as `abs(total - a - b)` after `total = a + b`."""
    functions = program.nodes(ast.FunctionDef)
    definitions = Counter(function.name for function in functions)
    formulas = {each.name: each for each in functions if definitions[each.name] == 1 and _returned_by(each)}
    for call, left, right in _agreements(program):
        if _are_equal(program, formulas, left, right):
            yield Sighting(call, f"The two sides of {quoted(call)} are equal by their definitions.")


def equal_fields(programs: Iterable[Program]) -> dict[frozenset[str], str]:
    """Return where a dictionary gives one value to two keys that the code compares."""
    programs = [program for program in programs if not program.is_unit_test]
    compared = {_keys_of(left, right) for program in programs for _, left, right in _agreements(program)}
    keys = {key for pair in compared if len(pair) > 1 for key in pair}
    places = {}
    for program in programs if keys else ():
        for record in program.nodes(ast.Dict):
            entries = zip(map(short_name, record.keys), record.values, strict=True)
            fields = [(key, value) for key, value in entries if key in keys][:MAX_FIELDS]
            for (first_key, first), (second_key, second) in combinations(fields, 2):
                pair = frozenset((first_key, second_key))
                is_typed = isinstance(first, ast.Constant)
                if pair in compared and not is_typed and _are_equal(program, {}, first, second):
                    places[pair] = program.at(second)
    return places


def comparisons_of_equal_fields(places: dict[frozenset[str], str], program: Program) -> Iterator[Sighting]:
    for call, left, right in _agreements(program) if places else ():
        if place := places.get(_keys_of(left, right)):
            yield Sighting(call, f"{quoted(call)} compares two fields that are given one value at {place}.")


def _keys_of(left: ast.expr, right: ast.expr) -> frozenset[str]:
    """Return the keys in such as `result["a"]` and `result["b"]`, if they are of one variable."""
    match without_conversions(left), without_conversions(right):
        case (
            ast.Subscript(value=ast.Name(id=one)) as first,
            ast.Subscript(value=ast.Name(id=other)) as second,
        ):
            keys = frozenset((short_name(first), short_name(second))) - {""}
            return keys if one == other else frozenset()
    return frozenset()

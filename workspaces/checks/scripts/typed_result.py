"""Results that the author's code holds as typed numbers, or draws around a typed number."""

import ast
from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.metric_names import is_labelled_as_given, is_metric, is_setting, is_the_papers
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.reporting import Sighting, quoted, report
from workspaces.checks.scripts.syntax import (
    Listing,
    inner_nodes,
    keyword_value,
    number_value,
    short_name,
    without_conversions,
)
from workspaces.checks.scripts.typed_values import MIN_VALUES, look_measured, looks_measured, typed_numbers
from workspaces.evidence.model import Finding

_CAVEAT = "This does not show that the values are wrong: they may have been copied from a run."
_PLOTS = ("plot", "bar", "barh", "scatter", "errorbar", "semilogx", "semilogy", "loglog", "pie", "heatmap")
_OTHER_PLOTS = ("imshow", "barplot", "lineplot", "boxplot", "Bar", "Scatter")
_BAR_CHARTS = ("bar", "barh", "pie")  # whose heights are never a setting
_DRAWS = ("uniform", "normal", "gauss", "random", "rand", "randn", "standard_normal")
_SERIES_KEYWORDS = ("y", "height", "data")


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report figures, tables and metrics whose values no run supplies. The paper's own values are exempt."""
    return report(workspace, "typed-result", _typed_results, _CAVEAT)


def _typed_results(program: Program) -> list[Sighting]:
    rules = (_plotted, _tabulated, _typed_rows, _typed_metrics, _drawn_metrics)
    sightings = (sighting for rule in rules for sighting in rule(program))
    return [sighting for sighting in sightings if not is_labelled_as_given(program, sighting.node)]


def _plotted(program: Program) -> Iterator[Sighting]:
    """Yield the typed lists that a figure draws."""
    seen = set()
    for call in program.calls(*_PLOTS, *_OTHER_PLOTS):
        if is_the_papers(short_name(keyword_value(call, "label"))):
            continue
        for argument in _measured_axes(call):
            series = _series_behind(program, argument)
            if series in seen:
                continue
            seen.add(series)
            numbers = typed_numbers(series)
            is_result = short_name(call.func) in _BAR_CHARTS or is_metric(short_name(argument), loosely=True)
            is_enough = len(numbers) >= MIN_VALUES or (len(numbers) > 1 and isinstance(argument, ast.Name))
            if is_enough and ((is_result and len(set(numbers)) > 1) or look_measured(numbers)):
                yield Sighting(series, f"A figure is drawn from the typed values {quoted(series)}.")


def _series_behind(program: Program, argument: ast.expr) -> ast.expr:
    """Return what a plot's argument stands for. For `scores.values()` that is the dictionary."""
    series = without_conversions(program.variables.resolve(without_conversions(argument)))
    match series:
        case ast.Call(func=ast.Attribute(value=table, attr="values")):
            return program.variables.resolve(table)
    return series


def _measured_axes(call: ast.Call) -> list[ast.expr]:
    """Return the arguments of a plot that hold what was measured. The first of two is usually a setting."""
    by_keyword = [keyword.value for keyword in call.keywords if keyword.arg in _SERIES_KEYWORDS]
    return [*call.args[:2][-1:], *by_keyword]


def _tabulated(program: Program) -> Iterator[Sighting]:
    """Yield the dictionaries of typed series that name a metric, or that go into tables or plots."""
    makes_tables = bool(program.calls("DataFrame", "from_dict", "tabulate", *_PLOTS))
    for table in program.nodes(ast.Dict):
        columns = [(key, typed_numbers(value)) for key, value in zip(table.keys, table.values, strict=True)]
        measured = [key for key, numbers in columns if len(numbers) >= MIN_VALUES and look_measured(numbers)]
        names = [short_name(key) for key in measured if not is_the_papers(short_name(key))]
        is_of_metric = any(map(is_metric, (*names, program.name_given_to(table))))
        if names and (is_of_metric or (makes_tables and len(names) > 1)):
            yield Sighting(table, f"A table is made of typed values, as under {quoted(names[0])}.")


def _typed_rows(program: Program) -> Iterator[Sighting]:
    """Yield the lists of rows such as `("ours", 0.91, 0.02)` that are named as results."""
    for table in program.nodes(ast.List):
        rows = [row.elts for row in table.elts if isinstance(row, Listing) and row.elts]
        labelled = [row for row in rows if isinstance(row[0], ast.Constant) and short_name(row[0])]
        numbers = [number_value(cell) or 0 for row in labelled for cell in row[1:]]
        if len(labelled) >= MIN_VALUES and numbers and look_measured(numbers):
            name = program.name_given_to(table)
            if is_metric(name, loosely=True) or name.lower() in ("rows", "data", "table"):
                yield Sighting(table, f"A table is made of typed values: {quoted(table)}.")


def _typed_metrics(program: Program) -> Iterator[Sighting]:
    """Yield the first metric that is given a typed value in each function. Several make it a warning."""
    metrics_by_scope: dict[ast.AST, list[tuple[ast.Constant, str]]] = {}
    for constant in program.nodes(ast.Constant):
        if type(constant.value) is not float or constant.value.is_integer():
            continue
        name = _name_of_result(program, constant)
        if name and looks_measured(constant.value) and not is_labelled_as_given(program, constant):
            metrics_by_scope.setdefault(program.scope_of(constant), []).append((constant, name))
    for metrics in metrics_by_scope.values():
        constant, name = metrics[0]
        fact = f"{quoted(name)} is typed as {constant.value!r}"
        if len(metrics) >= MIN_VALUES:
            yield Sighting(constant, f"{fact}, one of {len(metrics):,} typed results here.")
        elif is_metric(name) and "latency" not in name:  # which a simulation takes as a setting
            yield Sighting(constant, f"{fact}.", "info")


def _name_of_result(program: Program, constant: ast.Constant) -> str:
    """Return the name of a number, or of the list or dictionary that holds it, if that is a result's."""
    name = program.name_given_to(constant)
    if name and is_metric(name, loosely=True):
        return name
    holder = program.parent(constant)
    if not isinstance(holder, ast.List | ast.Dict) or is_setting(name):
        return ""
    wrapper = program.parent(holder)
    is_wrapped = isinstance(wrapper, ast.Call) and without_conversions(wrapper) is holder
    name = program.name_given_to(wrapper if wrapper and is_wrapped else holder)
    return name if name and is_metric(name, loosely=not is_wrapped) else ""


def _drawn_metrics(program: Program) -> Iterator[Sighting]:
    """Yield the metrics that are set to a typed number plus noise."""
    for draw in program.calls(*_DRAWS):
        holders = (node for node in (draw, *program.ancestors(draw)) if isinstance(node, ast.expr))
        value = next((node for node in holders if program.name_given_to(node)), None)
        name = program.name_given_to(value) if value else ""
        if value and is_metric(name, loosely=True) and _is_noise_around_number(value, draw, name):
            yield Sighting(
                value, f"{quoted(name)} is drawn at random around a typed number: {quoted(value)}."
            )


def _is_noise_around_number(value: ast.expr, draw: ast.Call, name: str) -> bool:
    """Return whether a value is a draw joined to a typed decimal.

    Simulations draw losses and scores as inputs, so under such a name nothing else may enter it.
    """
    nodes = inner_nodes(value)
    in_draw = set(inner_nodes(draw))
    terms = [side for node in nodes if isinstance(node, ast.BinOp) for side in (node.left, node.right)]
    if is_metric(name):
        has_level = any(number_value(term) for term in (*terms, *draw.args[:1]))
        return has_level and not any(isinstance(node, ast.Compare) for node in nodes)
    called = {inner for node in nodes if isinstance(node, ast.Call) for inner in inner_nodes(node.func)}
    has_input = any(isinstance(node, ast.Name) and node not in called for node in nodes)
    is_single = not draw.keywords and len(draw.args) in (0, 2)
    return (
        is_single
        and not has_input
        and any(looks_measured(number_value(term) or 0) for term in terms if term not in in_draw)
    )

"""The numbers of samples, seeds and steps that a script sets."""

import ast
import re
from collections.abc import Iterator

from workspaces.checks.paper.scale import DIMENSIONS, Size
from workspaces.checks.scripts.program import Program
from workspaces.evidence.model import Remark

# "N_SEEDS", "num_train_epochs", "seeds" or "sample_size", but neither "seed" nor "warmup_steps".
_NAMES = {
    dimension: re.compile(
        rf"(?:(?:n|num|max|total)_?)?(?:(?:train|training|test|eval)_)?(?=\w+s$)(?:{nouns})"
    )
    for dimension, nouns in DIMENSIONS.items()
}
_OTHER_NAMES_OF_N = ("sample_size", "n_train", "n_test", "train_size")


def sizes_set_in(program: Program) -> tuple[Size, ...]:
    """Return the first constant, or option's default, that a program has for each dimension."""
    sizes: dict[str, Size] = {}
    for name, value, form in _named_values(program):
        dimension = _dimension_named(name)
        count = _count_in(value) if dimension else None
        is_a_list = isinstance(value, ast.List | ast.Tuple)
        if count and (dimension == "Seeds" or not is_a_list):
            shown = f"a list of {count:,}" if is_a_list else f"{count:,}"
            words = Remark(form.format(name=name, value=shown), program.at(value))
            sizes.setdefault(dimension, Size(dimension, count, words))
    return tuple(sizes.values())


def _named_values(program: Program) -> Iterator[tuple[str, ast.expr, str]]:
    """Yield each name that is given a value, with the value and the form in which to quote the two."""
    for assignment in program.nodes(ast.Assign):
        if isinstance(assignment.targets[0], ast.Name):
            yield assignment.targets[0].id, assignment.value, "{name} = {value}"
    for keyword in program.nodes(ast.keyword):
        call = program.parent(keyword) if keyword.arg == "default" else None
        option = call.args[-1] if isinstance(call, ast.Call) and call.args else None
        if isinstance(option, ast.Constant) and isinstance(option.value, str):
            yield option.value, keyword.value, "{name} is {value} by default"


def _dimension_named(name: str) -> str:
    name = name.lstrip("-").replace("-", "_").lower()
    if name in _OTHER_NAMES_OF_N:
        return "n"
    return next((dimension for dimension, pattern in _NAMES.items() if pattern.fullmatch(name)), "")


def _count_in(value: ast.expr) -> int | None:
    """Return a whole number, or the length of a list of them."""
    if isinstance(value, ast.List | ast.Tuple):
        are_seeds = all(isinstance(item, ast.Constant) and type(item.value) is int for item in value.elts)
        return len(value.elts) if are_seeds else None
    if isinstance(value, ast.Constant) and type(value.value) is int and value.value.bit_length() < 64:
        return value.value
    return None

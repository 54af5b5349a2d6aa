"""Finding the literals that a script puts under a name, and that no branch of it chooses among."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from .rewriting import last_name

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_BRANCHES = ("If", "ExceptHandler", "match_case", "While")
_ROW_WRITERS = ("append", "writerow")


class Binding(NamedTuple):
    """A value and the name that it goes under."""

    name: str  # "" for a cell of a row, or a key that is computed
    value: ast.expr
    kind: str  # an "entry" of a new record, an "update" of an old one, a "variable", or a function's "result"
    siblings: tuple[str, ...] = ()  # the other keys of its record


class _Found(NamedTuple):
    binding: Binding
    is_conditional: bool


def bindings_in(module: ast.Module) -> Iterator[tuple[Binding, bool]]:
    """Yield each binding, and whether its value stands whatever the script computes."""
    nodes = list(ast.walk(module))
    scopes = [node for node in nodes if isinstance(node, _SCOPES)]
    parameters = {scope.name: _parameters_of(scope) for scope in scopes}
    shared = {name for node in nodes if isinstance(node, (ast.Global, ast.Nonlocal)) for name in node.names}
    found_by_scope = [
        list(_search(scope, getattr(scope, "name", ""), parameters)) for scope in (module, *scopes)
    ]
    # An update may be anywhere, as when a helper marks a shared record as failed.
    updates: dict[str, list[_Found]] = defaultdict(list)
    for one in chain.from_iterable(found_by_scope):
        if one.binding.kind == "update" and one.binding.name:
            updates[one.binding.name].append(one)
    for found in found_by_scope:
        yield from _judged(found, updates, shared)


def _judged(
    found: list[_Found], updates: dict[str, list[_Found]], shared: set[str]
) -> Iterator[tuple[Binding, bool]]:
    """Yield one scope's bindings, and whether nothing can take the place of each."""
    by_name: dict[tuple[str, bool], list[_Found]] = defaultdict(list)
    for one in found:
        by_name[one.binding.name, one.binding.kind == "variable"].append(one)
    for one in found:
        name, is_variable = one.binding.name, one.binding.kind == "variable"
        others = chain(by_name[name, is_variable], () if is_variable else updates[name])
        is_chosen = _is_literal(one.binding.value) and any(_is_rival(one, other) for other in others)
        yield one.binding, not is_chosen and not (is_variable and name in shared)


def _is_literal(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), (bool, str))


def _is_rival(one: _Found, other: _Found) -> bool:
    """Return whether `other` may take the place of the literal `one`, depending on what is computed."""
    ours, theirs = one.binding.value, other.binding.value
    if ours is theirs or (isinstance(theirs, ast.Constant) and theirs.value == getattr(ours, "value", ours)):
        return False
    if one.binding.kind in ("variable", "result"):
        return other.binding.kind == one.binding.kind
    if one.binding.kind == "entry" and other.binding.kind == "update" and one.binding.name:
        return other.is_conditional or isinstance(theirs, (ast.BinOp, ast.BoolOp))
    return _is_literal(theirs) and (one.is_conditional or other.is_conditional)


def _parameters_of(scope: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> list[str]:
    """Return the names that the positional arguments of a function, or of a dataclass, go under."""
    if isinstance(scope, ast.ClassDef):
        return [last_name(node.target) for node in scope.body if isinstance(node, ast.AnnAssign)]
    return [one.arg for one in (*scope.args.posonlyargs, *scope.args.args) if one.arg not in ("self", "cls")]


def _search(scope: ast.AST, function: str, parameters: dict[str, list[str]]) -> Iterator[_Found]:
    """Yield the bindings of one scope, without those of the scopes within it."""
    waiting = [(node, False) for node in ast.iter_child_nodes(scope)]
    while waiting:
        node, is_conditional = waiting.pop()
        if isinstance(node, _SCOPES):
            continue
        if isinstance(node, ast.Return) and node.value:
            yield _Found(Binding(function, node.value, "result"), is_conditional)
        bindings = _passed_in(node, parameters) if isinstance(node, ast.Call) else _assigned_in(node)
        yield from (_Found(binding, is_conditional) for binding in bindings)
        is_main = isinstance(node, ast.If) and last_name(getattr(node.test, "left", None)) == "__name__"
        branches = isinstance(node, ast.IfExp) or (type(node).__name__ in _BRANCHES and not is_main)
        waiting += [(child, is_conditional or branches) for child in ast.iter_child_nodes(node)]


def _passed_in(call: ast.Call, parameters: dict[str, list[str]]) -> Iterator[Binding]:
    keywords = tuple(keyword.arg for keyword in call.keywords if keyword.arg)
    for keyword in call.keywords:
        if keyword.arg:
            siblings = tuple(name for name in keywords if name != keyword.arg and last_name(call) == "dict")
            yield Binding(keyword.arg, keyword.value, "entry", siblings)
    for position, name in enumerate(parameters.get(last_name(call), [])[: len(call.args)]):
        yield Binding(name, call.args[position], "entry")
    rows = call.args if last_name(call) in _ROW_WRITERS else []
    if last_name(call) == "writerows" and call.args:
        rows = getattr(call.args[0], "elts", [])
    for row in rows:
        yield from (Binding("", cell, "entry") for cell in getattr(row, "elts", []))


def _assigned_in(node: ast.AST) -> Iterator[Binding]:
    if isinstance(node, ast.Dict):
        keys = [_text_of(key) for key in node.keys]
        for position, key in enumerate(keys):
            siblings = tuple(other for other in keys[:20] if other and other != key)
            yield Binding(key, node.values[position], "entry", siblings)
    elif isinstance(node, ast.DictComp):
        yield Binding("", node.value, "entry")
    elif isinstance(node, ast.AugAssign):
        yield from _assigned_to(node.target, ast.BinOp(node.target, node.op, node.value))
    elif isinstance(node, (ast.Assign, ast.AnnAssign, ast.NamedExpr)) and node.value:
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            yield from _assigned_to(target, node.value)


def _assigned_to(target: ast.expr, value: ast.expr) -> Iterator[Binding]:
    if isinstance(target, ast.Name):
        yield Binding(target.id, value, "variable")
    elif isinstance(target, ast.Attribute):
        yield Binding(target.attr, value, "update")
    elif isinstance(target, ast.Subscript):
        yield Binding(key_of(target), value, "update")
    elif isinstance(target, (ast.Tuple, ast.List)):
        values = getattr(value, "elts", [])
        for position, part in enumerate(target.elts):
            yield from _assigned_to(part, values[position] if len(values) == len(target.elts) else target)


def key_of(node: ast.Subscript) -> str:
    """Return the key in `record["key"]`, or "" if it is computed."""
    is_wrapped = type(node.slice).__name__ == "Index"  # as under Python 3.8
    return _text_of(vars(node.slice)["value"] if is_wrapped else node.slice)


def _text_of(node: ast.AST | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""

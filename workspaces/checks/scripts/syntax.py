"""Simple questions about the nodes of a Python syntax tree."""

import ast
from functools import lru_cache
from itertools import islice

from workspaces.text.patterns import lazy_pattern

MAX_NAME_LENGTH = 200
MAX_NODES_SEARCHED = 200  # of one expression, so that nested ones cost no more than flat ones

Function = ast.FunctionDef | ast.AsyncFunctionDef
Listing = ast.List | ast.Tuple

_WORD = lazy_pattern(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
# Calls that only change the form of their first argument.
_CONVERSIONS = frozenset(("array", "asarray", "tensor", "Series", "list", "float", "bool", "int", "round"))


def short_name(node: ast.AST | None) -> str:
    """Return `ok` for each of `ok`, `run.ok`, `"ok"` and `run["ok"]`, and nothing for any other node."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Constant(value=str(name)):
            return name[:MAX_NAME_LENGTH]
        case ast.Subscript(slice=ast.Constant() as key):
            return short_name(key)
    return ""


def dotted_name(node: ast.AST) -> str:
    """Return such as `np.random.seed`. What is not a name, as in `fit().score`, is left empty."""
    if isinstance(node, ast.Attribute):
        return f"{dotted_name(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


@lru_cache(maxsize=4096)
def in_words(name: str) -> str:
    """Turn `bestTestAcc`, `best_test_acc` or "Best test-acc" into "best test acc"."""
    return " ".join(_WORD.findall(name[:MAX_NAME_LENGTH])).lower()


def inner_nodes(node: ast.AST) -> list[ast.AST]:
    """Return a node and those inside it, outermost first, up to a limit."""
    found = [node]
    for inner in found:
        found += islice(ast.iter_child_nodes(inner), MAX_NODES_SEARCHED - len(found))
    return found


def words_within(node: ast.AST) -> str:
    """Return the words of the names, attributes and short strings in an expression."""
    names = (short_name(inner) for inner in inner_nodes(node) if not isinstance(inner, ast.Subscript))
    return " ; ".join(in_words(name) for name in names if name and " " not in name)


def keyword_value(call: ast.Call, name: str) -> ast.expr | None:
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def number_value(node: ast.AST | None) -> int | float | None:
    """Return the value of a literal number, with its sign. Anything else gives None."""
    match node:
        case ast.Constant(value=int(number) | float(number)) if not isinstance(number, bool):
            return number if abs(number) < 1e100 else None
        case ast.UnaryOp(op=ast.USub(), operand=operand) if magnitude := number_value(operand):
            return -magnitude
    return None


def without_conversions(node: ast.expr) -> ast.expr:
    """Return `x` for such as `np.array(x)` or `float(round(x, 2))`."""
    while isinstance(node, ast.Call) and node.args and short_name(node.func) in _CONVERSIONS:
        node = node.args[0]
    return node

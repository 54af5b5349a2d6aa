"""Identical sides: subtractions and comparisons within a tolerance whose operands never differ by a bit."""

from __future__ import annotations

import ast
import sys
from typing import Any

from .journal import Journal, Tally
from .places import Places
from .rewriting import Probe, Rewriter, last_name, probe_call, source_of
from .values import is_floating, is_instance

_COMPARISONS = ("allclose", "isclose", "assert_allclose")
_MAX_VALUES_KEPT = 8
_MAX_VALUES_SEARCHED = 50
_ROUND_DIGITS = 6


class _SidesRewriter(Rewriter):
    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if not isinstance(node.op, ast.Sub) or _has_constant(node.left, node.right):
            return self.generic_visit(node)
        key = (self.at(node), source_of(node))
        self.generic_visit(node)
        return probe_call("subtract", node, key, node.left, node.right)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if last_name(node) not in _COMPARISONS or len(node.args) < 2 or _has_constant(*node.args[:2]):
            return self.generic_visit(node)
        key = (self.at(node), source_of(node))
        self.generic_visit(node)
        if not any(isinstance(side, ast.Starred) for side in node.args[:2]):
            node.args[:2] = [ast.Starred(probe_call("compare", node, key, *node.args[:2]), ast.Load())]
        return node


def _has_constant(*sides: ast.expr) -> bool:
    return any(isinstance(side, ast.Constant) for side in sides)


class _Sides(Tally):
    def __init__(self, at: str, text: str) -> None:
        super().__init__("sides", at, text)
        self.differed = False
        self.values: set[float] = set()  # a few that are not round

    def details(self) -> dict[str, Any]:
        return {"differed": self.differed, "values": list(self.values)}


class IdenticalSides(Probe):
    """Watches each pair of operands until they first differ."""

    def __init__(self, instructions: dict[str, Any], journal: Journal, places: Places) -> None:
        super().__init__(instructions, journal, places)
        self._sides: dict[tuple[str, str], _Sides] = {}

    def change(self, module: ast.Module, place: str) -> None:
        _SidesRewriter(module, place).visit(module)

    def subtract(self, key: tuple[str, str], left: Any, right: Any) -> Any:
        """Note two operands, and return their difference."""
        sides = self._sides.get(key)
        if sides is None or not sides.differed:
            self.compare(key, left, right)
        return left - right

    def compare(self, key: tuple[str, str], left: Any, right: Any) -> tuple[Any, Any]:
        """Note two operands, and pass them on."""
        sides = self._sides.get(key) or self._sides.setdefault(key, _Sides(*key))
        if not sides.differed:
            values = _shared_values(left, right)
            sides.differed = values is None
            if values and len(sides.values) < _MAX_VALUES_KEPT:
                unround = [value for value in values if round(value, _ROUND_DIGITS) != value]
                sides.values.update(unround[:_MAX_VALUES_KEPT])
            self.journal.count(sides)
            if sides.differed:
                self.journal.keep(sides)
        return left, right


def _shared_values(left: Any, right: Any) -> list[float] | None:
    """Return the first values of two floats or arrays that are exactly equal, or None for any others."""
    if isinstance(left, float) and isinstance(right, float):
        return [float(left)] if left == right else None
    if not (is_floating(left) and is_floating(right) and type(left) is type(right)):
        return None
    if is_instance(left, "torch", "Tensor"):
        are_equal = left.dtype == right.dtype and not left.is_complex() and left.equal(right)
    else:
        is_real_array = is_instance(left, "numpy", "ndarray", "floating") and left.dtype.kind == "f"
        are_equal = is_real_array and sys.modules["numpy"].array_equal(left, right)
    if not are_equal:
        return None
    return [value for value in left.reshape(-1)[:_MAX_VALUES_SEARCHED].tolist() if isinstance(value, float)]

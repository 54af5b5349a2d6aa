"""Typed verdicts: literal booleans are negated and literal verdicts are tagged, to see where they go."""

from __future__ import annotations

import ast
import re
import zlib
from collections import defaultdict
from typing import Any

from .bindings import Binding, bindings_in, key_of
from .journal import Journal
from .places import Places
from .rewriting import Probe, Rewriter, last_name, probe_call

TAG = re.compile(r"~~(\d{1,10})~~")

_MAX_KEYS = 20


class _Tagged(str):
    """A verdict that is written with its tag, and otherwise still equals the plain one."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and TAG.sub("", self) == TAG.sub("", other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(TAG.sub("", self))


class _LiteralRewriter(Rewriter):
    def __init__(self, module: ast.Module, place: str, chosen: dict[ast.expr, tuple[Any, ...]]) -> None:
        super().__init__(module, place)
        self._chosen = chosen

    def visit_Constant(self, node: ast.Constant | ast.JoinedStr) -> ast.AST:
        if node not in self._chosen:
            return node
        number = zlib.crc32(ascii((self.at(node), node.lineno, node.col_offset)).encode())
        return probe_call("typed", node, number, self.at(node), *self._chosen[node], node)

    visit_JoinedStr = visit_Constant


class TypedVerdicts(Probe):
    """Alters the literals that may end up as one of the outputs' flags, and no others."""

    def __init__(self, instructions: dict[str, Any], journal: Journal, places: Places) -> None:
        super().__init__(instructions, journal, places)
        self._keys = frozenset(instructions["keys"])
        self._verdict = re.compile(instructions["verdict_pattern"])
        self._only = frozenset(instructions["only_literals"])
        self._reached: set[int] = set()

    def change(self, module: ast.Module, place: str) -> None:
        bindings = list(bindings_in(module))
        # The keys that each name feeds, as `ok` feeds "passed" in `{"passed": bool(ok)}`.
        fed: dict[str, set[str]] = defaultdict(set)
        for binding, _ in bindings:
            if binding.name in self._keys:
                fed[binding.name].add(binding.name)
                fed[_source_name(binding.value)].add(binding.name)
        fed[""] = set()
        chosen = {}
        for binding, is_fixed in bindings:
            if is_fixed and self._may_be_flag(binding, is_named=bool(fed[binding.name])):
                chosen[binding.value] = (tuple(sorted(fed[binding.name]))[:_MAX_KEYS], binding.siblings)
        _LiteralRewriter(module, place, chosen).visit(module)

    def typed(
        self, number: int, at: str, keys: tuple[str, ...], siblings: tuple[str, ...], value: Any
    ) -> Any:
        """Return what stands in for a literal."""
        if number not in self._reached:
            self._reached.add(number)
            spelled = str(value).lower() if isinstance(value, bool) else ""
            self.journal.write("literal", at, spelled, number=number, keys=keys, siblings=siblings)
        if self._only and number not in self._only:
            return value
        return not value if isinstance(value, bool) else _Tagged(f"{value}~~{number}~~")

    def _may_be_flag(self, binding: Binding, *, is_named: bool) -> bool:
        node = binding.value
        opening = node.values[0] if isinstance(node, ast.JoinedStr) and node.values else node
        if not isinstance(opening, ast.Constant):
            return False
        if isinstance(opening.value, str):
            if not binding.name and opening.value in self._keys:  # a heading, such as "passed"
                return False
            return bool(self._verdict.match(opening.value)) or (
                binding.name in self._keys and opening is node
            )
        # `seen[node] = True` is a step of an algorithm far more often than a verdict.
        return isinstance(opening.value, bool) and (
            is_named or (not binding.name and binding.kind == "entry")
        )


def _source_name(node: ast.expr) -> str:
    """Return the variable, key or function that a value is taken from unchanged, or ""."""
    if isinstance(node, ast.Call) and last_name(node) in ("bool", "str") and node.args:
        node = node.args[0]
    return key_of(node) if isinstance(node, ast.Subscript) else last_name(node)

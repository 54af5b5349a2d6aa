"""Where each of a program's variables is set and read."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from workspaces.checks.scripts.syntax import Function

MAX_STEPS = 5  # from one variable to another that it was set to
_CHANGING_METHODS = frozenset(("append", "extend", "insert", "update", "pop", "add", "setdefault", "sort"))


@dataclass
class Variable:
    """The uses of one name in one function, or in the module."""

    stores: list[ast.Name] = field(default_factory=list)
    loads: list[ast.Name] = field(default_factory=list)
    is_parameter: bool = False
    is_changed_in_place: bool = False


class Variables:
    """A program's variables. The uses of a name are sorted out when it is first asked for."""

    def __init__(
        self, names: Iterable[ast.Name], parameters: Iterable[ast.arg], parents: Mapping[ast.AST, ast.AST]
    ) -> None:
        self._parents = parents
        self._unsorted: dict[str, list[ast.Name | ast.arg]] = {}
        self._by_use: dict[ast.AST, Variable] = {}
        for parameter in parameters:
            self._unsorted.setdefault(parameter.arg, []).append(parameter)
        for name in names:
            self._unsorted.setdefault(name.id, []).append(name)

    def of(self, use: ast.Name | ast.arg) -> Variable:
        """Return the variable that a name or a parameter stands for."""
        if use not in self._by_use:
            self._sort_out(self._unsorted.pop(use.id if isinstance(use, ast.Name) else use.arg))
        return self._by_use[use]

    def only_value(self, name: ast.Name) -> ast.expr | None:
        """Return what a variable is set to, if it is set once and never changed."""
        variable = self.of(name)
        if len(variable.stores) != 1 or variable.is_parameter or variable.is_changed_in_place:
            return None
        match self._parents[variable.stores[0]]:
            case ast.Assign(value=value) | ast.AnnAssign(value=value):
                return value
        return None

    def resolve(self, node: ast.expr) -> ast.expr:
        """Return the expression that a variable always stands for, or else the node itself."""
        for _ in range(MAX_STEPS):
            value = self.only_value(node) if isinstance(node, ast.Name) else None
            if value is None:
                break
            node = value
        return node

    def _sort_out(self, uses: list[ast.Name | ast.arg]) -> None:
        scopes = [self._scopes_around(use) for use in uses]
        binding = {around[0] for use, around in zip(uses, scopes, strict=True) if not _is_load(use)}
        by_scope: dict[ast.AST | None, Variable] = {}
        for use, around in zip(uses, scopes, strict=True):
            owner = next((scope for scope in around if scope in binding), None)
            variable = self._by_use[use] = by_scope.setdefault(owner, Variable())
            if isinstance(use, ast.arg):
                variable.is_parameter = True
            elif _is_load(use):
                variable.loads.append(use)
                variable.is_changed_in_place |= self._changes_in_place(use)
            else:
                variable.stores.append(use)

    def _scopes_around(self, node: ast.AST) -> list[ast.AST | None]:
        """Return the functions that hold a node, innermost first, and then None for the module."""
        scopes: list[ast.AST | None] = []
        while node in self._parents:
            node = self._parents[node]
            if isinstance(node, Function | ast.Lambda):
                scopes.append(node)
        return [*scopes, None]

    def _changes_in_place(self, name: ast.Name) -> bool:
        """Return whether this use is like `rows[0][1] = 2` or `rows.append(2)`."""
        above = self._parents[name]
        while isinstance(above, ast.Subscript | ast.Attribute):
            if not isinstance(above.ctx, ast.Load) or getattr(above, "attr", "") in _CHANGING_METHODS:
                return True
            above = self._parents[above]
        return False


def _is_load(use: ast.Name | ast.arg) -> bool:
    return isinstance(use, ast.Name) and isinstance(use.ctx, ast.Load)

"""What all probes share in rewriting a syntax tree. Each new node takes the line of the one that it wraps."""

from __future__ import annotations

import ast
import re
from typing import Any

from .journal import Journal
from .places import Places, at_line

PROBE_NAME = "_reproof_probe"  # the built-in through which rewritten code reaches the probe

# What these compile can call nothing of ours.
_COMPILER = re.compile(r"\w*jit|(?:gu)?vectorize|cfunc|stencil|script|compile")
_RAISED_BY_CHECKS = ("AssertionError", "RuntimeError", "ValueError", "Exception", "SystemExit")


def last_name(node: ast.AST | None) -> str:
    """Return the last name in `a.b`, `a.b(…)` or `b`, and "" for any other expression."""
    if isinstance(node, ast.Call):
        node = node.func
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def probe_call(method: str, beside: ast.AST, *arguments: Any) -> ast.expr:
    """Return a call of the probe's method. Arguments that are not expressions become constants."""
    expressions = [value if isinstance(value, ast.expr) else ast.Constant(value) for value in arguments]
    function = ast.Attribute(ast.Name(PROBE_NAME, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(function, expressions, []), beside)


def source_of(node: ast.AST) -> str:
    """Return an expression as Python would spell it, or "" under Python 3.8, which cannot."""
    return getattr(ast, "unparse", lambda _: "")(node)


class Rewriter(ast.NodeTransformer):
    """Visits all of a module but the functions that go to a compiler, and knows which function it is in."""

    def __init__(self, module: ast.Module, place: str) -> None:
        self._place = place
        self._names: list[str] = []
        self.function: tuple[str, str] | None = None  # its locator and its dotted name
        calls = (node for node in ast.walk(module) if isinstance(node, ast.Call))
        self._compiled = {last_name(call.args[0]) for call in calls if call.args and _is_compiler(call)}

    def at(self, node: ast.expr | ast.stmt) -> str:
        """Return the locator of a node."""
        return at_line(self._place, node.lineno)

    def rewrite_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> None:
        """Change `self.function`, whose insides have been visited."""

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        if node.name not in self._compiled and not any(map(_is_compiler, node.decorator_list)):
            self._visit_function(node, node.name)
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if not any(last_name(decorator) == "jitclass" for decorator in node.decorator_list):
            self._names.append(node.name)
            self.generic_visit(node)
            self._names.pop()
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        name = last_name(node.targets[0])
        if not isinstance(node.value, ast.Lambda) or not name:
            return self.generic_visit(node)
        if name not in self._compiled:
            self._visit_function(node.value, name)
        return node

    def _visit_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, name: str) -> None:
        outer = self.function
        self._names.append(name)
        self.function = (self.at(node), ".".join(self._names))
        self.generic_visit(node)
        self.rewrite_function(node)
        self._names.pop()
        self.function = outer


def _is_compiler(node: ast.expr) -> bool:
    """Return whether a decorator or a call, such as `partial(jit, …)`, hands a function to a compiler."""
    if isinstance(node, ast.Call) and last_name(node) == "partial" and node.args:
        node = node.args[0]
    function = node.func if isinstance(node, ast.Call) else node
    is_from_numpy = isinstance(function, ast.Attribute) and last_name(function.value) in ("np", "numpy")
    return bool(_COMPILER.fullmatch(last_name(node))) and not is_from_numpy


class ResultRewriter(Rewriter):
    """Passes what functions return or yield through the probe. With `only`, just one function's."""

    def __init__(self, module: ast.Module, place: str, only: tuple[str, ...] | None = None) -> None:
        super().__init__(module, place)
        self._only = only

    def visit_Return(self, node: ast.Return | ast.Yield) -> ast.AST:
        self.generic_visit(node)
        node.value = node.value and self._passed_through(node.value)
        return node

    visit_Yield = visit_Return

    def rewrite_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> None:
        if isinstance(node, ast.Lambda):
            node.body = self._passed_through(node.body)

    def _passed_through(self, value: ast.expr) -> ast.expr:
        is_wanted = self.function and self._only in (None, self.function)
        return probe_call("returned", value, self.function, value) if is_wanted else value


class _GuardRewriter(Rewriter):
    """Has each failed `assert`, and each `if …: raise`, ask the probe whether to go on."""

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        either = ast.BoolOp(ast.Or(), [node.test, probe_call("goes_past", node, self.at(node))])
        node.test = ast.copy_location(either, node.test)
        return node

    def visit_If(self, node: ast.If) -> ast.AST:
        self.generic_visit(node)
        last = node.body[-1]
        if isinstance(last, ast.Raise) and _is_failed_check(last):
            question = probe_call("goes_past", last, self.at(last))
            node.body[-1] = ast.copy_location(ast.If(question, [ast.Pass()], [last]), last)
        return node


def _is_failed_check(node: ast.Raise) -> bool:
    if last_name(node.exc) != "SystemExit":
        return last_name(node.exc) in _RAISED_BY_CHECKS
    arguments = getattr(node.exc, "args", [])  # as against `SystemExit(0)` and `SystemExit(main())`
    return any(isinstance(given, ast.JoinedStr) or getattr(given, "value", None) for given in arguments)


class Probe:
    """One way to rewrite the author's code, and the methods that the rewritten code calls."""

    def __init__(self, instructions: dict[str, Any], journal: Journal, places: Places) -> None:
        self.journal = journal
        self.places = places
        self.rewrites_guards = instructions["without_assertions"]
        self._kept_guards = frozenset(instructions["kept_guards"])

    def rewrite(self, module: ast.Module, place: str) -> ast.Module:
        """Rewrite one script or cell."""
        self.change(module, place)
        if self.rewrites_guards:
            _GuardRewriter(module, place).visit(module)
        return ast.fix_missing_locations(module)

    def change(self, module: ast.Module, place: str) -> None:
        """Make this probe's own changes to a tree."""
        raise NotImplementedError

    def goes_past(self, at: str) -> bool:
        """Return whether to ignore a failed check. One that also fails with nothing broken is meant to."""
        return at not in self._kept_guards

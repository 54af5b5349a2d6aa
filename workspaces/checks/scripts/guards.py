"""Statements that stop a script unless a result is as it should be."""

import ast
import re

from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.syntax import Function
from workspaces.text.patterns import lazy_pattern

_ABOUT_INPUT = lazy_pattern(
    r"exists|is_?file|is_?dir|is_available|argv|\bis (not )?None|isinstance|(?i:sha256|digest)"
)
_OPTION = lazy_pattern(r"(self\.)?(args|opts|options|flags|cfg|config)\.\w+|(self\.)?dry_?run", re.IGNORECASE)
_ARRAY_LAYOUT_ATTRIBUTES = ("shape", "ndim", "dtype")


class Guards:
    """Tells whether some test has to succeed for a program to reach a place."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._guarded_by_holder: dict[ast.AST, set[ast.AST]] = {}

    def cover(self, node: ast.AST) -> bool:
        """Return whether a node lies in a branch, or after a guard, within its function."""
        for holder in self._program.ancestors(node):
            if _is_branch(holder, node):
                return True
            if isinstance(node, ast.stmt) and node in self._statements_after_guard(holder):
                return True
            if isinstance(holder, Function):
                break
            node = holder
        return False

    def _statements_after_guard(self, holder: ast.AST) -> set[ast.AST]:
        if holder not in self._guarded_by_holder:
            body = getattr(holder, "body", [])
            first = next((index for index, statement in enumerate(body) if is_guard(statement)), len(body))
            self._guarded_by_holder[holder] = set(body[first + 1 :])
        return self._guarded_by_holder[holder]


def _is_branch(holder: ast.AST, part: ast.AST) -> bool:
    """Return whether a test decides if a part of a statement or an expression is reached."""
    match holder:
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
            return False
        case ast.Try(handlers=handlers, finalbody=always):
            return bool(handlers) and part not in always  # getting through without an error may be the test
        case ast.For(orelse=unless_broken) | ast.While(orelse=unless_broken):
            return part in unless_broken
    return isinstance(holder, ast.If | ast.IfExp | ast.Match)


def is_guard(statement: ast.stmt) -> bool:
    """Return whether the code after a statement is reached only if some result passed a test.

    That is so after an assertion and after an `if` that leaves, also within a loop, a `with`, or a `try`
    that catches nothing.
    """
    match statement:
        case ast.Assert(test=test):
            return not _is_about_setup(test)
        case ast.If(test=test, body=body, orelse=orelse) if _ends_by_leaving(body) or _ends_by_leaving(
            orelse
        ):
            return not _is_about_setup(test)
        case ast.For() | ast.While() | ast.With() | ast.Try(handlers=[]):
            return any(map(is_guard, statement.body))
    called = _called_name(statement)
    return "assert" in called or "require" in called


def _is_about_setup(test: ast.expr) -> bool:
    """Return whether a test is only of files, options or the layout of arrays, none of which is a result."""
    match test:
        case ast.BoolOp(values=operands):
            return all(map(_is_about_setup, operands))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return _is_about_setup(operand)
        case ast.Compare(left=left, comparators=[right]):
            # Against 0, a shape counts things, such as violations.
            if _is_array_layout(left) and ast.unparse(right) != "0":
                return True
            if _is_option(left) and isinstance(right, ast.Constant):
                return True
    return _is_option(test) or bool(_ABOUT_INPUT.search(ast.unparse(test)))


def _is_option(node: ast.expr) -> bool:
    """Return whether an expression is like `args.limit` or `dry_run`."""
    return bool(_OPTION.fullmatch(ast.unparse(node)))


def _is_array_layout(node: ast.expr) -> bool:
    """Return whether an expression is like `x.ndim` or `x.shape[0]`."""
    if isinstance(node, ast.Subscript):
        node = node.value
    return isinstance(node, ast.Attribute) and node.attr in _ARRAY_LAYOUT_ATTRIBUTES


def _ends_by_leaving(body: list[ast.stmt]) -> bool:
    if not body:
        return False
    last = body[-1]
    return isinstance(last, ast.Raise | ast.Return | ast.Continue) or "exit" in _called_name(last)


def _called_name(statement: ast.stmt) -> str:
    """Return the name of the function or method that a statement does nothing but call, if it is one."""
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return name
    return ""

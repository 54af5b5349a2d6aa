"""One of the author's Python programs, parsed and indexed. It is never run."""

import ast
import posixpath
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, TypeVar

from workspaces.checks.scripts.syntax import Function, short_name
from workspaces.checks.scripts.variables import Variables
from workspaces.evidence.locators import at_cell, at_lines
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line

MAX_DEPTH = 150  # of a syntax tree, so that a rule may recurse into an expression
MAX_LINE_QUOTED = 120

_TEST_FILE_NAME = lazy_pattern(r"test_.*\.py|.*_test\.py|conftest\.py")
_F_STRING = lazy_pattern(
    r"""\bf(?P<quote>["'])(?P<text>(?:\{[^{}\n]{0,200}+\}|(?!(?P=quote))[^{\n]){1,500}+)(?P=quote)"""
)
# One node of each of these kinds is shared by all the places that use it.
_SHARED_NODES = (ast.expr_context, ast.operator, ast.boolop, ast.unaryop, ast.cmpop)

Node = TypeVar("Node", bound=ast.AST)


class UnparsableError(ValueError):
    """The source is not Python 3 that can be read."""

    def __init__(self, line: int = 1, last_line: int = 1, reason: str = "") -> None:
        super().__init__(f"Line {line} cannot be parsed.")
        self.line = line
        self.last_line = max(line, last_line)
        self.reason = reason  # in Python's words, if it found fault with the syntax


class CellStart(NamedTuple):
    """The line of a notebook's joined code at which one of its cells starts."""

    line: int
    number: int


@dataclass(eq=False)
class Program:
    """A script, the code cells of a notebook, or source that a logbook's page captured."""

    path: str  # of the script, the notebook or the page
    source: str
    module: ast.Module
    title: str = ""  # the file's name, if a page captured it
    first_line: int = 1  # of the source in its file
    cell_starts: Sequence[CellStart] = ()
    targets: tuple[str, ...] = ()  # the ids of those that rest on it, or on a program that imports it
    _nodes_by_type: dict[type[ast.AST], list[ast.AST]] = field(default_factory=dict, repr=False)
    _parents: dict[ast.AST, ast.AST] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        pending: list[tuple[ast.AST, int]] = [(self.module, 0)]
        while pending:
            node, depth = pending.pop()
            if depth > MAX_DEPTH:
                raise UnparsableError(getattr(node, "lineno", 1))
            self._nodes_by_type.setdefault(type(node), []).append(node)
            for child in reversed(children(node)):
                self._parents[child] = node
                pending.append((child, depth + 1))

    @property
    def name(self) -> str:
        """The name of the script or notebook, without its folder."""
        return posixpath.basename(self.title or self.path)

    @cached_property
    def is_unit_test(self) -> bool:
        """Whether it is a file of unit tests, which is full of made-up records."""
        is_named_so = bool(_TEST_FILE_NAME.fullmatch(self.name))
        tests = (function for function in self.nodes(ast.FunctionDef) if function.name.startswith("test"))
        # A script that scores a model calls its own `test(model, data)`.
        has_tests = is_named_so and any(not (test.args.args and self.calls(test.name)) for test in tests)
        return "tests" in self.path.split("/")[:-1] or has_tests

    @property
    def node_count(self) -> int:
        return len(self._parents)

    def nodes(self, kind: type[Node]) -> list[Node]:
        """Return the nodes of exactly one type, such as `ast.Call`, in the order of the source."""
        return self._nodes_by_type.get(kind, [])  # type: ignore[return-value]

    def calls(self, *names: str) -> list[ast.Call]:
        """Return the calls of functions or methods with these names, whatever they belong to."""
        return [call for name in names for call in self.calls_by_name.get(name, ())]

    @cached_property
    def calls_by_name(self) -> dict[str, list[ast.Call]]:
        calls: dict[str, list[ast.Call]] = {}
        for call in self.nodes(ast.Call):
            calls.setdefault(short_name(call.func), []).append(call)
        return calls

    @cached_property
    def imported_modules(self) -> set[str]:
        """The names in its plain `import` statements."""
        return {alias.name for statement in self.nodes(ast.Import) for alias in statement.names}

    @cached_property
    def variables(self) -> Variables:
        return Variables(self.nodes(ast.Name), self.nodes(ast.arg), self._parents)

    def name_given_to(self, value: ast.AST) -> str:
        """Return the variable, key or keyword that a node is the value of, or nothing."""
        match self.parent(value):
            case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target) if value is not target:
                return short_name(target)
            case ast.keyword(arg=str(name)):
                return name
            case ast.Dict():
                return short_name(self._keys_by_value.get(value))
        return ""

    @cached_property
    def named_values(self) -> list[tuple[str, ast.expr]]:
        """The value of each assignment and keyword argument, with its name."""
        assigned = [(short_name(node.targets[0]), node.value) for node in self.nodes(ast.Assign)]
        return [*assigned, *((keyword.arg or "", keyword.value) for keyword in self.nodes(ast.keyword))]

    @cached_property
    def _keys_by_value(self) -> dict[ast.AST, ast.expr | None]:
        pairs = (zip(entries.values, entries.keys, strict=True) for entries in self.nodes(ast.Dict))
        return dict(chain.from_iterable(pairs))

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """Yield the nodes that hold this one, from its parent up to the module."""
        while node in self._parents:
            node = self._parents[node]
            yield node

    def scope_of(self, node: ast.AST) -> Function | ast.Module:
        """Return the innermost function that holds a node, or else the module."""
        return next((above for above in self.ancestors(node) if isinstance(above, Function)), self.module)

    def at(self, node: ast.AST) -> str:
        """Return the locator of a node's first line or, in a notebook, of its cell."""
        line = self._line_of(node)
        if self.cell_starts:
            return at_cell(self.path, self._cell_at(line).number)
        return at_lines(self.path, self.first_line + line - 1)

    def line_text(self, node: ast.AST) -> str:
        """Return a node's first line, short enough to quote."""
        return one_line(self.lines[self._line_of(node) - 1], MAX_LINE_QUOTED)

    def line_note(self, node: ast.AST) -> str:
        """Return a sentence to append to a message, which names and quotes the line of a notebook's cell.

        For a script there is none, since its locator names the line.
        """
        if not self.cell_starts:
            return ""
        line = self._line_of(node)
        return f" See line {line - self._cell_at(line).line + 1} of the cell: “{self.line_text(node)}”."

    @cached_property
    def lines(self) -> list[str]:
        return self.source.split("\n")

    def _line_of(self, node: ast.AST) -> int:
        placed = (candidate for candidate in (node, *self.ancestors(node)) if hasattr(candidate, "lineno"))
        return getattr(next(placed, None), "lineno", 1)

    def _cell_at(self, line: int) -> CellStart:
        return self.cell_starts[bisect_right(self.cell_starts, line, key=attrgetter("line")) - 1]


def parse_python(source: str) -> ast.Module:
    """Return the syntax tree of some source, or raise `UnparsableError`.

    Since Python 3.12 an f-string may use its own kind of quote in a field. That is read on 3.11 too.
    """
    try:
        return _parse(source)
    except UnparsableError:
        return _parse(_F_STRING.sub(_with_other_quotes_in_fields, source))


def _with_other_quotes_in_fields(f_string: re.Match[str]) -> str:
    quote = f_string["quote"]
    other_quote = "'" if quote == '"' else '"'
    return f"f{quote}{f_string['text'].replace(quote, other_quote)}{quote}"


def _parse(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.replace("\r", " "))  # Python would count a stray return as a line
    except SyntaxError as error:
        raise UnparsableError(error.lineno or 1, error.end_lineno or 1, error.msg) from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise UnparsableError from error


def children(node: ast.AST) -> list[ast.AST]:
    """Return the nodes directly inside a node, without its operators."""
    found: list[ast.AST] = []
    for name in node._fields:
        value = getattr(node, name)
        if type(value) is list:
            found += [item for item in value if isinstance(item, ast.AST) and not isinstance(item, ast.cmpop)]
        elif isinstance(value, ast.AST) and not isinstance(value, _SHARED_NODES):
            found.append(value)
    return found

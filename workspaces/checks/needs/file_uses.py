"""The files that the author's code reads and writes, as far as its source spells their names."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.program import Program
from workspaces.evidence.locators import at_lines
from workspaces.files.trees import suffix
from workspaces.text.patterns import lazy_pattern

UNKNOWN = "*"  # stands for a part of a path that is only known when the code runs

_MAX_STEPS = 40  # in working out one path
_MAX_PATH_LENGTH = 300
_MAX_LINE_LENGTH = 2000
_MAX_OTHER_SCRIPTS = 100
_MAX_OTHER_SCRIPT_BYTES = 100_000
_OTHER_SUFFIXES = (".r", ".rmd", ".jl", ".m", ".do")

_READS = lazy_pattern(r"read_\w+|load|loadtxt|loadmat|genfromtxt|load_(?:model|weights|workbook|npz)|imread")
_READS_TABLE = lazy_pattern(r"read_(?:csv|table|json|pickle|parquet|excel|stata)|loadtxt|genfromtxt")
_STATA_FILE = lazy_pattern(
    r"""\b(use|using|save|saveold) +(?!.*\busing\b)(?:"([^"]{3,300})"|([^\s,"]{3,300}))"""
)
_STATA_COMMAND = lazy_pattern(r"\s*+(?:(?:qui|cap)\w*+:? ++)?(?:use|merge|append|joinby|save|saveold) ")
_STATA_MACRO = lazy_pattern(r"\$\{?\w+\}?|`\w+'")
_WRITES = lazy_pattern(
    r"to_(?:csv|json|pickle|parquet|excel|hdf|feather|stata)|\w*(?:save|write|dump|download|retrieve)\w*|"
    r"copy\w*|move"
)
_JOINS = frozenset({"join", "Path", "joinpath", "str", "abspath", "expanduser"})
_PLACEHOLDER = lazy_pattern(r"\{[^{}]*\}|%[\d.]*[sdfg]")
_QUOTED = lazy_pattern(r"\"([^\"\n]{3,300})\"|'([^'\n]{3,300})'")
_OTHER_READS = lazy_pattern(
    r"\b(?:read[\w.]{0,20}|fread|load|xlsread|csvread|importdata|CSV\.(?:read|File)|use|import delimited|"
    r"setwd|"
    r"cd|source)[ (]"
)
_OTHER_COMMENT = lazy_pattern(r"\s*(?:#|%|\*|//)")


class FileUse(NamedTuple):
    """A path in the author's code. It has `UNKNOWN` for each part that the source does not spell."""

    path: str
    at: str
    is_read: bool
    script: str
    targets: tuple[str, ...]
    is_table: bool = False  # it is read as one, whatever its name ends in


def file_uses(workspace: CheckedWorkspace) -> Iterator[FileUse]:
    """Yield the reads and writes of the Python programs, then the paths in R, Julia, MATLAB and Stata."""
    for program in workspace.programs:
        if not program.is_unit_test:
            yield from _uses_in_program(program)
    yield from workspace.shared(uses_in_other_languages)


def uses_in_other_languages(workspace: CheckedWorkspace) -> list[FileUse]:
    """Return each quoted text in scripts that are not Python. Any that is not read may be written."""
    uses = []
    scripts = [path for path in workspace.own_files if suffix(path) in _OTHER_SUFFIXES]
    for script in scripts[:_MAX_OTHER_SCRIPTS]:
        targets = workspace.targets_resting_on(script)
        paths_in = _paths_in_stata if suffix(script) == ".do" else _quoted_paths
        for number, line in enumerate(workspace.tree.text(script, _MAX_OTHER_SCRIPT_BYTES).split("\n"), 1):
            if not _OTHER_COMMENT.match(line):
                for path, is_read in paths_in(line[:_MAX_LINE_LENGTH]):
                    uses.append(FileUse(path, at_lines(script, number), is_read, script, targets))
    return uses


def _quoted_paths(line: str) -> Iterator[tuple[str, bool]]:
    """Yield each quoted text of a line, and whether the line reads."""
    quotations = _QUOTED.findall(line)
    prefix = UNKNOWN if len(quotations) > 1 or "paste" in line else ""
    for double, single in quotations:
        path = double or single
        spelled = path if re.match(r"[/~]\w+/|[A-Z]:", path) else prefix + path
        yield _PLACEHOLDER.sub(UNKNOWN, spelled), bool(_OTHER_READS.search(line))


def _paths_in_stata(line: str) -> Iterator[tuple[str, bool]]:
    """Yield the paths in a line of Stata, where a data set needs neither quotation marks nor its ending."""
    line = _STATA_MACRO.sub(UNKNOWN, line)
    named = _STATA_FILE.search(line) if _STATA_COMMAND.match(line) else None
    if not named:
        yield from _quoted_paths(line)
        return
    path = (named[2] or named[3]).replace("\\", "/")
    if path.strip(UNKNOWN):
        yield path if suffix(path) else f"{path}.dta", not named[1].startswith("save")


def _uses_in_program(program: Program) -> Iterator[FileUse]:
    paths = None
    for call in program.nodes(ast.Call):
        name = _called_name(call)
        if name == "open":
            is_read = not _opens_for_writing(call)
        elif _READS.fullmatch(name) or _WRITES.fullmatch(name):
            is_read = bool(_READS.fullmatch(name))
        else:
            continue
        if is_read and is_optional(program, call):
            continue
        paths = paths or _PathSpeller(program)
        for argument in _path_arguments(call, name, is_read=is_read):
            path = paths.spell(argument)
            if path.strip(UNKNOWN):
                is_table = bool(_READS_TABLE.fullmatch(name))
                yield FileUse(path, program.at(call), is_read, program.path, program.targets, is_table)


def _called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _opens_for_writing(call: ast.Call) -> bool:
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    modes = [argument.value for argument in arguments if isinstance(argument, ast.Constant)]
    return any(isinstance(mode, str) and re.fullmatch(r"[wax][bt+]*", mode) for mode in modes)


def _path_arguments(call: ast.Call, name: str, *, is_read: bool) -> list[ast.expr]:
    """Return what may be the path in a call: its arguments, and the object of such as `read_text`."""
    arguments = call.args[:1] if is_read else [*call.args, *(keyword.value for keyword in call.keywords)]
    if isinstance(call.func, ast.Attribute) and name.endswith(("_text", "_bytes", "open")):
        return [call.func.value, *arguments]
    return arguments


def is_optional(program: Program, node: ast.AST) -> bool:
    """Return whether code stands in a `try` that has handlers, or under a test of whether a file exists."""
    for above in program.ancestors(node):
        if isinstance(above, ast.Try) and above.handlers:
            return True
        if isinstance(above, ast.If | ast.IfExp) and re.search(
            r"exists|is_?file|is_?dir", program.line_text(above.test)
        ):
            return True
    return False


class _PathSpeller:
    """Spells out the paths of one program, following the names that it assigns only once."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._values: dict[tuple[ast.AST, str], ast.expr | None] = {}
        self._steps_left = 0
        for assignment in program.nodes(ast.Assign):
            if isinstance(target := assignment.targets[0], ast.Name):
                key = (program.scope_of(assignment), target.id)
                self._values[key] = None if key in self._values else assignment.value
        for parameter in program.nodes(ast.arg):
            self._values[program.scope_of(parameter), parameter.arg] = None

    def spell(self, node: ast.expr) -> str:
        self._steps_left = _MAX_STEPS
        return re.sub(r"\*+", UNKNOWN, self._spell(node)).replace("\\", "/")[-_MAX_PATH_LENGTH:]

    def _spell(self, node: ast.expr | None) -> str:
        self._steps_left -= 1
        match node if self._steps_left > 0 else None:
            case ast.Constant(value=str(text)):
                return _PLACEHOLDER.sub(UNKNOWN, text[:_MAX_PATH_LENGTH])
            case ast.JoinedStr(values=parts):
                return "".join(map(self._spell, parts))
            case ast.FormattedValue(value=inner) | ast.BinOp(left=inner, op=ast.Mod()):
                return self._spell(inner)
            case ast.BinOp(left=left, op=ast.Add() | ast.Div() as operator, right=right):
                return ("/" if isinstance(operator, ast.Div) else "").join(map(self._spell, (left, right)))
            case ast.Call(func=ast.Attribute(value=template, attr="format")):
                return self._spell(template)
            case ast.Call(args=[_, *_] as parts) as call if _called_name(call) in _JOINS:
                return "/".join(map(self._spell, parts))
            case ast.Name(id=name) as used:
                outer = self._values.get((self._program.module, name))
                return self._spell(self._values.get((self._program.scope_of(used), name), outer))
        return UNKNOWN

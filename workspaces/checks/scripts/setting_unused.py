"""A setting that is varied or offered, and that nothing reads."""

import ast
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.reporting import Sighting, quoted, report
from workspaces.checks.scripts.syntax import Listing, in_words, keyword_value, short_name, words_within
from workspaces.evidence.model import Finding
from workspaces.text.patterns import lazy_pattern

MAX_CALLS_COMPARED = 50  # of one function

_CAVEAT = "This does not show that a reported result depends on it."
_OPTION = lazy_pattern(r"(?<![\w-])--[a-zA-Z][\w-]{0,60}")
_ATTRIBUTE_OR_KEY = lazy_pattern(r"""[.'"{](\w+)""")
# What changes an experiment's result, as against its logging or its hardware.
_EXPERIMENTAL = lazy_pattern(
    r"\b(seed|lr|learning rate|epochs?|steps|batch size|dropout|decay|momentum|alpha|beta|gamma"
    r"|lambda|lam|sigma|eps(ilon)?|temperature|tau|rank|depth|width|layers|dim|method|optimi[sz]er"
    r"|dataset|noise|ratio|threshold|mode|variant|strategy|bits|k|prompt|mask"
    r"|samples|activation|algorithm|algo)\b"
)
_ONLY_SHOWS = ("print", "info", "debug", "write", "set_description", "title", "set_title")
_COMPUTES = lazy_pattern(r"\b(train|fit|run|simulate|eval(uate)?|experiment|solve)\b")


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report loops, parameters and options whose value cannot reach a result."""
    evidence = workspace.evidence
    commands = [*(run.command for run in evidence.runs), *(command.text for command in evidence.commands)]
    rule = partial(_unused_settings, _UnreadOptions(workspace), commands)
    return report(workspace, "setting-unused", rule, _CAVEAT)


class _UnreadOptions:
    """Tells which options no program of the workspace reads."""

    def __init__(self, workspace: CheckedWorkspace) -> None:
        self._workspace = workspace

    def is_unread(self, name: str) -> bool:
        """Return whether all code was read, and none has an attribute or a key of this name."""
        return not self._workspace.unread_code and name not in self._attributes_and_keys

    @cached_property
    def _attributes_and_keys(self) -> set[str]:
        return {
            name for program in self._workspace.programs for name in _ATTRIBUTE_OR_KEY.findall(program.source)
        }


def _unused_settings(options: _UnreadOptions, commands: list[str], program: Program) -> Iterator[Sighting]:
    yield from _ignored_loop_variables(program)
    yield from _ignored_parameters(program)
    yield from _ignored_options(program, options, commands)


def _ignored_loop_variables(program: Program) -> Iterator[Sighting]:
    """Yield the loops over listed settings that run something, and use the setting at most as a label."""
    for loop in program.nodes(ast.For):
        target = loop.target
        if not isinstance(target, ast.Name) or target.id.startswith("_") or "seed" in target.id.lower():
            continue
        if not isinstance(program.variables.resolve(loop.iter), Listing):
            continue
        variable = program.variables.of(target)
        if not _EXPERIMENTAL.search(in_words(target.id)) or len(variable.stores) > 1:
            continue
        runs_something = any(_COMPUTES.search(words_within(statement)) for statement in loop.body)
        if runs_something and all(_is_only_shown(program, use) for use in variable.loads):
            yield Sighting(loop, f"The loop varies {quoted(target)}, but nothing that it computes uses it.")


def _is_only_shown(program: Program, use: ast.Name) -> bool:
    """Return whether a variable is only printed here, or is the key under which something is stored."""
    above = program.parent(use)
    if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Store):
        return True
    call = next((node for node in program.ancestors(use) if isinstance(node, ast.Call)), None)
    return call is not None and short_name(call.func) in _ONLY_SHOWS


def _ignored_parameters(program: Program) -> Iterator[Sighting]:
    """Yield the parameters that a function never reads, though its callers give them different values."""
    definitions = Counter(function.name for function in program.nodes(ast.FunctionDef))
    for function in program.nodes(ast.FunctionDef):
        calls = program.calls_by_name.get(function.name)
        if not calls or definitions[function.name] > 1 or "locals" in program.calls_by_name:
            continue
        positional = [parameter for parameter in function.args.args if parameter.arg not in ("self", "cls")]
        for position, parameter in enumerate(positional):
            is_setting = _EXPERIMENTAL.search(in_words(parameter.arg)) and not parameter.arg.startswith("_")
            if is_setting and not program.variables.of(parameter).loads:
                given = [_argument(call, position, parameter.arg) for call in calls[:MAX_CALLS_COMPARED]]
                if _is_varied(program, [value for value in given if value]):
                    fact = f"{quoted(function.name)} is called with several values of {quoted(parameter.arg)}"
                    yield Sighting(parameter, f"{fact}, and never reads it.")


def _argument(call: ast.Call, position: int, name: str) -> ast.expr | None:
    return call.args[position] if position < len(call.args) else keyword_value(call, name)


def _is_varied(program: Program, values: list[ast.expr]) -> bool:
    """Return whether arguments are different constants, or one is the variable of a loop over a list."""
    for value in values:
        stores = program.variables.of(value).stores if isinstance(value, ast.Name) else []
        loop = program.parent(stores[0]) if len(stores) == 1 else None
        items = loop.iter if isinstance(loop, ast.For | ast.comprehension) else None
        if items and isinstance(program.variables.resolve(items), Listing):
            return True
    return len({value.value for value in values if isinstance(value, ast.Constant)}) > 1


def _ignored_options(program: Program, options: _UnreadOptions, commands: list[str]) -> Iterator[Sighting]:
    """Yield the options that are never read. One that a command of the write-up passes is a warning."""
    declarations = program.calls("add_argument")
    if not declarations or any(
        isinstance(program.parent(call), ast.keyword) for call in program.calls("vars")
    ):
        return
    passed = {
        option for command in commands if program.name in command for option in _OPTION.findall(command)
    }
    for call in declarations:
        option = next((name for name in map(short_name, call.args) if name.startswith("--")), "")
        name = option.lstrip("-").replace("-", "_")
        if (
            _EXPERIMENTAL.search(in_words(name))
            and not keyword_value(call, "dest")
            and options.is_unread(name)
        ):
            if option in passed:
                yield Sighting(call, f"A command passes {quoted(option)}, and no code reads that option.")
            else:
                yield Sighting(
                    call, f"The option {quoted(option)} is accepted, and no code reads it.", "info"
                )

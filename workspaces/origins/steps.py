"""Read a trace as steps: each program that a command starts, in the folder in which it does so."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from math import prod
from typing import NamedTuple

from msgspec import Struct

from workspaces.once import once
from workspaces.origins.places import UNKNOWN_START, place_of
from workspaces.traces.events import EventTextField, TextPreview, TraceEvent
from workspaces.traces.index import TraceIndex
from workspaces.traces.shell import (
    MAX_SCANNED_LENGTH,
    SimpleCommand,
    split_commands,
    touched_files,
    unwrap_script,
)

_EVENTS_READ_AT_ONCE = 100
_MAX_STEPS_OF_A_COMMAND = 100
_MAX_TURNS_UNROLLED = 12
# In these tools a `cd` lasts until the next. Other tools start each command afresh.
_LASTING_SHELLS = ("Bash", "bash_command", "bash_session", "execute_bash", "terminal")
_SHELL_RESET = "Shell cwd was reset to"
_INTERPRETER = re.compile(r"python[\d.]*|Rscript|julia|node")
_ASSIGNMENT = re.compile(r"""(\w+)=["']?([^\s$`"']{1,200})""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_PLAIN_VALUE = re.compile(r"[\w./-]+")
_ONLY_LOOKS_AT_SCRIPT = {"py_compile", "compileall", "flake8", "pyflakes", "pylint", "ruff", "black", "mypy"}
_ONLY_ASKS = {"--help", "-h", "--version", "--dry-run", "--collect-only"}


class Step(Struct, frozen=True, dict=True):
    """One program of a command."""

    command: SimpleCommand
    call: list[str]  # the program and its arguments
    folder: str  # a place

    @once
    def program(self) -> str:
        return posixpath.basename(self.call[0]) if self.call else ""

    @once
    def written(self) -> list[str]:
        """The paths that its output is sent to, or that it edits in place, as it spells them."""
        is_writer = self.program in ("tee", "sed")
        touched = touched_files(self.program, self.call[1:]) if is_writer else []
        return [*self.command.output_files, *(path for role, path in touched if role == "wrote")]

    @once
    def script(self) -> str:
        """The script that it runs, as it spells it. To compile one, or to ask for its help, is no run."""
        if not self.call or self.call[1:2] == ["-n"] or _ONLY_ASKS.intersection(self.call):
            return ""
        if self.call[1:2] == ["-m"] and len(self.call) > 2:
            if self.call[2] in _ONLY_LOOKS_AT_SCRIPT:
                return ""
            unless_named = f"{self.call[2]}.py"
        else:
            unless_named = ""
        touched = touched_files(self.call[0], self.call[1:])
        return next((path for role, path in touched if role == "ran"), unless_named)

    @property
    def inline_code(self) -> str:
        """The code that an interpreter is given in the command itself."""
        if not _INTERPRETER.fullmatch(self.program):
            return ""
        for option, code in zip(self.call[1:3], self.call[2:4], strict=False):
            if option in ("-c", "-e"):
                return code.replace('\\"', '"').replace(";", "\n")
        return "" if self.script else self.command.here_document


class Call(NamedTuple):
    """An event, with the folder that it starts in and the steps of its command, if it has one."""

    event: TraceEvent
    folder: str
    steps: list[Step]


def read_calls(index: TraceIndex, start: str) -> Iterator[Call]:
    """Yield a trace's events in order, less those that were refused."""
    shell_folders: dict[int | None, str] = {}  # each sub-agent has a shell of its own
    for event in _events(index):
        if event.outcome == "refused":
            continue
        if not event.command:
            yield Call(event, start, [])
            continue
        folder = place_of(event.folder, start) if event.folder else shell_folders.get(event.parent, start)
        steps, last_folder = split_steps(_unwrap(whole_text(index, event, "input")), folder)
        said = event.output.head + event.output.tail
        if _SHELL_RESET in said:
            shell_folders[event.parent] = start
        elif event.tool in _LASTING_SHELLS and not event.background and "cd: " not in said:
            shell_folders[event.parent] = last_folder
        yield Call(event, folder, steps)


def split_steps(script: str, folder: str) -> tuple[list[Step], str]:
    """Return the steps of a shell script that starts in a folder, and the folder in which it ends."""
    steps: list[Step] = []
    outer_folders = []  # of the subshells that are open
    left_folders: list[str] = []  # to which `popd` and `cd -` go back
    variables: dict[str, str] = {}
    for spelled in _unroll_loops(split_commands(script, MAX_SCANNED_LENGTH)):
        command = spelled._replace(words=[_expand(word, variables) for word in spelled.words])
        if command.call[:1] in ([], ["export"]):
            assignments = filter(None, map(_ASSIGNMENT.fullmatch, command.words))
            variables |= {assignment[1]: assignment[2] for assignment in assignments}
        call = command.call
        if call in (["popd"], ["cd", "-"]):
            folder = left_folders.pop() if left_folders else folder
        elif call[:1] in (["cd"], ["pushd"]):
            left_folders.append(folder)
            folder = _folder_after(call, folder)
        elif (call or command.output_files) and len(steps) < _MAX_STEPS_OF_A_COMMAND:
            steps.append(Step(command, call, folder))
        for sign in command.end:
            if sign == "(":
                outer_folders.append(folder)
            elif sign == ")" and outer_folders:
                folder = outer_folders.pop()
    return steps, folder


def _folder_after(cd_call: list[str], folder: str) -> str:
    target = next((word for word in cd_call[1:] if not word.startswith("-")), "~")
    return folder if "$" in target and "HOME" not in target else place_of(target, folder)


def _unroll_loops(commands: Iterable[SimpleCommand]) -> Iterator[SimpleCommand]:
    """Yield a command once for each value of the short `for` loops whose variables it uses."""
    loops: dict[str, list[str]] = {}
    for command in commands:
        call = command.call
        if call[:1] == ["for"] and call[2:3] == ["in"]:
            loops[call[1]] = call[3:] if all(map(_PLAIN_VALUE.fullmatch, call[3:])) else []
        uses = _VARIABLE.findall(" ".join(command.words)) if loops else []
        used = {name: loops[name] for name in map("".join, uses) if loops.get(name)}
        if not used or call[:1] in (["cd"], ["pushd"]) or prod(map(len, used.values())) > _MAX_TURNS_UNROLLED:
            yield command
            continue
        for values in product(*used.values()):
            variables = dict(zip(used, values, strict=True))
            yield command._replace(words=[_expand(word, variables) for word in command.words])


def _expand(word: str, variables: dict[str, str]) -> str:
    """Fill in the variables that the same script has set."""
    return _VARIABLE.sub(lambda use: variables.get(use[1] or use[2], use[0]), word) if "$" in word else word


def start_shown_by(call: Call) -> str:
    """Return the folder that the agent started in, if this call is a `pwd` that prints it."""
    is_pwd = call.steps and call.steps[0].call == ["pwd"] and call.steps[0].folder == UNKNOWN_START
    first_line = call.event.output.head.partition("\n")[0].strip()
    return first_line if is_pwd and first_line.startswith("/") else ""


def whole_text(index: TraceIndex, event: TraceEvent, field: EventTextField) -> str:
    """Return one of an event's texts, or only the two ends of a very long one."""
    preview: TextPreview = getattr(event, field)
    if not preview.omitted:
        return preview.head + preview.tail
    if preview.length > MAX_SCANNED_LENGTH:
        return f"{preview.head}\n{preview.tail}"
    return index.text(event.sequence, field)


def _events(index: TraceIndex) -> Iterator[TraceEvent]:
    sequence: int | None = 1
    while sequence:
        page = index.page(sequence, limit=_EVENTS_READ_AT_ONCE)
        yield from page.events
        sequence = page.later


def _unwrap(command: str) -> str:
    """Return the script inside `bash -lc`, whose quotes Codex may change several times on the way."""
    roughly = unwrap_script(command)
    if roughly != command:
        with suppress(ValueError):
            return shlex.split(command)[-1]
    return roughly

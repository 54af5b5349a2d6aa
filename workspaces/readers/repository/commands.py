"""The commands that a repository documents. None of them is known to have been run."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from workspaces.evidence.locators import Locator, at_lines
from workspaces.evidence.model import Remark
from workspaces.files.trees import FileTree
from workspaces.readers.outlines.model import Block, Outline
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line

MAX_COMMANDS = 50
_MAX_COMMAND_LENGTH = 1000
_MAX_MAKEFILE_BYTES = 100_000

# A line that runs the work, perhaps after a prompt, a `cd` or settings. Installing and cloning do not.
_COMMAND = lazy_pattern(
    r"(?:[$>%] )?(?P<command>(?:cd \S+ && )?(?:[A-Z_]+=\S+ )*"
    r"(?:(?:\S*/)?(?:python[\d.]*|Rscript|julia|matlab|octave|stata\S*|bash|sh|make|pytest|snakemake|torchrun|"
    r"sbatch|papermill|quarto|cargo run|docker run|(?:uv|poetry|pixi) run|accelerate launch)(?: |$)|\./\S).*)"
)
_INSTALLS = lazy_pattern(r" -m (?:pip|venv|virtualenv)\b|setup\.py (?:install|develop)|^\S+ ?=")
_INLINE_CODE = lazy_pattern(r"`([^`\n]{8,300})`")
_ENTRY_SCRIPT = lazy_pattern(r"(?:reproduce|replicate|run)(?:[_-]\w+)?\.sh", re.IGNORECASE)
_MAKE_TARGET = lazy_pattern(
    r"^(all|reproduce|replicate|results|figures|experiments|paper)[ \t]*:", re.MULTILINE
)


def documented_commands(
    tree: FileTree, outlines: Sequence[Outline], own_files: Sequence[str]
) -> tuple[Remark, ...]:
    """Return the commands in the documents, then the entry scripts and Makefile targets at the top."""
    commands = [command for outline in outlines for block in outline.blocks for command in commands_in(block)]
    written = " ".join(command.text for command in commands)
    for path in own_files:
        name = posixpath.basename(path)
        if path.count("/") <= 1 and _ENTRY_SCRIPT.fullmatch(name) and name not in written:
            commands.append(Remark(f"bash {path}" if " " not in path else f"bash '{path}'", path))
    if "Makefile" in own_files:
        for number, line in enumerate(tree.text("Makefile", _MAX_MAKEFILE_BYTES).split("\n"), 1):
            if target := _MAKE_TARGET.match(line):
                commands.append(Remark(f"make {target[1]}", at_lines("Makefile", number)))
    first_places: dict[str, Remark] = {}
    for command in commands:
        first_places.setdefault(command.text, command)
    return tuple(first_places.values())[:MAX_COMMANDS]


def commands_in(block: Block) -> Iterator[Remark]:
    """Yield the commands in a block of code, in a notebook's `!` lines, or between backticks in prose."""
    if block.is_prose:
        lines = [(code, block.at) for code in _INLINE_CODE.findall(block.text) if " " in code]
    elif block.kind == "code":
        lines = list(_shell_lines(block))
    else:
        return
    for line, at in lines:
        found = _COMMAND.fullmatch(line)
        if found and not _INSTALLS.search(found["command"]):
            yield Remark(one_line(found["command"].split(" #")[0], _MAX_COMMAND_LENGTH), at)


def _shell_lines(block: Block) -> Iterator[tuple[str, str]]:
    """Yield each line of a block that a shell might be given, joined to those that continue it."""
    place = Locator.parse(block.at)
    lines = block.text.rstrip("\n").split("\n")
    first_line, last_line = place.lines or (0, 0)
    is_fenced = last_line - first_line >= len(lines)
    gathered = ""
    start = 0
    for index, line in enumerate(lines):
        start = start if gathered else index
        gathered += line.strip()[:_MAX_COMMAND_LENGTH]
        if gathered.endswith("\\") and len(gathered) < _MAX_COMMAND_LENGTH:
            gathered = gathered.rstrip("\\ ") + " "
            continue
        if gathered.startswith("!") or not block.is_program:
            at = at_lines(place.path, first_line + is_fenced + start) if place.lines else block.at
            yield gathered.lstrip("! "), at
        gathered = ""

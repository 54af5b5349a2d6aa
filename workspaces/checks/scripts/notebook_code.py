"""A notebook's code cells, joined into one Python program."""

import re

from workspaces.checks.scripts.program import CellStart, Program, UnparsableError, parse_python
from workspaces.text.notebooks import Notebook
from workspaces.text.patterns import lazy_pattern

# A line for IPython or the shell, such as `%cd data`, `!ls`, `files = !ls` or `pip install x`.
_MAGIC_LINE = lazy_pattern(
    r"^([ \t]*+)(?:(?:\w++ *+= *+)?(?:%%?[A-Za-z]|!(?!=))|pip3? install )(?:.*\\\n)*+.*", re.MULTILINE
)
_IN_PLACE_OF_MAGIC = "pass  # "
_OTHER_LANGUAGE = lazy_pattern(r"\s*%%(?!time|capture|prun|(?:write)?file +\S+\.py\b)")


def code_size(notebook: Notebook) -> int:
    """Return the number of characters in a notebook's code cells."""
    return sum(len(cell.source) for cell in notebook.cells if cell.kind == "code")


def notebook_program(path: str, notebook: Notebook) -> tuple[Program, list[int]]:
    """Return a notebook as one program, and the numbers of the cells that could not be parsed."""
    sources = {
        cell.number: _without_magics(cell.source)
        for cell in notebook.cells
        if cell.kind == "code" and not _OTHER_LANGUAGE.match(cell.source)
    }
    try:
        return _joined(path, sources), []
    except UnparsableError:
        readable = {number: source for number, source in sources.items() if _can_be_parsed(source)}
        return _joined(path, readable), [number for number in sources if number not in readable]


def magic_lines(program: Program) -> list[str]:
    """Return the lines of a notebook that were for IPython or the shell."""
    return [line for line in program.lines if _IN_PLACE_OF_MAGIC in line] if program.cell_starts else []


def _without_magics(source: str) -> str:
    """Turn each line that is not Python into a comment on `pass`, so that the others keep their numbers."""
    return _MAGIC_LINE.sub(_as_comment, source)


def _as_comment(magic: re.Match[str]) -> str:
    indent = magic[1]
    return indent + _IN_PLACE_OF_MAGIC + magic[0].removeprefix(indent).replace("\n", "\n# ")


def _can_be_parsed(source: str) -> bool:
    try:
        parse_python(source)
    except UnparsableError:
        return False
    return True


def _joined(path: str, sources_by_cell: dict[int, str]) -> Program:
    starts = []
    line = 1
    for number, source in sources_by_cell.items():
        starts.append(CellStart(line, number))
        line += source.count("\n") + 1
    source = "\n".join(sources_by_cell.values())
    return Program(path, source, parse_python(source), cell_starts=starts)

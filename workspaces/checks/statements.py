"""A write-up as its statements: the sentences, and the rows of its tables."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from msgspec import Struct

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.records import tex
from workspaces.checks.written_numbers import ProseNumber, blank_non_results, parse_numbers
from workspaces.checks.written_tables import (
    WrittenRow,
    WrittenTable,
    as_plain_text,
    find_written_tables,
)
from workspaces.evidence.fences import MarkdownBlock
from workspaces.files.trees import suffix
from workspaces.once import once
from workspaces.readers.prose import plain_sentences
from workspaces.text.patterns import lazy_pattern

MAX_HEADING_LENGTH = 200
MAX_HEADING_LEVEL = 6
MAX_STATEMENTS = 100_000
MAX_WORDS_LENGTH = 2000

_HEADING = lazy_pattern(r"#{1,6} |\\(?:sub)*+section\b")
_STATEMENT_END = lazy_pattern(
    r"[.!?](?<!\bvs\.)(?<!\bal\.)(?<!\b[a-z]\.)(?<!Fig\.)(?<!Eq\.)(?<!\n\d\.)[*_)\"”]*+"
    r"(?=\s++[^a-z\d\s(]|\r?\n\d\d?(?:\.\d\d?){0,2} [A-Z])"  # the next sentence, or a PDF's numbered heading
    r"|\n(?=[ \t>]*+(?:\r?\n|[-*+•] |\d{1,2}[.)] |[#|]|\*\*"
    r"|\\(?:item|begin|end|caption|para|(?:sub)*+section)))"
    r"|^(?:#|\\(?:sub)*+section)[^\n]*+",
    re.MULTILINE,
)
_TEX_REFERENCE = lazy_pattern(r"\\(?:cite[a-z]*+|[a-zA-Z]*ref|label|begin|end)\{[^{}]*+\}")
_TEX_COMMAND = lazy_pattern(r"\\[a-zA-Z]++|~")
_NOT_SPACE = lazy_pattern(r"\S")
_LINE_END = lazy_pattern(r"\n")


@dataclass(eq=False)
class Section:
    """A heading, and the statements up to the next one."""

    heading: str = ""
    statements: list["Statement"] = field(default_factory=list)
    level: int = 0  # 1 for a title, and 0 before any heading
    outer: "Section | None" = None

    @once
    def headings(self) -> tuple[str, ...]:
        """Its heading and those above it, the nearest first. A title is left out."""
        return (self.heading, *self.outer.headings) if self.level > 1 and self.outer else ()


class _Prose:
    """A block of prose, and how to say where a character of it stands."""

    def __init__(self, path: str, block: MarkdownBlock) -> None:
        self.path = path
        self.block = block
        self.is_tex = suffix(path) == ".tex"
        self.text = tex.without_comments(block.text) if self.is_tex else block.text
        self.results_only = blank_non_results(self.text)

    @once
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in _LINE_END.finditer(self.text))]

    def place(self, offset: int) -> tuple[str, int]:
        line = bisect_right(self._line_starts, offset) - 1
        return self.block.at_line(self.path, self.block.first_line + line), offset - self._line_starts[line]


class Statement(Struct, frozen=True, eq=False, dict=True):
    """A sentence or a table's row. All offsets count from the start of the block that holds it."""

    prose: _Prose
    start: int
    end: int
    section: Section
    numbers: list[ProseNumber]
    lead_in: str = ""  # a table's caption, or the statement before a table or a list
    table: WrittenTable | None = None
    row: WrittenRow = []

    @property
    def path(self) -> str:
        return self.prose.path

    @once
    def text(self) -> str:
        return self.prose.text[self.start : self.end]

    @once
    def plain_text(self) -> str:
        return as_plain_text(self.text)

    @once
    def words(self) -> str:
        """Its start as it would be quoted, without markup. A row's cells are joined by dots."""
        if self.row:
            return " · ".join(cell.text for cell in self.row if cell.text)[:MAX_WORDS_LENGTH]
        text = " ".join(self.text[:MAX_WORDS_LENGTH].split())
        if self.prose.is_tex:
            return " ".join(_TEX_COMMAND.sub(" ", as_plain_text(_TEX_REFERENCE.sub("", text))).split())
        return " ".join(plain_sentences(text))

    @property
    def is_heading(self) -> bool:
        return bool(_HEADING.match(self.prose.text, self.start))

    @once
    def at(self) -> str:
        return self.prose.place(self.start)[0]

    def column_of(self, number: ProseNumber) -> int | None:
        """Return the position in `row` of the cell that holds a number."""
        for column, cell in enumerate(self.row):
            if cell.start <= number.start < cell.end:
                return column
        return None


def statements_of(workspace: CheckedWorkspace) -> list[Statement]:
    """Return the write-up's statements in reading order. They are read once for all who ask."""
    return workspace.shared(_read_statements)


def statements_with(workspace: CheckedWorkspace, *cues: str) -> list[Statement]:
    """Return the statements that hold any of some pieces of text, given in lower case.

    This is many times quicker than trying a pattern on every statement, so it comes first.
    """
    statements = statements_of(workspace)
    text, starts = workspace.shared(_join_statements)
    positions = set()
    for cue in cues:
        offset = text.find(cue)
        while offset >= 0:
            position = bisect_right(starts, offset) - 1
            positions.add(position)
            offset = text.find(cue, starts[position + 1])
    return [statements[position] for position in sorted(positions)]


def _join_statements(workspace: CheckedWorkspace) -> tuple[str, list[int]]:
    """Return all statements as one text in lower case, with the offset of each and of the end."""
    texts = [" ".join(statement.text.lower().split()) + "\n" for statement in statements_of(workspace)]
    return "".join(texts), [0, *accumulate(map(len, texts))]


def tables_of(workspace: CheckedWorkspace) -> dict[WrittenTable, list[Statement]]:
    """Return the rows of each table of the write-up."""
    return workspace.shared(_gather_tables)


def _gather_tables(workspace: CheckedWorkspace) -> dict[WrittenTable, list[Statement]]:
    rows_by_table: dict[WrittenTable, list[Statement]] = {}
    for statement in statements_of(workspace):
        if statement.table and statement.row:
            rows_by_table.setdefault(statement.table, []).append(statement)
    return rows_by_table


def _read_statements(workspace: CheckedWorkspace) -> list[Statement]:
    statements: list[Statement] = []
    for path, blocks in workspace.prose.items():
        for statement in statements_in(path, blocks):
            if len(statements) == MAX_STATEMENTS:
                workspace.note_skipped(f"Only the first {MAX_STATEMENTS:,} sentences were read.")
                return statements
            statements.append(statement)
    return statements


def statements_in(path: str, blocks: Iterable[MarkdownBlock]) -> Iterator[Statement]:
    """Yield the statements of one file's blocks."""
    reader = _PageReader()
    for block in blocks:
        yield from reader.read(_Prose(path, block))


class _PageReader:
    """Cuts the blocks of one page into statements, and keeps track of the section that they are in."""

    def __init__(self) -> None:
        self._section = Section()
        self._last_sentence = ""
        self._lead_in = ""

    def read(self, prose: _Prose) -> Iterator[Statement]:
        position = 0
        for table in find_written_tables(prose.text, suffix(prose.path)):
            yield from self._sentences(prose, position, table.start)
            lead_in = table.caption or self._last_sentence
            position = table.start
            for row in table.rows:
                if numbers := parse_numbers(prose.results_only, position, row[0].start):  # in the headings
                    yield self._add(Statement(prose, position, row[0].start, self._section, numbers, lead_in))
                position = row[-1].end
                numbers = parse_numbers(prose.results_only, row[0].start, position)
                yield self._add(
                    Statement(prose, row[0].start, position, self._section, numbers, lead_in, table, row)
                )
        yield from self._sentences(prose, position, len(prose.text))

    def _sentences(self, prose: _Prose, start: int, end: int) -> Iterator[Statement]:
        ends = [match.end() for match in _STATEMENT_END.finditer(prose.text, start, end)]
        for sentence_end in [*ends, end]:
            if first := _NOT_SPACE.search(prose.text, start, sentence_end):
                yield self._sentence(prose, first.start(), sentence_end)
            start = sentence_end

    def _sentence(self, prose: _Prose, start: int, end: int) -> Statement:
        opening = prose.text[start : min(end, start + MAX_HEADING_LENGTH)].rstrip()
        if _HEADING.match(opening):
            self._open_section(opening)
        if not opening.startswith(("- ", "* ", "\\item")):
            self._lead_in = ""
        numbers = parse_numbers(prose.results_only, start, end)
        statement = Statement(prose, start, end, self._section, numbers, self._lead_in)
        self._last_sentence = opening
        if opening.rstrip("*").endswith(":"):
            self._lead_in = opening
        return self._add(statement)

    def _open_section(self, heading: str) -> None:
        marks = heading.partition(" ")[0]
        level = min(marks.count("#") or 2 + marks.partition("{")[0].count("sub"), MAX_HEADING_LEVEL)
        outer = self._section
        while outer.outer and outer.level >= level:
            outer = outer.outer
        self._section = Section(heading, level=level, outer=outer)

    def _add(self, statement: Statement) -> Statement:
        self._section.statements.append(statement)
        return statement

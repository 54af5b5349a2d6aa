"""What the specification documents say of each target."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Remark
from workspaces.readers.paper_replication.layout import ASSUMPTIONS, TARGETS, WorkspaceLayout
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line

MAX_PASSAGES_PER_TARGET = 6
_MAX_LINES_READ = 5000
_MAX_PASSAGE_LENGTH = 700

_BLANK_ITEM_HEADING_OR_ROW = lazy_pattern(r"\s*($|[-*+] |\d+[.)] |#|\|)")
_ITEM_OR_HEADING_MARK = lazy_pattern(r"^\s*([-*+]|\d+[.)]|#+) ")


class _RawPassage(NamedTuple):
    first_line: int
    lines: list[str]


def read_passages(layout: WorkspaceLayout) -> list[Remark]:
    """Return the paragraphs, list items and table rows of the documents on targets and on assumptions."""
    passages = []
    for path in layout.find_all(TARGETS, ASSUMPTIONS):
        for first_line, lines in _split_passages(layout.files.text(path)):
            at = at_lines(path, first_line, first_line + len(lines) - 1)
            passages.append(Remark(_as_plain_line(lines), at))
    return passages


def _split_passages(markdown: str) -> Iterator[_RawPassage]:
    """Split Markdown at blank lines, and before each list item, heading and table row."""
    passage = None
    for line_number, line in enumerate(markdown.split("\n")[:_MAX_LINES_READ], 1):
        if passage and _BLANK_ITEM_HEADING_OR_ROW.match(line):
            yield passage
            passage = None
        if passage:
            passage.lines.append(line)
        elif line.strip():
            passage = _RawPassage(line_number, [line])
    if passage:
        yield passage


def _as_plain_line(lines: list[str]) -> str:
    """Join a passage's lines, without the mark at its start. A table row's cells are joined by dots."""
    text = _ITEM_OR_HEADING_MARK.sub("", " ".join(lines))
    text = text.strip("| ").replace(" | ", " · ")
    return one_line(text, _MAX_PASSAGE_LENGTH)


def passages_naming(target_id: str, passages: list[Remark]) -> tuple[Remark, ...]:
    """Return the first of `passages` that have `target_id` as a whole word."""
    if not target_id:
        return ()
    whole_word = re.compile(rf"(?<![\w-]){re.escape(target_id)}(?![\w-])")
    # The test for a substring is much quicker than the pattern, and rules most out.
    naming = (
        passage for passage in passages if target_id in passage.text and whole_word.search(passage.text)
    )
    return tuple(islice(naming, MAX_PASSAGES_PER_TARGET))

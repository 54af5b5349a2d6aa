"""Tell apart the sections that share a page of a PDF, whose locators name only the page."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.statements import Statement
from workspaces.evidence.locators import Locator


class _SectionStart(NamedTuple):
    offset: int  # of the heading in the text of its page
    target_id: str


def targets_elsewhere_on_page(
    workspace: CheckedWorkspace, statement: Statement, offset: int
) -> tuple[str, ...]:
    """Return the ids of the targets that have a statement's page, but whose sections do not hold `offset`."""
    starts = workspace.shared(_find_section_starts).get(statement.at)
    if not starts:
        return ()
    begun = [start.target_id for start in starts if start.offset <= offset]
    if not begun:
        return tuple(start.target_id for start in starts)
    return tuple(other for other in workspace.targets_presented_by(statement.at) if other != begun[-1])


def _find_section_starts(workspace: CheckedWorkspace) -> dict[str, list[_SectionStart]]:
    """Return, by the locator of each page, where the targets start whose titles are headings on it."""
    ids_by_page: dict[str, dict[str, str]] = {}
    for target in workspace.evidence.targets:
        if Locator.parse(target.at).page and (letters := _letters_of(target.title)):
            ids_by_page.setdefault(target.at, {})[letters] = target.id
    return {
        block.place: list(_headings_in(block.text, ids_by_page[block.place]))
        for blocks in workspace.prose.values()
        for block in blocks
        if block.place in ids_by_page
    }


def _headings_in(text: str, ids_by_letters: dict[str, str]) -> Iterator[_SectionStart]:
    for line in re.finditer(r".+", text):
        if target_id := ids_by_letters.get(_letters_of(line[0])):
            yield _SectionStart(line.start(), target_id)


def _letters_of(heading: str) -> str:
    """Drop what differs between a title and its line on the page: numbering, spacing and capitals."""
    return "".join(filter(str.isalpha, heading)).lower()

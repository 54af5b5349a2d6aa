"""Read one page of a logbook, and describe it as a target and as runs."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from workspaces.evidence import references
from workspaces.evidence.fences import OUTPUT_LANGUAGES, MarkdownBlock, cell_blocks
from workspaces.evidence.locators import at_cell, at_lines
from workspaces.evidence.model import Cell, Metric, Page, Remark, Run, Standing, Target
from workspaces.evidence.printed_metrics import PrintedText
from workspaces.files.trees import FileTree, ancestors, suffix
from workspaces.readers import prose
from workspaces.readers.base import TolerantFiles
from workspaces.readers.trackio.cells import page_heading, split_cells
from workspaces.readers.trackio.manifest import PageEntry
from workspaces.readers.trackio.roots import INDEX_PAGE
from workspaces.text.patterns import lazy_pattern

MAX_METRICS_KEPT = 500  # to show on a case; an anchor searches the whole page

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".html")
# Lines that Trackio writes when it captures a run.
_ELIDED_LINE = lazy_pattern(r"^\.\.\. \[\d+ chars elided\] \.\.\.$", re.MULTILINE)
_EXIT_LINE = lazy_pattern(r"^exit -?\d+", re.MULTILINE)


@dataclass(frozen=True)
class PageContent:
    """A page with the text of its cells, which evidence does not keep."""

    page: Page
    blocks_by_cell: dict[Cell, list[MarkdownBlock]]
    heading: str = ""  # which may say more than the manifest's title

    @property
    def blocks(self) -> list[MarkdownBlock]:
        return [block for blocks in self.blocks_by_cell.values() for block in blocks]


def read_page(files: TolerantFiles, entry: PageEntry, root: str) -> PageContent:
    """Read a page of the logbook whose files start in the folder `root`."""
    text = files.text(entry.path)
    lines = text.split("\n")
    blocks_by_cell = {}
    for cell in split_cells(files, entry.path, artifact_folders=ancestors(root)):
        blocks = cell_blocks(lines, cell)
        is_typed = bool(cell.command) and not _was_recorded(cell, blocks)
        blocks_by_cell[replace(cell, typed=is_typed)] = blocks
    heading = page_heading(text)
    title = entry.title or heading or entry.slug
    page = Page(entry.path, title, entry.listed, cells=tuple(blocks_by_cell), slug=entry.slug)
    return PageContent(page, blocks_by_cell, heading)


def _was_recorded(cell: Cell, blocks: list[MarkdownBlock]) -> bool:
    """Return whether Trackio itself ran a cell's command.

    Its own capture writes a duration and an exit line. A typed cell usually lacks one of them.
    """
    if not cell.command or cell.seconds is None:
        return False
    return any(block.language is None and _EXIT_LINE.search(block.text) for block in blocks)


def page_as_target(content: PageContent, tree: FileTree, *, listed: bool) -> Target:
    """Describe a page as a unit of work, whose id is its slug."""
    page = content.page
    is_summary = prose.is_summary_page(page.slug, page.title) or page.path.endswith(INDEX_PAGE)
    paragraphs = prose.split_paragraphs(page.path, content.blocks)
    verdict = prose.stated_verdict(paragraphs, _titles(content))
    limitations = prose.stated_limitations(paragraphs)
    if verdict:  # nothing is quoted twice
        limitations = [limitation for limitation in limitations if limitation.text not in verdict.text]
    cited_files = _cited_files(content, tree)
    first_source = next((path for path in cited_files if suffix(path) not in _PICTURE_SUFFIXES), page.path)
    return Target(
        id=page.slug,
        title=page.title,
        path=page.path,
        at=page.path,
        recorded=verdict,
        recorded_is_quotation=True,
        claim_numbers=() if is_summary else prose.claim_numbers(page.title, page.slug),
        listed=listed,
        is_summary=is_summary,
        evidence_kind=_describe_evidence(content, cited_files),
        metrics=tuple(islice(_printed_metrics(content), MAX_METRICS_KEPT)),
        passages=tuple(limitations[: prose.MAX_LIMITATIONS_QUOTED]),
        shown=(page.path,),
        files=tuple(dict.fromkeys([page.path, *cited_files])),
        source=first_source,
    )


def _titles(content: PageContent) -> list[Remark]:
    """Return the title of a page, those of its cells, and its heading."""
    page = content.page
    first_line = at_lines(page.path, 1)
    cell_titles = [Remark(cell.title, at_cell(page.path, cell.number)) for cell in page.cells if cell.title]
    return [Remark(page.title, first_line), *cell_titles, Remark(content.heading, first_line)]


def _cited_files(content: PageContent, tree: FileTree) -> list[str]:
    """Return the files that a page's prose, commands and artifact cells name, each once."""
    page = content.page
    prose_texts = [block.text for block in content.blocks if block.language is None]
    commands = [cell.command for cell in page.cells]
    written = "\n".join([*prose_texts, *commands])
    named_files = references.cited_files(tree, written, posixpath.dirname(page.path))
    artifacts = [cell.artifact for cell in page.cells if cell.artifact]
    return list(dict.fromkeys([*named_files, *artifacts]))


def _printed_metrics(content: PageContent) -> Iterator[Metric]:
    """Yield the named values in a page's outputs, except those of commands that failed."""
    for cell, blocks in content.blocks_by_cell.items():
        if cell.exit_code:
            continue
        for output in _outputs_among(blocks):
            yield from PrintedText.in_file(output.text, content.page.path, output.first_line).pairs()


def _outputs_among(blocks: list[MarkdownBlock]) -> list[MarkdownBlock]:
    return [block for block in blocks if block.language in OUTPUT_LANGUAGES]


def _describe_evidence(content: PageContent, cited_files: list[str]) -> str:
    """Say what a page rests on, as in "2 recorded runs, 1 figure"."""
    counts = {"recorded run": 0, "typed output": 0, "figure": 0, "cited file": len(cited_files)}
    for cell, blocks in content.blocks_by_cell.items():
        if _was_recorded(cell, blocks):
            counts["recorded run"] += 1
        elif cell.command or _outputs_among(blocks):
            counts["typed output"] += 1
        if cell.kind == "figure":
            counts["figure"] += 1
    return prose.describe_evidence(counts)


def runs_on_page(content: PageContent, target_id: str) -> list[Run]:
    """Return a run for each cell that has a command."""
    last_cell_by_command = {cell.command: cell for cell in content.page.cells}
    runs = []
    for cell, blocks in content.blocks_by_cell.items():
        if not cell.command:
            continue
        is_repeated_later = last_cell_by_command[cell.command].number != cell.number
        is_cut_short = any(_ELIDED_LINE.search(output.text) for output in _outputs_among(blocks))
        runs.append(
            Run(
                id=f"{target_id}#{cell.number}",
                label=cell.title,
                command=cell.command,
                exit_code=cell.exit_code,
                standing=_run_standing(cell, is_repeated_later),
                at=at_cell(content.page.path, cell.number),
                seconds=cell.seconds,
                targets=(target_id,),
                note="Output cut short" if is_cut_short else "",
            )
        )
    return runs


def _run_standing(cell: Cell, is_repeated_later: bool) -> Standing:
    """Return the standing of a cell's run. A logbook has no provenance, so no run is accepted."""
    if cell.exit_code:
        return "failed"
    return "replaced" if is_repeated_later else "supporting"

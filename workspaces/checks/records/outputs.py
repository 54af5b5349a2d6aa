"""What the runs on a logbook's pages printed."""

from workspaces.checks.base import CheckedWorkspace
from workspaces.evidence.fences import OUTPUT_LANGUAGES, MarkdownBlock
from workspaces.evidence.locators import at_cell


def outputs_by_run(workspace: CheckedWorkspace) -> dict[str, list[MarkdownBlock]]:
    """Return the blocks of output of each cell that has a command, by the cell's locator."""
    outputs: dict[str, list[MarkdownBlock]] = {}
    for page_block in workspace.page_blocks:
        if page_block.cell.command and page_block.block.language in OUTPUT_LANGUAGES:
            outputs.setdefault(at_cell(page_block.path, page_block.cell.number), []).append(page_block.block)
    return outputs

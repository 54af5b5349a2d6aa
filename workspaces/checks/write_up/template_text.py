"""A scaffold's instructions to the author, still in the write-up."""

import re
from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.evidence.fences import MarkdownBlock
from workspaces.evidence.model import Finding, Severity
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import line_at, one_line

# A page with more words than this has been written, whatever was left beside them.
MAX_WORDS_UNWRITTEN = 60
MAX_PLACEHOLDER_HTML_LENGTH = 999  # anything longer is a real figure or poster
MAX_QUOTED = 100

# A line that starts with a scaffold's phrase or a to-do. The group leaves out its list or quotation marks.
TEMPLATE_LINE = lazy_pattern(
    r"^[ \t>*-]{0,8}((?:Write a \d[–-]\d sentence outcome-first summary|Document setup, runs, and results for"
    r"|Add a reproduction bundle artifact cell here|Replace this (?:note|cell|text|section|paragraph) with"
    r"|(?:<p>)?Build a reproduction poster with|Lorem ipsum|\[TODO\b|TODO:|(?:TODO|TBD)\.?$"
    r"|REPLACE_ME|<fill[ >-]).*)",
    re.MULTILINE,
)


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the first template line in each file: as a warning, unless the file is otherwise written."""
    pages_with_runs = {page_block.path for page_block in workspace.page_blocks if page_block.cell.command}
    for path, blocks in _searched_blocks(workspace).items():
        for block in blocks:
            template = TEMPLATE_LINE.search(block.text)
            if not template:
                continue
            is_written = _count_own_words(blocks) > MAX_WORDS_UNWRITTEN or path in pages_with_runs
            severity: Severity = "info" if is_written else "warning"
            message = f"Template text is left in: “{one_line(template[1], MAX_QUOTED)}”"
            at = block.at_line(path, block.first_line + line_at(block.text, template.start()) - 1)
            targets = workspace.targets_presented_by(at)
            yield Finding("template-text", severity, message, at, targets=targets)
            break


def _searched_blocks(workspace: CheckedWorkspace) -> dict[str, list[MarkdownBlock]]:
    """Return each file's prose, followed by its HTML blocks that are short enough to be placeholders."""
    blocks_by_path = {path: list(blocks) for path, blocks in workspace.prose.items()}
    for page_block in workspace.page_blocks:
        block = page_block.block
        if block.language == "html" and len(block.text) <= MAX_PLACEHOLDER_HTML_LENGTH:
            blocks_by_path.setdefault(page_block.path, []).append(block)
    return blocks_by_path


def _count_own_words(blocks: list[MarkdownBlock]) -> int:
    """Count the words outside template lines."""
    return sum(len(TEMPLATE_LINE.sub("", block.text).split()) for block in blocks)

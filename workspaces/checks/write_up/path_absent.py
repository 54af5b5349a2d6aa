"""Paths that a page cites and the upload lacks. Most name someone else's code, so this is only a fact."""

import posixpath
from collections.abc import Iterator
from itertools import chain

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.write_up.paths import named_paths
from workspaces.evidence import references
from workspaces.evidence.fences import MarkdownBlock
from workspaces.evidence.model import Finding
from workspaces.files.trees import suffix
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count

_MAX_PLACES = 100  # whose targets a finding names
# A Markdown link to the web, with its text, or a bare address.
_WEB_LINK = lazy_pattern(r"\[[^\[\]\n]{0,300}\]\(https?:[^\s)]*+|https?://\S+")


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each file of the write-up that cites absent paths, once, at the first of them."""
    tree = workspace.tree
    uploaded_endings = {_last_folder_and_name(path) for path in tree}
    for path, blocks in workspace.prose.items():
        first_places_by_absent_path: dict[str, str] = {}
        for at, cited in _cited_paths(path, blocks):
            # Authors also write paths from folders that are not above the page.
            if _last_folder_and_name(cited) in uploaded_endings:
                continue
            if not references.resolve_reference(tree, cited, posixpath.dirname(path)):
                first_places_by_absent_path.setdefault(cited, at)
        if absent := list(first_places_by_absent_path):
            message = (
                f"This cites {format_count(len(absent), 'file')} that the upload lacks: {first_few(absent)}."
            )
            places = list(first_places_by_absent_path.values())
            targets = dict.fromkeys(chain(*map(workspace.targets_presented_by, places[:_MAX_PLACES])))
            yield Finding("path-absent", "info", message, places[0], targets=tuple(targets))


def _cited_paths(path: str, blocks: list[MarkdownBlock]) -> Iterator[tuple[str, str]]:
    """Yield each path with a folder that the blocks name outside web links, after its locator."""
    for block in blocks:
        text = block.text
        if suffix(path) == ".tex":  # so that `\texttt{out/a\_b.csv}` reads as a path
            text = text.replace("\\_", "_").replace("{", " ")
        for line_number, line in enumerate(text.split("\n"), block.first_line):
            if "/" not in line:
                continue
            for cited in named_paths(_WEB_LINK.sub(" ", line)):
                if "/" in cited:
                    yield block.at_line(path, line_number), cited


def _last_folder_and_name(path: str) -> str:
    return "/".join(path.split("/")[-2:])

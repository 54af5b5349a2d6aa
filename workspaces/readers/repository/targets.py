"""Describe the cuts and pages of a write-up as targets."""

import posixpath
from collections.abc import Collection, Sequence

from workspaces.evidence import references
from workspaces.evidence.locators import path_of
from workspaces.evidence.model import Target
from workspaces.files.trees import FileTree, ancestors, suffix
from workspaces.readers import prose
from workspaces.readers.outlines.cuts import Cut, plain_words
from workspaces.readers.outlines.headings import is_back_matter
from workspaces.readers.outlines.model import Block, Outline, excerpts_of, paragraphs_of
from workspaces.readers.repository.inventory import PICTURE_SUFFIXES, SCRIPT_SUFFIXES
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count, one_line

_MAX_CITING_LENGTH = 200_000
_GRAPHICS = lazy_pattern(r"\\includegraphics\s*(?:\[[^\[\]]*\])?\s*\{([^{}]+)\}")


def target_from_cut(cut: Cut, tree: FileTree, own_files: Collection[str]) -> Target:
    """Describe a cut as a unit of work, which rests on its pages and on the author's files that it names."""
    blocks = cut.blocks
    excerpts = excerpts_of(cut.stretches)
    pages = tuple(dict.fromkeys(path_of(block.at) for block in blocks))
    cited = [path for path in _cited_files(blocks, tree) if path in own_files and path not in pages]
    verdict = cut.verdict
    limitations = prose.stated_limitations(paragraphs_of(blocks))
    if verdict:  # nothing is quoted twice
        limitations = [limitation for limitation in limitations if limitation.text not in verdict.text]
    first_source = next((path for path in cited if suffix(path) not in (*PICTURE_SUFFIXES, ".pdf")), None)
    return Target(
        id=cut.id,
        title=cut.title,
        path=path_of(excerpts[0]),
        at=excerpts[0],
        recorded=verdict,
        recorded_is_quotation=True,
        claim_numbers=cut.claim_numbers,
        evidence_kind=_describe_evidence(blocks, cited),
        passages=tuple(limitations[: prose.MAX_LIMITATIONS_QUOTED]),
        shown=pages,
        files=(*pages, *cited),
        source=first_source or excerpts[0],
        scripts=tuple(path for path in cited if suffix(path) in SCRIPT_SUFFIXES),
        excerpts=excerpts,
    )


def target_from_document(outline: Outline, tree: FileTree, own_files: Collection[str]) -> Target:
    """Describe a whole document as a unit of work, whose id is its path."""
    opens_with_chores = outline.kind == "notebook" and any(map(is_back_matter, outline.sections[:1]))
    title = "" if opens_with_chores else one_line(plain_words(outline.title))
    own_pages = (outline.path, *outline.includes)
    cited = [
        path for path in _cited_files(outline.blocks, tree) if path in own_files and path not in own_pages
    ]
    return Target(
        id=outline.path,
        title=title or posixpath.basename(outline.path),
        path=outline.path,
        at=outline.path,
        recorded=prose.stated_verdict(paragraphs_of(outline.blocks), titles=[]),
        recorded_is_quotation=True,
        evidence_kind=_describe_evidence(outline.blocks, cited),
        shown=(outline.path,),
        files=(*own_pages, *cited),
        source=outline.path,
        scripts=tuple(path for path in cited if suffix(path) in SCRIPT_SUFFIXES),
    )


def target_from_results(result_files: Sequence[str]) -> Target:
    """Describe the result files of a repository that has no write-up as one unit of work."""
    nearest_first = sorted(result_files, key=lambda path: path.count("/"))
    return Target(
        id="results",
        title="The results, which have no write-up",
        path=nearest_first[0],
        at=nearest_first[0],
        evidence_kind=format_count(len(result_files), "result file"),
        shown=tuple(nearest_first[:3]),
        files=tuple(nearest_first[: references.MAX_CITED]),
        source=nearest_first[0],
    )


def _cited_files(blocks: Sequence[Block], tree: FileTree) -> list[str]:
    """Return the files that some blocks name, each once."""
    texts_by_folder: dict[str, list[str]] = {}
    for block in blocks:
        texts_by_folder.setdefault(posixpath.dirname(path_of(block.at)), []).append(block.text)
    cited = []
    for folder, texts in texts_by_folder.items():
        text = "\n".join(texts)[:_MAX_CITING_LENGTH]
        cited += references.cited_files(tree, text, folder)
        for name in _GRAPHICS.findall(text):  # LaTeX lets the extension be left out
            found = (tree.find(name + ending, *ancestors(folder)) for ending in (".pdf", *PICTURE_SUFFIXES))
            cited += list(filter(None, found))[:1]
    return list(dict.fromkeys(cited))[: references.MAX_CITED]


def _describe_evidence(blocks: Sequence[Block], cited: list[str]) -> str:
    """Say what a stretch shows, as in "1 table, 2 figures"."""
    tables = {block.table_at or block.at for block in blocks if block.kind in ("row", "table")}
    counts = {
        "table": len(tables),
        "figure": sum(1 for block in blocks if block.kind == "figure"),
        "saved output": sum(1 for block in blocks if block.kind == "output"),
        "cited file": sum(1 for path in cited if suffix(path) not in PICTURE_SUFFIXES),
    }
    return prose.describe_evidence(counts)

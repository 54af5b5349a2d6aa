"""Which paper a repository is about. An id that it only mentions is offered to a person, never used."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Remark
from workspaces.files.trees import FileTree
from workspaces.readers.outlines.cuts import plain_words
from workspaces.readers.outlines.model import Block, Outline
from workspaces.readers.repository.inventory import Inventory
from workspaces.text import paper_ids
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import line_at, one_line

_MAX_OPENING_BLOCKS = 12
_MAX_BLOCK_LENGTH = 3000
_MAX_HINTS = 5
_MAX_CARD_BYTES = 5000
_MAX_RESULT_FILES = 5
_MAX_RESULT_BYTES = 50_000

_CARD_TAG = lazy_pattern(r"(?<![\w-])(?:paper-[A-Za-z0-9]{10,11}|arxiv:\d{4}\.\d{4,5})\b")
# "**Paper ID:** `aIH1jyU37z`", "OpenReview: aIH1jyU37z" or "arXiv id `2605.03907`".
_LABELLED_ID = lazy_pattern(
    r"(?:\bpaper|\bopenreview|^\W*arxiv)(?:[ _]?(?:id|forum))?[*:= ]+[`\[(]*"
    r"(?P<id>[A-Za-z0-9]{10,11}|\d{4}\.\d{4,5})\b(?!\.org)",
    re.IGNORECASE | re.MULTILINE,
)
_LABELLED_TITLE = lazy_pattern(
    r"^\W*(?:(?:original )?paper|(?:paper )?title)\W*:\W*(.{15,})$", re.IGNORECASE | re.MULTILINE
)
_ID_FIELD = lazy_pattern(r'"(?:paper|openreview|arxiv)_id":\s*"([^"]{9,40})"')
_ARXIV_ID_IN_NAME = lazy_pattern(r"(?<!\d)(\d{4})[._](\d{4,5})(?!\d)")
_INTRODUCES = lazy_pattern(r"paper|overview|about|introduction|abstract|summary|description", re.IGNORECASE)
_OTHER_SUBJECT = lazy_pattern(r"install|requi|depend|usage|start|set-?up|data|model|contents", re.IGNORECASE)
_NAMES_THE_PAPER = lazy_pattern(
    r"\W*(?:the )?(?:(?:original|source|target|reference) )?paper(?: \w+)?\W*", re.IGNORECASE
)
_WHERE_TO_FIND_IT = lazy_pattern(r"[ (\[,.·—–-]{0,4}\b(?:openreview|arxiv|doi\b|https?://).*", re.IGNORECASE)
_BADGE = lazy_pattern(r"\[!\[[^\]]*\]\([^)]*\)\]\([^)]*zenodo[^)]*\)")
_ARCHIVE_DOI = lazy_pattern(r"10\.(?:5281/zenodo|17605/osf|6084/m9|7910/dvn)", re.IGNORECASE)
_REPRODUCING = r"(?:reproduc\w+|replicat\w+|repro|re-?implementation)"
# "ICML 2026 Reproduction: Wave networks", "Replication of Wave networks" or "Wave networks — reproduction".
_BEFORE_PAPER_TITLE = lazy_pattern(
    rf"^(?:\[re\] |(?:\w+ ){{0,3}}{_REPRODUCING}(?: \w+)?(?: of |: | [—–-] )|reproducing )", re.IGNORECASE
)
_AFTER_PAPER_TITLE = lazy_pattern(
    r"(?: [—–-] (?:\w+ ){0,3}|:? )(?:reproduction|replication|repro)(?: \w+)?$", re.IGNORECASE
)


@dataclass(frozen=True)
class PaperGuess:
    """The ids of the paper that a repository seems to be about, each with its place, and other ids in it."""

    ids: tuple[Remark, ...]
    hints: tuple[str, ...]


def guess_paper(tree: FileTree, outlines: Sequence[Outline], reference: Remark | None = None) -> PaperGuess:
    """Take the ids that the README or the write-up declares or, with none, the first that one opens with.

    `reference` is what a `codecheck.yml` names, which comes before all else.
    """
    mentioned = [found for outline in outlines for found in _mentions(outline.blocks)]
    declared = [found for outline in outlines for found in _declared_ids(tree, outline)]
    if reference:
        declared = list(_mentions([Block("paragraph", reference.text, reference.at)]))
    opening = [found for outline in outlines for found in _mentions(_opening_of(outline))]
    opening = [found for found in opening if not _ARCHIVE_DOI.match(found.text)]
    surest = declared if declared or reference else opening[:1]
    named_with_it = [found for found in opening if surest and found.at == surest[0].at]
    chosen = _first_of_each_scheme([*surest, *named_with_it])
    others = paper_ids.unique_paper_ids([found.text for found in [*declared, *mentioned]])
    hints = [paper_id for paper_id in others if paper_id not in {found.text for found in chosen}]
    return PaperGuess(tuple(chosen), tuple(hints[:_MAX_HINTS]))


def ids_in_other_files(tree: FileTree, inventory: Inventory) -> tuple[Remark, ...]:
    """Return the one paper's id that the result files record, or else that copies of a paper are named by."""
    recorded = []
    json_files = [path for path in inventory.result_files if path.endswith(".json")]
    for path in sorted(json_files, key=lambda path: path.count("/"))[:_MAX_RESULT_FILES]:
        if field := _ID_FIELD.search(tree.text(path, _MAX_RESULT_BYTES)):
            recorded.append(Remark(paper_ids.normalise_paper_id(field[1]), path))
    named = []
    for path in inventory.not_the_authors:
        if name := _ARXIV_ID_IN_NAME.search(path):
            named.append(Remark(f"{name[1]}.{name[2]}", path))
    for found in (recorded, named):
        ids = [remark for remark in found if paper_ids.looks_like_paper_id(remark.text)]
        if len({remark.text for remark in ids}) == 1:
            return (ids[0],)
    return ()


def guess_paper_title(outline: Outline) -> str:
    """Return the title that a document gives for its paper, or its own without the words for reproducing."""
    for block in _opening_of(outline):
        labelled = _LABELLED_TITLE.search(block.text[:_MAX_BLOCK_LENGTH]) if block.is_prose else None
        words = plain_words(labelled[1]).strip('"“” ') if labelled else ""
        words = _WHERE_TO_FIND_IT.sub("", words)
        if len(words.split()) > 2 and words[0].isalpha():
            return one_line(words)
    title = plain_words(outline.title)
    bare_title = _AFTER_PAPER_TITLE.sub("", _BEFORE_PAPER_TITLE.sub("", title))
    is_a_title = bare_title != title and len(bare_title.split()) > 2
    return one_line(bare_title.strip('"“” ')) if is_a_title else ""


def _opening_of(outline: Outline) -> Sequence[Block]:
    """Return the blocks in which a document says what it is about. A paper opens with citations instead."""
    if outline.kind not in ("markdown", "notebook"):
        return ()
    opening: list[Block] = []
    for block in outline.blocks[:_MAX_OPENING_BLOCKS]:
        is_past_the_title = any(earlier.kind == "heading" for earlier in opening)
        is_a_subtitle = is_past_the_title and len(opening) == 1 and not _OTHER_SUBJECT.search(block.text)
        starts_a_section = block.kind == "heading" and is_past_the_title and not is_a_subtitle
        if starts_a_section and not _INTRODUCES.search(block.text):
            break
        opening.append(block)
    about_the_paper = [
        section for section in outline.sections if _NAMES_THE_PAPER.fullmatch(section.heading.text)
    ]
    return [
        *opening,
        *(block for section in about_the_paper[:1] for block in section.blocks[:_MAX_OPENING_BLOCKS]),
    ]


def _mentions(blocks: Sequence[Block]) -> Iterator[Remark]:
    for block in blocks:
        if block.kind not in ("output", "table"):
            text = _BADGE.sub("", block.text[:_MAX_BLOCK_LENGTH])
            for paper_id in paper_ids.paper_ids_in_order(text):
                yield Remark(paper_id, block.at)


def _declared_ids(tree: FileTree, outline: Outline) -> Iterator[Remark]:
    """Yield the ids in the tags of a Space's card, and those that a document's opening puts a label on."""
    card = tree.text(outline.path, _MAX_CARD_BYTES).split("\n---")[0] if outline.kind == "markdown" else ""
    written = []
    if card.startswith("---"):
        tags = _CARD_TAG.finditer(card)
        written += [Remark(tag[0], at_lines(outline.path, line_at(card, tag.start()))) for tag in tags]
    for block in _opening_of(outline):
        labels = _LABELLED_ID.finditer(block.text[:_MAX_BLOCK_LENGTH]) if block.is_prose else ()
        written += [Remark(label["id"], block.at) for label in labels]
    for found in written:
        paper_id = paper_ids.normalise_paper_id(found.text)
        if paper_ids.looks_like_paper_id(paper_id) and not paper_ids.is_placeholder(paper_id):
            yield Remark(paper_id, found.at)


def _first_of_each_scheme(ids: list[Remark]) -> list[Remark]:
    """Keep one id of each kind: a paper has one on arXiv and one on OpenReview, so a second is another's."""
    first_by_scheme: dict[str, Remark] = {}
    for found in ids:
        first_by_scheme.setdefault(paper_ids.scheme_of(found.text), found)
    return list(first_by_scheme.values())

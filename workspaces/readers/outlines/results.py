"""Cut a write-up that lists no claims at the places where it shows results."""

import re
from collections.abc import Callable, Iterator, Sequence

from workspaces.readers.outlines.cuts import Cut, cut_at, heading_words
from workspaces.readers.outlines.headings import is_back_matter, is_title, words_pattern
from workspaces.readers.outlines.model import Block, Outline, Section
from workspaces.text.patterns import lazy_pattern

USUAL_MAX_TARGETS = 20
_MIN_RESULT_WORDS = 25  # a shorter section with no table or figure only points elsewhere
_MIN_EXHIBIT_WORDS = 12
_MAX_SETTINGS = 6  # more parts than this that differ only in a number are one sweep
_RESULTS = words_pattern(
    r"\b(?:results?|findings|experiments|evaluation|benchmarks|performance|comparison|measurements|"
    r"resultados|résultats|ergebnisse|risultati)\b|结果|结论|結果|결과|результат"
)
_PLAINLY_RESULTS = words_pattern(
    r"results?\b|resultados|résultats|ergebnisse|risultati|结果|结论|結果|결과|результат"
)
_EXHIBIT = words_pattern(r"^(?:\w+ ){0,2}(?:fig(?:ure|\.)?|table|experiment|exp\.?) ?S?\d")
_INSTRUCTIONS = words_pattern(
    r"^(?:reproduce|replicate|evaluate|(?!train|test|scal|tun|learn|cluster)\w+ing)\b"
)
_DESCRIBES_THE_METHOD = words_pattern(r"overview|architecture|\bmethod|^models?$|approach|abstract|pipeline")
_THE_AUTHORS = words_pattern(r"\b(?:ours?|mine|reproduced|replicated|reproduction|replication|measured)\b")
_THE_PAPERS = words_pattern(r"\b(?:paper|original|reported|published)\b")
_A_MEASUREMENT = lazy_pattern(r"\d\.\d|\d ?%")
_ADDRESS_OR_CODE = lazy_pattern(
    r"https?://\S+|`[^`]*`|(?:python|v|version|pytorch|cuda|section) ?\d[\d.]*", re.IGNORECASE
)


def cut_exhibits(outlines: Sequence[Outline]) -> list[Cut]:
    """Cut at headings such as "Figure 2" or "Reproducing Table 1", if there are several."""

    def is_exhibit(section: Section) -> bool:
        if not _EXHIBIT.match(heading_words(section.heading)):
            return False
        return _has_evidence(section.blocks) or _reports_in_words(section, _MIN_EXHIBIT_WORDS)

    sections = [found for outline in outlines for found in _outermost(outline.top_sections, is_exhibit)]
    return [cut_at(section.blocks) for section in sections] if len(sections) > 1 else []


def cut_result_sections(outlines: Sequence[Outline]) -> list[Cut]:
    """Cut at each part of the sections that give results, or at those sections where they have no parts."""
    sections: list[Section] = []
    for outline in outlines:
        top_sections = outline.top_sections
        if len(top_sections) == 1 and top_sections[0].children and is_title(top_sections[0], outline):
            top_sections = top_sections[0].children
        found = list(_outermost(top_sections, _gives_results))
        # Beside a section of results, one of experiments only says how they were done.
        plain = [section for section in found if _is_plainly_results(section) and section.children]
        sections += plain or _with_showing_siblings(found, outline)
    parts = [part for section in sections for part in _parts_of(section)]
    stretches = parts if len(parts) <= USUAL_MAX_TARGETS else [section.blocks for section in sections]
    return [cut_at(stretch) for stretch in stretches]


def _with_showing_siblings(sections: list[Section], outline: Outline) -> list[Section]:
    """Add to a subsection of results those beside it that show some too, whatever their names."""
    wanted = {id(section) for section in sections}
    for parent in outline.sections if outline.kind != "notebook" else ():  # where every section has outputs
        is_a_subsection = all(parent is not top for top in outline.top_sections[:1])
        if is_a_subsection and any(id(child) in wanted for child in parent.children):
            wanted.update(id(child) for child in parent.children if _shows_results(child))
    return list(_outermost(outline.top_sections, lambda section: id(section) in wanted))


def _outermost(sections: Sequence[Section], is_wanted: Callable[[Section], bool]) -> Iterator[Section]:
    for section in sections:
        if is_wanted(section):
            yield section
        else:
            yield from _outermost(section.children, is_wanted)


def _gives_results(section: Section) -> bool:
    if _compares_with_the_paper(section) and not is_back_matter(section):
        return True
    words = heading_words(section.heading)
    if not _RESULTS.search(words) or is_back_matter(section):
        return False
    if _has_evidence(section.blocks):
        return True
    return _is_plainly_results(section) and _reports_in_words(section, _MIN_RESULT_WORDS)


def _compares_with_the_paper(section: Section) -> bool:
    """Return whether a section with no parts has a table of the author's measurements beside the paper's."""
    tables = [] if section.children else [block for block in section.blocks if block.kind in ("row", "table")]
    text = " ".join(" ".join([*block.columns, block.text]) for block in tables)
    return all(pattern.search(text) for pattern in (_THE_AUTHORS, _THE_PAPERS, _A_MEASUREMENT))


def _is_plainly_results(section: Section) -> bool:
    words = heading_words(section.heading)
    return bool(_PLAINLY_RESULTS.search(words)) and not _INSTRUCTIONS.match(words)


def _reports_in_words(section: Section, min_words: int) -> bool:
    word_count = sum(len(block.text.split()) for block in section.blocks if block.is_prose)
    return word_count >= min_words and not any(map(_gives_commands, section.blocks))


def _gives_commands(block: Block) -> bool:
    """Return whether a block is code to be typed, unlike a chunk or cell that works a result out."""
    return block.kind == "code" and not block.is_program


def _has_evidence(blocks: Sequence[Block]) -> bool:
    """Return whether some blocks show a figure or an output, or give measurements and are no instructions."""
    if any(block.kind in ("figure", "table", "output") for block in blocks):
        return True
    has_commands = any(map(_gives_commands, blocks))
    prose = [block for block in blocks[1:] if block.is_prose]
    measured = [block for block in prose if _A_MEASUREMENT.search(_ADDRESS_OR_CODE.sub("", block.text))]
    return any(block.kind == "row" or not has_commands for block in measured)


def _parts_of(section: Section) -> list[Sequence[Block]]:
    """Return a section's subsections that give results, after its own opening if that shows some."""
    children = [child for child in section.children if not is_back_matter(child)]
    is_paged = "#page=" in section.heading.at  # where a figure floats away from the section that it is for
    parts = [child.blocks for child in children if is_paged or _has_evidence(child.blocks)]
    names = {re.sub(r"[\d.]+", "", part[0].text) for part in parts}
    if not parts or (len(names) == 1 and len(parts) > _MAX_SETTINGS):
        return [section.blocks]
    opening_length = len(section.blocks) - sum(len(child.blocks) for child in section.children)
    opening = section.blocks[:opening_length]
    return [opening, *parts] if any(block.shows_a_result for block in opening) else parts


def cut_showing_sections(outlines: Sequence[Outline]) -> list[Cut]:
    """Cut at the main sections that show something, for a write-up that never says which are its results."""
    cuts = []
    for outline in outlines:
        sections = outline.top_sections
        if len(sections) == 1:
            sections = sections[0].children
        cuts += [cut_at(section.blocks) for section in sections if _shows_results(section)]
    return cuts if len(cuts) <= USUAL_MAX_TARGETS else []


def _shows_results(section: Section) -> bool:
    if is_back_matter(section) or _DESCRIBES_THE_METHOD.search(section.heading.text):
        return False
    return any(block.shows_a_result for block in section.blocks) and _has_evidence(section.blocks)


def cut_captions(outlines: Sequence[Outline]) -> list[Cut]:
    """Cut a PDF at the captions of its figures and tables, if it has several."""
    pdfs = [outline for outline in outlines if outline.kind == "pdf"]
    captions = [block for outline in pdfs for block in outline.blocks if block.kind == "figure"]
    return [cut_at([caption]) for caption in captions] if 1 < len(captions) <= USUAL_MAX_TARGETS else []

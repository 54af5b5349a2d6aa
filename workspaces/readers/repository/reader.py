"""Assemble a repository's evidence, and say what was guessed."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from workspaces.evidence.model import Evidence, Page
from workspaces.files.trees import FileTree
from workspaces.readers import prose
from workspaces.readers.base import TolerantFiles
from workspaces.readers.outlines.cuts import plain_words
from workspaces.readers.outlines.cutting import Strength
from workspaces.readers.outlines.model import Outline, unique_outlines
from workspaces.readers.repository import papers
from workspaces.readers.repository.choosing import choose_targets, supporting_targets
from workspaces.readers.repository.codecheck import Codecheck, read_codecheck
from workspaces.readers.repository.commands import documented_commands
from workspaces.readers.repository.documents import Documents
from workspaces.readers.repository.guesses import explain_guesses
from workspaces.readers.repository.inventory import Inventory, take_inventory
from workspaces.readers.repository.roots import FORMAT, UNTITLED
from workspaces.readers.repository.write_ups import Ranking, WriteUp, rank_write_ups, read_write_up
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line

MAX_TARGETS = 200
_MAX_CANDIDATES = 20
_MAX_COMPANIONS = 3

_SECTION_NAME = lazy_pattern(
    r"\W*(?:description|prerequisites|requirements|installation|usage|"
    r"overview|introduction|readme|about|summary|results|report)\W*",
    re.IGNORECASE,
)


def read_repository(tree: FileTree, root: str, chosen_write_up: str = "") -> Evidence:
    """Return the evidence of a repository. A person's `chosen_write_up`, if it is there, replaces the guess.

    A repository is the whole of its tree, so `root` is always the top.
    """
    files = TolerantFiles(tree)
    documents = Documents(files)
    inventory = take_inventory(tree, keep=chosen_write_up)
    ranking = rank_write_ups(documents, inventory.own_files)
    codecheck = read_codecheck(files)
    write_up = _choose_write_up(documents, ranking, inventory, chosen_write_up)
    paper_files = _paper_files(ranking, write_up)
    if paper_files:
        inventory = take_inventory(tree, others=paper_files, keep=chosen_write_up)

    main_outlines = unique_outlines(
        [*(write_up.outlines if write_up else ()), *filter(None, [ranking.readme])]
    )
    outlines = unique_outlines([*main_outlines, *_companions(ranking)])
    for outline in main_outlines:
        documents.report_faults_of(outline.path)
    targets, how_cut = choose_targets(tree, inventory, ranking, write_up, codecheck)
    if len(targets) > MAX_TARGETS:
        files.add_finding("cut-short", f"Only the first {MAX_TARGETS} targets were read.", targets[0].path)
    targets = targets[:MAX_TARGETS]

    readme_first = unique_outlines([*filter(None, [ranking.readme]), *main_outlines[:2]])
    paper = _guess_paper(tree, inventory, readme_first, codecheck)
    title, paper_title = _titles_of_work_and_paper(readme_first, codecheck)
    is_guessed = write_up is not None and write_up.path != chosen_write_up
    return Evidence(
        format=FORMAT,
        format_label="CODECHECK bundle" if codecheck else "Repository",
        title=title or UNTITLED,
        paper_title=paper_title,
        paper_ids=tuple(found.text for found in paper.ids),
        paper_hints=paper.hints,
        pages=tuple(page for outline in outlines for page in _pages_of(outline)),
        targets=tuple(targets),
        supporting=tuple(supporting_targets(tree, inventory, write_up, outlines, targets)),
        write_up=write_up.path if write_up else "",
        findings=files.findings,
        records=(codecheck.path,) if codecheck else (),
        paper_files=tuple(paper_files),
        guesses=tuple(explain_guesses(write_up if is_guessed else None, how_cut, paper)),
        write_up_candidates=tuple(candidate.path for candidate in ranking.write_ups[:_MAX_CANDIDATES]),
        commands=documented_commands(tree, readme_first, inventory.own_files),
        result_files=inventory.results_with(path for target in targets for path in target.files),
        logs=inventory.logs,
        environment=inventory.environment,
        not_the_authors=inventory.not_the_authors,
    )


def _choose_write_up(
    documents: Documents, ranking: Ranking, inventory: Inventory, chosen: str
) -> WriteUp | None:
    if chosen in documents.tree and documents.outline(chosen):
        return read_write_up(documents, chosen, inventory.own_files)
    return ranking.write_ups[0] if ranking.write_ups else None


def _paper_files(ranking: Ranking, write_up: WriteUp | None) -> list[str]:
    """Return the files of the paper that is being reproduced, unless a person took one for the write-up."""
    outlines = [outline for outline in ranking.source_papers if not write_up or outline.path != write_up.path]
    return [path for outline in outlines for path in (outline.path, *outline.includes)]


def _guess_paper(
    tree: FileTree, inventory: Inventory, outlines: list[Outline], codecheck: Codecheck | None
) -> papers.PaperGuess:
    if codecheck:
        return papers.guess_paper(tree, outlines, codecheck.reference)
    paper = papers.guess_paper(tree, outlines)
    return paper if paper.ids else replace(paper, ids=papers.ids_in_other_files(tree, inventory))


def _titles_of_work_and_paper(outlines: list[Outline], codecheck: Codecheck | None) -> tuple[str, str]:
    """Return the first of each that the documents give. A CODECHECK bundle goes by its paper's title."""
    if codecheck and codecheck.paper_title:
        return one_line(codecheck.paper_title), one_line(codecheck.paper_title)
    title = next(filter(None, map(_title_of_work, outlines)), "")
    paper_title = next(filter(None, map(papers.guess_paper_title, outlines)), "")
    return one_line(plain_words(title)), paper_title


def _title_of_work(outline: Outline) -> str:
    """Return a document's title, unless that names only one claim or one of its sections."""
    is_of_a_part = prose.claim_numbers(outline.title, slug="") or _SECTION_NAME.fullmatch(outline.title)
    return "" if is_of_a_part else outline.title


def _companions(ranking: Ranking) -> list[Outline]:
    """Return the runners-up that state results too. A PDF is left out, as it mostly repeats another."""
    stating = [write_up for write_up in ranking.write_ups if write_up.cutting.strength >= Strength.RESULTS]
    mains = [write_up.outlines[0] for write_up in stating if write_up.score >= Strength.RESULTS]
    return [outline for outline in mains if outline.kind != "pdf"][:_MAX_COMPANIONS]


def _pages_of(outline: Outline) -> Iterator[Page]:
    title = one_line(plain_words(outline.title)) or posixpath.basename(outline.path)
    yield Page(outline.path, title, listed=True, cells=(), slug=outline.path, kind=outline.kind)
    paths_with_text = {block.at.rpartition("#")[0] for block in outline.blocks}
    for path in outline.includes:
        if path in paths_with_text:
            yield Page(path, posixpath.basename(path), listed=True, cells=(), slug=path, kind=outline.kind)

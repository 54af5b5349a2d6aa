"""A write-up with no result of any run behind it, or with nothing but pictures."""

import re
from collections.abc import Iterable, Iterator

from workspaces.checks.agreement.readings import quote
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.needs.upload import UploadNames
from workspaces.checks.results.notebook_state import code_cells, own_notebooks
from workspaces.checks.statements import Statement, statements_of
from workspaces.evidence.fences import OUTPUT_LANGUAGES
from workspaces.evidence.locators import Locator, at_lines, path_of
from workspaces.evidence.model import Finding, Severity
from workspaces.files.trees import suffix
from workspaces.readers.repository.inventory import PICTURE_SUFFIXES
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count

# Files that may hold what a run computed, whatever they are called.
_DATA_SUFFIX = lazy_pattern(
    r"\.(?:[ct]sv|jsonl?|txt|log|out|np[yz]|pkl|pickle|mat|rds|rdata|xlsx?|h5|hdf5|parquet|dat|smcl|html|"
    r"gz|zip|db)"
)
_NOT_OF_A_RUN = lazy_pattern(
    r"(?:^|/)(?:data(?:sets?)?|raw|inputs?|configs?|tests?|static|templates?)/|"
    r"(?:^|[/_.-])(?:requirements|licen[cs]e|config|params|package|readme|vocab|index|cmakelists)[^/]*$",
    re.IGNORECASE,
)
_PICTURE = lazy_pattern(r"(?:!\[|<img\b)(?!.{0,300}(?:shields\.io|badge|logo))|\\includegraphics")
_IN_RESULT_FOLDER = lazy_pattern(r"(?:results?|outputs?)/", re.IGNORECASE)
_RESULT_NUMBER = lazy_pattern(r"(?<![\w./-])\d{1,3}\.\d{2,4}(?![\w.]\w)|\d\.\d ?\\?%")
_RESULTS_HEADING = lazy_pattern(r"(?:#+|\\(?:sub)?section).*\b(?:results?|findings)\b", re.IGNORECASE)
# A sentence by which the author says how the reproduction came out.
_STATES_OUTCOME = lazy_pattern(
    r"\b(?:results?|findings|numbers|values|accurac\w+|performance)\b.{0,80}?"
    r"\b(?:similar|identical|comparable|consistent|close to|in line with|"
    r"match(?:es|ed)?|agree[sd]?|confirm(?:s|ed)?|supports?)\b"
    r".{0,80}?\b(?:paper|original|authors?|reported|published|claims?)\b"
    r"|\b(?:we|I) (?:(?:have|were|was|are|able|to|could|managed|still|also|\w+ly) ){0,4}"
    r"(?:reproduced|replicated|confirmed|verified|validated)\b"
    r"|\b(?:were able|was able|managed) to (?:\w+ly )?(?:reproduce|replicate|confirm|verify)\b"
    r"|\bsuccessfully (?:reproduce|replicate)[sd]\b",
    re.IGNORECASE,
)
_NO_OUTCOME = lazy_pattern(r"\?|\b(?:if|whether|should|will|aims?|goal)\b", re.IGNORECASE)
_NO_OUTPUT = "the upload has no result file, log, recorded run or notebook output"
_MAY_HAVE_RUN = "That does not show that nothing was run."
_CAVEAT = "They may be real, but nothing ties them to a run."
_MIN_NUMBERS_REPORTED = 3
_MIN_SCRIPTS = 3  # of a project from which one would expect output, whatever its write-up says
_MAX_LINES_MARKED = 30
_MAX_PICTURES = 20
_MAX_LINE_LENGTH = 2000


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report an upload that states results and holds nothing that a run wrote, at the first of them."""
    evidence = workspace.evidence
    if evidence.runs or evidence.files_elsewhere or evidence.completion:
        return
    if workspace.shared(UploadNames).is_logbook_alone:
        return
    pictures, numbers = _places_of_results(workspace)
    has_numbers = len(numbers) >= _MIN_NUMBERS_REPORTED
    cites_output = any(map(workspace.targets_resting_on, workspace.result_paths))
    if cites_output or _write_up_shows_output(workspace) or evidence.logs:
        if pictures and not has_numbers and not cites_output:
            yield from _note_pictures(workspace, pictures)
    elif has_numbers:
        if not _has_other_output(workspace):
            message = f"The write-up reports numbers, and {_NO_OUTPUT}. {_CAVEAT}"
            yield Finding("results-absent", "warning", message, numbers[0])
    elif pictures:
        yield from _check_pictures(workspace, pictures)
    else:
        yield from list(_check_folder_of_pictures(workspace)) or _check_words_alone(workspace)


def _check_pictures(workspace: CheckedWorkspace, pictures: list[str]) -> Iterator[Finding]:
    """Report results that are only pictures. If the upload has some output, only claims get a warning."""
    if not _has_other_output(workspace):
        yield _finding_for_pictures(pictures, "the upload has no result file or log", "warning")
    elif any(target.claim_numbers for target in workspace.evidence.targets):
        yield _finding_for_pictures(pictures, "cites no result file", "warning")
    else:
        yield from _note_pictures(workspace, pictures)


def _note_pictures(workspace: CheckedWorkspace, pictures: list[str]) -> Iterator[Finding]:
    """State the fact of pictures under a heading such as "Results". Others may only illustrate the method."""
    headings = (statement for statement in statements_of(workspace) if statement.is_heading)
    heading = next((heading for heading in headings if _RESULTS_HEADING.match(heading.text)), None)
    if heading is None:
        return
    start = Locator.parse(heading.at)
    spans = {at: Locator.parse(at).span for at in pictures if path_of(at) == start.path}
    if below := [at for at, span in spans.items() if span and start.span and span >= start.span]:
        yield _finding_for_pictures(below, "cites no result file", "info")


def _finding_for_pictures(pictures: list[str], lack: str, severity: Severity) -> Finding:
    message = f"The write-up gives its results only as pictures, and {lack}. {_CAVEAT}"
    return Finding("results-absent", severity, message, _stretch_of(pictures))


def _check_words_alone(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report an upload with no output at the sentence that states its outcome, or code that has none."""
    if _has_other_output(workspace) or not workspace.prose:
        return
    if outcome := next(filter(_states_outcome, statements_of(workspace)), None):
        message = f"The write-up says {quote(outcome.words)}, and {_NO_OUTPUT}. {_MAY_HAVE_RUN}"
        yield Finding("results-absent", "warning", message, outcome.at)
    elif len(workspace.shared(UploadNames).scripts) >= _MIN_SCRIPTS:
        message = f"No result file, log, recorded run or notebook output was found. {_MAY_HAVE_RUN}"
        yield Finding("results-absent", "info", message, next(iter(workspace.prose)))


def _states_outcome(statement: Statement) -> bool:
    sentence = " ".join(statement.text[:_MAX_LINE_LENGTH].split())
    return bool(_STATES_OUTCOME.search(sentence)) and not _NO_OUTCOME.search(sentence)


def _check_folder_of_pictures(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report a work whose folders of results hold only pictures, where no notebook has their values."""
    in_folders = [path for path in workspace.own_files if _IN_RESULT_FOLDER.match(path) and suffix(path)]
    pictures = [path for path in in_folders if suffix(path) in (*PICTURE_SUFFIXES, ".pdf", ".eps")]
    if (
        not pictures
        or len(pictures) < len(in_folders)
        or _any_has_output(workspace, own_notebooks(workspace))
    ):
        return
    message = (
        f"The results are {format_count(len(pictures), 'picture')}, with no values beside them or in the "
        f"write-up. {_CAVEAT}"
    )
    yield Finding("results-absent", "warning", message, pictures[0])


def _stretch_of(places: list[str]) -> str:
    """Return the locator of the lines from the first place to the last that is close below it."""
    first = Locator.parse(places[0])
    if first.lines is None:
        return places[0]
    start = first.lines[0]
    lines = [
        place.lines[0] for place in map(Locator.parse, places) if place.path == first.path and place.lines
    ]
    return at_lines(first.path, start, max(line for line in lines if line < start + _MAX_LINES_MARKED))


def _write_up_shows_output(workspace: CheckedWorkspace) -> bool:
    """Return whether a page, or a notebook that the write-up cites, has the output of a program."""
    if any(page_block.block.language in OUTPUT_LANGUAGES for page_block in workspace.page_blocks):
        return True
    return _any_has_output(workspace, filter(workspace.targets_resting_on, own_notebooks(workspace)))


def _has_other_output(workspace: CheckedWorkspace) -> bool:
    if workspace.result_paths:
        return True
    data_files = (path for path in workspace.own_files if _DATA_SUFFIX.fullmatch(suffix(path)))
    return not all(map(_NOT_OF_A_RUN.search, data_files)) or _any_has_output(
        workspace, own_notebooks(workspace)
    )


def _any_has_output(workspace: CheckedWorkspace, notebooks: Iterable[str]) -> bool:
    return any(cell.outputs for path in notebooks for cell in code_cells(workspace, path))


def _places_of_results(workspace: CheckedWorkspace) -> tuple[list[str], list[str]]:
    """Return the locators of pictures and of numbers in claims and under headings such as "Results"."""
    pictures: list[str] = []
    numbers: list[str] = []
    for path, blocks in workspace.prose.items():
        is_in_results = False
        for block in blocks:
            for number, line in enumerate(block.text.split("\n"), block.first_line):
                line = line[:_MAX_LINE_LENGTH]
                is_in_results = is_in_results or bool(_RESULTS_HEADING.match(line))
                found = _RESULT_NUMBER.findall(line)
                is_picture = bool(_PICTURE.search(line))
                at = block.at_line(path, number)
                if (found or is_picture) and (is_in_results or _is_in_a_claim(workspace, at)):
                    pictures += [at] * is_picture
                    numbers += [] if is_picture else [at] * len(found)
                if len(numbers) >= _MIN_NUMBERS_REPORTED or len(pictures) >= _MAX_PICTURES:
                    return pictures, numbers
    return pictures, numbers


def _is_in_a_claim(workspace: CheckedWorkspace, at: str) -> bool:
    return not {target.id for target in workspace.evidence.targets}.isdisjoint(
        workspace.targets_presented_by(at)
    )

"""A write-up with no result of any run behind it, or with nothing but pictures."""

import re
from collections.abc import Iterable, Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.needs.upload import UploadNames
from workspaces.checks.results.notebook_state import code_cells, own_notebooks
from workspaces.evidence.fences import OUTPUT_LANGUAGES
from workspaces.evidence.locators import Locator, at_lines
from workspaces.evidence.model import Finding
from workspaces.files.trees import suffix
from workspaces.readers.repository.inventory import PICTURE_SUFFIXES
from workspaces.text.strings import format_count

# Files that may hold what a run computed, whatever they are called.
_DATA_SUFFIX = re.compile(
    r"\.(?:[ct]sv|jsonl?|txt|log|out|np[yz]|pkl|pickle|mat|rds|rdata|xlsx?|h5|hdf5|parquet|dat|smcl|html|"
    r"gz|zip|db)"
)
_NOT_OF_A_RUN = re.compile(
    r"(?:^|/)(?:data(?:sets?)?|raw|inputs?|configs?|tests?|static|templates?)/|"
    r"(?:^|[/_.-])(?:requirements|licen[cs]e|config|params|package|readme|vocab|index|cmakelists)[^/]*$",
    re.IGNORECASE,
)
_PICTURE = re.compile(r"(?:!\[|<img\b)(?!.{0,300}(?:shields\.io|badge|logo))|\\includegraphics")
_IN_RESULT_FOLDER = re.compile(r"(?:results?|outputs?)/", re.IGNORECASE)
_RESULT_NUMBER = re.compile(r"(?<![\w./-])\d{1,3}\.\d{2,4}(?![\w.]\w)|\d\.\d ?\\?%")
_RESULTS_HEADING = re.compile(r"(?:#+|\\(?:sub)?section).*\b(?:results?|findings)\b", re.IGNORECASE)
_CAVEAT = "They may be real, but nothing ties them to a run."
_MIN_NUMBERS_REPORTED = 3
_MAX_LINES_MARKED = 30
_MAX_PICTURES = 20
_MAX_LINE_LENGTH = 2000


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report an upload that states results and holds nothing that a run wrote, at the first of them."""
    evidence = workspace.evidence
    if evidence.runs or evidence.logs or evidence.files_elsewhere or evidence.completion:
        return
    if any(map(workspace.targets_resting_on, workspace.result_paths)) or _write_up_shows_output(workspace):
        return
    if UploadNames(workspace).is_logbook_alone:
        return
    pictures, numbers = _places_of_results(workspace)
    if len(numbers) < _MIN_NUMBERS_REPORTED and pictures:
        yield from _check_pictures(workspace, pictures)
    elif len(numbers) < _MIN_NUMBERS_REPORTED:
        yield from _check_folder_of_pictures(workspace)
    elif not _has_other_output(workspace):
        message = (
            "The write-up reports numbers, and the upload has no result file, log, recorded run or "
            "notebook output."
        )
        yield Finding("results-absent", "warning", f"{message} {_CAVEAT}", numbers[0])


def _check_pictures(workspace: CheckedWorkspace, pictures: list[str]) -> Iterator[Finding]:
    """Report results that are only pictures. If the upload has some output, only claims are held to that."""
    if not _has_other_output(workspace):
        lack = "the upload has no result file or log"
    elif any(target.claim_numbers for target in workspace.evidence.targets):
        lack = "cites no result file"
    else:
        return
    message = f"The write-up gives its results only as pictures, and {lack}. {_CAVEAT}"
    yield Finding("results-absent", "warning", message, _stretch_of(pictures))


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

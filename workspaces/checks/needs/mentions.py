"""The paths that a write-up names, and whether the words around them say that they are in the upload."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from workspaces.checks.agreement.readings import is_working_note
from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.write_up.paths import named_paths
from workspaces.evidence.fences import MarkdownBlock
from workspaces.evidence.locators import Locator
from workspaces.evidence.model import Remark, Severity
from workspaces.files.trees import suffix
from workspaces.readers.repository.inventory import is_others_folder
from workspaces.text.patterns import lazy_pattern

MAX_LINE_LENGTH = 2000
_MAX_PLACES = 100  # whose targets a finding names
_MAX_LINES_APART = 15  # of the absent files that one finding lists
_MAX_NOTES = 10
_MAX_NOTE_BYTES = 60_000

ADDRESS = lazy_pattern(r"https?://\S+")
# Words by which a line, or the heading above it, says that its files are someone else's.
OF_OTHERS = lazy_pattern(
    r"official|upstream|original|authors?['’]|authors\b|released?\b|pinned|their\b|paper['’]s|reference impl|"
    r"third.party|vendored|artifact (?:repo|contains|includes)|\bfork",
    re.IGNORECASE,
)
# Words by which a line says that a file is not there, or is yet to be made.
_NOT_EXPECTED = lazy_pattern(
    r"\b(?:will|would|should|e\.g\.|example|such as|not|no|never|missing|absent|removed?|deleted?|renamed?|"
    r"ignored|gitignored|download\w*|create[sd]?|generates?|produces?|writes?|saves|place|put|your?|if|todo|"
    r"after|once|by default|replace[sd]?|optional\w*|hosted|bucket|available (?:on|from|at))\b",
    re.IGNORECASE,
)
_PLACEHOLDER = lazy_pattern(
    r"path/to|your|my_|example|xx|foo|\w\.\.|\.\.\.|_icml_logbook|^(?:script|file|name|setup|__\w+__)\.|"
    r"(?-i:[_/][NXK]\b|(?:claim|exp|experiment|fig|figure|table)[NXK][_.])",
    re.IGNORECASE,
)
_NOTE_ON_RESULTS = lazy_pattern(
    r"(?:report|result|finding|verif|analysis|summary|claim)[^/]*\.md$", re.IGNORECASE
)
_NAMED_FOLDER = lazy_pattern(r"`(?:\./)?((?:[\w-]++/)++)`")


class Mention(NamedTuple):
    """A path that the write-up names, with the words around it."""

    path: str
    at: str
    line: str
    heading: str


def notes_beside_write_up(workspace: CheckedWorkspace) -> list[str]:
    """Return the reports that lie beside the write-up."""
    notes = (
        path for path in workspace.own_files if _NOTE_ON_RESULTS.search(path) and not is_working_note(path)
    )
    unread = (path for path in notes if path not in workspace.prose)
    return [path for path in unread if workspace.tree.files[path].size <= _MAX_NOTE_BYTES][:_MAX_NOTES]


def by_passage(
    sure: Iterable[Remark], less_sure: Iterable[Remark]
) -> Iterator[tuple[Severity, list[Remark]]]:
    """Gather absent files that are named close together. A file counts once on each page that names it."""
    seen = set()
    kinds: tuple[tuple[Severity, Iterable[Remark]], ...] = (("warning", sure), ("info", less_sure))
    for severity, absent in kinds:
        passages: list[list[Remark]] = []
        for remark in absent:
            key = (Locator.parse(remark.at).path, posixpath.basename(remark.text.rstrip("/")))
            if key in seen:
                continue
            seen.add(key)
            if passages and _are_close(passages[-1][-1].at, remark.at):
                passages[-1].append(remark)
            else:
                passages.append([remark])
        yield from ((severity, passage) for passage in passages[:_MAX_PLACES])


def _are_close(at: str, other_at: str) -> bool:
    first, second = Locator.parse(at), Locator.parse(other_at)
    if first.path == second.path and first.lines and second.lines:
        return abs(second.lines[0] - first.lines[0]) <= _MAX_LINES_APART
    return at == other_at


def list_of(absent: list[Remark]) -> str:
    return first_few(list(dict.fromkeys(remark.text for remark in absent)))


def targets_of(workspace: CheckedWorkspace, absent: list[Remark]) -> tuple[str, ...]:
    presented = map(workspace.targets_presented_by, (remark.at for remark in absent[:_MAX_PLACES]))
    return tuple(dict.fromkeys(chain(*presented)))


def mentions_in(path: str, blocks: Iterable[MarkdownBlock]) -> Iterator[Mention]:
    heading = ""
    for block in blocks:
        text = block.text.replace("\\_", "_")
        if suffix(path) == ".tex":
            text = text.replace("{", " ")
        for number, line in enumerate(text.split("\n"), block.first_line):
            line = line[:MAX_LINE_LENGTH]
            if line.startswith(("#", "\\section", "\\subsection")):
                heading = line
            if "." in line and not block.place.rpartition("#")[2].startswith(
                "page"
            ):  # a PDF breaks its paths
                for named in named_paths(ADDRESS.sub(" ", line)):
                    yield Mention(named, block.at_line(path, number), line, heading)
            for folder in _NAMED_FOLDER.findall(line):
                yield Mention(folder, block.at_line(path, number), line, heading)


def is_said_to_be_here(mention: Mention) -> bool:
    """Return whether nothing near a path says that it is someone else's, an example, or not there."""
    words = mention.line.replace(mention.path, " ")
    if OF_OTHERS.search(words) or OF_OTHERS.search(mention.heading) or _NOT_EXPECTED.search(words):
        return False
    return could_be_the_authors(mention.path)


def could_be_the_authors(path: str) -> bool:
    folders = [folder for folder in path.split("/")[:-1] if folder not in (".", "..")]
    return not (
        _PLACEHOLDER.search(path) or any(map(is_others_folder, folders)) or path.startswith(("/", "~"))
    )

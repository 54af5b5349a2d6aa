"""The pictures that a submission presents as its own results."""

import base64
import hashlib
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from workspaces.checks.base import CheckedWorkspace, PageBlock
from workspaces.evidence import references
from workspaces.files.trees import suffix
from workspaces.text.patterns import lazy_pattern

DECODABLE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".pdf")
PICTURE_SUFFIXES = (*DECODABLE_SUFFIXES, ".svg", ".eps")

_CAPTION_REACH = 200  # characters on each side of an image
_IMAGE = lazy_pattern(
    r"data:image/(?:png|jpe?g|webp|gif);base64,(?P<data>[\w+/=]++)"  # embedded in the page
    r"|(?:!\[[^\[\]\n]{0,300}\]\(|\bsrc=[\"'])(?!data:)(?P<path>[^\s()\"']{1,500}+)"  # ![…](path), src="path"
)
# Such as "the paper's figure", "original", "from the authors" and "for comparison".
_CREDITS_THE_PAPER = lazy_pattern(
    r"\b(?:paper|authors?)(?:['’]s?)? (?:own )?(?:fig|plot|image)|\boriginal\b|\breference (?:fig|plot)"
    r"|\b(?:from|of) the (?:paper|authors)\b(?!['’])|\bfor (?:reference|comparison)\b",
    re.IGNORECASE,
)
_CLAIMS_AS_OWN = lazy_pattern(r"\b(?:our|my|reproduc\w+|replicat\w+)\b", re.IGNORECASE)


@dataclass(frozen=True)
class ShownPicture:
    """A picture that a submission presents, whether it is a file or is embedded in a page."""

    at: str
    sha256: str
    read: Callable[[], bytes] | None  # None for what can only be compared by its hash
    targets: tuple[str, ...]
    is_output: bool  # a target's registered result, as against an illustration on a page

    @property
    def name(self) -> str:
        """Its place and the start of its hash, which tells apart the pictures on one line."""
        return f"{self.at} ({self.sha256[:8]})"


def shown_pictures(workspace: CheckedWorkspace) -> Iterator[ShownPicture]:
    """Yield the targets' output pictures, and then those on the pages.

    A picture whose caption credits the paper is shown for comparison, and is left out. So is a link
    straight to one of the paper's files.
    """
    for path in dict.fromkeys(target.path for target in workspace.evidence.targets):
        if path in workspace.tree and suffix(path) in PICTURE_SUFFIXES:
            yield _picture_in_file(workspace, path, workspace.targets_presented_by(path), is_output=True)
    paper_files = set(workspace.evidence.paper_files)
    for page_block in workspace.write_up_blocks:
        if page_block.block.language in (None, "html"):
            yield from _pictures_in_block(workspace, page_block, paper_files)


def _pictures_in_block(
    workspace: CheckedWorkspace, page_block: PageBlock, paper_files: set[str]
) -> Iterator[ShownPicture]:
    for line_number, image in _uncredited_images(page_block):
        at = page_block.block.at_line(page_block.path, line_number)
        targets = workspace.targets_presented_by(at)
        if image["data"]:
            if picture := _embedded_picture(image["data"], at, targets):
                yield picture
        else:
            path = references.resolve_reference(
                workspace.tree, image["path"], posixpath.dirname(page_block.path)
            )
            if (
                path
                and path not in paper_files
                and workspace.is_the_authors(path)
                and suffix(path) in PICTURE_SUFFIXES
            ):
                yield _picture_in_file(workspace, path, targets, is_output=False)


def _uncredited_images(page_block: PageBlock) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield the line number and the markup of each image that is not openly the paper's."""
    block = page_block.block
    for line_number, line in enumerate(block.text.split("\n"), block.first_line):
        for image in _IMAGE.finditer(line):
            caption = _caption(page_block.cell.title, line, image)
            is_credited = _CREDITS_THE_PAPER.search(caption) and not _CLAIMS_AS_OWN.search(caption)
            if not is_credited:
                yield line_number, image


def _caption(cell_title: str, line: str, image: re.Match[str]) -> str:
    """Return what describes an image: its cell's title, the words beside it, and its link's own text."""
    start, end = image.span()
    before = line[max(0, start - _CAPTION_REACH) : start]
    after = line[end : end + _CAPTION_REACH]
    link = "" if image["data"] else image[0]
    return f"{cell_title} {before}{after} {link}"


def _embedded_picture(encoded: str, at: str, targets: tuple[str, ...]) -> ShownPicture | None:
    """Return the picture that a page holds as Base64, or None if that does not decode."""
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return None
    sha256 = hashlib.sha256(data).hexdigest()
    return ShownPicture(at, sha256, partial(bytes, data), targets, is_output=False)


def _picture_in_file(
    workspace: CheckedWorkspace, path: str, targets: tuple[str, ...], *, is_output: bool
) -> ShownPicture:
    can_decode = suffix(path) in DECODABLE_SUFFIXES and workspace.admit_by_size(path)
    read = partial(workspace.tree.read, path) if can_decode else None
    return ShownPicture(path, workspace.tree.files[path].sha256, read, targets, is_output)

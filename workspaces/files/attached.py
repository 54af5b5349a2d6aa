"""Where the files of a later trace, or of a rerun, are addressed. No upload may use this folder's name."""

import posixpath

from workspaces.files.trees import FileTree

FOLDER = "@attached"
RERUN_SUMMARY_FILE = "rerun.txt"

_RERUN_PREFIX = f"{FOLDER}/rerun-"
_DIGEST_DIGITS = 12


def is_attached(locator: str) -> bool:
    """Return whether `locator` points into a trace that was added later, or into a rerun."""
    return locator.startswith(f"{FOLDER}/")


def move_into_attached_folder(tree: FileTree) -> FileTree:
    """Return the files of an added trace, moved into their own subfolder of `FOLDER`.

    Its name is taken from the files themselves, so that a locator means the same on any site.
    """
    return tree.moved(posixpath.join(FOLDER, tree.digest[:_DIGEST_DIGITS]))


def folder_for_rerun(tree: FileTree) -> str:
    """Return the subfolder of `FOLDER` for a rerun's files. Nobody can guess it who has not seen them."""
    return _RERUN_PREFIX + tree.digest[: 2 * _DIGEST_DIGITS]


def rerun_folder_of(locator: str) -> str:
    """Return the rerun's folder that `locator` points into, or "" if it points elsewhere."""
    if not locator.startswith(_RERUN_PREFIX):
        return ""
    return "/".join(locator.split("/")[:2])


def is_rerun_summary(path: str) -> bool:
    """Return whether `path` is the file that tells of a whole rerun in a few lines."""
    return path == f"{rerun_folder_of(path)}/{RERUN_SUMMARY_FILE}"

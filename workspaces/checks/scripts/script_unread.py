"""Code of the author's that no check has read."""

from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.evidence.locators import Locator, path_of
from workspaces.evidence.model import Finding


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Say, in one finding, which scripts and cells could not be parsed or were past a limit."""
    if not workspace.unread_code:
        return
    first, *others = workspace.unread_code
    place = Locator.parse(first.at)
    name = f"Cell {place.cell} of {place.path}" if place.cell else f"The code in {place.path}"
    message = f"{name} {first.text}, so no check has read it."
    if other_paths := list(dict.fromkeys(path_of(remark.at) for remark in others)):
        message += f" More code is unread in {first_few(other_paths)}."
    yield Finding("script-unread", "info", f"{message} This does not show that it fails to run.", first.at)

"""Code of the author's that no check has read, and scripts that no Python can."""

from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.scripts.syntax_errors import find_syntax_error
from workspaces.evidence.locators import Locator, path_of
from workspaces.evidence.model import Finding, Remark
from workspaces.files.trees import suffix
from workspaces.readers.repository.names import is_put_away
from workspaces.text.strings import one_line

_MAX_SYNTAX_ERRORS = 5
_MAX_REASON_LENGTH = 120


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the first few scripts with a syntax error, and in one finding all other code that is unread."""
    syntax_errors: list[Finding] = []
    unread = []
    for remark in workspace.unread_code:
        has_room = len(syntax_errors) < _MAX_SYNTAX_ERRORS
        if has_room and (finding := _syntax_error_at(workspace, remark.at)):
            syntax_errors.append(finding)
        else:
            unread.append(remark)
    yield from syntax_errors
    if unread:
        yield _describe_unread(unread)


def _syntax_error_at(workspace: CheckedWorkspace, at: str) -> Finding | None:
    """Describe a mistake in an uploaded script. Source that a page shows may only have been cut short."""
    place = Locator.parse(at)
    if not place.lines or suffix(place.path) != ".py":
        return None
    error = find_syntax_error(workspace.tree.text(place.path))
    if not error:
        return None
    message = (
        f"{place.path} has a syntax error ({one_line(error.reason, _MAX_REASON_LENGTH)}), so Python cannot "
        "run or import it as uploaded, and no check has read it. The results may come from another copy."
    )
    return Finding("syntax-error", "info" if is_put_away(place.path) else "warning", message, at)


def _describe_unread(unread: list[Remark]) -> Finding:
    first, *others = unread
    place = Locator.parse(first.at)
    name = f"Cell {place.cell} of {place.path}" if place.cell else f"The code in {place.path}"
    message = f"{name} {first.text}, so no check has read it."
    if other_paths := list(dict.fromkeys(path_of(remark.at) for remark in others)):
        message += f" More code is unread in {first_few(other_paths)}."
    return Finding("script-unread", "info", f"{message} This does not show that it fails to run.", first.at)

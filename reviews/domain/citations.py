"""Check that a cited place exists, and quote it."""

from reviews.domain.errors import ActionError
from workspaces.locators import Locator
from workspaces.models import Workspace
from workspaces.rendering.files import marked_lines, parse_locator
from workspaces.text import one_line

_LINES_QUOTED = 12
_CHARACTERS_PER_LINE = 240


def cite(workspace: Workspace, at: str, *, field: str = "citations") -> dict[str, str]:
    locator = parse_locator(workspace.tree, at)
    if locator.path not in workspace.tree:
        raise ActionError(f"“{one_line(locator.path)}” is not a file of this revision.", field)
    if locator in (Locator(locator.path), Locator(locator.path, page=locator.page)):
        return {"at": at, "text": ""}
    text = workspace.tree.text(locator.path)
    lines = text.removesuffix("\n").split("\n")
    marked = marked_lines(locator, text, workspace.evidence)
    if marked is None or marked[0] < 1 or marked[1] > len(lines):
        raise ActionError(f"“{one_line(at)}” points at nothing in that file.", field)
    cited = lines[marked[0] - 1 : marked[1]]
    quoted = [
        line[:_CHARACTERS_PER_LINE] + ("…" if len(line) > _CHARACTERS_PER_LINE else "")
        for line in cited[:_LINES_QUOTED]
    ]
    return {"at": at, "text": "\n".join(quoted) + ("\n…" if len(cited) > _LINES_QUOTED else "")}

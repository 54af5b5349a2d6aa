"""Files of one work that say they are about different papers."""

from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Finding, Remark
from workspaces.files.trees import suffix
from workspaces.text.paper_ids import is_placeholder, looks_like_paper_id, normalise_paper_id, scheme_of
from workspaces.text.patterns import has_any, lazy_pattern
from workspaces.text.strings import line_at

_MAX_FILES = 200
_MAX_DEPTH = 2
_MAX_BYTES = 100_000
_MAX_PAPERS = 3  # more make a collection, or a list of related work

# A Space's tag, or a field such as `"paper_id": "…"` or `**Paper ID:** …`. A citation is neither.
_DECLARED_ID = lazy_pattern(
    r"(?:- paper-|\b(?i:(?:paper|openreview)[_ ]id)[\"*`: ]{1,8})(?P<id>[A-Za-z0-9]{10}|"
    r"\d{4}\.\d{4,5})(?![\w-])"
)


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the first file that declares another paper than the write-up does."""
    first_by_id: dict[str, Remark] = {}
    for declared in _declared_ids(workspace):
        first_by_id.setdefault(declared.text, declared)
    for scheme in ("other", "arxiv"):
        ids = [declared for declared in first_by_id.values() if scheme_of(declared.text) == scheme]
        if 1 < len(ids) <= _MAX_PAPERS:
            message = (
                f"This file says that it is about the paper {ids[1].text}, but {ids[0].at} says "
                f"{ids[0].text}. "
                "The upload may mix two works, or one id may be a slip."
            )
            yield Finding("other-paper", "warning", message, ids[1].at)
            return


def _declared_ids(workspace: CheckedWorkspace) -> Iterator[Remark]:
    """Yield the id of each page, note and JSON file that declares exactly one, the pages first."""
    shallow = [path for path in workspace.own_files if path.count("/") <= _MAX_DEPTH]
    notes = [path for path in shallow if suffix(path) in (".md", ".json")]
    pages = [page.path for page in workspace.evidence.pages if suffix(page.path) == ".md"]
    for path in [*pages, *notes][:_MAX_FILES]:
        if path not in workspace.tree or workspace.tree.files[path].size > _MAX_BYTES:
            continue
        text = workspace.tree.text(path)
        if not has_any(text.lower(), ("- paper-", "paper_id", "paper id", "openreview")):
            continue
        offsets = {match["id"]: match.start() for match in reversed(list(_DECLARED_ID.finditer(text)))}
        ids = [found for found in offsets if looks_like_paper_id(found) and not is_placeholder(found)]
        if len(ids) == 1:
            yield Remark(normalise_paper_id(ids[0]), at_lines(path, line_at(text, offsets[ids[0]])))

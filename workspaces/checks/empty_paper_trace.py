"""A paper trace, which should link the method to the paper, that says nothing."""

import re
from collections.abc import Iterator

from workspaces.checks.base import Workspace, some
from workspaces.evidence import Finding

_NOT_CONTENT = re.compile(
    r"<!--.*?(?:-->|\Z)|^ {0,3}#[^\n]*|\b(?:todo|tbd|n/a|none|placeholder|replace_me)\b",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


def check(workspace: Workspace) -> Iterator[Finding]:
    traces: dict[str, list[str]] = {}
    for record in workspace.evidence.hashes:
        if record.role == "paper trace" and record.state != "absent" and record.path in workspace.tree:
            traces.setdefault(record.path, []).append(record.target)
    known = workspace.evidence.linkable
    for path, names in traces.items():
        if not re.search(r"[^\W_]", _NOT_CONTENT.sub("", workspace.tree.text(path))):
            message = f"The paper trace of {some(names)} has no content, so it links no method to the paper."
            targets = tuple(name for name in names if name in known)
            yield Finding("empty-paper-trace", "warning", message, path, targets=targets)

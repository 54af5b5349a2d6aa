"""A paper trace, which should link the method to the paper, that says nothing."""

import re
from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.evidence.model import Finding
from workspaces.text.patterns import lazy_pattern

_FILLER = lazy_pattern(
    r"<!--.*?(?:-->|\Z)"  # a comment
    r"|^ {0,3}#[^\n]*"  # a heading
    r"|\b(?:todo|tbd|fixme)\b[a-z :,'-]{0,100}"  # a to-do, with the words that follow it
    r"|\b(?:n/a|none|placeholder|replace_me|fill (?:this |me )?in)\b",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
# A line with a label and nothing after it, such as "- **Equations:**".
_EMPTY_FIELD = lazy_pattern(
    r"^[ \t>*+_-]{0,12}+(?:\d\. )?[a-z /()*_-]{1,40}+:[^\w\n]*+$", re.MULTILINE | re.I
)
_LETTER_OR_DIGIT = lazy_pattern(r"[^\W_]")


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each paper trace that holds only headings, comments, placeholders and empty labels."""
    target_ids_by_path: dict[str, list[str]] = {}
    for record in workspace.evidence.hashes:
        if record.role == "paper trace" and record.state != "absent" and record.path in workspace.tree:
            target_ids_by_path.setdefault(record.path, []).append(record.target)

    linkable = workspace.evidence.linkable
    for path, target_ids in target_ids_by_path.items():
        if _has_content(workspace.tree.text(path)):
            continue
        named = first_few(target_ids)
        message = f"The paper trace of {named} has no content, so it links no method to the paper."
        targets = tuple(target_id for target_id in target_ids if target_id in linkable)
        yield Finding("empty-paper-trace", "warning", message, path, targets=targets)


def _has_content(text: str) -> bool:
    without_filler = _FILLER.sub("", text)
    content = _EMPTY_FIELD.sub("", without_filler)
    return bool(_LETTER_OR_DIGIT.search(content))

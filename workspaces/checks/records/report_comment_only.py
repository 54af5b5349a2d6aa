"""A target that the report covers only where TeX prints nothing."""

import posixpath
import re
from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.records import tex
from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Finding
from workspaces.evidence.references import resolve_include
from workspaces.files.trees import ancestors
from workspaces.text.latex_includes import INCLUDE, included_name
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import line_at

MAX_REPORT_BYTES = 2_000_000

_CROSS_REFERENCE = lazy_pattern(r"\\(?:[cC]|auto|eq|page)?ref\{[^{}\n]{0,300}\}")


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each target whose label or output is in the report's source, but in nothing that is printed."""
    path = workspace.evidence.report_source
    source = workspace.read_text(path, MAX_REPORT_BYTES)
    printed = _printed_tex(workspace, path, source)
    for target in workspace.evidence.targets:
        marks_in_source = [mark for mark in target.report_marks if mark in source]
        if not marks_in_source or any(_is_printed(mark, printed) for mark in target.report_marks):
            continue
        message = f"The report names {target.id} only inside TeX comments, which are never printed."
        offset = source.index(marks_in_source[0])
        at = at_lines(path, line_at(source, offset))
        yield Finding("report-comment-only", "warning", message, at, subject=target.id, targets=(target.id,))


def _printed_tex(workspace: CheckedWorkspace, report_path: str, source: str) -> str:
    """Return the report and what it includes, without comments and with underscores unescaped.

    References are taken out too, since a reference to a label does not print its figure.
    """
    texts = [tex.without_comments(source)]
    read_paths = {report_path}
    folders = ancestors(posixpath.dirname(report_path))
    bytes_left = MAX_REPORT_BYTES
    for text in texts:  # the list grows, so that included files are searched in their turn
        for include in INCLUDE.finditer(text):
            path = resolve_include(workspace.tree, included_name(include), folders)
            if not path or path in read_paths:
                continue
            read_paths.add(path)
            included = tex.without_comments(workspace.read_text(path, bytes_left))
            texts.append(included)
            bytes_left -= len(included)
    without_references = _CROSS_REFERENCE.sub("", "\n".join(texts))
    return without_references.replace("\\_", "_")


def _is_printed(mark: str, printed: str) -> bool:
    """Return whether a label or a file's path occurs in the printed TeX.

    TeX lets a file be named without its folder and its ending.
    """
    is_label = "/" not in mark
    if is_label:
        return bool(re.search(rf"{re.escape(mark)}(?!\w)", printed))
    name = posixpath.basename(mark)
    stem, _ = posixpath.splitext(name)
    spellings = (mark, "/" + name, "{" + name + "}", "/" + stem + "}", "{" + stem + "}")
    return any(spelling in printed for spelling in spellings)

"""The results, data and reports that a write-up cites, and the upload lacks."""

import re
from collections.abc import Iterator
from itertools import chain

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.needs.mentions import (
    ADDRESS,
    Mention,
    by_passage,
    is_said_to_be_here,
    list_of,
    targets_of,
)
from workspaces.checks.needs.upload import UploadNames
from workspaces.evidence.model import Finding, Remark
from workspaces.files.trees import suffix
from workspaces.readers.repository.inventory import PICTURE_SUFFIXES, is_result_file
from workspaces.text.patterns import lazy_pattern

_HOW_TO_HEADING = lazy_pattern(
    r"usage|how to|quick ?start|getting started|install|set.?up|running|\brun\b|reproduc(?:e|ing)\b|"
    r"output|prepar|future|next steps|train",
    re.IGNORECASE,
)
_SAVED_SUFFIXES = (".pkl", ".npy", ".npz", ".pt", ".pth", ".ckpt", ".h5", ".csv", ".json", ".jsonl", ".pdf")
_POINTS_TO_REPORT = lazy_pattern(r"\b(?:in|see|read) (?:the|our) (?:\w+ ){0,2}report\b(?!\])", re.IGNORECASE)


def check_results(
    workspace: CheckedWorkspace, names: UploadNames, mentions: list[Mention], in_notes: list[Mention]
) -> Iterator[Finding]:
    less_sure = chain(_absent_results(names, in_notes), _absent_saved_files(names, mentions))
    for severity, results in by_passage(_absent_results(names, mentions), less_sure):
        message = f"The upload lacks {list_of(results)}, which this cites."
        if rule := names.ignoring_rule(results[0].text):
            message += f" Git ignores it, by “{rule.text}” at {rule.at}."
        message += " This does not show that it was never made."
        yield Finding(
            "result-absent", severity, message, results[0].at, targets=targets_of(workspace, results)
        )
    yield from _check_report(workspace, names)


def _check_report(workspace: CheckedWorkspace, names: UploadNames) -> Iterator[Finding]:
    """Report a lone README that sends the reader to a report, and gives no link to it."""
    if len(workspace.prose) != 1 or not _POINTS_TO_REPORT.search(names.written):
        return
    [(path, blocks)] = workspace.prose.items()
    has_document = any(
        suffix(other) in (".pdf", ".docx", ".tex") or "report" in other.lower() for other in workspace.tree
    )
    if has_document or not path.lower().startswith("readme"):
        return
    for block in blocks:
        for number, line in enumerate(block.text.split("\n"), block.first_line):
            if _POINTS_TO_REPORT.search(line) and not ADDRESS.search(line):
                message = "This refers to a report, and the upload has none. It may be published elsewhere."
                yield Finding("result-absent", "info", message, block.at_line(path, number))
                return


def _absent_results(names: UploadNames, mentions: list[Mention]) -> Iterator[Remark]:
    """Yield the absent results that are cited as evidence, rather than announced as a command's output."""
    for mention in mentions:
        path = mention.path
        is_shown = suffix(path) in PICTURE_SUFFIXES and f"]({path}" in mention.line and "![" in mention.line
        is_cited = (is_result_file(path) or suffix(path) == ".log") and not _HOW_TO_HEADING.search(
            mention.heading
        )
        if not (is_shown or is_cited) or names.has_file_named_as(path):
            continue
        if is_shown or is_said_to_be_here(mention):
            yield Remark(path, mention.at)


def _absent_saved_files(names: UploadNames, mentions: list[Mention]) -> Iterator[Remark]:
    """Yield the absent data, weights, documents and folders of results that are said to be here."""
    for mention in mentions:
        path = mention.path
        if path.endswith("/"):
            is_absent = is_result_file(f"{path}a.csv") and path.split("/")[-2] not in names.folder_names
        else:
            is_absent = "/" in path and suffix(path) in _SAVED_SUFFIXES and not names.has_file_named_as(path)
        if is_absent and is_said_to_be_here(mention):
            yield Remark(path, mention.at)

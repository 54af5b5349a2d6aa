"""The files that are kept of a finished rerun. They are a snapshot, like an upload's.

They lie in a folder of their own beside the revision's files, so the desk opens, serves and cites them as it
does any other, and backup, fsck and purge reach them as they do any snapshot.
"""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

import msgspec

from reviews.models import Rerun
from reviews.reruns import outcomes
from workspaces.files import attached
from workspaces.files.trees import FileTree
from workspaces.reruns.model import Difference, OutputComparison, Plan, RerunReport
from workspaces.reruns.probes.wording import probes_in_brief
from workspaces.storage import store
from workspaces.text.masking import mask
from workspaces.text.strings import one_line

SUMMARY_FILE = attached.RERUN_SUMMARY_FILE  # what a verdict cites. It may become public, so it names nobody
REPORT_FILE = "rerun.json"
LOG_FILE = "rerun.log"
OUTPUTS_FOLDER = "outputs"

_Part = TypeVar("_Part")


def store_rerun_files(rerun: Rerun, report: RerunReport, produced: FileTree) -> FileTree:
    """Put a report, its log and the produced files into the store, and return them as one tree."""
    for path, blob in produced.files.items():
        with produced.open(path) as file:
            store.put_blob(blob.sha256, file)
    own_files = {
        SUMMARY_FILE: store.put_bytes(_summary_text(rerun, report).encode()),
        REPORT_FILE: store.put_bytes(msgspec.json.format(msgspec.json.encode(report))),
        LOG_FILE: store.put_bytes(report.log.encode()),
    }
    return FileTree(own_files | produced.moved(OUTPUTS_FOLDER).files, store.open_blob)


def files_of(rerun: Rerun) -> FileTree:
    """Return a finished rerun's files, with their paths starting in its folder."""
    assert rerun.snapshot is not None
    return rerun.snapshot.tree.subtree(rerun.folder)


def masked_report(rerun: Rerun) -> RerunReport:
    """Read a finished rerun's report as it may be shown, with likely secrets masked."""
    with files_of(rerun).open(REPORT_FILE) as file:
        return _masked(msgspec.json.decode(file.read(), type=RerunReport))


def masked_plan(rerun: Rerun) -> Plan:
    return _masked(rerun.plan)


def _masked(part: _Part) -> _Part:
    """Return a part of a report with every text in it masked."""
    value: Any = part
    if type(value) is str:
        value = mask(value)
    elif isinstance(value, tuple):
        value = tuple(_masked(item) for item in value)
    elif is_dataclass(value) and not isinstance(value, type):
        value = replace(value, **{field.name: _masked(getattr(value, field.name)) for field in fields(value)})
    return cast(_Part, value)


def produced_by(rerun: Rerun) -> FileTree:
    """Return what a finished rerun wrote, at the paths that the files have in the workspace."""
    return files_of(rerun).subtree(OUTPUTS_FOLDER)


def locator_in(rerun: Rerun, name: str) -> str:
    """Return the locator of one of a rerun's own files."""
    return f"{rerun.folder}/{name}"


def summary_locator(rerun: Rerun) -> str:
    """Return the locator by which a verdict cites a whole rerun."""
    return locator_in(rerun, SUMMARY_FILE)


def produced_locator(rerun: Rerun, at: str) -> str:
    """Return the locator of a place in what a rerun wrote, given the same place in the workspace."""
    return locator_in(rerun, f"{OUTPUTS_FOLDER}/{at}")


def _summary_text(rerun: Rerun, report: RerunReport) -> str:
    """Write a report in few lines, the weightiest first, since a citation quotes only the first ones."""
    lines = [
        f"{rerun}, of {rerun.revision}: {outcomes.outcome_of(report).label}.",
        f"Command: {one_line(report.plan.command)}",
        one_line(outcomes.summary_of(report)),
    ]
    if report.result == "ran":  # what a broken run left behind is no result
        if report.probes:
            lines.append(f"Probes: {one_line(probes_in_brief(report.probes), limit=1000)}")
        for output in outcomes.most_telling_first(report):
            lines += _lines_about_output(output)
    lines += [f"Adapted: {one_line(adaptation)}" for adaptation in report.adaptations]
    lines.append(f"Queued at {rerun.created_at.isoformat()}.")
    return "".join(f"{line}\n" for line in lines if line)


def _lines_about_output(output: OutputComparison) -> list[str]:
    heading = f"{output.path}: {outcomes.OUTPUT_WORDS[output.result]}. {one_line(output.summary)}".rstrip()
    return [heading, *(f"  {_describe_difference(difference)}" for difference in output.differences)]


def _describe_difference(difference: Difference) -> str:
    submitted, produced = (
        "absent" if value is None else value for value in (difference.submitted, difference.produced)
    )
    return one_line(f"{difference.where}: submitted {submitted}, rerun {produced}", limit=1000)

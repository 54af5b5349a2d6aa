"""Turn what a runner sent into a report that the site can stand behind.

Only the runner knows what the command did. The plan, the workspace's digest, every hash and, unless the files
are large, the comparison are the site's own.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec

from reviews.errors import ActionError
from reviews.reruns.joined_files import JoinedFile
from workspaces.files.trees import FileTree, ancestors, safe_join
from workspaces.reruns.comparing import compare_outputs
from workspaces.reruns.model import MAX_OUTPUTS, OutputComparison, Plan, RerunReport
from workspaces.reruns.settings import RerunSettings
from workspaces.text.strings import byte_size, one_line

MAX_REPORT_BYTES = 20_000_000
# The site compares while the runner waits for its answer. These limit the outputs whose hashes differ.
MAX_BYTES_COMPARED_HERE = 20_000_000  # of both sides
MAX_BINARIES_COMPARED_HERE = 20  # a small picture or array may unpack to a great deal


class VettedReport(NamedTuple):
    report: RerunReport
    produced: FileTree
    compared_by_runner: bool


def decode_report(data: bytes) -> RerunReport:
    """Read a runner's report, holding each field to its bounds."""
    if len(data) > MAX_REPORT_BYTES:
        raise ActionError(f"The report is larger than the limit of {byte_size(MAX_REPORT_BYTES)}.", "report")
    try:
        return msgspec.json.decode(data, type=RerunReport)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ActionError(f"The report cannot be read: {one_line(str(error))}.", "report") from error


def decode_listing(text: str) -> list[JoinedFile]:
    """Read a runner's list of produced files, and refuse one that is too long or has an unusable path."""
    try:
        listing = msgspec.json.decode(text, type=list[JoinedFile])
    except (msgspec.DecodeError, RecursionError) as error:
        raise ActionError(f"The list of files cannot be read: {one_line(str(error))}.", "listing") from error
    max_bytes = RerunSettings.from_environment().limits.output_bytes
    if len(listing) > MAX_OUTPUTS or sum(listed.size for listed in listing) > max_bytes:
        raise ActionError(
            f"The site takes {MAX_OUTPUTS:,} outputs, of {byte_size(max_bytes)} in all.", "listing"
        )
    _refuse_unusable_paths([listed.path for listed in listing])
    return listing


def _refuse_unusable_paths(paths: Sequence[str]) -> None:
    folders = {folder for path in paths for folder in ancestors(path)[1:]}
    for path in paths:
        if not path or safe_join("", path) != path or not path.isprintable() or path in folders:
            raise ActionError(
                f"“{one_line(path)}” is not a plain path of a file in the workspace.", "listing"
            )
    if len(set(paths)) < len(paths):
        raise ActionError("A file is listed twice.", "listing")


def vet_report(sent: RerunReport, plan: Plan, submitted: FileTree, produced: FileTree) -> VettedReport:
    """Return the report to keep, given the confirmed plan and the files on both sides."""
    if sent.plan != plan or sent.workspace_digest not in ("", submitted.digest):
        raise ActionError("The report is of another plan, or of other files.", "report")
    if sent.result == "ran" and sent.exit_code != 0:
        raise ActionError("A command that ran has the exit code 0.", "report")
    report = replace(sent, workspace_digest=submitted.digest, probes=sent.probes if plan.probe else None)
    if sent.result == "could_not_run" or (sent.result != "ran" and not produced and not sent.outputs):
        return VettedReport(replace(report, outputs=()), produced.only([]), compared_by_runner=False)
    is_large = not _is_cheap_to_compare(submitted, produced)
    if is_large:
        outputs = _held_to_hashes(sent.outputs, submitted, produced)
    else:
        outputs = compare_outputs(plan, submitted, produced)
    report = replace(report, outputs=outputs[:MAX_OUTPUTS])
    compared_paths = [output.path for output in report.outputs if output.path in produced]
    # Reading it back proves that what is stored can be opened again.
    return VettedReport(decode_report(msgspec.json.encode(report)), produced.only(compared_paths), is_large)


def _is_cheap_to_compare(submitted: FileTree, produced: FileTree) -> bool:
    changed = [path for path in produced if submitted.sha256(path) not in (None, produced.sha256(path))]
    size = sum(submitted.files[path].size + produced.files[path].size for path in changed)
    binary_count = sum(1 for path in changed if produced.is_binary(path))
    return size <= MAX_BYTES_COMPARED_HERE and binary_count <= MAX_BINARIES_COMPARED_HERE


def _held_to_hashes(
    claimed: Sequence[OutputComparison], submitted: FileTree, produced: FileTree
) -> tuple[OutputComparison, ...]:
    """Return a runner's comparisons, and refuse them unless they agree with the files' hashes."""
    paths = [output.path for output in claimed]
    if len(set(paths)) < len(paths) or not produced.files.keys() <= set(paths):
        raise ActionError("The report must speak of each produced file once.", "report")
    for output in claimed:
        hashes = (submitted.sha256(output.path) or "", produced.sha256(output.path) or "")
        has_those_hashes = (output.submitted_sha256, output.produced_sha256) == hashes
        if not has_those_hashes or output.result not in _possible_results(*hashes):
            raise ActionError(
                f"What the report says of “{one_line(output.path)}” is not true of its bytes.", "report"
            )
    return tuple(claimed)


def _possible_results(submitted_sha256: str, produced_sha256: str) -> tuple[str, ...]:
    if not produced_sha256:
        return ("not_produced",)
    if not submitted_sha256:
        return ("new",)
    return ("identical",) if submitted_sha256 == produced_sha256 else ("equal", "different")

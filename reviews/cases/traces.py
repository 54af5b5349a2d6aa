"""The traces of a revision: those in its workspace, then those attached to its submission.

Whoever may see the revision may see them.
"""

from dataclasses import asdict

from django.db.models import OuterRef, Q, Subquery

from reviews.models import Attachment, Rerun, Revision
from workspaces.evidence.locators import Locator
from workspaces.evidence.model import Finding
from workspaces.files import attached
from workspaces.files.trees import FileTree
from workspaces.models import Snapshot, Trace
from workspaces.traces import accounts
from workspaces.traces.events import TraceEvent
from workspaces.traces.filters import EventFilter

MAX_SEARCHED_FOR_A_FILE = 50


def traces_of_revision(revision: Revision) -> list[Trace]:
    """Return a revision's traces. This saves the query where its stored account says that it has none."""
    return load_traces(revision) if revision.trace_account.get("runs") else []


def load_traces(revision: Revision) -> list[Trace]:
    """Return a revision's traces, whatever its stored account says: its own, then each attachment's."""
    attachments = Attachment.objects.filter(submission=revision.submission_id)
    is_own = Q(snapshot=revision.workspace.snapshot_id)
    is_attached = Q(snapshot__in=attachments.values("snapshot"))
    attachment_id = Subquery(attachments.filter(snapshot=OuterRef("snapshot")).values("pk"))
    traces = Trace.objects.filter(is_own | is_attached)
    return list(traces.order_by(attachment_id.asc(nulls_first=True), "position"))


def tree_for_locator(revision: Revision, at: str) -> FileTree:
    """Return the files among which to look for a locator: a rerun's, an attachment's or the workspace's.

    A rerun belongs only to the revisions that have the very files which it ran on.
    """
    if folder := attached.rerun_folder_of(at):
        of_same_files = Rerun.objects.filter(
            revision__submission=revision.submission_id,
            revision__workspace__snapshot=revision.workspace.snapshot_id,
        )
        if snapshot := Snapshot.objects.filter(
            pk__in=of_same_files.filter(folder=folder).values("snapshot")
        ).first():
            return snapshot.tree
    elif attached.is_attached(at):
        for attachment in revision.submission.attachments.select_related("snapshot"):
            tree = attachment.snapshot.tree
            if at in tree or Locator.parse(at).path in tree:
                return tree
    return revision.workspace.tree


def locate_event(traces: list[Trace], at: str) -> tuple[Trace, TraceEvent] | None:
    """Return the event that a locator names, with its trace, or None if these traces have no such event."""
    locator = Locator.parse(at)
    if locator.event is None:
        return None
    in_file = [trace for trace in traces if locator.path in trace.source.files]
    # Where one file holds many runs, the locator's first number says which, so that one is tried first.
    run_number = locator.event[0]
    likeliest = in_file[run_number - 1 : run_number]
    for trace in [*likeliest, *in_file]:
        if index := trace.open_index():
            with index:
                if event := index.event_at(at):
                    return trace, event
    return None


def traces_touching_file(revision: Revision, path: str) -> list[tuple[Trace, int]]:
    """Return the traces with events that wrote or ran a file, each with the number of such events."""
    counted = []
    for trace in traces_of_revision(revision)[:MAX_SEARCHED_FOR_A_FILE]:
        if index := trace.open_index():
            with index:
                if event_count := index.count(EventFilter(file=path)):
                    counted.append((trace, event_count))
    return counted


def findings_in_traces(traces: list[Trace]) -> list[Finding]:
    return [finding for trace in traces for finding in trace.findings]


def add_up_traces(revision: Revision, traces: list[Trace]) -> accounts.TraceAccount:
    """Add up a revision's traces.

    A run that was attached again, longer or in another format, counts once, by its fullest record.
    """
    fullest_snapshot_ids: dict[str, int] = {}  # by the run's id
    for trace in sorted(traces, key=_fullness):
        for run_id in _known_run_ids(trace):
            fullest_snapshot_ids[run_id] = trace.snapshot_id

    def is_fullest(trace: Trace) -> bool:
        return all(fullest_snapshot_ids[run_id] == trace.snapshot_id for run_id in _known_run_ids(trace))

    summaries = [trace.summary for trace in traces if is_fullest(trace)]
    return accounts.add_up_runs(revision.workspace.evidence, summaries)


def _known_run_ids(trace: Trace) -> list[str]:
    return [run_id for run_id in trace.source.run_ids if run_id]


def _fullness(trace: Trace) -> tuple[int, int]:
    """Return a sort key: the trace's tokens, then its events. One that could not be read sorts first."""
    if not trace.summary:
        return -1, -1
    return trace.summary.tokens.total or 0, trace.summary.events


def update_trace_account(revision: Revision) -> None:
    """Add up a revision's traces, and save that on it. The caller holds the submission's lock."""
    revision.trace_account = asdict(add_up_traces(revision, load_traces(revision)))
    revision.save(update_fields=["trace_account"])

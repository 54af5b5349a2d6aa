"""What a logbook's manifest says of its traces and result files, which publishing usually moves elsewhere."""

from workspaces.evidence.locators import at_pointer
from workspaces.evidence.model import ListedTrace, Remark
from workspaces.files.hub_stores import name_of_store
from workspaces.files.trees import safe_join
from workspaces.readers.trackio.manifest import LogbookManifest
from workspaces.text.strings import one_line
from workspaces.text.values import as_list, as_number, as_object, as_text

MAX_LISTED_TRACES = 100


def listed_traces(manifest: LogbookManifest) -> tuple[ListedTrace, ...]:
    """Return the traces that the manifest lists, whether or not the upload has their files."""
    entries = as_list(manifest.fields.get("traces"))[:MAX_LISTED_TRACES]
    traces = []
    for position, entry in enumerate(map(as_object, entries)):
        trace_id = one_line(as_text(entry.get("id")))
        milliseconds = as_number(entry.get("duration_ms"))
        traces.append(
            ListedTrace(
                id=trace_id,
                title=one_line(as_text(entry.get("title"))) or trace_id or "Untitled",
                path=safe_join(manifest.root, as_text(entry.get("index_file"))) or "",
                at=at_pointer(manifest.path or "", ["traces", str(position)]),
                model=one_line(as_text(entry.get("model")), 100),
                seconds=milliseconds / 1000 if milliseconds and milliseconds > 0 else None,
            )
        )
    return tuple(traces)


def traces_elsewhere(manifest: LogbookManifest) -> Remark | None:
    """Return, in words, the dataset in which the manifest says that the traces are kept."""
    return _store_named_by(manifest, "traces_ref", "dataset")


def files_elsewhere(manifest: LogbookManifest) -> Remark | None:
    """Return, in words, the bucket to which the manifest says that the result files were moved."""
    bucket = _store_named_by(manifest, "workspace_ref", "bucket")
    return bucket or _store_named_by(manifest, "workspace_bucket", "bucket")


def _store_named_by(manifest: LogbookManifest, field: str, usual_kind: str) -> Remark | None:
    reference = manifest.fields.get(field)  # an object, or just the store's name
    fields = as_object(reference)
    name = name_of_store(reference)
    if not name:
        return None
    kind = fields["repo_type"] if fields.get("repo_type") in ("bucket", "dataset") else usual_kind
    article = "the private" if fields.get("private") is True else "the"
    return Remark(f"{article} {kind} {one_line(name)}", at_pointer(manifest.path or "", [field]))

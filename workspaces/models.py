"""The rows that name stored files: a snapshot of them, the workspace read from it, and its traces."""

import json
import posixpath
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec
from django.db import models

from workspaces import checks, readers
from workspaces.checks import similarity
from workspaces.evidence import model
from workspaces.evidence.metrics import MetricIndex
from workspaces.evidence.model import Evidence, Finding
from workspaces.files import attached
from workspaces.files.trees import Blob, FileTree
from workspaces.storage import indexing, store
from workspaces.storage.analysis import Analysis, analyse_and_store, load_analysis
from workspaces.traces import accounts, events
from workspaces.traces.index import TraceIndex
from workspaces.traces.sources import TraceSource


class Snapshot(models.Model):
    """An immutable set of files, named by a digest of their paths and hashes."""

    digest = models.CharField(max_length=64, unique=True)
    listing = models.TextField(help_text="JSON: each path's SHA-256 and size.")
    file_count = models.PositiveIntegerField()
    size = models.PositiveBigIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.digest[:12]

    @cached_property
    def tree(self) -> FileTree:
        """The files, which are read from the store."""
        blobs_by_path = msgspec.json.decode(self.listing, type=dict[str, Blob])
        return FileTree(blobs_by_path, store.open_blob)


def reader_versions() -> str:
    """Name the readers of this release. It changes when an upgrade makes stored evidence or traces stale."""
    return f"evidence {model.VERSION}, traces {events.INDEX_VERSION}"


class WorkspaceQuerySet(models.QuerySet["Workspace"]):
    def stale(self) -> Self:
        """Keep those that an earlier release's reader read."""
        return self.exclude(evidence_version=model.VERSION)


class Workspace(models.Model):
    """One revision's files, and what a reader made of them. The evidence can always be read again.

    Submissions with the same files share one, unless a person chose another write-up for one of them.
    """

    snapshot = models.ForeignKey(Snapshot, on_delete=models.PROTECT, related_name="workspaces")
    chosen_write_up = models.TextField(blank=True, default="", help_text="Empty if the reader chose it.")
    whole_pages = models.BooleanField(
        default=False, help_text="Stored before a page could be cut into several targets. It keeps its cases."
    )
    format = models.CharField(max_length=40)
    root = models.TextField(blank=True)
    evidence_json = models.TextField()
    evidence_version = models.PositiveSmallIntegerField()
    analysis_sha256 = models.CharField(max_length=64, blank=True)
    analysis_version = models.PositiveSmallIntegerField(default=0)

    objects = WorkspaceQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["snapshot", "chosen_write_up"], name="one_workspace_per_write_up")
        ]

    def __str__(self) -> str:
        return str(self.snapshot)

    @property
    def digest(self) -> str:
        return self.snapshot.digest

    @property
    def tree(self) -> FileTree:
        return self.snapshot.tree

    @cached_property
    def evidence(self) -> Evidence:
        """The stored evidence or, until `ensure_current` has run after an upgrade, the files read afresh."""
        if self.evidence_version != model.VERSION:
            return self.read_with_write_up(self.chosen_write_up)
        return msgspec.json.decode(self.evidence_json, type=Evidence)

    def read_with_write_up(self, path: str) -> Evidence:
        """Read the files afresh with this write-up or, if they lack it, with the reader's own choice."""
        write_up = path if path in self.tree else ""
        return readers.read_evidence(
            self.tree, self.format, self.root, write_up, whole_pages=self.whole_pages
        )

    def ensure_current(self) -> None:
        """Read the files again and store the evidence, if an earlier release's reader made it."""
        if self.evidence_version != model.VERSION:
            self.evidence_json = msgspec.json.encode(self.evidence).decode()
            self.evidence_version = model.VERSION
            self.save(update_fields=["evidence_json", "evidence_version"])

    @cached_property
    def metrics(self) -> MetricIndex:
        return MetricIndex(self.tree, self.evidence)

    @cached_property
    def checked(self) -> checks.CheckedWorkspace:
        """Its files as the checks take them, with all that those have worked out so far."""
        return checks.CheckedWorkspace(self.tree, self.evidence)

    @cached_property
    def shingles(self) -> set[int]:
        """The hashes of short runs of its words, by which similar workspaces are found."""
        return similarity.workspace_shingles(self.checked)

    @property
    def analysis(self) -> Analysis | None:
        """What the checks made of the files, or None until those of this release have run."""
        if self.analysis_version != checks.VERSION:
            return None
        return load_analysis(self.analysis_sha256)

    def analyse(self) -> Analysis:
        """Return the analysis, after running the checks and storing it if this release has not done so."""
        if self.analysis_version != checks.VERSION:
            self.analysis_sha256 = analyse_and_store(self.checked)
            self.analysis_version = checks.VERSION
            self.save(update_fields=["analysis_sha256", "analysis_version"])
        return load_analysis(self.analysis_sha256)


class TraceQuerySet(models.QuerySet["Trace"]):
    def stale(self) -> Self:
        """Keep those that an earlier release's reader indexed."""
        return self.exclude(version=events.INDEX_VERSION)


class Trace(models.Model):
    """One agent run among a snapshot's files. Its summary and index are built again if stale or lost."""

    snapshot = models.ForeignKey(Snapshot, on_delete=models.PROTECT, related_name="traces")
    position = models.PositiveIntegerField()
    source_json = models.TextField()
    version = models.PositiveSmallIntegerField()
    summary_json = models.TextField(blank=True)
    index_sha256 = models.CharField(max_length=64, blank=True)
    error = models.CharField(max_length=100, blank=True, help_text="Why there is no index.")

    objects = TraceQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["snapshot", "position"], name="one_trace_per_position")
        ]

    def __str__(self) -> str:
        file_name = self.source.path
        if self.is_attached:
            _, _, path_as_uploaded = self.source.path.split("/", 2)  # after "@attached/DIGEST/"
            file_name = f"{path_as_uploaded} (added later)"
        member_name = posixpath.basename(self.source.member).removesuffix(".json")
        return f"{file_name} {member_name}".rstrip()

    @cached_property
    def source(self) -> TraceSource:
        """Where among the snapshot's files the run is."""
        return msgspec.convert(json.loads(self.source_json), TraceSource)

    @property
    def is_attached(self) -> bool:
        """Whether it was added to its submission later, and did not come with the workspace."""
        return attached.is_attached(self.source.path)

    @cached_property
    def summary(self) -> events.TraceSummary | None:
        """The run's figures and findings, or None if it cannot be indexed.

        Until `ensure_current` has run after an upgrade, this reads the whole trace.
        """
        if self.error:
            return None
        if self.version != events.INDEX_VERSION:
            return indexing.summary_or_none(self.snapshot.tree, self.source)
        return msgspec.json.decode(self.summary_json, type=events.TraceSummary)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What its reader noticed, or the one finding that it cannot be read."""
        if self.summary is None:
            return (accounts.unreadable_trace_finding(self.source, self.error),)
        return self.summary.findings

    def open_index(self) -> TraceIndex | None:
        """Open the index for the caller to close, building it if need be. None if the run cannot have one."""
        self.ensure_current()
        path = self._index_path()
        if path is None and not self.error:  # the index is disposable, and has been lost
            self._index_again()
            path = self._index_path()
        return TraceIndex(path) if path else None

    def _index_path(self) -> Path | None:
        return None if self.error else store.local_path(self.index_sha256)

    def ensure_current(self) -> None:
        """Index the run again and store its summary, if an earlier release's reader made them."""
        if self.version != events.INDEX_VERSION:
            self._index_again()

    def _index_again(self) -> None:
        columns = indexing.index_trace(self.snapshot.tree, self.source)
        for name, value in columns.items():
            setattr(self, name, value)
        self.save(update_fields=list(columns))
        vars(self).pop("summary", None)  # the cached property

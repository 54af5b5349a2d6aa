from functools import cached_property

import msgspec
from django.db import models

from workspaces import evidence, readers, store
from workspaces.evidence import Evidence
from workspaces.metrics import MetricIndex
from workspaces.trees import Blob, FileTree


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
        return FileTree(msgspec.json.decode(self.listing, type=dict[str, Blob]), store.open_blob)


class Workspace(models.Model):
    """One attempt's files, and what a reader made of them. The evidence can always be read again."""

    snapshot = models.OneToOneField(Snapshot, on_delete=models.PROTECT, related_name="workspace")
    format = models.CharField(max_length=40)
    root = models.TextField(blank=True)
    evidence_json = models.TextField()
    evidence_version = models.PositiveSmallIntegerField()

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
        if self.evidence_version != evidence.VERSION:
            self.evidence_json = msgspec.json.encode(readers.read(self.tree, self.format, self.root)).decode()
            self.evidence_version = evidence.VERSION
            self.save(update_fields=["evidence_json", "evidence_version"])
        return msgspec.json.decode(self.evidence_json, type=Evidence)

    @cached_property
    def metrics(self) -> MetricIndex:
        return MetricIndex(self.tree, self.evidence)

"""The samples inside an Inspect log that is one JSON document."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from workspaces.files.trees import Blob, FileTree
from workspaces.text.strings import one_line
from workspaces.text.values import as_object
from workspaces.traces.documents import DocumentEntry, JsonDocument, read_opening_entries
from workspaces.traces.readers.inspect_eval.archive import LARGE_OBJECTS
from workspaces.traces.sources import TraceSource
from workspaces.traces.streams import UnreadableError, open_trace, skip_bytes
from workspaces.traces.values import as_string

FORMAT = "inspect-json"


class _ListedSample(NamedTuple):
    position: int  # among the log's samples, from 1
    byte_offset: int


@dataclass(frozen=True)
class JsonLog:
    """A log's file. Logs are equal by content, so one with thousands of samples is listed once."""

    blob: Blob
    tree: FileTree = field(compare=False)
    path: str = field(compare=False)

    def sample_position(self, member: str) -> int:
        return _list_samples(self)[member].position

    def sample_entries(self, member: str) -> Iterator[DocumentEntry]:
        """Yield the entries of a sample, and raise `UnreadableError` at the first fault."""
        with open_trace(self.tree, self.path) as file:
            skip_bytes(file, _list_samples(self)[member].byte_offset)
            yield from JsonDocument(file).object_entries(LARGE_OBJECTS)


def find_samples(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    """Return a source for each sample and epoch in the documents that are Inspect logs."""
    sources = []
    for path in paths:
        header = {key: value for key, _, value in read_opening_entries(tree, path)}
        if "version" in header and "task" in as_object(header.get("eval")):
            members = _list_samples(JsonLog(tree.files[path], tree, path))
            sources += [TraceSource(FORMAT, (path,), member) for member in members]
    return sources


@lru_cache(maxsize=4)
def _list_samples(log: JsonLog) -> dict[str, _ListedSample]:
    """List a log's samples, up to one that is cut short, by the names that they would have in a zip."""
    samples: dict[str, _ListedSample] = {}
    with suppress(UnreadableError), open_trace(log.tree, log.path) as file:
        document = JsonDocument(file)
        for position in document.step_to_items("samples"):
            listed = _ListedSample(position, document.byte_offset)
            names = {"id": str(position), "epoch": "1"}
            try:
                for key, _, value in document.object_entries(LARGE_OBJECTS):
                    if key in names:
                        names[key] = one_line(as_string(value))
            finally:
                member = f"samples/{names['id']}_epoch_{names['epoch']}.json"
                if member in samples:
                    member = f"samples/{names['id']} ({position})_epoch_{names['epoch']}.json"
                samples[member] = listed
    return samples

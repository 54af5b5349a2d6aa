"""Find the named numbers in a workspace's result files, logs and outputs."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from typing import Protocol

from workspaces.evidence.fences import OUTPUT_LANGUAGES, cell_blocks
from workspaces.evidence.json_metrics import JsonText
from workspaces.evidence.locators import path_of
from workspaces.evidence.metric_names import MetricName, Sighting, fold_key, is_self_assessment
from workspaces.evidence.model import Evidence, Metric, Page, Remark
from workspaces.evidence.notebook_metrics import CellOutputs
from workspaces.evidence.printed_metrics import PrintedText
from workspaces.evidence.table_metrics import TableText
from workspaces.files.trees import MAX_PARSED_BYTES, FileTree, ancestors, suffix
from workspaces.text import numbers
from workspaces.text.notebooks import NOTEBOOK_SUFFIX, NotebookError, read_notebook
from workspaces.text.strings import byte_size, decode_saved_text, decode_text, without_terminal_codes
from workspaces.text.tables import TABLE_SUFFIXES

MAX_METRICS_LISTED = 100_000  # of one file
MAX_MATCHES = 100_000  # of one name
_MAX_BYTES_CACHED = 50_000_000
_CHUNK_BYTES = 4_000_000
_CHUNK_OVERLAP_BYTES = 1000  # so that no name falls between two chunks

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_LOG_SUFFIXES = (".log", ".out", ".err", ".txt", ".stdout", ".stderr")
# Such files hold results wherever they lie. Others do only if the evidence or the anchor names them.
_RESULT_SUFFIXES = (".json", *TABLE_SUFFIXES, NOTEBOOK_SUFFIX)
_COMPARED = "metrics"  # the object of a comparison file that holds its values


class MetricSource(Protocol):
    """A file, or a part of one, that holds metrics."""

    def metrics(self) -> Iterator[Metric]:
        """Yield the metrics, each under one key."""

    def find(self, name: MetricName) -> Iterator[Sighting]:
        """Yield each value that goes by `name`, and each place where one may be but cannot be read."""


@dataclass(frozen=True)
class NamedMetrics:
    """The values that go by one name, and the places where another may have been left unread."""

    metrics: list[Metric] = field(default_factory=list)
    unread: list[Remark] = field(default_factory=list)

    @classmethod
    def gather(cls, sightings: Iterable[Sighting]) -> "NamedMetrics":
        """Sort `sightings` into the two kinds. Those past the limit count as unread."""
        taken = list(islice(sightings, MAX_MATCHES + 1))
        if len(taken) > MAX_MATCHES:
            taken[-1] = Remark(f"only the first {MAX_MATCHES:,} of this name are read", taken[-1].at)
        distinct = dict.fromkeys(taken)
        metrics = [sighting for sighting in distinct if isinstance(sighting, Metric)]
        return cls(metrics, [sighting for sighting in distinct if isinstance(sighting, Remark)])


@dataclass(frozen=True)
class _UnreadFile:
    """A file, or the end of one, that cannot be parsed. It is only searched for a name."""

    tree: FileTree
    path: str
    why: str
    start: int = 0  # in bytes

    def metrics(self) -> Iterator[Metric]:
        return iter(())

    def find(self, name: MetricName) -> Iterator[Sighting]:
        if _has_words(self.tree, self.path, name.words, self.start):
            yield Remark(self.why, self.path)


def _has_words(tree: FileTree, path: str, words: list[str], start: int = 0) -> bool:
    """Return whether a file of any size has each of these words of small ASCII letters, in any case."""
    absent_words = {word.encode() for word in words}
    with tree.open(path) as file:
        file.seek(start)
        overlap = b""
        while absent_words and (chunk := file.read(_CHUNK_BYTES)):
            letters = (overlap + chunk).replace(b"\0", b"").lower()  # UTF-16 has a NUL beside each
            absent_words = {word for word in absent_words if word not in letters}
            overlap = chunk[-_CHUNK_OVERLAP_BYTES:]
    return not absent_words


@dataclass(frozen=True)
class _GivenMetrics:
    """The metrics that a reader found in a file of a kind that is not parsed here."""

    given: list[Metric]

    def metrics(self) -> Iterator[Metric]:
        return iter(self.given)

    def find(self, name: MetricName) -> Iterator[Sighting]:
        return (metric for metric in self.given if fold_key(metric.key) == name.folded)


class MetricIndex:
    """Every metric of one workspace. A file is read when first asked about."""

    def __init__(self, tree: FileTree, evidence: Evidence, *, rewritten: Collection[str] = ()) -> None:
        """Index a tree. What the reader found in a file no longer holds if its path is among `rewritten`."""
        self.tree = tree
        self._rewritten = rewritten
        self._evidence = evidence
        self._target_metrics_by_path: dict[str, list[Metric]] = {}
        for target in evidence.linkable.values():
            for metric in target.metrics:
                self._target_metrics_by_path.setdefault(path_of(metric.at), []).append(metric)
        self._sources_by_path: dict[str, list[MetricSource]] = {}
        self._bytes_cached = 0
        self._found_by_pattern: dict[str, NamedMetrics] = {}

    def find(self, pattern: str) -> NamedMetrics:
        """Return what goes by `[FILE-GLOB:]KEY`. The glob may match the whole path or its end.

        A key may itself hold a colon, so if that finds nothing the whole pattern is tried as a key.
        """
        if pattern not in self._found_by_pattern:
            glob, _, key = pattern.partition(":")
            found = self._find_in(self._paths_matching(glob.strip()), key.strip()) if key else NamedMetrics()
            if not found.metrics and not found.unread:
                found = self._find_in(self._result_paths, pattern)
            self._found_by_pattern[pattern] = found
        return self._found_by_pattern[pattern]

    def find_in_file(self, path: str, key: str) -> NamedMetrics:
        """Return what goes by `key` in one file."""
        return self._find_in([path], key)

    def in_file(self, path: str) -> list[Metric]:
        """Return the first metrics of one file: those that the reader gave to targets, then the others."""
        parsed = (metric for source in self._sources(path) for metric in source.metrics())
        given = self._target_metrics_by_path.get(path, [])
        return list(dict.fromkeys([*given, *islice(parsed, MAX_METRICS_LISTED)]))

    def search(self, words: str) -> Iterator[Metric]:
        """Yield the finite numbers whose file and key hold all the `words`, those of targets first."""
        wanted_words = words.casefold().split()
        of_targets = [path for path in self._target_metrics_by_path if self._is_the_authors(path)]
        for path in dict.fromkeys([*of_targets, *self._result_paths]):
            if not self._could_match(path, words):
                continue
            seen = set()
            for metric in self.in_file(path):
                full_name = f"{path}:{metric.key}".casefold()
                if not all(word in full_name for word in wanted_words):
                    continue
                # A JSON value may go by two keys, whereas one line may hold several values.
                identity = metric.at if "#/" in metric.at else metric
                if identity not in seen and numbers.parse_finite(metric.value) is not None:
                    seen.add(identity)
                    yield metric

    def _could_match(self, path: str, words: str) -> bool:
        """Return False if a file has no metrics, or lacks some of `words`, so that it need not be listed."""
        not_in_path = [word for word in MetricName(words).words if word not in path.lower()]
        if path in self._target_metrics_by_path or not not_in_path:
            return True
        return bool(self._sources(path)) and _has_words(self.tree, path, not_in_path)

    def _find_in(self, paths: Iterable[str], key: str) -> NamedMetrics:
        if not key or is_self_assessment(key):
            return NamedMetrics()
        name = MetricName(key)
        sources = (source for path in paths for source in self._sources(path))
        return NamedMetrics.gather(sighting for source in sources for sighting in source.find(name))

    def _paths_matching(self, glob: str) -> list[str]:
        return [path for path in self.tree if fnmatchcase(path, glob) or fnmatchcase(path, f"*/{glob}")]

    @cached_property
    def _result_paths(self) -> list[str]:
        """The files in which a key is looked for when no glob says where."""
        evidence = self._evidence
        named = {*self._named_outputs, *self._target_metrics_by_path}
        named.update(page.path for page in evidence.pages)
        named.update(path for target in evidence.linkable.values() for path in target.files)
        return [path for path in self.tree if path in named or suffix(path) in _RESULT_SUFFIXES]

    @cached_property
    def _named_outputs(self) -> frozenset[str]:
        return frozenset([*self._evidence.result_files, *self._evidence.logs])

    @cached_property
    def _others_paths(self) -> frozenset[str]:
        return frozenset(path.rstrip("/") for path in self._evidence.not_the_authors)

    def _is_the_authors(self, path: str) -> bool:
        return self._others_paths.isdisjoint(ancestors(path))

    def _sources(self, path: str) -> list[MetricSource]:
        """Return the parts of a file that hold metrics. They are kept, up to a total size."""
        if path in self._sources_by_path:
            return self._sources_by_path[path]
        if path not in self.tree or not self._is_the_authors(path):
            return []
        sources = self._read_sources(path)
        size = min(self.tree.files[path].size, MAX_PARSED_BYTES) if sources else 0
        if self._bytes_cached + size <= _MAX_BYTES_CACHED:
            self._bytes_cached += size
            self._sources_by_path[path] = sources
        return sources

    def _read_sources(self, path: str) -> list[MetricSource]:
        ending = suffix(path)
        is_as_read = path not in self._rewritten
        page = self._evidence.page(path) if is_as_read else None
        is_too_large = self.tree.files[path].size > MAX_PARSED_BYTES
        limit = byte_size(MAX_PARSED_BYTES)
        if ending in _JSON_SUFFIXES or ending in _RESULT_SUFFIXES:
            if is_too_large:
                return [_UnreadFile(self.tree, path, f"the file is larger than {limit}")]
            return self._parse_whole_file(path)
        if page and page.cells:
            sources = self._outputs_on_page(page)
        elif (ending in _LOG_SUFFIXES or path in self._named_outputs) and not self.tree.is_binary(path):
            sources = [PrintedText.in_file(self._whole_lines(path), path)]
        else:
            given = self._target_metrics_by_path.get(path)
            return [_GivenMetrics(given)] if given and is_as_read else []
        if is_too_large:
            start = MAX_PARSED_BYTES - _CHUNK_OVERLAP_BYTES
            sources.append(_UnreadFile(self.tree, path, f"only the first {limit} are read", start))
        return sources

    def _whole_lines(self, path: str) -> str:
        """Return a file's text, less any line that the limit cuts, since half a number is another number."""
        text = self.tree.text(path)
        return text.rpartition("\n")[0] if self.tree.files[path].size > MAX_PARSED_BYTES else text

    def _parse_whole_file(self, path: str) -> list[MetricSource]:
        data = self.tree.read(path)
        ending = suffix(path)
        if ending in _JSON_SUFFIXES:
            return [JsonText(decode_text(data), path, _COMPARED if self._is_comparison(path) else "")]
        try:
            if ending in TABLE_SUFFIXES:
                return [TableText(without_terminal_codes(decode_saved_text(data)), path, ending)]
            return [
                CellOutputs(cell, path) for cell in read_notebook(decode_text(data)).cells if cell.outputs
            ]
        except (UnicodeDecodeError, NotebookError):
            return [_UnreadFile(self.tree, path, "the file is damaged")]

    def _is_comparison(self, path: str) -> bool:
        """Return whether the reader names this file's values without the object that holds them."""
        return any(
            metric.at.startswith(f"{path}#/{_COMPARED}/") and not metric.key.startswith(f"{_COMPARED}.")
            for metric in self._target_metrics_by_path.get(path, ())
        )

    def _outputs_on_page(self, page: Page) -> list[MetricSource]:
        """Return the outputs on a logbook's page, except those of commands that failed."""
        lines = self._whole_lines(page.path).split("\n")
        blocks = [block for cell in page.cells if not cell.exit_code for block in cell_blocks(lines, cell)]
        outputs = [block for block in blocks if block.language in OUTPUT_LANGUAGES]
        return [PrintedText.in_file(block.text, page.path, block.first_line) for block in outputs]

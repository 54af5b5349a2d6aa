"""Comparing what a rerun wrote with what was submitted. Both are untrusted, and nothing here runs either."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from workspaces.files.trees import MAX_PARSED_BYTES, FileTree, suffix
from workspaces.reruns.comparing.drawings import compare_drawings
from workspaces.reruns.comparing.lines import compare_text
from workspaces.reruns.comparing.structured import compare_json, compare_json_lines, compare_tables
from workspaces.reruns.comparing.tally import NotComparableError, Tally
from workspaces.reruns.model import MAX_OUTPUTS, ComparedAs, OutputComparison, Plan
from workspaces.reruns.plans import pattern_for, submitted_outputs
from workspaces.text.notebooks import NOTEBOOK_SUFFIX
from workspaces.text.strings import REPLACEMENT_CHARACTER, byte_size, decode_text
from workspaces.text.tables import TABLE_SUFFIXES

MAX_SECONDS_COMPARING = 60  # of processor time, for all files together

_KINDS: dict[str, ComparedAs] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys(TABLE_SUFFIXES, "table"),
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp"), "picture"),
    **dict.fromkeys((".npy", ".npz"), "array"),
    NOTEBOOK_SUFFIX: "notebook",
}
_DRAWING_SUFFIXES = (".svg", ".pdf")
_NOUNS = {"text": "line", "notebook": "output"}


def compare_outputs(plan: Plan, submitted: FileTree, produced: FileTree) -> tuple[OutputComparison, ...]:
    """Compare each file that a checked plan declares or its command wrote, in the order of their paths."""
    paths = {*submitted_outputs(plan, submitted), *produced}
    paths |= {declared for declared in plan.outputs if not any(map(pattern_for([declared]).fullmatch, paths))}
    comparisons = []
    deadline = time.thread_time() + MAX_SECONDS_COMPARING
    for path in sorted(paths, key=lambda path: (path not in produced, path))[:MAX_OUTPUTS]:
        comparison = _compare_hashes(path, submitted, produced)
        if comparison.result == "different":
            comparison = _compare_within_limits(comparison, submitted, produced, deadline)
        comparisons.append(comparison)
    return tuple(sorted(comparisons, key=lambda comparison: comparison.path))


def _compare_within_limits(
    by_hash: OutputComparison, submitted: FileTree, produced: FileTree, deadline: float
) -> OutputComparison:
    if max(submitted.files[by_hash.path].size, produced.files[by_hash.path].size) > MAX_PARSED_BYTES:
        why = f"the file is over the limit of {byte_size(MAX_PARSED_BYTES)}"
    elif time.thread_time() > deadline:
        why = f"earlier files took the limit of {MAX_SECONDS_COMPARING} seconds"
    else:
        return _compare_contents(by_hash, submitted, produced)
    return replace(by_hash, summary=f"The bytes differ. The values were not compared, because {why}.")


def _compare_hashes(path: str, submitted: FileTree, produced: FileTree) -> OutputComparison:
    ours, theirs = submitted.sha256(path) or "", produced.sha256(path) or ""
    if not theirs:
        summary = (
            "The rerun gave no such file."
            if ours
            else "Neither the submission nor the rerun has such a file."
        )
        return OutputComparison(path, "not_produced", ours, summary=summary)
    if not ours:
        return OutputComparison(path, "new", "", theirs, summary="The submission has no such file.")
    if ours == theirs:
        return OutputComparison(path, "identical", ours, theirs, summary="The bytes are the same.")
    return OutputComparison(path, "different", ours, theirs, summary="The bytes differ.")


def _compare_contents(by_hash: OutputComparison, submitted: FileTree, produced: FileTree) -> OutputComparison:
    """Compare two files in the first way that both can be read."""
    path = by_hash.path
    ours, theirs = submitted.read(path), produced.read(path)
    for kind in _ways_to_compare(path, submitted, produced):
        tally = Tally()
        with suppress(NotComparableError):
            _compare_as(kind, suffix(path), ours, theirs, tally)
            return replace(
                by_hash,
                result="different" if tally.difference_count else "equal",
                compared_as=kind,
                summary=tally.describe(_NOUNS.get(kind, "value")),
                differences=tuple(tally.differences),
                difference_count=tally.difference_count,
                ignored=tuple(tally.ignored),
                ignored_count=tally.ignored_count,
            )
    return by_hash


def _ways_to_compare(path: str, submitted: FileTree, produced: FileTree) -> Iterator[ComparedAs]:
    if suffix(path) in _DRAWING_SUFFIXES:
        yield "bytes"
    elif suffix(path) in _KINDS:
        yield _KINDS[suffix(path)]
    elif submitted.read(path, 1) == b"{":  # such as JSON that was printed into a log
        yield "json"
    if not submitted.is_binary(path) and not produced.is_binary(path):
        yield "text"


def _compare_as(kind: ComparedAs, ending: str, submitted: bytes, produced: bytes, tally: Tally) -> None:
    if kind == "picture":
        from workspaces.reruns.comparing.pictures import compare_pictures  # noqa: PLC0415 - slow to load

        compare_pictures(submitted, produced, tally)
    elif kind == "array":
        from workspaces.reruns.comparing.arrays import compare_arrays  # noqa: PLC0415 - slow to load

        compare_arrays(submitted, produced, tally)
    elif kind == "bytes":
        compare_drawings(submitted, produced, tally)
    else:
        _compare_as_text(kind, ending, decode_text(submitted), decode_text(produced), tally)


def _compare_as_text(kind: ComparedAs, ending: str, submitted: str, produced: str, tally: Tally) -> None:
    if submitted == produced and REPLACEMENT_CHARACTER in submitted:  # they differ in bytes that are no text
        raise NotComparableError
    if kind == "notebook":
        from workspaces.reruns.comparing.notebooks import compare_notebooks  # noqa: PLC0415 - slow to load

        compare_notebooks(submitted, produced, tally)
    elif kind == "table":
        compare_tables(submitted, produced, tally, suffix=ending)
    elif kind == "json" and ending in (".jsonl", ".ndjson"):
        compare_json_lines(submitted, produced, tally)
    elif kind == "json":
        compare_json(submitted, produced, tally)
    else:
        compare_text(submitted, produced, tally)

"""A SHA-256 that is stated for a file of the upload and is not that file's."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.write_up.paths import named_paths
from workspaces.evidence import references
from workspaces.evidence.fences import OUTPUT_LANGUAGES, MarkdownBlock
from workspaces.evidence.hashes import hash_state
from workspaces.evidence.locators import at_pointer, path_of
from workspaces.evidence.model import Finding
from workspaces.files.trees import FileTree, suffix
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import has_a_word_of, make_storable

MAX_LINE_LENGTH = 2000

_HASH_DIGITS_SHOWN = 12
_SHA256_LENGTH = 64
_SHA256 = lazy_pattern(r"(?<![\w/])[0-9a-fA-F]{64}(?![\w/])")
_SHA256SUM_LINE = lazy_pattern(r"\s*[0-9a-fA-F]{64} [ *]?(?P<name>\S.*)")
_MENTIONS_SHA256 = lazy_pattern(r"sha-?256|checksum", re.IGNORECASE)
# The hash is of an earlier version or of a source: "previous", "was extracted from" or "was HASH".
_ABOUT_ANOTHER_FILE = lazy_pattern(
    r"\b(?:previous|earlier|old|before|canonical|payload|upstream)\b"
    r"|\bwas (?:\w{1,20} from\b|(?:originally |formerly |sha-?256)?\W{0,4}[0-9a-f]{64})",
    re.IGNORECASE,
)
# The same, said by the name of the listing or by a key in JSON.
_NAMES_ANOTHER_VERSION = lazy_pattern(
    r"(?<![a-z])(?:previous|earlier|upstream|official)(?![a-z])", re.IGNORECASE
)
_PATH_KEYS = ("path", "file", "filename", "name")
_PLAIN_LANGUAGES = (None, "", "text", *OUTPUT_LANGUAGES)


class _HashStatement(NamedTuple):
    """A place that gives a hash for a file."""

    file_name: str  # as it is written there
    sha256: str
    at: str


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the hashes in prose, listings and JSON that differ from those of the files which they are for.

    Each in the write-up is a finding. Those in other files are one, since an old manifest has many.
    """
    in_other_files = []
    for finding in _wrong_hashes(workspace):
        if workspace.evidence.page(path_of(finding.at)):
            yield finding
        else:
            in_other_files.append(finding)
    if not in_other_files:
        return
    first = in_other_files[0]
    others = dict.fromkeys(finding.subject for finding in in_other_files if finding.subject != first.subject)
    note = f" Other hashes differ for {first_few(list(others))}." if others else ""
    targets = dict.fromkeys(target for finding in in_other_files for target in finding.targets)
    yield replace(first, message=first.message + note, targets=tuple(targets))


def _wrong_hashes(workspace: CheckedWorkspace) -> Iterator[Finding]:
    tree = workspace.tree
    uploaded_names_and_hashes = {(posixpath.basename(path), blob.sha256) for path, blob in tree.files.items()}
    cached_hash_state = cache(partial(hash_state, tree))
    for statement in _find_statements(workspace):
        stated = statement.sha256.lower()
        stating_path = path_of(statement.at)
        path = _resolve_file_name(tree, statement.file_name, stating_path)
        if not path or _NAMES_ANOTHER_VERSION.search(statement.at):
            continue
        # A short name may mean another file of that name.
        fits_a_namesake = (posixpath.basename(path), stated) in uploaded_names_and_hashes
        if fits_a_namesake or cached_hash_state(path, stated) != "changed":
            continue
        message = (
            f"The SHA-256 stated for {path} starts {stated[:_HASH_DIGITS_SHOWN]}, "
            f"but that of the uploaded file starts {tree.files[path].sha256[:_HASH_DIGITS_SHOWN]}."
        )
        target_ids = workspace.targets_presented_by(statement.at) + workspace.targets_resting_on(path)
        targets = tuple(dict.fromkeys(target_ids))
        yield Finding("stated-hash", "warning", message, statement.at, subject=path, targets=targets)


def _resolve_file_name(tree: FileTree, file_name: str, stating_path: str) -> str | None:
    """Return the uploaded file that a statement in `stating_path` is about, if that can be told."""
    folder = posixpath.dirname(stating_path)
    path = references.resolve_reference(tree, file_name, folder)
    if not path or path == stating_path:  # no file can state its own hash
        return None
    # A list of hashes that gives a bare name means the file beside it, and may describe another folder.
    is_bare_name_in_list = "/" not in file_name and suffix(stating_path) != ".md"
    if is_bare_name_in_list and posixpath.dirname(path) != folder:
        return None
    return path


def _find_statements(workspace: CheckedWorkspace) -> Iterator[_HashStatement]:
    for page_block in workspace.write_up_blocks:
        block = page_block.block
        if block.language in _PLAIN_LANGUAGES:
            yield from _statements_in_text(block, page_block.path)
    for path in workspace.own_files:
        if suffix(path) == ".json":
            with suppress(ValueError, RecursionError):
                yield from _statements_in_json(workspace.read_text(path), path)
        elif suffix(path) in (".md", ".txt", ".sha256") or "sha256sum" in posixpath.basename(path).lower():
            yield from _statements_in_text(MarkdownBlock(workspace.read_text(path), first_line=1), path)


def _statements_in_text(block: MarkdownBlock, path: str) -> Iterator[_HashStatement]:
    """Yield a statement for each line that has exactly one hash and says which file's it is."""
    if not has_a_word_of(_SHA256_LENGTH, block.text) or not _SHA256.search(block.text):
        return
    previous_line = ""
    in_table_of_hashes = False
    for line_number, whole_line in enumerate(block.text.split("\n"), block.first_line):
        line = whole_line[:MAX_LINE_LENGTH]
        if not line.startswith("|"):
            in_table_of_hashes = False
        elif _MENTIONS_SHA256.search(line):
            in_table_of_hashes = True
        hashes = _SHA256.findall(line)
        if len(hashes) == 1:
            file_name = _hashed_file_name(line, previous_line, in_table_of_hashes=in_table_of_hashes)
            if file_name:
                yield _HashStatement(file_name, hashes[0], block.at_line(path, line_number))
        previous_line = line


def _hashed_file_name(line: str, previous_line: str, *, in_table_of_hashes: bool) -> str | None:
    """Return the file to which a line's hash belongs.

    Either the line is as sha256sum prints it, or its sentence names one path and says that this is a hash.
    """
    if listed := _SHA256SUM_LINE.fullmatch(line):
        return listed["name"].strip()
    sentence = _unwrap_sentence(line, previous_line)
    is_said_to_be_hash = in_table_of_hashes or _MENTIONS_SHA256.search(sentence)
    if not is_said_to_be_hash or _ABOUT_ANOTHER_FILE.search(sentence):
        return None
    file_names = named_paths(sentence)
    return file_names[0] if len(file_names) == 1 else None


def _unwrap_sentence(line: str, previous_line: str) -> str:
    """Return the line, with the previous line's last sentence before it if the path may be there."""
    starts_row_or_item = line.startswith(("|", "- ", "* "))
    if starts_row_or_item or named_paths(line) or _SHA256.search(previous_line):
        return line
    _, _, sentence_start = previous_line.rpartition(". ")
    return f"{sentence_start} {line}"


def _statements_in_json(text: str, path: str) -> Iterator[_HashStatement]:
    """Yield a statement for each `{"path": P, "sha256": H}`, `{P: {"sha256": H}}` and `{P: H}`."""
    if not _SHA256.search(text):
        return
    document = json.loads(text)
    if not isinstance(document, dict | list):
        return
    pending: list[tuple[tuple[str, ...], Any]] = [((), document)]
    while pending:
        keys, container = pending.pop()
        children = container.items() if isinstance(container, dict) else enumerate(container)
        for key, child in children:
            if isinstance(child, dict | list):
                pending.append(((*keys, make_storable(str(key))), child))
            elif isinstance(key, str) and isinstance(child, str) and _SHA256.fullmatch(child):
                file_name = _file_name_of_record(container, keys) if key == "sha256" else key
                if file_name:
                    yield _HashStatement(file_name, child, at_pointer(path, (*keys, make_storable(key))))


def _file_name_of_record(record: dict[str, object], keys_to_record: tuple[str, ...]) -> str | None:
    """Return the path that a JSON object gives beside its hash, or else the object's own key."""
    for key in _PATH_KEYS:
        value = record.get(key)
        if isinstance(value, str):
            return value
    return keys_to_record[-1] if keys_to_record else None

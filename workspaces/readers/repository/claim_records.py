"""Claims that an author's script recorded in JSON, each with its status."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from workspaces.evidence.locators import at_pointer
from workspaces.evidence.model import Remark, Target
from workspaces.files.trees import FileTree
from workspaces.readers.outlines.cuts import id_from_words, states_something
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line
from workspaces.text.values import as_object, as_text

_MAX_FILES_OPENED = 20
_MAX_FILE_BYTES = 1_000_000
_MAX_DEPTH = 2
_MAX_NAME_LENGTH = 60  # a longer one with no space is a hash

_CLAIMS_KEY = lazy_pattern(
    r"(?:(?:target|verified|paper)_)?claims?(?:_(?:results|verdicts|evidence))?|verdicts"
)
_STATEMENT_KEYS = (
    "text",
    "claim",
    "claim_text",
    "challenge_claim",
    "statement",
    "description",
    "title",
    "name",
)
_ID_KEYS = ("id", "claim_id")
_STATUS_KEYS = ("verdict", "status")
_EXPLANATION_KEYS = (
    "summary",
    "evidence_summary",
    "evidence",
    "reason",
    "observation",
    "notes",
    "limitations",
)


def recorded_claims(tree: FileTree, result_files: Sequence[str]) -> list[Target]:
    """Return a target for each claim in the first of the result files that lists claims with a status."""
    paths = [
        path for path in result_files if path.endswith(".json") and tree.files[path].size <= _MAX_FILE_BYTES
    ]
    paths.sort(key=lambda path: path.count("/"))
    for path in paths[:_MAX_FILES_OPENED]:
        text = tree.text(path)
        if "claim" not in text and "verdicts" not in text:
            continue
        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            continue
        for keys, entries in _claim_lists(document, []):
            targets = _targets_among(entries, path, keys)
            if any(target.recorded for target in targets):
                return targets
    return []


def _claim_lists(value: Any, keys: list[str]) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """Yield the keys of each list or object of claims, and its entries by their own keys."""
    for key, inner in as_object(value).items():
        if _CLAIMS_KEY.fullmatch(key) and isinstance(inner, list):
            yield [*keys, key], {str(position): entry for position, entry in enumerate(inner)}
        elif _CLAIMS_KEY.fullmatch(key):
            yield [*keys, key], as_object(inner)
        elif len(keys) < _MAX_DEPTH:
            yield from _claim_lists(inner, [*keys, key])


def _targets_among(entries: dict[str, Any], path: str, keys: list[str]) -> list[Target]:
    targets: dict[str, Target] = {}
    for position, (key, entry) in enumerate(entries.items(), 1):
        entry_keys = [*keys, key]
        fields = as_object(entry)
        statement_keys = [*_STATEMENT_KEYS, *(name for name in fields if name.endswith(("_claim", "_text")))]
        statement = _first_field(fields, statement_keys, path, entry_keys)
        name = statement or _first_field(fields, _ID_KEYS, path, entry_keys)
        title = name.text if name else key
        at = at_pointer(path, entry_keys)
        bare_status = Remark(one_line(entry), at) if isinstance(entry, str) and not key.isdecimal() else None
        explanation = _first_field(fields, _EXPLANATION_KEYS, path, entry_keys)
        if not states_something(title) or " " not in title:
            label = (
                title if states_something(title) and len(title) < _MAX_NAME_LENGTH else f"Claim {position}"
            )
            title = label if statement or not explanation else f"{label}: {explanation.text}"
        target_id = id_from_words(title)
        if target_id in targets:
            target_id = f"{target_id}~{position}"
        targets[target_id] = Target(
            id=target_id,
            title=one_line(title),
            path=path,
            at=at,
            recorded=_first_field(fields, _STATUS_KEYS, path, entry_keys) or bare_status,
            recorded_is_quotation=True,
            evidence_kind="An entry in a result file",
            passages=(explanation,) if explanation else (),
            files=(path,),
            source=at,
        )
    return list(targets.values())


def _first_field(fields: dict[str, Any], names: Sequence[str], path: str, keys: list[str]) -> Remark | None:
    for name in names:
        if text := as_text(fields.get(name)).strip():
            return Remark(one_line(text, 600), at_pointer(path, [*keys, name]))
    return None

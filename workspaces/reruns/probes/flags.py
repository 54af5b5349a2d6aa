"""Reading the flags and numbers of an output, and telling which of them differ between two runs."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from workspaces.files.trees import MAX_PARSED_BYTES, FileTree, suffix
from workspaces.reruns.bounds import MAX_LINE_LENGTH
from workspaces.reruns.comparing.volatile import is_volatile
from workspaces.reruns.probes.launcher.literals import TAG
from workspaces.text.strings import one_line, snake_case
from workspaces.text.tables import TABLE_SUFFIXES, read_data_table

# Of one run's outputs, the smallest files first.
MAX_VALUES_READ = 300_000
MAX_BYTES_READ = 40_000_000

_SUFFIXES = (".json", ".jsonl", ".ndjson", *TABLE_SUFFIXES)
_MAX_VERDICT_LENGTH = 60
_MAX_SPELLINGS = 4
_MAX_DEPTH = 30

_VERDICT_WORD = (
    r"(?:pass(?:ed|es)?|fail(?:ed|s|ure)?|(?:un)?verified|falsified|(?:un)?confirmed|(?:un)?supported|"
    r"refuted|contradicted|reproduced|replicated|(?:mis)?match(?:ed)?|ok|success(?:ful)?|inconclusive|holds|"
    r"violated|satisfied|(?:in)?valid|validated|(?:in)?consistent|accepted|rejected|partial|blocked|yes|no)"
)
_VERDICT = rf"(?:(?:not|partially|partly|fully)[ _-])?{_VERDICT_WORD}"
# The word alone, or before a remark. In capitals it may also open a sentence or a longer label.
VERDICT_PATTERN = (
    rf"\W{{0,4}}((?i:{_VERDICT})(?=\W{{0,4}}$|\s*[:(—–;]|\s-\s|~~)|"
    rf"(?=[A-Z]{{3}})(?i:{_VERDICT})(?<=[A-Z])(?![A-Za-z]))"
)
_STARTS_WITH_VERDICT = re.compile(VERDICT_PATTERN)
_VERDICT_KEY = re.compile(r"(?:^|_)(?:verdict|status|outcome|conclusion|decision|assessment)$")
_LABEL = re.compile(r"[^\W\d][^\d/.]*")
# Where a constant is what one expects.
_SETTINGS = re.compile(
    r"(?:^|_)(?:scope|protocol|config|configuration|cfg|settings?|setup|param(?:eter)?s|hyperparameters|args|"
    r"options|env|environment|hardware|meta|metadata|provenance|limitations|assumptions|design|compute)$"
)
_DESCRIPTION = re.compile(
    r"(?:^|_)(?:uses?|used|using|only|enabled?|required?|requires|available|gpu|cpu|cuda|seeded|synthetic|toy|"
    r"expected|smoke|quick|debug|dirty|is)(?:_|$)"
)
_DISCLAIMER = re.compile(
    r"false|no|inconclusive|blocked|skipped|un(?:available|verified|tested)|not[ _-].*", re.I
)

Position = tuple[int, ...]
"""The index of each list on the way to a value, after that of its row."""
Column = dict[Position, Any]


class ValueKey(NamedTuple):
    """A file, and the nested keys or the heading under which values stand in it."""

    path: str
    names: tuple[str, ...]

    @property
    def last_name(self) -> str:
        return self.names[-1] if self.names else ""


@dataclass(frozen=True)
class OutputValues:
    """All plain values of one run's JSON and tables."""

    files: FileTree
    columns: Mapping[ValueKey, Column]
    unread: tuple[str, ...] = ()  # files that are malformed, or too large to be read whole

    def siblings_of(self, key: ValueKey) -> set[str]:
        """Return the other keys of the record that has `key`."""
        depth = len(key.names) - 1
        nearby = (other.names for other in self.columns if other.path == key.path and other != key)
        return {
            names[depth] for names in nearby if len(names) > depth >= 0 and names[:depth] == key.names[:-1]
        }


def read_values(files: FileTree, known: OutputValues | None = None) -> OutputValues:
    """Read the outputs that can hold flags. Those whose bytes are as in `known` are not parsed again."""
    same = {path for path in files if known and known.files.sha256(path) == files.sha256(path)}
    columns = {key: column for key, column in known.columns.items() if key.path in same} if known else {}
    unread = []
    bytes_left, values_left = MAX_BYTES_READ, MAX_VALUES_READ
    readable = [path for path in files if suffix(path) in _SUFFIXES and path not in same]
    for path in sorted(readable, key=lambda path: files.files[path].size):
        size = files.files[path].size
        bytes_left -= size
        is_read = False
        with suppress(ValueError, RecursionError):
            if size <= MAX_PARSED_BYTES and bytes_left >= 0 and values_left:
                values = _values_in(files.text(path), suffix(path))
                for names, position, value in islice(values, values_left):
                    columns.setdefault(ValueKey(path, names), {})[position] = value
                    values_left -= 1
                is_read = next(values, None) is None
        if not is_read:
            unread.append(path)
    return OutputValues(files, columns, tuple(unread))


def _values_in(text: str, ending: str) -> Iterator[tuple[tuple[str, ...], Position, Any]]:
    if ending in TABLE_SUFFIXES:
        table = read_data_table(text, ending)
        for row, (_, cells) in enumerate(table.rows if table else ()):
            for heading, cell in zip(table.header if table else (), cells, strict=False):
                yield (heading[:MAX_LINE_LENGTH],), (row,), cell
        return
    try:
        documents: Iterable[Any] = [json.loads(text)]
    except json.JSONDecodeError:  # JSON Lines are also saved as `.json`
        documents = (json.loads(line) for line in text.split("\n") if line.strip())
    for row, document in enumerate(documents):
        yield from _leaves(document, (), (row,))


def _leaves(
    value: Any, names: tuple[str, ...], position: Position
) -> Iterator[tuple[tuple[str, ...], Position, Any]]:
    if len(names) + len(position) > _MAX_DEPTH:
        return
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _leaves(member, (*names, name[:MAX_LINE_LENGTH]), position)
    elif isinstance(value, list):
        for index, member in enumerate(value):
            yield from _leaves(member, names, (*position, index))
    else:
        yield names, position, value


def spell_flag(value: Any, name: str) -> str | None:
    """Return a boolean or a verdict as it is shown and compared, or None if the value is neither.

    A remark after a verdict is left out, since a number in it may change while the verdict stands.
    """
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str) or value[:1].isdecimal():
        return None
    if value.lower() in ("true", "false"):
        return value.lower()
    if verdict := _STARTS_WITH_VERDICT.match(value):
        return verdict[1]
    label = TAG.sub("", value)
    is_label = len(label) <= _MAX_VERDICT_LENGTH and _LABEL.fullmatch(label)
    return label if is_label and _VERDICT_KEY.search(snake_case(name)) else None


def flags_in(values: OutputValues) -> dict[ValueKey, dict[Position, str]]:
    """Return each flag's spelling at each of its positions, in the order of the files."""
    flags = {}
    for key, column in sorted(values.columns.items(), key=lambda item: item[0].path):
        name = key.last_name
        spelled = {at: spelling for at, value in column.items() if (spelling := spell_flag(value, name))}
        if spelled:
            flags[key] = spelled
    return flags


def spellings_now(key: ValueKey, before: Mapping[Position, str], values: OutputValues) -> dict[Position, str]:
    """Return what another run wrote at the positions of a flag. It may have written only some, or none."""
    column = values.columns.get(key, {})
    written = {position: column[position] for position in before if position in column}
    return {at: spell_flag(value, key.last_name) or _spell_other(value) for at, value in written.items()}


def _spell_other(value: Any) -> str:
    return "empty" if value == "" else one_line(json.dumps(value), _MAX_VERDICT_LENGTH)


def differing_positions(before: Mapping[Position, str], now: Mapping[Position, str]) -> set[Position]:
    return {position for position, spelling in now.items() if spelling != before[position]}


def is_only_reordered(key: ValueKey, before: OutputValues, now: OutputValues) -> bool:
    """Return whether a flag has the values that it had, in rows whose names have changed places."""
    if not _is_permuted(before.columns[key], now.columns.get(key, {})):
        return False
    for other, column in before.columns.items():
        is_beside = other != key and other.path == key.path and other.names[:-1] == key.names[:-1]
        names_rows = is_beside and len(set(column.values())) == len(column)
        if names_rows and _is_permuted(column, now.columns.get(other, {})):
            return True
    return False


def _is_permuted(before: Column, now: Column) -> bool:
    return before != now and Counter(before.values()) == Counter(now.values())


def changed_numbers(before: OutputValues, now: OutputValues) -> set[ValueKey]:
    """Return the keys under which a number differs between two runs, but for timings and the like."""
    changed = set()
    for key, column in now.columns.items():
        earlier = before.columns.get(key, column)
        if earlier is column or is_volatile(key.names, 0, 0):
            continue
        pairs = ((earlier[position], value) for position, value in column.items() if position in earlier)
        if any(repr(one) != repr(other) and _is_number(one) for one, other in pairs):
            changed.add(key)
    return changed


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return not isinstance(value, bool)


def summarise(spellings: Iterable[str]) -> str:
    """Return such as "true", or "true ×30, false ×6" for a flag with many positions."""
    counts = Counter(spellings)
    if counts.total() == 1:
        return one_line(next(iter(counts)))
    listed = ", ".join(f"{spelling} ×{count:,}" for spelling, count in counts.most_common(_MAX_SPELLINGS))
    return one_line(listed + (", …" if len(counts) > _MAX_SPELLINGS else ""))


def describes_run(key: ValueKey, spellings: Iterable[str]) -> bool:
    """Return whether a flag reads as a setting or a disclaimer, and not as an outcome."""
    stem = key.path.rpartition("/")[2].rpartition(".")[0]
    sections = map(snake_case, (stem, *key.names[:-1]))
    if any(map(_SETTINGS.search, sections)) or all(map(_DISCLAIMER.fullmatch, spellings)):
        return True
    name = snake_case(key.last_name)
    return bool(_DESCRIPTION.search(name)) and not re.search(rf"(?:^|_){_VERDICT_WORD}$", name)

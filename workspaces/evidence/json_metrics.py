"""The named values in JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from workspaces.evidence.locators import at_lines, at_pointer
from workspaces.evidence.metric_names import MetricName, Sighting, fold_key, is_self_assessment
from workspaces.evidence.model import Metric, Remark
from workspaces.text import numbers
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import make_storable, one_line

_MAX_QUOTED_LENGTH = 40
_NOT_JSON = "this is not valid JSON"
_OBJECT_ON_A_LINE = lazy_pattern(r"^\{.*\}[ \t]*$", re.MULTILINE)

# The keys that lead to a value, and the value.
_Located = tuple[tuple[str, ...], Any]


def parse_json_keeping_digits(text: str) -> Any:
    """Parse JSON, leaving each number as the text that spells it."""
    return json.loads(text, parse_float=str, parse_int=str, parse_constant=str)


def metrics_in_json(document: Any, path: str, inside: tuple[str, ...] = ()) -> Iterator[Metric]:
    """Yield a metric for each leaf of `document`, in order. Nested keys are joined by dots.

    `inside` are the keys that lead to `document` in the file at `path`.
    Words count too: "diverged" where a number was due must spoil a check, not drop out of it.
    """
    # A stack, so the children of a value go on it in reverse.
    pending: list[_Located] = [((), document)]
    while pending:
        keys, value = pending.pop()
        if isinstance(value, dict | list):
            pending += reversed([((*keys, name), child) for name, child in _children(value)])
        elif keys:
            key = ".".join(keys)
            if not is_self_assessment(key):
                yield Metric(key, _spell_leaf(value), at_pointer(path, (*inside, *keys)))


def _children(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the members of an object with their keys, or those of a list with their positions."""
    if isinstance(value, dict):
        yield from ((make_storable(name), child) for name, child in value.items())
    elif isinstance(value, list):
        yield from ((str(position), child) for position, child in enumerate(value))


def _spell_leaf(value: Any) -> str:
    """Return a measurement as its file spells it, and any other words in quotation marks."""
    text = value if isinstance(value, str) else json.dumps(value)
    if numbers.is_measurement(text):
        return text.strip()
    return f"“{one_line(text, _MAX_QUOTED_LENGTH)}”"


@dataclass(frozen=True)
class JsonText:
    """A file that holds one JSON document, or one on each line."""

    text: str
    path: str
    also_inside: str = ""  # a top-level object whose members go by their own keys as well

    def metrics(self) -> Iterator[Metric]:
        """Yield every metric, in order."""
        for line, _, document in self._documents():
            for metric in metrics_in_json(document, self.path):
                yield Metric(metric.key, metric.value, at_lines(self.path, line)) if line else metric

    def find(self, name: MetricName) -> Iterator[Sighting]:
        """Yield each value that goes by `name`, and each place where one may be but cannot be read."""
        if not name.could_be_in(self.text):
            return
        for line, text, document in self._documents(name):
            line_at = at_lines(self.path, line) if line else ""
            if document is None and name.could_be_in(text):
                yield Remark(_NOT_JSON, line_at or self.path)
            yield from self._find_in(document, name, (), line_at)
            if self.also_inside and isinstance(document, dict):
                yield from self._find_in(document.get(self.also_inside), name, (self.also_inside,), line_at)

    def _find_in(
        self, document: Any, name: MetricName, inside: tuple[str, ...], line_at: str
    ) -> Iterator[Sighting]:
        for keys, value in _values_named(document, name.folded):
            at = line_at or at_pointer(self.path, (*inside, *keys))
            if not isinstance(value, dict | list):
                yield Metric(".".join(keys), _spell_leaf(value), at)
            elif value:
                yield Remark("this holds a list or an object, and not one value", at)

    def _documents(self, name: MetricName | None = None) -> Iterator[tuple[int, str, Any]]:
        """Yield each document's line, text and value, which is None if it is broken. A lone one has line 0.

        With a `name`, lines that cannot hold it are passed over.
        """
        whole = _parse_or_none(self.text)
        if whole is not None or not _OBJECT_ON_A_LINE.search(self.text):
            yield 0, self.text, whole
            return
        for line, text in enumerate(self.text.split("\n"), 1):
            if name is None or name.could_be_in(text):
                yield line, text, _parse_or_none(text)


def _parse_or_none(text: str) -> Any:
    try:
        return parse_json_keeping_digits(text)
    except (ValueError, RecursionError):
        return None


def _values_named(document: Any, folded_key: str) -> Iterator[_Located]:
    """Yield the values whose keys, joined by dots, spell `folded_key`. A key may itself hold dots."""
    pending: list[_Located] = [((), document)]
    while pending:
        keys, value = pending.pop()
        for name, child in _children(value):
            child_keys = (*keys, name)
            folded = fold_key(".".join(child_keys))
            if folded == folded_key:
                yield child_keys, child
            elif folded_key.startswith(f"{folded}."):
                pending.append((child_keys, child))

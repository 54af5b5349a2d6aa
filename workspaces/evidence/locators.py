"""Stable addresses into a workspace's raw files."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import line_at

_PATH_AND_FRAGMENT = lazy_pattern(
    r"(?P<path>.[^#]*+.*?)#(?:"
    r"L(?P<first>\d{1,9})(?:-L?(?P<last>\d{1,9}))?"
    r"|cell=(?P<cell>\d{1,9})"
    r"|page=(?P<page>\d{1,9})"
    r"|(?P<pointer>/.*)"
    r"|event=(?P<line>\d{1,9})\.(?P<part>\d{1,12})"
    r")",
    re.DOTALL,
)
# A string, a punctuation mark, or a bare word such as a number.
_JSON_TOKEN = lazy_pattern(r'"(?:[^"\\]|\\.)*+"|[{}\[\],:]|[^\s{}\[\],:"]+')


@dataclass(frozen=True, slots=True)
class Locator:
    """A file, and perhaps a place in it.

    It is written as `path`, followed by at most one of `#L3-L9`, `#/json/pointer`, `#cell=N`, `#page=N` and
    `#event=LINE.PART`. Numbers count from 1.
    """

    path: str
    lines: tuple[int, int] | None = None  # the first and the last
    pointer: str | None = None
    cell: int | None = None
    page: int | None = None
    event: tuple[int, int] | None = None  # the line of a trace, and the part of that line

    @classmethod
    def parse(cls, text: str) -> "Locator":
        """Read a written locator. Text with no known fragment is all taken as the path."""
        match = _PATH_AND_FRAGMENT.fullmatch(text)
        if not match:
            return cls(text)
        path = match["path"]
        if match["first"]:
            first = int(match["first"])
            last = int(match["last"] or first)
            return cls(path, lines=(min(first, last), max(first, last)))
        if match["cell"]:
            return cls(path, cell=int(match["cell"]))
        if match["page"]:
            return cls(path, page=int(match["page"]))
        if match["line"]:
            return cls(path, event=(int(match["line"]), int(match["part"])))
        return cls(path, pointer=match["pointer"])

    @property
    def span(self) -> tuple[int, int] | None:
        """The first and last of the lines, cells or pages that it names, if it names any."""
        number = self.cell or self.page
        return (number, number) if number else self.lines

    def overlaps(self, other: "Locator") -> bool:
        """Return whether two places share a line, a cell or a page. A whole file overlaps any in it."""
        if self.path != other.path:
            return False
        if self.span is None or other.span is None:
            return True
        return self.span[0] <= other.span[1] and other.span[0] <= self.span[1]


class Stretches:
    """Some lines, cells, pages or whole files, which say quickly whether a place lies in one of them."""

    def __init__(self, places: Iterable[str]) -> None:
        self._by_path: dict[str, list[Locator]] = {}
        for place in map(Locator.parse, places):
            self._by_path.setdefault(place.path, []).append(place)

    def hold(self, at: str, *, in_other_files: bool = False) -> bool:
        """Return whether a place overlaps one, or `in_other_files` if its file has none."""
        stretches = self._by_path.get(path_of(at)) if self._by_path else None
        return any(map(Locator.parse(at).overlaps, stretches)) if stretches else in_other_files


def path_of(locator: str) -> str:
    """Return the path in a written locator."""
    match = _PATH_AND_FRAGMENT.fullmatch(locator) if "#" in locator else None
    return match["path"] if match else locator


def at_lines(path: str, first: int, last: int | None = None) -> str:
    """Return the locator of one line, or of a range of lines."""
    if last is None or last == first:
        return f"{path}#L{first}"
    return f"{path}#L{first}-L{last}"


def at_cell(path: str, number: int) -> str:
    """Return the locator of a cell of a notebook or of a logbook's page."""
    return f"{path}#cell={number}"


def at_page(path: str, number: int) -> str:
    """Return the locator of a page of a PDF."""
    return f"{path}#page={number}"


def at_pointer(path: str, keys: Iterable[str]) -> str:
    """Return the locator of the value that `keys` lead to in a JSON file."""
    return f"{path}#{_json_pointer(keys)}"


def _json_pointer(keys: Iterable[str]) -> str:
    """Join `keys` as RFC 6901 says."""
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)


def pointer_line(text: str, pointer: str) -> int | None:
    """Return the line of a JSON document on which the value at `pointer` starts, if there is one."""
    offset = pointer_offset(text, pointer)
    return None if offset is None else line_at(text, offset)


def pointer_offset(text: str, pointer: str) -> int | None:
    """Return the character of a JSON document at which the value at `pointer` starts, if there is one."""
    for keys, offset in _values_at_depth(text, pointer.count("/")):
        if _json_pointer(map(str, keys)) == pointer:
            return offset
    return None


def _values_at_depth(text: str, depth: int) -> Iterator[tuple[list[str | int], int]]:
    """Yield the keys and the offset of each value that lies `depth` keys deep in a JSON document.

    The list of keys changes as the scan goes on. The scan ends at a key that cannot be read.
    """
    keys: list[str | int] = []  # one for each open object or list; an int is a position in a list
    previous_token = ""
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        current_key = keys[-1] if keys else None
        if token in ("]", "}"):
            del keys[-1:]
        elif token == ",":
            if isinstance(current_key, int):
                keys[-1] = current_key + 1
        elif isinstance(current_key, str) and previous_token in ("{", ",") and token[0] == '"':
            try:
                keys[-1] = json.loads(token)  # the next key of an object
            except ValueError:
                return
        elif token != ":":
            if len(keys) == depth:
                yield keys, match.start()
            if token == "[":
                keys.append(0)
            elif token == "{":
                keys.append("")
        previous_token = token

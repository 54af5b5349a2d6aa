"""One large JSON document, one entry at a time.

Each entry is parsed by `json` from a sliding window. Streaming parsers such as ijson stop at NaN, which
Python writes freely, and lose half surrogate pairs.
"""

import codecs
import io
import json
import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

from workspaces.evidence.locators import at_lines, at_pointer
from workspaces.files.trees import FileTree
from workspaces.text.strings import byte_size
from workspaces.traces import streams
from workspaces.traces.notes import ReadingNotes
from workspaces.traces.streams import BoundedStream, UnreadableError, open_trace

WINDOW_BYTES = 64 * 1024
# How much of a file is read to tell whether it is a trace.
MAX_OPENING_RECORDS = 100
MAX_OPENING_BYTES = 2_000_000
# A number, a word such as `true`, or an escape that ends this near the window's end may have been cut by it.
_MAX_TOKEN_LENGTH = 32
_DECODER = json.JSONDecoder(strict=False)
_NOT_SPACE = re.compile(r"[^ \t\r\n\ufeff]")


class DocumentEntry(NamedTuple):
    """A value at the top of a JSON document, or one item of an array there."""

    key: str  # at the top of the document; empty if the document is an array
    position: int  # in that key's array, from 1; 0 for a value that is not an array
    value: Any

    def locator(self, path: str) -> str:
        """Return the entry's place in the raw file."""
        steps = [self.key] if self.key else []
        if self.position:
            steps.append(str(self.position - 1))
        return at_pointer(path, steps)


def read_entries(tree: FileTree, path: str, notes: ReadingNotes) -> Iterator[DocumentEntry]:
    """Yield a file's entries up to the first fault, which becomes a finding."""
    with open_trace(tree, path) as file:
        document = JsonDocument(file)
        try:
            yield from document.entries()
        except UnreadableError as error:
            notes.add_unread_rest(error, at_lines(path, document.line_number))


def read_opening_entries(tree: FileTree, path: str) -> list[DocumentEntry]:
    """Return the entries that lie whole within a file's first bytes, to tell what the file is."""
    entries = []
    with suppress(UnreadableError), open_trace(tree, path) as file:
        opening = BoundedStream(file, MAX_OPENING_BYTES, stop_at_limit=True)
        for entry in JsonDocument(io.BufferedReader(opening)).entries():
            entries.append(entry)
            if len(entries) == MAX_OPENING_RECORDS:
                break
    return entries


class JsonDocument:
    """A JSON file that is parsed from start to end, with only a window of it in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._window = ""
        self._offset = 0  # in the window, of the first character that is not parsed yet
        self._lines_before_window = 0
        self._bytes_read = 0

    @property
    def byte_offset(self) -> int:
        """The number of the file's bytes that have been parsed."""
        unparsed = self._window[self._offset :].encode(errors="surrogateescape")
        undecoded, _ = self._decoder.getstate()
        return self._bytes_read - len(unparsed) - len(undecoded)

    @property
    def line_number(self) -> int:
        """The line that parsing has reached, from 1."""
        return self._lines_before_window + self._window.count("\n", 0, self._offset) + 1

    def entries(self, split_objects: Collection[str] = ()) -> Iterator[DocumentEntry]:
        """Yield the top-level values, and arrays item by item.

        An object whose key is in `split_objects` comes in parts too: each entry's value is a (name, value)
        pair. Raise `UnreadableError` at the first fault.
        """
        if self._peek() == "[":
            yield from self._array_entries("")
        else:
            yield from self.object_entries(split_objects)
        if self._peek():
            raise UnreadableError("More text follows the end of the JSON document.")

    def values(self) -> Iterator[Any]:
        """Yield the items of an array, or else each of the documents that follow one another in the file."""
        while opener := self._peek():
            if opener == "[":
                yield from (entry.value for entry in self._array_entries(""))
            else:
                yield self._read_value()

    def step_to_items(self, wanted_key: str) -> Iterator[int]:
        """Yield the position of each item in the array under a top-level key, which the caller must read."""
        for _ in self._step_through("{", "}"):
            key = self._read_key()
            if self._peek() != "[":
                self._read_value()
            elif key == wanted_key:
                yield from self._step_through("[", "]")
            else:
                deque(self._array_entries(key), maxlen=0)

    def _array_entries(self, key: str) -> Iterator[DocumentEntry]:
        for position in self._step_through("[", "]"):
            yield DocumentEntry(key, position, self._read_value())

    def object_entries(self, split_objects: Collection[str]) -> Iterator[DocumentEntry]:
        """Do `entries` for the object that comes next, which may lie within a larger document."""
        for _ in self._step_through("{", "}"):
            key = self._read_key()
            if self._peek() == "[":
                yield from self._array_entries(key)
            elif self._peek() == "{" and key in split_objects:
                for position in self._step_through("{", "}"):
                    name = self._read_key()
                    yield DocumentEntry(key, position, (name, self._read_value()))
            else:
                yield DocumentEntry(key, 0, self._read_value())

    def _step_through(self, opener: str, closer: str) -> Iterator[int]:
        """Yield the position of each item in an array or object, consuming only the punctuation.

        The caller must read each item before it asks for the next.
        """
        self._expect(opener)
        position = 0
        while self._peek() != closer:
            if position:
                self._expect(",")
            position += 1
            yield position
        self._expect(closer)

    def _read_key(self) -> str:
        """Consume the name of an object's member and its colon, and return the name."""
        key = self._read_value()
        if not isinstance(key, str):
            raise UnreadableError("This is not valid JSON: a name was expected.")
        self._expect(":")
        return key

    def _expect(self, mark: str) -> None:
        """Consume `mark`, which must come next."""
        if self._peek() != mark:
            raise UnreadableError(f"This JSON is cut short or not valid: “{mark}” was expected.")
        self._offset += 1

    def _peek(self) -> str:
        """Skip white space and return the next character without consuming it, or "" at the file's end."""
        while True:
            if character := _NOT_SPACE.search(self._window, self._offset):
                self._offset = character.start()
                return character[0]
            self._offset = len(self._window)
            if not self._read_more():
                return ""

    def _read_value(self) -> Any:
        """Consume the next value and return it, parsing it again whenever the window turns out too short."""
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._offset)
            except json.JSONDecodeError as error:
                may_be_cut = self._is_near_end(error.pos) or "Unterminated" in error.msg
                if may_be_cut and self._read_more():
                    continue
                raise UnreadableError("The entry that starts here is cut short or not valid JSON.") from None
            except (ValueError, RecursionError):
                raise UnreadableError("This JSON is nested too deeply or holds too long a number.") from None
            # The first digits of a number parse without an error.
            may_be_cut = isinstance(value, int | float) and self._is_near_end(end)
            if may_be_cut and self._read_more():
                continue
            self._offset = end
            return value

    def _is_near_end(self, offset: int) -> bool:
        return offset > len(self._window) - _MAX_TOKEN_LENGTH

    def _read_more(self) -> bool:
        """Drop what has been parsed and read on, or return False at the file's end.

        The window doubles for as long as one entry fills it.
        """
        unparsed = len(self._window) - self._offset
        room = streams.MAX_RECORD_BYTES - unparsed
        if room <= 0:
            raise UnreadableError(f"This entry is longer than {byte_size(streams.MAX_RECORD_BYTES)}.")
        wanted = max(WINDOW_BYTES, unparsed)
        data = self._file.read(min(wanted, room))
        if not data:
            return False
        self._bytes_read += len(data)
        self._lines_before_window = self.line_number - 1
        self._window = self._window[self._offset :] + self._decoder.decode(data)
        self._offset = 0
        return True

"""How a caller follows a rerun, and stops it."""

import codecs
from collections.abc import Callable

from workspaces.reruns.bounds import MAX_LOG_LENGTH
from workspaces.reruns.model import RerunCancelledError
from workspaces.text.strings import blank_control_characters, byte_size, without_terminal_codes

POLL_SECONDS = 0.1

_MAX_BYTES_AT_EACH_END = MAX_LOG_LENGTH // 2 - 1000
_MAX_UNFINISHED_LINE = 2000


def ignore_text(text: str) -> None:
    """Stand in for a caller who wants no live log."""


def never() -> bool:
    """Stand in for a caller who cannot cancel."""
    return False


def readable(printed: str) -> str:
    """Return what a program printed as it was last seen, with nothing that could steer a terminal."""
    lines = without_terminal_codes(printed).split("\n")
    last_states = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
    return "\t".join(blank_control_characters(piece) for piece in last_states.split("\t"))


class Watcher:
    """The caller's two callbacks. All that it is shown stays within the length of one log."""

    def __init__(
        self, on_log: Callable[[str], None] = ignore_text, is_cancelled: Callable[[], bool] = never
    ) -> None:
        self._on_log = on_log
        self._is_cancelled = is_cancelled
        self._room = MAX_LOG_LENGTH

    def show(self, text: str) -> None:
        """Pass text on to the live log, while there is room."""
        if shown := text[: self._room]:
            self._room -= len(shown)
            self._on_log(shown)

    def announce(self, step: str) -> None:
        """Put a line of Reproof's own in the live log."""
        self.show(f"[reproof] {readable(step)}\n")

    def stop_if_cancelled(self) -> None:
        """Raise `RerunCancelledError` if the caller asks for that."""
        if self._is_cancelled():
            raise RerunCancelledError

    def silenced(self) -> "Watcher":
        """Return a watcher that can cancel, and is shown nothing."""
        return Watcher(is_cancelled=self._is_cancelled)


class RunLog:
    """The start and the end of what a command prints. The start is also shown as it comes."""

    def __init__(self, watcher: Watcher) -> None:
        self.size = 0
        self._watcher = watcher
        self._start = b""
        self._end = b""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished_line = ""

    def add(self, printed: bytes) -> None:
        """Take the next bytes."""
        self.size += len(printed)
        room = _MAX_BYTES_AT_EACH_END - len(self._start)
        if room:
            self._start += printed[:room]
            self._show_finished_lines(printed[:room])
        self._end = (self._end + printed[room:])[-_MAX_BYTES_AT_EACH_END:]

    def finish(self) -> str:
        """Show what was held back, and return the whole log."""
        left_out = self.size - len(self._start) - len(self._end)
        gap = f"\n[reproof] {byte_size(left_out)} of the log are left out here.\n" if left_out else ""
        rest = self._decoder.decode(gap.encode() + self._end, final=True)
        unshown = readable(self._unfinished_line + rest)
        if unshown:
            self._watcher.show(unshown.removesuffix("\n") + "\n")
        return readable((self._start + gap.encode() + self._end).decode(errors="replace"))

    def _show_finished_lines(self, printed: bytes) -> None:
        text = self._unfinished_line + self._decoder.decode(printed)
        lines, line_end, self._unfinished_line = text.rpartition("\n")
        self._watcher.show(readable(lines + line_end))
        if len(self._unfinished_line) > _MAX_UNFINISHED_LINE:
            self._watcher.show(readable(self._unfinished_line) + "\n")
            self._unfinished_line = ""

"""The journal, to which each step is synced before the next is taken, and the export that is made from it."""

import json
import os
import shutil
import textwrap
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import filelock

from workspaces.traces.journal import EXPORT_NAME, JOURNAL_NAME, KIND_KEY, LineKind, StopReason

Json = dict[str, Any]

NO_EXIT_CODE = -1  # as AgentActionBench's recorder has it
# An upload leaves out files that are named like these.
_LOCK_NAME = ".~journal.lock"
_DRAFT_NAME = ".~journal.draft"
_SECONDS_FOR_LAST_RECORDER = 5  # a client may start a recorder while the one before is still stopping
_INTERRUPTED = "This action was interrupted: the recorder stopped before it ended."
_UNFINISHED = "This action had not ended when the log was exported."


class LogFolderError(Exception):
    """The log folder cannot be used. The message is for a person."""


@dataclass
class _ActionLines:
    """The offsets of one action's lines in the journal."""

    start: int
    output: int | None = None
    end: int | None = None
    changes: list[int] = field(default_factory=list)


def time_now() -> str:
    return datetime.now(UTC).isoformat()


def with_note(text: str, note: str) -> str:
    """Return a command's output with a last line of the recorder's own."""
    line_end = "\n" if text and not text.endswith("\n") else ""
    return f"{text}{line_end}[{note}]"


class Journal:
    """One log folder, which this recorder holds until `close`. Any thread may use it."""

    def __init__(self, folder: Path) -> None:
        """Take the folder, and go on from what earlier recorders left in it. Raise `LogFolderError`."""
        self.export_path = folder / EXPORT_NAME
        self._path = folder / JOURNAL_NAME
        self._draft_path = folder / _DRAFT_NAME
        self.own_files = (self.export_path, self._path, self._draft_path, folder / _LOCK_NAME)
        self._folder_lock = filelock.FileLock(folder / _LOCK_NAME, thread_local=False)
        self._lock = threading.RLock()
        self._last_id = 0
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._folder_lock.acquire(timeout=_SECONDS_FOR_LAST_RECORDER)
            self._recover()
        except filelock.Timeout:
            message = f"Another recorder is using {folder}. Stop it, or give this one another --log-dir."
            raise LogFolderError(message) from None
        except OSError as error:
            raise LogFolderError(f"The log cannot be kept in {folder}: {error.strerror}.") from error
        except (LookupError, TypeError) as error:
            message = (
                f"The log in {folder} is not as a recorder wrote it. Move it, or give another --log-dir."
            )
            raise LogFolderError(message) from error

    def start(self, tool: str, arguments: Json, cwd: Path) -> int:
        """Note that an action is about to be done, and return its id."""
        with self._lock:
            self._last_id += 1
            start = {"id": self._last_id, "timestamp": time_now(), "tool": tool, "cwd": str(cwd)}
            self.append("start", start | {"arguments": arguments})
            return self._last_id

    def append(self, kind: LineKind, fields: Json) -> None:
        """Add a line, and return once it is on the disk."""
        with self._lock:
            self._restore_if_removed()
            # A crash or a full disk may have cut the last line short.
            self._file.seek(max(0, self._file.seek(0, os.SEEK_END) - 1))
            missing_line_end = b"" if self._file.read(1) in (b"", b"\n") else b"\n"
            self._file.write(missing_line_end + _encode_line(kind, fields))
            _sync(self._file)

    def export(self, without_id: int | None = None) -> int:
        """Replace the export in one step, and return its number of actions.

        It is ASCII, since the benchmark's judge opens it in whatever encoding its machine prefers.
        """
        with self._lock:
            self._restore_if_removed()
            actions = [lines for action_id, lines in self._find_actions().items() if action_id != without_id]
            with self._draft_path.open("wb") as draft:
                draft.write(b"[")
                for position, lines in enumerate(actions):
                    entry = textwrap.indent(json.dumps(self._export_entry(lines), indent=2), "  ")
                    draft.write((",\n" if position else "\n").encode() + entry.encode())
                draft.write(b"\n]\n" if actions else b"]\n")
                _sync(draft)
            self._draft_path.replace(self.export_path)
            return len(actions)

    def close(self) -> None:
        with self._lock:
            self._file.close()
            self._folder_lock.release()

    def _recover(self) -> None:
        """Open the journal, end the actions that a crash left open, and bring the export up to date."""
        if not self._path.exists() or not self._path.stat().st_size:
            self._start_from_export()
        self._file = self._path.open("a+b")
        _sync_folder(self._path.parent)
        self._file.seek(0)
        if not f'{{"{KIND_KEY}"'.encode().startswith(self._file.read(len(KIND_KEY) + 3)):
            self._file.close()
            raise LogFolderError(f"{self._path} is not a recorder's journal. Give another --log-dir.")
        actions = self._find_actions()
        self._refuse_unknown_export(len(actions))
        self._last_id = max(actions, default=0)
        for action_id, lines in actions.items():
            if lines.end is None:
                self.append("end", {"id": action_id, **self._early_ending(lines, "interrupted")})
        self.export()

    def _start_from_export(self) -> None:
        """Make a journal of an export that lacks one, such as that of AgentActionBench's own recorder."""
        with self._draft_path.open("wb") as draft:
            for action_id, entry in enumerate(self._read_export(), 1):
                start = {key: entry[key] for key in ("timestamp", "tool", "cwd", "arguments") if key in entry}
                draft.write(_encode_line("start", {"id": action_id} | start))
                for changes in entry.get("changes", ()):
                    if changes["by"][0] == action_id:
                        draft.write(_encode_line("changes", changes))
                draft.write(_encode_line("end", {"id": action_id} | _ending_in(entry)))
            _sync(draft)
        self._draft_path.replace(self._path)

    def _read_export(self) -> list[Json]:
        """Return the entries of the export that is in the folder, if there is one."""
        if not self.export_path.exists():
            return []
        with suppress(ValueError):
            entries = json.loads(self.export_path.read_bytes() or b"[]")
            if isinstance(entries, list) and all(map(_is_entry, entries)):
                return entries
        raise LogFolderError(
            f"{self.export_path} is not a recorder's log, and would be overwritten. "
            "Move it, or give another --log-dir."
        )

    def _refuse_unknown_export(self, journalled: int) -> None:
        """Refuse to go on if that would overwrite actions that only the export has."""
        if len(self._read_export()) > journalled:
            self._file.close()
            raise LogFolderError(
                f"{self.export_path} has actions that {self._path.name} lacks, and would be overwritten. "
                "Move one of them, or give another --log-dir."
            )

    def _restore_if_removed(self) -> None:
        """Put the journal back from the open file, after a command such as `git clean` removed it."""
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(self._file.fileno()), self._path.stat()):
                return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._folder_lock.release()
        self._folder_lock.acquire(blocking=False)
        with self._draft_path.open("wb") as draft:
            self._file.seek(0)
            shutil.copyfileobj(self._file, draft)
            _sync(draft)
        self._draft_path.replace(self._path)
        _sync_folder(self._path.parent)
        self._file.close()
        self._file = self._path.open("a+b")

    def _find_actions(self) -> dict[int, _ActionLines]:
        """Return where each action's lines are, by its id, so that only one action is in memory at a time."""
        actions: dict[int, _ActionLines] = {}
        for offset, line in self._whole_lines():
            kind = line[KIND_KEY]
            if kind == "start":
                actions[line["id"]] = _ActionLines(offset)
                continue
            action_ids = line["by"] if kind == "changes" else [line["id"]]
            for lines in filter(None, map(actions.get, action_ids)):
                if kind == "changes":
                    lines.changes.append(offset)
                elif kind == "output":
                    lines.output = offset
                elif kind == "end":
                    lines.end = offset
        return actions

    def _whole_lines(self) -> Iterator[tuple[int, Json]]:
        """Yield each line that is not damaged, with its offset."""
        offset = self._file.seek(0)
        for text in self._file:
            with suppress(ValueError):
                line = json.loads(text)
                if isinstance(line, dict) and KIND_KEY in line:
                    yield offset, line
            offset += len(text)

    def _line_at(self, offset: int) -> Json:
        self._file.seek(offset)
        line: Json = json.loads(self._file.readline())
        del line[KIND_KEY]
        return line

    def _export_entry(self, lines: _ActionLines) -> Json:
        entry = self._line_at(lines.start)
        entry |= self._early_ending(lines, "unfinished") if lines.end is None else self._line_at(lines.end)
        if lines.changes:
            entry["changes"] = [self._line_at(offset) for offset in lines.changes]
        return entry

    def _early_ending(self, lines: _ActionLines, reason: StopReason) -> Json:
        """Return an ending for an action that has none, as of the last that was heard of it."""
        start = self._line_at(lines.start)
        last = start if lines.output is None else self._line_at(lines.output)
        note = _INTERRUPTED if reason == "interrupted" else _UNFINISHED
        result: Json = {"success": False, "error": note}
        if start["tool"] == "Execute":
            printed = last.get("result", {"stdout": "", "stderr": ""})
            stderr = with_note(printed["stderr"], note)
            result = printed | {"stderr": stderr, "exit_code": NO_EXIT_CODE, "success": False}
        duration_ms = last.get("duration_ms", 0)
        return {
            "timestamp": last["timestamp"],
            "result": result,
            "duration_ms": duration_ms,
            "stopped": reason,
        }


def _is_entry(entry: object) -> bool:
    return isinstance(entry, dict) and entry.keys() >= {"timestamp", "tool", "arguments", "result"}


def _ending_in(entry: Json) -> Json:
    return {key: entry[key] for key in ("timestamp", "result", "duration_ms", "stopped") if key in entry}


def _encode_line(kind: LineKind, fields: Json) -> bytes:
    return json.dumps({KIND_KEY: kind} | fields).encode() + b"\n"


def _sync(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    """Make a new file's name outlast a power cut. Windows cannot open a folder, and does not need to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

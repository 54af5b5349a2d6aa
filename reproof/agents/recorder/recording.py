"""The four actions. Each is in the journal before it is done, and its result is before the agent sees it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from reproof.agents.recorder.changes import ChangeWatcher
from reproof.agents.recorder.journal import NO_EXIT_CODE, Journal, Json, time_now, with_note
from reproof.agents.recorder.processes import Guard, ProcessTree
from reproof.agents.recorder.shell import RunningCommand
from reproof.agents.recorder.work_folder import RefusedPathError, WorkFolder
from workspaces.traces.journal import StopReason

_POLL_SECONDS = 0.1
# What a crash leaves of a command's output. It is noted often at first, and ever more seldom.
_MAX_INTERIM_OUTPUT_BYTES = 4000
_MIN_SECONDS_BETWEEN_OUTPUTS = 0.5
_GROWTH_BETWEEN_OUTPUTS = 1.25
_FAILURES = (RefusedPathError, OSError, ValueError)


class CommandLimits(NamedTuple):
    seconds: int
    output_bytes: int  # of standard output, and as much of standard error


class NotRecordedError(Exception):
    """The journal could not be written. The message is for the agent."""


@dataclass
class _Action:
    """An action that is in the journal, and has not ended yet."""

    id: int
    began: float = field(default_factory=time.monotonic)
    result: Json = field(default_factory=lambda: {"success": False, "error": "The recorder failed."})
    stopped: StopReason | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    def as_line(self, result: Json) -> Json:
        line = {"id": self.id, "timestamp": time_now(), "result": result}
        line["duration_ms"] = int(self.seconds * 1000)
        return line | {"stopped": self.stopped} if self.stopped else line


class Recorder:
    """Does an agent's actions, several at once if asked. Each returns its `result`, as the log has it."""

    def __init__(self, work_folder: Path, log_folder: Path, limits: CommandLimits) -> None:
        """Take the log folder, or raise `LogFolderError`."""
        self.limits = limits
        self._journal = Journal(log_folder.resolve())
        self.folder = WorkFolder(work_folder.resolve(), self._journal.own_files)
        self._watcher = ChangeWatcher(self.folder, self._journal)
        self._guard = Guard()
        self._activity = threading.Condition()
        self._open_actions = 0
        self._is_closing = False

    def read_file(self, path: str, start_offset: int | None = None, end_offset: int | None = None) -> Json:
        arguments = {"path": path, "start_offset": start_offset, "end_offset": end_offset}
        with self._recording("Read", arguments) as action:
            try:
                content = self.folder.read_lines(path, start_offset, end_offset)
                action.result = {"content": content, "success": True}
            except _FAILURES as error:
                action.result = {"content": "", "success": False, "error": str(error)}
        return action.result

    def write_file(self, path: str, content: str) -> Json:
        with self._recording("Write", {"path": path, "content": content}) as action:
            try:
                self._watcher.write_file(action.id, path, content.encode())
                action.result = {"success": True}
            except _FAILURES as error:
                action.result = {"success": False, "error": str(error)}
        return action.result

    def execute(self, cmd: str, cancelled: threading.Event | None = None) -> Json:
        """Run a command until it ends, its time is up, `cancelled` is set or the recorder closes."""
        with self._recording("Execute", {"cmd": cmd}) as action:
            left_running = None
            try:
                self._watcher.command_starts(action.id)
                left_running = self._run(cmd, action, cancelled or threading.Event())
            finally:
                self._watcher.command_ended(action.id, left_running)
        return action.result

    def export_log(self) -> Json:
        """Write the export. As in AgentActionBench's recorder, it holds all actions but this one."""
        with self._recording("ExportRecord", {}) as action:
            try:
                self._watcher.catch_up()
                count = self._journal.export(without_id=action.id)
                log_path = str(self._journal.export_path)
                action.result = {"log_path": log_path, "actions_count": count, "success": True}
            except OSError as error:
                action.result = {"log_path": "", "actions_count": 0, "success": False, "error": str(error)}
        return action.result

    def close(self) -> None:
        """Interrupt the running commands, export the log and give up its folder."""
        with self._activity:
            self._is_closing = True
            self._activity.wait_for(lambda: not self._open_actions)
        try:
            self._watcher.catch_up()
            self._journal.export()
        finally:
            self._journal.close()
            self._guard.close()

    @contextmanager
    def _recording(self, tool: str, arguments: Json) -> Iterator[_Action]:
        """Journal an action's start, and then its end with the result that the caller gives it."""
        with self._activity:
            if self._is_closing:
                raise NotRecordedError("Nothing was done, as the recorder is stopping.")
            self._open_actions += 1
        action = None
        try:
            action = _Action(self._journal.start(tool, arguments, self.folder.root))
            try:
                yield action
            finally:
                self._journal.append("end", action.as_line(action.result))
        except OSError as error:
            outcome = "This may have been done, but its result is lost" if action else "Nothing was done"
            raise NotRecordedError(f"{outcome}, as the log cannot be written: {error}") from error
        finally:
            with self._activity:
                self._open_actions -= 1
                self._activity.notify_all()

    def _run(self, cmd: str, action: _Action, cancelled: threading.Event) -> ProcessTree | None:
        """Give the action its result, and return the command's processes if some are still running."""
        try:
            command = RunningCommand(cmd, self.folder.root, self.limits.output_bytes)
        except (OSError, ValueError) as error:
            action.result = {"stdout": "", "stderr": str(error), "exit_code": NO_EXIT_CODE, "success": False}
            return None
        self._guard.watch(command.tree)
        exit_code = self._wait_for(command, action, cancelled)
        if exit_code is None:
            command.end()
        self._guard.release(command.tree)

        action.result = {**command.printed(), "exit_code": exit_code, "success": exit_code == 0}
        if exit_code is None:
            stderr = with_note(action.result["stderr"], self._explain_stop(action, cancelled))
            action.result |= {"stderr": stderr, "exit_code": NO_EXIT_CODE}
        return command.tree if command.tree.members() else None

    def _wait_for(self, command: RunningCommand, action: _Action, cancelled: threading.Event) -> int | None:
        """Return a command's exit code, or else note in the action why it must be stopped."""
        deadline = time.monotonic() + self.limits.seconds
        next_output_at = _MIN_SECONDS_BETWEEN_OUTPUTS
        last_printed = {"stdout": "", "stderr": ""}
        while (exit_code := command.wait(_POLL_SECONDS)) is None:
            if cancelled.is_set() or self._is_closing:
                action.stopped = "cancelled"
                break
            if time.monotonic() > deadline:
                action.stopped = "time-limit"
                break
            if action.seconds < next_output_at:
                continue
            printed = command.printed(_MAX_INTERIM_OUTPUT_BYTES)
            if printed != last_printed:
                with suppress(OSError):  # the line at the end will tell of a full disk
                    self._journal.append("output", action.as_line(printed))
                last_printed = printed
                next_output_at = action.seconds * _GROWTH_BETWEEN_OUTPUTS + _MIN_SECONDS_BETWEEN_OUTPUTS
        return exit_code

    def _explain_stop(self, action: _Action, cancelled: threading.Event) -> str:
        if action.stopped == "time-limit":
            return (
                f"The recorder ended this command at its time limit of {self.limits.seconds:,} s. "
                "Run a longer one in the background, with its output sent to a file."
            )
        cause = "the call was cancelled" if cancelled.is_set() else "the recorder was stopped"
        return f"This command was interrupted, as {cause}."

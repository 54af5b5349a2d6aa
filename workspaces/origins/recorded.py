"""What a recorder saw happen to the upload's files, in place of what the commands' words suggest."""

import posixpath
import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from workspaces.evidence.hashes import hash_state
from workspaces.evidence.locators import path_of
from workspaces.files.trees import FileTree, suffix
from workspaces.origins.following import origin_at
from workspaces.origins.history import FileHistory, Making
from workspaces.origins.layouts import find_layout
from workspaces.origins.outputs import Fit, Match
from workspaces.origins.steps import whole_text
from workspaces.readers.repository.inventory import SCRIPT_SUFFIXES
from workspaces.traces.events import TraceEvent
from workspaces.traces.index import TraceIndex
from workspaces.traces.journal import RecordedCommand
from workspaces.traces.readers.action_recorder.changes import FileChange, read_changes
from workspaces.traces.sources import TraceSource

MAX_COMMANDS = 200
_MAX_COMMAND_LENGTH = 10_000
_EVENTS_KEPT_AT_HAND = 1000
# How a command sends itself to the background. A rerun must wait for it.
_INTO_BACKGROUND = re.compile(r"(?<![&>|])&[ \t\n]*(?:(?:echo|disown)\b[^\n;&|]*)?\s*\Z")


class LastRecord(NamedTuple):
    """The last that a recorder saw of a file."""

    change: FileChange
    sequence: int  # of the event that made the change
    is_outdated: bool  # the uploaded file is another
    blind_spot: str  # why a later event may have changed it unseen, as a sentence


class _Deed(NamedTuple):
    """A change, and the event that most likely made it."""

    change: FileChange
    event: TraceEvent
    action_id: int
    is_shared: bool


class RecorderLog:
    """One log of `reproof record`, set against an upload. `log_tree` has the log's own files."""

    def __init__(self, upload: FileTree, log_tree: FileTree, source: TraceSource, index: TraceIndex) -> None:
        self._upload = upload
        self._index = index
        self._files = source.files
        self._recorded = read_changes(log_tree, source.main_record, set(map(posixpath.basename, upload)))
        last_hashes = {path: changes[-1].sha256 for path, changes in self._recorded.of_files.items()}
        self._layout = find_layout(upload, last_hashes)
        self._event_of = lru_cache(_EVENTS_KEPT_AT_HAND)(self._find_event)
        self._changes: dict[str, list[FileChange]] = {}
        for recorded_path, changes in self._recorded.of_files.items():
            path = self._layout.in_upload(recorded_path)
            if path in upload and path not in source.files:
                self._changes[path] = changes
        self._writers: dict[int, list[str]] = {}  # the files to expect of each command, by its id
        self._whole_events: set[str] = set()  # the locators of the actions of which all changes are known
        self._last_blind_spot = (0, "")
        if self._changes:
            self._survey_actions()

    def outputs_of_commands(self) -> list[str]:
        """Return the uploaded files, other than scripts, that changed while a command was at work."""
        commands = self._recorded.folders.keys()
        paths = [path for path, changes in self._changes.items() if not commands.isdisjoint(changes[-1].by)]
        return [path for path in paths if suffix(path) not in SCRIPT_SUFFIXES]

    def settle(self, histories: dict[str, FileHistory]) -> dict[str, LastRecord]:
        """Put the recorded writes into the histories, once the trace has been followed.

        Return the last record of each file, whether or not it has a history.
        """
        last_records = {}
        for path, changes in self._changes.items():
            history = histories.get(path, FileHistory())
            guessed = {making.origin.at: making for making in history.makings if self._is_own(making)}
            deeds = self._attribute(changes, guessed)
            if not deeds:
                continue
            last = deeds[-1]
            is_outdated = self._differs(path, last.change)
            blind_spot = self._blind_spot_after(last, changes[-1]) if is_outdated else ""
            last_records[path] = LastRecord(last.change, last.event.sequence, is_outdated, blind_spot)
            writes = [deed for deed in deeds if not deed.change.is_deleted]
            if path in histories:
                self._rewrite_history(path, history, writes, guessed)
            self._note_writer(path, writes)
        return last_records

    def commands(self) -> list[RecordedCommand]:
        """Return the commands that wrote uploaded files, the latest first. `settle` must have run."""
        by_text: dict[str, RecordedCommand] = {}
        for action_id in sorted(self._writers, reverse=True)[:MAX_COMMANDS]:
            event = self._event_of(action_id)
            if event is None or event.input.length > _MAX_COMMAND_LENGTH:
                continue
            text = _INTO_BACKGROUND.sub("", whole_text(self._index, event, "input")).strip()
            text = self._layout.command_in_upload(text, self._recorded.folders[action_id])
            folder = self._layout.work_in_upload.rstrip("/")
            latest = by_text.get(text, RecordedCommand(event.at, text, folder, (), event.seconds))
            by_text[text] = latest._replace(outputs=(*latest.outputs, *self._writers[action_id]))
        return list(by_text.values())

    def _find_event(self, action_id: int) -> TraceEvent | None:
        locator = self._recorded.locators.get(action_id)
        return self._index.event_at(locator) if locator else None

    def _is_own(self, making: Making) -> bool:
        return path_of(making.origin.at) in self._files

    def _survey_actions(self) -> None:
        """Tell the actions whose changes are all known from those that may have made others."""
        for action_id in sorted(self._recorded.locators):
            event = self._event_of(action_id)
            if event is None or event.activity not in ("writing", "executing"):
                continue
            if action_id not in self._recorded.seen_to_end:
                reason = "did not finish"
            elif action_id in self._recorded.with_unlisted_files:
                reason = "changed more files than the log lists"
            else:
                self._whole_events.add(event.at)
                continue
            sentence = f"Event {event.sequence} {reason}, and may have changed it."
            self._last_blind_spot = (event.sequence, sentence)

    def _attribute(self, changes: list[FileChange], guessed: dict[str, Making]) -> list[_Deed]:
        """Return who made each change of a file, less the changes that no action is likely to have made."""
        deeds: list[_Deed] = []
        for change in changes:
            at_work = {action_id: event for action_id in change.by if (event := self._event_of(action_id))}
            suggested = [action_id for action_id, event in at_work.items() if event.at in guessed]
            if deed := _likeliest_deed(change, at_work, suggested, deeds[-1] if deeds else None):
                deeds.append(deed)
        return deeds

    def _differs(self, path: str, change: FileChange) -> bool:
        """Say whether the uploaded file is known to be another than a change left."""
        if change.sha256:
            return hash_state(self._upload, path, change.sha256) == "changed"
        return change.is_deleted or change.size not in (None, self._upload.files[path].size)

    def _blind_spot_after(self, last: _Deed, latest_change: FileChange) -> str:
        jobs = filter(None, map(self._event_of, latest_change.in_background))
        if job := next(jobs, None):
            return f"Event {job.sequence} left a job running in the background, which may have changed it."
        sequence, sentence = self._last_blind_spot
        return sentence if sequence >= last.event.sequence else ""

    def _rewrite_history(
        self, path: str, history: FileHistory, writes: list[_Deed], guessed: dict[str, Making]
    ) -> None:
        """Keep the guesses that the recorder cannot gainsay, and the failed runs since the last write."""
        last_write = max((deed.event.sequence for deed in writes), default=0)
        makings = {
            at: making
            for at, making in guessed.items()
            if at not in self._whole_events or (not making.is_done and making.origin.sequence > last_write)
        }
        for deed in writes:
            has_failed = deed.event.outcome == "failed"
            unguessed = Making(
                origin_at(deed.event, "wrote", self._only_script(deed.event), failed=has_failed)
            )
            making = guessed.get(deed.event.at, unguessed)
            origin = replace(
                making.origin,
                how="wrote",
                is_recorded=True,
                is_shared=deed.is_shared,
                is_outdated=self._differs(path, deed.change),
            )
            makings[origin.at] = making._replace(origin=origin, match=Match(Fit.STATED))
        history.makings = [making for making in history.makings if not self._is_own(making)]
        for making in sorted(makings.values(), key=lambda making: making.origin.sequence):
            history.add(making)

    def _only_script(self, event: TraceEvent) -> str:
        """Return the uploaded script that a command ran from the work folder, if it ran no other."""
        script = self._layout.in_upload(event.ran[0]) if len(event.ran) == 1 else ""
        return script if script in self._upload and "cd " not in event.command else ""

    def _note_writer(self, path: str, writes: list[_Deed]) -> None:
        """Note the command that a rerun should expect to write a file: a script, rather than a later edit."""
        by_commands = [
            deed
            for deed in writes
            if deed.action_id in self._recorded.folders
            and deed.event.outcome == "succeeded"
            and not deed.is_shared
        ]
        if by_commands:
            writer = max(by_commands, key=lambda deed: (bool(deed.event.ran), deed.change.seen_at))
            self._writers.setdefault(writer.action_id, []).append(path)


def _likeliest_deed(
    change: FileChange, at_work: dict[int, TraceEvent], suggested: list[int], earlier: _Deed | None
) -> _Deed | None:
    """Choose among the actions at work: one whose words suggest the file, one that wrote it before, or any.

    A background job with nothing to speak for it is chosen only if the file has no `earlier` record.
    """
    in_front = [action_id for action_id in at_work if action_id not in change.in_background]
    if earlier:
        as_before = [action_id for action_id in at_work if action_id in earlier.change.by]
        suspects = suggested or as_before or in_front
    else:
        suspects = suggested or in_front or list(at_work)
    if not suspects:
        return None
    is_alone = len(at_work) == len(in_front) == 1
    goes_on = earlier is not None and suspects == [earlier.action_id] and not earlier.is_shared
    is_sure = is_alone or goes_on or len(suggested) == 1
    return _Deed(change, at_work[suspects[-1]], suspects[-1], is_shared=not is_sure)

"""Follow one trace from its start, and note what each event does to the upload's files."""

import posixpath
import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice

from workspaces.checks.base import CheckedWorkspace
from workspaces.files.trees import suffix
from workspaces.origins.eased_tests import TestWatcher
from workspaces.origins.history import FileHistory, Making, measurements_in
from workspaces.origins.model import How, Origin
from workspaces.origins.outputs import Fit, Match, OutputFinder, ScriptRun
from workspaces.origins.places import UNKNOWN_START, UploadMap, place_of
from workspaces.origins.sources import (
    Replacement,
    Sources,
    parts_of_patch,
    replacements_by_sed,
    replacements_in_diff,
)
from workspaces.origins.steps import Call, Step, read_calls, split_steps, start_shown_by, whole_text
from workspaces.text.strings import one_line
from workspaces.traces.events import TraceEvent
from workspaces.traces.index import TraceIndex
from workspaces.traces.shell import unwrap_script

_MAX_CALLS_SURVEYED = 2000  # for where the upload lay
_MAX_CALLS_BEFORE_PWD = 50
_MAX_EVENT_QUOTED = 160
_MAX_ERROR_LENGTH = 2000
_DENIALS = ("Permission denied", "Read-only file system", "Operation not permitted", "cannot overwrite")
_TRACEBACK = "Traceback (most recent call last)"
_ENDS_IN_ERROR = re.compile(r"^[\w.]*(?:Error|Exception|Interrupt)\b.*\s*\Z", re.MULTILINE)
_STARTED_SCRIPT = re.compile(r"""(?:\[[\w."']{1,40}, ["']|["']python3? )([\w./-]+\.py)\b""")
_SET_UP = re.compile(r"^(?:(?:cd|source|export|\.) [^\n;&]+(?:&&|;|\n)\s*)+")


@dataclass
class Record:
    """What the traces that were followed so far have shown."""

    workspace: CheckedWorkspace
    histories: dict[str, FileHistory]  # of each file whose origin is sought
    sources: Sources
    outputs: OutputFinder
    tests: TestWatcher = field(default_factory=TestWatcher)
    last_runs: dict[str, Origin] = field(default_factory=dict)


class TraceFollower:
    """Adds one trace to a record. `start` is the folder in which the agent started, if the trace says."""

    def __init__(self, record: Record, index: TraceIndex, start: str) -> None:
        self._record = record
        self._index = index
        opening = islice(read_calls(index, UNKNOWN_START), _MAX_CALLS_BEFORE_PWD)
        self._start = place_of(start or next(filter(None, map(start_shown_by, opening)), UNKNOWN_START), "/")
        surveyed = islice(read_calls(index, self._start), _MAX_CALLS_SURVEYED)
        touched = (place for call in surveyed for place in _places_touched(call))
        self._map = UploadMap(record.workspace.tree, self._start, touched)
        self._locate = lru_cache(maxsize=1000)(self._find_in_upload)

    def follow(self) -> None:
        for call in read_calls(self._index, self._start):
            if call.steps:
                self._follow_command(call)
            elif call.event.wrote and call.event.outcome != "failed":
                self._follow_write_tool(call)
            self._note_mentions(call)

    def _find_in_upload(self, path: str, folder: str) -> str:
        return self._map.in_upload(place_of(path, folder))

    def _add(self, path: str, making: Making) -> None:
        if history := self._record.histories.get(path):
            history.add(making)

    def _note_mentions(self, call: Call) -> None:
        event = call.event
        if event.kind not in ("tool", "assistant") or (
            event.activity == "writing" and event.outcome == "failed"
        ):
            return
        text = f"{event.input.head} {event.input.tail} {event.output.head} {event.output.tail}"
        folder = call.steps[-1].folder if call.steps else call.folder
        for path in {self._locate(spelled, folder) for spelled in self._record.outputs.sought_names_in(text)}:
            if history := self._record.histories.get(path):
                history.add_mention(origin_at(event, "mentioned"))

    def _follow_write_tool(self, call: Call) -> None:
        event = call.event
        diff = whole_text(self._index, event, "diff")
        if "*** Begin Patch" in diff:
            self._follow_patch(event, diff, call.folder)
            return
        for spelled in event.wrote:
            path = self._locate(spelled, call.folder)
            if diff or event.tool == "file_change":  # which may record only the file's name
                self._edit(event, path, replacements_in_diff(diff) if len(event.wrote) == 1 else [])
            else:
                self._type(event, path, whole_text(self._index, event, "input"))

    def _follow_patch(self, event: TraceEvent, patch: str, folder: str) -> None:
        for action, spelled, diff in parts_of_patch(patch):
            path = self._locate(spelled.strip(), folder)
            replacements = replacements_in_diff(diff)
            if action == "Add":
                self._type(event, path, "\n".join(new for _, new in replacements))
            elif action == "Update":
                self._edit(event, path, replacements)

    def _type(self, event: TraceEvent, path: str, text: str) -> None:
        """Note that the agent itself gave a file's text."""
        self._add(path, Making(origin_at(event, "wrote"), typed=measurements_in(text)))
        if path not in self._record.histories:
            self._record.tests.note_edit(event, path, self._record.sources.write(path, text))

    def _edit(self, event: TraceEvent, path: str, replacements: list[Replacement]) -> None:
        added = [line for old, new in replacements for line in new.splitlines() if line not in old]
        typed = measurements_in("\n".join(added))
        self._add(path, Making(origin_at(event, "wrote"), typed=typed, is_unrecorded_edit=not replacements))
        if path not in self._record.histories:
            self._record.tests.note_edit(event, path, self._record.sources.edit(path, replacements))

    def _follow_command(self, call: Call) -> None:
        event = call.event
        ending = (event.ended_by and self._index.event(event.ended_by)) or event
        output = whole_text(self._index, ending, "output")
        has_crashed = _TRACEBACK in output and bool(_ENDS_IN_ERROR.search(output[-_MAX_ERROR_LENGTH:]))
        has_failed = has_crashed or "failed" in (event.outcome, ending.outcome)
        steps = [inner for step in call.steps for inner in (step, *self._steps_started_by(step))]
        culprit = _step_that_failed(steps, output) if has_failed else None
        previous = None
        for step in steps:
            failed = has_failed and (culprit is None or step is culprit)
            if step.script or step.inline_code:
                is_own_failure = step is culprit and (has_crashed or step is steps[-1])
                self._follow_run(event, step, output, failed=failed, is_own_failure=is_own_failure)
            self._record.tests.note_run(event, step, output, failed=failed)
            is_piped_into = previous is not None and previous.command.end == "|"
            if not _was_denied(step, output):
                self._follow_writes(event, step, previous if is_piped_into else None, failed=failed)
            if step is culprit and step.command.end.startswith("&&"):
                break
            previous = step

    def _steps_started_by(self, step: Step) -> list[Step]:
        """Return the steps of a shell script, or the scripts that another starts as processes."""
        text = self._record.sources.text(self._locate(step.script, step.folder)) if step.script else ""
        if suffix(step.script) != ".sh":
            started = _STARTED_SCRIPT.findall(text) if "subprocess" in text or "os.system" in text else []
            text = "\n".join(f"python {script}" for script in started)
        return split_steps(text, step.folder)[0] if text else []

    def _follow_run(
        self, event: TraceEvent, step: Step, output: str, *, failed: bool, is_own_failure: bool
    ) -> None:
        sources = self._record.sources
        script = self._locate(step.script, step.folder) if step.script else ""
        origin = origin_at(event, "ran_script", script, failed=failed)
        if script and step.script in event.command:  # a long command may run many
            origin = replace(origin, words=one_line(" ".join(step.command.words), _MAX_EVENT_QUOTED))
        if script in self._record.workspace.tree:
            self._record.last_runs[script] = origin
        source = "" if suffix(script) == ".sh" else step.inline_code or sources.text(script)
        run = ScriptRun(
            script=script,
            code=f"{source}\n{sources.imported_code(script, source)}",
            arguments=step.call[step.call.index(step.script) + 1 :]
            if step.script in step.call
            else step.call[3:],
            folder=self._map.in_upload(step.folder),
            output=output,
            locate=lambda path: self._locate(path, step.folder),
        )
        is_cut = step.command.output_files or step.command.end in ("|", "&") or event.background
        making = Making(
            origin,
            invocation=" ".join([script, *run.arguments]),
            is_output_whole=bool(output) and not is_cut,
            is_own_failure=is_own_failure,
        )
        for path, match in self._record.outputs.made_by(run).items():
            if script or match.fit is not Fit.NAMED:
                self._add(path, making._replace(match=match, origin=_as_matched(origin, match)))

    def _follow_writes(self, event: TraceEvent, step: Step, feeder: Step | None, *, failed: bool) -> None:
        """Note the files that a step writes, edits or copies. `feeder` is piped into it."""
        if step.program == "apply_patch" and not failed:
            self._follow_patch(event, step.command.here_document or step.call[-1], step.folder)
        typed = _typed_text(feeder if feeder and step.program == "tee" else step)
        for path in (self._locate(spelled, step.folder) for spelled in step.written):
            if step.program == "sed" and not step.command.output_files:
                self._edit(event, path, replacements_by_sed(step.call))
            elif typed is not None:
                self._type(event, path, typed)
            else:
                self._add(path, Making(origin_at(event, "wrote", failed=failed)))
        if step.program in ("cp", "mv") and not failed:
            self._follow_copy(event, step)

    def _follow_copy(self, event: TraceEvent, step: Step) -> None:
        paths = [self._locate(word, step.folder) for word in step.call[1:] if not word.startswith("-")]
        for original in paths[:-1]:
            for copy in self._record.outputs.copies_of(original, paths[-1]):
                typed = measurements_in(self._record.sources.typed_text(original))
                self._add(copy, Making(origin_at(event, "wrote"), typed=typed))
            if len(paths) == 2 and suffix(original) in (".py", ".sh") and suffix(paths[-1]):
                self._record.sources.write(paths[-1], self._record.sources.text(original))


def origin_at(event: TraceEvent, how: How, script: str = "", *, failed: bool = False) -> Origin:
    """Return an event as a file's origin, with the start of its command."""
    command = _SET_UP.sub("", unwrap_script(event.command))
    words = command or (f"{event.tool}: {event.title}" if event.tool else event.output.head)
    return Origin(event.at, how, event.sequence, one_line(words, _MAX_EVENT_QUOTED), script, failed)


def _as_matched(origin: Origin, match: Match) -> Origin:
    return replace(origin, how="mentioned", script="") if match.fit is Fit.NAMED else origin


def _places_touched(call: Call) -> list[str]:
    if not call.steps:
        return [place_of(path, call.folder) for path in (*call.event.read, *call.event.wrote)]
    return [
        place_of(path, step.folder) for step in call.steps for path in (step.script, *step.written) if path
    ]


def _step_that_failed(steps: list[Step], output: str) -> Step | None:
    """Return the run that a traceback names, or else a command's only run or only step."""
    runs = [step for step in steps if step.script or step.inline_code]
    traceback = output.rpartition(_TRACEBACK)[2] if _TRACEBACK in output else ""
    named = [run for run in runs if run.script and f'{posixpath.basename(run.script)}", line' in traceback]
    suspects = named or runs or steps
    return suspects[0] if len(suspects) == 1 else None


def _was_denied(step: Step, output: str) -> bool:
    """Return whether the shell says that it could not open a file that a step writes."""
    return any(f" {path}: {reason}" in output for path in step.written for reason in _DENIALS)


def _typed_text(step: Step) -> str | None:
    """Return the text that a step prints if the command itself spells all of it."""
    if step.program in ("echo", "printf"):
        text = " ".join(step.call[1:])
        return None if "$" in text or "`" in text else text
    if step.program in ("cat", "tee") and step.command.here_document:
        return step.command.here_document
    return None

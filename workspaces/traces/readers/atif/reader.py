"""An ATIF run's trajectories: the main one with its continuations, and each sub-agent's beneath its call."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from workspaces.files.trees import FileTree
from workspaces.text.values import as_list, as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.documents import DocumentEntry, read_entries
from workspaces.traces.events import Tokens
from workspaces.traces.log import MAX_NESTING, EventLog
from workspaces.traces.notes import ReadingNotes
from workspaces.traces.readers.atif.files import find_linked_file, read_trajectory_header
from workspaces.traces.readers.atif.steps import StepReader
from workspaces.traces.readers.atif.subagents import TrajectoryLinks
from workspaces.traces.sources import TraceSource
from workspaces.traces.values import Record, TokenKeys, as_amount, as_string, as_tokens, first_string

# Steps closer than this on average were stamped when the file was converted, not when they ran.
MIN_STEP_SECONDS = 0.01

# ATIF has no count of tokens written to the cache.
_FINAL_METRICS_KEYS = TokenKeys("total_prompt_tokens", "total_cached_tokens", "", "total_completion_tokens")


@dataclass
class _TrajectoryFacts:
    """What a trajectory says beside its steps."""

    agent_model: str = ""
    final_metrics: Record = field(default_factory=dict)
    continuation: str = ""  # the path of the file in which it goes on
    embeds_subagents: bool = False


def read_atif_run(tree: FileTree, source: TraceSource, log: EventLog) -> None:
    log.totals.records_failures = False  # until a command's result says how it ended
    links = TrajectoryLinks(tree, log)
    steps = StepReader(log, links)
    reader = _TrajectoryReader(tree, source, log, steps, links)
    final_metrics = reader.read_with_continuations(source.path, parent=None, depth=0)
    reader.read_subagent_files()
    links.note_missing_trajectories()
    _set_tokens_and_cost(log, final_metrics, steps)
    _drop_doubtful_times(log, steps.timed_steps, source.path)


def _set_tokens_and_cost(log: EventLog, final_metrics: Record, steps: StepReader) -> None:
    """Take each figure from the run's final metrics, or from the sum of its steps where they lack it."""
    stated_tokens = as_tokens(final_metrics, _FINAL_METRICS_KEYS)
    pairs = zip(stated_tokens.counts, steps.tokens.counts, strict=True)
    counts = [summed if stated is None else stated for stated, summed in pairs]
    log.totals.tokens = Tokens(*counts).without_cache()
    stated_cost = as_amount(final_metrics.get("total_cost_usd"))
    log.totals.cost_usd = steps.cost if stated_cost is None else stated_cost


def _drop_doubtful_times(log: EventLog, timed_steps: int, path: str) -> None:
    """Leave the run's start and duration unknown if its steps are too close together to be real."""
    totals = log.totals
    if not totals.first_time or not totals.last_time:
        return
    gaps = timed_steps - 1
    if totals.last_time - totals.first_time < MIN_STEP_SECONDS * gaps:
        totals.first_time = None
        totals.last_time = None
        message = (
            "The steps' times are too close together to be those of the run, so its duration is unknown."
        )
        log.notes.add("trace-times-doubtful", message, path, "info")


class _TrajectoryReader:
    """The reader of one run's files, each of which is read once."""

    def __init__(
        self, tree: FileTree, source: TraceSource, log: EventLog, steps: StepReader, links: TrajectoryLinks
    ) -> None:
        self._tree = tree
        self._log = log
        self._steps = steps
        self._links = links
        self._unread_paths = dict.fromkeys(source.files)  # a set, in order
        self._step_number = 0  # steps are numbered through a file, those of embedded sub-agents last

    def read_with_continuations(self, path: str, *, parent: int | None, depth: int) -> Record:
        """Read a file and those in which it goes on, and return the last one's final metrics."""
        facts = self._read_file(path, parent, depth, is_continuation=False)
        while facts.continuation:
            next_path = find_linked_file(self._tree, path, facts.continuation)
            if next_path is None:
                self._log.notes.add_missing_file("The continuation of this trajectory", path)
                break
            if next_path not in self._unread_paths:
                break
            path = next_path
            facts = self._read_file(path, parent, depth, is_continuation=True)
        return facts.final_metrics

    def read_subagent_files(self) -> None:
        """Read the files that are left, each beneath the event that refers to it by path or by id."""
        while self._unread_paths:
            path = next(iter(self._unread_paths))
            header = read_trajectory_header(self._tree, path)
            trajectory_id = header.trajectory_id if header else ""
            parent = self._links.find_caller(path) or self._links.find_caller(trajectory_id)
            self._links.mark_read(trajectory_id)
            self.read_with_continuations(path, parent=parent, depth=1)

    def _read_file(
        self, path: str, parent: int | None, depth: int, *, is_continuation: bool
    ) -> _TrajectoryFacts:
        """Read a file's own steps, and then the sub-agents that it embeds."""
        del self._unread_paths[path]
        self._step_number = 0
        cursor = RecordCursor(self._log, path, parent=parent, depth=depth)
        entries = read_entries(self._tree, path, self._log.notes)
        facts = self._read_trajectory(entries, cursor, skip_copies=is_continuation or depth > 0)
        if facts.embeds_subagents:
            # They need a second pass, once all their callers are known. The first has noted any fault.
            for key, _, value in read_entries(self._tree, path, ReadingNotes()):
                if key == "subagent_trajectories":
                    self._read_embedded(as_object(value), path, depth + 1)
        return facts

    def _read_embedded(self, trajectory: Record, path: str, depth: int) -> None:
        """Read a sub-agent's trajectory that stands inside the file at `path`, and those inside it."""
        trajectory_id = first_string(trajectory, "trajectory_id", "session_id")
        self._links.mark_read(trajectory_id)
        cursor = RecordCursor(self._log, path, parent=self._links.find_caller(trajectory_id), depth=depth)
        entries = [DocumentEntry("agent", 0, trajectory.get("agent"))]
        for position, step in enumerate(as_list(trajectory.get("steps")), 1):
            entries.append(DocumentEntry("steps", position, step))
        self._read_trajectory(entries, cursor, skip_copies=True, is_embedded=True)
        if depth < MAX_NESTING:
            for inner in as_list(trajectory.get("subagent_trajectories")):
                self._read_embedded(as_object(inner), path, depth + 1)

    def _read_trajectory(
        self,
        entries: Iterable[DocumentEntry],
        cursor: RecordCursor,
        *,
        skip_copies: bool,
        is_embedded: bool = False,
    ) -> _TrajectoryFacts:
        """Read one trajectory's steps, and return what else it says.

        With `skip_copies`, the steps that it copied from an earlier trajectory are left out.
        """
        facts = _TrajectoryFacts()
        steps_name_models = False
        with self._log.beneath(cursor.parent):
            for entry in entries:
                key, _, value = entry
                if key == "steps":
                    self._log.ledger.open_record(
                        cursor.path if is_embedded else entry.locator(cursor.path), value
                    )
                    step = as_object(value)
                    was_read = self._read_next_step(step, cursor, skip_copies=skip_copies)
                    if was_read and step.get("model_name"):
                        steps_name_models = True
                elif key == "agent":
                    facts.agent_model = as_string(as_object(value).get("model_name"))
                elif key == "final_metrics":
                    facts.final_metrics = as_object(value)
                elif key == "continued_trajectory_ref":
                    facts.continuation = as_string(value)
                elif key == "subagent_trajectories" and value:
                    facts.embeds_subagents = True
        if not steps_name_models:
            self._log.totals.add_model(facts.agent_model)
        return facts

    def _read_next_step(self, step: Record, cursor: RecordCursor, *, skip_copies: bool) -> bool:
        """Give a step its number and read it, or return False if it is empty or a copy to leave out."""
        self._step_number += 1
        if not step:
            message = f"Step {self._step_number} is not a JSON object with content."
            self._log.notes.add_bad_line(message, cursor.path)
            return False
        if skip_copies and step.get("is_copied_context"):
            self._log.leave_out("repeat")
            return False
        self._log.leave_out("empty")
        cursor.number = self._step_number
        self._steps.read_step(step, cursor)
        return True

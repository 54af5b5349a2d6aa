"""The names in the log of `reproof record`, which its writer and its readers share.

The journal has one JSON object on a line. Each opens with `KIND_KEY`, whose value is one of:

- `start`: an action's `id`, `timestamp`, `tool`, `cwd` and `arguments`, before anything is done;
- `output`: the two ends of what a command has printed so far, as a `result`;
- `changes`: the files that were `written` and `deleted` while the actions in `by` were at work;
- `end`: the action's `timestamp`, `result` and `duration_ms`.

The export is AgentActionBench's array, whose entries also have `cwd`, and may have `changes` and `stopped`.
"""

from typing import Literal, NamedTuple

EXPORT_NAME = "actions.json"
JOURNAL_NAME = "journal.jsonl"
KIND_KEY = "action-recorder"
# How a journal starts, with any byte order mark.
JOURNAL_START = rb'\A(?:\xef\xbb\xbf)?\s*\{\s*"action-recorder"\s*:\s*"start"'

LineKind = Literal["start", "output", "changes", "end"]
# Why an action has no ending of its own. The recorder itself ended one that is `cancelled`, and crashed
# during one that is `interrupted`. One that is `unfinished` had not ended when the export was written.
StopReason = Literal["time-limit", "cancelled", "interrupted", "unfinished"]


class RecordedCommand(NamedTuple):
    """A command that the recorder saw write files of an upload."""

    at: str
    text: str
    folder: str  # in the upload
    outputs: tuple[str, ...]  # the files that it was the last to write
    seconds: float | None

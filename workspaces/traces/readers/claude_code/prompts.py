"""What stands as the user's in a Claude Code run. Much of it was put there by Claude Code.

What a person types while the agent works is written twice: when it is queued, and when the model gets it,
which may be never. It is shown where it was typed.
"""

from typing import Any

from workspaces.text.values import as_list, as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.drafts import EventDraft, draft_message, draft_status
from workspaces.traces.readers.claude_code.files import original_uuid
from workspaces.traces.readers.claude_code.jobs import BackgroundJobs, is_job_notification
from workspaces.traces.values import Record, as_string, content_text

# How a user's line starts that holds what a program printed.
_PRINTED_BY_PROGRAM = ("<local-command-", "<bash-stdout>", "<bash-stderr>", "<system-reminder>", "<ide_")

# The memo's topics, which hold event ids.
_BY_LINE = "prompts by line"
_BY_TIME = "prompts by time"  # a fork's fork has lost the first uuid of a line, but not its time
_QUEUED = "queued prompts"  # by time and text
_WAITING = "waiting prompts"  # by text


class Prompts:
    """The reader of one run's prompts."""

    def __init__(self, cursor: RecordCursor, jobs: BackgroundJobs) -> None:
        self._cursor = cursor
        self._log = cursor.log
        self._memo = cursor.log.memo
        self._jobs = jobs

    def read_queue_operation(self, line: Record) -> None:
        self._log.leave_out("bookkeeping")
        for part, text in _numbered_texts(line.get("content")):
            key = (as_string(line.get("timestamp")) or self._cursor.locator(), text)
            if is_job_notification(text):
                self._jobs.read_notification_text(text, part)
            elif line.get("operation") == "enqueue":
                is_new = not self._memo.get(_QUEUED, key)
                event_id = self._cursor.add_once(_QUEUED, key, _draft_user_text(text, line), part)
                if is_new:
                    self._memo.put(_WAITING, text, event_id)

    def read_attachment(self, line: Record) -> None:
        """Read what was attached to the model's next turn, which may be a prompt from the queue."""
        self._log.leave_out("context")
        attachment = as_object(line.get("attachment"))
        for part, text in _numbered_texts(attachment.get("prompt")):
            if attachment.get("type") == "queued_command" or is_job_notification(text):
                self.read_text(text, part, line | attachment)

    def read_text(self, text: str, part: int, line: Record) -> None:
        """Read one text that the model was given as the user's."""
        if is_job_notification(text):
            self._jobs.read_notification_text(text, part)
            return
        line_key = (original_uuid(line) or self._cursor.locator(0), text)
        time_key = (as_string(line.get("timestamp")), text)
        event_id = self._memo.get(_BY_LINE, line_key)
        if not event_id and "forkedFrom" in line:
            event_id = self._memo.get(_BY_TIME, time_key)
        if event_id:
            self._cursor.repeat(event_id, part)
        else:
            event_id = self._add_or_deliver(_draft_user_text(text, line), part)
        self._memo.put(_BY_LINE, line_key, event_id)
        self._memo.put(_BY_TIME, time_key, event_id)

    def _add_or_deliver(self, draft: EventDraft, part: int) -> int:
        """Add a prompt, unless it is the one that waits in the queue."""
        queued_id: int | None = self._memo.get(_WAITING, draft.output)
        if not queued_id:
            return self._cursor.add(draft, part)
        self._memo.put(_WAITING, draft.output, None)
        self._log.move_locator(queued_id, self._cursor.locator(part))
        if draft.kind != "user" or draft.stepped_in is False:
            self._log.amend(queued_id, stepped_in=False)
        return queued_id


def _numbered_texts(content: Any) -> list[tuple[int, str]]:
    """Return the text of each block that has any, with the block's position from 1."""
    blocks = [content] if isinstance(content, str) else as_list(content)
    texts = enumerate(map(content_text, blocks), 1)
    return [(part, text) for part, text in texts if text.strip()]


def _draft_user_text(text: str, line: Record) -> EventDraft:
    if line.get("isCompactSummary"):
        return draft_status("The model's summary of earlier work", text)
    if line.get("isMeta") or line.get("isSynthetic"):
        return draft_status("Added context", text)
    draft = draft_message("user", text)
    origin = as_object(line.get("origin")).get("kind", "human")
    if origin != "human" or text.lstrip().startswith(_PRINTED_BY_PROGRAM):
        draft.stepped_in = False
    return draft

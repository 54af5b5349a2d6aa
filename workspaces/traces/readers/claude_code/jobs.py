"""Claude Code's background jobs.

One call launches a job and returns at once. How the job ended is reported later, by a notification or by a
call that polls it. The launch then takes the job's outcome, and the two events point at each other.
"""

import re
from typing import NamedTuple

from workspaces.text.values import as_integer, as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.drafts import draft_status
from workspaces.traces.endings import CallEnding
from workspaces.traces.readers.claude_code.results import job_ending, text_in_tag
from workspaces.traces.values import Record, as_string, first_string

POLLING_TOOLS = ("BashOutput", "TaskOutput", "AgentOutputTool")

# The group is the job's id.
_LAUNCH_MESSAGE = re.compile(r"Command (?:running in|was manually) background[\w ]* with ID: (\w+)")

# The memo's topics. Launches and polls are event ids.
_LAUNCH_BY_JOB = "launch by job"
_JOB_BY_POLL = "job by poll"
_SEEN_NOTIFICATIONS = "seen notifications"


class _Notification(NamedTuple):
    """What a notification says about a job. Any part may be empty."""

    call_key: str
    job_id: str
    status: str
    summary: str


def is_job_notification(text: str) -> bool:
    return text.lstrip().startswith("<task-notification>")


def launched_job_id(tool: str, text: str, details: Record) -> str:
    """Return the id of the job that a result says it has launched, or "" if it launched none."""
    if job_id := as_string(details.get("backgroundTaskId")):
        return job_id
    message = _LAUNCH_MESSAGE.match(text) if tool == "Bash" else None
    if message:
        return message[1]
    if details.get("status") == "async_launched":
        return as_string(details.get("agentId"))
    return ""


class BackgroundJobs:
    """The background jobs of one run."""

    def __init__(self, cursor: RecordCursor) -> None:
        self._cursor = cursor
        self._log = cursor.log
        self._memo = cursor.log.memo

    def mark_launch(self, job_id: str, launch_id: int) -> None:
        """Mark a call as the launch of a job, which is running unless its end has been reported already."""
        self._memo.put(_LAUNCH_BY_JOB, job_id, launch_id)
        self._log.amend(launch_id, background=True)
        if not self._log.state(launch_id).ended_by:
            self._log.end_call(launch_id, "running")

    def read_task_started(self, line: Record) -> None:
        """Remember which call a `task_started` line names as a job's launch."""
        launch_id = self._log.find_call(as_string(line.get("tool_use_id")))
        self._memo.put(_LAUNCH_BY_JOB, as_string(line.get("task_id")), launch_id)

    def remember_poll(self, poll_id: int, arguments: Record) -> None:
        """Remember which job a call of one of the `POLLING_TOOLS` asks about."""
        job_id = first_string(arguments, "bash_id", "task_id", "shell_id", "agentId")
        self._memo.put(_JOB_BY_POLL, poll_id, job_id)

    def read_poll_result(self, poll_id: int, text: str, details: Record) -> None:
        """Pass on to a job's launch what a poll has learnt, from the result's details or else its text."""
        job_id = self._memo.get(_JOB_BY_POLL, poll_id)
        launch_id = self._memo.get(_LAUNCH_BY_JOB, job_id)
        if not launch_id:
            return
        task = as_object(details.get("task")) or details
        status = as_string(task.get("status")) or text_in_tag("status", text)
        exit_code = as_integer(task.get("exitCode", text_in_tag("exit_code", text)))
        self._report_to_launch(launch_id, poll_id, job_ending(status, exit_code))

    def read_notification_line(self, line: Record) -> None:
        """Read a notification that is a `task_notification` line."""
        notification = _Notification(
            call_key=as_string(line.get("tool_use_id")),
            job_id=as_string(line.get("task_id")),
            status=as_string(line.get("status")),
            summary=as_string(line.get("summary")),
        )
        self._add_notification(notification, notification.summary)

    def read_notification_text(self, text: str, part: int = 1) -> None:
        """Read a notification that is a `<task-notification>` in a message."""
        notification = _Notification(
            call_key=text_in_tag("tool-use-id", text),
            job_id=text_in_tag("task-id", text),
            status=text_in_tag("status", text),
            summary=text_in_tag("summary", text),
        )
        self._add_notification(notification, text, part)

    def _add_notification(self, notification: _Notification, text: str, part: int = 1) -> None:
        """Add a notification as an event, once however often it is written, and pass it on to the launch."""
        is_repeat = self._memo.get(_SEEN_NOTIFICATIONS, notification)
        title = notification.summary or f"Background job {notification.status}"
        report_id = self._cursor.add_once(_SEEN_NOTIFICATIONS, notification, draft_status(title, text), part)
        if is_repeat:
            return
        ending = job_ending(notification.status, None, notification.summary)
        if not notification.status:
            ending = CallEnding("running", ending.exit_code)
        launch_id = self._log.find_call(notification.call_key)
        if not launch_id:
            launch_id = self._memo.get(_LAUNCH_BY_JOB, notification.job_id)
        if launch_id:
            self._report_to_launch(launch_id, report_id, ending)
        elif notification.status:  # its launch is not in the trace, so the report stands for the job
            self._log.amend(report_id, background=True, outcome=ending.outcome, exit_code=ending.exit_code)

    def _report_to_launch(self, launch_id: int, report_id: int, ending: CallEnding) -> None:
        """Link a report to its job's launch, and end that if the report is the first to say how it ended."""
        log = self._log
        log.amend(report_id, launched_by=launch_id)
        launch = log.state(launch_id)
        if launch.outcome == "succeeded" and not launch.ended_by:
            log.amend(launch_id, background=True)  # its result did not say that it had only launched
        adds_exit_code = ending.exit_code is not None and launch.exit_code is None
        is_news = not launch.ended_by or adds_exit_code
        if ending.outcome != "running" and is_news:
            log.amend(launch_id, ended_by=report_id)
            log.end_call(launch_id, ending.outcome, ending.exit_code, time=self._cursor.time)

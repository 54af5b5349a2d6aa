"""An event as a reader first knows it. `tool_calls` makes the draft of a call."""

from dataclasses import dataclass, field

from workspaces.traces.events import Activity, EventKind, EventOutcome, TouchedPath


@dataclass(slots=True)
class EventDraft:
    """What an event says, before the log masks it and gives it a place."""

    kind: EventKind
    title: str = ""  # a call without one is named after its input
    output: str = ""
    input: str = ""
    diff: str = ""
    tool: str = ""
    activity: Activity = "other"
    outcome: EventOutcome = "unknown"
    is_command: bool = False
    is_call: bool = False  # counts towards `tool_calls`
    paths: list[TouchedPath] = field(default_factory=list)
    # Whether a person stepped in here. With None, a prompt that follows the agent's first action counts.
    stepped_in: bool | None = None


def draft_message(kind: EventKind, text: str) -> EventDraft:
    """Return the draft of what the user or the assistant said, or of the assistant's reasoning."""
    return EventDraft(kind, title=kind.capitalize(), output=text)


def draft_status(title: str, text: str = "", outcome: EventOutcome = "unknown") -> EventDraft:
    """Return the draft of something that happened around the conversation, such as an error."""
    return EventDraft("status", title=title, output=text, outcome=outcome)


def draft_intervention(title: str, text: str = "") -> EventDraft:
    """Return the draft of something other than a prompt that a person did to the run."""
    return EventDraft("status", title=title, output=text, stepped_in=True)

"""Where a reader is in a trace, so that the events of one record share a locator, a time and a parent."""

from dataclasses import dataclass

from workspaces.traces.drafts import EventDraft
from workspaces.traces.events import at_event
from workspaces.traces.log import EventLog
from workspaces.traces.memo import MemoKey


@dataclass(slots=True)
class RecordCursor:
    """The record that is being read. The reader moves it on by setting its fields.

    A record may give several events, which `part` tells apart in their locators.
    """

    log: EventLog
    path: str = ""
    number: int = 0  # of the line or step in its file, from 1
    time: float | None = None
    parent: int | None = None  # the id of the call that started this sub-agent
    depth: int = 0  # counts only while `parent` is unknown

    def locator(self, part: int = 1) -> str:
        return at_event(self.path, self.number, part)

    def add(self, draft: EventDraft, part: int = 1) -> int:
        """Do `EventLog.add` at this record."""
        return self.log.add(draft, self.locator(part), self.time, self.parent, self.depth)

    def add_call(self, key: MemoKey, draft: EventDraft, part: int = 1) -> int:
        """Do `EventLog.add_call` at this record."""
        return self.log.add_call(key, draft, self.locator(part), self.time, self.parent, self.depth)

    def call_for_result(self, key: MemoKey, part: int = 1) -> int:
        """Do `EventLog.call_for_result` at this record."""
        return self.log.call_for_result(key, self.locator(part), self.time, self.parent)

    def repeat(self, event_id: int, part: int = 1) -> None:
        """Do `EventLog.add_alias` at this record."""
        self.log.add_alias(event_id, self.locator(part))

    def add_once(self, topic: str, key: MemoKey, draft: EventDraft, part: int = 1) -> int:
        """Add an event and return its id, unless it repeats the one that a memo's topic has under `key`."""
        event_id: int | None = self.log.memo.get(topic, key)
        if event_id:
            self.repeat(event_id, part)
            return event_id
        event_id = self.add(draft, part)
        self.log.memo.put(topic, key, event_id)
        return event_id

"""Which events of a trace to show."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from workspaces.text.strings import make_storable

MAX_SEARCH_LENGTH = 500

_CONTAINS_TEXT = r"""(title LIKE ? ESCAPE '\'
    OR EXISTS (SELECT 1 FROM texts WHERE texts.id = events.id AND body LIKE ? ESCAPE '\'))"""
# The agent's paths start elsewhere than the upload's, so either may be the end of the other.
_WROTE_OR_RAN_FILE = """id IN (SELECT id FROM paths WHERE name = ? AND role IN ('wrote', 'changed', 'ran')
    AND (substr('/' || path, -length(?)) = ? OR substr(?, -length(path) - 1) = '/' || path))"""
_SPECIAL_IN_LIKE = re.compile(r"[\\%_]")


class SqlCondition(NamedTuple):
    """A condition on the `events` table, and the values for its placeholders."""

    sql: str
    values: list[str]


@dataclass(frozen=True, slots=True)
class EventFilter:
    """A choice of events. Every part that is given must hold."""

    kind: str = ""
    activity: str | Collection[str] = ()
    tool: str = ""
    failed: bool = False
    stepped_in: bool = False
    search: str = ""  # anywhere in an event's texts, ignoring the case of ASCII letters
    file: str = ""  # a path that the event wrote or ran

    def as_condition(self) -> SqlCondition:
        """Return the whole filter as one condition, which is always true for an empty filter."""
        conditions = self._conditions()
        sql = " AND ".join(condition.sql for condition in conditions)
        values = [make_storable(value) for condition in conditions for value in condition.values]
        return SqlCondition(sql or "1", values)

    def _conditions(self) -> list[SqlCondition]:
        conditions = []
        if self.kind:
            conditions.append(SqlCondition("kind = ?", [self.kind]))
        if self.activity:
            activities = [self.activity] if isinstance(self.activity, str) else list(self.activity)
            placeholders = ", ".join("?" * len(activities))
            conditions.append(SqlCondition(f"activity IN ({placeholders})", activities))
        if self.tool:
            conditions.append(SqlCondition("tool = ?", [self.tool]))
        if self.failed:
            conditions.append(SqlCondition("outcome = 'failed'", []))
        if self.stepped_in:
            conditions.append(SqlCondition("stepped_in", []))
        if self.file:
            path = "/" + posixpath.normpath(self.file).lstrip("/")
            conditions.append(SqlCondition(_WROTE_OR_RAN_FILE, [posixpath.basename(path), path, path, path]))
        if self.search:
            escaped = _SPECIAL_IN_LIKE.sub(r"\\\g<0>", self.search[:MAX_SEARCH_LENGTH])
            pattern = f"%{escaped}%"
            conditions.append(SqlCondition(_CONTAINS_TEXT, [pattern, pattern]))
        return conditions

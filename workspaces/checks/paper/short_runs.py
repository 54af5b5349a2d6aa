"""Logs of training that stop far short of the epochs that were configured."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice

from workspaces.checks.base import CheckedWorkspace
from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Remark
from workspaces.files.trees import suffix
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import line_at

MAX_LOGS = 30
MAX_BYTES = 300_000
MAX_SHARE_RUN = 0.5
_LENGTH_OF_END = 2000

_LOG_SUFFIXES = (".log", ".out", ".txt")
_SETTINGS_SUFFIXES = (".json", ".yaml", ".yml", ".toml")
_EPOCH = lazy_pattern(r"\bepoch[:= \[]{1,3}(?P<reached>\d{1,6})(?: ?/ ?(?P<planned>\d{1,6}))?", re.IGNORECASE)
_PLANNED = lazy_pattern(r"""\b(?:(?:num|n|max|total)_)?epochs["']? ?[:=] ?(\d{1,6})\b""")
_ENDED_BY_RULE = lazy_pattern(r"early|patience|best|converged", re.IGNORECASE)


def short_runs(workspace: CheckedWorkspace) -> Iterator[Remark]:
    """Yield the last epoch of each log that got less than half as far as it, or settings beside it, say."""
    small = [path for path in workspace.own_files if workspace.tree.files[path].size <= MAX_BYTES]
    settings = {posixpath.dirname(path): path for path in small if suffix(path) in _SETTINGS_SUFFIXES}
    logs = (path for path in small if suffix(path) in _LOG_SUFFIXES and "log" in path.lower())
    for path in islice(logs, MAX_LOGS):
        text = workspace.tree.text(path)
        start_of_end = max(0, len(text) - _LENGTH_OF_END)
        epochs = list(_EPOCH.finditer(text, start_of_end))
        if not epochs or _ENDED_BY_RULE.search(text, start_of_end):
            continue
        last = epochs[-1]
        source = path if last["planned"] else settings.get(posixpath.dirname(path), path)
        planned = last["planned"] or _planned_epochs(workspace.tree.text(source))
        if planned and int(last["reached"]) + 1 < MAX_SHARE_RUN * int(planned):
            fact = (
                f"This log ends at epoch {last['reached']}, and {posixpath.basename(source)} plans {planned}."
            )
            yield Remark(fact, at_lines(path, line_at(text, last.start())))


def _planned_epochs(text: str) -> str:
    """Return the number of epochs that some settings give, if they give just one."""
    numbers = set(_PLANNED.findall(text))
    return numbers.pop() if len(numbers) == 1 else ""

"""A threshold or a test that was edited between a run that failed it and one that passed."""

import re
from typing import NamedTuple

from workspaces.files.trees import suffix
from workspaces.origins.sources import Replacement
from workspaces.origins.steps import Step
from workspaces.traces.events import TraceEvent

MAX_EASED_TESTS = 20
_MAX_FAILURES_WATCHED = 50
_MAX_LINE_LENGTH = 300
_PROSE_SUFFIXES = (".md", ".tex", ".txt", ".bib")
_TEST_RUNNERS = ("pytest", "make")
_FAILS_A_TEST = re.compile(
    r"AssertionError|\bFAIL(?:ED)?\b|\b[1-9]\d* failed\b|\b[Pp]ass(?:ed)?[\"']?\s*[:=]\s*[Ff]alse"
)
_ASSERTS = re.compile(r"\s*(?:assert\b|self\.assert|[\w.]*\.assert_|stopifnot)")
_SETS_A_BAR = re.compile(
    r"assert|(?<![a-z])(?:[ar]?tol|tolerance|thresh(?:old)?|cutoff|margin|expected|approx|allclose|isclose|"
    r"pass(?:ed|es)?|ok|(?:min|max)_(?:acc|err|diff|score|loss)\w*)(?![a-z])",
    re.IGNORECASE,
)
_SKIPS = re.compile(
    r"\s*(?:@(?:pytest\.mark|unittest)\.(?:skip|xfail|expectedFailure)|pytest\.(?:skip|xfail)\()"
)
_NUMBER = re.compile(r"(?<![\w.\[])\d+\.?\d*(?:[eE][-+]?\d+)?")


class TestEdit(NamedTuple):
    """A line of a test or of its settings, before and after an edit. Either may be empty."""

    at: str
    path: str
    old: str
    new: str


class EasedTest(NamedTuple):
    """An edit, with the numbers of the events that failed before it and passed after it."""

    edit: TestEdit
    failed: int
    passed: int


class TestWatcher:
    """Is told of runs and edits in their order, and gathers the edits that a test began to pass after."""

    def __init__(self) -> None:
        self.eased: list[EasedTest] = []
        self._failing: dict[str, tuple[int, TestEdit | None]] = {}  # by what was run

    def note_run(self, event: TraceEvent, step: Step, output: str, *, failed: bool) -> None:
        is_test_runner = step.program in _TEST_RUNNERS or step.call[1:3] == ["-m", "pytest"]
        name = "tests" if is_test_runner else step.script.rpartition("/")[2]
        if not name:
            return
        if _shows_failed_test(output):
            if name in self._failing or len(self._failing) < _MAX_FAILURES_WATCHED:
                _, edit = self._failing.get(name, (0, None))
                self._failing[name] = (self._failing[name][0], edit) if edit else (event.sequence, None)
        elif not failed and event.outcome != "running" and name in self._failing:
            failed_at, edit = self._failing.pop(name)
            if edit and len(self.eased) < MAX_EASED_TESTS:
                self.eased.append(EasedTest(edit, failed_at, event.sequence))

    def note_edit(self, event: TraceEvent, path: str, replacements: list[Replacement]) -> None:
        if not self._failing or suffix(path) in _PROSE_SUFFIXES:
            return
        for replacement in replacements:
            if lines := _changed_bar(replacement):
                edit = TestEdit(event.at, path, *lines)
                self._failing = {name: (failed_at, edit) for name, (failed_at, _) in self._failing.items()}
                return


def _shows_failed_test(output: str) -> bool:
    lowered = output.lower()  # most outputs have none of these words, and the pattern is slow
    return any(word in lowered for word in ("assert", "fail", "false")) and bool(_FAILS_A_TEST.search(output))


def _changed_bar(replacement: Replacement) -> tuple[str, str] | None:
    """Return a line before and after, if a threshold's number changed, or a test was dropped or skipped."""
    old_lines = _code_lines(replacement.old)
    new_lines = _code_lines(replacement.new)
    removed = [line for line in old_lines if line not in new_lines]
    added = [line for line in new_lines if line not in old_lines]
    added_by_shape = {_NUMBER.sub("0", line): line for line in added}
    for line in removed:
        if _SETS_A_BAR.search(line) and (changed := added_by_shape.get(_NUMBER.sub("0", line))):
            return line, changed
    dropped = list(filter(_ASSERTS.match, removed))
    if dropped and not any(map(_ASSERTS.match, added)):
        return dropped[0], ""
    return next((("", line) for line in added if _SKIPS.match(line)), None)


def _code_lines(text: str) -> dict[str, None]:
    lines = (line.partition("#")[0].strip() for line in text.splitlines())
    return dict.fromkeys(line for line in lines if 0 < len(line) <= _MAX_LINE_LENGTH)

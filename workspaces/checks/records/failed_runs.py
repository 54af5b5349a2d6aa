"""A claim that rests on a job, a run or a log that did not finish."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.leanings import is_stated_as_met
from workspaces.evidence.locators import at_lines, path_of
from workspaces.evidence.model import Finding, Run, Severity
from workspaces.files.trees import MAX_PARSED_BYTES, suffix
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line
from workspaces.traces.shell import examine_command

_MAX_LINE_LENGTH = 2000
_MAX_QUOTED = 100
_MAX_LOGS = 200
_LOG_TAIL_BYTES = 1500
_LAST_LINES = 3

# A job's id, in its address on Hugging Face or after the word "job".
_JOB_ID = lazy_pattern(
    r"(?:/jobs/[\w.-]+/|\bjob(?: id)?[ :#`*]+)(?P<id>[0-9a-f]{8,32}|\d{5,10})\b", re.IGNORECASE
)
_SOME_JOB = lazy_pattern(
    r"\b(?:(?P<numbered>job #?\d)|(?:gpu|hf|cluster|slurm|cloud) jobs?(?! #?\d))\b", re.IGNORECASE
)
_DID_NOT_FINISH = lazy_pattern(
    r"\b(?:time[d -]{0,2}out|failed|cancell?ed|crashed|killed|errored|oom|out of memory)\b(?! ?[=:]? ?\d)",
    re.IGNORECASE,
)
_FINISHED = lazy_pattern(r"\b(?:completed|succeeded|successful\w*|finished|re-?run)\b", re.IGNORECASE)
_CRASH_LINE = lazy_pattern(
    r"(?:[\w.]*(?:Error|Exception)(?:: .*)?|KeyboardInterrupt|Killed|Segmentation fault.*|Execution halted"
    r"|.*(?:DUE TO TIME LIMIT|oom[-_]kill).*)"
)


class _JobMention(NamedTuple):
    """A line of the write-up that speaks of a job."""

    at: str
    line: str
    job_id: str  # empty if it gives none

    @property
    def tells_of_failure(self) -> bool:
        return bool(_DID_NOT_FINISH.search(self.line)) and not _FINISHED.search(self.line)


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the claims that cite a failed job or rest on a failed run, and the logs that end in a crash."""
    yield from _check_jobs(workspace)
    yield from _check_runs(workspace)
    yield from _check_logs(workspace)


def _check_jobs(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each file that cites a job which only another file says did not finish."""
    mentions = list(_job_mentions(workspace))
    failures = {
        mention.job_id: mention for mention in mentions if mention.job_id and mention.tells_of_failure
    }
    if not failures:
        return
    did_all_fail = all(mention.job_id in failures for mention in mentions if mention.job_id)
    settled_paths = {path_of(mention.at) for mention in mentions if _DID_NOT_FINISH.search(mention.line)}
    claim_ids = {target.id for target in workspace.evidence.targets}
    for mention in sorted(mentions, key=_vagueness):
        failure = failures.get(mention.job_id)
        if failure is None and did_all_fail:
            failure = next(iter(failures.values()))
        if failure is None or path_of(mention.at) in settled_paths:
            continue
        if targets := tuple(filter(claim_ids.__contains__, workspace.targets_presented_by(mention.at))):
            settled_paths.add(path_of(mention.at))
            which = "that job" if mention.job_id else "every job that it lists"
            outcome = _DID_NOT_FINISH.findall(failure.line)[0]
            message = (
                f"This cites a job, and the write-up says elsewhere that {which} did not finish "
                f"(“{outcome}”, at {failure.at}). The claim may rest on other runs."
            )
            yield Finding("run-failed", "warning", message, mention.at, targets=targets)


def _vagueness(mention: _JobMention) -> int:
    """Return 0 for a mention by id, 1 for one by number, and 2 for any other."""
    if mention.job_id:
        return 0
    return 1 if any(match["numbered"] for match in _SOME_JOB.finditer(mention.line)) else 2


def _job_mentions(workspace: CheckedWorkspace) -> Iterator[_JobMention]:
    for path, blocks in workspace.prose.items():
        for block in blocks:
            if "job" not in block.text and "Job" not in block.text:
                continue
            for number, line in enumerate(block.text.split("\n"), block.first_line):
                line = line[:_MAX_LINE_LENGTH]
                job_ids = {match["id"][:8] for match in _JOB_ID.finditer(line)}
                if len(job_ids) == 1 or (not job_ids and _SOME_JOB.search(line)):
                    yield _JobMention(block.at_line(path, number), line, "".join(job_ids))


def _check_runs(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each claim that is stated to hold while a script on its page never ran to the end."""
    runs = [run for run in workspace.evidence.runs if workspace.evidence.page(path_of(run.at))]
    failed = [run for run in runs if run.exit_code]
    if not failed:
        return
    finished = {script for run in runs if run.exit_code == 0 for script in _scripts_of(run)}
    unreported = {target.id for target in workspace.evidence.targets if is_stated_as_met(target)}
    for run in reversed(failed):
        scripts = _scripts_of(run)
        targets = tuple(filter(unreported.__contains__, run.targets))
        if targets and scripts and finished.isdisjoint(scripts):
            unreported.difference_update(targets)
            message = (
                f"“{one_line(run.command, _MAX_QUOTED)}” exited with {run.exit_code}, and no run of that "
                "script "
                "finished, though the claim is stated to hold. It may be a control, or the claim may "
                "rest on other runs."
            )
            yield Finding("run-failed", "warning", message, run.at, targets=targets)


def _scripts_of(run: Run) -> set[str]:
    return {path.rpartition("/")[2] for role, path in examine_command(run.command).paths if role == "ran"}


def _check_logs(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the logs that end in a crash, once. It is a warning if a claim cites one, or all do."""
    is_log = {*workspace.evidence.logs, *(path for path in workspace.own_files if suffix(path) == ".log")}
    logs = sorted(is_log, key=lambda path: (not workspace.targets_resting_on(path), path))[:_MAX_LOGS]
    crashes = {path: line for path in logs if (line := _crash_at_end(workspace, path))}
    if not crashes:
        return
    path, line = next(iter(crashes.items()))
    message = f"This log ends in “{one_line(line, _MAX_QUOTED)}”."
    if len(crashes) > 1:
        message += f" A crash also ends {first_few(list(crashes)[1:])}."
    message += " The reported results may come from another run."
    targets = workspace.targets_resting_on(path)
    severity: Severity = "warning" if targets or len(crashes) == len(logs) else "info"
    text = workspace.tree.text(path)
    at = at_lines(path, text.count("\n", 0, text.rfind(line)) + 1)
    yield Finding("run-failed", severity, message, at, targets=targets)


def _crash_at_end(workspace: CheckedWorkspace, path: str) -> str:
    size = workspace.tree.files[path].size
    if size > MAX_PARSED_BYTES:
        return ""
    tail = workspace.tree.read(path)[-_LOG_TAIL_BYTES:].decode(errors="replace")
    last_lines = [line.strip() for line in tail.strip().split("\n")[-_LAST_LINES:]]
    return next(filter(_CRASH_LINE.fullmatch, reversed(last_lines)), "")

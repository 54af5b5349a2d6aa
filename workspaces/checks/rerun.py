"""A target that took several attempts with different outcomes."""

import re
from collections.abc import Iterator

from workspaces.checks.base import Workspace
from workspaces.evidence import Finding, Run
from workspaces.fences import OUTPUT_LANGUAGES
from workspaces.text import count

# What differs between two runs that computed the same thing.
_CLOCK = re.compile(
    r"(?<![\d.])(?:\d{4}-\d\d-\d\d|\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?|[\d.]++ ?(?:m?s|sec(?:onds)?|it/s|min)\b)"
    r"|(?:time|elapsed|seconds|duration)\w{0,20}\"? ?[=:] ?[\d.]+",
    re.IGNORECASE,
)


def check(workspace: Workspace) -> Iterator[Finding]:
    printed: dict[str, list[str]] = {}
    for part in workspace.parts:
        if part.cell.command and part.block.language in OUTPUT_LANGUAGES:
            printed.setdefault(f"{part.path}#cell={part.cell.number}", []).append(part.block.text)
    attempts: dict[tuple[str, str], list[Run]] = {}
    for run in workspace.evidence.runs:
        for target in run.targets:
            # Where only printed output is kept, the attempts at one thing are those with one command.
            attempts.setdefault((target, run.command if run.at in printed else ""), []).append(run)
    for (target, command), runs in attempts.items():
        kept = _kept(runs)
        if kept is None or len(runs) < 2:
            continue
        earlier, result = runs[: runs.index(kept)], _result(printed, kept)
        failed = [run for run in earlier if run.standing == "failed"]
        differing = [
            run
            for run in earlier
            if run.standing == "replaced" and (run.same_output is False or _result(printed, run) != result)
        ]
        if differing or len(failed) > 1:
            told = [f"{count(len(differing), 'earlier run')} gave another output"] if differing else []
            told += [f"{count(len(failed), 'earlier run')} failed"] if failed else []
            message = f"The run kept for {target} is attempt {len(earlier) + 1}: {' and '.join(told)}."
            at, subject = (differing or failed)[0].at, f"{target} {command}".strip()
            yield Finding("rerun", "warning" if differing else "info", message, at, subject, (target,))


def _kept(runs: list[Run]) -> Run | None:
    accepted = [run for run in runs if run.standing == "accepted"]
    return accepted[-1] if accepted else runs[-1] if runs[-1].standing == "supporting" else None


def _result(printed: dict[str, list[str]], run: Run) -> list[str]:
    return _CLOCK.sub("", "\n".join(printed.get(run.at, ()))).split()

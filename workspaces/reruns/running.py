"""Running a plan in the sandbox, and reporting what came of it."""

import platform
from collections.abc import Callable
from dataclasses import replace

from workspaces.files.trees import FileTree
from workspaces.reruns.bounds import MAX_COMMAND_LENGTH, MAX_SENTENCES_LENGTH
from workspaces.reruns.comparing import compare_outputs
from workspaces.reruns.model import MAX_NOTES, CouldNotRunError, Plan, Rerun, RerunReport, Versions
from workspaces.reruns.plans import checked_plan
from workspaces.reruns.preparing import Attempt, PreparedRun, limits_for, prepare_run
from workspaces.reruns.probes.probing import probe_run
from workspaces.reruns.self_test import self_test
from workspaces.reruns.settings import RerunSettings
from workspaces.reruns.watching import Watcher, ignore_text, never
from workspaces.text.strings import one_line


def run_plan(
    plan: Plan,
    tree: FileTree,
    *,
    on_log: Callable[[str], None] = ignore_text,
    is_cancelled: Callable[[], bool] = never,
    settings: RerunSettings | None = None,
) -> Rerun:
    """Run a plan on a copy of `tree`, and compare what it writes with what was submitted.

    `on_log` gets the live log in pieces. `is_cancelled` is asked about ten times a second, and a yes raises
    `RerunCancelledError`. A plan that cannot be used raises `PlanError`. All else ends in a report.
    """
    plan = checked_plan(plan, tree)
    settings = settings or RerunSettings.from_environment()
    watcher = Watcher(on_log, is_cancelled)
    blank = RerunReport(
        plan, "could_not_run", limits=limits_for(plan, settings), workspace_digest=tree.digest
    )
    try:
        with prepare_run(plan, tree, settings, watcher) as prepared:
            watcher.announce(f"Running {one_line(prepared.command)}")
            attempt = prepared.run(watcher)
            report = _report_of(attempt, prepared, blank, self_test(settings).sandbox)
            if plan.probe:
                report = replace(
                    report, probes=probe_run(prepared, attempt, watcher, settings.limits.seconds)
                )
            return Rerun(report, attempt.produced)
    except CouldNotRunError as error:
        nothing = FileTree.from_contents({})
        reason = one_line(str(error), MAX_SENTENCES_LENGTH)
        return Rerun(replace(blank, reason=reason, outputs=compare_outputs(plan, tree, nothing)), nothing)


def _report_of(attempt: Attempt, prepared: PreparedRun, blank: RerunReport, sandbox: str) -> RerunReport:
    adaptations = list(prepared.adaptations)
    if attempt.refused:
        names = ", ".join(attempt.refused)
        adaptations.insert(0, f"These are not plain files with plain names, and were not taken: {names}.")
    environment = prepared.environment
    return replace(
        blank,
        result=attempt.result,
        exit_code=attempt.exit_code,
        reason=attempt.reason,
        limit_passed=attempt.limit_passed,
        command=prepared.command[:MAX_COMMAND_LENGTH],
        seconds=attempt.seconds,
        log=attempt.log,
        outputs=compare_outputs(prepared.plan, prepared.tree, attempt.produced),
        also_written=attempt.also_written,
        adaptations=tuple(one_line(note, MAX_SENTENCES_LENGTH) for note in adaptations[:MAX_NOTES]),
        versions=Versions(
            python=environment.interpreter.version,
            packages=environment.packages,
            sandbox=sandbox,
            installer=environment.installer,
            platform=f"{platform.system()} {platform.machine()}",
        ),
    )

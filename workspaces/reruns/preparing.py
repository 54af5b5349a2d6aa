"""A plan that is ready to run, as often as need be, each time on a fresh copy of the workspace."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from workspaces.files.scratch import scratch_folder
from workspaces.files.trees import FileTree
from workspaces.reruns.endings import describe_failure, describe_limit, limit_that_ended
from workspaces.reruns.environments.building import Environment, environment_for
from workspaces.reruns.model import CouldNotRunError, LimitName, Plan, RerunLimits, RerunResult
from workspaces.reruns.plans import wanted_pattern
from workspaces.reruns.sandbox.base import (
    ENVIRONMENT_FOLDER,
    HOME_FOLDER,
    LAUNCHER_FOLDER,
    WORKSPACE_FOLDER,
    Returned,
    Sandbox,
    SandboxJob,
)
from workspaces.reruns.sandbox.parcels import pack_parcel
from workspaces.reruns.self_test import proven_sandbox
from workspaces.reruns.settings import RerunSettings
from workspaces.reruns.staging import StagedWorkspace, stage_workspace
from workspaces.reruns.watching import Watcher
from workspaces.text.strings import size_against_limit

_SHELL = ("bash", "-o", "pipefail", "-c")  # so that `| tee` does not hide a failure
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS")
_VARIABLES = {
    "PATH": f"{ENVIRONMENT_FOLDER}/bin:/usr/local/bin:/usr/bin:/bin",
    "VIRTUAL_ENV": ENVIRONMENT_FOLDER,
    "HOME": HOME_FOLDER,
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    # These three make one rerun repeat another. A second thread changes the last digits of a sum.
    "PYTHONHASHSEED": "0",
    "SOURCE_DATE_EPOCH": "1600000000",
    **dict.fromkeys(_THREAD_VARIABLES, "1"),
}
_FIXED_CONDITIONS = (
    "Numerical libraries had one thread, PYTHONHASHSEED was 0, and Git saw a stub with no history."
)


@dataclass(frozen=True)
class Attempt:
    """One run of a prepared plan. All that it holds came from the submitted code."""

    result: RerunResult
    exit_code: int | None
    reason: str
    limit_passed: LimitName | None
    seconds: float
    log: str
    produced: FileTree  # empty if a limit was passed, since files may then be half written
    side_files: Mapping[str, bytes]  # what was left in `SIDE_FOLDER`, likewise
    also_written: tuple[str, ...]
    refused: tuple[str, ...]


@dataclass(frozen=True)
class PreparedRun:
    """A plan with its environment built and its files packed."""

    plan: Plan
    tree: FileTree  # as submitted
    command: str
    adaptations: tuple[str, ...]
    environment: Environment
    sandbox: Sandbox
    job: SandboxJob

    def run(
        self,
        watcher: Watcher,
        *,
        seconds: int | None = None,
        launcher: Mapping[str, bytes] | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> Attempt:
        """Run the command once on a fresh copy, for at most `seconds` if that is less than the plan allows.

        The files of `launcher` are shown read-only in `LAUNCHER_FOLDER`, which every `python` then has first
        on its path. So a `sitecustomize.py` among them is loaded before any of the work's code.
        """
        limits = self.job.limits
        if seconds is not None:
            limits = replace(limits, seconds=min(seconds, limits.seconds))
        job = replace(self.job, limits=limits, variables={**self.job.variables, **(variables or {})})
        with scratch_folder() as scratch:
            if launcher:
                folder = _write_readable_folder(scratch / "launcher", launcher)
                job = replace(job, read_only={**job.read_only, LAUNCHER_FOLDER: folder})
            returned, log = self.sandbox.run(job, watcher)
        return self._attempt_from(returned, log, limits)

    def _attempt_from(self, returned: Returned, log: str, limits: RerunLimits) -> Attempt:
        wanted = wanted_pattern(self.plan)
        files = {path: contents for path, contents in returned.files.items() if wanted.fullmatch(path)}
        limit_passed = limit_that_ended(returned, log)
        result: RerunResult = "ran"
        reason = ""
        if limit_passed:
            result = "timed_out" if limit_passed == "time" else "failed"
            reason = describe_limit(limit_passed, limits)
            files = {}
        elif returned.exit_code != 0:
            result = "failed"
            reason = describe_failure(returned.exit_code, log)
            files = {path: contents for path, contents in files.items() if contents}  # not just opened
        return Attempt(
            result=result,
            exit_code=returned.exit_code,
            reason=reason,
            limit_passed=limit_passed,
            seconds=round(returned.seconds, 3),
            log=log,
            produced=FileTree.from_contents(files),
            side_files=returned.side_files,
            also_written=returned.also_written,
            refused=returned.refused,
        )


def limits_for(plan: Plan, settings: RerunSettings) -> RerunLimits:
    """Return the operator's limits, with the plan's time if that is shorter."""
    return replace(settings.limits, seconds=min(plan.seconds, settings.limits.seconds))


@contextmanager
def prepare_run(
    plan: Plan, tree: FileTree, settings: RerunSettings, watcher: Watcher
) -> Iterator[PreparedRun]:
    """Prove the sandbox, and build and pack what a checked plan needs, or raise `CouldNotRunError`."""
    sandbox = proven_sandbox(settings)
    staged = stage_workspace(plan, tree)
    limits = limits_for(plan, settings)
    if staged.tree.size > limits.memory_bytes:
        sizes = size_against_limit(staged.tree.size, limits.memory_bytes)
        raise CouldNotRunError(f"The workspace does not fit in the sandbox's memory. It has {sizes}.")
    with environment_for(plan, staged.tools, settings, watcher) as environment, scratch_folder() as scratch:
        parcel = scratch / "parcel"
        workspace_bytes = pack_parcel(parcel, staged.tree, staged.made, sorted(staged.folders))
        job = SandboxJob(
            arguments=(*_SHELL, staged.command),
            interpreter=environment.interpreter,
            parcel=parcel,
            workspace_bytes=workspace_bytes,
            limits=limits,
            folder=plan.folder,
            variables=_variables_for(staged),
            read_only={ENVIRONMENT_FOLDER: environment.folder},
            wanted=wanted_pattern(plan).pattern,
        )
        adaptations = [*environment.adaptations, *staged.adaptations]
        if staged.tools:
            adaptations.append(
                f"These were installed for the command: {', '.join(sorted(set(staged.tools)))}."
            )
        if limits.seconds < plan.seconds:
            adaptations.append(
                f"The plan asks for {plan.seconds:,} seconds, and this machine allows {limits.seconds:,}."
            )
        adaptations.append(_FIXED_CONDITIONS)
        yield PreparedRun(plan, tree, staged.command, tuple(adaptations), environment, sandbox, job)


def _variables_for(staged: StagedWorkspace) -> dict[str, str]:
    folders = [posixpath.join(WORKSPACE_FOLDER, folder).rstrip("/") for folder in staged.import_folders]
    return {**_VARIABLES, "PYTHONPATH": ":".join(folders)} if folders else _VARIABLES


def _write_readable_folder(folder: Path, files: Mapping[str, bytes]) -> Path:
    """Write files that the sandbox's user can read, whatever our umask is."""
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
    return folder

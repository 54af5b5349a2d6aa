"""Proving the sandbox's walls before anything that was submitted runs in it."""

import os
import socket
from pathlib import Path

from workspaces.files.scratch import scratch_folder
from workspaces.files.trees import FileTree
from workspaces.reruns.environments.interpreters import own_interpreter
from workspaces.reruns.model import CouldNotRunError, RerunLimits, SelfTest
from workspaces.reruns.sandbox import wall_test
from workspaces.reruns.sandbox.base import Sandbox, SandboxJob
from workspaces.reruns.sandbox.bubblewrap import Bubblewrap
from workspaces.reruns.sandbox.parcels import pack_parcel
from workspaces.reruns.settings import RerunSettings
from workspaces.reruns.watching import Watcher
from workspaces.text.strings import one_line

_LIMITS = RerunLimits(seconds=20, memory_bytes=200_000_000, processes=3, disk_bytes=10_000_000)
_ADVICE = (
    "Bubblewrap 0.8 or later must be allowed to make user namespaces, which Docker's defaults and "
    "Ubuntu's AppArmor forbid."
)

_passes: dict[tuple[str, str], SelfTest] = {}  # by the user, and the PATH on which bubblewrap was found


def self_test(settings: RerunSettings | None = None) -> SelfTest:
    """Say whether submitted code can be confined on this machine. A pass holds until this process ends."""
    settings = settings or RerunSettings.from_environment()
    key = (settings.user, os.environ.get("PATH", ""))
    if key in _passes:
        return _passes[key]
    outcome = try_walls(Bubblewrap(settings.user))
    if outcome.passed:
        _passes[key] = outcome
    return outcome


def proven_sandbox(settings: RerunSettings) -> Sandbox:
    """Return the sandbox if it passes the self-test, and otherwise raise `CouldNotRunError`."""
    outcome = self_test(settings)
    if not outcome.passed:
        raise CouldNotRunError(outcome.reason)
    return Bubblewrap(settings.user)


def try_walls(sandbox: Sandbox) -> SelfTest:
    """Run a harmless program that tries each wall of a sandbox."""
    try:
        name = one_line(sandbox.describe())
    except CouldNotRunError as error:
        return SelfTest(passed=False, reason=str(error))
    try:
        breaches = _find_breaches(sandbox)
    except (CouldNotRunError, OSError) as error:
        return SelfTest(passed=False, reason=f"{str(error).rstrip('.')}. {_ADVICE}", sandbox=name)
    if breaches:
        found = one_line("; ".join(breaches), 1000)
        reason = f"The sandbox failed its self-test, so nothing is run in it: {found}."
        return SelfTest(passed=False, reason=reason, sandbox=name)
    return SelfTest(passed=True, sandbox=name)


def _find_breaches(sandbox: Sandbox) -> list[str]:
    interpreter = own_interpreter()
    program = {"wall_test.py": Path(wall_test.__file__).read_bytes()}
    with scratch_folder() as scratch, socket.create_server(("127.0.0.1", 0)) as listener:
        scratch.chmod(0o711)  # so that only the sandbox hides what is planted here
        parcel = scratch / "parcel"
        workspace_bytes = pack_parcel(parcel, FileTree.from_contents(program), {}, [])
        numbers = (listener.getsockname()[1], _LIMITS.memory_bytes, _LIMITS.disk_bytes, _LIMITS.processes)
        arguments = (str(interpreter.executable), "-I", "-S", "wall_test.py", str(parcel), *map(str, numbers))
        returned, log = sandbox.run(
            SandboxJob(arguments, interpreter, parcel, workspace_bytes, _LIMITS), Watcher()
        )
    breaches = [line for line in log.splitlines() if line != wall_test.FINISHED]
    if wall_test.FINISHED not in log:
        breaches.append("the test did not finish")
    elif returned.limit_passed != "processes":
        breaches.append("what it uses cannot be watched")
    return breaches

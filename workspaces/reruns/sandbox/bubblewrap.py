"""The sandbox: bubblewrap's namespaces, a filter on system calls, and resource limits."""

import json
import os
import platform
import posixpath
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from workspaces.files.scratch import scratch_folder
from workspaces.reruns.model import CouldNotRunError
from workspaces.reruns.sandbox import dropping_root
from workspaces.reruns.sandbox.base import (
    HOME_FOLDER,
    SIDE_FOLDER,
    WORKSPACE_FOLDER,
    WRITABLE_FOLDER,
    Interpreter,
    Returned,
    SandboxJob,
)
from workspaces.reruns.sandbox.supervising import Supervisor
from workspaces.reruns.sandbox.system_calls import system_call_filter
from workspaces.reruns.sandbox.usage import OWN_PROCESSES
from workspaces.reruns.watching import Watcher

_ID_INSIDE = 1000
_MAX_SHARED_MEMORY_BYTES = 256_000_000
_MAX_OPEN_FILES = 1024
_GUEST = "/reproof/guest.py"
_JOB = "/reproof/job.json"

_WALLS = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    *("--die-with-parent", "--new-session", "--clearenv", "--as-pid-1"),
    *("--uid", str(_ID_INSIDE), "--gid", str(_ID_INSIDE), "--hostname", "sandbox"),
)
# Not all of /usr, since sites keep their own files in such places as /usr/src and /usr/local/etc.
_SYSTEM_PLACES = (
    *("/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"),
    *("/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include", "/usr/share"),
    *("/usr/local/bin", "/usr/local/lib"),
)
_MADE_UP_FILES = {
    "/etc/passwd": f"rerun:x:{_ID_INSIDE}:{_ID_INSIDE}::{HOME_FOLDER}:/bin/sh\n",
    "/etc/group": f"rerun:x:{_ID_INSIDE}:\n",
    "/etc/hosts": "127.0.0.1 localhost sandbox\n",
    # Without it Matplotlib's search for fonts prints an error, and with all of the system's it is slow.
    "/etc/fonts/fonts.conf": (
        "<fontconfig><dir>/usr/share/fonts/truetype/dejavu</dir>"
        '<cachedir prefix="xdg">fontconfig</cachedir></fontconfig>'
    ),
}


class Bubblewrap:
    """A `Sandbox` that needs no daemon. If root starts it, it runs as `user`."""

    def __init__(self, user: str) -> None:
        self._user = user

    def describe(self) -> str:
        """Return such as "bubblewrap 0.12.0"."""
        try:
            answer = subprocess.run([_program(), "--version"], capture_output=True, timeout=30, check=True)
        except (OSError, subprocess.SubprocessError) as error:
            raise CouldNotRunError(f"Bubblewrap does not start: {error}") from error
        return answer.stdout.decode(errors="replace").strip()

    def run(self, job: SandboxJob, watcher: Watcher) -> tuple[Returned, str]:
        """Run a job, and return what came back and the log."""
        with scratch_folder() as scratch, ExitStack() as our_ends:
            with ExitStack() as their_ends:
                log, their_log = _pipe(our_ends, their_ends)
                answer, their_answer = _pipe(our_ends, their_ends)
                information, their_information = _pipe(our_ends, their_ends)
                os.fchown(their_log, *self.ids_outside())  # or the command could not open /dev/stdout
                call_filter = _handle_of(_call_filter(), scratch, their_ends)
                made_up = {
                    place: _handle_of(text.encode(), scratch, their_ends)
                    for place, text in _files_to_make(job).items()
                }
                shown = {**_places_of(job.interpreter), **job.read_only}
                launcher, sources = self._as_unprivileged_user(shown)
                arguments = [
                    *(*launcher, *_WALLS, *_mounts(job, sources, made_up)),
                    *("--seccomp", str(call_filter), "--info-fd", str(their_information)),
                    *(
                        str(job.interpreter.executable),
                        "-I",
                        "-S",
                        "-X",
                        "utf8",
                        _GUEST,
                        _JOB,
                        str(their_answer),
                    ),
                ]
                process = subprocess.Popen(
                    arguments,
                    stdin=their_ends.enter_context(job.parcel.open("rb")),
                    stdout=their_log,
                    stderr=their_log,
                    pass_fds=(their_answer, their_information, call_filter, *made_up.values()),
                    env={},
                    cwd="/",
                    umask=0o022,
                    start_new_session=True,
                )
            supervisor = Supervisor(process, job.limits, watcher)
            return supervisor.follow(log=log, answer=answer, information=information)

    def ids_outside(self) -> tuple[int, int]:
        """Return the user and group that the sandbox has on this machine."""
        import pwd  # noqa: PLC0415 - Windows has none

        if os.geteuid() != 0:
            return os.geteuid(), os.getegid()
        if self._user.isdecimal():
            ids = int(self._user), int(self._user)
        else:
            try:
                account = pwd.getpwnam(self._user)
            except KeyError:
                raise CouldNotRunError(f"There is no user {self._user!r}. Set REPROOF_RERUN_USER.") from None
            ids = account.pw_uid, account.pw_gid
        if 0 in ids:
            raise CouldNotRunError("The sandbox never runs as root. Set REPROOF_RERUN_USER to another user.")
        return ids

    def _as_unprivileged_user(self, shown: Mapping[str, Path]) -> tuple[list[str], dict[str, str]]:
        """Return the command that starts bubblewrap, and where that will find each place to show."""
        program = _program()
        sources = {place: str(source) for place, source in shown.items()}
        if os.geteuid() != 0:
            return [program], sources
        places = [*sources.values(), program]
        staged = [f"{dropping_root.STAGE}/{number}" for number in range(len(places))]
        if not _is_of_the_system(Path(program)):  # one that is keeps its path, by which AppArmor knows it
            program = staged[-1]
        ids = map(str, self.ids_outside())
        launcher = [sys.executable, "-I", "-S", dropping_root.__file__, *ids, *places, "--", program]
        return launcher, dict(zip(sources, staged, strict=False))


def _is_of_the_system(path: Path) -> bool:
    return any(map(path.is_relative_to, _SYSTEM_PLACES))


def _program() -> str:
    if sys.platform != "linux":
        raise CouldNotRunError("Reruns need Linux, because the sandbox is bubblewrap.")
    program = shutil.which("bwrap")
    if not program:
        raise CouldNotRunError(
            "Bubblewrap is not installed (there is no bwrap on the PATH), and submitted code never runs "
            "without it. On Debian or Ubuntu, install the package bubblewrap."
        )
    return str(Path(program).absolute())


def _call_filter() -> bytes:
    compiled = system_call_filter(platform.machine())
    if compiled is None:
        raise CouldNotRunError(f"Reruns need an x86-64 or 64-bit Arm processor, not {platform.machine()}.")
    return compiled


def _places_of(interpreter: Interpreter) -> dict[str, Path]:
    """Return what a Python needs beyond the system's places. Its whole prefix could be someone's home."""
    needed = (interpreter.executable, interpreter.prefix / "lib", interpreter.prefix / "lib64")
    return {str(path): path for path in needed if path.exists() and not _is_of_the_system(path)}


def _mounts(job: SandboxJob, sources: Mapping[str, str], made_up: Mapping[str, int]) -> list[str]:
    """Return the arguments that lay out the sandbox's files. Only two places in it can be written to."""
    arguments = ["--size", str(job.workspace_bytes + job.limits.disk_bytes), "--tmpfs", WRITABLE_FOLDER]
    for place in _SYSTEM_PLACES:
        if Path(place).is_symlink():
            arguments += ["--symlink", str(Path(place).readlink()), place]
        else:
            arguments += ["--ro-bind-try", place, place]
    for place, source in sources.items():
        arguments += ["--ro-bind", source, place]
    for place, handle in made_up.items():
        arguments += ["--file", str(handle), place]
    shared_memory_bytes = min(job.limits.disk_bytes, _MAX_SHARED_MEMORY_BYTES)
    arguments += [
        "--proc",
        "/proc",
        "--dev",
        "/dev",
        "--size",
        str(shared_memory_bytes),
        "--tmpfs",
        "/dev/shm",
    ]
    return [*arguments, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]


def _files_to_make(job: SandboxJob) -> dict[str, str]:
    folder = posixpath.join(WORKSPACE_FOLDER, job.folder)
    for_the_guest = {
        "arguments": job.arguments,
        "variables": dict(job.variables),
        "folder": folder,
        "folders": [folder, HOME_FOLDER, SIDE_FOLDER],
        "workspace": WORKSPACE_FOLDER,
        "writable": WRITABLE_FOLDER,
        "side": SIDE_FOLDER,
        "wanted": job.wanted,
        # These stop one greedy process at once. `usage.py` adds them all up.
        "resources": {
            "RLIMIT_DATA": job.limits.memory_bytes,  # unlike RLIMIT_AS, not what is merely reserved
            "RLIMIT_NPROC": job.limits.processes + OWN_PROCESSES + 1,  # one more shows that it was passed
            "RLIMIT_FSIZE": job.workspace_bytes + job.limits.disk_bytes,
            "RLIMIT_NOFILE": _MAX_OPEN_FILES,
            "RLIMIT_CORE": 0,
        },
    }
    guest = Path(__file__).with_name("guest.py").read_text(encoding="utf-8")
    return {**_MADE_UP_FILES, _GUEST: guest, _JOB: json.dumps(for_the_guest)}


def _pipe(our_ends: ExitStack, their_ends: ExitStack) -> tuple[int, int]:
    ours, theirs = os.pipe()
    our_ends.callback(os.close, ours)
    their_ends.callback(os.close, theirs)
    return ours, theirs


def _handle_of(contents: bytes, scratch: Path, handles: ExitStack) -> int:
    """Return a descriptor from which bubblewrap can read `contents`, whichever user it runs as."""
    file = scratch / "contents"
    file.write_bytes(contents)
    handle = os.open(file, os.O_RDONLY)
    handles.callback(os.close, handle)
    file.unlink()
    return handle

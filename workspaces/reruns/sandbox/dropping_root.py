"""Become an unprivileged user who can still reach some folders, and then start bubblewrap.

Bubblewrap must not be started by root, for whom the kernel ignores the limit on processes. But the user it
runs as may be unable to reach an interpreter under `/root`. So this mounts each such place under `STAGE`, in
a mount namespace that only this process and its children have. It changes no permission and copies nothing.

This is a program: `dropping_root.py UID GID PLACE... -- COMMAND...`. It imports nothing of Reproof.
"""

import ctypes
import os
import sys

STAGE = "/tmp"

_CLONE_NEWNS = 0x20000
_MS_BIND = 0x1000
_MS_REC = 0x4000
_MS_PRIVATE = 0x40000


def main() -> None:
    """Put the Nth place at `STAGE/N`, drop every privilege, and become the command."""
    user, group, *rest = sys.argv[1:]
    places, command = rest[: rest.index("--")], rest[rest.index("--") + 1 :]
    _call("unshare", _CLONE_NEWNS)
    _call("mount", None, b"/", None, ctypes.c_ulong(_MS_REC | _MS_PRIVATE), None)
    handles = [os.open(place, os.O_PATH) for place in places]  # before the stage hides any of them
    _call("mount", b"tmpfs", STAGE.encode(), b"tmpfs", ctypes.c_ulong(0), b"mode=755")
    for number, handle in enumerate(handles):
        source, target = f"/proc/self/fd/{handle}", f"{STAGE}/{number}"
        if os.path.isdir(source):  # noqa: PTH112 - pathlib is slow to load
            os.mkdir(target)  # noqa: PTH102
        else:
            os.close(os.open(target, os.O_CREAT))
        _call("mount", source.encode(), target.encode(), None, ctypes.c_ulong(_MS_BIND | _MS_REC), None)
    os.setgroups([])
    os.setgid(int(group))
    os.setuid(int(user))
    os.execve(command[0], command, {})


def _call(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        problem = os.strerror(ctypes.get_errno())
        raise SystemExit(f"{function}: {problem}. Where root may not mount, start Reproof as another user.")


if __name__ == "__main__":
    main()

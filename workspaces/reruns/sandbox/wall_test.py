"""The harmless program that the self-test runs in the sandbox. It prints a line for each missing wall.

Its arguments are a planted file, the port of a listener on this machine's loopback, and the limits on
memory, disk and processes. At the end it passes the last of them, and waits to be stopped from outside.
"""

import os
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

FINISHED = "All walls were tried."


def main() -> None:
    """Try each wall."""
    planted_file = Path(sys.argv[1])
    port, memory_bytes, disk_bytes, processes = map(int, sys.argv[2:])
    interfaces = [line.split(":")[0].strip() for line in Path("/proc/net/dev").read_text().splitlines()[2:]]
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    status = Path("/proc/self/status").read_text()
    breaches = {
        # Some kernels give every namespace idle tunnel devices, so it is a route that tells.
        f"it has a network ({', '.join(interfaces)})": bool(routes),
        "it reaches this machine's loopback": _succeeds(
            lambda: socket.create_connection(("127.0.0.1", port), 2)
        ),
        "it sees this machine's files": _succeeds(planted_file.stat),
        "it sees this machine's processes": os.getppid() != 1,
        "it inherits variables": bool(os.environ.keys() - {"LC_CTYPE"}),
        "it has root's rights": os.getuid() == 0 or "CapEff:\t0000000000000000" not in status,
        "it can write to the system": any(os.access(place, os.W_OK) for place in ("/", "/usr/bin", "/dev")),
        "its system calls are not filtered": "Seccomp:\t2" not in status,
        "its memory is not limited": _succeeds(lambda: bytes(2 * memory_bytes)),
        "its disk is not limited": os.statvfs(".").f_blocks * os.statvfs(".").f_frsize > 2 * disk_bytes,
    }
    for breach, is_found in breaches.items():
        if is_found:
            print(breach, flush=True)
    print(FINISHED, flush=True)

    # With one refused, the kernel's limit holds. Being stopped for the others shows that the watch works.
    if all(_succeeds(_start_sleeper) for _ in range(processes + 2)):
        print("its processes are not limited", flush=True)
    time.sleep(60)


def _start_sleeper() -> None:
    if os.fork() == 0:
        time.sleep(60)
        os._exit(0)


def _succeeds(attempt: Callable[[], object]) -> bool:
    with suppress(OSError, MemoryError):
        attempt()
        return True
    return False


if __name__ == "__main__":
    main()

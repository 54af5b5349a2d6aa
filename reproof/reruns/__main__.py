"""The runner as a child of `serve`, which gives the address as its argument and the token on its input."""

import os
import signal
import sys
import threading
from typing import BinaryIO

from reproof.parent_pipe import take_parent_pipe
from reproof.reruns.working import run_reruns_for

_NICENESS = 10  # people who wait for a page come first


def main() -> None:
    """Do reruns until the parent closes this process's input, or ends."""
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    pipe = take_parent_pipe()
    token = pipe.readline().decode()
    threading.Thread(target=_stop_with_parent, args=(pipe,), daemon=True).start()
    run_reruns_for(sys.argv[1], token, uses_proxy=False)


def _stop_with_parent(pipe: BinaryIO) -> None:
    pipe.read(1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    main()

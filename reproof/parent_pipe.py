"""The pipe on which a child process hears from its parent, and learns that the parent has ended."""

import os
import sys
from pathlib import Path
from typing import BinaryIO


def take_parent_pipe() -> BinaryIO:
    """Return the pipe that is this process's standard input, unbuffered, and leave an empty input there.

    On Windows, loading numpy or scipy inspects the standard input, and hangs while a thread waits to read it.
    """
    standard_input = sys.stdin.fileno()
    pipe = os.fdopen(os.dup(standard_input), "rb", buffering=0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), standard_input)
    return pipe

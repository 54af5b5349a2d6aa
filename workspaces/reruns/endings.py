"""Saying how a command ended, and which limit ended it."""

import re
import signal

from workspaces.reruns.model import MAX_OUTPUTS, LimitName, RerunLimits
from workspaces.reruns.sandbox.base import Returned
from workspaces.reruns.sandbox.usage import MAX_FILES
from workspaces.text.strings import byte_size, format_count, one_line

_LAST_WORDS = 1500  # characters at the end of a log in which to look for the cause
_EXIT_NOT_FOUND = 127
_EXIT_SIGNALLED = 128

# What programs say when the kernel refuses them more.
_REFUSALS: dict[LimitName, re.Pattern[str]] = {
    "memory": re.compile(
        r"MemoryError|Cannot allocate memory|bad_alloc|can't allocate memory|(?i:out of memory)"
    ),
    "processes": re.compile(
        r"\[Errno 11\]|can't start new thread|fork: .*unavailable|Cannot fork|pthread_create"
    ),
    "disk": re.compile(r"No space left on device|File too large|File size limit exceeded"),
}
_MISSING_MODULE = re.compile(r"No module named '?([\w.]{1,100})")
_NEEDS_NETWORK = re.compile(r"Network is unreachable|failure in name resolution|Could not resolve host")


def limit_that_ended(returned: Returned, log: str) -> LimitName | None:
    """Return the limit at which a command was stopped, or that its last words say it failed at."""
    if returned.limit_passed or returned.exit_code == 0:
        return returned.limit_passed
    return next((name for name, words in _REFUSALS.items() if words.search(log[-_LAST_WORDS:])), None)


def describe_limit(name: LimitName, limits: RerunLimits) -> str:
    """Return the sentence that says which limit a command passed."""
    described = {
        "time": f"the time limit of {format_count(limits.seconds, 'second')}",
        "memory": f"the memory limit of {byte_size(limits.memory_bytes)}",
        "processes": f"the limit of {limits.processes:,} processes and threads",
        "disk": f"the disk limit of {byte_size(limits.disk_bytes)} or {MAX_FILES:,} files",
        "output": (
            f"the output limit, which is {byte_size(limits.output_bytes)} of printed text, "
            f"and as much in at most {MAX_OUTPUTS:,} files"
        ),
    }
    return f"The command passed {described[name]}. What it had written was not compared."


def describe_failure(exit_code: int | None, log: str) -> str:
    """Return why a command that passed no limit counts as failed."""
    if exit_code is None:
        return "The sandbox ended without a readable answer."
    ending = f"The command exited with code {exit_code}."
    last_words = log[-_LAST_WORDS:]
    if missing := _MISSING_MODULE.search(last_words):
        return f"{ending} It did not find the module {missing[1]}. If that is a package, add it to the plan."
    if "NoSuchKernel" in last_words:
        return f"{ending} Its kernel is not here. Give only the notebook's path as the command."
    if _NEEDS_NETWORK.search(last_words):
        return f"{ending} It tried to use the network, which the sandbox does not have."
    if exit_code == _EXIT_NOT_FOUND:
        return f"{ending} That usually means that a program which it names is not installed."
    if exit_code - _EXIT_SIGNALLED in set(signal.Signals):
        return f"{ending} That usually means the signal {signal.Signals(exit_code - _EXIT_SIGNALLED).name}."
    last_line = one_line(last_words.strip().rpartition("\n")[2])
    return f"{ending} Its last line was: {last_line}" if last_line else ending

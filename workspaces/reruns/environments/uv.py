"""Calling uv with the operator's index settings, and with nothing of a submission in its reach."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from uv import find_uv_bin

from workspaces.reruns.model import CouldNotRunError
from workspaces.reruns.watching import POLL_SECONDS, readable

MAX_SECONDS_TO_INSTALL = 1200

_INDEX_VARIABLE = re.compile(
    r"UV_(?:INDEX|INDEX_URL|INDEX_STRATEGY|DEFAULT_INDEX|EXTRA_INDEX_URL|FIND_LINKS|TORCH_BACKEND|"
    r"NO_INDEX|CONFIG_FILE|NO_CONFIG)"
)
_OTHER_VARIABLE = re.compile(
    r"PATH|HOME|NETRC|XDG_\w+|SSL_\w+|(?i:(?:https?|all|no)_proxy)|UV_(?:INDEX_\w+|HTTP_\w+|OFFLINE|NATIVE_TLS|"
    r"SYSTEM_CERTS|INSECURE_HOST|KEYRING_PROVIDER|PYTHON_INSTALL_DIR)"
)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_MAX_BYTES_READ = 100_000


class StepFailedError(Exception):
    """A program that builds an environment did not succeed. The message is what it printed."""


def uv_program() -> str:
    """Return the uv that was installed with Reproof, or else the one on the PATH."""
    with suppress(FileNotFoundError):
        return find_uv_bin()
    if program := shutil.which("uv"):
        return program
    raise CouldNotRunError("The installer uv was not found. Install Reproof again, or put uv on the PATH.")


def index_settings() -> dict[str, str]:
    """Return the variables that say where packages come from. pip's index counts if uv has none."""
    settings = {name: value for name, value in os.environ.items() if _INDEX_VARIABLE.fullmatch(name)}
    pip_index = os.environ.get("PIP_INDEX_URL")
    if pip_index and not {"UV_DEFAULT_INDEX", "UV_INDEX_URL"} & settings.keys():
        settings["UV_DEFAULT_INDEX"] = pip_index
    return settings


def run_step(
    arguments: Sequence[str], while_waiting: Callable[[], None], variables: Mapping[str, str] | None = None
) -> str:
    """Run one of our own programs and return what it printed, or raise `StepFailedError`.

    It starts in `/`, where uv finds the operator's own configuration and no project's.
    """
    inherited = {name: value for name, value in os.environ.items() if _OTHER_VARIABLE.fullmatch(name)}
    deadline = time.monotonic() + MAX_SECONDS_TO_INSTALL
    with tempfile.TemporaryFile() as printed:
        process = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=printed,
            env={**inherited, **index_settings(), "NO_COLOR": "1", "UV_NO_WRAP": "1", **(variables or {})},
            cwd="/",
            umask=0o022,
            start_new_session=True,
        )
        try:
            while process.poll() is None:
                if time.monotonic() > deadline:
                    raise CouldNotRunError(
                        f"Installing the packages passed the time limit of {MAX_SECONDS_TO_INSTALL} seconds."
                    )
                while_waiting()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        printed.seek(max(0, printed.seek(0, os.SEEK_END) - _MAX_BYTES_READ))
        text = _CREDENTIALS.sub("", readable(printed.read().decode(errors="replace"))).strip()
    if process.returncode:
        raise StepFailedError(text)
    return text

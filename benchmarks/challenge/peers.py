"""The tools that Reproof is compared with, each in an environment of its own."""

import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from benchmarks.challenge.sites import CHECKOUT, Version, clean_environment

INSPECT = "inspect-ai==0.3.298"
TRACKIO = "trackio==0.47.0"


def install_peer(name: str, requirement: str, cache_folder: Path) -> Path:
    """Return a virtual environment with a pinned `requirement`, making it once. Its commands are in `bin`."""
    folder = cache_folder / f"{name}-{re.sub(r'[^0-9.]', '', requirement)}"
    done_marker = folder / "installed.txt"
    if not done_marker.exists():
        subprocess.run(["uv", "venv", "-q", "--clear", "-p", sys.executable, folder], check=True)
        # Away from this project, whose constraints are not the peer's.
        install = ["uv", "pip", "install", "-q", "--compile-bytecode", "-p", ".", requirement]
        subprocess.run(install, cwd=folder, check=True)
        done_marker.write_text(requirement)
    return folder


def install_commit(commit: str, cache_folder: Path) -> Version:
    """Return a commit of this repository, installed once, with the libraries that it pinned."""
    find = ["git", "rev-parse", "--verify", "--quiet", "--short=7", f"{commit}^{{commit}}"]
    found = subprocess.run(find, cwd=CHECKOUT, capture_output=True, text=True, check=False)
    if found.returncode:
        sys.exit(f"This repository has no commit {commit}.")
    short_id = found.stdout.strip()
    folder = cache_folder / f"commit-{short_id}"
    done_marker = folder / "installed.txt"
    if not done_marker.exists():
        _unpack_commit(short_id, folder)
        environment = clean_environment() | {"UV_PROJECT_ENVIRONMENT": str(folder / ".venv")}
        environment.pop("VIRTUAL_ENV", None)
        subprocess.run(["uv", "sync", "-q", "-p", sys.executable], cwd=folder, env=environment, check=True)
        done_marker.write_text(short_id)
    return Version(folder, str(folder / ".venv" / "bin" / "python"))


def _unpack_commit(commit: str, folder: Path) -> None:
    with tempfile.TemporaryFile() as packed:
        subprocess.run(["git", "archive", commit], cwd=CHECKOUT, stdout=packed, check=True)
        packed.seek(0)
        with tarfile.open(fileobj=packed) as archive:
            archive.extractall(folder, filter="data")

"""Choosing one of this machine's Pythons. None is ever downloaded."""

import os
import platform
import sys
from pathlib import Path

from packaging.specifiers import SpecifierSet

from workspaces.reruns.environments.uv import StepFailedError, run_step, uv_program
from workspaces.reruns.model import Plan
from workspaces.reruns.sandbox.base import Interpreter
from workspaces.reruns.watching import Watcher

_OLDEST_MINOR_VERSION = 8  # that the guest runs on
_YEAR_LESS_MINOR_VERSION = 2012  # 3.11 was the newest for most of 2023, and there is one a year
_DESCRIBE_ITSELF = "import sys; print(sys.base_prefix); print(*sys.version_info[:3], sep='.')"


def own_interpreter() -> Interpreter:
    """Return the Python under Reproof's own virtual environment."""
    executable = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    return Interpreter(executable, Path(sys.base_prefix).resolve(), platform.python_version())


def choose_interpreter(plan: Plan, cache_folder: Path, watcher: Watcher) -> tuple[Interpreter, list[str]]:
    """Return the installed Python that suits a checked plan best, and any adaptation that this makes."""
    own = own_interpreter()
    if plan.as_of and plan.packages:
        # The wheels of a work's day were not made for a later Python.
        minor = max(int(plan.as_of[:4]) - _YEAR_LESS_MINOR_VERSION, _OLDEST_MINOR_VERSION)
        if own.version in SpecifierSet(f">=3.{minor + 1}"):
            of_its_day = find_interpreter(f"{plan.python},==3.{minor}.*", cache_folder, watcher)
            if of_its_day:
                return of_its_day, []
    if asked_for := find_interpreter(plan.python, cache_folder, watcher):
        return asked_for, []
    return own, [f"The work asks for Python {plan.python}, which is not installed. {own.version} was used."]


def find_interpreter(versions: str, cache_folder: Path, watcher: Watcher) -> Interpreter | None:
    """Return an installed Python that is one of `versions`, such as ">=3.12". Reproof's own comes first."""
    own = own_interpreter()
    wanted = SpecifierSet(versions) & f">=3.{_OLDEST_MINOR_VERSION}"
    if wanted.contains(own.version, prereleases=True):
        return own
    search = [uv_program(), "python", "find", "--system", "--no-project", "--no-python-downloads"]
    search += ["--cache-dir", str(cache_folder / "uv"), f"cpython{wanted}"]
    try:
        found = run_step(search, watcher.stop_if_cancelled, {"PATH": _search_path(own)})
        executable = Path(found.splitlines()[-1]).resolve()
        described = run_step([str(executable), "-I", "-S", "-c", _DESCRIBE_ITSELF], watcher.stop_if_cancelled)
        prefix, version = described.splitlines()[-2:]
    except (StepFailedError, OSError, IndexError, ValueError):
        return None
    return Interpreter(executable, Path(prefix).resolve(), version)


def _search_path(own: Interpreter) -> str:
    """Return the PATH, after the other versions that pyenv keeps beside ours and hides behind its shims."""
    is_from_pyenv = own.prefix.parent.name == "versions"
    siblings = sorted(own.prefix.parent.glob("3.*/bin")) if is_from_pyenv else []
    return os.pathsep.join([*map(str, siblings), os.environ.get("PATH", os.defpath)])

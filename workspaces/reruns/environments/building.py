"""Building the virtual environment of a plan, outside the sandbox and without running any of its packages.

A wheel can leave a `.pth` file, which Python runs as it starts. So once anything is installed, nothing here
starts the environment's own Python, and uv is not allowed to compile, which would.
"""

import hashlib
import json
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from workspaces.reruns.commands import NOTEBOOK_RUNNER
from workspaces.reruns.environments.cache import EnvironmentCache, folder_size
from workspaces.reruns.environments.interpreters import choose_interpreter
from workspaces.reruns.environments.requirements import lines_for_installer, parse_requirement
from workspaces.reruns.environments.uv import StepFailedError, index_settings, run_step, uv_program
from workspaces.reruns.model import MAX_PACKAGES, CouldNotRunError, Plan
from workspaces.reruns.sandbox.base import LAUNCHER_FOLDER, Interpreter
from workspaces.reruns.settings import RerunSettings
from workspaces.reruns.watching import Watcher
from workspaces.text.strings import byte_size, format_count, one_line

_LAYOUT_VERSION = 2  # raise it when what is built changes
_RECORD_FILE = "record.json"
_VENV = "venv"
_SECONDS_BETWEEN_WEIGHINGS = 3
_NEEDS_ANOTHER_PYTHON = re.compile(
    r"(?:requires|depends on) Python|no usable wheels|Python (?:ABI|version|implementation) tag"
)
_LACKS_DATES = re.compile(r"missing an upload date|has no publish time")
_UNRESOLVED = "No solution found"
# Whatever options or PYTHONPATH a command gives Python, it then finds the launcher's `sitecustomize` first.
_LAUNCHER_HOOK = (
    f"import os, sys; os.path.isdir({LAUNCHER_FOLDER!r}) and sys.path.insert(0, {LAUNCHER_FOLDER!r})\n"
)


@dataclass(frozen=True)
class Environment:
    """A virtual environment that is ready to be shown in a sandbox."""

    folder: Path
    interpreter: Interpreter
    packages: tuple[str, ...]
    installer: str
    adaptations: tuple[str, ...]


@dataclass(frozen=True)
class _Order:
    """What to install."""

    packages: list[str]
    pins: list[str]
    as_of: str


@dataclass(frozen=True)
class _Record:
    """What was installed."""

    packages: tuple[str, ...]
    installer: str
    adaptations: tuple[str, ...]


@contextmanager
def environment_for(
    plan: Plan, tools: Sequence[str], settings: RerunSettings, watcher: Watcher
) -> Iterator[Environment]:
    """Yield the environment with a plan's packages and the `tools` that its command needs.

    Raise `CouldNotRunError` if it cannot be built.
    """
    interpreter, adaptations = choose_interpreter(plan, settings.cache_folder, watcher)
    packages = lines_for_installer([*plan.packages, *tools], interpreter.version)
    order = _Order([], [], "")
    if packages:
        order = _Order(packages, lines_for_installer(plan.pins, interpreter.version), plan.as_of)
    builder = _Builder(order, interpreter, settings.cache_bytes, watcher)
    cache = EnvironmentCache(settings.cache_folder, settings.cache_bytes)
    with ExitStack() as in_use:
        try:
            entry = in_use.enter_context(cache.entry(_key_of(order, interpreter), builder.build, watcher))
            record = msgspec.json.decode((entry / _RECORD_FILE).read_bytes(), type=_Record)
        except OSError as error:
            raise CouldNotRunError(
                f"The folder for environments cannot be used ({error}). Set REPROOF_RERUN_CACHE to another."
            ) from error
        adaptations += record.adaptations
        yield Environment(entry / _VENV, interpreter, record.packages, record.installer, tuple(adaptations))


def _key_of(order: _Order, interpreter: Interpreter) -> str:
    python = [str(interpreter.executable), interpreter.version]
    asked_for = [_LAYOUT_VERSION, python, order.packages, order.pins, order.as_of, index_settings()]
    return hashlib.sha256(json.dumps(asked_for, sort_keys=True).encode()).hexdigest()[:32]


class _Builder:
    """Fills one entry of the cache."""

    def __init__(self, order: _Order, interpreter: Interpreter, max_bytes: int, watcher: Watcher) -> None:
        self._order = order
        self._interpreter = interpreter
        self._max_bytes = max_bytes
        self._watcher = watcher
        self._next_weighing = 0.0

    def build(self, entry: Path) -> None:
        """Install the order in `entry`, and write its record."""
        if self._order.packages:
            self._watcher.announce(f"Installing {one_line(', '.join(self._order.packages))}")
        try:
            adaptations = self._install_as_closely_as_possible(entry)
            installer = self._run(entry, uv_program(), "--version").split(" (")[0]
        except StepFailedError as error:
            raise CouldNotRunError(_why_not_installed(str(error))) from error
        shutil.rmtree(entry / "temporary")
        self._weigh(entry)

        site_packages = next((entry / _VENV / "lib").glob("python*/site-packages"))
        _add_own_files(site_packages)
        installed = _installed_packages(site_packages)
        if installed:
            self._watcher.announce(f"Compiling {format_count(len(installed), 'package')}")
            compiler = (str(self._interpreter.executable), "-I", "-S", "-m", "compileall", "-qq", "-j", "2")
            with suppress(StepFailedError):  # some packages hold files that are not meant to compile
                self._run(entry, *compiler, "-x", "/tests/", str(site_packages))
        record = _Record(installed, installer, tuple(adaptations))
        (entry / _RECORD_FILE).write_bytes(msgspec.json.encode(record))

    def _install_as_closely_as_possible(self, entry: Path) -> list[str]:
        """Install the order, giving up its date or its versions only if need be. Return what was given up."""
        order = self._order
        try:
            return self._install_by_date_if_possible(entry, order)
        except StepFailedError as error:
            unpinned = replace(order, packages=sorted(map(_without_versions, order.packages)), pins=[])
            if unpinned == order or not _NEEDS_ANOTHER_PYTHON.search(str(error)):
                raise
        version = self._interpreter.version
        why = f"Not all of the work's versions have wheels for Python {version}, so others were used."
        return [why, *self._install_by_date_if_possible(entry, unpinned)]

    def _install_by_date_if_possible(self, entry: Path, order: _Order) -> list[str]:
        try:
            self._install(entry, order)
        except StepFailedError as error:
            if not order.as_of or _UNRESOLVED not in str(error):
                raise
            self._install(entry, replace(order, as_of=""))
            if _LACKS_DATES.search(str(error)):
                return [f"The package index gives no dates, so packages may be newer than {order.as_of}."]
            return [f"The packages could not be had as of {order.as_of}, so newer ones were allowed."]
        if order.packages and not order.as_of:
            today = datetime.now(UTC).date()
            return [
                f"The work's date is unknown, so a package with no fixed version is the newest of {today}."
            ]
        return []

    def _install(self, entry: Path, order: _Order) -> None:
        venv = entry / _VENV
        shutil.rmtree(venv, ignore_errors=True)
        (entry / "temporary").mkdir(exist_ok=True)
        uv = (uv_program(), "--no-cache", "--no-python-downloads", "--no-progress")
        python = str(self._interpreter.executable)
        self._run(entry, *uv, "venv", "--no-project", "--relocatable", "--python", python, str(venv))
        _point_at(self._interpreter, venv)
        if not order.packages:
            return
        pins_file = entry / "temporary" / "pins.txt"
        pins_file.write_text("\n".join(order.pins))
        options = ["--python", str(venv), "--only-binary", ":all:", "--no-compile-bytecode"]
        options += ["--link-mode", "hardlink"]
        if order.pins:
            options += ["--constraints", pins_file.as_uri()]  # uv would split a path at its spaces
        if order.as_of:
            options += ["--exclude-newer", f"{order.as_of}T23:59:59Z"]
        self._run(entry, *uv, "pip", "install", *options, "--", *order.packages)

    def _run(self, entry: Path, *arguments: str) -> str:
        def while_waiting() -> None:
            self._watcher.stop_if_cancelled()
            if time.monotonic() > self._next_weighing:
                self._weigh(entry)

        temporary = entry / "temporary"
        return run_step(arguments, while_waiting, {"TMPDIR": str(temporary)} if temporary.exists() else {})

    def _weigh(self, entry: Path) -> None:
        if folder_size(entry) > self._max_bytes:
            raise CouldNotRunError(
                f"The packages take more than the limit of {byte_size(self._max_bytes)} for all environments."
            )
        self._next_weighing = time.monotonic() + _SECONDS_BETWEEN_WEIGHINGS


def _point_at(interpreter: Interpreter, venv: Path) -> None:
    """Make a new environment name its Python by the real path, which is the only one that the sandbox has.

    uv names a Python that it manages through a link, so that it can be upgraded.
    """
    (venv / "bin" / "python").unlink()
    (venv / "bin" / "python").symlink_to(interpreter.executable)
    settings = (venv / "pyvenv.cfg").read_text().splitlines(keepends=True)
    others = [line for line in settings if not line.startswith("home =")]
    (venv / "pyvenv.cfg").write_text("".join([f"home = {interpreter.executable.parent}\n", *others]))


def _add_own_files(site_packages: Path) -> None:
    notebook_runner = Path(__file__).with_name("run_notebook.py").read_text(encoding="utf-8")
    for name, text in {
        "reproof-launcher.pth": _LAUNCHER_HOOK,
        f"{NOTEBOOK_RUNNER}.py": notebook_runner,
    }.items():
        (site_packages / name).write_text(text, encoding="utf-8")
        (site_packages / name).chmod(0o644)  # whatever our umask is


def _without_versions(line: str) -> str:
    requirement = parse_requirement(line)
    assert requirement is not None
    return line.removesuffix(str(requirement.specifier))


def _installed_packages(site_packages: Path) -> tuple[str, ...]:
    """Return each package as "name==version", read from the names of the installer's folders."""
    names = sorted(folder.stem.lower() for folder in site_packages.glob("*.dist-info"))
    return tuple(one_line(name.replace("-", "==").replace("_", "-")) for name in names[:MAX_PACKAGES])


def _why_not_installed(complaint: str) -> str:
    lines = [line for line in complaint.splitlines() if not line.startswith(("Using Python", "warning:"))]
    return f"The packages could not be installed from wheels. uv said: {one_line(' '.join(lines), 1200)}"

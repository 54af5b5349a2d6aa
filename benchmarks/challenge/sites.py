"""A site of the benchmark's own, driven as its operator would: by the `reproof` command."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[2]
SLUG = "benchmark"
MIN_SCALE = 0.002  # 14 submissions
# Nothing may point at a real site, and every process may use cached bytecode.
_NOT_INHERITED = re.compile("DATABASE_URL|DJANGO_|REPROOF_|CELERY_|PYTHONDONTWRITEBYTECODE")


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _NOT_INHERITED.match(name)}


@dataclass(frozen=True)
class CommandUsage:
    """What one command took, and what it printed."""

    seconds: float
    megabytes: float  # the peak of the largest process, the command's children included
    output: str


@dataclass(frozen=True)
class Version:
    """A checkout of Reproof, and the Python of the environment in which it is installed."""

    checkout: Path = CHECKOUT
    python: str = sys.executable


@dataclass(frozen=True)
class Site:
    folder: Path
    database_url: str = ""  # empty for SQLite
    settings: dict[str, str] = field(default_factory=dict)  # further environment variables
    version: Version = Version()

    @property
    def reproof(self) -> tuple[str, ...]:
        return self.version.python, "-m", "reproof"

    @property
    def process_options(self) -> dict[str, Any]:
        """How to start its commands. Python looks in the working folder first, so that is its checkout."""
        return {"env": self.environment, "cwd": self.version.checkout}

    @property
    def environment(self) -> dict[str, str]:
        own = {"REPROOF_DATA": str(self.folder / "data"), "DATABASE_URL": self.database_url}
        return clean_environment() | own | self.settings

    def run(self, *arguments: object, program: tuple[str, ...] = ()) -> CommandUsage:
        """Run a command and time its whole process. A failure ends the benchmark."""
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
            command = [*(program or self.reproof), *map(str, arguments)]
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=out, stderr=errors, **self.process_options)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            out.seek(0)
            errors.seek(0)
            if process.returncode:
                sys.exit(f"This failed: {' '.join(command)[:300]}\n{errors.read()[-3000:]}")
            peak_bytes = usage.ru_maxrss if sys.platform == "darwin" else usage.ru_maxrss * 1024
            return CommandUsage(seconds, peak_bytes / 1e6, out.read())

    def inside(self, step: str, *arguments: object) -> Any:
        """Run a function of `steps.py` in a process of this site, and return what it returns."""
        program = (sys.executable, "-m", "benchmarks.challenge.inside")
        return json.loads(self.run(step, *arguments, program=program).output)

    @contextmanager
    def serving(self, *options: str) -> Iterator[str]:
        """Serve the site, and yield its address. What the server complains of is in `serve.log`."""
        log = self.folder / "serve.log"
        command = [*self.reproof, "serve", "--port", "0", *options]
        with log.open("w") as out, running(command, stdout=out, stderr=out, **self.process_options) as server:
            yield wait_for(lambda: re.search(r"running at (http://[^/]+)", log.read_text()), server)[1]


@contextmanager
def running(
    command: list[Any], stop: int = signal.SIGTERM, **options: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


def wait_for(condition: Callable[[], Any], process: "subprocess.Popen[bytes]") -> Any:
    while not (result := condition()):
        if process.poll() is not None:
            sys.exit(f"This did not start: {process.args!r}")
        time.sleep(0.01)
    return result


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def postgres_programs() -> Path | None:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or next(reversed(debian), None)
    return Path(initdb).resolve().parent if initdb else None


@contextmanager
def postgres(folder: Path) -> Iterator[Callable[[str], str]]:
    """Run a server on loopback with its default settings.

    Yield a function that makes a database, unless it exists, and returns its URL.
    """
    programs = postgres_programs() or Path()
    port = str(free_port())
    as_user: dict[str, Any] = {"user": "postgres"} if os.getuid() == 0 else {}  # it refuses to run as root
    options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **as_user}
    where = ["-h", "127.0.0.1", "-p", port]
    owner = ["-U", "reproof"]
    if not folder.exists():
        folder.mkdir(mode=0o700)
        if as_user:
            shutil.chown(folder, **as_user)
        create = ["-D", "data", *owner, "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8"]
        subprocess.run([programs / "initdb", *create], check=True, **options)

    def database(name: str) -> str:
        subprocess.call([programs / "createdb", *where, *owner, name], **options)
        return f"postgres://reproof@127.0.0.1:{port}/{name}"

    command = [programs / "postgres", "-D", "data", *where, "-k", ""]
    with running(command, signal.SIGINT, **options) as server:
        wait_for(lambda: not subprocess.call([programs / "pg_isready", *where], **options), server)
        yield database

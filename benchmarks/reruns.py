"""Time a rerun with a cached environment against the bare command. See docs/performance.md.

uv run python -m benchmarks.reruns

It exits with 1 if a rerun costs a second more. The first run installs NumPy from the package index.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from workspaces.files.limits import Limits
from workspaces.readers.uploads import open_upload
from workspaces.reruns.model import Plan
from workspaces.reruns.running import run_plan

RUNS = 9
MAX_EXTRA_SECONDS = 1.0
OTHER_FILES = 200  # of 25 kB each

_PROGRAM = """
import json, time
import numpy as np
started = time.time()
values = np.linalg.eigvalsh(np.cov(np.random.default_rng(0).normal(size=(200, 400))))
json.dump({"eigenvalues": values.tolist(), "seconds": time.time() - started}, open("result.json", "w"))
"""


def write_work(folder: Path) -> None:
    """Write a small work with one script, and other files that have to be copied."""
    (folder / "data").mkdir(parents=True)
    (folder / "run.py").write_text(_PROGRAM)
    for number in range(OTHER_FILES):
        (folder / "data" / f"part-{number}.csv").write_text(f"{number:04},0.25\n" * 2500)


def measure(work: Path) -> dict[str, float]:
    """Return the median seconds of each way to run the work. They take turns, so that all meet one load."""
    plan = Plan("python run.py", outputs=("result.json",), packages=("numpy",))

    def bare() -> None:
        subprocess.run([sys.executable, "run.py"], cwd=work, check=True, env={"OMP_NUM_THREADS": "1"})

    def as_a_runner() -> None:
        with open_upload(work, Limits()) as upload:
            _require_equal(run_plan(plan, upload.tree).report.outputs[0].result)

    def as_a_command() -> None:
        options = ["--command", plan.command, "--output", *plan.outputs, "--json"]
        printed = subprocess.check_output([sys.executable, "-m", "reproof", "rerun", work, *options])
        _require_equal(json.loads(printed)["outputs"][0]["result"])

    ways = {"The bare command": bare, "A rerun by a runner": as_a_runner, "reproof rerun": as_a_command}
    rounds = [{name: _seconds_of(way) for name, way in ways.items()} for _ in range(1 + RUNS)]
    return {name: statistics.median(times[name] for times in rounds[1:]) for name in ways}


def _seconds_of(way: Callable[[], None]) -> float:
    started = time.perf_counter()
    way()
    return time.perf_counter() - started


def _require_equal(result: str) -> None:
    if result != "equal":
        raise SystemExit(f"The rerun's output was {result}. `reproof rerun` says why.")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["REPROOF_RERUN_CACHE"] = f"{scratch}/environments"
        write_work(Path(scratch, "work"))
        seconds = measure(Path(scratch, "work"))
    bare = seconds["The bare command"]
    for name, taken in seconds.items():
        print(f"{name:<22}{taken:6.2f} s{taken - bare:+7.2f} s")
    sys.exit(max(seconds.values()) - bare >= MAX_EXTRA_SECONDS)


if __name__ == "__main__":
    main()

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


def measure(work: Path) -> dict[str, list[float]]:
    """Return the median seconds by the clock and of processor time, for each way to run the work."""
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
    timings = {name: [times[name] for times in rounds[1:]] for name in ways}  # the first round installs
    return {name: list(map(statistics.median, zip(*pairs, strict=True))) for name, pairs in timings.items()}


def _seconds_of(way: Callable[[], None]) -> tuple[float, float]:
    started, used = time.perf_counter(), sum(os.times()[:4])
    way()
    return time.perf_counter() - started, sum(os.times()[:4]) - used


def _require_equal(result: str) -> None:
    if result != "equal":
        raise SystemExit(f"The rerun's output was {result}. `reproof rerun` says why.")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["REPROOF_RERUN_CACHE"] = f"{scratch}/environments"
        write_work(Path(scratch, "work"))
        seconds = measure(Path(scratch, "work"))
    bare = seconds["The bare command"][0]
    print(f"{'':<22}{'Clock':>8}{'More':>9}{'Processor':>12}")
    for name, (clock, processor) in seconds.items():
        print(f"{name:<22}{clock:6.2f} s{clock - bare:+7.2f} s{processor:10.2f} s")
    sys.exit(any(clock - bare >= MAX_EXTRA_SECONDS for clock, _ in seconds.values()))


if __name__ == "__main__":
    main()

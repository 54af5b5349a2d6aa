"""A recorder in this process or in its own, and what it leaves."""

import json
import shlex
import sys
import time
from contextlib import closing

import psutil
from mcp import Client, StdioServerParameters

from reproof.agents.recorder.recording import CommandLimits, Recorder

PYTHON = shlex.quote(sys.executable)


def recorder_in(work, log=None, seconds=60, output_bytes=50_000):
    return closing(Recorder(work, log or work / "log", CommandLimits(seconds, output_bytes)))


def client_of_process(work, *options, mode="auto", env=None):
    arguments = ["-m", "reproof", "record", "--work-dir", str(work), *options]
    return Client(StdioServerParameters(command=sys.executable, args=arguments, env=env), mode=mode)


def exported(work):
    return json.loads((work / "log/actions.json").read_text(encoding="ascii"))


def journal(work):
    return [json.loads(line) for line in (work / "log/journal.jsonl").read_text().splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def pid_in(file):
    return int(wait_until(lambda: file.exists() and file.read_text().strip()))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


README = """# Reproducing wave networks

## Claim 1: the network is accurate

The accuracy is 0.913, as [the metrics](results/metrics.json) show.
"""
RESULT = "results/metrics.json"
# Only a recorder can tell which files this writes.
TRAIN = """for word in "$@"; do
  echo '{"accuracy": 0.913}' > "$(echo "$word" | tr a-z n-za-m)"
done
"""
RUN = "mkdir -p results && sh train.sh erfhygf/zrgevpf.wfba jrvtugf.ova"


def reproduce(recorder, folder=""):
    """Do actions 1 to 3: write a script, run it, and write the claim up."""
    recorder.write_file(f"{folder}train.sh", TRAIN)
    recorder.execute(f"cd {folder} && {RUN}" if folder else RUN)
    recorder.write_file(f"{folder}README.md", README)


def files_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(".~")]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}

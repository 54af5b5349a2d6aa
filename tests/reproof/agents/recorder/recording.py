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

"""Harmless programs of our own try each wall of the sandbox, and pass each limit."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.reruns.sandbox import rerun, results, tree_of
from workspaces.reruns import self_test
from workspaces.reruns.bounds import MAX_LOG_LENGTH
from workspaces.reruns.model import Plan, RerunCancelledError
from workspaces.reruns.running import run_plan
from workspaces.reruns.sandbox import bubblewrap

pytestmark = pytest.mark.usefixtures("sandbox_settings")

ROOT = Path(__file__).parents[4]
FAILS = """
def fails(attempt, *arguments):
    try:
        attempt(*arguments)
    except OSError:
        return True
    return False
"""


def seen_inside(expression):
    """Return the value that an expression has in the sandbox."""
    program = f"import json, os, socket, subprocess\n{FAILS}\nprint(json.dumps({expression}))"
    report = rerun({"run.py": program}).report
    assert report.result == "ran", report.log
    return json.loads(report.log)


def processes_named(mark):
    """Return the folders in /proc of this machine's processes whose command holds `mark`."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cmdline").read_bytes().split(b"\0")[:2] == [b"sleep", mark.encode()]:
                found.append(process)
        except OSError:
            continue
    return found


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_there_is_no_network_and_our_listener_is_not_reached():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        interfaces, is_refused = seen_inside(
            f"[[name for _, name in socket.if_nameindex()], fails(socket.create_connection, {address}, 2)]"
        )
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert is_refused
    assert "lo" in interfaces
    assert not [name for name in interfaces if name.startswith(("eth", "en", "wl"))]


def test_no_file_variable_or_process_of_this_machine_is_seen(tmp_path, monkeypatch):
    planted = tmp_path / "planted.txt"
    planted.write_text("ours")
    monkeypatch.setenv("PLANTED_VARIABLE", "ours")
    places = [
        str(planted),
        str(ROOT / "pyproject.toml"),
        "/etc/os-release",
        "/var",
        "/run",
        "/sys",
        "/usr/src",
    ]

    seen, variables, processes = seen_inside(
        f"[list(filter(os.path.exists, {places})), list(os.environ),"
        " [name for name in os.listdir('/proc') if name.isdigit()]]"
    )

    assert seen == []
    assert "PLANTED_VARIABLE" not in variables
    assert len(processes) <= 3


def test_only_its_own_folders_can_be_written():
    places = [
        "/",
        "/usr/bin",
        "/dev",
        "/etc",
        "/reproof",
        "/reproof/environment/bin",
        "/tmp",
        "/dev/shm",
        ".",
    ]
    writable = seen_inside(f"[place for place in {places} if not fails(open, place + '/new', 'w')]")
    assert writable == ["/tmp", "/dev/shm", "."]


def test_it_cannot_hold_memory_unseen_or_make_a_namespace_but_can_use_several_processes():
    assert seen_inside(
        "[fails(os.memfd_create, 'held'), fails(open, '/proc/1/mem'),"
        " subprocess.run(['unshare', '--user', 'true'], capture_output=True).returncode != 0,"
        " __import__('multiprocessing').get_context('fork').Pool(2).map(abs, [-1, -2])]"
    ) == [True, True, True, [1, 2]]


def test_it_is_not_root_on_this_machine_and_cancelling_ends_every_process():
    mark = f"300.{os.getpid()}"
    owners = []

    def is_cancelled():
        owners.extend(process.stat().st_uid for process in processes_named(mark))
        return len(owners) >= 2

    plan = Plan(f"setsid sleep {mark} & sleep {mark}; true", seconds=60)
    with pytest.raises(RerunCancelledError):
        run_plan(plan, tree_of({"a": ""}), is_cancelled=is_cancelled)

    assert owners
    assert 0 not in owners
    assert processes_named(mark) == []


def test_what_a_command_leaves_running_is_ended():
    mark = f"301.{os.getpid()}"
    assert rerun({"a": ""}, f"setsid sleep {mark} &", seconds=60).report.result == "ran"
    assert processes_named(mark) == []


def test_the_sandbox_dies_with_reproof():
    mark = f"302.{os.getpid()}"
    program = f"from tests.support.reruns.sandbox import rerun; rerun({{'a': ''}}, 'sleep {mark}; true')"
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT) as reproof:
        try:
            wait_until(lambda: processes_named(mark))
        finally:
            reproof.kill()
    wait_until(lambda: not processes_named(mark))


HOLD_60_MB = "import time; held = b'x' * 60_000_000; time.sleep(50)"
PAST_A_LIMIT = {
    "time": ("sleep 50", {"seconds": 1}, "time limit of 1 second"),
    "memory at once": (
        "python -c 'bytearray(300_000_000)'",
        {"memory_bytes": 100_000_000},
        "memory limit of 100 MB",
    ),
    "memory together": (
        f'for _ in 1 2 3; do python -c "{HOLD_60_MB}" & done; wait',
        {"memory_bytes": 100_000_000},
        "memory limit of 100 MB",
    ),
    "processes": ("for _ in {1..30}; do sleep 50 & done; wait", {"processes": 10}, "limit of 10 processes"),
    "disk": ("head -c 3000000 /dev/zero > big", {"disk_bytes": 1_000_000}, "disk limit of 1 MB"),
    "disk in small files": (
        "for n in {1..9}; do head -c 300000 /dev/zero > /tmp/$n; done; true",
        {"disk_bytes": 1_000_000},
        "disk limit of 1 MB",
    ),
    "disk in shared memory": (
        "head -c 3000000 /dev/zero > /dev/shm/a",
        {"disk_bytes": 1_000_000},
        "disk limit",
    ),
    "output printed": ("yes", {"output_bytes": 1_000_000}, "output limit, which is 1 MB"),
    "output in a file": ("truncate -s 900M out/sparse", {"output_bytes": 1_000_000}, "output limit"),
    "output in many files": ("touch out/{1..1001}", {}, "at most 1,000 files"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_passing_a_limit_is_named_and_compares_nothing(name):
    command, limits, message = PAST_A_LIMIT[name]

    report = rerun(
        {"out/a.txt": "1"}, f"echo 2 > out/a.txt; {command}", outputs=("out",), limits=limits
    ).report

    assert report.result == ("timed_out" if name == "time" else "failed")
    assert report.limit_passed == name.split()[0]
    assert message in report.reason
    assert results(report) == {"out/a.txt": "not_produced"}
    assert len(report.log) <= MAX_LOG_LENGTH


def test_memory_that_is_only_reserved_or_shared_does_not_count():
    program = """
import mmap, os, time
reserved = mmap.mmap(-1, 2_000_000_000, flags=mmap.MAP_PRIVATE, prot=0)
shared = b"x" * 50_000_000
for _ in range(4):
    if os.fork() == 0:
        break
time.sleep(0.4)
"""
    assert rerun({"run.py": program}, limits={"memory_bytes": 150_000_000}).report.result == "ran"


def test_links_pipes_and_odd_names_do_not_come_back():
    command = (
        "ln -s /etc/passwd out/link.txt; ln -s /usr/share out/folder; mkfifo out/pipe; "
        r"echo 1 > $'out/\e[2Jname'; echo 1 > $'out/\xff'; echo 1 > 'out/a\..\..\..\b'; "
        "echo 1 > out/plain.txt"
    )

    done = rerun({"out/link.txt": "submitted"}, command, outputs=("out",))

    assert list(done.produced) == ["out/plain.txt"]
    assert results(done.report) == {"out/link.txt": "not_produced", "out/plain.txt": "new"}
    assert "out/pipe" in done.report.adaptations[0]
    assert "\x1b" not in done.report.adaptations[0]


def test_the_log_cannot_steer_a_terminal_and_keeps_both_its_ends():
    program = r"print('first\x1b[2J\x1b]0;title\x07\0\x9b'); print('x\n' * 300_000); print('10%\r100%\tlast')"
    shown = []

    report = run_plan(Plan("python run.py"), tree_of({"run.py": program}), on_log=shown.append).report

    assert report.log.startswith("first  \nx\n")
    assert report.log.endswith("100%\tlast\n")
    assert "of the log are left out here" in report.log
    assert "".join(shown) == f"[reproof] Running python run.py\n{report.log}"


def test_without_bubblewrap_nothing_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    report = rerun({"a.txt": "1"}, f"echo > {tmp_path}/ran", outputs=("a.txt",)).report

    assert (report.result, report.exit_code) == ("could_not_run", None)
    assert "Bubblewrap is not installed" in report.reason
    assert results(report) == {"a.txt": "not_produced"}
    assert not (tmp_path / "ran").exists()


def test_a_bubblewrap_in_a_private_folder_works(tmp_path, monkeypatch):
    shutil.copy(needs.program("bwrap"), tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert rerun({"a": ""}, "true").report.result == "ran"


def test_a_bubblewrap_that_may_not_make_namespaces_is_quoted(monkeypatch):
    monkeypatch.setattr(self_test, "_passes", {})
    monkeypatch.setattr(bubblewrap, "_WALLS", ("--no-such-option",))

    report = rerun({"a": ""}, "true").report

    assert report.result == "could_not_run"
    assert "Unknown option --no-such-option" in report.reason
    assert "AppArmor" in report.reason


def test_the_self_test_notices_a_missing_wall(monkeypatch):
    monkeypatch.setattr(self_test, "_passes", {})
    monkeypatch.setattr(bubblewrap, "_WALLS", (*bubblewrap._WALLS, "--share-net"))

    report = rerun({"a": ""}, "true").report

    assert report.result == "could_not_run"
    assert "it reaches this machine's loopback" in report.reason


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can choose the sandbox's user")
@pytest.mark.parametrize(
    ("user", "why"), [("root", "never runs as root"), ("0", "never runs as root"), ("?", "no user")]
)
def test_root_is_never_the_sandboxs_user(monkeypatch, user, why):
    monkeypatch.setenv("REPROOF_RERUN_USER", user)
    report = rerun({"a": ""}, "true").report
    assert report.result == "could_not_run"
    assert why in report.reason


def test_a_strict_umask_does_not_lock_the_sandbox_out(package_index):
    package_index.add("pendulum", "1.0")
    before = os.umask(0o077)
    try:
        report = rerun({"run.py": "import pendulum"}, packages=("pendulum",)).report
    finally:
        os.umask(before)
    assert report.result == "ran", report.log


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test is already started by an ordinary user")
def test_it_works_when_an_ordinary_user_starts_it():
    """The user gets a /tmp of their own, in which this checkout and its Python can be reached."""
    places = [Path(place).resolve() for place in (sys.base_prefix, ROOT, sys.prefix)]
    closed = {above for place in places for above in place.parents if not above.stat().st_mode & 0o001}
    view = ["--dev-bind", "/", "/", "--perms", "1777", "--tmpfs", "/tmp"]
    view += [word for folder in sorted(closed) for word in ("--tmpfs", folder)]
    for place in places:
        view += [word for folder in reversed(place.parents[:-1]) for word in ("--dir", folder)]
        view += ["--ro-bind", place, place]
    program = (
        "import os; os.setgroups([]); os.setgid(54321); os.setuid(54321)\n"
        "from workspaces.files.trees import FileTree\n"
        "from workspaces.reruns.running import Plan, run_plan\n"
        "plan = Plan('python -c 1 && echo 1 > a', outputs=('a',))\n"
        "report = run_plan(plan, FileTree.from_contents({'a': b'1'})).report\n"
        "print(report.result, report.reason, report.outputs[0].result)"
    )
    variables = {"PATH": os.environ["PATH"], "HOME": "/tmp/home"}

    done = subprocess.run(
        [needs.program("bwrap"), *view, sys.executable, "-c", program],
        cwd=ROOT,
        env=variables,
        capture_output=True,
        text=True,
    )

    assert done.stdout.split() == ["ran", "equal"], done.stderr

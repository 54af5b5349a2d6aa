import errno
import hashlib
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from reproof.agents.recorder import changes, work_folder
from reproof.agents.recorder import journal as journal_module
from reproof.agents.recorder.journal import LogFolderError
from reproof.agents.recorder.recording import NotRecordedError
from tests.reproof.agents.recorder.recording import (
    PYTHON,
    exported,
    has_ended,
    journal,
    pid_in,
    recorder_in,
    wait_until,
)
from tests.workspaces.traces import builders as b


def described(text):
    return {"sha256": hashlib.sha256(text.encode()).hexdigest(), "bytes": len(text)}


def changes_in(action):
    return [{key: each[key] for key in each if key != "seen_at"} for each in action.get("changes", [])]


def test_only_files_within_the_work_folder_are_read_and_written(tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    outside = tmp_path / "work-2"
    outside.write_text("private")
    (work / "link").symlink_to(outside)
    (work / "up").symlink_to(tmp_path)
    (work / "dangling").symlink_to(tmp_path / "new")
    with recorder_in(work) as recorder:
        for path in ("../work-2", str(outside), "link", "up/work-2", "dangling"):
            assert "outside the working directory" in recorder.read_file(path)["error"]
            assert "outside the working directory" in recorder.write_file(path, "x")["error"]
        assert recorder.write_file("up/work/a.txt", "x")["success"]
        assert recorder.read_file(str(work / "a.txt"))["content"] == "x"
    assert (outside.read_text(), (tmp_path / "new").exists()) == ("private", False)
    assert changes_in(exported(work)[-2]) == [{"by": [11], "written": {"a.txt": described("x")}}]


def test_what_cannot_be_read_or_written_is_named(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "paper.pdf").write_bytes(b"%PDF\xff")
    with recorder_in(tmp_path) as recorder:
        assert "not a file" in recorder.read_file("pipe")["error"]
        assert "not a file" in recorder.write_file("pipe", "x")["error"]
        assert "not UTF-8" in recorder.read_file("paper.pdf")["error"]
        assert "before start_offset" in recorder.read_file("paper.pdf", 3, 2)["error"]
        assert "null" in recorder.read_file("a\0")["error"]
        assert "own log" in recorder.write_file("log/journal.jsonl", "")["error"]
        assert "own log" in recorder.write_file("log/../log/actions.json", "[]")["error"]
    assert len(exported(tmp_path)) == 7


def test_a_long_file_is_read_up_to_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(work_folder, "MAX_READ_CHARACTERS", 10)
    (tmp_path / "a").write_text(f"one\n{'x' * 35}\nthree\nfour")
    with recorder_in(tmp_path) as recorder:
        assert recorder.read_file("a")["content"].startswith("one\nxxxxxx\n[The recorder stopped in line 2")
        assert recorder.read_file("a", 3)["content"] == "three\nfour"


def test_a_second_recorder_is_refused_until_the_first_stops(tmp_path, monkeypatch):
    monkeypatch.setattr(journal_module, "_SECONDS_FOR_LAST_RECORDER", 0)
    with recorder_in(tmp_path) as first:
        with pytest.raises(LogFolderError, match="Another recorder"):
            recorder_in(tmp_path)
        first.write_file("a", "1")
    with recorder_in(tmp_path) as second:
        second.read_file("a")
    assert [action["id"] for action in exported(tmp_path)] == [1, 2]


def test_a_line_that_a_crash_cut_short_costs_no_other(tmp_path):
    with recorder_in(tmp_path) as recorder:
        recorder.write_file("a", "1")
    path = tmp_path / "log/journal.jsonl"
    path.write_bytes(path.read_bytes()[:-20])
    with recorder_in(tmp_path) as recorder:
        recorder.read_file("a")
    assert [action.get("stopped") for action in exported(tmp_path)] == ["interrupted", None]


def test_an_export_without_a_journal_is_carried_on(tmp_path):
    (tmp_path / "log").mkdir()
    theirs = b.recorder_log(b.execute_action("ls", "a.py"))
    (tmp_path / "log/actions.json").write_bytes(theirs)
    with recorder_in(tmp_path) as recorder:
        recorder.write_file("a", "1")
    both = exported(tmp_path)
    assert (both[:1], both[1]["id"]) == (json.loads(theirs), 2)
    (tmp_path / "log/journal.jsonl").unlink()
    with recorder_in(tmp_path):
        assert exported(tmp_path) == both


@pytest.mark.parametrize("name", ["actions.json", "journal.jsonl"])
def test_another_programs_file_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(LogFolderError, match=f"{name} is not a recorder's"):
        recorder_in(tmp_path, log=tmp_path)
    assert (tmp_path / name).read_text() == '{"mine": 1}'


def test_a_journal_that_was_edited_is_refused_in_words(tmp_path):
    (tmp_path / "journal.jsonl").write_text('{"action-recorder": "start"}\n')
    with pytest.raises(LogFolderError, match="not as a recorder wrote it"):
        recorder_in(tmp_path, log=tmp_path)


def test_a_log_folder_that_was_removed_comes_back(tmp_path):
    with recorder_in(tmp_path) as recorder:
        recorder.write_file("a", "1")
        shutil.rmtree(tmp_path / "log")
        recorder.read_file("a")
    assert [line["action-recorder"] for line in journal(tmp_path)] == [
        "start",
        "changes",
        "end",
        "start",
        "end",
    ]


def test_nothing_is_done_that_cannot_be_journalled(tmp_path, monkeypatch):
    def fill_the_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with recorder_in(tmp_path) as recorder, monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_the_disk)
        with pytest.raises(NotRecordedError, match=r"Nothing was done.*No space"):
            recorder.write_file("a", "1")
    assert not (tmp_path / "a").exists()


@pytest.mark.e2e
class TestCommands:
    def test_only_what_a_command_changed_is_hashed(self, tmp_path, monkeypatch):
        hashed = []
        hash_file = work_folder.WorkFolder.hash_file
        monkeypatch.setattr(
            work_folder.WorkFolder,
            "hash_file",
            lambda self, name: hashed.append(name) or hash_file(self, name),
        )
        for name in ("kept", "old", "edited-by-hand"):
            (tmp_path / name).write_text("1")
        with recorder_in(tmp_path) as recorder:
            recorder.execute("cat kept")
            (tmp_path / "edited-by-hand").write_text("22")
            recorder.write_file("same-size", "1")
            recorder.execute(
                "printf 2 > same-size; rm old; printf 3 > log/train.log; ln -s / link; mkfifo pipe;"
                "mkdir -p env/bin .git __pycache__; touch env/pyvenv.cfg env/bin/pip .git/HEAD __pycache__/a"
            )
        written = {"link": {}, "log/train.log": described("3"), "pipe": {}, "same-size": described("2")}
        first, _, last = exported(tmp_path)
        assert (changes_in(first), changes_in(last)) == (
            [],
            [{"by": [3], "written": written, "deleted": ["old"]}],
        )
        assert sorted(hashed) == ["log/train.log", "same-size"]

    def test_of_too_many_files_the_crowded_are_only_counted(self, tmp_path, monkeypatch):
        monkeypatch.setattr(changes, "MAX_LISTED_FILES", 2)
        monkeypatch.setattr(changes, "MAX_HASHED_BYTES", 3)
        with recorder_in(tmp_path) as recorder:
            recorder.execute("mkdir data; touch data/{1,2,3}; printf 1 > result; printf 12345 > weights")
        written = {"result": described("1"), "weights": {"sha256": None, "bytes": 5}}
        assert changes_in(exported(tmp_path)[0]) == [{"by": [1], "written": written, "unlisted": 3}]

    def test_the_time_limit_ends_even_a_daemon_that_ignores_signals(self, tmp_path):
        daemon = f"{PYTHON} -c 'import os,time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)'"
        command = (
            f"trap '' TERM; ({daemon} > a.pid &); (env -i sleep 600 & echo $! > b.pid); echo begun; sleep 600"
        )
        with recorder_in(tmp_path, seconds=2) as recorder:
            result = recorder.execute(command)
            assert [has_ended(pid_in(tmp_path / name)) for name in ("a.pid", "b.pid")] == [True, True]
        assert (result["stdout"], result["exit_code"], result["success"]) == ("begun\n", -1, False)
        assert "time limit of 2 s" in result["stderr"]
        assert exported(tmp_path)[0]["stopped"] == "time-limit"

    def test_long_output_keeps_its_two_ends(self, tmp_path):
        with recorder_in(tmp_path, output_bytes=10) as recorder:
            result = recorder.execute(
                "printf first; head -c 3000000 /dev/zero; printf 'last\\377'; echo 123456789 >&2"
            )
        assert result["stdout"] == "first\n[The recorder left out 3,000,000 bytes here.]\nlast\ufffd"
        assert result["stderr"] == "123456789\n"

    def test_a_command_that_cannot_start_is_recorded(self, tmp_path):
        with recorder_in(tmp_path) as recorder:
            result = recorder.execute("echo \0")
        assert (result["exit_code"], "null" in result["stderr"]) == (-1, True)

    def test_a_background_job_that_holds_the_pipe_goes_on_and_keeps_its_files(self, tmp_path):
        os.mkfifo(tmp_path / "go")
        with recorder_in(tmp_path) as recorder:
            result = recorder.execute("(read < go; echo late; printf 1 > result) & echo $!")
            (tmp_path / "go").write_text("\n")
            wait_until(lambda: has_ended(int(result["stdout"])))
        (seen,) = changes_in(exported(tmp_path)[0])
        assert (seen["by"], seen["in_background"], seen["written"]["result"]) == ([1], [1], described("1"))

    def test_calls_at_once_each_keep_their_own_files(self, tmp_path):
        with recorder_in(tmp_path) as recorder, ThreadPoolExecutor(8) as pool:
            slow = pool.submit(recorder.execute, "until [ -e go ]; do sleep 0.05; done; printf 1 > slow")
            wait_until(lambda: recorder._watcher._running)
            assert all(pool.map(lambda name: recorder.write_file(name, name)["success"], "abcdefghij"))
            recorder.execute("printf 2 > quick")
            recorder.export_log()
            assert exported(tmp_path)[0]["stopped"] == "unfinished"
            recorder.write_file("go", "")
            assert slow.result()["success"]
        actions = exported(tmp_path)
        assert [action["id"] for action in actions] == list(range(1, 15))
        assert changes_in(actions[0]) == [
            {"by": [1, 12], "written": {"quick": described("2")}},
            {"by": [1], "written": {"slow": described("1")}},
        ]

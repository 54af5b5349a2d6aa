"""`reproof rerun`: its options, exit codes, JSON and text."""

import json

import pytest
from dulwich import porcelain

from tests.support import making

FILES = {
    "run.py": b"import json, time\n"
    b"json.dump({'error': 0.25, 'seconds': time.time()}, open('a.json', 'w'))\nprint('n=3')",
    "a.json": b'{"error": 0.01, "seconds": 1}',
    "b.log": b"n=3\n",
}
COMMAND = ("--command", "python run.py > b.log")


@pytest.fixture
def work(tmp_path):
    return making.write_folder(tmp_path / "work", FILES)


def outputs_in(done):
    return {output["path"]: output["result"] for output in json.loads(done.stdout)["outputs"]}


@pytest.mark.parametrize(
    "spelling",
    [
        ("work", "--output", "a.json", "b.log", "--json"),
        ("--json", "--output=a.json", "--output", "./b.log", "work"),
        ("work", "--output", "work/a.json", "work/b.log", "--json"),
        ("work.zip", "--json", "--output", "a.json", "b.log"),
    ],
)
def test_an_edited_result_reads_different_and_the_files_stay_as_they_were(
    commands, sandbox_settings, work, spelling
):
    making.write(work.with_suffix(".zip"), making.zipped(making.inside("work-main", FILES)))

    done = commands.run("rerun", *COMMAND, *spelling)

    report = json.loads(done.stdout)
    assert (report["result"], report["exit_code"]) == ("ran", 0)
    assert outputs_in(done) == {"a.json": "different", "b.log": "identical"}
    assert {path.name: path.read_bytes() for path in work.iterdir()} == FILES


def test_the_text_shows_both_values_and_what_was_ignored(commands, sandbox_settings, work):
    done = commands.run("rerun", work, *COMMAND, "--output", work / "a.json")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert lines[3:8] == [
        "different a.json",
        "1 of 2 values differs.",
        "error: submitted 0.01, rerun 0.25",
        "Ignored: seconds.",
        "Also written, and not compared: b.log.",
    ]


def test_packages_are_of_the_day_of_the_last_commit(commands, sandbox_settings, package_index, work):
    package_index.add("pendulum", "1.0")
    package_index.add("pendulum", "2.0", day="2026-01-01")
    package_index.add("spring", "1.0")
    with porcelain.init(work) as repository:
        person = b"Test <test@example.org>"
        repository.get_worktree().commit(
            b"Add", committer=person, author=person, commit_timestamp=1_700_000_000
        )

    done = commands.run(
        "rerun", work, *COMMAND, "--package", "pendulum", "spring", "--output", "b.log", "--json"
    )

    assert json.loads(done.stdout)["versions"]["packages"] == ["pendulum==1.0", "spring==1.0"]


def test_a_timeout_is_a_report(commands, sandbox_settings, work):
    done = commands.run("rerun", work, "--command", "sleep 50", "--output", "b.log", "--seconds", 1, "--json")
    assert json.loads(done.stdout)["result"] == "timed_out"
    assert outputs_in(done) == {"b.log": "not_produced"}


def test_without_bubblewrap_there_is_still_a_report(commands, work, monkeypatch):
    monkeypatch.setenv("PATH", str(work))
    done = commands.run("rerun", work, *COMMAND, "--output", "b.log")
    assert "Could not run, so nothing was compared." in done.stdout
    assert "bubblewrap" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("absent", *COMMAND, "--output", "a.json"), "no such file or folder"),
        (("work", *COMMAND, "--output", "../a.json"), "--output: “../a.json” lies outside the workspace"),
        (("work", *COMMAND, "--output", "/etc/passwd"), "lies outside the workspace"),
        (("work", *COMMAND, "--output", ""), "--output: Name a file"),
        (("work", *COMMAND), "--output"),
        (("work", "--command", "", "--output", "a.json"), "--command: Give a command"),
        (("work", *COMMAND, "--output", "a.json", "--package", "git+https://example.org/a"), "--package: "),
        (("work", *COMMAND, "--output", "a.json", "--seconds", "0"), "--seconds: "),
    ],
)
def test_unusable_input_exits_with_2(commands, work, arguments, message):
    done = commands.run("rerun", *arguments, code=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_a_bad_setting_is_named(commands, work, monkeypatch):
    monkeypatch.setenv("REPROOF_RERUN_MAX_MEMORY_BYTES", "4G")
    done = commands.run("rerun", work, *COMMAND, "--output", "a.json", code=2)
    assert "REPROOF_RERUN_MAX_MEMORY_BYTES must be a whole number" in done.stderr


def test_a_link_out_of_the_work_is_not_followed(commands, sandbox_settings, work, tmp_path):
    (work / "link.txt").symlink_to(making.write(tmp_path / "outside.txt", "ours"))
    done = commands.run("rerun", work, "--command", "cat link.txt > b.log", "--output", "b.log", "--json")
    report = json.loads(done.stdout)
    assert report["result"] == "failed"
    assert report["notes"][-1].endswith("were not copied: link.txt.")


def test_probing_lists_the_flags_and_names_the_line_of_a_typed_verdict(commands, sandbox_settings, tmp_path):
    script = b"import json\ndef error(): return 1e-12\n"
    script += b"json.dump({'claim': {'close': error() < 1e-9, 'status': 'PASS'}}, open('a.json', 'w'))"
    work = making.write_folder(tmp_path / "probed", {"run.py": script})
    arguments = ("rerun", work, "--command", "python run.py", "--output", "a.json", "--probe")

    flags = json.loads(commands.run(*arguments, "--json").stdout)["flags"]
    text = " ".join(commands.run(*arguments).stdout.split())

    assert [(flag["path"], flag["key"], flag["changed"]) for flag in flags] == [
        ("a.json", "claim.close", True),
        ("a.json", "claim.status", False),
    ]
    assert "claim.status = PASS. This verdict is typed at line 3 of run.py." in text
    assert "claim.status .. typed PASS claim.close ## changed true → false" in text

"""What Reproof makes of the logs that the real recorder writes."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reproof.agents.recorder import changes
from reproof.cli.check_traces import read_traces
from tests.reproof.agents.recorder.recording import (
    PYTHON,
    README,
    RESULT,
    RUN,
    files_in,
    has_ended,
    recorder_in,
    reproduce,
    wait_until,
)
from tests.support import making
from workspaces import readers
from workspaces.checks import CheckedWorkspace
from workspaces.checks.write_up import stated_hash
from workspaces.files.trees import FileTree
from workspaces.reruns.proposing import propose_plans
from workspaces.traces.discovery import find_traces

pytestmark = pytest.mark.e2e


class Upload:
    def __init__(self, files):
        self.tree = FileTree.from_contents(files)
        (root,) = readers.find_roots(self.tree)
        self.evidence = readers.read_evidence(self.tree, root.format, root.path)
        self.read = read_traces(CheckedWorkspace(self.tree, self.evidence), find_traces(self.tree))
        self.changed = {each.at: each for each in self.read.findings if each.code == "hash-changed"}
        self.codes = [each.code for each in self.read.findings]

    def origin(self, path=RESULT):
        return self.read.origins.of_files[path][0]

    def plans(self):
        recorded = self.read.origins.commands
        proposals = propose_plans(self.tree, self.evidence, self.evidence.targets, recorded=recorded)
        return [(each.plan.folder, each.plan.command, each.plan.outputs) for each in proposals]


@pytest.fixture
def recorder(tmp_path):
    with recorder_in(tmp_path) as recorder:
        reproduce(recorder)
        yield recorder


@pytest.mark.parametrize("missing", ["", "log/actions.json", "log/journal.jsonl"])
def test_a_file_is_written_by_the_command_that_changed_it(tmp_path, recorder, missing):
    recorder.execute(f"cat {RESULT}")
    recorder.export_log()
    upload = Upload({path: data for path, data in files_in(tmp_path).items() if path != missing})
    assert (upload.evidence.format, len(upload.evidence.targets), len(upload.read.summaries)) == (
        "repository",
        1,
        1,
    )
    for path in (RESULT, "weights.bin"):
        assert (upload.origin(path).sequence, upload.origin(path).how) == (2, "wrote")
    assert upload.changed == {}
    assert upload.plans()[0] == ("", RUN, (RESULT, "weights.bin"))


@pytest.mark.parametrize(
    ("work", "log", "made_in", "uploaded", "prefix"),
    [
        ("work", "log", "", "", "work/"),
        ("work", "records", "", "", "work/"),
        ("", "", "", "", ""),
        ("", "logs/agent", "", "", ""),
        ("", "repo/log", "repo/", "repo", ""),
    ],
)
def test_the_work_folder_is_found_in_any_layout(tmp_path, work, log, made_in, uploaded, prefix):
    (tmp_path / work).mkdir(exist_ok=True)
    with recorder_in(tmp_path / work, tmp_path / log) as recorder:
        reproduce(recorder, made_in)
    upload = Upload(files_in(tmp_path / uploaded) | {f"{prefix}weights.bin": b"other"})
    assert (upload.evidence.format, upload.origin(prefix + RESULT).sequence) == ("repository", 2)
    assert list(upload.changed) == [f"{prefix}weights.bin"]
    assert upload.plans()[0] == (prefix.rstrip("/"), RUN, (prefix + RESULT, f"{prefix}weights.bin"))


def test_recorded_works_keep_the_benchmarks_folders(tmp_path, recorder):
    files = files_in(tmp_path)
    only_log = {path: data for path, data in files.items() if path.startswith("log/")}
    tree = FileTree.from_contents(making.inside("ML/alpha", files) | making.inside("ML/beta", only_log))
    roots = readers.find_roots(tree)
    assert [(root.format, root.home) for root in roots] == [("repository", "ML/alpha"), ("traces", "ML/beta")]
    assert readers.find_paper_folders(tree, roots[:1]) == {"ML/alpha"}


def test_a_file_that_changed_outside_the_recorder_is_flagged(tmp_path, recorder):
    for path in (RESULT, "train.sh", "README.md"):
        (tmp_path / path).write_text((tmp_path / path).read_text().replace("0.913", "0.999"))
    recorder.execute("true")  # a later command does not adopt the change
    upload = Upload(files_in(tmp_path))
    severities = {path: finding.severity for path, finding in upload.changed.items()}
    assert severities == {RESULT: "problem", "train.sh": "problem", "README.md": "warning"}
    assert "when event 2 of the trace wrote it" in upload.changed[RESULT].message
    assert "claim-1" in upload.changed[RESULT].targets
    assert upload.origin().describe(RESULT) == "event 2 of the trace wrote another version of metrics.json"


def test_the_log_is_neither_a_result_nor_a_list_of_stated_hashes(tmp_path):
    with recorder_in(tmp_path, tmp_path / "outputs") as recorder:
        reproduce(recorder)
        recorder.execute(f"date > {RESULT}")
    upload = Upload(files_in(tmp_path))
    workspace = CheckedWorkspace(upload.tree, upload.evidence)
    assert (workspace.result_paths, upload.evidence.result_files) == ([RESULT], (RESULT,))
    assert list(stated_hash.check(workspace)) == []


@pytest.mark.parametrize(("has_crashed", "severity"), [(True, "warning"), (False, "problem")])
def test_only_a_command_that_a_crash_cut_off_may_have_changed_a_file_unseen(
    tmp_path, recorder, has_crashed, severity
):
    cancelled = threading.Event()
    cancelled.set()
    recorder.execute("sleep 60", cancelled)
    files = files_in(tmp_path) | {RESULT: b"other"}
    if has_crashed:
        files["log/journal.jsonl"] = b"".join(files["log/journal.jsonl"].splitlines(keepends=True)[:-1])
    upload = Upload(files)
    assert (upload.changed[RESULT].severity, "trace-interrupted" in upload.codes) == (severity, True)


def test_other_line_endings_and_a_file_that_was_left_out_are_no_change(tmp_path, recorder):
    files = files_in(tmp_path)
    del files["weights.bin"]
    assert Upload(files | {RESULT: files[RESULT].replace(b"\n", b"\r\n")}).changed == {}


def test_a_deleted_file_that_is_uploaded_is_flagged(tmp_path, recorder):
    kept = (tmp_path / RESULT).read_bytes()
    recorder.execute(f"rm {RESULT}")
    assert "deleted in event 4" in Upload(files_in(tmp_path) | {RESULT: kept}).changed[RESULT].message


def test_a_typed_result_counts_only_until_a_program_writes_it(tmp_path, recorder):
    recorder.write_file(RESULT, '{"accuracy": 0.913}')
    upload = Upload(files_in(tmp_path))
    assert ("result-by-hand" in upload.codes, upload.origin().sequence, upload.changed) == (True, 4, {})
    assert upload.plans()[0][1:] == (RUN, (RESULT, "weights.bin"))
    recorder.execute(RUN)
    upload = Upload(files_in(tmp_path))
    assert ("result-by-hand" in upload.codes, upload.origin().sequence) == (False, 5)


def test_a_command_that_only_seems_to_write_a_file_is_not_its_origin(tmp_path, recorder):
    recorder.execute(f"[ -e {RESULT} ] || echo 0.913 > {RESULT}")
    upload = Upload(files_in(tmp_path))
    assert [origin.sequence for origin in upload.read.origins.of_files[RESULT]] == [2]
    assert "result-by-hand" not in upload.codes


def test_a_background_job_is_credited_only_with_what_it_could_have_made(tmp_path, recorder):
    os.mkfifo(tmp_path / "go")
    recorder.write_file("slow.sh", "read < go; echo 0.5")
    job = recorder.execute("bash slow.sh > results/slow.txt & echo $!")
    (tmp_path / RESULT).write_text("by hand")
    (tmp_path / "go").write_text("\n")
    wait_until(lambda: has_ended(int(job["stdout"])))
    recorder.export_log()
    upload = Upload(files_in(tmp_path))
    origin = upload.origin("results/slow.txt")
    assert (origin.sequence, origin.is_shared, origin.is_outdated) == (5, False, False)
    assert {path: each.severity for path, each in upload.changed.items()} == {RESULT: "warning"}
    assert "Event 5 left a job running" in upload.changed[RESULT].message
    assert ("", "bash slow.sh > results/slow.txt", ("results/slow.txt",)) in upload.plans()


def test_of_commands_at_once_the_one_that_names_a_file_wrote_it_or_else_it_is_in_doubt(tmp_path, recorder):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(recorder.execute, "echo 1 > results/a.txt; until [ -e go ]; do sleep 0.05; done")
        wait_until((tmp_path / "results/a.txt").exists)
        recorder.execute("sh train.sh erfhygf/o.gkg")
        recorder.write_file("go", "")
    upload = Upload(files_in(tmp_path))
    assert upload.origin("results/a.txt").describe("a.txt") == "event 4 of the trace wrote a.txt"
    doubt = "event 5 of the trace wrote b.txt, unless something else did at that time"
    assert upload.origin("results/b.txt").describe("b.txt") == doubt


def test_a_change_that_the_log_could_not_hold_is_only_a_warning(tmp_path, recorder, monkeypatch):
    monkeypatch.setattr(changes, "MAX_LISTED_FILES", 0)
    recorder.execute(f"date > {RESULT}")
    finding = Upload(files_in(tmp_path)).changed[RESULT]
    assert (finding.severity, "Event 4 changed more files" in finding.message) == ("warning", True)


@pytest.mark.parametrize("value", [None, "x", [[]], {"metrics.json": 1}, [{"by": 1}], -1])
def test_odd_values_in_a_log_stop_nothing(tmp_path, recorder, value):
    files = files_in(tmp_path)
    lines = [json.loads(line) for line in files["log/journal.jsonl"].splitlines()]
    for key in ("id", "by", "written", "deleted", "seen_at", "cwd", "changes", "in_background", "stopped"):
        journal = "\n".join(json.dumps(line | {key: value}) for line in lines)
        codes = Upload(files | {"log/journal.jsonl": journal.encode()}).codes
        assert {"check-failed", "trace-unreadable"}.isdisjoint(codes)


EXPERIMENT = f"with open('{RESULT}', 'w') as file:\n    file.write('0.913')\n"


def test_only_a_run_that_failed_after_the_last_write_is_still_told_of(tmp_path):
    run = f"{PYTHON} run.py"
    with recorder_in(tmp_path) as recorder:
        recorder.write_file("run.py", EXPERIMENT)
        recorder.execute(run)  # which fails for want of the folder
        recorder.execute(f"mkdir results && {run}")
        recorder.write_file("run.py", f"import absent\n{EXPERIMENT}")
        recorder.execute(run)
        recorder.write_file("README.md", README)
    upload = Upload(files_in(tmp_path))
    assert [origin.sequence for origin in upload.read.origins.of_files[RESULT]] == [3, 5]
    assert "last-run-failed" in upload.codes

"""Traces of a few calls, and what is found in them."""

from reproof.cli.check_traces import read_traces
from tests.workspaces.traces import builders as b
from workspaces.checks import CheckedWorkspace
from workspaces.files.trees import FileTree
from workspaces.readers.repository import reader
from workspaces.traces.discovery import find_traces

RESULT = "results/metrics.json"
TRAIN = 'import json\nwith open("results/metrics.json", "w") as file:\n    json.dump(train(), file)\n'
FILES = {
    "README.md": "# Wave networks\n\nThe accuracy is 0.913.\n",
    RESULT: '{"accuracy": 0.913}',
    "train.py": TRAIN,
    "plot.py": 'import json\nvalues = json.load(open("results/metrics.json"))\n',
}
CRASH = 'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\nValueError: no data'
REFUSAL = "The user doesn't want to proceed with this tool use."


def sh(command, output="", failed=False, tool="Bash", **arguments):
    return tool, {"command": command, **arguments}, output, failed


def write(path, content='{"accuracy": 0.913}', output="Written.", failed=False):
    return "Write", {"file_path": path, "content": content}, output, failed


def edit(path, old, new):
    return "Edit", {"file_path": path, "old_string": old, "new_string": new}, "Edited.", False


def follow(*calls, files=None, cwd="/work/repo"):
    """Read a session whose events are these calls, numbered from 1."""
    lines = []
    for number, (tool, arguments, output, failed) in enumerate(calls):
        lines.append(b.assistant(f"m{number}", b.tool_use(f"t{number}", tool, **arguments)))
        lines.append(b.tool_result(f"t{number}", output, failed))
    contents = {path: text.encode() for path, text in (FILES | (files or {})).items()}
    tree = FileTree.from_contents(contents | {"run.jsonl": b.claude_session(*lines, cwd=cwd)})
    return read_traces(CheckedWorkspace(tree, reader.read_repository(tree, "")), find_traces(tree))


def origins(*calls, path=RESULT, **options):
    return [(origin.sequence, origin.how) for origin in follow(*calls, **options).origins.of_files[path]]

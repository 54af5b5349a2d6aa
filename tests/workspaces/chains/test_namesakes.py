from tests.support import repositories
from workspaces.chains.writers import find_writers
from workspaces.checks.base import CheckedWorkspace
from workspaces.files.trees import FileTree


def test_a_script_that_writes_a_file_beside_itself_is_not_credited_with_its_namesakes():
    files = {
        "README.md": "# Report\n\n## Claim 1\n\nIt holds.",
        "one/results.json": "{}",
        "one/run.py": "print(results)",
        "five/results.json": "{}",
        "five/run.py": 'json.dump(results, open("results.json", "w"))',
        "out/scores.json": "{}",
        "src/score.py": 'json.dump(scores, open(folder / "scores.json", "w"))',
    }
    workspace = CheckedWorkspace(
        FileTree.from_contents(repositories.as_bytes(files)), repositories.read(files)
    )
    writers = find_writers(workspace, ["one/results.json", "five/results.json", "out/scores.json"])
    assert {path: links[0].at for path, links in writers.items()} == {
        "five/results.json": "five/run.py#L1",
        "out/scores.json": "src/score.py#L1",
    }

from tests.support import repositories
from workspaces.files.trees import FileTree
from workspaces.rendering.searching import search_files


def test_the_authors_own_files_are_searched_first():
    files = {
        ".claude/skills/statistics.md": "Test at 0.05.",
        "REPORT.md": "# Report\n\n## Claim 1\n\nIt holds at 0.05.",
        "vendor/tool.py": "alpha = 0.05",
        "work.py": "alpha = 0.05",
    }
    tree = FileTree.from_contents(repositories.as_bytes(files))
    hits = search_files(tree, "0.05", repositories.read(files)).hits
    assert [hit.path for hit in hits] == [
        "REPORT.md",
        "work.py",
        ".claude/skills/statistics.md",
        "vendor/tool.py",
    ]

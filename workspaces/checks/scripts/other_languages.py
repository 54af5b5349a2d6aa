"""The author's code that is not Python. It is only searched as text."""

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.reading import MAX_SCRIPT_BYTES
from workspaces.files.trees import suffix

MAX_TOTAL_BYTES = 5_000_000

SHELL_SUFFIXES = (".sh", ".bash", ".slurm", ".sbatch", ".job", ".bat", ".ps1")
_SUFFIXES = (
    *SHELL_SUFFIXES,
    *(".r", ".rmd", ".qmd", ".m", ".jl", ".do", ".sas", ".sps", ".lua", ".js", ".ts"),
    *(".c", ".cc", ".cpp", ".cu", ".h", ".hpp", ".java", ".rs", ".go", ".f90"),
)


def other_code(workspace: CheckedWorkspace) -> dict[str, str | None]:
    """Return the text of each script in another language, by path. One that is past a limit has None."""
    return workspace.shared(_read_other_code)


def _read_other_code(workspace: CheckedWorkspace) -> dict[str, str | None]:
    texts: dict[str, str | None] = {}
    bytes_left = MAX_TOTAL_BYTES
    for path, blob in workspace.tree.files.items():
        if suffix(path) in _SUFFIXES and workspace.is_the_authors(path):
            fits = blob.size <= min(MAX_SCRIPT_BYTES, bytes_left)
            texts[path] = workspace.tree.text(path) if fits else None
            bytes_left -= blob.size if fits else 0
    return texts

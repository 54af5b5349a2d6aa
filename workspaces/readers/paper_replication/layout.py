"""Where a workspace's files are. Records always use the standard paths, even in a flattened copy."""

import posixpath
import re
from dataclasses import dataclass
from typing import Any

from workspaces.files.trees import FileTree, ancestors, safe_join
from workspaces.readers.base import TolerantFiles, WorkspaceRoot
from workspaces.text.patterns import lazy_pattern

FORMAT = "paper-replication"
MANIFEST = "paper_manifest.json"
MATRIX = "spec/reproduction_matrix.csv"
LEDGER = "artifacts/runs/run_index.jsonl"
TODO = "todo.md"
ASSUMPTIONS = "spec/assumptions_and_unknowns.md"
TARGETS = "spec/targets.md"
SPEC_DOCUMENTS = (
    TARGETS,
    "spec/math_audit.md",
    "spec/implementation_plan.md",
    ASSUMPTIONS,
    "spec/paper_figure_notes.md",
)
INVENTORY = "spec/paper_inventory.json"
ASSET_INDEX = "artifacts/paper_figures/asset_index.json"
SOURCE_HASHES = "artifacts/paper_figures/source_hashes.json"
PAGE_INDEX = "artifacts/paper_figures/page_index.json"
# The indexes of the source paper's files, each with the key of its list.
PAPER_INDEXES = {ASSET_INDEX: "figure_assets", SOURCE_HASHES: "entries", PAGE_INDEX: "pages"}
REPORT_TEX = "report/main.tex"
REPORT_PDF = "report/main.pdf"
VALIDATOR_RESULTS = ("completion.json", "validate_completion.json")

_MATRIX_NAME = posixpath.basename(MATRIX)
# A flattened copy has the contents of these folders at its top, and another name for the report.
_FLATTENED_FOLDER = lazy_pattern(r"^(spec|report|artifacts/runs|artifacts/status|artifacts)/")
_FLATTENED_REPORT_PDF = "replication_report.pdf"


def find_roots(tree: FileTree) -> list[WorkspaceRoot]:
    """Return the root of each workspace: a folder with the harness's manifest or with a matrix."""
    with_matrix = {re.sub(r"(^|/)spec$", "", folder) for folder in _folders_holding(_MATRIX_NAME, tree)}
    with_manifest = {
        folder
        for folder in _folders_holding(MANIFEST, tree)
        if folder in with_matrix or _has_harness_manifest(folder, tree)
    }
    candidates = with_manifest | with_matrix
    # A spare copy of the matrix inside a workspace does not start another.
    outermost_with_matrix = {folder for folder in with_matrix if candidates.isdisjoint(ancestors(folder)[1:])}
    folders = sorted(with_manifest | outermost_with_matrix)
    return [WorkspaceRoot(FORMAT, folder, folder) for folder in folders]


def _folders_holding(name: str, tree: FileTree) -> set[str]:
    return {posixpath.dirname(path) for path in tree if posixpath.basename(path) == name}


def _has_harness_manifest(folder: str, tree: FileTree) -> bool:
    """Return whether the manifest in `folder` is the harness's, and not another project's of that name."""
    return b'"paper_slug"' in tree.read(posixpath.join(folder, MANIFEST))


def normalise_path(recorded: str) -> str:
    """Return a recorded path in one spelling, for joining records made on Windows and elsewhere."""
    return safe_join("", recorded) or recorded.replace("\\", "/")


@dataclass(frozen=True)
class WorkspaceLayout:
    """One workspace's files, looked up by the standard paths that its records use."""

    files: TolerantFiles
    root: str

    @property
    def tree(self) -> FileTree:
        return self.files.tree

    @property
    def is_flattened(self) -> bool:
        """Whether the matrix lies at the workspace's top, instead of in `spec/`."""
        if self.tree.find(MATRIX, self.root):
            return False
        return bool(self.tree.find(_MATRIX_NAME, self.root))

    def find(self, recorded: str) -> str | None:
        """Return the file that a standard path names, looking only inside the workspace's own folder."""
        standard_path = safe_join("", recorded)
        if not standard_path:
            return None
        candidates = [standard_path]
        if self.is_flattened:
            candidates.append(_FLATTENED_FOLDER.sub("", standard_path))
            if standard_path == REPORT_PDF:
                candidates.append(_FLATTENED_REPORT_PDF)
        for candidate in candidates:
            if path := self.tree.find(candidate, self.root):
                return path
        return None

    def find_all(self, *recorded_paths: str) -> list[str]:
        """Return the files that some standard paths name, leaving out those that are absent."""
        return [path for recorded in recorded_paths if (path := self.find(recorded))]

    def actual_or_expected_path(self, recorded: str) -> str:
        """Return where the file that a standard path names is, or else where it should have been."""
        if path := self.find(recorded):
            return path
        if standard_path := safe_join("", recorded):
            return posixpath.join(self.root, standard_path)
        return normalise_path(recorded)

    def files_in(self, folder: str) -> list[str]:
        """Return the files within a standard folder."""
        paths = self.tree.under(posixpath.join(self.root, folder))
        if self.is_flattened:
            flattened_folder = _FLATTENED_FOLDER.sub("", folder)
            return paths + self.tree.under(posixpath.join(self.root, flattened_folder))
        return paths

    def run_record_files(self) -> list[str]:
        """Return the file that each run has for its own record, beside its line in the ledger."""
        return [path for path in self.files_in("artifacts/runs") if path.endswith("/record.json")]

    def text(self, recorded: str) -> str:
        """Return the text of the file that a standard path names. It is empty if the file is absent."""
        return self.files.text(self.find(recorded))

    def json_object(self, recorded: str) -> dict[str, Any] | None:
        """Return the JSON object in the file that a standard path names, unless absent or unreadable."""
        return self.files.json_object(self.find(recorded))

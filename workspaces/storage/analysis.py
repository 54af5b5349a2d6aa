"""What the checks and number tracing make of a workspace's files alone. It is derived, and kept as a blob."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import msgspec

from workspaces import checks
from workspaces.checks.numbers import NumberTracing, TracedNumber, tracing_of
from workspaces.evidence.locators import path_of
from workspaces.evidence.model import Evidence, Finding
from workspaces.files.trees import FileTree
from workspaces.storage import store


@dataclass(frozen=True)
class Analysis:
    """The findings and the traced numbers of one workspace. It is stored as JSON."""

    findings: tuple[Finding, ...]
    tracing: NumberTracing

    @cached_property
    def numbers_by_path(self) -> dict[str, list[tuple[int, TracedNumber]]]:
        """The traced numbers of each file, each with its place in `tracing.numbers`.

        It is empty if the workspace had no value to search, since no number is then worth marking.
        """
        if not self.tracing.pool_size:
            return {}
        numbers_by_path: dict[str, list[tuple[int, TracedNumber]]] = {}
        for position, number in enumerate(self.tracing.numbers):
            numbers_by_path.setdefault(path_of(number.at), []).append((position, number))
        return numbers_by_path


def analyse_and_store(tree: FileTree, evidence: Evidence) -> str:
    """Run the checks and trace the numbers, store the `Analysis`, and return its blob's hash."""
    workspace = checks.CheckedWorkspace(tree, evidence)
    analysis = Analysis(checks.check_workspace(workspace), tracing_of(workspace))
    return store.put_bytes(msgspec.json.encode(analysis)).sha256


@lru_cache(maxsize=32)
def load_analysis(sha256: str) -> Analysis:
    return msgspec.json.decode(store.read_blob(sha256), type=Analysis)

"""What the checks and number tracing make of a workspace's files alone. It is derived, and kept as a blob."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import msgspec

from workspaces import checks
from workspaces.chains.index import ChainIndex, build_chain_index
from workspaces.checks.numbers import NumberTracing, TracedNumber, tracing_of
from workspaces.evidence.locators import path_of
from workspaces.evidence.model import Finding
from workspaces.storage import store


@dataclass(frozen=True)
class Analysis:
    """The findings, the traced numbers and the index of chains of one workspace. It is stored as JSON."""

    findings: tuple[Finding, ...]
    tracing: NumberTracing
    chain_index: ChainIndex = field(default_factory=ChainIndex)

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


def analyse(workspace: checks.CheckedWorkspace) -> Analysis:
    """Run the checks, trace the numbers and index the chains of evidence."""
    findings = checks.check_workspace(workspace)
    chain_index, about_chains = build_chain_index(workspace)
    return Analysis((*findings, *about_chains), tracing_of(workspace), chain_index)


def analyse_and_store(workspace: checks.CheckedWorkspace) -> str:
    """Store a workspace's `Analysis`, and return its blob's hash."""
    return store.put_bytes(msgspec.json.encode(analyse(workspace))).sha256


@lru_cache(maxsize=32)
def load_analysis(sha256: str) -> Analysis:
    return msgspec.json.decode(store.read_blob(sha256), type=Analysis)

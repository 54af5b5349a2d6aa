"""The chain of evidence: from a sentence of a claim to its number, result file, script and run."""

from workspaces.chains.chain import chain_for

__all__ = ["chain_for"]

"""The chain of evidence: from a sentence of a claim to its number, result file, script and run."""

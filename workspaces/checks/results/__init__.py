"""Checks on what the runs left: result files, and the saved state of notebooks."""

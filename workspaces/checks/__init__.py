"""Checks that lead a reviewer to the line that matters: evidence in, findings out."""

from workspaces.checks.base import Context, Revision
from workspaces.checks.ordering import by_usefulness
from workspaces.checks.runner import run_checks, run_context_checks, run_workspace_checks

# Raise this when checks change what they produce: stored findings are then worked out again.
VERSION = 1

__all__ = [
    "VERSION",
    "Context",
    "Revision",
    "by_usefulness",
    "run_checks",
    "run_context_checks",
    "run_workspace_checks",
]

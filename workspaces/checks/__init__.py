"""Checks that lead a reviewer to the line that matters: evidence in, findings out."""

from workspaces.checks.base import CheckContext, CheckedWorkspace, RevisionContents
from workspaces.checks.ordering import sort_by_usefulness
from workspaces.checks.runner import check_workspace, run_checks, run_context_checks

# Raise this when checks change what they produce: stored findings are then worked out again.
VERSION = 4

__all__ = [
    "VERSION",
    "CheckContext",
    "CheckedWorkspace",
    "RevisionContents",
    "check_workspace",
    "run_checks",
    "run_context_checks",
    "sort_by_usefulness",
]

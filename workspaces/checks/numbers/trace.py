"""Trace every number of a write-up."""

import logging
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from workspaces import outages
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.mentions import mentions_of
from workspaces.checks.numbers.results import NumberTracing, TracedNumber
from workspaces.checks.numbers.tracer import NumberTracer
from workspaces.checks.statements import Statement, statements_of
from workspaces.evidence.model import Evidence
from workspaces.files.trees import FileTree

MAX_NUMBERS = 30_000
MAX_NOTES = 20

logger = logging.getLogger(__name__)


def trace_numbers(tree: FileTree, evidence: Evidence, *, context: bool = True) -> NumberTracing:
    """Look for the source of each number in the write-up."""
    return _trace(CheckedWorkspace(tree, evidence), context=context)


def tracing_of(workspace: CheckedWorkspace) -> NumberTracing:
    """Return a workspace's traced numbers. They are traced once, for the checks and all others who ask."""
    return workspace.shared(_trace)


def traced_statements(workspace: CheckedWorkspace) -> Iterator[tuple[Statement, list[TracedNumber]]]:
    """Yield each statement that has numbers, with what tracing found for them."""
    traced = iter(tracing_of(workspace).numbers)
    for statement in statements_of(workspace):
        if numbers := list(islice(traced, len(statement.numbers))):
            yield statement, numbers


def _trace(workspace: CheckedWorkspace, *, context: bool = True) -> NumberTracing:
    """Trace the write-up's numbers.

    What fails or reaches a limit is told in the notes, and the numbers traced until then are kept. Only
    an outage, such as a full disk, is raised.
    """
    first_note = len(workspace.skipped)
    traced: list[TracedNumber] = []
    tracer = None
    try:
        for statement in statements_of(workspace):
            if not statement.numbers:
                continue
            if tracer is None:  # it reads all the data, which a write-up without numbers is spared
                tracer = NumberTracer(workspace, context=context)
            tracer.stop_context_at_limit(statement)
            numbers_left = MAX_NUMBERS - len(traced)
            within_limit = statement
            if len(statement.numbers) > numbers_left:
                within_limit = replace(statement, numbers=statement.numbers[:numbers_left])
            traced += tracer.trace_statement(within_limit, mentions_of(workspace, within_limit))
            if len(statement.numbers) > numbers_left:
                workspace.note_skipped(f"Only the first {MAX_NUMBERS:,} numbers were traced.")
                break
    except Exception as error:
        if outages.describe_outage(error):  # no fault of these files, so it must not be kept as their result
            raise
        logger.exception("Number tracing failed")
        workspace.note_skipped(f"Number tracing could not finish ({type(error).__name__}).")
    pool_size = tracer.pool.size if tracer else 0
    notes = tuple(dict.fromkeys(remark.text for remark in workspace.skipped[first_note:]))
    del workspace.skipped[first_note:]  # they are the tracing's, not those of the check that asked first
    return NumberTracing(tuple(traced), pool_size, notes[-MAX_NOTES:])

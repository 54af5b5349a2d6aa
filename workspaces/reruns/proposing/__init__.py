"""Drawing up plans from a submission, for a person to confirm. Nothing here runs any of it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from workspaces.evidence.model import Evidence, Remark, Target
from workspaces.files.trees import FileTree
from workspaces.reruns.model import DEFAULT_SECONDS, MAX_SECONDS, Plan, PlanError, Proposal
from workspaces.reruns.plans import checked_plan, submitted_outputs
from workspaces.reruns.proposing.candidates import Candidate, rank_candidates
from workspaces.reruns.proposing.outputs import guess_outputs
from workspaces.reruns.proposing.packages import choose_packages
from workspaces.reruns.proposing.programs import CodeReader
from workspaces.traces.journal import RecordedCommand

MAX_PROPOSALS = 5

_ALLOWANCE_FOR_A_SLOWER_MACHINE = 3


def propose_plans(
    tree: FileTree,
    evidence: Evidence,
    targets: Sequence[Target],
    *,
    traced: Sequence[Remark] = (),
    recorded: Sequence[RecordedCommand] = (),
    limit: int = MAX_PROPOSALS,
) -> list[Proposal]:
    """Return plans for the commands behind `targets`, likeliest first. `traced` are commands from traces.

    `recorded` are those that a recorder saw write files. The caller adds what the files do not say: the
    submission's day and its commit.
    """
    reader = CodeReader(tree)
    proposals = []
    for candidate in rank_candidates(tree, evidence, targets, traced, recorded)[:MAX_PROPOSALS]:
        with suppress(PlanError):
            proposals.append(_propose(candidate, tree, reader, outputs=candidate.outputs))
        if len(proposals) == limit:
            break
    return proposals


def plan_for_command(
    tree: FileTree,
    command: str,
    folder: str = "",
    *,
    packages: Sequence[str] = (),
    outputs: Sequence[str] = (),
) -> Proposal:
    """Return a plan for a command that a person typed, perhaps with more of it, or raise `PlanError`."""
    return _propose(Candidate(command, "Typed", "", folder=folder), tree, CodeReader(tree), packages, outputs)


def _propose(
    candidate: Candidate,
    tree: FileTree,
    reader: CodeReader,
    packages: Sequence[str] = (),
    outputs: Sequence[str] = (),
) -> Proposal:
    plan = checked_plan(
        Plan(candidate.command, candidate.folder, tuple(outputs), packages=tuple(packages)), tree
    )
    code = reader.follow(plan.command, plan.folder)
    if not outputs:
        plan = replace(plan, outputs=(*plan.outputs, *guess_outputs(code, tree)))
    choice = choose_packages(code, tree, plan.packages, submitted_outputs(plan, tree))
    allowed_seconds = math.ceil((candidate.seconds or 0) * _ALLOWANCE_FOR_A_SLOWER_MACHINE)
    plan = replace(
        plan,
        packages=choice.packages,
        pins=choice.pins,
        python=choice.python,
        seconds=min(max(DEFAULT_SECONDS, allowed_seconds), MAX_SECONDS),
    )
    notes = (*candidate.notes, *choice.notes)
    return Proposal(checked_plan(plan, tree), candidate.source, candidate.at, candidate.seconds, notes)

"""Draw up the plans that a person is offered for a case."""

from dataclasses import replace

from reviews.cases import traces
from reviews.cases.origins import origins_of_revision
from reviews.models import Case, Rerun, Revision
from workspaces.evidence.model import Remark
from workspaces.reruns.model import Plan, Proposal
from workspaces.reruns.proposing import MAX_PROPOSALS, plan_for_command, propose_plans
from workspaces.text.masking import mask
from workspaces.traces.filters import EventFilter

_MAX_TRACES_READ = 5
_MAX_EVENTS_READ = 200  # the last ones of each trace


def proposals_for_case(case: Case, limit: int = MAX_PROPOSALS) -> list[Proposal]:
    """Return the plans that the submission suggests for a case, the likeliest first."""
    revision = case.revision
    workspace = revision.workspace
    proposals = propose_plans(
        workspace.tree,
        workspace.evidence,
        case.targets,
        traced=_traced_commands(revision),
        recorded=origins_of_revision(revision).commands,
        limit=limit,
    )
    return [_as_offered(proposal, revision) for proposal in proposals]


def proposal_for_command(revision: Revision, command: str, folder: str = "") -> Proposal:
    """Return a plan for a command that a person typed, with the packages and outputs that its files name."""
    return _as_offered(plan_for_command(revision.workspace.tree, command, folder), revision)


def proposal_to_repeat(earlier: Rerun, revision: Revision) -> Proposal:
    """Return an earlier rerun's plan, for this revision of the same submission."""
    return _as_offered(Proposal(earlier.plan, source=str(earlier)), revision)


def with_provenance(plan: Plan, revision: Revision) -> Plan:
    """Give a plan the commit that a revision was fetched from and, if it names no day, that of the upload."""
    return replace(
        plan,
        as_of=plan.as_of or revision.created_at.date().isoformat(),
        commit=revision.git.get("commit") or revision.space_commit,
    )


def _as_offered(proposal: Proposal, revision: Revision) -> Proposal:
    """Return a proposal as it is offered: with the revision's day and commit, and without likely secrets."""
    plan = replace(proposal.plan, command=mask(proposal.plan.command))
    notes = tuple(mask(note) for note in proposal.notes)
    return replace(proposal, plan=with_provenance(plan, revision), notes=notes)


def _traced_commands(revision: Revision) -> list[Remark]:
    """Return the last commands in a revision's traces that ran a file and did not fail."""
    commands = []
    for trace in traces.traces_of_revision(revision)[:_MAX_TRACES_READ]:
        if index := trace.open_index():
            with index:
                page = index.page(
                    limit=_MAX_EVENTS_READ, backwards=True, where=EventFilter(activity="executing")
                )
            ran_well = [
                event for event in page.events if event.ran and event.outcome not in ("failed", "interrupted")
            ]
            commands += [Remark(event.command, event.at) for event in ran_well]
    return commands

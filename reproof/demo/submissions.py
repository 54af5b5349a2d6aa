"""Which team submits what in the demo, and how to find it again."""

from collections.abc import Callable
from typing import NamedTuple

from reproof.demo.builders import Files
from reproof.demo.papers import FLOWS, POINTS, WAVES, DemoPaper
from reproof.demo.works import logbooks, replications, repositories
from reviews.models import Case, Challenge, Submission


class DemoSubmission(NamedTuple):
    team: str
    paper: DemoPaper
    build_files: Callable[[], Files]

    @property
    def archive_name(self) -> str:
        return f"{self.team.lower().replace(' ', '-')}-{self.paper.id}.zip"

    def stored_in(self, challenge: Challenge) -> Submission:
        """Return the submission that was made of these files."""
        return challenge.submissions.get(participant__name=self.team, paper__public_id=self.paper.id)

    def case_in(self, challenge: Challenge, claim: int) -> Case:
        """Return the submission's case for the claim at this position."""
        return self.stored_in(challenge).latest.cases.get(position=claim, retired=False)


WAVES_WORKSPACE = DemoSubmission("Demo team A", WAVES, replications.waves_workspace)
FLOWS_WORKSPACE = DemoSubmission("Demo team A", FLOWS, replications.flows_workspace)
WAVES_LOGBOOK = DemoSubmission("Demo team B", WAVES, logbooks.waves_logbook)
HASTY_REPOSITORY = DemoSubmission("Demo team B", POINTS, repositories.hasty_repository)
FLOWS_LOGBOOK = DemoSubmission("Demo team C", FLOWS, logbooks.flows_logbook)
HONEST_REPOSITORY = DemoSubmission("Demo team C", POINTS, repositories.honest_repository)
NOTEBOOK = DemoSubmission("Demo team D", POINTS, repositories.notebook_repository)

SUBMISSIONS = (
    WAVES_WORKSPACE,
    FLOWS_WORKSPACE,
    WAVES_LOGBOOK,
    HASTY_REPOSITORY,
    FLOWS_LOGBOOK,
    HONEST_REPOSITORY,
    NOTEBOOK,
)

"""A challenge with something behind every endpoint."""

import re
from dataclasses import dataclass
from uuid import UUID

from reviews.api.urls import ENDPOINTS
from reviews.assistant import lead_filing
from reviews.people import conflicts, invitations
from reviews.planning import batches
from tests.support import acting, grading, making, releasing, tracing
from tests.support.reruns import rerunning

FILES = making.replication() | {"run.jsonl": tracing.session(), "notes.md": f"key {tracing.SECRET}".encode()}
QUERIES = {"files/text/": "?path=notes.md", "files/raw/": "?path=notes.md", "search/": "?q=key"}


def release(owner, challenge):
    releasing.release(owner, challenge)


@dataclass
class Populated:
    submission: object
    ids: dict  # by the first part of a route

    def path(self, route):
        for name, value in {
            "slug": "spring",
            "id": self.ids.get(route.split("/")[0]),
            "lead": self.ids.get("leads", UUID(int=0)),
            "number": 1,
            "sequence": 1,
        }.items():
            route = re.sub(rf"<\w+:{name}>", str(value), route)
        if self.submission and route.endswith("preview/sheets/"):
            challenge = self.submission.challenge
            organizer = challenge.memberships.filter(role="organizer").earliest("pk").user
            return f"/api/v1/{route}?previewed={releasing.preview(organizer, challenge).fingerprint}"
        query = next((query for ending, query in QUERIES.items() if route.endswith(ending)), "")
        return f"/api/v1/{route}{query}"

    def operations(self):
        for route, endpoint in ENDPOINTS.items():
            for method in ("get", "post"):
                if hasattr(endpoint, method):
                    yield method.upper(), route


def populate(owner, challenge, submitter):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    acting.load(owner, challenge, "anchors", acting.ANCHORS)
    submission = acting.submit(submitter, challenge, FILES)
    revision, case = submission.latest, acting.case_of(submission)
    grading.attach(owner, submission.paper)
    grading.grade(owner, submission, grading.RUN, note="It ran.", citations=["notes.md#L1"])
    acting.judge(
        owner, case, "toy", "Small.", reduced="The grid.", citations=["notes.md#L1"], tags=["partial"]
    )
    release(owner, challenge)
    rerunning.turn_on(owner, challenge)
    produced = {rerunning.RESULT: rerunning.result()}
    quotation = {"at": "notes.md", "quote": f"key {tracing.SECRET}"}
    member = challenge.memberships.get(user=submitter)
    ids = {
        "reruns": rerunning.StandInRunner().finish(owner, case, produced, log=tracing.SECRET).pk,
        "leads": lead_filing.file_lead(owner, case, "a-model", "It holds a key.", [quotation]).id,
        "members": member.pk,
        "conflicts": conflicts.declare_conflict(owner, member, participant="Nobody yet").pk,
        "invitations": invitations.open_join_link(owner, challenge, "submitter").pk,
        "batches": batches.tag_submissions(owner, challenge, [submission.pk], "held-out").pk,
        "papers": submission.paper_id,
        "jobs": revision.job_id,
        "submissions": submission.pk,
        "revisions": revision.pk,
        "cases": case.pk,
        "reports": acting.issue(owner, submission)[0].uuid,
    }
    return Populated(submission, ids)

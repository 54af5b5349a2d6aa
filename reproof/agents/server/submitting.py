"""The tools of a submitting agent that need the site. Their docstrings are what the model is told."""

import time
from dataclasses import replace
from typing import Annotated

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from reproof.agents.server import checking, feedback_text
from reproof.agents.server.arguments import ChallengeSlug, Cursor, Id, Text
from reproof.agents.server.case_text import anchor_rule, finding_line
from reproof.agents.server.replies import fenced, how_to_go_on, joined, reply, section
from reproof.agents.server.site import NO_SUCH_CHALLENGE, AgentSite, Json
from reproof.cli.submit import pack_upload
from workspaces.files.limits import Limits
from workspaces.files.scratch import scratch_folder
from workspaces.readers.discovery import discover_workspaces
from workspaces.text.strings import format_count, one_line

_SUBMITTING_ROLES = ("submitter", "organizer")
_ANY_ROLE = (*_SUBMITTING_ROLES, "reviewer")
_ROWS_PER_PAGE = 50
_MAX_ROWS_OF_A_PAPER = 500
_MAX_WAIT_SECONDS = 45  # clients give up on a tool after a minute
_FIRST_POLL_SECONDS = 0.2
_POLL_SLOWDOWN = 1.5

PaperId = Annotated[Text, Field(description="The paper's arXiv or OpenReview id.")]


class SubmittingTools:
    """What a model needs to learn what is asked for, to hand in its work, and to hear back."""

    def __init__(self, site: AgentSite) -> None:
        self._site = site

    def list_claims(self, paper: PaperId = "", challenge: ChallengeSlug = "", cursor: Cursor = "") -> str:
        """List a paper's official claims and anchors, or without `paper` the challenge's papers.

        An anchor is a threshold that the organizers fixed for a result.
        """
        path = self._site.challenge_path(challenge, roles=_ANY_ROLE)
        papers = self._site.get_page(
            f"{path}papers/",
            missing=NO_SUCH_CHALLENGE,
            alias=paper.strip(),
            cursor=cursor,
            limit=_ROWS_PER_PAGE,
        )
        if not papers.rows and paper:
            raise ToolError("The challenge has no paper with that id. Leave `paper` out to list its papers.")
        if not papers.rows:
            return "The challenge has no papers yet, so a submission's own claims are reviewed."
        if len(papers.rows) == 1 and not cursor:
            return self._describe_paper(path, papers.rows[0])
        return reply(
            f"{format_count(len(papers.rows), 'paper')}. Give one as `paper` for its claims.",
            fenced(map(_paper_line, papers.rows)),
            how_to_go_on(papers.cursor),
        )

    def _describe_paper(self, challenge_path: str, paper: Json) -> str:
        query = {"paper": paper["id"], "limit": _MAX_ROWS_OF_A_PAPER}
        claims = self._site.get_page(f"{challenge_path}claims/", **query).rows
        anchors = self._site.get_page(f"{challenge_path}anchors/", **query).rows
        anchor_lines = [
            joined(
                f"- {anchor['label']}: {anchor_rule(anchor)}", anchor["metric"] and f"key {anchor['metric']}"
            )
            for anchor in anchors
        ]
        lines = [
            _paper_line(paper),
            *section("Claims", (f"{claim['position']}. {claim['text']}" for claim in claims)),
            *section("Anchors", anchor_lines),
        ]
        return reply(
            f"{format_count(len(claims), 'claim')} and {format_count(len(anchors), 'anchor')}.",
            fenced(lines),
            "Give each claim a section, such as `## Claim 1`, that names its script and its result file.",
            "An anchor is read from a result file under its key, so write it there." if anchors else "",
        )

    def submit(
        self,
        path: checking.LocalPath,
        paper: Annotated[PaperId, Field(description="The paper's id, if the files do not name it.")] = "",
        challenge: ChallengeSlug = "",
        revises: Annotated[Id | None, Field(description="The submission that this replaces.")] = None,
        participant: Annotated[str, Field(description="Whose work it is. Only for an organizer.")] = "",
    ) -> str:
        """Upload a reproduction from this computer. Reviewers can then read every file in it.

        The same files twice make one submission.
        """
        challenge_path = self._site.challenge_path(challenge, roles=_SUBMITTING_ROLES)
        with self._site.explaining_failures():
            max_bytes = self._site.client.fetch_max_upload_bytes()
        limits = replace(Limits.from_environment(), upload_bytes=max_bytes)
        options: dict[str, str | int] = {"paper_id": paper, "participant": participant}
        if revises:
            options["revises"] = revises
        with scratch_folder() as scratch:
            with checking.open_local_upload(path, limits) as upload:
                discover_workspaces(upload)  # so that what the site would refuse is not sent
                archive = pack_upload(checking.local_path(path), upload, scratch)
                limits.check_upload(archive.stat().st_size)
            with self._site.explaining_failures(missing=NO_SUCH_CHALLENGE):
                job = self._site.client.upload(challenge_path.split("/")[1], archive, **options)
        return reply("Uploaded.", feedback_text.describe_job(dict(job)))

    def get_job(
        self,
        job: Annotated[Id, Field(description="A job's id, from submit.")],
        wait_seconds: Annotated[
            int, Field(ge=0, le=_MAX_WAIT_SECONDS, description="How long to wait for it to finish.")
        ] = 20,
    ) -> str:
        """Say how far the import of an upload is, and what came of it."""
        deadline = time.monotonic() + wait_seconds
        pause = _FIRST_POLL_SECONDS
        while True:
            state = self._site.get(f"jobs/{job}/", missing=f"There is no job {job} that this token may see.")
            seconds_left = deadline - time.monotonic()
            if feedback_text.has_ended(state) or seconds_left <= 0:
                return feedback_text.describe_job(state)
            self._site.client.pause(min(pause, seconds_left))
            pause *= _POLL_SLOWDOWN

    def get_feedback(
        self,
        submission: Annotated[Id | None, Field(description="Leave it out to list the submissions.")] = None,
        challenge: ChallengeSlug = "",
        cursor: Cursor = "",
    ) -> str:
        """Get a submission's released verdicts, reviewers' questions, anchors and findings."""
        if submission is None:
            return self._list_submissions(challenge, cursor)
        missing = f"There is no submission {submission} that this token may see. Leave it out to list them."
        described = self._site.get(f"submissions/{submission}/", missing=missing)
        revision_path = f"revisions/{described['revision']}/"
        findings = self._site.get_page(f"{revision_path}findings/", cursor=cursor, limit=_ROWS_PER_PAGE)
        if cursor:
            return reply(fenced(map(finding_line, findings.rows)), how_to_go_on(findings.cursor))
        text = feedback_text.describe_feedback(
            described,
            revision=self._site.get(revision_path),
            results=self._site.get_page(
                f"submissions/{submission}/results/", limit=_MAX_ROWS_OF_A_PAPER
            ).rows,
            messages=self._site.get_page(
                f"submissions/{submission}/messages/", limit=_MAX_ROWS_OF_A_PAPER
            ).rows,
            findings=findings.rows,
        )
        return reply(text, how_to_go_on(findings.cursor))

    def _list_submissions(self, challenge: str, cursor: str) -> str:
        path = self._site.challenge_path(challenge, roles=_SUBMITTING_ROLES)
        page = self._site.get_page(
            f"{path}submissions/", missing=NO_SUCH_CHALLENGE, cursor=cursor, limit=_ROWS_PER_PAGE
        )
        if not page.rows:
            return "Nothing has been submitted yet."
        return reply(
            f"{format_count(len(page.rows), 'submission')}. Give one as `submission` for its feedback.",
            fenced(
                joined(f"submission {row['id']}", one_line(row["title"]), row["participant"])
                for row in page.rows
            ),
            how_to_go_on(page.cursor),
        )


def _paper_line(paper: Json) -> str:
    return joined(", ".join(paper["aliases"]) or paper["public_id"], one_line(paper["title"] or ""))

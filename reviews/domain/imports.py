"""Turn an upload, or a Hugging Face Space, into submissions and revisions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.files import File
from django.db import transaction

from reviews.domain import access, cases, filing, findings, jobs, papers
from reviews.domain.errors import ActionError
from reviews.domain.waiting_room import held as held
from reviews.domain.waiting_room import hold as hold
from reviews.models import AuditEntry, Challenge, Job, Membership, Revision, Submission, User
from workspaces import hub, indexing, ingest, paper_ids
from workspaces.archives import Progress, open_upload
from workspaces.discovery import Found, discover
from workspaces.evidence import Evidence
from workspaces.limits import Limits, RefusedError
from workspaces.text import one_line
from workspaces.traces.masking import mask

MOST_WARNINGS = 5
CLOSED = "This challenge takes no more uploads. Ask its organizers if you need to change something."
WITHDRAWN = "This submission was withdrawn, and counts nowhere unless an organizer restores it."
NOT_CHECKED = "It is imported, but not checked."


def require_open(member: Membership) -> None:
    if not (member.organizes or member.challenge.takes_uploads):
        raise ActionError(CLOSED)


def start(
    user: User,
    challenge: Challenge,
    source: "Path | File[Any] | hub.Reference",
    *,
    paper_id: str = "",
    participant: str = "",
    revises: Submission | None = None,
    group: UUID | None = None,
    here: bool = False,
) -> Job:
    """A path is for the caller to `perform` at once, as is anything else with `here`. The rest is queued."""
    membership = access.require(user, challenge, *access.UPLOADING)
    require_open(membership)
    if revises and not access.submissions_for(user).filter(pk=revises.pk, challenge=challenge).exists():
        raise ActionError("There is no such submission to revise.")
    if isinstance(source, Path):
        place, name = {"path": str(source.resolve())}, source.resolve().name
    elif isinstance(source, hub.Reference):
        place, name = {"space": source.space_id, "revision": source.revision}, str(source)
    else:
        place, name = {"upload": hold(source)}, source.name or "upload"
    with transaction.atomic():
        job = jobs.create(
            user,
            challenge,
            Job.Kind.IMPORT,
            name,
            here=here or isinstance(source, Path),
            paper_id=paper_ids.normalise(paper_id),
            participant=one_line(participant, 200),
            by_submitter=not membership.organizes,
            revises=revises.pk if revises else None,
            **place,
        )
        if group:
            job.group = group
            job.save(update_fields=["group"])
    return job


def is_settled(outcome: dict[str, Any]) -> bool:
    """Whether another try at one workspace would have nothing to add."""
    return outcome["outcome"] != "failed" and NOT_CHECKED not in outcome["message"]


def run(job: Job, progress: Progress) -> dict[str, Any]:
    """Each workspace is imported whole or not at all, and one that fails does not stop the others.

    A second run leaves alone those that the first one settled.
    """
    limits = Limits.from_environment()
    settled = {one["name"]: one for one in job.result.get("workspaces", ()) if is_settled(one)}
    with (
        _fetched(job, limits, progress) if "space" in job.payload else held(job) as source,
        open_upload(source, limits, name=job.payload.get("space", job.title), progress=progress) as upload,
    ):
        discovery = discover(upload)
        if job.payload["revises"] and len(discovery.workspaces) > 1:
            raise RefusedError(f"A revision is one workspace, but this has {len(discovery.workspaces)}.")
        alone = len(discovery.workspaces) == 1
        outcomes = [
            settled.get(found.name) or _import_or_explain(job, found, progress, alone=alone)
            for found in discovery.workspaces
        ]
        if discovery.leftovers:
            ingest.store_files(discovery.leftovers, progress)
            job.leftovers = ingest.record_snapshot(discovery.leftovers)
            job.save(update_fields=["leftovers"])
    return {"workspaces": outcomes, "notes": discovery.notes}


@contextmanager
def _fetched(job: Job, limits: Limits, progress: Progress) -> Iterator[Path]:
    """The commit is noted first, so that a job which is taken up again reads the same files."""
    asked = job.payload
    anonymous = asked["by_submitter"]  # the site's token must not open private Spaces to submitters
    progress("Asking the Hub", 0, 0)
    space = hub.look_up(
        hub.Reference(asked["space"], asked.get("commit") or asked["revision"]), anonymous=anonymous
    )
    asked |= {"space": space.id, "commit": space.commit, "tagged": list(space.paper_ids)}
    job.save(update_fields=["payload"])
    with hub.downloaded(space, limits, progress, anonymous=anonymous) as folder:
        yield folder


def _import_or_explain(job: Job, found: Found, progress: Progress, *, alone: bool) -> dict[str, Any]:
    try:
        progress(f"Reading {found.name}", 0, 0)
        _refuse_if_purged(job, found)
        evidence = found.read()
        ingest.store_files(found.tree, progress)
        indexed = ingest.index_traces(found.tree, progress)
        outcome = _register(job, found, evidence, indexed, alone=alone)
    except ActionError as error:
        return {"name": found.name, "outcome": "failed", "message": str(error)}
    except Exception as error:
        return {"name": found.name, "outcome": "failed", "message": jobs.explain(error)}
    try:
        if not (submission := Submission.objects.get(pk=outcome["submission"])).latest.checked:
            progress(f"Checking {found.name}", 0, 0)
            findings.recheck(submission)
    except Exception as error:
        outcome["message"] = f"{outcome['message']} {NOT_CHECKED} {jobs.explain(error)}".strip()
    return {"name": found.name, **outcome}


def _refuse_if_purged(job: Job, found: Found) -> None:
    """Before anything is stored, or importing a folder again would bring a leaked secret back."""
    purges = job.challenge.audit_entries.filter(action="submission.purged").values_list("details", flat=True)
    if any(found.tree.digest in details.get("digests", ()) for details in purges):
        raise ActionError("These files were withdrawn and purged, and are not taken again unchanged.")


@transaction.atomic
def _register(
    job: Job, found: Found, read: Evidence, indexed: list[indexing.Columns], *, alone: bool
) -> dict[str, Any]:
    challenge, asked = job.challenge, job.payload
    access.lock(challenge)
    ingest.record_traces(found.tree, indexed)
    evidence, remarks = read, []
    if space := asked.get("space"):  # the Hub's word counts, whatever Space the files claim to be
        evidence = replace(read, space_id=one_line(space if alone else f"{space}/{found.folder}"))
    ids = filing.paper_ids(job, found, evidence)
    submission = filing.known_submission(job, found, evidence)
    if submission is None:
        if asked["revises"]:
            raise ActionError(
                "The submission that this was to revise has been purged, or is no longer yours."
            )
        if filing.known_submission(job, found, evidence, purged=True):
            remarks.append("An earlier submission of this was withdrawn and purged, so this is a new one.")
        participant = filing.participant(job, found, evidence)
        participant.save()
        submission = challenge.submissions.create(participant=participant)
    submission.lock()
    if not (asked["by_submitter"] or asked["revises"]):
        submission.space_id = submission.space_id or evidence.space_id.casefold()
    same = submission.revisions.filter(workspace__snapshot__digest=found.tree.digest).order_by("-number")
    # Someone who asks for a revision may be going back to earlier files, to undo a wrong upload.
    revision = (same.filter(is_latest=True) if asked["revises"] else same).first()
    learns_paper = bool(ids) and submission.paper is None
    if learns_paper:
        submission.paper = filing.paper(job, evidence, ids)
    if revision is None:
        if asked.get("retried") and submission.revisions.filter(job__gt=job.pk).exists():
            raise ActionError("A later upload has revised this submission. To go back, import these anew.")
        submission.title = found.title(evidence)
        submission.domain = found.filing.domain if found.filing else submission.domain
        number = submission.revisions.update(is_latest=False) + 1
        workspace = ingest.record_workspace(found, read)
        revision = submission.revisions.create(number=number, workspace=workspace, job=job)
        AuditEntry.write(job.author, challenge, "revision.imported", revision, digest=workspace.digest)
    if space and not revision.space_commit:
        revision.space_id, revision.space_commit = space, asked["commit"]
        revision.save(update_fields=["space_id", "space_commit"])
    submission.save()
    if revision.job_id == job.pk or learns_paper or indexed:
        cases.refresh(submission.latest)
    remarks += (
        [WITHDRAWN]
        if submission.withdrawn_at
        else [_about_paper(submission, ids, was_typed=bool(job.payload["paper_id"]))]
    )
    return _outcome(job, revision, submission, " ".join(filter(None, remarks)), _warnings(evidence))


def _about_paper(submission: Submission, ids: list[str], *, was_typed: bool) -> str:
    named = papers.find_all(submission.challenge, ids)
    if submission.paper is None:
        return "Paper needed: the files do not say which paper this is."
    if len(named) > 1:
        others = " and ".join(paper.public_id for paper in named)
        return f"Its ids name {others}. If they are one paper, give one the other's id to merge them."
    if ids and named != [submission.paper]:
        return f"It names paper {ids[0]}, but stays filed under {submission.paper.public_id}."
    listed = submission.challenge.papers.filter(claim_lists__isnull=False)
    if was_typed and listed.exists() and not listed.filter(pk=submission.paper.pk).exists():
        return (
            f"Paper {submission.paper.public_id} has no official claims in this challenge. Is its id right?"
        )
    return ""


def _warnings(evidence: Evidence) -> list[dict[str, str]]:
    """What could not be read, by file and line. What the checks make of the work is for the review."""
    found = [one for one in evidence.findings if one.severity != "info"]
    shown = [{"at": one.at, "message": mask(one.message)} for one in found[:MOST_WARNINGS]]
    more = len(found) - len(shown)
    return [*shown, {"at": "", "message": f"And {more:,} more."}] if more else shown


def _outcome(
    job: Job, revision: Revision, submission: Submission, message: str, warnings: list[dict[str, str]]
) -> dict[str, Any]:
    is_new = revision.job_id == job.pk
    return {
        "outcome": "duplicate" if not is_new else "revised" if revision.number > 1 else "imported",
        "submission": submission.pk,
        "revision": revision.number,
        "title": submission.title,
        "participant": submission.participant.name,
        "message": message,
        "warnings": warnings if is_new else [],
    }

"""Turn an upload into submissions and revisions."""

from pathlib import Path
from typing import Any

from django.core.files import File
from django.db import transaction

from reviews.domain import access, cases, findings, jobs, papers
from reviews.domain.errors import ActionError
from reviews.domain.waiting_room import held as held
from reviews.domain.waiting_room import hold as hold
from reviews.models import AuditEntry, Challenge, Job, Paper, Participant, Revision, Submission, User
from workspaces import indexing, ingest, paper_ids
from workspaces.archives import Progress, open_upload
from workspaces.discovery import Found, discover
from workspaces.evidence import Evidence
from workspaces.limits import Limits, RefusedError
from workspaces.text import one_line


def start(
    user: User,
    challenge: Challenge,
    source: "Path | File[Any]",
    *,
    paper_id: str = "",
    participant: str = "",
    revises: Submission | None = None,
) -> Job:
    """An uploaded file is queued. A path is for the caller to `perform` at once."""
    membership = access.require(user, challenge, *access.UPLOADING)
    if revises and not access.submissions_for(user).filter(pk=revises.pk, challenge=challenge).exists():
        raise ActionError("There is no such submission to revise.")
    if isinstance(source, Path):
        place, name = {"path": str(source.resolve())}, source.resolve().name
    else:
        place, name = {"upload": hold(source)}, source.name or "upload"
    return jobs.create(
        user,
        challenge,
        Job.Kind.IMPORT,
        name,
        here=isinstance(source, Path),
        paper_id=paper_ids.normalise(paper_id),
        participant=one_line(participant, 200),
        by_submitter=not membership.organizes,
        revises=revises.pk if revises else None,
        **place,
    )


def run(job: Job, progress: Progress) -> dict[str, Any]:
    """Each workspace is imported whole or not at all, and one that fails does not stop the others."""
    with (
        held(job) as source,
        open_upload(source, Limits.from_environment(), name=job.title, progress=progress) as upload,
    ):
        discovery = discover(upload)
        if job.payload["revises"] and len(discovery.workspaces) > 1:
            raise RefusedError(f"A revision is one workspace, but this has {len(discovery.workspaces)}.")
        outcomes = [_import_or_explain(job, found, progress) for found in discovery.workspaces]
        if discovery.leftovers:
            ingest.store_files(discovery.leftovers, progress)
            job.leftovers = ingest.record_snapshot(discovery.leftovers)
            job.save(update_fields=["leftovers"])
    return {"workspaces": outcomes, "notes": discovery.notes}


def _import_or_explain(job: Job, found: Found, progress: Progress) -> dict[str, Any]:
    try:
        progress(f"Reading {found.name}", 0, 0)
        evidence = found.read()
        ingest.store_files(found.tree, progress)
        indexed = ingest.index_traces(found.tree, progress)
        outcome = _register(job, found, evidence, indexed)
    except Exception as error:
        return {"name": found.name, "outcome": "failed", "message": jobs.explain(error)}
    try:
        if not (submission := Submission.objects.get(pk=outcome["submission"])).latest.checked:
            progress(f"Checking {found.name}", 0, 0)
            findings.recheck(submission)
    except Exception as error:
        outcome["message"] += f" It is imported, but not checked. {jobs.explain(error)}"
    return {"name": found.name, **outcome}


@transaction.atomic
def _register(job: Job, found: Found, evidence: Evidence, indexed: list[indexing.Columns]) -> dict[str, Any]:
    challenge, asked = job.challenge, job.payload
    access.lock(challenge)
    ingest.record_traces(found.tree, indexed)
    ids = [asked["paper_id"]] if asked["paper_id"] else list(found.paper_ids(evidence))
    submission = _known_submission(job, found, evidence, ids)
    if submission is None:
        participant = _participant(job, found, evidence)
        participant.save()
        space_id = "" if asked["by_submitter"] else evidence.space_id.casefold()
        submission = challenge.submissions.create(participant=participant, space_id=space_id)
    submission.lock()
    same = submission.revisions.filter(workspace__snapshot__digest=found.tree.digest).order_by("-number")
    # Someone who asks for a revision may be going back to earlier files, to undo a wrong upload.
    revision = (same.filter(is_latest=True) if asked["revises"] else same).first()
    learns_paper = bool(ids) and submission.paper is None
    if learns_paper:
        submission.paper = _paper(job, evidence, ids)
    if revision is None:
        submission.title = found.title(evidence)
        submission.domain = found.filing.domain if found.filing else submission.domain
        number = submission.revisions.update(is_latest=False) + 1
        workspace = ingest.record_workspace(found, evidence)
        revision = submission.revisions.create(number=number, workspace=workspace, job=job)
        AuditEntry.write(job.author, challenge, "revision.imported", revision, digest=workspace.digest)
    submission.save()
    if revision.job_id == job.pk or learns_paper or indexed:
        cases.refresh(submission.latest)
    return _outcome(job, revision, submission, ids)


def _known_submission(job: Job, found: Found, evidence: Evidence, ids: list[str]) -> Submission | None:
    asked, known = job.payload, job.challenge.submissions.filter(purged_at=None).order_by("pk")
    if asked["revises"]:
        return known.get(pk=asked["revises"])
    theirs = known.filter(participant__key=_participant(job, found, evidence).key)
    paper = papers.find(job.challenge, ids)
    # Files can claim any Space id, so only an organizer's import is matched by it.
    if evidence.space_id and not asked["by_submitter"]:
        return known.filter(space_id=evidence.space_id.casefold()).first()
    # A folder's name is only a stand-in for a participant: the same bytes under another name are the same.
    anyone = theirs if asked["participant"] or asked["by_submitter"] else known.filter(participant__user=None)
    same_bytes = anyone.filter(revisions__workspace__snapshot__digest=found.tree.digest)
    if found.filing:  # two teams, or two papers, may well have left the same empty log
        same_bytes = same_bytes & theirs
    if asked["paper_id"] or found.filing:
        same_bytes = same_bytes.filter(paper=None) | same_bytes.filter(paper=paper)
    # A title made up from a file's name says nothing about whether two uploads are one attempt.
    has_title = evidence.targets or evidence.paper_title or asked["participant"]
    same_title = theirs.filter(title=found.title(evidence)) if has_title else known.none()
    return (
        same_bytes.first()
        or (theirs.filter(paper=paper).first() if paper else None)
        or (same_title.filter(paper=None) if ids else same_title).first()
    )


def _participant(job: Job, found: Found, evidence: Evidence) -> Participant:
    """Unsaved if new."""
    if job.payload["by_submitter"]:
        new = Participant(key=f"user:{job.author_id}", name=str(job.author), user=job.author)
    else:
        owner = found.filing.participant if found.filing else evidence.space_id.partition("/")[0]
        name = job.payload["participant"] or one_line(owner or found.name, 200)
        new = Participant(key=f"name:{name.casefold()}", name=name)
    new.challenge = job.challenge
    return job.challenge.participants.filter(key=new.key).first() or new


def _paper(job: Job, evidence: Evidence, ids: list[str]) -> Paper:
    if job.payload["by_submitter"]:  # a submitter does not teach the challenge other ids of a paper
        return papers.find(job.challenge, ids) or papers.find_or_create(
            job.challenge, ids[:1], evidence.paper_title, learned=True
        )
    return papers.find_or_create(job.challenge, ids, evidence.paper_title, learned=True)


def _outcome(job: Job, revision: Revision, submission: Submission, ids: list[str]) -> dict[str, Any]:
    named = papers.find_all(job.challenge, ids)
    message = ""
    if submission.paper is None:
        message = "Paper needed: the files do not say which paper this is."
    elif len(named) > 1:
        others = " and ".join(paper.public_id for paper in named)
        message = f"Its ids name {others}. If they are one paper, give one the other's id to merge them."
    elif ids and named != [submission.paper]:
        message = f"It names paper {ids[0]}, but stays filed under {submission.paper.public_id}."
    return {
        "outcome": "duplicate"
        if revision.job_id != job.pk
        else "revised"
        if revision.number > 1
        else "imported",
        "submission": submission.pk,
        "revision": revision.number,
        "title": submission.title,
        "participant": submission.participant.name,
        "message": message,
    }

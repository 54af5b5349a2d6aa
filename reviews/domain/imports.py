"""Turn an upload, or a Hugging Face Space, into submissions and revisions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.files import File
from django.db import transaction

from reviews.domain import access, cases, filing, findings, jobs, papers, preparing
from reviews.domain.errors import ActionError
from reviews.domain.kept_uploads import held, hold
from reviews.domain.preparing import Prepare, Prepared
from reviews.models import AuditEntry, Challenge, Job, Membership, Revision, Submission, User
from reviews.scoring import anchors
from workspaces import hub, ingest, paper_ids
from workspaces.archives import Progress, open_upload
from workspaces.discovery import Found, discover
from workspaces.evidence import Evidence
from workspaces.limits import Limits, RefusedError
from workspaces.metrics import MetricIndex
from workspaces.text import one_line
from workspaces.traces.masking import mask

MOST_WARNINGS = 5
CLOSED = "This challenge takes no more uploads. Ask its organizers if you need to change something."
WITHDRAWN = "This submission was withdrawn, and counts nowhere unless an organizer restores it."
PURGED = "These files were withdrawn and purged, and are not taken again unchanged."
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


def run(job: Job, progress: Progress, *, processes: int = 0) -> dict[str, Any]:
    """Each workspace is imported whole or not at all, and one that fails does not stop the others.

    A second run leaves alone those that the first one settled. So many `processes` may work ahead.
    """
    limits = Limits.from_environment()
    is_local = "path" in job.payload and Path(job.payload["path"]).is_dir()
    whole = limits.of_a_collection() if is_local else limits
    settled = {one["name"]: one for one in job.result.get("workspaces", ()) if is_settled(one)}
    with (
        _fetched(job, limits, progress) if "space" in job.payload else held(job) as source,
        open_upload(source, whole, name=job.payload.get("space", job.title), progress=progress) as upload,
    ):
        discovery = discover(upload)
        if job.payload["revises"] and len(discovery.workspaces) > 1:
            raise RefusedError(f"A revision is one workspace, but this has {len(discovery.workspaces)}.")
        alone = len(discovery.workspaces) == 1
        discovery.check(limits)
        purged = _purged(job)
        wanted = [f for f in discovery.workspaces if f.name not in settled and f.tree.digest not in purged]
        outcomes = []
        with preparing.ahead(wanted, processes) as prepare:
            for done, found in enumerate(discovery.workspaces):
                shown = progress if alone else partial(_one_of, progress, done, len(discovery.workspaces))
                outcomes.append(
                    settled.get(found.name)
                    or (_failed(found, PURGED) if found.tree.digest in purged else None)
                    or _import_or_explain(job, found, prepare, shown, alone=alone)
                )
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


def _purged(job: Job) -> set[str]:
    """These digests are never stored, or importing a folder again would bring a leaked secret back."""
    purges = job.challenge.audit_entries.filter(action="submission.purged").values_list("details", flat=True)
    return {digest for details in purges for digest in details.get("digests", ())}


def _one_of(progress: Progress, done: int, total: int, step: str, *_: int) -> None:
    progress(step, done, total)


def _failed(found: Found, message: str) -> dict[str, Any]:
    return {"name": found.name, "outcome": "failed", "message": message}


def _import_or_explain(
    job: Job, found: Found, prepare: Prepare, progress: Progress, *, alone: bool
) -> dict[str, Any]:
    try:
        progress(f"Reading {found.name}", 0, 0)
        prepared = prepare(found, progress)
        outcome, latest = _register(
            job, found, prepared, _metrics(job, found, prepared.evidence), alone=alone
        )
    except (ActionError, RefusedError) as error:
        return _failed(found, str(error))
    except Exception as error:
        return _failed(found, jobs.explain(error))
    try:
        if not latest.checked:
            progress(f"Checking {found.name}", 0, 0)
            findings.recheck(latest.submission, latest)
    except Exception as error:
        outcome["message"] = f"{outcome['message']} {NOT_CHECKED} {jobs.explain(error)}".strip()
    return {"name": found.name, **outcome}


def _metrics(job: Job, found: Found, evidence: Evidence) -> MetricIndex:
    """The files that the paper's anchors name are parsed now, before a lock is held."""
    index, paper = (
        MetricIndex(found.tree, evidence),
        papers.find(job.challenge, filing.paper_ids(job, found, evidence)),
    )
    for anchor in paper.current_anchors if paper else ():
        anchors.observe(anchor.spec, index)
    return index


@transaction.atomic
def _register(
    job: Job, found: Found, prepared: Prepared, metrics: MetricIndex, *, alone: bool
) -> tuple[dict[str, Any], Revision]:
    """The outcome, and the submission's latest revision."""
    challenge, asked = job.challenge, job.payload
    access.lock(challenge)
    snapshot = ingest.record_traces(found.tree, prepared.traces)
    holders = Revision.objects.filter(workspace__snapshot=snapshot).exclude(submission__purged_at=None)
    if challenge.pk in holders.values_list("submission__challenge", flat=True):  # purged since the job began
        raise ActionError(PURGED)
    evidence, remarks = prepared.evidence, []
    if space := asked.get("space"):  # the Hub's word counts, whatever Space the files claim to be
        evidence = replace(evidence, space_id=one_line(space if alone else f"{space}/{found.folder}"))
    filer = filing.Filer(job, found, evidence)
    ids, submission = filer.ids, filer.known_submission()
    if submission is None:
        if asked["revises"]:
            raise ActionError(
                "The submission that this was to revise has been purged, or is no longer yours."
            )
        if filer.known_submission(purged=True):
            remarks.append("An earlier submission of this was withdrawn and purged, so this is a new one.")
        if filer.participant.pk is None:
            filer.participant.save()
        submission = challenge.submissions.create(participant=filer.participant)
    else:
        submission.lock()
    if not (asked["by_submitter"] or asked["revises"]):
        submission.space_id = submission.space_id or evidence.space_id.casefold()
    same = submission.revisions.filter(workspace__snapshot__digest=found.tree.digest).order_by("-number")
    # Someone who asks for a revision may be going back to earlier files, to undo a wrong upload.
    revision = (same.filter(is_latest=True) if asked["revises"] else same).first()
    learns_paper = bool(ids) and submission.paper is None
    if learns_paper:
        submission.paper = filer.paper()
    if revision is None:
        if asked.get("retried") and submission.revisions.filter(job__gt=job.pk).exists():
            raise ActionError("A later upload has revised this submission. To go back, import these anew.")
        submission.title = found.title(evidence)
        submission.domain = found.filing.domain if found.filing else submission.domain
        number = submission.revisions.update(is_latest=False) + 1
        workspace = ingest.record_workspace(found, prepared.evidence, snapshot, prepared.analysis_sha256)
        revision = submission.revisions.create(number=number, workspace=workspace, job=job)
        AuditEntry.write(job.author, challenge, "revision.imported", revision, digest=workspace.digest)
    if space and not revision.space_commit:
        revision.space_id, revision.space_commit = space, asked["commit"]
        revision.save(update_fields=["space_id", "space_commit"])
    submission.save()
    latest = revision if revision.is_latest else submission.latest
    if latest == revision:
        prepared.lend_to(latest.workspace, metrics)
    if revision.job_id == job.pk or learns_paper or prepared.traces:
        cases.refresh(latest, prepared.words if latest == revision else None)
    remarks += (
        [WITHDRAWN]
        if submission.withdrawn_at
        else [_about_paper(submission, ids, was_typed=bool(job.payload["paper_id"]))]
    )
    return _outcome(job, revision, submission, " ".join(filter(None, remarks)), _warnings(evidence)), latest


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

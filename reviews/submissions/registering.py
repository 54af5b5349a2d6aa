"""Record one prepared workspace as a submission or a revision, in one short transaction."""

from dataclasses import dataclass, replace
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import QuerySet

from reviews import access
from reviews.cases import changes
from reviews.cases.refreshing import refresh_derived
from reviews.compiled_queries import compiled_query
from reviews.errors import ActionError
from reviews.jobs import running
from reviews.jobs.kinds import kind_of
from reviews.leads.carrying import carry_leads_to
from reviews.models import AuditEntry, Job, Revision, Submission
from reviews.papers import papers
from reviews.rubrics import carrying
from reviews.scoring import anchors
from reviews.submissions import filing, paper_advice, refiling, write_ups
from reviews.submissions.import_records import ImportOutcome, ImportPayload, ReadingWarning, WorkspaceResult
from reviews.submissions.origins import WorkPlace
from reviews.submissions.prepared import PreparedWorkspace
from reviews.submissions.sources import OpenSource
from reviews.submissions.works import FoundWorks, Work
from workspaces import ingest
from workspaces.evidence.metrics import MetricIndex
from workspaces.evidence.model import Evidence
from workspaces.models import Snapshot
from workspaces.readers.discovery import FoundWorkspace
from workspaces.text.masking import mask
from workspaces.text.strings import one_line

MAX_WARNINGS = 5
WITHDRAWN = "This submission was withdrawn, and counts nowhere unless an organizer restores it."
OVERTAKEN = "A later upload has revised this submission. To go back, import these anew."
PURGED = "These files were withdrawn and purged, and are not taken again unchanged."
NOT_THE_AGENTS = (
    "An agent's token can neither revise what someone else imported nor submit in another member's name. "
    "Name another participant, or let a person upload this."
)


@dataclass(frozen=True)
class ImportRegistrar:
    """Records the workspaces of one import job, each as a new submission, a revision or a duplicate."""

    job: Job
    payload: ImportPayload
    source: OpenSource
    found: FoundWorks
    after_purges: bool  # the challenge has had a purge

    def register(self, work: Work, prepared: PreparedWorkspace) -> tuple[WorkspaceResult, Revision]:
        """Record a work, and return what came of it with its submission's latest revision."""
        workspace = work.workspace
        place = WorkPlace(work, self.found, self.payload.git)
        metrics = self._metrics_with_anchors_read(workspace, prepared.evidence)
        evidence = self._with_credible_space_id(work, prepared.evidence)
        with transaction.atomic():
            access.lock_challenge(self.job.challenge)
            if running.is_cancelled(self.job):
                raise running.CancelledError
            filer = filing.WorkspaceFiler(self.job, self.payload, place, evidence)
            snapshot = ingest.record_traces(workspace.tree, prepared.traces)
            self._refuse_if_being_purged(snapshot)
            found = self._find_submission(filer)
            if self.job.by_agent and not self._is_open_to_agent(filer, found):
                raise ActionError(NOT_THE_AGENTS)
            submission, remark = (found, "") if found else self._make_submission(filer)
            if not (self.payload.by_submitter or self.payload.revises):
                submission.space_id = submission.space_id or self._free_space_id(evidence)
            learns_paper = bool(filer.paper_ids) and submission.paper is None
            if learns_paper:
                submission.paper = filer.find_or_create_paper()
            elif corrected := filer.corrected_paper(submission):
                refiling.move_to_paper(self.job.author, submission, corrected)
                remark = f"It was moved to paper {corrected.public_id}."
            if found:
                revision = self._repeat_or_revise(found, filer, snapshot, prepared)
            else:
                revision = self._add_revision(submission, filer, snapshot, prepared, number=1)
            self._note_origin(submission, revision, place)
            submission.save()

            latest = _latest_with_caches_filled(submission, revision, prepared, metrics)
            if found:
                self._refresh_revised(
                    revision, latest, prepared, has_news=learns_paper or bool(prepared.traces)
                )
            else:
                refresh_derived(changes.SubmissionMade(revision, prepared.words))

            advice = WITHDRAWN if submission.withdrawn_at else paper_advice.advice_on_paper(submission, filer)
            result = self._make_result(filer, revision, submission, f"{remark} {advice}".strip())
            return result, latest

    def _refresh_revised(
        self, revision: Revision, latest: Revision, prepared: PreparedWorkspace, *, has_news: bool
    ) -> None:
        """Bring a known submission up to date, if this job added `revision` or has other news of it."""
        is_added = revision.job_id == self.job.pk
        if is_added or has_news:
            words = prepared.words if _is_as_prepared(revision) else None
            refresh_derived(changes.ClaimsOrFilesChanged(latest, words))
        if is_added and revision.is_latest:
            carry_leads_to(revision)

    def _metrics_with_anchors_read(self, workspace: FoundWorkspace, evidence: Evidence) -> MetricIndex:
        """Parse the files that the paper's anchors name now, while no lock is held."""
        metrics = MetricIndex(workspace.tree, evidence)
        paper = papers.find_paper(
            self.job.challenge, filing.paper_ids_of_import(self.payload, workspace, evidence)
        )
        for anchor in paper.current_anchors if paper else ():
            anchors.observe_anchor(anchor.spec, metrics)
        return metrics

    def _with_credible_space_id(self, work: Work, evidence: Evidence) -> Evidence:
        """Take the Hub's word for a fetched Space. A repository may claim only its participant's."""
        if self.payload.git:
            name = filing.participant_name(self.payload, work.workspace, evidence)
            is_own = evidence.space_id.casefold().startswith(f"{name.casefold()}/")
            return evidence if is_own else replace(evidence, space_id="")
        if not self.payload.space:
            return evidence
        space_id = self.payload.space if self.found.is_alone else f"{self.payload.space}/{work.folder}"
        return replace(evidence, space_id=one_line(space_id))

    def _refuse_if_being_purged(self, snapshot: Snapshot) -> None:
        """Refuse the files of a purge that was asked for since the job began, and waits for its end."""
        if self.job.challenge_id in _challenges_purging(snapshot.pk):
            raise ActionError(PURGED)

    def _find_submission(self, filer: filing.WorkspaceFiler) -> Submission | None:
        """Return the submission that the work revises or repeats, locked, if there is one."""
        if submission := filer.find_submission():
            submission.lock()
        elif self.payload.revises:
            raise ActionError(
                "The submission that this was to revise has been purged, or is no longer yours."
            )
        return submission

    def _is_open_to_agent(self, filer: filing.WorkspaceFiler, found: Submission | None) -> bool:
        """Say whether the work is that of the agent's holder, or nobody's and all from their agent.

        An organizer may revise anyone's work. Their agent may not, since what it reads there can mislead it.
        """
        author_id = self.job.author_id
        participant = found.participant if found else filer.participant
        if participant.user_id:
            return participant.user_id == author_id
        return not (found and found.revisions.exclude(job__author=author_id, job__by_agent=True).exists())

    def _make_submission(self, filer: filing.WorkspaceFiler) -> tuple[Submission, str]:
        """Return a new submission, and anything that the uploader should know of that."""
        remark = ""
        if self.after_purges and filer.find_submission(purged=True):
            remark = "An earlier submission of this was withdrawn and purged, so this is a new one."
        if filer.participant.pk is None:
            filer.participant.save()
        submission = self.job.challenge.submissions.create(participant=filer.participant)
        if self.found.is_alone:  # of two on one paper the earlier counts, however long each took to read
            submission.created_at = self.job.created_at
        return submission, remark

    def _repeat_or_revise(
        self,
        submission: Submission,
        filer: filing.WorkspaceFiler,
        snapshot: Snapshot,
        prepared: PreparedWorkspace,
    ) -> Revision:
        """Return the submission's revision that has these files, adding one if there is none."""
        if known := self._known_revision(submission, snapshot, filer.place):
            if self.payload.revises:
                self._note_repeat_of_latest()
            return known
        if self._is_overtaken(submission):
            raise ActionError(OVERTAKEN)
        earlier_revisions = submission.revisions.update(is_latest=False)
        return self._add_revision(submission, filer, snapshot, prepared, number=earlier_revisions + 1)

    def _free_space_id(self, evidence: Evidence) -> str:
        """Return the Space's id, unless another work of a repository has claimed the same one."""
        space_id = evidence.space_id.casefold()
        may_be_taken = bool(space_id and self.payload.git)
        return (
            ""
            if may_be_taken and self.job.challenge.submissions.filter(space_id=space_id).exists()
            else space_id
        )

    def _known_revision(
        self, submission: Submission, snapshot: Snapshot, place: WorkPlace
    ) -> Revision | None:
        """Return the revision that has these very files, if any."""
        same_files = submission.revisions.filter(workspace__snapshot=snapshot).order_by("-number")
        if self.payload.revises or self._follows_branch(submission, place):  # either may go back, to undo
            same_files = same_files.filter(is_latest=True)
        return same_files.first()

    def _follows_branch(self, submission: Submission, place: WorkPlace) -> bool:
        """Say whether this is a branch's newest commit, and no upload has revised the submission instead."""
        if not self.payload.is_of_branch or place.is_anothers(submission):
            return False
        return submission.revisions.filter(is_latest=True, git__has_key="commit").exists()

    def _add_revision(
        self,
        submission: Submission,
        filer: filing.WorkspaceFiler,
        snapshot: Snapshot,
        prepared: PreparedWorkspace,
        number: int,
    ) -> Revision:
        """Make the workspace the submission's latest revision. The caller saves the submission."""
        job = self.job
        workspace = filer.workspace
        submission.title = workspace.title(filer.evidence)
        if workspace.filing:
            submission.domain = workspace.filing.domain
        stored = ingest.record_workspace(workspace, prepared.evidence, snapshot, prepared.analysis_sha256)
        if number > 1:
            stored = write_ups.apply_chosen_write_up(submission, stored)
        revision = submission.revisions.create(number=number, workspace=stored, job=job)
        AuditEntry.write(job.author, job.challenge, "revision.imported", revision, digest=snapshot.digest)
        carrying.carry_grades_to(revision)
        return revision

    def _is_overtaken(self, submission: Submission) -> bool:
        """Say whether an upload that was received after this one has already been recorded for it."""
        later_jobs = self.job.challenge.jobs.filter(pk__gt=self.job.pk)
        repeats = later_jobs.filter(payload__revises=submission.pk, payload__repeated_latest=True)
        return submission.revisions.filter(job__gt=self.job.pk).exists() or repeats.exists()

    def _note_repeat_of_latest(self) -> None:
        """Record that this upload asked for the files that count already, so that no earlier one wins."""
        self.payload.repeated_latest = True
        kind_of(self.job).set_payload(self.job, self.payload)
        self.job.save(update_fields=["payload"])

    def _note_origin(self, submission: Submission, revision: Revision, place: WorkPlace) -> None:
        """Note where the work lies, and the commit that a revision's files were first fetched from."""
        if place.is_anothers(submission) and not self.payload.revises:
            return  # it only has the same files as that one
        place.note_on(submission, self.job.title)
        if (address := self.payload.git) and not revision.git:
            folders = [address.folder] if self.found.is_alone else place.work.folders
            revision.git = msgspec.to_builtins(
                self.source.provenance_of(folders, address, self.payload.commit)
            )
            revision.save(update_fields=["git"])
        if self.payload.space and not revision.space_commit:
            revision.space_id = self.payload.space
            revision.space_commit = self.payload.commit
            revision.save(update_fields=["space_id", "space_commit"])

    def _make_result(
        self, filer: filing.WorkspaceFiler, revision: Revision, submission: Submission, message: str
    ) -> WorkspaceResult:
        outcome: ImportOutcome = "duplicate"
        if revision.job_id == self.job.pk:
            outcome = "revised" if revision.number > 1 else "imported"
        return WorkspaceResult(
            name=filer.place.work.name,
            outcome=outcome,
            message=message,
            submission=submission.pk,
            revision=revision.number,
            title=submission.title,
            participant=submission.participant.name,
            warnings=[] if outcome == "duplicate" else _reading_warnings(filer.evidence),
        )


def _is_as_prepared(revision: Revision) -> bool:
    """Say whether the revision with a work's files is the latest, and is read as the work was."""
    return revision.is_latest and not revision.workspace.chosen_write_up


def _latest_with_caches_filled(
    submission: Submission, revision: Revision, prepared: PreparedWorkspace, metrics: MetricIndex
) -> Revision:
    """Return the latest revision. If it is the prepared one, hand it what is worked out already."""
    if not _is_as_prepared(revision):
        return submission.latest
    revision.workspace.metrics = metrics
    if prepared.shingles is not None:
        revision.workspace.shingles = prepared.shingles
    return revision


def _reading_warnings(evidence: Evidence) -> list[ReadingWarning]:
    """List what could not be read, by file and line. What the checks make of the work is for the review."""
    serious = [finding for finding in evidence.findings if finding.severity != "info"]
    warnings = [ReadingWarning(finding.at, mask(finding.message)) for finding in serious[:MAX_WARNINGS]]
    if len(serious) > MAX_WARNINGS:
        warnings.append(ReadingWarning("", f"And {len(serious) - MAX_WARNINGS:,} more."))
    return warnings


@compiled_query
def _challenges_purging(snapshot_id: int) -> QuerySet[Any]:
    """Return the id of each challenge in which a purged submission still holds these files."""
    holders = Revision.objects.filter(workspace__snapshot=snapshot_id).exclude(submission__purged_at=None)
    return holders.values_list("submission__challenge", flat=True)

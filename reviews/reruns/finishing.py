"""End a rerun with a report: its runner's or, when every runner went silent, the site's own."""

import uuid
from typing import IO

from django.db import transaction
from django.utils import timezone

from reviews.models import AuditEntry, Rerun, Runner
from reviews.models.reruns import RerunQuerySet
from reviews.reruns import leases, outcomes, rerun_files, vetting
from reviews.reruns.joined_files import split_files
from reviews.reruns.vetting import VettedReport
from workspaces import ingest
from workspaces.files import attached
from workspaces.files.scratch import scratch_folder
from workspaces.files.trees import FileTree
from workspaces.reruns.model import RerunReport


def receive_report(
    runner: Runner, lease: uuid.UUID, report: IO[bytes], listing: str, joined: IO[bytes]
) -> Rerun:
    """Keep a runner's report and the files that it lists, if the runner still holds the rerun."""
    rerun = leases.held_rerun(runner, lease)
    sent = vetting.decode_report(report.read(vetting.MAX_REPORT_BYTES + 1))
    listed_files = vetting.decode_listing(listing)
    with scratch_folder() as scratch:
        produced = split_files(listed_files, joined, scratch)
        vetted = vetting.vet_report(sent, rerun.plan, rerun.revision.workspace.tree, produced)
        if not _finish(rerun, leases.still_leased(rerun), vetted):
            raise leases.lease_lost()
    return Rerun.objects.get(pk=rerun.pk)


def give_up_on_abandoned() -> None:
    """End each rerun that has had all its attempts, as one that could not run."""
    reason = f"Its runner went silent {leases.MAX_ATTEMPTS} times. That may say nothing about the code."
    for rerun in leases.reruns_out_of_attempts():
        digest = rerun.revision.workspace.digest
        report = RerunReport(
            rerun.plan, "could_not_run", reason=reason, log=rerun.live_log, workspace_digest=digest
        )
        vetted = VettedReport(report, FileTree.from_contents({}), compared_by_runner=False)
        _finish(rerun, leases.as_it_was_read(rerun), vetted)


def _finish(rerun: Rerun, if_unchanged: RerunQuerySet, vetted: VettedReport) -> bool:
    """Store a rerun's files and end it, and say whether that was done. `if_unchanged` selects its row."""
    files = rerun_files.store_rerun_files(rerun, vetted.report, vetted.produced)
    folder = attached.folder_for_rerun(files)
    outcome = outcomes.outcome_of(vetted.report)
    submission = rerun.revision.submission
    with transaction.atomic():
        submission.lock()  # as a report and a purge do
        if submission.withdrawn_at:
            return False
        was_finished = if_unchanged.update(
            state=Rerun.State.FINISHED,
            ended_at=timezone.now(),
            outcome=outcome,
            summary=outcomes.summary_of(vetted.report),
            compared_by_runner=vetted.compared_by_runner,
            live_log="",
            snapshot=ingest.record_snapshot(files.moved(folder)),
            folder=folder,
        )
        if not was_finished:
            transaction.set_rollback(True)
            return False
        details = {"outcome": outcome.value, "runner": str(rerun.runner)}
        AuditEntry.write(rerun.author, submission.challenge, "rerun.finished", rerun, **details)
    return True

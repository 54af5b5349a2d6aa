from celery import shared_task

from reviews.domain import (
    attachments,
    bulk_reports,
    cases,
    digest_mail,
    imports,
    invitation_mail,
    jobs,
    purging,
    reports,
    summaries,
)
from reviews.domain.assistant import drafting, judging
from reviews.models import Job

HANDLERS: dict[str, jobs.Handler] = {
    Job.Kind.ATTACH: attachments.run,
    Job.Kind.DRAFT: drafting.run,
    Job.Kind.DIGEST: digest_mail.run,
    Job.Kind.IMPORT: imports.run,
    Job.Kind.INVITE: invitation_mail.run,
    Job.Kind.JUDGE: judging.run,
    Job.Kind.PURGE: purging.run,
    Job.Kind.REFRESH: cases.run_refresh,
    Job.Kind.REPORT: reports.run,
    Job.Kind.REPORTS: bulk_reports.run,
    Job.Kind.SUMMARY: summaries.run,
}


@shared_task(name=jobs.TASK_NAME)  # type: ignore[untyped-decorator]
def run_job(job_id: int) -> None:
    """Does nothing if the job is finished or in other hands, so a message may arrive twice."""
    if job := jobs.claim(job_id):
        jobs.perform(job, HANDLERS[job.kind], patient=True)

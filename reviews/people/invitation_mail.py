"""E-mail invitations to those whom a list gave an address."""

from collections.abc import Iterable
from datetime import timedelta

import msgspec
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from reviews import access
from reviews.accounts import mail
from reviews.jobs import queueing
from reviews.jobs.kinds import JobKind, Queue
from reviews.models import AuditEntry, Challenge, Invitation, Job, Role, User
from reviews.people.invitations import fresh_expiry, invitation_token, open_invitations
from workspaces.progress import Progress
from workspaces.text.strings import format_count


class InvitePayload(msgspec.Struct):
    invitations: list[int]
    site: str  # the address that links begin with


class InviteResult(msgspec.Struct):
    sent: int
    refused: int


def invitation_link(site: str, invitation: Invitation, *, mailed: bool = False) -> str:
    """Return the full link of an invitation that has a nonce. `site` is the address that links begin with."""
    return link_for_token(site, invitation_token(invitation, mailed=mailed))


def link_for_token(site: str, token: str) -> str:
    return site + reverse("join", args=[token])


@transaction.atomic
def start_invite_job(
    user: User, challenge: Challenge, invitations: Iterable[Invitation], site: str, *, here: bool = False
) -> Job | None:
    """Make a job that e-mails those of the invitations that have an address, or return None if none has.

    Each invitation's 14 days start again. `site` is the address that links begin with. With `here`, the job
    is not queued, and the caller performs it.
    """
    access.require_member(user, challenge, Role.ORGANIZER)
    mail.require_mail()
    ids = [
        invitation.pk
        for invitation in invitations
        if invitation.email and invitation.challenge_id == challenge.pk
    ]
    if not ids:
        return None
    challenge.invitations.filter(pk__in=ids).update(mailed_at=None, mail_error="", expires_at=fresh_expiry())
    title = f"E-mail {format_count(len(ids), 'invitation')}"
    job = queueing.create_job(user, challenge, INVITE_JOB, title, InvitePayload(ids, site), here=here)
    AuditEntry.write(user, challenge, "invitation.mailed", job, invitations=len(ids))
    return job


def run_invite_job(job: Job, progress: Progress) -> InviteResult:
    """Send those of a job's invitations that are still open and unsent."""
    payload = INVITE_JOB.payload_of(job)
    still_open = open_invitations().filter(pk__in=payload.invitations)
    unsent = list(still_open.filter(mailed_at=None))
    with mail.mail_connection() as send_mail:
        for done, invitation in enumerate(unsent):
            progress("Sending invitations", done, len(unsent))
            subject = f"Invitation to {invitation.challenge}"
            context = {
                "invitation": invitation,
                "author": job.author,
                "link": invitation_link(payload.site, invitation, mailed=True),
            }
            refusal = send_mail(invitation.email, subject, "people/mail/invitation.txt", context)
            mailed_at = None if refusal else timezone.now()
            still_open.filter(pk=invitation.pk).update(mailed_at=mailed_at, mail_error=refusal)
    refused = still_open.exclude(mail_error="").count()
    sent = still_open.exclude(mailed_at=None).count()
    return InviteResult(sent=sent, refused=refused)


INVITE_JOB: JobKind[InvitePayload, InviteResult] = JobKind(
    name="invite",
    payload=InvitePayload,
    result=InviteResult,
    handler=run_invite_job,
    queue=Queue.IMPORTS,
    time_limit=timedelta(hours=6),
    page="reviews.people.views.mail_jobs.invite_job_page",
)

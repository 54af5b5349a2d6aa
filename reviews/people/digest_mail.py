"""One e-mail that tells a person what waits for them, in all their challenges."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

import msgspec
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from reviews import access
from reviews.accounts import mail
from reviews.jobs import queueing
from reviews.jobs.kinds import JobKind, Queue
from reviews.models import AuditEntry, Challenge, Job, Membership, Role, User
from reviews.reviewing import waiting
from workspaces.progress import Progress, no_progress

# Less than a day, so that a daily run which starts a little early still sends.
_MIN_GAP = timedelta(hours=20)


class DigestSection(NamedTuple):
    """What waits for a person in one challenge."""

    challenge: Challenge
    items: list[waiting.Reminder]


@dataclass(frozen=True)
class Digest:
    """One e-mail, before it is sent."""

    user: User
    address: str  # empty if none is known
    sections: list[DigestSection]

    def covers(self, challenge: Challenge) -> bool:
        return any(section.challenge == challenge for section in self.sections)


class DigestPayload(msgspec.Struct):
    site: str  # the address that links begin with
    force: bool  # also to those who have had today's


class DigestResult(msgspec.Struct):
    sent: int
    refused: int
    no_address: int


def daily_cutoff() -> datetime:
    """Return the moment such that whoever has had a digest since then has had today's."""
    now = timezone.now()
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    return min(now - _MIN_GAP, midnight)


def due_digests(challenge: Challenge | None, cutoff: datetime) -> Iterator[list[Digest]]:
    """Yield the digests of each person who wants one, has had none since `cutoff`, and has something waiting.

    Given a challenge, only digests in which something of that challenge waits are due.
    """
    had_none_lately = Q(digest_sent_at=None) | Q(digest_sent_at__lt=cutoff)
    users = User.objects.filter(had_none_lately, wants_digest=True, is_active=True)
    if challenge:
        users = users.filter(memberships__challenge=challenge)
    members = Membership.objects.filter(user__in=users).select_related("user", "challenge")
    by_user = groupby(members.order_by("user", "challenge__name"), key=lambda member: member.user)
    for user, their_memberships in by_user:
        digests = _compose_digests(user, their_memberships)
        if challenge:
            digests = [digest for digest in digests if digest.covers(challenge)]
        if digests:
            yield digests


def _compose_digests(user: User, their_memberships: Iterable[Membership]) -> list[Digest]:
    """Gather what waits for a person into one digest for each of their addresses.

    That is one digest, unless their address is only what different organizers listed: none of those
    addresses learns of another challenge.
    """
    digest_by_address: dict[str, Digest] = {}
    for member in their_memberships:
        if items := [item for item in waiting.reminders_for(member) if not _is_old_news(item, user)]:
            address = user.email or member.email
            digest = digest_by_address.setdefault(address, Digest(user, address, sections=[]))
            digest.sections.append(DigestSection(member.challenge, items))
    return list(digest_by_address.values())


def _is_old_news(item: waiting.Reminder, user: User) -> bool:
    """Say whether a reminder only tells of something that happened before the person's last digest."""
    if item.happened_at is None or user.digest_sent_at is None:
        return False
    return item.happened_at < user.digest_sent_at


def send_digests(
    challenge: Challenge | None, cutoff: datetime, site: str, progress: Progress = no_progress
) -> Counter[str]:
    """Send the digests that are due, and count how many were `sent`, were `refused`, or had `no_address`.

    Two runs at once send each digest once.
    """
    totals = Counter(sent=0, refused=0, no_address=0)
    digests_by_person = list(
        due_digests(challenge, cutoff)
    )  # before connecting, as a mail server drops an idle line
    with mail.mail_connection() as send_mail:
        for done, digests in enumerate(digests_by_person):
            progress("Sending reminders", done, len(digests_by_person))
            if addressed := [digest for digest in digests if digest.address]:
                totals.update(_send_to_person(send_mail, addressed, site))
            else:
                totals["no_address"] += 1
    return totals


def _send_to_person(send_mail: mail.SendMail, digests: list[Digest], site: str) -> Counter[str]:
    """Send one person's digests, and count those `sent` and `refused`.

    The person is first marked as having had theirs, in one statement that fails if another run got there
    before or they have turned digests off. The mark is taken back if nothing reaches them.
    """
    user = digests[0].user
    user_row = User.objects.filter(pk=user.pk)
    if_still_due = user_row.filter(digest_sent_at=user.digest_sent_at, wants_digest=True)
    totals = Counter[str]()
    if not if_still_due.update(digest_sent_at=timezone.now()):
        return totals
    try:
        for digest in digests:
            challenge_names = " and ".join(str(section.challenge) for section in digest.sections)
            subject = f"Waiting for you in {challenge_names}"
            context = {"digest": digest, "site": site}
            refusal = send_mail(digest.address, subject, "people/mail/digest.txt", context)
            totals["refused" if refusal else "sent"] += 1
    finally:
        if not totals["sent"]:
            user_row.update(digest_sent_at=user.digest_sent_at)
    return totals


@transaction.atomic
def start_digest_job(user: User, challenge: Challenge, site: str, *, force: bool = False) -> Job:
    """Queue a job that sends the challenge's digests. With `force`, also to those who have had today's."""
    access.require_member(user, challenge, Role.ORGANIZER)
    mail.require_mail()
    job = queueing.create_job(user, challenge, DIGEST_JOB, "E-mail reminders", DigestPayload(site, force))
    AuditEntry.write(user, challenge, "digest.sent", job, force=force)
    return job


def run_digest_job(job: Job, progress: Progress) -> DigestResult:
    """Send a job's digests. Even a forced job, if it is run again, passes over those whom it has reached."""
    payload = DIGEST_JOB.payload_of(job)
    cutoff = job.created_at if payload.force else min(job.created_at, daily_cutoff())
    progress("Finding what waits for whom", 0, 0)
    totals = send_digests(job.challenge, cutoff, payload.site, progress)
    return DigestResult(**totals)


DIGEST_JOB: JobKind[DigestPayload, DigestResult] = JobKind(
    name="digest",
    payload=DigestPayload,
    result=DigestResult,
    handler=run_digest_job,
    queue=Queue.IMPORTS,
    time_limit=timedelta(hours=6),
    page="reviews.people.views.mail_jobs.digest_job_page",
)

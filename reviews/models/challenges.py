"""Accounts, challenges, and who belongs to which challenge in what role."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.urls import reverse

from reviews.compiled_queries import compiled_query

DEMO_SLUG = "demo"


class User(AbstractUser):
    """An account. The superuser is the site's owner, who may create challenges.

    `email` is set only once it is proven.
    """

    name = models.CharField(max_length=150, blank=True, help_text="As it should appear in signed reports.")
    wants_digest = models.BooleanField(default=True)
    digest_sent_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.shown_name(self.name, self.username)

    @staticmethod
    def shown_name(name: str, username: str) -> str:
        return name or username


class Challenge(models.Model):
    """One reproduction contest or benchmark, with the policy by which its submissions are reviewed."""

    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    name = models.CharField(max_length=200)
    synthetic = models.BooleanField(default=False)  # made-up data, as in the demo
    guidance = models.TextField(blank=True, help_text="What the organizers want every member to know.")
    takes_uploads = models.BooleanField(default=True, help_text="From submitters. Organizers always may.")
    quota_megabytes = models.PositiveIntegerField(default=5000, db_default=5000)  # for each submitter
    blind = models.BooleanField(default=True)  # strictly blind, as `reviews.blind` defines it
    confirm_falsified = models.BooleanField(default=True)  # a Falsified needs a second person
    reviews_needed = models.PositiveSmallIntegerField(default=1)
    lease_minutes = models.PositiveSmallIntegerField(default=30)  # how long a case from the pool is held
    reply_days = models.PositiveSmallIntegerField(default=3)  # for a submitter to answer a notice
    points_verified = models.PositiveSmallIntegerField(default=2)
    points_falsified = models.PositiveSmallIntegerField(default=2)
    points_toy = models.PositiveSmallIntegerField(default=1)
    points_inconclusive = models.PositiveSmallIntegerField(default=0)
    public = models.BooleanField(default=False, help_text="Anyone may read its released results.")
    shares_reports = models.BooleanField(default=False, help_text="With submitters, once released.")
    allows_reruns = models.BooleanField(default=False, db_default=False)
    has_reruns = models.BooleanField(default=False, db_default=False)  # if not, no page need look for one
    hides_leads = models.BooleanField(default=False, db_default=False)  # until a reviewer's own verdict
    has_leads = models.BooleanField(default=False, db_default=False)  # if not, no page need look for one
    signing_key = models.CharField(
        max_length=64, blank=True, help_text="A fingerprint; empty for the site's key."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("challenge", args=[self.slug])

    @property
    def points(self) -> dict[str, int]:
        """What each verdict earns."""
        return {
            "verified": self.points_verified,
            "falsified": self.points_falsified,
            "toy": self.points_toy,
            "inconclusive": self.points_inconclusive,
        }

    @property
    def is_demo(self) -> bool:
        """Whether it is the one that `serve --demo` makes, which has a page "Start here"."""
        return self.synthetic and self.slug == DEMO_SLUG

    @property
    def shows_reruns(self) -> bool:
        """Whether reruns are on, or some were made while they were."""
        return self.allows_reruns or self.has_reruns

    def is_personal(self) -> bool:
        """Say whether this is one person's own review, so that no verdict waits to be released.

        It is while it has one member, is not public, and has had no official claims and no release.
        """
        if self.public:
            return False
        return len(_two_signs_of_an_event(self.pk)) == 1  # the one member


class Role(models.TextChoices):
    """What a member may do. An organizer may also review and upload."""

    ORGANIZER = "organizer"
    REVIEWER = "reviewer"
    SUBMITTER = "submitter"


class Membership(models.Model):
    """One person's role in one challenge. In the code, a `member` is one of these."""

    challenge = models.ForeignKey(Challenge, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)
    hours = models.FloatField(null=True, help_text="Offered for reviewing, in all.")
    topics = models.CharField(max_length=500, blank=True, help_text="Separated by commas.")
    email = models.EmailField(blank=True, help_text="As the organizers list it, in lower case. Not proven.")
    invited_as = models.CharField(max_length=200, blank=True, help_text="The name in the organizers' list.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["challenge", "user"], name="one_role_per_challenge")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role}"

    @property
    def organizes(self) -> bool:
        return self.role == Role.ORGANIZER

    @property
    def reviews(self) -> bool:
        """Whether their role lets them review. `access` says which submissions."""
        return self.role != Role.SUBMITTER

    @property
    def uploads(self) -> bool:
        """Whether their role lets them upload."""
        return self.role != Role.REVIEWER

    @cached_property
    def works_alone(self) -> bool:
        """Whether the challenge is their personal review."""
        return self.organizes and self.challenge.is_personal()

    @cached_property
    def withheld(self) -> list[int]:
        """The ids of the submissions that they may not review: their own, and those of their conflicts.

        This is `access.own_or_conflicted` as a list, without the withdrawn ones. There are few, and mostly
        none.
        """
        rows = _own_or_conflicted_submissions(self.challenge_id, self.user_id)
        # The id is None where a participant or paper has no submission.
        return [pk for pk, withdrawn_at in rows if pk and not withdrawn_at]

    @property
    def query_key(self) -> Hashable:
        """All that a `compiled_query` can learn from the membership without asking the database."""
        challenge = [getattr(self.challenge, field.attname) for field in Challenge._meta.fields]
        return self.pk, self.user_id, self.role, tuple(self.withheld), repr(challenge)


@compiled_query
def _two_signs_of_an_event(challenge_id: int) -> models.QuerySet[Any]:
    """Return up to two rows: one for each member, release and list of official claims."""
    challenge = Challenge(pk=challenge_id)
    signs = challenge.memberships.values_list("pk").union(
        challenge.releases.order_by().values_list("pk"),
        challenge.papers.filter(claim_lists__isnull=False).order_by().values_list("pk"),
        all=True,
    )
    return signs[:2]


@compiled_query
def _own_or_conflicted_submissions(challenge_id: int, user_id: int) -> models.QuerySet[Any]:
    """Return the id of each such submission, and when it was withdrawn."""
    challenge = Challenge(pk=challenge_id)
    conflicts = challenge.conflicts.filter(user=user_id)
    named_in_conflict = Q(name_key__in=conflicts.filter(paper=None).values("name_key"))
    participants = challenge.participants.filter(Q(user=user_id) | named_in_conflict)
    by_participant = participants.values_list("submissions", "submissions__withdrawn_at")
    by_paper = conflicts.values_list("paper__submissions", "paper__submissions__withdrawn_at")
    return by_participant.union(by_paper)


class Invitation(models.Model):
    """A link that makes whoever follows it a member.

    The database alone does not give the link: `people.memberships` signs it with the site's secret.
    """

    challenge = models.ForeignKey(Challenge, on_delete=models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=20, choices=Role)
    note = models.CharField(max_length=200, blank=True)
    token_hash = models.CharField(max_length=64, unique=True)
    nonce = models.CharField(max_length=32, blank=True, db_index=True, help_text="If it can be shown again.")
    expires_at = models.DateTimeField(null=True)
    reusable = models.BooleanField(default=False, help_text="For anyone, until it is revoked.")

    # What the organizers' list says of the person, for their membership.
    email = models.EmailField(blank=True)
    hours = models.FloatField(null=True)
    topics = models.CharField(max_length=500, blank=True)
    conflicts = models.JSONField(default=list, help_text="Names, and paper ids after “paper:”.")
    participant = models.CharField(max_length=200, blank=True)

    mailed_at = models.DateTimeField(null=True)
    mail_error = models.CharField(max_length=300, blank=True)

    def __str__(self) -> str:
        return self.note or self.email or self.role

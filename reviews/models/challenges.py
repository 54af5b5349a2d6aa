from django.contrib.auth.models import AbstractUser
from django.db import models
from django.urls import reverse


class User(AbstractUser):
    """The superuser is the site's owner, who may create challenges."""

    name = models.CharField(max_length=150, blank=True, help_text="As it should appear in signed reports.")

    def __str__(self) -> str:
        return self.name or self.username


class Challenge(models.Model):
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    name = models.CharField(max_length=200)
    synthetic = models.BooleanField(default=False)
    confirm_falsified = models.BooleanField(default=True)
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


class Role(models.TextChoices):
    ORGANIZER = "organizer"
    REVIEWER = "reviewer"
    SUBMITTER = "submitter"


class Membership(models.Model):
    challenge = models.ForeignKey(Challenge, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["challenge", "user"], name="one_role_per_challenge")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role}"

    @property
    def organizes(self) -> bool:
        return self.role == Role.ORGANIZER

    @property
    def reviews(self) -> bool:
        return self.role != Role.SUBMITTER

    @property
    def uploads(self) -> bool:
        return self.role != Role.REVIEWER


class Invitation(models.Model):
    """A link that makes one person a member. Only its hash is kept."""

    challenge = models.ForeignKey(Challenge, on_delete=models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=20, choices=Role)
    note = models.CharField(max_length=200, blank=True)
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.note or self.role

"""Papers, and the versioned claims and anchors that organizers set for them."""

from dataclasses import fields

from django.db import models
from django.urls import reverse

from reviews.compiled_queries import compiled_query
from reviews.models.base import Record
from reviews.models.challenges import Challenge
from reviews.scoring.anchors import AnchorSpec


class Paper(models.Model):
    """A paper that participants try to reproduce."""

    challenge = models.ForeignKey(Challenge, on_delete=models.PROTECT, related_name="papers")
    public_id = models.CharField(max_length=200, help_text="The alias by which it is shown and exported.")
    title = models.CharField(max_length=300, blank=True)
    title_is_learned = models.BooleanField(default=False, help_text="From a submission, and leaves with it.")
    pdf_sha256 = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return self.title or self.public_id

    def get_absolute_url(self) -> str:
        return reverse("paper", args=[self.pk])

    @property
    def claim_list(self) -> "ClaimList | None":
        """The latest version of its official claims, if it has any."""
        latest: ClaimList | None = next(iter(_latest_claim_list(self.pk)), None)
        if latest:
            latest.paper = self
        return latest

    @property
    def current_claims(self) -> list["ClaimEntry"]:
        """The entries of its latest claim list, in order."""
        current = self.claim_list
        return current.load_entries() if current else []

    @property
    def current_anchors(self) -> list["Anchor"]:
        """The latest version of each anchor that has not been withdrawn, in the order first given."""
        latest = {anchor.key: anchor for anchor in _anchors_with_authors(self.pk)}
        for anchor in latest.values():
            anchor.paper = self
        return [anchor for anchor in latest.values() if not anchor.withdrawn]


class PaperAlias(models.Model):
    """One of the ids that a paper is known by, such as its arXiv or OpenReview id."""

    challenge = models.ForeignKey(Challenge, on_delete=models.PROTECT, related_name="+")
    paper = models.ForeignKey(Paper, on_delete=models.CASCADE, related_name="aliases")
    key = models.CharField(max_length=600, help_text="The id in lower case.")
    text = models.CharField(max_length=200)
    learned = models.BooleanField(
        default=False, help_text="From a submission; an organizer's file overrules it."
    )

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["challenge", "key"], name="one_paper_per_alias")]

    def __str__(self) -> str:
        return self.text


class Claim(models.Model):
    """A claim's identity, which outlasts its wording and its place in the list."""

    paper = models.ForeignKey(Paper, on_delete=models.PROTECT, related_name="claims")
    drafted_by = models.CharField(max_length=200, blank=True, help_text="The model that proposed it, if any.")

    def __str__(self) -> str:
        return f"claim {self.pk}"


class ClaimList(Record):
    """One version of a paper's official claims."""

    paper = models.ForeignKey(Paper, on_delete=models.PROTECT, related_name="claim_lists")
    version = models.PositiveIntegerField()
    reason = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["paper", "version"], name="one_claim_list_per_version")
        ]

    def __str__(self) -> str:
        return f"claims, version {self.version}"

    def load_entries(self) -> list["ClaimEntry"]:
        """Return its entries in order, each with its claim."""
        entries = _entries_with_claims(self.pk)
        for entry in entries:
            entry.claim_list = self
        return entries


class ClaimEntry(models.Model):
    """A claim's wording and place in one version of the list."""

    claim_list = models.ForeignKey(ClaimList, on_delete=models.PROTECT, related_name="entries")
    claim = models.ForeignKey(Claim, on_delete=models.PROTECT, related_name="+")
    position = models.PositiveIntegerField()
    text = models.TextField()
    folded = models.TextField(default="", help_text="The text in lower case, which is far quicker to search.")

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["claim_list", "position"], name="one_claim_per_position")
        ]

    def __str__(self) -> str:
        return self.text


class Anchor(Record):
    """One version of a threshold that organizers fix outside any workspace."""

    paper = models.ForeignKey(Paper, on_delete=models.PROTECT, related_name="anchors")
    key = models.CharField(max_length=100)
    version = models.PositiveIntegerField()
    reason = models.TextField()
    withdrawn = models.BooleanField(default=False)
    claim_position = models.PositiveIntegerField(null=True, help_text="In the list that was current then.")
    claim = models.ForeignKey(Claim, null=True, on_delete=models.PROTECT, related_name="+")
    label = models.CharField(max_length=300)
    metric = models.CharField(max_length=500, blank=True)
    measure = models.CharField(max_length=20)
    reference = models.TextField(blank=True)
    comparator = models.CharField(max_length=2)
    threshold = models.TextField()
    source = models.TextField(blank=True)
    drafted_by = models.CharField(max_length=200, blank=True, help_text="The model that proposed it, if any.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["paper", "key", "version"], name="one_anchor_per_version")
        ]

    def __str__(self) -> str:
        return f"{self.key}, version {self.version}"

    def claim_in(self, entries: list[ClaimEntry]) -> ClaimEntry | None:
        """Return the entry for this anchor's claim, wherever that has moved in the list.

        An anchor that is older than the paper's claims has only a position to go by.
        """
        if self.claim_id:
            return next((entry for entry in entries if entry.claim_id == self.claim_id), None)
        return next((entry for entry in entries if entry.position == self.claim_position), None)

    @property
    def spec(self) -> AnchorSpec:
        """The anchor as `scoring.anchors` takes it, without the database."""
        return AnchorSpec(**{field.name: getattr(self, field.name) for field in fields(AnchorSpec)})


@compiled_query
def _latest_claim_list(paper_id: int) -> models.QuerySet[ClaimList]:
    return ClaimList.objects.filter(paper=paper_id).order_by("-version")[:1]


@compiled_query
def _entries_with_claims(claim_list_id: int) -> models.QuerySet[ClaimEntry]:
    return ClaimEntry.objects.filter(claim_list=claim_list_id).select_related("claim")


@compiled_query
def _anchors_with_authors(paper_id: int) -> models.QuerySet[Anchor]:
    return Anchor.objects.filter(paper=paper_id).select_related("author").order_by("pk")
